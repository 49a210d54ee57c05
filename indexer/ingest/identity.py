"""Whether two records are one article, for files, pushes and feeds alike.

Ids and links get reused, so the less a shared name is trusted, the more of the words must agree. When in doubt, two
records are two articles: a duplicate can be repaired, and a loss cannot.
"""

import hashlib
import json
import re
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from enum import IntEnum
from typing import Any, cast

from indexer.article import Article
from indexer.ingest.wording import Likeness, Wording
from indexer.web.urls import canonical_url, host_of, is_article_address, is_section_page

_ROW_NUMBER = re.compile(r"(?:(?:row|line|record|item|doc|document|article)[-_ ]?)?[0-9]{1,6}", re.IGNORECASE)
NEXT_EDITION = timedelta(hours=18)


class Trust(IntEnum):
    """What the words must show for two records with one name to be one article."""

    NONE = 0  # nothing would be lost
    FAINT = 1  # a few words were corrected
    SLIGHT = 2  # it was edited in a few places
    WEAK = 3  # it was edited
    FAIR = 4  # it is about the same thing
    FIRM = 5  # nothing


@dataclass(slots=True, frozen=True)
class Version:
    """One version of an article, as hashes."""

    id_key: int | None
    url_key: int | None
    content_key: int
    details_key: int
    published: datetime | None

    @property
    def keys(self) -> list[int]:
        return [key for key in (self.id_key, self.url_key, self.content_key) if key is not None]


@dataclass(slots=True, frozen=True)
class Sighting:
    """What is compared of a record. `id` and `link` may be any hashes."""

    id: int | str | None
    link: int | str | None
    published: datetime | None
    wording: Wording


def is_fetched(article: Article) -> bool:
    """Whether it was read from a feed or another address on the web."""
    return (article.origin or "").lower().startswith(("http://", "https://"))


def published_of(article: Article) -> datetime | None:
    """The readers have turned every date into a datetime by now."""
    return cast(datetime | None, article.published)


def version_of(article: Article) -> Version:
    publisher = (article.source or "").strip().casefold() or host_of(article.url)
    url_key = url_key_of(article.url) if article.url else None
    return Version(
        id_key=None if article.id is None else _hash(publisher, article.id),
        url_key=url_key,
        content_key=_hash(publisher, article.title or "", article.text or "", article.mentions),
        details_key=_hash(url_key, article.published, article.lang, article.extra, article.text_status),
        published=published_of(article),
    )


def url_key_of(url: str) -> int:
    return _hash(canonical_url(url))


def trust_in_id(name: str | None, url: str | None) -> Trust:
    """Exports number their rows from 1, and an id that repeats the link adds little to it."""
    if name is None or _ROW_NUMBER.fullmatch(name):
        return Trust.SLIGHT
    return Trust.FAIR if url and canonical_url(name) == canonical_url(url) else Trust.FIRM


def trust_in_link(url: str | None) -> Trust:
    if not url or is_section_page(url):
        return Trust.NONE
    return Trust.FAIR if is_article_address(url) else Trust.WEAK if host_of(url) else Trust.NONE


def is_repeat(seen: Version, new: Version) -> bool:
    """Whether a record with the same publisher and words as one seen before is that same article."""
    if new.id_key is not None and new.id_key == seen.id_key:
        return True
    if new.url_key is not None and new.url_key == seen.url_key:
        return True
    nameless = new.id_key is None and new.url_key is None
    relinked = new.url_key is not None and seen.url_key is not None  # as aggregators do on every poll
    return (nameless or relinked) and new.published == seen.published


def is_same_article(old: Sighting, new: Sighting, in_id: Trust, in_link: Trust) -> bool:
    """For records that share an id or a link. `in_id` and `in_link` are the trust in those of the new one."""
    likeness, gap = Likeness(old.wording, new.wording), time_between(old.published, new.published)
    if likeness.is_headline_and_text and gap < NEXT_EDITION:
        gap = timedelta()  # lists of headlines give the time at which a crawler came by
    trust = _trust(old, new, in_id, in_link, gap)
    return (
        trust == Trust.FIRM
        or likeness.is_contained(telling=gap >= NEXT_EDITION)
        or (trust >= Trust.FAINT and likeness.is_corrected())
        or (trust >= Trust.SLIGHT and likeness.is_retouched(redated=bool(gap)))
        or (trust >= Trust.WEAK and likeness.is_edited(redated=bool(gap)))
        or (trust >= Trust.FAIR and likeness.is_related())
    )


def time_between(one: datetime | None, other: datetime | None) -> timedelta:
    """Zero unless both are known. Midnight stands for its whole day."""
    if not (one and other):
        return timedelta()
    return abs(one.date() - other.date()) if time() in (one.time(), other.time()) else abs(one - other)


def _trust(old: Sighting, new: Sighting, in_id: Trust, in_link: Trust, gap: timedelta) -> Trust:
    same_id = new.id is not None and new.id == old.id
    same_link = new.link is not None and new.link == old.link and in_link > Trust.NONE
    moved = None not in (old.link, new.link) and new.link != old.link
    moment = new.published if new.published == old.published else None
    if same_id and in_id == Trust.FIRM:
        if moved:
            return Trust.FAIR if moment else Trust.WEAK
        return Trust.FAIR if gap and not same_link else Trust.FIRM
    if not (same_id or same_link):
        return Trust.NONE
    if gap >= NEXT_EDITION or (moved and in_id < Trust.FAIR):
        return Trust.FAINT
    if not same_link:
        return in_id if moment else min(in_id, Trust.WEAK)
    # Many records are dated on the hour, so only an odd time is as good as a second name.
    if (same_id and in_id == Trust.FAIR) or (moment and (moment.minute or moment.second)):
        return Trust(in_link + 1)
    if gap:
        return Trust.WEAK
    return Trust.FAIR if same_id or (moment and moment.hour) else in_link


def _hash(*parts: Any) -> int:
    digest = hashlib.blake2b(json.dumps(parts, sort_keys=True, default=str).encode(), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)
