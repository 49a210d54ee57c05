"""Each job's start, end, outcome and counts."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from storage.errors import CorefeedError, first_line
from storage.session import Session
from storage.store import Store

# Each way of reclustering remembers how far it has come. A more thorough one also does the work of those before it.
THOROUGHNESS = ("reclustered_plain", "reclustered_graph", "reclustered_accurate")


def start_run(store: Store, job: str) -> int:
    with store.write() as transaction:
        run_id = transaction.new_id("run")
        transaction.insert("runs", [{"run_id": run_id, "job": job, "started": transaction.now, "outcome": "running"}])
    return run_id


def end_run(store: Store, run_id: int, counts: dict[str, Any], error: BaseException | None = None) -> None:
    outcome = "done" if error is None else "failed" if isinstance(error, Exception) else "interrupted"
    with store.write() as transaction:
        transaction.execute(
            "UPDATE _store.runs SET ended = ?, outcome = ?, counts = ?, error = ? WHERE run_id = ?",
            [transaction.now, outcome, json.dumps(counts), first_line(error) if error else None, run_id],
        )


@contextmanager
def recorded_run(store: Store, job: str) -> Iterator[dict[str, Any]]:
    """Record the block as a run, with whatever counts it puts in the dict."""
    counts: dict[str, Any] = {}
    if store.read_only:
        yield counts
        return
    run_id = start_run(store, job)
    try:
        yield counts
    except BaseException as error:
        with suppress(CorefeedError):  # a full disk must not hide the first failure
            end_run(store, run_id, counts, error)
        raise
    end_run(store, run_id, counts)


def close_abandoned_runs(store: Store, run_id: int | None = None) -> None:
    """Mark the runs of a process that died: all that have not ended, or this one."""
    unended = f"outcome = 'running' AND run_id = {run_id or 'run_id'}"
    with store.read() as session:
        abandoned = session.value(f"SELECT count(*) FROM _store.runs WHERE {unended}")
    if abandoned and not store.read_only:
        with store.write() as transaction:
            transaction.execute(f"UPDATE _store.runs SET outcome = 'interrupted' WHERE {unended}")


def deciding_rule(session: Session, mention_id: int) -> str:
    """The name of the threshold that last decided where this mention and the earlier ones belong."""
    plain, graph = THOROUGHNESS[:2]
    if mention_id > session.counter(f"{plain}_mention"):
        return "join"
    return "graph" if mention_id <= session.counter(f"{graph}_mention") else "merge"
