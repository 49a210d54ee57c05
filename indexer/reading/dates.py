"""Publication dates, with how precisely they were given."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from functools import lru_cache
from typing import Any

from indexer.reading.failures import NeedsOption
from indexer.reading.zones import ZONE_PATTERN, zone_of

PRECISIONS = ("second", "minute", "day", "month", "year")
Dated = tuple[datetime, str]

_YEARS = range(1600, 2200)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)
_LANGUAGES = ("en", "nl", "de", "fr", "es", "it", "pt", "da", "sv")

_ISO = re.compile(r"\d{4}-?\d\d-?\d\d(?:[T ](\d\d:?\d\d)(:?\d\d(?:[.,]\d+)?)?(?:Z|[+-]\d\d(?::?\d\d)?)?)?", re.ASCII)
_NUMBER = re.compile(r"-?\d+(?:[.,]\d+)?(?:e\+?\d+)?", re.IGNORECASE)
_YEAR_FIRST = re.compile(r"(\d{4})\s*[-/.年]\s*(\d\d?)(?:\s*[-/.月]\s*(\d\d?)[日.]?)?")
_MONTH_FIRST = re.compile(r"(\d\d?)[-/.](\d{4})")
_THREE_NUMBERS = re.compile(r"(?:[^\W\d]+\.?,? )?(\d\d?) ?([-/. ]) ?(\d\d?) ?\2 ?(\d{4}|\d\d)")
_CLOCK = re.compile(
    r"""(?:(?<=\d)T|\b(?:at|om|um|à)\s+|(?<![\w:.+]))
    (?P<hour>\d\d?)
    (?: [:uh](?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?
      | (?:(?<=\s\d)|(?<=\s\d\d))\.(?P<dotted>\d\d)(?:\.(?P<dotted_second>\d\d)$)?(?![\d.])
      | (?=\s*[ap]\.?m\b) )
    \s*(?:(?P<half>[ap])\.?m\b\.?|uur\b|uhr\b|u\b)?"""
    rf"(?:\s*\(?(?P<zone>{ZONE_PATTERN.replace(' ', '[ ]')})(?:(?<=\d)|(?![a-z]))\)?)?"
    # After an offset, a zone's name adds nothing.
    r"(?:(?<=\d)(?:\s*\([^)]*\)|\[[^]]*\]|\s*(?-i:[A-Z]{3,4})$))?",
    re.IGNORECASE | re.VERBOSE,
)
_TRAILING_ZONE = re.compile(rf"\s\(?({ZONE_PATTERN})\)?$", re.IGNORECASE)
_LABEL = re.compile(r"^(?:first |last )?(?:published|posted|updated|gepubliceerd|geplaatst)(?: on| op)?:? *", re.I)
_WEEKDAY = re.compile(
    r"\b(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|(?:maan|dins|woens|donder|vrij|zater|zon)dag)\b"
    r"|^(?:mon|tues?|wed|thu(?:rs?)?|fri|sat|sun|ma|di|wo|do|vr|za|zo)\b\.?"
    # In any language, by its place: `Seg, 24 Set 2018`.
    r"|^(?:[^\W\d]|-)+\.?,(?= ?\d\d?\.? [^\W\d])",
    re.IGNORECASE,
)


class AmbiguousDate(NeedsOption):
    """It reads as different days."""

    def __init__(self, text: str, orders: Iterable[str]) -> None:
        parts = "day, month and year" if "ymd" in orders else "day and month"
        super().__init__(f"cannot tell the order of {parts} in {text!r}", "date_order", *sorted(orders))


@dataclass(frozen=True, slots=True)
class NumericDay:
    """A day such as 03/02/26, and what it means in each order that it fits."""

    text: str
    first: int
    last: int
    readings: dict[str, datetime] = field(compare=False)

    def read(self, order: str | None) -> datetime:
        if order in self.readings:
            return self.readings[order]
        if not self.readings or (order in ("dmy", "mdy") and self.first <= 31):
            raise ValueError("there is no such day" + (f" in the order {order}" if order else ""))
        if len(set(self.readings.values())) > 1:
            raise AmbiguousDate(self.text, self.readings)
        return min(self.readings.values())


def parse_date(value: Any, zone: tzinfo = UTC, order: str | None = None) -> Dated:
    """A time in UTC and its precision, or a ValueError that says what is wrong.

    `zone` serves times that name none. A bare day, month or year is its first midnight in UTC, whatever the zone,
    so that it shows as the day it was written as.
    """
    try:
        moment, precision = _read(value, zone, order)
        if moment.year not in _YEARS:
            raise ValueError(f"the year {moment.year} is not plausible")
        if moment.tzinfo is None:
            moment = moment.replace(tzinfo=zone if precision in ("second", "minute") else UTC)
        return moment.astimezone(UTC), precision
    except AmbiguousDate:
        raise
    except (ValueError, OverflowError) as error:
        cause = f"cannot read the date {str(value)[:60]!r}: {error}"
        if isinstance(error, NeedsOption):
            raise NeedsOption(cause, error.option, *error.examples) from None
        raise ValueError(cause) from None


def readable_date(written: str | None, zone: tzinfo = UTC) -> Dated | None:
    """For dates that no option could settle, as in feeds. Where the time or its zone is not known, the day may be."""
    for text in (written, _split_clock(_tidy(written))[0]) if written and len(written) <= 100 else ():
        with suppress(ValueError):
            return parse_date(text, zone)
    return None


def numeric_day(value: Any) -> NumericDay | None:
    """None for a date whose form settles the order of its parts."""
    if not isinstance(value, str) or len(value) > 100 or _ISO.fullmatch(value):
        return None
    return _numeric_day(_split_clock(_tidy(value))[0])


def _read(value: Any, zone: tzinfo, order: str | None) -> Dated:
    if isinstance(value, str):
        return _read_text(value.strip(), zone, order)
    if isinstance(value, datetime):
        moment = datetime.combine(value.date(), value.timetz())
        # Spreadsheets and data frames hold a bare date as a midnight without a zone.
        return moment, "day" if moment.tzinfo is None and moment.time() == time() else "second"
    if isinstance(value, date):
        return datetime.combine(value, time()), "day"
    if isinstance(value, int | float) and not isinstance(value, bool):
        return _read_number(value)
    raise ValueError("it is neither text nor a number")


def _read_text(text: str, zone: tzinfo, order: str | None) -> Dated:
    if (iso := _ISO.fullmatch(text)) and not text.isdigit():
        return datetime.fromisoformat(text), "second" if iso[2] else "minute" if iso[1] else "day"
    if len(text) > 100:
        raise ValueError("it is too long to be one")
    if _NUMBER.fullmatch(text):
        if re.search(r"[.,]\d{1,5}e", text, re.IGNORECASE):
            raise ValueError("a spreadsheet has rounded its digits away")
        return _read_number(int(text) if text.isdigit() else float(text.replace(",", ".")))
    day_text, clock = _split_clock(_tidy(text))
    zone_name = clock["zone"] if clock else None
    if not zone_name and (trailing := _TRAILING_ZONE.search(day_text)):
        day_text, zone_name = day_text[: trailing.start()].rstrip(" ,"), trailing[1]
    moment, precision = _read_day(day_text, order)
    if not clock:
        return moment, precision
    if precision != "day":
        raise ValueError("it has a time but no full date")
    moment = datetime.combine(moment, _clock_time(clock))
    if zone_name:
        moment = moment.replace(tzinfo=zone_of(zone_name, moment, zone))
    return moment, "second" if clock["second"] or clock["dotted_second"] else "minute"


def _tidy(text: str) -> str:
    return _LABEL.sub("", " ".join(unicodedata.normalize("NFKC", text).split()))


def _split_clock(text: str) -> tuple[str, re.Match[str] | None]:
    clock = _CLOCK.search(text)
    if clock:
        text = f"{text[: clock.start()].rstrip(' ,-–|@')} {text[clock.end() :].lstrip(' ,-–|')}"
    return text.strip(" ,."), clock


def _clock_time(clock: re.Match[str]) -> time:
    hour = int(clock["hour"])
    if clock["half"] and hour <= 12:
        hour = hour % 12 + (12 if clock["half"].lower() == "p" else 0)
    minute, second = clock["minute"] or clock["dotted"], clock["second"] or clock["dotted_second"]
    return time(hour, int(minute or 0), int(second or 0), int((clock["fraction"] or "").ljust(6, "0")[:6]))


def _read_number(number: float) -> Dated:
    """Each way of writing a date as a number has a range of its own."""
    digits = str(int(number))
    if number == int(number) and int(digits[:4]) in _YEARS:
        if len(digits) in (4, 6, 8):
            precision = {4: "year", 6: "month", 8: "day"}[len(digits)]
            return datetime(int(digits[:4]), int(digits[4:6] or 1), int(digits[6:] or 1)), precision
        if len(digits) in (12, 14):
            return datetime.fromisoformat(f"{digits[:8]}T{digits[8:]}"), "second" if digits[12:] else "minute"
    if 10_000 <= number < 80_000:
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400)), "second" if number % 1 else "day"
    for per_second in (1, 10**3, 10**6, 10**9):
        if 10**8 <= number / per_second < 7 * 10**9:
            return _EPOCH + timedelta(microseconds=number * 10**6 // per_second), "second"
    raise ValueError("the number is neither a Unix time nor a spreadsheet date")


@lru_cache(maxsize=16_384)
def _read_day(text: str, order: str | None) -> Dated:
    """Times vary but days repeat, so the slow part of parsing is cached."""
    if numbers := _YEAR_FIRST.fullmatch(text):
        return datetime(int(numbers[1]), int(numbers[2]), int(numbers[3] or 1)), "day" if numbers[3] else "month"
    if numbers := _MONTH_FIRST.fullmatch(text):
        return datetime(int(numbers[2]), int(numbers[1]), 1), "month"
    if day := _numeric_day(text):
        return day.read(order), "day"
    if re.fullmatch(r"\d{8}", text):
        return datetime.fromisoformat(text), "day"
    return _read_worded_day(_WEEKDAY.sub("", text).strip(" ,"), order)


@lru_cache(maxsize=16_384)
def _numeric_day(text: str) -> NumericDay | None:
    if not (numbers := _THREE_NUMBERS.fullmatch(text)):
        return None
    first, second, last = int(numbers[1]), int(numbers[3]), int(numbers[4])
    orders = {"dmy": (last, second, first), "mdy": (last, first, second)}
    if len(numbers[1]) == 2:
        orders["ymd"] = first, second, last
    readings = {}
    for order, (year, month, day) in orders.items():
        with suppress(ValueError):
            readings[order] = datetime(_full_year(year), month, day)
    return NumericDay(text, first, last, readings)


def _full_year(year: int) -> int:
    return year if year >= 100 else year + (2000 if year < 50 else 1900)


def _read_worded_day(text: str, order: str | None) -> Dated:
    numbers = re.findall(r"\d+", text)
    years = [number for number in numbers if len(number) == 4]
    # Without a year, the library would take the day on which the file happens to be read.
    if not re.search(r"[^\W\d]{3}", text) or len(numbers) > 2 or not (years or len(numbers) == 2):
        raise ValueError("write it with its year, like 2026-03-02 or 2 March 2026")
    year = int(years[0]) if years else _full_year(int(numbers[0 if order == "ymd" else 1]))
    if not years:
        text = re.sub(r"\d+" if order == "ymd" else r"'?\d+(?=\D*$)", str(year), text, count=1)
    precision = "day" if len(numbers) == 2 else "month"
    moment = _worded_date_parser(_LANGUAGES).get_date_data(text).date_obj
    if moment is None and re.fullmatch(r"\d\d?\.? [^\W\d]{3,}\.? \d{4}", text):
        moment = _worded_date_parser(None).get_date_data(text).date_obj
    if moment is None or moment.year != year or (precision == "day" and moment.day not in map(int, numbers)):
        raise ValueError("there is no such day, or its words are not understood")
    return datetime(year, moment.month, moment.day if precision == "day" else 1), precision


@lru_cache(maxsize=2)
def _worded_date_parser(languages: tuple[str, ...] | None) -> Any:
    """Without languages it tries all, which is slow."""
    from dateparser.date import DateDataParser

    settings: Any = {"PARSERS": ["absolute-time"], "REQUIRE_PARTS": ["month", "year"], "PREFER_DAY_OF_MONTH": "first"}
    return DateDataParser(list(languages) if languages else None, use_given_order=bool(languages), settings=settings)
