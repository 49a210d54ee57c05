"""What the user says about the input, and what reading it found."""

import codecs
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, tzinfo
from functools import cached_property
from pathlib import Path
from typing import Any

from indexer.errors import UsageError
from indexer.reading.columns import FIELDS
from indexer.reading.failures import NeedsOption
from indexer.reading.languages import language_code
from indexer.reading.zones import named_zone

DATE_ORDERS = ("dmy", "mdy", "ymd")
USUAL_ENCODINGS = ("cp1252", "utf-16")
_MOST_SKIPS_LISTED = 10_000


def as_keyword(option: str, value: Any) -> str:
    return f"{option}={value!r}"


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
    # How the user would write one of these options with a value. None where the user cannot set any.
    spell: Callable[[str, Any], str] | None = as_keyword

    def __post_init__(self) -> None:
        for name, column in self.columns.items():
            if name not in FIELDS:
                raise self._wrong("columns", {name: column}, f"there is no such field; choose from {', '.join(FIELDS)}")
        if self.date_order not in (None, *DATE_ORDERS):
            raise self._wrong("date_order", self.date_order, f"choose from {', '.join(DATE_ORDERS)}")
        if self.lang and not language_code(self.lang):
            raise self._wrong("lang", self.lang, "that is not a language; use a code such as en or nl")
        if self.timezone and not named_zone(self.timezone):
            raise self._wrong("timezone", self.timezone, "unknown zone; use a name like Europe/Amsterdam, or +02:00")
        try:
            "a".encode(self.encoding or "utf-8")
        except (LookupError, ValueError):
            raise self._wrong("encoding", self.encoding, "unknown encoding; try utf-8, cp1252 or utf-16") from None

    def _wrong(self, option: str, value: Any, why: str) -> UsageError:
        return UsageError(f"{self.spelled(option, value)}: {why}")

    def spelled(self, option: str, value: Any) -> str:
        return (self.spell or as_keyword)(option, value)

    def advise(self, cause: str, option: str, *examples: Any) -> str:
        """The cause of a failure, and the option that settles it."""
        return f"{cause}; try {' or '.join(self.spell(option, each) for each in examples)}" if self.spell else cause

    def explain(self, error: Exception) -> str:
        return self.advise(str(error), error.option, *error.examples) if isinstance(error, NeedsOption) else str(error)

    def undecodable(self, what: str) -> str:
        cause = f"{what} holds bytes that are not {self.encoding or 'UTF-8'} text"
        return self.advise(cause, "encoding", *USUAL_ENCODINGS)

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
