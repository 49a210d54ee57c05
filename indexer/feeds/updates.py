"""From a feed's document to the articles that are new or edited since its last poll."""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from indexer.article import Article
from indexer.feeds.fingerprints import fingerprint
from indexer.feeds.identity import Entry, Item, identify
from indexer.feeds.pages import Pages, Visit
from indexer.ingest.versions import EDIT_SEEN
from indexer.reading.feeds import Feed, hide_keys
from indexer.reading.walls import is_wall_item, is_wall_text
from indexer.web.domains import site_of
from indexer.web.urls import host_of

PAGES_AT_ONCE = 16
PAGE_RETRIES = 3
# How many entries are remembered after they leave the feed, in case they come back.
DEPARTED_KEPT = 300


@dataclass(slots=True)
class Update:
    """Articles to index and the memory of them, to be stored together."""

    articles: list[Article] = field(default_factory=list)
    items: list[Item] = field(default_factory=list)
    dropped: list[int] = field(default_factory=list)  # numbers of the items to forget
    new: int = 0
    page_problem: str | None = None


class Comparison:
    """A feed's document beside what is remembered of it."""

    def __init__(self, feed: Feed, feed_url: str, known: list[Item]) -> None:
        self._address, self._site = feed_url, site_of(host_of(feed.site or feed_url))
        news = [article for article in feed.articles if not is_wall_item(article.title or "", article.text or "")]
        self._entries = identify(replace(feed, articles=news), feed_url, known)
        listed = {entry.item.number for entry in self._entries}
        self._departed = [item for item in known if item.number not in listed]

        for entry in self._entries:
            if is_wall_text(entry.article.text or "") and entry.own_link:
                entry.article.text, entry.article.text_status = None, "teaser"
        # A time that all entries share is the time of the poll, not of an edit.
        has_edit_times = len({entry.article.extra.get("updated") for entry in self._entries}) > 1
        self._due: list[tuple[Entry, str]] = []
        for entry in self._entries:
            article = entry.article
            edited = article.extra.get("updated") if article.text_status != "whole" else None
            wording = fingerprint(article.title, article.text)
            version = f"{wording} {fingerprint(edited)}"
            changed = not (entry.item.version or "").startswith(version if has_edit_times else wording)
            if (changed or entry.item.retries) and not entry.item.forgotten:
                self._due.append((entry, version))
        # Feeds list the newest first, and the index wants the oldest first.
        self._due.reverse()
        self._due.sort(key=lambda due: due[0].item.published or "9")

    @property
    def unfinished(self) -> bool:
        """Whether a page is to be tried again, so that the next poll must not be conditional."""
        return any(entry.item.retries for entry in self._entries)

    async def updates(self, pages: Pages | None) -> AsyncIterator[Update]:
        """The due articles, a few at a time."""
        for start in range(0, len(self._due), PAGES_AT_ONCE):
            group = self._due[start : start + PAGES_AT_ONCE]
            visits = await asyncio.gather(*(self._visit(entry, pages) for entry, _ in group))
            yield self._update(group, visits)

    async def _visit(self, entry: Entry, pages: Pages | None) -> Visit | None:
        settled = entry.earlier and entry.article.text_status == "whole"
        if pages is None or not entry.own_link or settled:
            return None
        return await pages.visit(entry.article)

    def _update(self, group: list[tuple[Entry, str]], visits: list[Visit | None]) -> Update:
        update = Update()
        for (entry, version), visit in zip(group, visits, strict=True):
            article, item = entry.article, entry.item
            is_retry, retries = item.version == version, 0
            if visit and visit.page and item.url and not entry.earlier:
                item.url = visit.page.url
            if visit and article.text_status != "whole":
                self._complete(article, visit.page)
                update.page_problem = visit.problem or update.page_problem
                if visit.try_again:
                    retries = item.retries - 1 if is_retry else PAGE_RETRIES
            item.version, item.retries = version, retries
            if article.url and not item.url:
                article.extra.setdefault("source_url", article.url)
            if entry.earlier:
                article.extra[EDIT_SEEN] = datetime.now(UTC).isoformat()
            article.url, article.id = item.url, item.external_id
            hide_keys(article, self._address)
            item.url = article.url
            update.items.append(item)
            update.new += entry.earlier is None
            if (article.title or article.text) and (not is_retry or article.text_status == "whole"):
                update.articles.append(article)
        return update

    def _complete(self, article: Article, page: Article | None) -> None:
        if not page or not page.text or 2 * len(page.text) < len(article.text or ""):
            article.text_status = "unfetched"
            return
        article.text, article.text_status = page.text, "whole"
        # An aggregator words headlines its own way.
        is_own = site_of(host_of(page.url)) == self._site and not article.extra.get("source_url")
        if page.title and not (article.title and is_own):
            article.title = page.title
        article.lang = article.lang or page.lang
        if not article.published:
            article.published, article.published_precision = page.published, page.published_precision

    def housekeeping(self) -> Update:
        """The changes to the memory that bring no article."""
        due = {entry.item.number for entry, _ in self._due}
        changed = [
            entry.item for entry in self._entries if entry.item.number not in due and entry.item != entry.earlier
        ]
        # An empty document is more likely a hiccup than the end of every article.
        departed = sorted(self._departed, key=lambda item: (not item.listed, -item.number)) if self._entries else []
        kept = max(DEPARTED_KEPT, len(self._entries))
        changed += [replace(item, listed=False) for item in departed[:kept] if item.listed]
        return Update(items=changed, dropped=[item.number for item in departed[kept:]])
