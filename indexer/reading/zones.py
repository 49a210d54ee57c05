"""Time zones as news services write them."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import lru_cache
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from indexer.reading.failures import NeedsOption

_OFFSET = re.compile(r"(?:UTC|GMT)?\s*([+\-−])\s*([01]?\d)(?::?([0-5]\d))?", re.IGNORECASE)
_HOURS_EAST = {
    name: hours
    for hours, names in {
        -10: "HST",
        -9: "AKST",
        -8: "PST AKDT",
        -7: "MST PDT",
        -6: "CST MDT",
        -5: "EST CDT",
        -4: "EDT",
        -3: "BRT",
        0: "Z UT UTC GMT WET",
        1: "CET MET MEZ BST WEST WAT",
        2: "CEST MEST MESZ MEZT EET SAST CAT",
        3: "EEST MSK EAT",
        5: "PKT",
        7: "ICT WIB",
        8: "HKT SGT MYT PHT AWST",
        9: "JST KST",
        9.5: "ACST",
        10: "AEST",
        10.5: "ACDT",
        11: "AEDT",
        12: "NZST",
        13: "NZDT",
    }.items()
    for name in names.split()
}
# These follow summer time, so no fixed offset will do.
_REGIONS = {
    name: region
    for region, names in {
        "America/New_York": ("ET", "EASTERN", "EASTERN TIME"),
        "America/Chicago": ("CT", "CENTRAL", "CENTRAL TIME"),
        "America/Denver": ("MT", "MOUNTAIN", "MOUNTAIN TIME"),
        "America/Los_Angeles": ("PT", "PACIFIC", "PACIFIC TIME"),
        "Europe/Amsterdam": ("CENTRAL EUROPEAN TIME",),
    }.items()
    for name in names
}
_SPELLED_OUT = sorted((name for name in _REGIONS if len(name) > 2), key=len, reverse=True)
# What may follow a clock time as its zone. Capitals that are a month or a weekday are not one.
ZONE_PATTERN = (
    rf"(?:UTC|GMT)?\s*[+\-−]\d\d?(?::?\d\d)?(?![\d/.-])|{'|'.join(_SPELLED_OUT)}|(?-i:[A-Z][a-z]+/[A-Z][\w/]+)|utc|gmt|z"
    r"|(?-i:(?:[A-Z]{1,3}T|MES?Z|MSK|WIB)(?<!OCT|OKT|MRT|SAT)(?<!SEPT))"
)


@lru_cache(maxsize=256)
def named_zone(name: str) -> tzinfo | None:
    """The zone that an offset, an abbreviation or an IANA name stands for; None if unknown or ambiguous."""
    name = name.strip()
    if offset := _OFFSET.fullmatch(name):
        sign, hours, minutes = offset.groups()
        return timezone(timedelta(hours=int(hours), minutes=int(minutes or 0)) * (1 if sign == "+" else -1))
    if name.upper() in _HOURS_EAST:
        east = _HOURS_EAST[name.upper()]
        return timezone(timedelta(hours=east)) if east else UTC
    try:
        return ZoneInfo(_REGIONS.get(name.upper(), name))
    except (ZoneInfoNotFoundError, ValueError, OSError):
        return None


def zone_of(name: str, moment: datetime, home: tzinfo) -> tzinfo:
    """The zone named beside a time. The user's own zone settles abbreviations that several share."""
    zone = home if home.tzname(moment) == name else named_zone(name)
    if zone is None:
        raise NeedsOption(f"the time zone {name} is unknown or ambiguous", "timezone", "Asia/Kolkata")
    return zone
