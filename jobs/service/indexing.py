"""Moves articles from the inbox into the index."""

import logging
import threading
import time
from collections import Counter

from indexer.article import Article, Reject
from indexer.errors import CorefeedError
from indexer.ingest.admission import chunked, rejected
from indexer.ingest.inbox import Inbox, Waiting
from indexer.ingest.pipeline import AddSummary, add_chunks
from indexer.workspace import Workspace

LONGEST_RETRY_SECONDS = 60
LOG_EVERY_SECONDS = 10
# If this many articles fail one after another, the fault is not theirs.
MOST_SUSPECTS = 8

log = logging.getLogger("corefeed.indexing")


class Indexing:
    """An article leaves the inbox only after its commit. One that is replayed after a crash changes nothing."""

    def __init__(self, workspace: Workspace, inbox: Inbox) -> None:
        self._workspace, self._inbox = workspace, inbox
        self._warm_engine: object = None
        self.totals: Counter[str] = Counter()
        self.problem: str | None = None
        self._logged: Counter[str] = Counter()
        self._next_log = 0.0

    def warm_up(self) -> None:
        """Start the engine's workers, and those of the engine that a `reindex` puts in its place."""
        engine = self._workspace.engine()
        if engine is not self._warm_engine:
            engine.start()
            self._warm_engine = engine

    def run(self, stopping: threading.Event) -> None:
        """Raises if the inbox cannot be read: only a restart mends that."""
        pause = 1
        while not stopping.is_set():
            self._inbox.arrived.clear()
            self._log_progress()
            if not self._inbox.backlog()["waiting"]:
                self._inbox.arrived.wait(2)
                continue
            try:
                self.warm_up()
                # Or a batch that was read just before a `forget` would bring its articles back.
                with self._workspace.inbox_turns:
                    self._take(self._inbox.head())
                self.problem, pause = None, 1
            except Exception as error:
                self.problem = str(error) or type(error).__name__
                unexpected = not isinstance(error, CorefeedError)
                log.error("cannot index: %s. Nothing is lost; next try in %d s", error, pause, exc_info=unexpected)
                stopping.wait(pause)
                pause = min(2 * pause, LONGEST_RETRY_SECONDS)

    def _take(self, waiting: list[Waiting]) -> None:
        try:
            self._add([each.record for each in waiting])
        except Exception:
            if not self._take_singly(waiting):
                raise
        self._inbox.remove(waiting)

    def _take_singly(self, waiting: list[Waiting]) -> bool:
        """Find the articles at fault. One is rejected only if it fails both before and after another goes in."""
        suspects: list[Article | Reject] = []
        index_works = False
        for each in waiting:
            try:
                summary = self._add([each.record])
                index_works = index_works or bool(suspects and summary.added + summary.updated)
            except Exception:
                suspects.append(each.record)
                if len(suspects) >= MOST_SUSPECTS and not index_works:
                    return False
        if suspects and not index_works:
            return False
        for record in suspects:
            try:
                self._add([record])
            except Exception as error:
                if isinstance(error, CorefeedError) or isinstance(record, Reject):
                    raise
                self._add([rejected(record, f"indexing it fails: {type(error).__name__}: {error}")])
        return True

    def _add(self, records: list[Article | Reject]) -> AddSummary:
        summary = add_chunks(self._workspace, chunked(records))
        self.totals.update(summary.counts())
        return summary

    def _log_progress(self) -> None:
        if time.monotonic() >= self._next_log and (since := self.totals - self._logged):
            done = ", ".join(f"{count:,} {name}" for name, count in since.items())
            log.info("indexed: %s; %s waiting", done, f"{self._inbox.backlog()['waiting']:,}")
            self._logged, self._next_log = self.totals.copy(), time.monotonic() + LOG_EVERY_SECONDS
