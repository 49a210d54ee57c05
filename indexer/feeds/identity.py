"""Which of a feed's entries were seen before. The feed shows how far its GUIDs and links can be trusted."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Self

from indexer.article import Article
from indexer.feeds.fingerprints import fingerprint
from indexer.ingest.identity import Sighting, Trust, is_same_article, trust_in_id, trust_in_link
from indexer.ingest.wording import Likeness, Wording
from indexer.reading.feeds import Feed
from indexer.web.urls import canonical_url, full_host_of, is_front_page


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
    wording: Wording
    listed: bool = True  # in the feed at the last poll
    # The index knows the article by `external_id` if it has one, else by `url`. Neither ever changes.
    url: str | None = None
    external_id: str | None = None
    version: str | None = None  # of the entry, when it was last handed on
    retries: int = 0  # attempts left to fetch its page
    forgotten: bool = False  # by the user, so it is never handed on again

    @classmethod
    def from_json(cls, stored: str) -> Self:
        facts = json.loads(stored)
        if "words" in facts:  # format 1 kept one sample, of the title and text together
            wording = Wording(facts["headline"], [], facts["words"], facts["words"], is_whole=True)
        else:
            wording = Wording(**facts["wording"])
        facts["wording"] = wording
        return cls(**{name: facts[name] for name in cls.__slots__ if name in facts})

    def sighting(self, *, by_guid: bool = True, by_link: bool = True) -> Sighting:
        published = datetime.fromisoformat(self.published).replace(tzinfo=UTC) if self.published else None
        return Sighting(self.guid if by_guid else None, self.link if by_link else None, published, self.wording)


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
            item.version, item.retries, item.forgotten = earlier.version, earlier.retries, earlier.forgotten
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
        content=fingerprint(title, text, article.source, full_host_of(article.url)),
        published=str(article.published) if article.published else None,
        wording=Wording.of(article, sample=True),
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


def _unchanged(entry: Entry, then: Item) -> bool:
    now = entry.item
    return (now.guid, now.link, now.published) == (then.guid, then.link, then.published)


def _same_by_name(entry: Entry, then: Item) -> bool:
    """A GUID is firm only beside its link and other entries: it may number a place in the feed, or be the only one."""
    article, now = entry.article, entry.item.sighting(by_guid=entry.own_guid, by_link=entry.own_link)
    same_link = entry.own_link and now.link == then.link
    if not (same_link or (entry.own_guid and now.id == then.guid)):
        return False
    repeats_link = trust_in_id(article.extra.get("guid"), article.url) == Trust.FAIR
    in_link = trust_in_link(article.url)
    in_guid = Trust.FIRM if same_link and in_link and not (entry.alone or repeats_link) else Trust.FAIR
    return is_same_article(then.sighting(), now, in_guid, in_link)


def _same_by_content(entry: Entry, then: Item) -> bool:
    """An aggregator's new link and GUID for an item that it has just stopped listing under the old ones."""
    return entry.item.published == then.published or (then.listed and then.text is not None)


def _edited_without_a_name(entry: Entry, then: Item) -> bool:
    now = entry.item
    nameless = not entry.own_guid and not entry.own_link
    is_candidate = nameless and then.listed and now.published == then.published
    return is_candidate and Likeness(then.wording, now.wording).is_edited()


# Strongest evidence first; each remembered item is claimed once.
_RULES: list[tuple[Callable[[Item], str | None], Callable[[Entry, Item], bool]]] = [
    (lambda item: item.content, _unchanged),
    (lambda item: item.link, _same_by_name),
    (lambda item: item.guid, _same_by_name),
    (lambda item: item.content, _same_by_content),
    (lambda item: item.text, _edited_without_a_name),
    (lambda item: item.title, _edited_without_a_name),
]
