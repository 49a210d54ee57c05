"""What makes two records one article."""

import hashlib
import json
import re
from dataclasses import dataclass
from datetime import datetime
from typing import Any, cast

from indexer.article import Article
from indexer.web.urls import canonical_url, host_of, is_front_page
from storage.tokenizer import word_set

_ROW_NUMBER = re.compile(r"[0-9]{1,6}")


@dataclass(slots=True, frozen=True)
class Version:
    """One version of an article, as hashes."""

    id_key: int | None
    url_key: int | None
    content_key: int
    details_key: int
    published: datetime | None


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


def could_be_revision(old: Article, new: Article) -> bool:
    """Whether two records with one id or URL are one article. Exports number their rows from 1; sites reuse links."""
    moved = bool(old.url and new.url and canonical_url(old.url) != canonical_url(new.url))
    redated = bool(old.published and new.published and old.published != new.published)
    same_moment = old.published and not redated and new.published_precision in ("second", "minute")
    if not (moved or redated) and (same_moment or not _is_weakly_named(new)):
        return True
    if moved and redated:
        return _overlap(old.text or old.title, new.text or new.title) >= 0.8
    return _overlap(old.text, new.text) >= 0.6 or _overlap(old.title, new.title) >= 0.6


def _is_weakly_named(article: Article) -> bool:
    """It has no link of its own, and no id but what may be a row's number."""
    own_link = article.url and not is_front_page(article.url)
    return not own_link and (article.id is None or _ROW_NUMBER.fullmatch(article.id) is not None)


def _overlap(one: str | None, other: str | None) -> float:
    first, second = word_set(one), word_set(other)
    return len(first & second) / max(1, min(len(first), len(second)))


def _hash(*parts: Any) -> int:
    digest = hashlib.blake2b(json.dumps(parts, sort_keys=True, default=str).encode(), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)
