"""What the user says about the input, and what reading it found."""

import codecs
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, tzinfo
from functools import cached_property
from pathlib import Path

from indexer.errors import UsageError
from indexer.reading.columns import FIELDS
from indexer.reading.languages import language_code
from indexer.reading.zones import named_zone

DATE_ORDERS = ("dmy", "mdy", "ymd")
_MOST_SKIPS_LISTED = 10_000


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """Settles what a file cannot say for itself."""

    # Field to column. An empty column name leaves the field unfilled.
    columns: Mapping[str, str] = field(default_factory=dict)
    encoding: str | None = None
    timezone: str | None = None
    date_order: str | None = None
    # For records that give none.
    lang: str | None = None
    source: str | None = None
    sheet: str | None = None
    # Neither this file nor its companions are ever opened: closing one would drop the index's lock.
    index_path: Path | None = None

    def __post_init__(self) -> None:
        for name in self.columns:
            if name not in FIELDS:
                raise UsageError(f"--map: there is no field {name!r}; choose from {', '.join(FIELDS)}")
        if self.date_order not in (None, *DATE_ORDERS):
            raise UsageError(f"--date-order must be one of {', '.join(DATE_ORDERS)}, not {self.date_order!r}")
        if self.lang and not language_code(self.lang):
            raise UsageError(f"--lang: {self.lang!r} is not a language; use a code such as en or nl")
        if self.timezone and not named_zone(self.timezone):
            raise UsageError(f"--timezone: {self.timezone!r} is unknown; use a name like Europe/Amsterdam, or +02:00")
        try:
            "a".encode(self.encoding or "utf-8")
        except (LookupError, ValueError):
            raise UsageError(f"--encoding: {self.encoding!r} is unknown; try utf-8, cp1252 or utf-16") from None

    @cached_property
    def zone(self) -> tzinfo:
        return named_zone(self.timezone or "UTC") or UTC

    @cached_property
    def codec(self) -> str:
        name = codecs.lookup(self.encoding or "utf-8").name
        return "utf-8-sig" if name == "utf-8" else name


@dataclass
class ReadTally:
    """Filled in while sources are read."""

    files: int = 0
    # (name, why). Every skip is counted in `skipped_count`; only the first ten thousand are listed.
    skipped: list[tuple[str, str]] = field(default_factory=list)
    skipped_count: int = 0
    # Lines for the user on how the input was understood.
    notes: list[str] = field(default_factory=list)
    bytes_read: int = 0
    bytes_total: int | None = None
    _noted: set[str] = field(default_factory=set, repr=False)

    def skip(self, name: str, why: str) -> None:
        self.skipped_count += 1
        if len(self.skipped) < _MOST_SKIPS_LISTED:
            self.skipped.append((name, why))

    def note(self, name: str, remark: str) -> None:
        """Make a remark once, however many files it applies to."""
        if remark not in self._noted:
            self._noted.add(remark)
            self.notes.append(f"{name}: {remark}")


def parse_column_map(pairs: Iterable[str]) -> dict[str, str]:
    """Turn the values of `--map FIELD=COLUMN` into `ReadOptions.columns`."""
    columns: dict[str, str] = {}
    for pair in pairs:
        name, equals, column = (part.strip() for part in pair.partition("="))
        if not equals:
            raise UsageError(f"--map takes FIELD=COLUMN, such as text=Body, not {pair!r}")
        if columns.setdefault(name.lower(), column) != column:
            raise UsageError(f"--map names two columns for {name}")
    return columns
