"""One record, whatever its columns are called, as a validated article."""

import json
import re
from collections.abc import Mapping
from dataclasses import fields
from datetime import UTC, time
from typing import Any

from indexer.article import Article, Reject
from indexer.reading import values
from indexer.reading.columns import Layout, find_layout, says_utc
from indexer.reading.dates import PRECISIONS, Dated, parse_date
from indexer.reading.languages import language_code
from indexer.reading.options import ReadOptions

TEXT_STATUSES = ("whole", "teaser", "unfetched")
_ARTICLE_FIELDS = [field.name for field in fields(Article) if field.name not in ("origin", "position")]
_LONGEST_RAW = 2000
_CUT_SHORT = re.compile(r"\s*\[\+?\d+ chars\]$")
_CLOCK = re.compile(r"\s*\d\d?[:.]\d\d(?![./-]?\d{3})")


def reject(origin: str, position: int | None, reason: str, record: Any) -> Reject:
    try:
        raw = record if isinstance(record, str) else json.dumps(record, ensure_ascii=False, default=str)
    except (TypeError, ValueError, RecursionError):
        raw = f"a {type(record).__name__} that cannot be shown"
    return Reject(origin, position, values.storable(reason), values.storable(raw[:_LONGEST_RAW]).rstrip("\r\n"))


def article_record(article: Article) -> dict[str, Any]:
    return {name: getattr(article, name) for name in _ARTICLE_FIELDS}


def with_defaults(article: Article, origin: str, position: int, options: ReadOptions) -> Article | Reject:
    """Validate an article that a reader has put together, and fill in the user's language and source."""
    return RecordReader(origin, options, use_map=False).read(article_record(article), position)


class RecordReader:
    """Reads the records of one file or table."""

    def __init__(self, origin: str, options: ReadOptions, *, use_map: bool = True) -> None:
        self.origin = origin
        self.options = options
        self.date_order = options.date_order
        self._mapped = options.columns if use_map else {}
        self._layouts: dict[tuple[Any, ...], Layout] = {}

    def layout(self, record: Mapping[Any, Any]) -> Layout:
        keys = tuple(record)
        if keys not in self._layouts:
            if len(self._layouts) > 1000:
                self._layouts.clear()
            self._layouts[keys] = find_layout(keys, self._mapped)
        return self._layouts[keys]

    def read(self, record: Mapping[Any, Any], position: int | None) -> Article | Reject:
        try:
            return self.article(record, position)
        except ValueError as error:
            return reject(self.origin, position, self.options.explain(error), record)

    def article(self, record: Mapping[Any, Any], position: int | None) -> Article:
        """Raises a ValueError that says what is wrong with the record."""
        layout = self.layout(record)
        rest = dict(record)
        given = {field: _take(rest, keys) for field, keys in layout.keys.items() if field != "published"}
        title, text = values.as_text(given.get("title"), "title"), values.as_text(given.get("text"), "text")
        if title == text == "[Removed]":
            raise ValueError("the service has removed this article")
        if text is None and "action" in record and record.get("type") == "service":
            raise ValueError("it is a chat's own notice, such as a change of its name, and no message")

        if given.get("mentions") is not None and not self._means_spans(given["mentions"], record):
            rest["mentions"] = given.pop("mentions")
        mentions = values.as_mentions(given.get("mentions"), text)
        status = values.as_choice(given.get("text_status"), "text_status", TEXT_STATUSES)
        if text and any(key not in rest and record[key] == text for key in layout.summaries):
            status = status or "teaser"
        if text and text.endswith("chars]") and mentions is None and (cut := _CUT_SHORT.search(text[-40:])):
            text, status = text[: -len(cut[0])], "teaser"

        if not layout.is_verbatim and mentions is None:
            title, text = _without_markup(title), _without_markup(text)
        if title is None and text is None:
            raise ValueError("the record has neither a title nor a text")

        published, precision = self._published(rest, layout) or (None, None)
        stated = values.as_choice(given.get("published_precision"), "published_precision", PRECISIONS)
        language = values.as_label(given.get("lang"), "lang") or self.options.lang
        code = language_code(language) if language else None
        if language and not code:
            rest["lang"] = language
        return Article(
            title=title and title.strip(),
            text=text,
            id=values.as_label(given.get("id"), "id"),
            url=values.as_label(given.get("url"), "url"),
            source=values.as_source(given.get("source")) or self.options.source,
            lang=code,
            published=published,
            published_precision=precision and (stated or precision),
            text_status=status or "whole",
            mentions=mentions,
            extra=values.as_extra(rest) if rest else {},
            origin=self.origin,
            position=position,
        )

    def filled(self, record: Mapping[Any, Any]) -> set[str]:
        """Which fields have a plain value. The text counts as a "summary" or a "body"."""
        layout, filled = self.layout(record), set()
        for field, keys in layout.keys.items():
            for key in keys:
                value = _take({_top_key(key): record[_top_key(key)]}, [key])
                if isinstance(value, list) and field == "text":
                    value = next((part for part in value if isinstance(part, str)), None)
                if value is not None and not isinstance(value, list | Mapping):
                    filled.add(field if field != "text" else "summary" if key in layout.summaries else "body")
        return filled

    def written_date(self, record: Mapping[Any, Any]) -> Any:
        """The record's date as it stands there, or None."""
        keys = self.layout(record).keys.get("published", [])
        return _take({key: record[key] for key in map(_top_key, keys)}, keys)

    def _means_spans(self, mentions: Any, record: Mapping[Any, Any]) -> bool:
        """Elsewhere the word means the accounts that a post names, and an empty list must not switch detection off."""
        return "mentions" in self._mapped or values.has_spans(mentions) or all(key in _ARTICLE_FIELDS for key in record)

    def _published(self, rest: dict[Any, Any], layout: Layout) -> Dated | None:
        keys = layout.keys.get("published", [])
        written = _take(rest, keys)
        taken = [key for key in keys if key not in rest]
        zone = UTC if taken and says_utc(taken[-1]) else self.options.zone
        if values.is_placeholder(written) or written == 0 or written == "0":
            parts = [values.unwrapped(rest.get(layout.companions.get(part))) for part in ("year", "month", "day")]
            if "published" in layout.keys or "published" in self._mapped or any(map(values.is_placeholder, parts)):
                return None
            year, month, day = (str(part).strip().removesuffix(".0") for part in parts)
            written = f"{year}-{month}-{day}" if month.isdigit() else f"{day} {month} {year}"
        moment, precision = parse_date(written, zone, self.date_order)
        if precision == "day" and "clock" in layout.companions:
            clock = rest.get(layout.companions["clock"])
            if isinstance(clock, time) or (isinstance(clock, str) and _CLOCK.match(clock) and len(clock) < 20):
                del rest[layout.companions["clock"]]
                return parse_date(f"{moment.date()} {clock}", self.options.zone)
        return moment, precision


def _without_markup(text: str | None) -> str | None:
    if not text or "<" not in text:
        return text
    from indexer.reading.markup import has_markup, plain_text

    return plain_text(text) or None if has_markup(text) else text


def _top_key(key: Any) -> Any:
    return key[0] if type(key) is tuple else key


def _take(rest: dict[Any, Any], keys: list[Any]) -> Any:
    """Remove and return the first of these values that is filled in."""
    for key in keys:
        if type(key) is tuple:
            value: Any = rest
            for step in key:
                value = value.get(step) if isinstance(value, Mapping) else None
        else:
            value = rest.pop(key, None)
        if type(value) is not str:
            value = values.unwrapped(value)
        if value is not None and not (isinstance(value, str) and (not value or value.isspace())):
            return value
    return None
