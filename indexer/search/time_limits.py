"""Times that people type as limits: a date, a date and time, or an age."""

import re
from datetime import UTC, date, datetime, time, timedelta, tzinfo

from indexer.errors import UsageError

TimeLimit = datetime | date | str

_AGE = re.compile(r"(\d{1,5}) ?([hdwy])")
_UNITS = {"h": timedelta(hours=1), "d": timedelta(days=1), "w": timedelta(weeks=1), "y": timedelta(days=365)}


def to_datetime(value: TimeLimit | None) -> datetime | None:
    """An aware datetime. Times without a zone are in UTC, and an age such as `36h` counts back from now."""
    limit = time_or_age(value)
    try:
        return datetime.now(UTC) - limit if isinstance(limit, timedelta) else limit
    except OverflowError:
        raise UsageError(f"{value} goes further back than the calendar") from None


def time_or_age(
    value: TimeLimit | None, zone: tzinfo = UTC, *, end_of_day: bool = False
) -> datetime | timedelta | None:
    """Dates, and times that name no zone, are in `zone`."""
    if value is None:
        return None
    limit = _parse(value.strip()) if isinstance(value, str) else value
    if isinstance(limit, timedelta):
        return limit
    # pandas' missing time is a datetime that differs from itself, and that SQL would take for no limit at all.
    if not isinstance(limit, date) or limit != limit:
        raise UsageError(f"{value!r} is not a time: give a date, a datetime or a string such as 2026-03-02")
    if not isinstance(limit, datetime):
        limit = datetime.combine(limit, time.max if end_of_day else time.min)
    return limit if limit.tzinfo else limit.replace(tzinfo=zone)


def window_length(keep: str | timedelta | None) -> timedelta | None:
    """None keeps everything."""
    if keep is None or keep == "all":
        return None
    age = _AGE.fullmatch(keep.strip()) if isinstance(keep, str) else None
    length = int(age[1]) * _UNITS[age[2]] if age else keep
    if not isinstance(length, timedelta) or length < _UNITS["h"]:
        raise UsageError(f'keep must be "all", or an hour at least, such as 36h, 90d, 12w or 1y; not {keep!r}')
    return length


def checked_zone(name: str | None) -> tzinfo:
    if not name:
        return UTC
    from indexer.reading.zones import named_zone

    if not (zone := named_zone(name)):
        raise UsageError(f"{name[:40]!r} is not a time zone: give a name such as Europe/Amsterdam, or +02:00")
    return zone


def _parse(text: str) -> datetime | date | timedelta:
    try:
        if age := _AGE.fullmatch(text):
            return int(age[1]) * _UNITS[age[2]]
        return date.fromisoformat(text) if len(text) <= 10 else datetime.fromisoformat(text)
    except ValueError:
        raise UsageError(f"{text!r} is not a time: write 2026-03-02, 2026-03-02T08:15 or an age such as 7d") from None
