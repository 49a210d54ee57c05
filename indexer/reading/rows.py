"""Decisions that take a whole table: whether it is news at all, and whether day or month comes first."""

import pickle
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import date
from itertools import chain, islice
from typing import Any

from indexer.article import Article, Reject
from indexer.reading.columns import Layout
from indexer.reading.dates import AmbiguousDate, parse_date, possible_orders
from indexer.reading.failures import NotNews, UnreadableFile
from indexer.reading.options import ReadTally
from indexer.reading.records import RecordReader

# A record with its position, or one that is settled already.
Row = tuple[int, Mapping[Any, Any]] | Article | Reject
_ROWS_TO_RECOGNISE = 200
_LOOKS_DATED = re.compile(r"(?:\d{1,4}[-/. ]\w{1,9}[-/. ]\d{1,4}|\w+ \d\d?, \d{4})(?:[T ,].{0,25})?")


def read_table(
    rows: Callable[[], Iterator[Row]], reader: RecordReader, tally: ReadTally, *, repeatable: bool = True
) -> Iterator[Article | Reject]:
    """Read a file's rows, refusing the file as a whole when no row of it could be understood."""
    return read_rows(_recognised(rows(), reader, tally), reader, tally, rows if repeatable else None, refuse=True)


def read_rows(
    rows: Iterator[Row],
    reader: RecordReader,
    tally: ReadTally,
    again: Callable[[], Iterator[Row]] | None = None,
    *,
    refuse: bool = False,
) -> Iterator[Article | Reject]:
    """Read rows in order. At the first date like 03/02/2026, look through the whole column before going on."""
    for row in rows:
        if reader.date_order is None and _orders(row, reader):
            break
        yield _read(row, reader)
    else:
        return
    with tempfile.TemporaryFile() as spool:
        if again is None:
            # A pipe can be read only once, so its remaining rows wait on disk.
            _decide_order(_spooled(chain([row], rows), spool), reader, tally, refuse)
            rows = _replayed(spool)
        else:
            _decide_order(again(), reader, tally, refuse)
            rows = chain([row], rows)
        for row in rows:
            yield _read(row, reader)


def explain_missing_words(columns: Iterable[Any]) -> str:
    names = ", ".join(repr(str(name)[:30]) for name in islice(columns, 12))
    return f"no title or text among its fields ({names}); if it is news, name one with --map text=COLUMN"


def _read(row: Row, reader: RecordReader) -> Article | Reject:
    return reader.read(row[1], row[0]) if isinstance(row, tuple) else row


def _orders(row: Row, reader: RecordReader) -> frozenset[str] | None:
    return possible_orders(reader.written_date(row[1])) if isinstance(row, tuple) else None


def _decide_order(rows: Iterable[Row], reader: RecordReader, tally: ReadTally, refuse: bool) -> None:
    proven: set[str] = set()
    doubt, doubtful, total = None, 0, 0
    for row in rows:
        total += 1
        orders = _orders(row, reader) or frozenset()
        if len(orders) == 1:
            proven |= orders
        elif orders and isinstance(row, tuple):
            doubtful += 1
            doubt = doubt or _doubt(reader.written_date(row[1]))
    if len(proven) == 1:
        reader.date_order = proven.pop()
        tally.note(reader.origin, f"its dates are written {'day' if reader.date_order == 'dmy' else 'month'} first")
    elif refuse and doubt and not proven and doubtful * 2 > total:
        raise UnreadableFile(doubt)
    # Otherwise each date that reads two ways is rejected by itself, and the rest go in.


def _doubt(written: str) -> str | None:
    try:
        parse_date(written)
    except ValueError as error:
        return str(error) if isinstance(error, AmbiguousDate) else None
    return None


def _spooled(rows: Iterable[Row], spool: Any) -> Iterator[Row]:
    for row in rows:
        pickle.dump(row, spool)
        yield row


def _replayed(spool: Any) -> Iterator[Row]:
    end = spool.tell()
    spool.seek(0)
    while spool.tell() < end:
        yield pickle.load(spool)


def _recognised(rows: Iterator[Row], reader: RecordReader, tally: ReadTally) -> Iterator[Row]:
    """Hold rows back until one has a title or a text and every mapped column has been seen."""
    held: list[Row] = []
    missing = {field: column for field, column in reader.options.columns.items() if column}
    columns: dict[Any, None] = {}
    understood = None
    for row in islice(rows, _ROWS_TO_RECOGNISE):
        held.append(row)
        if isinstance(row, tuple):
            layout = reader.layout(row[1])
            columns |= dict.fromkeys(row[1])
            missing = {field: column for field, column in missing.items() if field not in layout.keys}
            understood = understood or (row[1] if layout.has_words else None)
            if understood and not missing:
                break
    if not held:
        tally.note(reader.origin, "it holds no records")
    elif columns and missing:
        field, column = missing.popitem()
        raise UnreadableFile(f"--map {field}={column}: no such column among {', '.join(map(str, islice(columns, 30)))}")
    elif understood:
        _describe(reader.layout(understood), understood, reader.origin, tally)
    elif columns:
        raise NotNews(explain_missing_words(columns))
    elif (first := held[0]) and isinstance(first, Reject) and len(held) < _ROWS_TO_RECOGNISE:
        raise UnreadableFile(f"no record could be read; at {first.position}: {first.reason}")
    yield from chain(held, rows)


def _describe(layout: Layout, record: Mapping[Any, Any], origin: str, tally: ReadTally) -> None:
    chosen = {field: ".".join(keys[0]) if type(keys[0]) is tuple else keys[0] for field, keys in layout.keys.items()}
    if renamed := [f"{field} from {key!r}" for field, key in chosen.items() if key != field]:
        tally.note(origin, f"reading {', '.join(renamed)}")
    unused = {key: value for key, value in record.items() if not any(key in keys for keys in layout.keys.values())}
    for field, could_be in (("text", _is_prose), ("published", _is_date)):
        if field not in chosen and (key := next((key for key in unused if could_be(unused[key])), None)):
            tally.note(origin, f"no column is known to hold `{field}`; if {key!r} does, give --map {field}={key}")


def _is_prose(value: Any) -> bool:
    return isinstance(value, str) and value.count(" ") >= 8 and not value.startswith(("{", "["))


def _is_date(value: Any) -> bool:
    return isinstance(value, date) or (isinstance(value, str) and _LOOKS_DATED.fullmatch(value.strip()) is not None)
