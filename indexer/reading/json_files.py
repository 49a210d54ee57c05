"""JSON Lines, and JSON in the shapes that services and data frames save."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from types import SimpleNamespace
from typing import Any

import orjson

from indexer.article import Article, Reject
from indexer.reading.failures import NotNews, UnreadableFile
from indexer.reading.options import ReadOptions, ReadTally
from indexer.reading.records import RecordReader, reject
from indexer.reading.rows import Row, read_table
from indexer.reading.streams import Input, bounded_lines, is_undecoded, undecodable
from indexer.reading.values import LONGEST_RECORD, TOO_LONG

LINE_SUFFIXES = (".jsonl", ".ndjson", ".jl", ".jsonlines")
_LISTS = ("articles", "results", "stories", "data", "items", "docs", "news", "posts", "records", "hits", "entries")
_WRAPPERS = frozenset([*_LISTS, "response", "_source"])
_ERROR_FIELDS = ("error", "errors", "fault", "detail", "message", "note")
_NOT_PLAIN = _WRAPPERS.union(_ERROR_FIELDS)
_SPACE = re.compile(r"[\s\ufeff]*")
# A document up to this size is parsed whole, which lets its shape be anything.
_PARSED_WHOLE = 8_000_000


def read_json(file: Input) -> Iterator[Article | Reject]:
    reader = RecordReader(file.name, file.options)

    def lines() -> Iterator[Row]:
        with file.text() as stream:
            yield from _line_rows(bounded_lines(stream), reader)

    return read_table(lines if _has_lines(file) else lambda: _document_rows(file, reader), reader, file.tally)


def read_json_stream(
    name: str, lines: Iterable[str], options: ReadOptions, tally: ReadTally
) -> Iterator[Article | Reject]:
    """JSON Lines from a pipe, each record as soon as it arrives."""
    reader = RecordReader(name, options)
    return read_table(lambda: _line_rows(lines, reader), reader, tally, repeatable=False)


def is_json_object(line: str | bytes) -> bool:
    try:
        return isinstance(json.loads(line), dict)
    except (ValueError, RecursionError):
        return False


def _has_lines(file: Input) -> bool:
    with file.text() as stream:
        lines = list(islice((line.strip() for line in bounded_lines(stream) if not line.isspace()), 3))
    if not lines or is_json_object(lines[0]):
        return len(lines) != 1 or file.suffix in LINE_SUFFIXES
    # The first line is damaged, or it opens a document that runs over many lines.
    if re.fullmatch(r"[\[{\s]+", lines[0]) or re.match(r"\[\s*\{", lines[0]):
        return False
    whole = [is_json_object(line) for line in lines[1:]]
    return file.suffix in LINE_SUFFIXES or (any(whole) and not lines[0].endswith(("[", ",", "{")))


def _line_rows(lines: Iterable[str], reader: RecordReader) -> Iterator[Row]:
    for number, line in enumerate(lines, 1):
        try:
            if len(line) > LONGEST_RECORD:
                raise ValueError(TOO_LONG)
            try:
                value = orjson.loads(line)
                # orjson rounds whole numbers past 64 bits, which would merge different ids.
                if type(value) is dict and type(value.get("id")) is float:
                    value = json.loads(line)
            except orjson.JSONDecodeError:
                if _SPACE.fullmatch(line):
                    continue
                value = _parse_leniently(line, reader.options)
            if type(value) is dict and _NOT_PLAIN.isdisjoint(value):
                yield number, value
            else:
                yield from (_row(number, record, reader) for record in _records_in(value, reader))
        except (ValueError, UnreadableFile) as error:
            yield reject(reader.origin, number, str(error), line)


def _parse_leniently(line: str, options: ReadOptions) -> Any:
    """Python's own parser also takes NaN, half an emoji and a raw tab, which real files have."""
    if is_undecoded(line):
        raise ValueError(f"the line {undecodable(options)}")
    try:
        return json.loads(line.strip().lstrip("\ufeff").removesuffix(","), strict=False)
    except json.JSONDecodeError as error:
        raise ValueError(f"not valid JSON: {error.msg.removesuffix(' at')} at column {error.colno}") from None
    except RecursionError:
        raise ValueError("the JSON is nested too deeply") from None


def _row(position: int, record: Any, reader: RecordReader) -> Row:
    if isinstance(record, dict):
        return position, record
    return reject(reader.origin, position, "a record must be a JSON object", json.dumps(record))


def _document_rows(file: Input, reader: RecordReader) -> Iterator[Row]:
    with file.text() as stream:
        text = stream.read(_PARSED_WHOLE + 1)
    documents = _parsed(file.check_decoded(text)) if len(text) <= _PARSED_WHOLE else _streamed(file)
    position = 0
    for document in documents:
        if isinstance(document, list) and document and not any(isinstance(item, dict | list) for item in document):
            raise NotNews("it is a list of plain values, not of articles")
        for record in _records_in(document, reader):
            position += 1
            yield _row(position, record, reader)


