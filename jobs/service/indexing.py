"""Moves articles from the inbox into the index."""

import logging
import threading
import time
from collections import Counter
from pathlib import Path

from indexer.errors import CorefeedError
from indexer.ingest.inbox import Inbox
from indexer.ingest.loop import consume_inbox
from indexer.ingest.summary import AddSummary
from indexer.maintenance.upgrading import logged_progress, upgrade
from indexer.workspace import Workspace

LONGEST_RETRY_SECONDS = 60
LOG_EVERY_SECONDS = 10

log = logging.getLogger("corefeed.indexing")


class Indexing:
    """Keeps the inbox's consumer going, and waits out the times when nothing can be indexed."""

    def __init__(self, workspace: Workspace, inbox: Inbox, model: Path | None = None) -> None:
        self._workspace, self._inbox, self._model = workspace, inbox, model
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
        turns, pause, is_outdated = self._workspace.article_turns, 1, self._workspace.is_outdated
        while not stopping.is_set():
            self._inbox.arrived.clear()
            self._log_progress()
            if not (is_outdated or self._inbox.backlog()["waiting"]):
                self.problem = None
                self._inbox.arrived.wait(2)
                continue
            try:
                if is_outdated:
                    self._upgrade(stopping)
                    is_outdated = False
                self.warm_up()
                with turns:
                    consume_inbox(
                        self._workspace, report=self._count, should_stop=lambda: turns.contended or stopping.is_set()
                    )
                pause = 1
            except Exception as error:
                if is_outdated and stopping.is_set():  # the next start goes on with the upgrade
                    return
                self.problem = str(error) or type(error).__name__
                unexpected = not isinstance(error, CorefeedError)
                log.error("cannot index: %s. Nothing is lost; next try in %d s", error, pause, exc_info=unexpected)
                stopping.wait(pause)
                pause = min(2 * pause, LONGEST_RETRY_SECONDS)

    def _upgrade(self, stopping: threading.Event) -> None:
        """Meanwhile the service answers, and what arrives waits in the inbox."""
        log_progress = logged_progress(self._workspace)

        def report(articles: int) -> None:
            if stopping.is_set():
                raise CorefeedError("the service was stopped")
            self.problem = None
            log_progress(articles)

        if counts := upgrade(self._workspace, self._model, True, report):
            log.info("upgraded: %s", counts)

    def _count(self, summary: AddSummary) -> None:
        self.problem = None
        self.totals.update(summary.counts())
        self._log_progress()

    def _log_progress(self) -> None:
        if time.monotonic() >= self._next_log and (since := self.totals - self._logged):
            done = ", ".join(f"{count:,} {name}" for name, count in since.items())
            log.info("indexed: %s; %s waiting", done, f"{self._inbox.backlog()['waiting']:,}")
            self._logged, self._next_log = self.totals.copy(), time.monotonic() + LOG_EVERY_SECONDS
