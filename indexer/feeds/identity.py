"""Which of a feed's entries were seen before. Neither GUIDs nor links can be trusted alone."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from indexer.article import Article
from indexer.feeds.fingerprints import alike, fingerprint, sketch
from indexer.reading.feeds import Feed
from indexer.web.urls import canonical_url, is_front_page


@dataclass(slots=True, kw_only=True)
class Item:
    """What is remembered of an entry between polls."""

    number: int = 0
    guid: str | None
    link: str | None
    title: str | None
    text: str | None
    content: str
    published: str | None
    words: list[int]
    headline: list[int]
    listed: bool = True  # in the feed at the last poll
    # The index knows the article by `external_id` if it has one, else by `url`. Neither ever changes.
    url: str | None = None
    external_id: str | None = None
    version: str | None = None  # of the entry, when it was last handed on
    retries: int = 0  # attempts left to fetch its page
    forgotten: bool = False  # by the user, so it is never handed on again
    edges: list[str] = field(default_factory=list)
    page_edges: list[str] = field(default_factory=list)


@dataclass(slots=True)
class Entry:
    """An article in the feed now."""

    article: Article
    item: Item
    own_guid: bool = False
    own_link: bool = False
    alone: bool = False  # the feed's only entry, so its GUID may be the only one too
    earlier: Item | None = None


def identify(feed: Feed, feed_url: str, known: list[Item]) -> list[Entry]:
    """The feed's distinct entries, each carrying the identity that it had before, or a new one."""
    entries = _distinct(feed)
    _mark_trustworthy(entries, feed, known)
    for key, is_same in _RULES:
        _match(entries, known, key, is_same)

    next_number = max((item.number for item in known), default=0) + 1
    taken_links = {item.link for item in known}
    naming_links = {item.link for item in known if item.external_id is None}
    for entry in entries:
        item, earlier = entry.item, entry.earlier
        if earlier:
            item.number, item.url, item.external_id = earlier.number, earlier.url, earlier.external_id
            item.version, item.retries, item.page_edges = earlier.version, earlier.retries, earlier.page_edges
            item.forgotten = earlier.forgotten
            continue
        item.number, item.url = next_number, entry.article.url
        next_number += 1
        if not entry.own_link or item.link in taken_links:
            item.external_id = "feed-" + fingerprint(feed_url, item.guid, item.content, item.published)
        if item.link in naming_links:
            item.url = None  # or the index might take this for an edit of the article that the link names
    return entries


def _distinct(feed: Feed) -> list[Entry]:
    entries: dict[tuple[str | None, ...], Entry] = {}
    for article in feed.articles:
        if article.title or article.text:
            item = _describe(article)
            entries.setdefault((item.link or item.guid, item.content, item.published), Entry(article, item))
    return list(entries.values())


def _describe(article: Article) -> Item:
    title, text, guid = article.title or "", article.text or "", article.extra.get("guid")
    return Item(
        guid=fingerprint(guid) if guid else None,
        link=fingerprint(canonical_url(article.url)) if article.url else None,
        title=fingerprint(title) if title else None,
        text=fingerprint(text) if text else None,
        # With the publisher, because one wire story from two sites is two articles.
        content=fingerprint(title, text, article.source, urlsplit(article.url or "").hostname),
        published=str(article.published) if article.published else None,
        words=sketch(f"{title} {text}"),
        headline=sketch(title or text[:100]),
    )


def _mark_trustworthy(entries: list[Entry], feed: Feed, known: list[Item]) -> None:
    guids = Counter(entry.item.guid for entry in entries) | Counter(item.guid for item in known)
    links = Counter(entry.item.link for entry in entries)
    site = fingerprint(canonical_url(feed.site)) if feed.site else None
    for entry in entries:
        item, url = entry.item, entry.article.url
        entry.alone = len(entries) == 1
        entry.own_guid = item.guid is not None and guids[item.guid] == 1
        entry.own_link = url is not None and links[item.link] == 1 and item.link != site and not is_front_page(url)


def _match(
    entries: list[Entry],
    known: list[Item],
    key: Callable[[Item], str | None],
    is_same: Callable[[Entry, Item], bool],
) -> None:
    claimed = {entry.earlier.number for entry in entries if entry.earlier}
    free = defaultdict(list)
    for item in sorted(known, key=lambda item: -item.number):
        if item.number not in claimed and key(item):
            free[key(item)].append(item)
    for entry in entries:
        if entry.earlier is None:
            candidates = free[key(entry.item)]
            entry.earlier = next((item for item in candidates if is_same(entry, item)), None)
            if entry.earlier:
                candidates.remove(entry.earlier)


def _shares_a_field(now: Item, then: Item) -> bool:
    return bool((now.title and now.title == then.title) or (now.text and now.text == then.text))


def _unchanged(entry: Entry, then: Item) -> bool:
    now = entry.item
    return (now.guid, now.link, now.published) == (then.guid, then.link, then.published)


def _same_by_link(entry: Entry, then: Item) -> bool:
    """A link names an article, unless it is reused for wholly other news ("/today")."""
    now = entry.item
    if not entry.own_link:
        return False
    named_twice = entry.own_guid and not entry.alone and now.guid == then.guid
    if named_twice or _shares_a_field(now, then) or alike(now.words, then.words):
        return True
    return now.published == then.published and (now.published is not None or now.guid == then.guid)


def _same_by_guid(entry: Entry, then: Item) -> bool:
    """A feed of one item at a time can hide that it has only one GUID, so something else must agree."""
    now = entry.item
    if not entry.own_guid:
        return False
    same_time, similar = now.published == then.published, alike(now.words, then.words)
    if entry.own_link:
        return _shares_a_field(now, then) or (same_time and similar)
    return _shares_a_field(now, then) or similar or (same_time and now.published is not None)


def _same_by_content(entry: Entry, then: Item) -> bool:
    """An aggregator's new link and GUID for an item that it has just stopped listing under the old ones."""
    return entry.item.published == then.published or (then.listed and then.text is not None)


def _edited_without_a_name(entry: Entry, then: Item) -> bool:
    now = entry.item
    nameless = not entry.own_guid and not entry.own_link
    return nameless and then.listed and now.published == then.published and alike(now.words, then.words)


# Strongest evidence first; each remembered item is claimed once.
_RULES: list[tuple[Callable[[Item], str | None], Callable[[Entry, Item], bool]]] = [
    (lambda item: item.content, _unchanged),
    (lambda item: item.link, _same_by_link),
    (lambda item: item.guid, _same_by_guid),
    (lambda item: item.content, _same_by_content),
    (lambda item: item.text, _edited_without_a_name),
    (lambda item: item.title, _edited_without_a_name),
]
