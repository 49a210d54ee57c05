"""Polls the feeds that are due, many at a time, into the inbox."""

import asyncio
import hashlib
import logging
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

from yarl import URL

from indexer.errors import CorefeedError
from indexer.feeds.identity import Item
from indexer.feeds.pages import Pages
from indexer.feeds.recorder import Recorder
from indexer.feeds.updates import Comparison, Update
from indexer.ingest.inbox import Inbox, InboxFull, Lane
from indexer.reading.feeds import Feed, parse_feed
from indexer.web.fetch import Download, Fetcher, FetchError
from storage.credentials import without_credentials
from storage.feeds import Row, due_feeds, feed_items
from storage.store import Store

FEEDS_AT_ONCE = 100
LOOK_EVERY_SECONDS = 0.5
LONGEST_BACK_OFF_SECONDS = 6 * 3600
ACCEPT = "application/atom+xml, application/rss+xml, application/feed+json, application/xml;q=0.9, */*;q=0.5"
_GOLDEN_RATIO = (1 + 5**0.5) / 2  # its multiples fill an interval evenly, however many there are

log = logging.getLogger("corefeed.feeds")


class Poller:
    def __init__(self, store: Store, inbox: Inbox, fetcher: Fetcher, every_seconds: float) -> None:
        self._store, self._inbox, self._fetcher, self._every = store, inbox, fetcher, every_seconds
        # Parsing holds the interpreter's lock: more threads would only slow the queries down.
        self._parser = ThreadPoolExecutor(1, "feed-parser")
        self._recorder = Recorder(store, inbox, every_seconds)
        self._pages = Pages(fetcher, self._parser)
        self.outcomes: Counter[str] = Counter()

    async def run(self) -> None:
        """Until cancelled. A poll that is cut short has stored whole updates only, and is repeated."""
        polling: dict[int, asyncio.Task[None]] = {}
        try:
            while True:
                polling = {feed_id: task for feed_id, task in polling.items() if not task.done()}
                feeds = await asyncio.to_thread(self._due, list(polling))
                for feed in feeds:
                    polling[feed["feed_id"]] = asyncio.create_task(self._poll_or_wait(feed))
                await asyncio.sleep(LOOK_EVERY_SECONDS)
        finally:
            for task in polling.values():
                task.cancel()
            await asyncio.gather(*polling.values(), return_exceptions=True)
            self._parser.shutdown(wait=False, cancel_futures=True)

    async def poll(self, feed: Row) -> None:
        feed, rest = dict(feed), Update()
        every = feed["every_seconds"] or self._every
        try:
            answer = await self._fetcher.get(feed["url"], typed=True, headers=_conditions(feed))
            rest = await self._take_in(feed, answer)
            if feed["failures"]:
                log.info("feed %s works again", _label(feed))
            wait = _until_turn(feed["feed_id"], every)
            moved_to = answer.url if answer.url != _address(feed) else None
            feed |= {"failures": 0, "error": None, "moved_to": moved_to, "last_success": datetime.now(UTC)}
        except InboxFull:
            return
        except Exception as error:
            cause = without_credentials(str(error) or type(error).__name__)[:500].encode(errors="replace").decode()
            wait = _back_off(every, feed["failures"] + 1, error)
            if cause != feed["error"]:
                unexpected = not isinstance(error, CorefeedError)
                log.warning("feed %s: %s; next try in %.0f s", _label(feed), cause, wait, exc_info=unexpected)
            feed |= {"failures": feed["failures"] + 1, "error": cause}
            self.outcomes["failed"] += 1
        now = datetime.now(UTC)
        feed |= {"last_polled": now, "next_poll": now + timedelta(seconds=wait)}
        await self._recorder.record(feed, rest)

    def _due(self, busy: list[int]) -> list[Row]:
        try:
            with self._store.read() as session:
                feeds = due_feeds(session, datetime.now(UTC), busy, FEEDS_AT_ONCE - len(busy))
            if feeds:
                self._inbox.require_room(Lane.FEEDS)
        except CorefeedError:  # a full inbox, or a store whose trouble the indexing loop reports
            return []
        return feeds

    async def _poll_or_wait(self, feed: Row) -> None:
        try:
            await self.poll(feed)
        except Exception as error:
            log.error("feed %s: %s", _label(feed), error, exc_info=not isinstance(error, CorefeedError))
            # Its next time could not be stored, so it is held back here.
            await asyncio.sleep(feed["every_seconds"] or self._every)

    async def _take_in(self, feed: Row, answer: Download) -> Update:
        """Queue what is new, and bring `feed` up to date. Returns the part that is still to be stored."""
        digest = hashlib.blake2b(answer.body, digest_size=16).hexdigest()
        state = {"etag": _header(answer, "ETag"), "last_modified": _header(answer, "Last-Modified"), "digest": digest}
        if answer.status == 304 or digest == feed["digest"]:
            self.outcomes["unchanged"] += 1
            feed |= {} if answer.status == 304 else state
            return Update()
        document, comparison = await asyncio.get_running_loop().run_in_executor(
            self._parser, self._compare, feed, answer
        )
        feed["title"] = feed["title"] or document.title
        async for update in comparison.updates(self._pages if feed["fetch_pages"] else None):
            for article in update.articles:
                article.source = feed["source"] or article.source
            await asyncio.to_thread(self._inbox.require_room, Lane.FEEDS)
            await self._recorder.record(feed | (news := _after_news(feed, update)), update)
            feed |= news
        if document.damage:
            feed |= dict.fromkeys(state)  # or the same broken document would pass as unchanged
            raise CorefeedError(document.damage)
        self.outcomes["changed"] += 1
        feed |= dict.fromkeys(state) if comparison.unfinished else state
        return comparison.housekeeping()

    def _compare(self, feed: Row, answer: Download) -> tuple[Feed, Comparison]:
        document = parse_feed(answer.body, answer.url, answer.charset)
        with self._store.read() as session:
            known = [Item.from_json(facts) for facts in feed_items(session, feed["feed_id"])]
        return document, Comparison(document, _address(feed), known)


def _after_news(feed: Row, update: Update) -> Row:
    news: Row = {"page_error": update.page_problem}
    if not update.new:
        return news
    now = datetime.now(UTC)
    news |= {"articles": feed["articles"] + update.new, "last_article": now}
    # Only the first news of a poll ends a gap.
    if feed["last_article"] and feed["last_polled"] and feed["last_article"] <= feed["last_polled"]:
        gap, usual = (now - feed["last_article"]).total_seconds(), feed["usual_gap_seconds"]
        # Long gaps weigh more, so that nights and weekends become part of the habit.
        news["usual_gap_seconds"] = gap if usual is None else usual + (0.5 if gap > usual else 0.02) * (gap - usual)
    return news


def _until_turn(feed_id: int, every: float) -> float:
    """Each feed has its own moment in the interval, so those that were added or overdue together spread out."""
    moment = feed_id * _GOLDEN_RATIO * every
    return every / 2 + (moment - time.time() - every / 2) % every


def _back_off(every: float, failures: int, error: Exception) -> float:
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


def _address(feed: Row) -> str:
    """As a download names it."""
    return str(URL(feed["url"]).with_user(None))


def _label(feed: Row) -> str:
    return f"{feed['feed_id']} ({without_credentials(feed['url']).partition('?')[0]})"
