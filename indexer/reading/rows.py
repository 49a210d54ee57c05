"""Decisions that take a whole table: whether it is news at all, and whether day or month comes first."""

import pickle
import re
import tempfile
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from datetime import date
from itertools import chain, islice
from typing import Any

from indexer.article import Article, Reject
from indexer.reading.dates import AmbiguousDate, NumericDay, numeric_day
from indexer.reading.failures import NotNews, UnreadableFile
from indexer.reading.options import DATE_ORDERS, ReadOptions, ReadTally
from indexer.reading.records import RecordReader

# A record with its position, or one that is settled already.
Row = tuple[int, Mapping[Any, Any]] | Article | Reject
ROWS_TO_RECOGNISE = 200
_FIRST_PARTS = {"dmy": "day", "mdy": "month", "ymd": "year"}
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
        if reader.date_order is None and _numeric_day(row, reader):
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


def explain_missing_words(columns: Iterable[Any], options: ReadOptions) -> str:
    names = ", ".join(repr(str(name)[:30]) for name in islice(columns, 12))
    return options.advise(f"no title or text among its fields ({names})", "columns", {"text": "COLUMN"})


def _read(row: Row, reader: RecordReader) -> Article | Reject:
    return reader.read(row[1], row[0]) if isinstance(row, tuple) else row


def _numeric_day(row: Row, reader: RecordReader) -> NumericDay | None:
    day = numeric_day(reader.written_date(row[1])) if isinstance(row, tuple) else None
    return day if day and day.readings else None


def _decide_order(rows: Iterable[Row], reader: RecordReader, tally: ReadTally, refuse: bool) -> None:
    days: Counter[NumericDay] = Counter()
    total = 0
    for row in rows:
        total += 1
        if day := _numeric_day(row, reader):
            days[day] += 1
    orders = {order for order in DATE_ORDERS if all(order in day.readings for day in days)}
    if len(orders) > 1 and not _may_start_with_year(days):
        orders.discard("ymd")
    doubtful = [day for day in days if len({day.readings[order] for order in orders}) > 1]
    if orders and not doubtful:
        reader.date_order = min(orders)
        if len(orders) == 1:
            tally.note(reader.origin, f"its dates are written {_FIRST_PARTS[reader.date_order]} first")
    elif refuse and 2 * sum(days[day] for day in doubtful) > total:
        raise UnreadableFile(reader.options.explain(AmbiguousDate(doubtful[0].text, orders)))
    # Otherwise each date that reads two ways is rejected by itself, and the rest go in.


def _may_start_with_year(days: Collection[NumericDay]) -> bool:
    """Years change more slowly than days. Where that says nothing, a year comes first mostly before a hyphen."""
    firsts, lasts = len({day.first for day in days}), len({day.last for day in days})
    return firsts < lasts or (firsts == lasts and all("-" in day.text for day in days))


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
    for row in islice(rows, ROWS_TO_RECOGNISE):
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
        names = ", ".join(map(str, islice(columns, 30)))
        raise UnreadableFile(f"{reader.options.spelled('columns', {field: column})}: no such column among {names}")
    elif understood:
        _describe(understood, reader, tally)
    elif any(isinstance(row, tuple) for row in held):
        raise NotNews(explain_missing_words(columns, reader.options))
    elif (first := held[0]) and isinstance(first, Reject) and len(held) < ROWS_TO_RECOGNISE:
        raise UnreadableFile(f"no record could be read; at {first.position}: {first.reason}")
    yield from chain(held, rows)


def _describe(record: Mapping[Any, Any], reader: RecordReader, tally: ReadTally) -> None:
    layout, origin = reader.layout(record), reader.origin
    chosen = {field: ".".join(keys[0]) if type(keys[0]) is tuple else keys[0] for field, keys in layout.keys.items()}
    if renamed := [f"{field} from {key!r}" for field, key in chosen.items() if key != field]:
        tally.note(origin, f"reading {', '.join(renamed)}")
    unused = {key: value for key, value in record.items() if not any(key in keys for keys in layout.keys.values())}
    for field, could_be in (("text", _is_prose), ("published", _is_date)):
        if field not in chosen and (key := next((key for key in unused if could_be(unused[key])), None)):
            remark = f"no column is known to hold `{field}`, but {key!r} may"
            tally.note(origin, reader.options.advise(remark, "columns", {field: key}))


def _is_prose(value: Any) -> bool:
    return isinstance(value, str) and value.count(" ") >= 8 and not value.startswith(("{", "["))


def _is_date(value: Any) -> bool:
    return isinstance(value, date) or (isinstance(value, str) and _LOOKS_DATED.fullmatch(value.strip()) is not None)
