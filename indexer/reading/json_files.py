"""JSON Lines, where a fault costs one line, and JSON documents, where it costs the rest."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from indexer.article import Article, Reject
from indexer.reading.failures import NotNews, UnreadableFile
from indexer.reading.json_shapes import DEEPEST, LISTS, WRAPPERS, records_in
from indexer.reading.json_text import InvalidJson, JsonText, TooLarge
from indexer.reading.options import ReadOptions, ReadTally
from indexer.reading.records import RecordReader, reject
from indexer.reading.rows import ROWS_TO_RECOGNISE, Row, read_table
from indexer.reading.streams import Input, bounded_lines, is_undecoded
from indexer.reading.values import LONGEST_RECORD, TOO_LONG

LINE_SUFFIXES = (".jsonl", ".ndjson", ".jl", ".jsonlines")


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


def is_json_object(line: str) -> bool:
    text = JsonText(line.rstrip().removesuffix(","))
    try:
        return text.peek() == "{" and text.value() is not None and not text.peek()
    except ValueError:
        return False


def _has_lines(file: Input) -> bool:
    if re.match(r"\s*\[\s*\{", file.head_text):
        return False
    with file.text() as stream:
        lines = list(islice((line.strip() for line in bounded_lines(stream) if not line.isspace()), 3))
    if not lines or is_json_object(lines[0]):
        return len(lines) != 1 or file.suffix in LINE_SUFFIXES
    # The first line is damaged, or it opens a document that runs over many lines.
    if re.fullmatch(r"[\[{\s]+", lines[0]):
        return False
    return file.suffix in LINE_SUFFIXES or (
        any(map(is_json_object, lines[1:])) and not lines[0].endswith(("[", ",", "{"))
    )


def _line_rows(lines: Iterable[str], reader: RecordReader) -> Iterator[Row]:
    for number, line in enumerate(lines, 1):
        try:
            if len(line) > LONGEST_RECORD:
                raise ValueError(TOO_LONG)
            if is_undecoded(line):
                raise ValueError(reader.options.undecodable("the line"))
            text = JsonText(line)
            for _ in text.documents():
                yield from (_row(number, record, reader) for record in records_in(text.value(), reader))
        except (ValueError, UnreadableFile) as error:
            yield reject(reader.origin, number, str(error), line)


def _document_rows(file: Input, reader: RecordReader) -> Iterator[Row]:
    with file.text() as stream:
        text = JsonText(more=lambda size: file.check_decoded(stream.read(size)))
        records = (record for _ in text.documents() for record in _records(text, reader, 0))
        first: list[Any] = []
        try:
            for record in records:
                first.append(record)
                if isinstance(record, dict | TooLarge) or len(first) == ROWS_TO_RECOGNISE:
                    break
            if first and not isinstance(first[-1], dict | TooLarge):
                raise NotNews("it is a list of plain values, not of articles")
            for position, record in enumerate(chain(first, records), 1):
                yield _row(position, record, reader)
        except (InvalidJson, TooLarge) as error:
            raise UnreadableFile(str(error)) from None


def _records(text: JsonText, reader: RecordReader, depth: int, *, listed: bool = False) -> Iterator[Any]:
    """The records in the next value. A list is never held whole, and a reply only if it is no larger than a record."""
    if text.peek() == "[" and depth < DEEPEST:
        for _ in text.items():
            yield from _records(text, reader, depth + 1, listed=True)
        return
    try:
        yield from records_in(text.value(), reader, depth, listed=listed)
        return
    except TooLarge as error:
        too_large = error
    if listed or text.peek() != "{" or depth >= DEEPEST:
        if not text.skip():
            raise too_large
        yield too_large
        return
    has_list = False
    for name in text.members():
        if name in WRAPPERS and text.peek() in "[{":
            has_list = True
            yield from _records(text, reader, depth + 1)
        else:
            try:
                text.value()
            except TooLarge:
                if not text.skip():
                    raise
    if not has_list:
        raise UnreadableFile(f"{too_large}; a larger file must be a list, or hold one named {' or '.join(LISTS[:5])}")


def _row(position: int, record: Any, reader: RecordReader) -> Row:
    if isinstance(record, dict):
        return position, record
    if isinstance(record, TooLarge):
        return reject(reader.origin, position, str(record), "")
    return reject(reader.origin, position, "a record must be a JSON object", json.dumps(record))
