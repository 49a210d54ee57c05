"""Polls the feeds that are due, many at a time, into the inbox."""

import asyncio
import hashlib
import json
import logging
import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import asdict
from datetime import UTC, datetime, timedelta
from typing import Any

from indexer.errors import CorefeedError
from indexer.feeds.fetch import Download, Fetcher, FetchError
from indexer.feeds.identity import Item
from indexer.feeds.inbox import Inbox, InboxFull, Lane
from indexer.feeds.links import without_credentials
from indexer.feeds.pages import Pages
from indexer.feeds.parse import NotAFeed, parse_feed
from indexer.feeds.updates import Comparison, Update
from indexer.reading import ReadOptions, read_objects
from storage.feeds import Row, due_feeds, feed_exists, feed_items, replace_items, update_feed
from storage.store import Store

FEEDS_AT_ONCE = 100
LOOK_EVERY_SECONDS = 0.5
LONGEST_BACK_OFF_SECONDS = 6 * 3600
ACCEPT = "application/atom+xml, application/rss+xml, application/feed+json, application/xml;q=0.9, */*;q=0.5"

log = logging.getLogger("corefeed.feeds")


class Poller:
    def __init__(self, store: Store, inbox: Inbox, fetcher: Fetcher, every_seconds: float) -> None:
        self._store, self._inbox, self._fetcher, self._every = store, inbox, fetcher, every_seconds
        # Parsing holds the interpreter's lock: more threads would only slow the queries down.
        self._parser = ThreadPoolExecutor(1, "feed-parser")
        self._pages = Pages(fetcher, self._parser)
        self.outcomes: Counter[str] = Counter()

    async def run(self) -> None:
        """Until cancelled. A poll that is cut short has stored whole updates only, and is repeated."""
        polling: dict[int, asyncio.Task[None]] = {}
        room = asyncio.Event()
        try:
            while True:
                polling = {feed_id: task for feed_id, task in polling.items() if not task.done()}
                feeds = await asyncio.to_thread(self._due, list(polling))
                for feed in feeds:
                    polling[feed["feed_id"]] = asyncio.create_task(self._poll_or_wait(feed, room))
                room.clear()
                await asyncio.sleep(LOOK_EVERY_SECONDS / 5)
                with suppress(TimeoutError):
                    await asyncio.wait_for(room.wait(), LOOK_EVERY_SECONDS)
        finally:
            for task in polling.values():
                task.cancel()
            await asyncio.gather(*polling.values(), return_exceptions=True)
            self._parser.shutdown(wait=False, cancel_futures=True)

    async def poll(self, feed: Row) -> None:
        state: Row = {"failures": 0, "error": None}
        wait = feed["every_seconds"] or self._every
        try:
            answer = await self._fetcher.get(feed["url"], typed=True, headers=_conditions(feed))
            moved = answer.url != without_credentials(feed["url"])
            state |= await self._take_in(feed, answer) | {"moved_to": answer.url if moved else None}
            state["last_success"] = datetime.now(UTC)
            self.outcomes["changed" if "digest" in state else "unchanged"] += 1
            if feed["failures"]:
                log.info("feed %s works again", _label(feed))
        except (FetchError, NotAFeed) as error:
            state = {"failures": feed["failures"] + 1, "error": str(error)[:500]}
            wait = _back_off(wait, state["failures"], error)
            self.outcomes["failed"] += 1
            if state["error"] != feed["error"]:
                log.warning("feed %s: %s; next try in %.0f s", _label(feed), error, wait)
        now = datetime.now(UTC)
        # The jitter spreads out feeds that were added together.
        state |= {"last_polled": now, "next_poll": now + timedelta(seconds=wait * random.uniform(1, 1.1))}
        await asyncio.to_thread(self._save_state, feed, state)

    def _due(self, busy: list[int]) -> list[Row]:
        try:
            with self._store.read() as session:
                feeds = due_feeds(session, datetime.now(UTC), busy, FEEDS_AT_ONCE - len(busy))
            if feeds:
                self._inbox.require_room(Lane.FEEDS)
        except CorefeedError:  # a full inbox, or a store whose trouble the indexing loop reports
            return []
        return feeds

    async def _poll_or_wait(self, feed: Row, room: asyncio.Event) -> None:
        try:
            await self.poll(feed)
            room.set()
        except InboxFull:
            return
        except Exception as error:
            log.error("feed %s: %s", _label(feed), error, exc_info=not isinstance(error, CorefeedError))
            with suppress(CorefeedError):
                state = {"failures": feed["failures"] + 1, "error": str(error)[:500], "last_polled": datetime.now(UTC)}
                await asyncio.to_thread(self._save_state, feed, state)
            await asyncio.sleep(feed["every_seconds"] or self._every)

    async def _take_in(self, feed: Row, answer: Download) -> Row:
        """Queue what is new, and return how the feed's state changes."""
        digest = hashlib.blake2b(answer.body, digest_size=16).hexdigest()
        validators = {"etag": _header(answer, "ETag"), "last_modified": _header(answer, "Last-Modified")}
        if answer.status == 304 or digest == feed["digest"]:
            return {} if answer.status == 304 else validators
        title, comparison = await asyncio.get_running_loop().run_in_executor(self._parser, self._compare, feed, answer)
        async for update in comparison.updates(self._pages if feed["fetch_pages"] else None):
            if update.items or update.dropped:
                await asyncio.to_thread(self._save_update, feed, update)
        state = validators | {"digest": digest}
        return (dict.fromkeys(state) if comparison.unfinished else state) | {"title": feed["title"] or title}

    def _compare(self, feed: Row, answer: Download) -> tuple[str | None, Comparison]:
        document = parse_feed(answer.body, answer.url, answer.content_type)
        with self._store.read() as session:
            known = [Item(**json.loads(facts)) for facts in feed_items(session, feed["feed_id"])]
        return document.title, Comparison(document, without_credentials(feed["url"]), known)

    def _save_update(self, feed: Row, update: Update) -> None:
        self._inbox.require_room(Lane.FEEDS)
        for article in update.articles:
            article.source = feed["source"] or article.source
        records = list(read_objects(update.articles, ReadOptions()))
        facts = {item.number: json.dumps(asdict(item), separators=(",", ":")) for item in update.items}
        with self._store.write() as transaction:
            if not feed_exists(transaction, feed["feed_id"]):
                return
            self._inbox.put_within(transaction, records, Lane.FEEDS)
            replace_items(transaction, feed["feed_id"], facts, update.dropped)
            if records:
                news = _after_news(feed, update.new, transaction.now) | {"page_error": update.page_problem}
                update_feed(transaction, feed["feed_id"], news)
                feed |= news
        self._inbox.arrived.set()

    def _save_state(self, feed: Row, state: Row) -> None:
        with self._store.write() as transaction:
            update_feed(transaction, feed["feed_id"], state)


