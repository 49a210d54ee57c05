"""Where the time of an ingest goes, and what is left of it when the workers' results are replayed."""

import os
import pickle
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np

from indexer import Index
from indexer.engine.chaining import Signed
from indexer.engine.engine import Engine
from indexer.engine.futures import done
from indexer.engine.pool import Pool
from indexer.engine.worker import Worker
from indexer.ingest import admission, loop
from indexer.linking.shards import Shard
from indexer.model.runtime import CpuRuntime
from jobs.benchmark.timing import Seconds, now, stopwatch
from storage.encodings import StoredEncodings

ON_WORKERS = {
    "sentences, tokens and features": (Worker, "encode"),
    "encoder": (CpuRuntime, "outputs"),
    "search for neighbouring articles": (Worker, "search"),
    "profiles, chains and story links": (Worker, "compare"),
}
_SERIAL = {
    "admission": (admission.Admission, "admit"),
    "signatures": (Signed, "of"),
    "fetching stored features": (StoredEncodings, "features"),
    "finding and judging events": (Engine, "assign"),
    "writing": (loop, "commit_batch"),
}
Step = Callable[..., Any]
_REST = "reading, committing and the rest"
# Loads the model and the word lists, which a long run pays for once.
_WARM_UP = {"title": "The benchmark begins", "text": "It reads this article first, and the others after it."}


@dataclass(slots=True, frozen=True)
class Costs:
    """Seconds for each article."""

    stages: dict[str, Seconds]
    serial: Seconds

    @property
    def on_workers(self) -> Seconds:
        return np.sum([self.stages[name] for name in ON_WORKERS], axis=0)


class Ledger:
    """Charges the time to the innermost stage that is running."""

    def __init__(self) -> None:
        self.seconds: dict[str, Seconds] = {name: np.zeros(2) for name in (*ON_WORKERS, *_SERIAL, _REST)}
        self._running, self._since = [_REST], now()

    @contextmanager
    def recording(self) -> Iterator[None]:
        with ExitStack() as patches:
            for name, (owner, attribute) in (ON_WORKERS | _SERIAL).items():
                patches.enter_context(mock.patch.object(owner, attribute, self._timed(name, getattr(owner, attribute))))
            self._since = now()
            yield
            self._charge()

    def _timed(self, name: str, function: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(function)
        def timed(*arguments: Any) -> Any:
            self._charge()
            self._running.append(name)
            try:
                return function(*arguments)
            finally:
                self._charge()
                self._running.pop()

        return timed

    def _charge(self) -> None:
        since, self._since = self._since, now()
        self.seconds[self._running[-1]] += self._since - since


@contextmanager
def one_step_at_a_time(run: Callable[..., Any] | None = None) -> Iterator[None]:
    """Has `run(pool, step, *arguments)` do the workers' steps, at once and on the calling thread."""

    def submit(pool: Pool, step: Step, *arguments: Any) -> Future[Any]:
        return done((run or _run_here)(pool, step, *arguments))

    with mock.patch.object(Pool, "submit", submit):
        yield


def stage_costs(articles: Path, folder: Path) -> Costs:
    """Ingest twice on one core: first doing the workers' steps, then taking their results from the first run."""
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    results: dict[str, deque[Any]] = defaultdict(deque)

    def record(pool: Pool, step: Step, *arguments: Any) -> Any:
        results[step.__name__].append(_run_here(pool, step, *arguments))
        return results[step.__name__][-1]

    def replay(pool: Pool, step: Step, *arguments: Any) -> Any:
        # As with Ray, calls and results are serialised, and a shard is not sent again for each search.
        pickle.dumps([argument for argument in arguments if not isinstance(argument, Shard)])
        return pickle.loads(sent[step.__name__].popleft())

    ledger = Ledger()
    with one_step_at_a_time(record), Index(folder / "stages.duckdb", workers=0, device="cpu") as index:
        index.add(_WARM_UP)
        with ledger.recording():
            count = index.ingest(articles).records
    sent = {step: deque(map(pickle.dumps, done)) for step, done in results.items()}
    with one_step_at_a_time(replay), Index(folder / "replay.duckdb", workers=0, device="cpu") as index:
        index.add(_WARM_UP)
        with stopwatch() as serial:
            index.ingest(articles)
            index.close()
    return Costs({name: seconds / count for name, seconds in ledger.seconds.items()}, serial / count)


def _run_here(pool: Pool, step: Step, *arguments: Any) -> Any:
    return step(pool.local, *arguments)
