"""Where the records are in a JSON object: it is one itself, a saved table, or a service's reply that wraps them."""

import json
from collections.abc import Iterable
from typing import Any

from indexer.reading.failures import UnreadableFile
from indexer.reading.records import RecordReader

LISTS = ("articles", "results", "stories", "data", "items", "docs", "news", "posts", "records", "hits", "entries")
WRAPPERS = frozenset([*LISTS, "response", "_source"])
DEEPEST = 4
_ERROR_FIELDS = ("error", "errors", "fault", "detail", "message", "note")


def records_in(value: Any, reader: RecordReader, depth: int = 0, *, listed: bool = False) -> list[Any]:
    """`listed` says that the value is an item of a list. One with words is then a record, whatever else it holds."""
    if isinstance(value, list) and depth < DEEPEST and _parts(value):
        return [record for item in value for record in records_in(item, reader, depth + 1, listed=True)]
    if not isinstance(value, dict) or depth >= DEEPEST:
        return [] if value == [] else [value]
    if not _parts(value.values()) and reader.layout(value).has_words:
        return [value]
    if rows := _table_rows(value, reader):
        return rows
    own = reader.filled(value)
    has_words = _has_words(own)
    if "body" in own or (has_words and listed):
        return [value]
    if not (has_words or depth) and str(value.get("status")).lower() in ("error", "fail", "failed"):
        raise _error_reply(value)

    def inside(parts: Iterable[Any]) -> list[Any]:
        return [record for part in _parts(parts) for record in records_in(part, reader, depth + 1)]

    def fullest(records: list[Any]) -> int:
        filled = (reader.filled(record) for record in records if isinstance(record, dict))
        return max((_fullness(fields) for fields in filled if _has_words(fields)), default=-1)

    named = [part for name, part in value.items() if name in WRAPPERS]
    held = inside(named)
    # Links to related articles say less than the article that lists them; a reply says less than its articles.
    # When in doubt, both are read.
    if (fullness := fullest(held)) >= _fullness(own):
        return [value, *held] if {"title", "summary"} <= own and fullness == _fullness(own) else held
    if has_words:
        return [value] if "summary" in own or fullness < 0 else [value, *held]
    others = [record for record in inside(value[name] for name in value if name not in WRAPPERS) if _is_object(record)]
    if fullest(others) >= _fullness(own):
        return others
    if not (own or depth) and any(map(value.get, _ERROR_FIELDS)):
        raise _error_reply(value)
    if unknown := list(filter(_is_object, held)):
        return unknown
    is_empty_reply = _parts(named) and not (held or others)
    return [] if is_empty_reply or not (value or depth) else [value]


def _is_object(value: Any) -> bool:
    return isinstance(value, dict)


def _parts(values: Iterable[Any]) -> list[Any]:
    return [value for value in values if isinstance(value, dict | list)]


def _has_words(fields: set[str]) -> bool:
    return not fields.isdisjoint(("title", "summary", "body"))


def _fullness(fields: set[str]) -> int:
    return 3 * ("body" in fields) + ("summary" in fields) + ("published" in fields)


def _table_rows(table: dict[str, Any], reader: RecordReader) -> list[Any]:
    """The rows of a table that was saved with its header apart, or a column at a time."""
    if isinstance(table.get("columns"), list) and isinstance(table.get("data"), list):
        names = [str(name) for name in table["columns"]]
        return [dict(zip(names, row, strict=False)) if isinstance(row, list) else row for row in table["data"]]
    if len(table) < 2 or len(_parts(table.values())) < len(table) or not reader.layout(table).has_words:
        return []
    columns = [dict(enumerate(column)) if isinstance(column, list) else column for column in table.values()]
    if not all(column.keys() == columns[0].keys() for column in columns):
        return []
    rows = columns[0] if all(str(row).isdigit() for row in columns[0]) else []
    return [{name: column[row] for name, column in zip(table, columns, strict=True)} for row in rows]


def _error_reply(reply: dict[str, Any]) -> UnreadableFile:
    said = [reply[name] for name in ("code", *_ERROR_FIELDS, "results") if reply.get(name)]
    words = ": ".join(part if isinstance(part, str) else json.dumps(part) for part in said)
    return UnreadableFile(f"it is a service's error reply, not articles: {' '.join(words.split())[:300]}")
