"""Of two versions of an article, the index keeps the fuller, and of equally full ones the newer."""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Any

from indexer.article import Article
from indexer.ingest.identity import published_of, time_between
from indexer.ingest.wording import is_start_of
from indexer.reading.columns import plain_name
from indexer.reading.dates import parse_date

# In `extra`: when a followed feed was seen to change an item that it had listed before.
EDIT_SEEN = "edit_seen"
# A clock in another time zone can run this far ahead.
CLOCK_SLACK = timedelta(hours=14)
_UPDATED = re.compile(
    r"(?:date|last)?(?:updated?|modified|modify|edited|gewijzigd)(?:at|on|date|time|gmt|utc)*|lastmod"
)
_SEEN = (EDIT_SEEN, "captured")
_NAMING_FIELDS = ("id", "url", "title", "published")
_SENTENCE_END = re.compile(r"(?<!\.\.)[.!?。][\"'”’)\s]*$")


def revised(old: Article, new: Article, *, words_seen: bool, details_seen: bool) -> Article | None:
    """What the article becomes, or None if it stays as it is. What only one version has is kept."""
    if old.text_status == "forgotten":
        return None
    if _replaces(old, new, words_seen, details_seen):
        return _completed(new, old)
    adds = any(getattr(old, name) is None and getattr(new, name) is not None for name in _NAMING_FIELDS)
    return replace(_completed(old, new), extra=old.extra, origin=new.origin, position=new.position) if adds else None


def believed_date(published: datetime | None) -> datetime | None:
    """A date a little ahead counts as now, and a later one as unknown."""
    now = datetime.now(UTC)
    return min(published, now) if published and published <= now + CLOCK_SLACK else None


def _replaces(old: Article, new: Article, words_seen: bool, details_seen: bool) -> bool:
    if fuller := _fullness(new, old) - _fullness(old, new):
        return fuller > 0
    if (new.title or old.title, new.text, new.mentions) == (old.title, old.text, old.mentions):
        # Only a record that names the article by its id may correct its details.
        later = _edited_later(old, new)
        return later > 0 or (later == 0 and new.id is not None and new.id == old.id and not details_seen)
    if newer := _newer(old, new):
        return newer > 0
    # Nothing says which is newer. One that was seen before is not, so files can be read again in any order.
    return not words_seen and (new.id is not None or not is_start_of(new.text, old.text))


def _fullness(article: Article, other: Article) -> int:
    if not article.text:
        return 0
    was_seen_edited = EDIT_SEEN in article.extra or EDIT_SEEN in other.extra
    is_cut = not was_seen_edited and is_start_of(article.text, other.text) and not _SENTENCE_END.search(article.text)
    return 1 if is_cut else 3 if article.text_status == "whole" else 2


def _newer(old: Article, new: Article) -> int:
    """1 if the new one is known to be newer, -1 if it is known to be older, and else 0."""
    if EDIT_SEEN in new.extra and EDIT_SEEN not in old.extra:
        return _order(_updated(old), _updated(new)) or 1
    clocks = [(old.extra.get(name), new.extra.get(name)) for name in _SEEN]
    if time_between(published_of(old), published_of(new)):
        clocks.append((old.published, new.published))
    return _edited_later(old, new) or next(filter(None, (_order(*times) for times in clocks)), 0)


def _edited_later(old: Article, new: Article) -> int:
    """A version that names no time of editing is the one that was published."""
    times = _updated(old), _updated(new)
    return _order(times[0] or old.published, times[1] or new.published) if any(times) else 0


def _updated(article: Article) -> Any:
    return next((value for name, value in article.extra.items() if value and _is_edit_time(name)), None)


def _is_edit_time(name: str) -> bool:
    return _UPDATED.fullmatch(plain_name(name)) is not None


def _order(earlier: Any, later: Any) -> int:
    """1 or -1 if the times are in this order or the other, however day and month are read. Future ones say nothing."""
    orders = set()
    for date_order in ("dmy", "mdy") if earlier and later else ():
        with suppress(ValueError):
            first, second = (parse_date(value, UTC, date_order)[0] for value in (earlier, later))
            if max(first, second) <= datetime.now(UTC) + CLOCK_SLACK:
                orders.add((second > first) - (second < first))
    return orders.pop() if len(orders) == 1 else 0


def _completed(kept: Article, other: Article) -> Article:
    missing = {name: getattr(other, name) for name in (*_NAMING_FIELDS, "source") if getattr(kept, name) is None}
    if "published" in missing:
        missing["published_precision"] = other.published_precision
    if kept.id is None or kept.id != other.id:
        timeless = (name for name in other.extra if name not in _SEEN and not _is_edit_time(name))
        missing["extra"] = {name: other.extra[name] for name in timeless} | kept.extra
    return replace(kept, **missing)