def _parsed(text: str) -> Iterator[Any]:
    """Every document in the text: saved pages of results are often joined end to end."""
    decoder, end = json.JSONDecoder(strict=False), 0
    if "\\'" in text:
        # GDELT escapes apostrophes, which JSON does not allow.
        text = re.sub(r"(\\\\)|\\(?=')", r"\1", text)
    while (space := _SPACE.match(text, end)) and space.end() < len(text):
        try:
            document, end = decoder.raw_decode(text, space.end())
        except json.JSONDecodeError as error:
            fault = error.msg.removesuffix(" at").removesuffix(" starting")
            if text[space.end()] not in "[{":
                raise UnreadableFile(f"it has {text[space.end() :][:120].strip()!r} where JSON should be") from None
            raise UnreadableFile(f"not valid JSON at line {error.lineno}, column {error.colno}: {fault}") from None
        yield document


def _streamed(file: Input) -> Iterator[Any]:
    import ijson

    def as_utf8(stream: Any) -> Any:
        return SimpleNamespace(read=lambda size: file.check_decoded(stream.read(size)).encode())

    try:
        with file.text() as stream:
            starts = (path for path, event, _ in ijson.parse(as_utf8(stream)) if event == "start_array")
            path = next((path for path in starts if not path or path.rpartition(".")[2].lower() in _LISTS), None)
            # Without a list of records, the records are the documents themselves.
            items = "" if path is None else f"{path}.item".lstrip(".")
        if path is None and not re.search(r"^\}\s*\{", file.head_text, re.MULTILINE):
            raise UnreadableFile(f"a JSON file this large must be a list, or hold one named {' or '.join(_LISTS[:5])}")
        with file.text() as stream:
            for item in ijson.items(as_utf8(stream), items, multiple_values=True, use_float=True):
                yield item if isinstance(item, dict) else [[item]]
    except ijson.JSONError as error:
        raise UnreadableFile(f"not valid JSON: {str(error).splitlines()[0]}") from None


def _records_in(value: Any, reader: RecordReader, depth: int = 0) -> list[Any]:
    """The records inside a list, a service's reply or a saved data frame; else the value itself."""
    if isinstance(value, list) and depth < 4 and any(isinstance(item, dict | list) for item in value):
        return [record for item in value for record in _records_in(item, reader, depth + 1)]
    if not isinstance(value, dict) or depth >= 4:
        return [] if value == [] else [value]
    if isinstance(value.get("columns"), list) and isinstance(value.get("data"), list):
        names = [str(name) for name in value["columns"]]
        return [dict(zip(names, row, strict=False)) if isinstance(row, list) else row for row in value["data"]]
    layout = reader.layout(value)
    if layout.has_words and (by_column := _transposed(value)):
        return by_column
    if "text" in layout.keys and isinstance(value.get(layout.keys["text"][0]), str) and not layout.summaries:
        return [value]
    inner = [item for key, item in value.items() if key in _WRAPPERS or not layout.has_words]
    nested = [
        record for item in inner if isinstance(item, dict | list) for record in _records_in(item, reader, depth + 1)
    ]
    if depth == 0 and not layout.has_words and str(value.get("status")).lower() in ("error", "fail", "failed"):
        raise _error_reply(value)
    if any(isinstance(record, dict) and reader.layout(record).has_words for record in nested):
        return _main_list(value, reader, depth) or [record for record in nested if isinstance(record, dict)]
    if layout.has_words:
        return [value]
    if depth == 0 and any(value.get(name) for name in _ERROR_FIELDS) and not layout.keys:
        raise _error_reply(value)
    if unknown := [record for record in _main_list(value, reader, depth) if isinstance(record, dict)]:
        return unknown
    is_empty_reply = not nested and any(isinstance(value.get(name), list | dict) for name in _WRAPPERS)
    return [] if is_empty_reply or (not value and depth == 0) else [value]


def _main_list(value: dict[str, Any], reader: RecordReader, depth: int) -> list[Any]:
    """What stands under a usual name, leaving out whatever else the reply says about itself."""
    parts = [item for key, item in value.items() if key in _WRAPPERS and isinstance(item, dict | list)]
    return [record for part in parts for record in _records_in(part, reader, depth + 1)]


def _transposed(value: dict[str, Any]) -> list[dict[str, Any]]:
    """The rows of a table that was saved a column at a time."""
    columns = [dict(enumerate(column)) if isinstance(column, list) else column for column in value.values()]
    if len(columns) < 2 or not all(
        isinstance(column, dict) and column.keys() == columns[0].keys() for column in columns
    ):
        return []
    if not all(str(row).isdigit() for row in columns[0]):
        return []
    return [{name: column[row] for name, column in zip(value, columns, strict=True)} for row in columns[0]]


def _error_reply(reply: dict[str, Any]) -> UnreadableFile:
    said = [reply[name] for name in ("code", *_ERROR_FIELDS, "results") if reply.get(name)]
    words = ": ".join(part if isinstance(part, str) else json.dumps(part) for part in said)
    return UnreadableFile(f"it is a service's error reply, not articles: {' '.join(words.split())[:300]}")
