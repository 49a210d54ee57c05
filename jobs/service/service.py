"""The parts of a running service, and the threads that keep them going."""

import asyncio
import logging
import threading
import time
from collections.abc import Callable
from typing import Any

from indexer.alerts.webhooks import keep_sending
from indexer.errors import CorefeedError
from indexer.feeds.poller import Poller
from indexer.index import Index
from indexer.ingest.dropping import drop_expired
from indexer.ingest.inbox import Inbox
from indexer.web.fetch import Fetcher
from indexer.workspace import Workspace
from jobs.service.indexing import Indexing
from jobs.service.schedule import Schedule, repeat
from jobs.service.settings import ServiceSettings, in_bytes
from jobs.service.tokens import Tokens
from jobs.service.watched_folder import WatchedFolder
from storage.scrubbing import remember_snapshot_folder

log = logging.getLogger("corefeed")


class Service:
    """`index` is resident, so `workspace` stays in this process until it is closed."""

    def __init__(self, index: Index, settings: ServiceSettings) -> None:
        with index.local() as workspace:
            assert workspace is not None
            self.workspace: Workspace = workspace
        self.index, self.settings, self.tokens = index, settings, Tokens(index.path)
        store = workspace.store
        if settings.snapshot_folder:
            remember_snapshot_folder(store, settings.snapshot_folder)
        self.inbox = Inbox(store, settings.inbox_articles, in_bytes(settings.inbox_megabytes))
        self.indexing = Indexing(workspace, self.inbox, index.model)
        self._fetcher = Fetcher(settings.fetch_rules())
        self.poller = Poller(store, self.inbox, self._fetcher, settings.poll_seconds)
        self._watched = settings.watch_folder and WatchedFolder(
            settings.watch_folder, store, self.inbox, except_folder=settings.snapshot_folder
        )
        self._reclusters = Schedule("recluster", settings.recluster_schedule)
        self._snapshots = Schedule("snapshot", settings.snapshot_schedule if settings.snapshot_folder else "off")
        self.stopping = threading.Event()
        self.failure: BaseException | None = None
        self._threads: list[threading.Thread] = []

    def start(self) -> None:
        index, stopping, snapshots = self.index, self.stopping, self.settings.snapshot_folder
        self.in_background("indexing", lambda: self.indexing.run(stopping))
        self.in_background("feeds", lambda: asyncio.run(self._poll()))
        self.in_background(
            "recluster", lambda: self._reclusters.follow(lambda: index.recluster(wait=False).counts(), stopping)
        )
        self.in_background("scrub", lambda: repeat("scrub", index.scrub, stopping))
        if self.workspace.keep:
            self.in_background("keep", lambda: repeat("keep", self._drop_expired, stopping))
        self.in_background("webhooks", lambda: keep_sending(self.workspace.store, stopping))
        if snapshots:
            self.in_background("snapshot", lambda: self._snapshots.follow(lambda: index.export(snapshots), stopping))
        if watched := self._watched:
            self.in_background("folder", lambda: watched.run(stopping))

    def in_background(self, name: str, task: Callable[[], object]) -> None:
        """Run a task that ends when `stopping` is set. If it raises, the service stops rather than limp on."""

        def run() -> None:
            try:
                task()
            except Exception as error:
                if not self.stopping.is_set():
                    log.error("%s stopped: %s", name, error, exc_info=not isinstance(error, CorefeedError))
                    self.failure = error
                    self.stopping.set()

        self._threads.append(threading.Thread(target=run, name=name, daemon=True))
        self._threads[-1].start()

    def stop(self, seconds: float) -> None:
        """Let each task end what it is doing, for this long at most."""
        self.stopping.set()
        self.inbox.arrived.set()
        deadline = time.monotonic() + seconds
        for thread in self._threads:
            thread.join(max(0, deadline - time.monotonic()))

    def status(self) -> dict[str, Any]:
        return self.index.status() | {
            "indexing_problem": self.indexing.problem,
            "next_recluster": self._reclusters.next_run(),
            "next_snapshot": self._snapshots.next_run(),
        }

    def _drop_expired(self) -> dict[str, int]:
        dropped = self.index.call(drop_expired, self.stopping.is_set)
        return {"dropped": dropped} if dropped else {}

    async def _poll(self) -> None:
        async with self._fetcher:
            polling = asyncio.create_task(self.poller.run())
            while not (self.stopping.is_set() or polling.done()):
                await asyncio.sleep(0.2)
            if polling.done():
                polling.result()
            polling.cancel()
            await asyncio.wait([polling])