def _after_news(feed: Row, new: int, now: datetime) -> Row:
    if not new:
        return {}
    news: dict[str, Any] = {"articles": feed["articles"] + new, "last_article": now}
    # Only the first news of a poll ends a gap.
    if feed["last_article"] and feed["last_polled"] and feed["last_article"] <= feed["last_polled"]:
        gap, usual = (now - feed["last_article"]).total_seconds(), feed["usual_gap_seconds"]
        # Long gaps weigh more, so that nights and weekends become part of the habit.
        news["usual_gap_seconds"] = gap if usual is None else usual + (0.5 if gap > usual else 0.02) * (gap - usual)
    return news


def _back_off(every: float, failures: int, error: CorefeedError) -> float:
    doubled = min(every * 2 ** min(failures - 1, 20), max(every, LONGEST_BACK_OFF_SECONDS))
    if isinstance(error, FetchError):
        return max(doubled, error.retry_after, 86_400 if error.status == 410 else 0)
    return doubled


def _conditions(feed: Row) -> dict[str, str]:
    headers = {"Accept": ACCEPT, "If-None-Match": feed["etag"], "If-Modified-Since": feed["last_modified"]}
    return {name: value for name, value in headers.items() if value}


def _header(answer: Download, name: str) -> str | None:
    value = answer.headers.get(name, "")
    return value if 0 < len(value) < 500 and value.isascii() and value.isprintable() else None


def _label(feed: Row) -> str:
    return f"{feed['feed_id']} ({without_credentials(feed['url']).partition('?')[0]})"
