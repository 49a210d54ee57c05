"""Single values from any source, made into what an article's fields hold. A ValueError says why one cannot be."""

import ast
import json
import math
import re
import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from datetime import date, time
from typing import Any

from indexer.reading.failures import NeedsOption

LONGEST_RECORD = 16_000_000
TOO_LONG = f"the record is longer than the limit of {LONGEST_RECORD:,} characters"
SURROGATE = re.compile("[\ud800-\udfff]")
# How programs write "no value" into a table.
_PLACEHOLDERS = frozenset(["", "null", "none", "nan", "nat", "na", "n/a", "#n/a", "<na>", "\\n", "-"])
# Where services that wrap a value in an object keep the value itself.
_INNER_KEYS = ("name", "title", "main", "rendered", "text", "$date", "$oid", "$numberLong", "domain", "uri", "id")


def unwrapped(value: Any) -> Any:
    """The plain value inside a NumPy scalar or a service's wrapper; None for any kind of missing value."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, Mapping):
        if not any(value.values()):
            return None
        return next((unwrapped(value[key]) for key in _INNER_KEYS if value.get(key)), value)
    kind = type(value).__name__
    if kind in ("NAType", "NaTType") or (isinstance(value, float) and math.isnan(value)):
        return None
    if kind == "datetime64":
        return value.astype("datetime64[us]").item()
    return value.tolist() if hasattr(value, "tolist") else value


def is_placeholder(value: Any) -> bool:
    return value is None or (isinstance(value, str) and value.strip().lower() in _PLACEHOLDERS)


def storable(text: str) -> str:
    """Replace what a database cannot hold, keeping every offset."""
    if "\0" in text:
        text = text.replace("\0", " ")
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError:
            return SURROGATE.sub("\ufffd", text)
    return text


def as_text(value: Any, field: str) -> str | None:
    """Text as it was given, or None when blank."""
    if value is None:
        return None
    if isinstance(value, list) and field in ("text", "title") and all(isinstance(item, str) for item in value):
        value = "\n\n".join(value)
    elif isinstance(value, list) and field == "text" and all(isinstance(unwrapped(item), str) for item in value):
        # Rich text: plain runs between styled ones, or else blocks.
        value = ("" if any(isinstance(item, str) for item in value) else "\n\n").join(map(unwrapped, value))
    elif isinstance(value, int | float) and not isinstance(value, bool) and field != "text":
        value = str(int(value) if isinstance(value, float) and value.is_integer() else value)
    elif isinstance(value, bytes):
        try:
            value = value.decode()
        except UnicodeDecodeError:
            raise ValueError(f"`{field}` holds bytes that are not UTF-8 text") from None
    elif type(value).__name__ in ("UUID", "Decimal"):
        value = str(value)
    if not isinstance(value, str):
        raise ValueError(f"`{field}` must be text, not {_shown(value)}")
    if len(value) > LONGEST_RECORD:
        raise ValueError(TOO_LONG)
    text = storable(value)
    return text if text and not text.isspace() else None


def as_label(value: Any, field: str) -> str | None:
    """A short value such as an id or a URL, trimmed."""
    text = as_text(value, field)
    return None if text is None or is_placeholder(text) else text.strip()


def as_source(value: Any) -> str | None:
    if isinstance(value, str) and value.startswith("{"):
        # A data frame saved as CSV writes a service's {"id": …, "name": …} as text.
        value = unwrapped(_structure(value))
    name = as_label(value, "source")
    return name and " ".join(unicodedata.normalize("NFC", name).split())


def as_choice(value: Any, field: str, choices: tuple[str, ...]) -> str | None:
    choice = as_label(value, field)
    if choice is not None and choice.lower() not in choices:
        raise ValueError(f"`{field}` must be one of {', '.join(choices)}, not {_shown(value)}")
    return choice and choice.lower()


def has_spans(value: Any) -> bool:
    spans = _structure(value) if isinstance(value, str) else value
    return isinstance(spans, list | tuple) and any(isinstance(span, Mapping) and "start" in span for span in spans)


def as_mentions(value: Any, text: str | None) -> list[dict[str, int]] | None:
    if is_placeholder(value):
        return None
    spans = _structure(value) if isinstance(value, str) else value
    if not isinstance(spans, list | tuple) or not all(isinstance(span, Mapping) for span in spans):
        raise NeedsOption('`mentions` must be a list like [{"start": 7, "end": 10}]', "columns", {"mentions": ""})
    mentions = []
    for span in spans:
        start, end = (unwrapped(span.get(name)) for name in ("start", "end"))
        if not all(type(offset) is int or (type(offset) is float and offset.is_integer()) for offset in (start, end)):
            raise ValueError(f"a mention needs whole numbers as `start` and `end`, not {_shown(span)}")
        if not 0 <= start < end <= len(text or ""):
            raise ValueError(f"the mention {start}:{end} is not a span of the text's {len(text or '')} characters")
        mentions.append({"start": int(start), "end": int(end)})
    return mentions


def as_extra(fields: dict[Any, Any]) -> dict[str, Any]:
    """The fields that are left over, as JSON can hold them. Empty ones are dropped, since tables cannot omit them."""
    nested = fields.get("extra")
    nested = _structure(nested) if isinstance(nested, str) and nested.startswith("{") else nested
    if isinstance(nested, Mapping):
        fields = {**nested, **{key: value for key, value in fields.items() if key != "extra"}}
    return {key: value for key, value in _jsonable(fields, 0).items() if value is not None and value != ""}


def _jsonable(value: Any, depth: int) -> Any:
    if isinstance(value, str):
        return storable(value)
    if depth > 64:
        raise ValueError("the record is nested more than 64 levels deep")
    if isinstance(value, Mapping):
        return {storable(str(key)): _jsonable(item, depth + 1) for key, item in value.items()}
    value = unwrapped(value)
    if isinstance(value, list | tuple | set):
        return [_jsonable(item, depth + 1) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or (isinstance(value, int) and abs(value) < 2**63):
        return value
    return value.isoformat() if isinstance(value, date | time) else storable(str(value))


def _structure(text: str) -> Any:
    """The list or object that a table's cell spells in JSON or Python; otherwise the text itself."""
    for parse in (json.loads, ast.literal_eval):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return parse(text)
    return text


def _shown(value: Any) -> str:
    return storable(repr(value)[:60])
