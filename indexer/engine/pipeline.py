"""Encode, search and score batches, several at a time.

No step reads events, and each takes its batches in order, so the result is the same however many run at once.
"""

import threading
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from indexer import batches
from indexer.batches import Draft, EncodingSource, LinkedBatch
from indexer.encoding.encoder import Encoded
from indexer.engine.errors import WorkerLost
from indexer.engine.pool import Pool, usable_cores
from indexer.errors import CorefeedError
from indexer.linking import shards
from indexer.linking.memory import Memory, stored_blobs
from indexer.linking.shards import Shard
from indexer.linking.signatures import sign

# Ray pays once a job outlasts its start-up many times over, and sooner where there are more cores to use.
_LARGE_JOB_CHARACTERS = 8_000_000
Item = TypeVar("Item")


@dataclass(slots=True)
class Signed:
    """An encoded batch whose terms have their final weights."""

    encoded: Encoded
    signatures: np.ndarray
    blobs: dict[int, bytes]
    failures: dict[int, str] = field(default_factory=dict)

    @classmethod
    def of(cls, encoded: Encoded, memory: Memory) -> "Signed":
        memory.term_counts.weigh(encoded.features)
        blobs = dict(zip(encoded.article_ids.tolist(), encoded.features.to_blobs(), strict=True))
        return cls(encoded, sign(encoded.features), blobs)

    @property
    def shard(self) -> Shard:
        return Shard.of(self.encoded.article_ids, self.signatures)

    def linked(self, pairs: pa.Table, neighbours: pa.Table) -> LinkedBatch:
        encoded = self.encoded
        columns = [
            encoded.article_ids,
            encoded.langs,
            [row.tobytes() for row in self.signatures],
            list(self.blobs.values()),
        ]
        encodings = pa.table(columns, schema=batches.ENCODINGS)
        return LinkedBatch(encodings, encoded.mentions, encoded.arguments, pairs, neighbours, self.failures)


class Pipeline:
    """One run of batches. `lock` guards `memory` against articles being forgotten meanwhile."""

    def __init__(self, pool: Pool, memory: Memory, source: EncodingSource, lock: threading.RLock) -> None:
        self._pool, self._memory, self._source, self._lock = pool, memory, source, lock
        self._uncommitted: dict[int, bytes] = {}
        self._characters = 0

    def run(self, drafts: Iterable[list[Draft]]) -> Iterator[LinkedBatch]:
        encoding = self._ahead(map(self._encode, drafts), extra=1)
        searching = self._ahead(self._search(*started) for started in encoding)
        for signed, scoring in self._ahead(self._score(*started) for started in searching):
            yield signed.linked(*scoring.result())
            for article_id, blob in signed.blobs.items():
                if self._uncommitted.get(article_id) is blob:
                    del self._uncommitted[article_id]

    def _ahead(self, started: Iterator[Item], extra: int = 0) -> Iterator[Item]:
        """Keep enough calls in flight to occupy every worker, and no more."""
        waiting: deque[Item] = deque()
        for item in started:
            waiting.append(item)
            if len(waiting) > self._pool.width + extra:
                yield waiting.popleft()
        yield from waiting

    def _encode(self, drafts: list[Draft]) -> tuple[list[Draft], Future[Encoded]]:
        self._characters += sum(len(draft.title) + len(draft.text) for draft in drafts)
        self._pool.expect(large_job=self._characters * usable_cores() > _LARGE_JOB_CHARACTERS)
        return drafts, self._pool.submit("encode", drafts) if drafts else _done(Encoded.joined([]))

    def _encoded(self, drafts: list[Draft], encoding: Future[Encoded], failures: dict[int, str]) -> Encoded:
        """A batch that fails is halved until the articles at fault are alone."""
        try:
            return encoding.result()
        except Exception as error:
            if isinstance(error, CorefeedError) and not isinstance(error, WorkerLost):
                raise
            if len(drafts) == 1:
                # If even a plain article fails, the fault is not this one's, and the run must stop.
                self._pool.submit("encode", [Draft(0, "A test", "", "en")]).result()
                failures[drafts[0].article_id] = f"could not be encoded: {error}"
                return Encoded.joined([])
        halves = drafts[: len(drafts) // 2], drafts[len(drafts) // 2 :]
        return Encoded.joined([self._encoded(half, self._pool.submit("encode", half), failures) for half in halves])

    def _search(self, drafts: list[Draft], encoding: Future[Encoded]) -> tuple[Signed, Future[np.ndarray]]:
        failures: dict[int, str] = {}
        encoded = self._encoded(drafts, encoding, failures)
        with self._lock:
            self._memory.term_counts.add(encoded.features)
            signed = Signed.of(encoded, self._memory)
            batch = signed.shard
            earlier = shards.without(self._memory.shards, batch.article_ids)
            self._memory.shards = shards.with_added(earlier, batch)
        signed.failures = failures
        return signed, self._pool.submit("search", batch, *earlier) if len(batch) else _done(np.zeros((0, 2), np.int64))

    def _score(self, signed: Signed, searching: Future[np.ndarray]) -> tuple[Signed, Future[tuple[pa.Table, pa.Table]]]:
        if not signed.blobs:
            return signed, _done((batches.PAIRS.empty_table(), batches.NEIGHBOURS.empty_table()))
        nearest = searching.result()
        self._uncommitted |= signed.blobs
        needed = set(nearest[:, 0].tolist())
        blobs = {article_id: self._uncommitted[article_id] for article_id in needed & self._uncommitted.keys()}
        blobs |= signed.blobs | stored_blobs(self._source, np.array(sorted(needed - blobs.keys()), np.int64))
        return signed, self._pool.submit("score", blobs, signed.encoded.article_ids, nearest)


def _done(result: Any) -> Future[Any]:
    future: Future[Any] = Future()
    future.set_result(result)
    return future
