"""Commits the results of many polls together, so that hundreds of feeds take few turns at the one writer."""

import asyncio
import json
import time
from dataclasses import asdict, dataclass

from indexer.feeds.updates import PAGES_AT_ONCE, Update
from indexer.ingest.inbox import Inbox, Lane
from indexer.reading import read_objects
from storage.feeds import Row, replace_items, save_states
from storage.store import Store

GATHER_SECONDS = 0.2
# Indexing one article costs nearly what indexing twenty does, so a trickle from many feeds is handed on in batches.
LONGEST_REST_SECONDS = 3.0


@dataclass(slots=True)
class _Group:
    results: list[tuple[Row, Update]]
    committed: "asyncio.Task[None]"


class Recorder:
    def __init__(self, store: Store, inbox: Inbox, poll_seconds: float) -> None:
        self._store, self._inbox = store, inbox
        self._rest, self._rested = min(LONGEST_REST_SECONDS, poll_seconds / 20), 0.0
        self._open: _Group | None = None
        self._writing = asyncio.Lock()

    async def record(self, feed: Row, update: Update) -> None:
        """Store the feed's state, its articles and the memory of them: all or none."""
        if self._open is None:
            results: list[tuple[Row, Update]] = []
            self._open = _Group(results, asyncio.create_task(self._commit(results)))
        self._open.results.append((feed, update))
        await asyncio.shield(self._open.committed)

    async def _commit(self, results: list[tuple[Row, Update]]) -> None:
        async with self._writing:
            await asyncio.sleep(max(GATHER_SECONDS, self._rested - time.monotonic()))
            self._open = None
            await asyncio.to_thread(self._write, results)
            more_to_come = any(len(update.articles) >= PAGES_AT_ONCE for _, update in results)
            self._rested = time.monotonic() + (0 if more_to_come else self._rest)

    def _write(self, results: list[tuple[Row, Update]]) -> None:
        records = {feed["feed_id"]: list(read_objects(update.articles)) for feed, update in results}
        items = [
            (feed["feed_id"], item.number, json.dumps(asdict(item), separators=(",", ":")))
            for feed, update in results
            for item in update.items
        ]
        dropped = [(feed["feed_id"], number, None) for feed, update in results for number in update.dropped]
        with self._store.write() as transaction:
            followed = save_states(transaction, [feed for feed, _ in results])  # some may have been removed meanwhile
            arrivals = [record for feed_id in records if feed_id in followed for record in records[feed_id]]
            self._inbox.put_within(transaction, arrivals, Lane.FEEDS)
            replace_items(transaction, [item for item in (*items, *dropped) if item[0] in followed])
        if arrivals:
            self._inbox.arrived.set()
