"""Times that people type as limits: a date, a date and time, or an age."""

import re
from datetime import UTC, date, datetime, time, timedelta

from indexer.errors import UsageError

TimeLimit = datetime | date | str

_AGE = re.compile(r"(\d{1,5}) ?([hdwy])")
_UNITS = {"h": timedelta(hours=1), "d": timedelta(days=1), "w": timedelta(weeks=1), "y": timedelta(days=365)}


def to_datetime(value: TimeLimit | None, *, end_of_day: bool = False) -> datetime | None:
    """An aware datetime. Times without a zone are in UTC, and an age such as `36h` counts back from now."""
    if isinstance(value, str):
        value = _parse(value.strip())
    if value is None:
        return None
    # pandas' missing time is a datetime that differs from itself, and that SQL would take for no limit at all.
    if not isinstance(value, date) or value != value:
        raise UsageError(f"{value!r} is not a time: give a date, a datetime or a string such as 2026-03-02")
    if not isinstance(value, datetime):
        value = datetime.combine(value, time.max if end_of_day else time.min)
    return value if value.tzinfo else value.replace(tzinfo=UTC)


def _parse(text: str) -> datetime | date:
    try:
        if age := _AGE.fullmatch(text):
            return datetime.now(UTC) - int(age[1]) * _UNITS[age[2]]
        return date.fromisoformat(text) if len(text) <= 10 else datetime.fromisoformat(text)
    except (ValueError, OverflowError):
        raise UsageError(f"{text!r} is not a time: write 2026-03-02, 2026-03-02T08:15 or an age such as 7d") from None
