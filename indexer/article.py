"""The records that enter the index."""

from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any


@dataclass(slots=True, kw_only=True)
class Article:
    """One news item. Only one of `title` and `text` is needed."""

    title: str | None = None
    text: str | None = None
    id: str | None = None
    url: str | None = None
    source: str | None = None
    lang: str | None = None
    published: datetime | date | str | None = None
    # "second", "minute", "day", "month" or "year"; worked out from `published` when not given.
    published_precision: str | None = None
    # "whole", "teaser" or "unfetched".
    text_status: str = "whole"
    # {"start": …, "end": …} offsets into `text`. When given, none is detected.
    mentions: list[dict[str, int]] | None = None
    extra: dict[str, Any] = field(default_factory=dict)
    # Where the record was read, so that a later refusal can point at it.
    origin: str | None = None
    position: int | None = None


@dataclass(slots=True, frozen=True)
class Reject:
    """A record that could not be indexed, and why."""

    origin: str
    position: int | None
    reason: str
    raw: str
