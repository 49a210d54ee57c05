"""Resolve English and Dutch time expressions against the day of publication."""

import calendar
import re
from datetime import date
from typing import NamedTuple


def _numbered(*rows: str, start: int = 0) -> dict[str, int]:
    return {word: n for row in rows for n, words in enumerate(row.split(), start) for word in words.split("/")}


_WEEKDAYS = _numbered(
    "monday tuesday wednesday thursday friday saturday sunday",
    "maandag dinsdag woensdag donderdag vrijdag zaterdag zondag",
)
_MONTHS = {
    "en": _numbered(
        "January/Jan February/Feb March/Mar April/Apr May June/Jun July/Jul August/Aug September/Sep/Sept "
        "October/Oct November/Nov December/Dec",
        start=1,
    ),
    "nl": _numbered("januari februari maart april mei juni juli augustus september oktober november december", start=1),
}
_DAYS_FROM_NOW = _numbered(
    "eergisteren yesterday/gisteren/gister today/tonight/vandaag/vanochtend/vanmorgen/vanmiddag/vanavond/vannacht "
    "tomorrow/morgen overmorgen",
    start=-2,
)
_UNIT_DAYS = {
    word: days
    for days, words in {
        1: "day days dag dagen night",
        7: "week weeks weken weekend",
        30: "month months maand maanden",
        365: "year years jaar jaren",
    }.items()
    for word in words.split()
}
_STEPS = _numbered("last/vorige/vorig/afgelopen this/deze/dit next/volgende/volgend/komende/komend", start=-1)
_COUNTS = _numbered(
    "a/one two three four five six seven eight nine ten",
    "een/één twee drie vier vijf zes zeven acht negen tien",
    start=1,
)
_PART_OF_DAY = re.compile("(ochtend|morgen|middag|namiddag|avond|nacht)$")
_YEAR = re.compile(r"(19|20)\d\d")
_DAY_OF_MONTH = re.compile(r"([0-2]?\d|3[01])(?:st|nd|rd|th)?")


class Period(NamedTuple):
    """`first` is a day's ordinal. Zero stands for unknown; weekdays count from 1."""

    first: int = 0
    days: int = 0
    weekday: int = 0


def _without_part_of_day(word: str) -> str:
    return _PART_OF_DAY.sub("", word)


def is_time_word(word: str, lang: str) -> bool:
    lower = word.lower()
    return (
        any(form in _WEEKDAYS or form in _DAYS_FROM_NOW for form in (lower, _without_part_of_day(lower)))
        or lower in _UNIT_DAYS
        or word in _MONTHS.get(lang, ())
        or _YEAR.fullmatch(word) is not None
    )


def resolve(words: list[str], at: int, lang: str, today: date | None, ahead: bool = False) -> Period | None:
    """The period that the time word at `at` names. `ahead` says that the event has yet to happen."""
    before2, before, word, after, after2 = (words[i] if 0 <= i < len(words) else "" for i in range(at - 2, at + 3))
    months = _MONTHS.get(lang, {})
    step = _STEPS.get(before.lower())
    ahead = ahead if not step else step > 0
    if word in months:
        return _calendar_date(months[word], before, after, after2, today, ahead)
    if _YEAR.fullmatch(word):
        return None if before in months or before2 in months else Period(date(int(word), 1, 1).toordinal(), 365)
    lower = word.lower()
    day = lower if lower in _DAYS_FROM_NOW else _without_part_of_day(lower)
    if day in _WEEKDAYS:
        if after in months or after2 in months:
            return None
        if today is None:
            return Period(weekday=_WEEKDAYS[day] + 1)
        shift = (_WEEKDAYS[day] - today.weekday()) % 7
        return _day(today.toordinal() + (shift if ahead or (shift == 0 and step != -1) else shift - 7))
    if today is None:
        return None
    if day in _DAYS_FROM_NOW:
        return _day(today.toordinal() + _DAYS_FROM_NOW[day])
    unit = _UNIT_DAYS[lower]
    if after.lower() in ("ago", "geleden"):
        count = int(before) if before.isdecimal() and len(before) < 3 else _COUNTS.get(before.lower())
        return Period(today.toordinal() - count * unit - unit // 2, unit) if count else None
    if step is None:
        return None
    elapsed = {1: 0, 7: today.weekday(), 30: today.day - 1, 365: today.timetuple().tm_yday - 1}[unit]
    return Period(today.toordinal() - elapsed + step * unit, unit)


def _day(ordinal: int) -> Period:
    return Period(ordinal, 1, (ordinal - 1) % 7 + 1)


def _calendar_date(month: int, before: str, after: str, after2: str, today: date | None, ahead: bool) -> Period | None:
    number = _DAY_OF_MONTH.fullmatch(after) or _DAY_OF_MONTH.fullmatch(before)
    year = next((int(word) for word in (after, after2) if _YEAR.fullmatch(word)), None)
    if year is None:
        # A bare "May" or "March" is as often a name or a verb.
        if today is None or not (number or before.islower()) or (month in (3, 5) and not number and len(before) > 5):
            return None
        months_on = month - today.month
        year = today.year + (months_on < (-2 if ahead else -9)) - (months_on > (9 if ahead else 2))
    length = calendar.monthrange(year, month)[1]
    if number and 1 <= int(number[1]) <= length:
        return _day(date(year, month, int(number[1])).toordinal())
    return Period(date(year, month, 1).toordinal(), length)
