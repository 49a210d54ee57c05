"""Articles handed over in Python: `Article`s, dicts, data frames and Arrow data."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from indexer.article import Article, Reject
from indexer.errors import UsageError
from indexer.reading.options import ReadOptions, ReadTally
from indexer.reading.records import RecordReader, article_record, reject
from indexer.reading.rows import Row, read_rows

_ROWS_AT_ONCE = 256


def read_objects(objects: Any) -> Iterator[Article | Reject]:
    """Validate one article or many. Positions count from 1; an `Article` or `Reject` that names its origin keeps it."""
    records, reader = _records(objects), RecordReader("objects", ReadOptions(spell=None))

    def rows() -> Iterator[Row]:
        for position, record in enumerate(records, 1):
            if isinstance(record, Article):
                result = reader.read(article_record(record), position)
                yield replace(result, origin=record.origin, position=record.position) if record.origin else result
            elif isinstance(record, Mapping):
                yield position, record
            elif isinstance(record, Reject):
                yield record
            else:
                reason = f"a record must be an Article or a dict, not {type(record).__name__}"
                yield reject(reader.origin, position, reason, record)

    return read_rows(rows(), reader, ReadTally())


def arrow_records(batches: Iterable[Any]) -> Iterator[dict[str, Any]]:
    """The rows of Arrow record batches, a few at a time."""
    import pyarrow

    for batch in batches:
        # Python has no nanoseconds, and Arrow would call on pandas for them.
        schema = pyarrow.schema(
            field.with_type(pyarrow.timestamp("us", field.type.tz)) if pyarrow.types.is_timestamp(field.type) else field
            for field in batch.schema
        )
        batch = batch.cast(schema, safe=False) if schema != batch.schema else batch
        for start in range(0, batch.num_rows, _ROWS_AT_ONCE):
            yield from batch.slice(start, _ROWS_AT_ONCE).to_pylist()


def _records(objects: Any) -> Iterable[Any]:
    if isinstance(objects, Mapping) and _are_columns(objects.values()):
        return (dict(zip(objects, row, strict=True)) for row in zip(*objects.values(), strict=True))
    if isinstance(objects, Article | Mapping):
        return [objects]
    if hasattr(objects, "itertuples"):
        frame = objects.reset_index() if any(name and name not in objects for name in objects.index.names) else objects
        names = [" ".join(map(str, name)) if isinstance(name, tuple) else name for name in frame.columns]
        return (dict(zip(names, row, strict=True)) for row in frame.itertuples(index=False, name=None))
    if hasattr(objects, "iloc"):  # one row of a data frame, or a column of records
        return objects if any(isinstance(value, Article | Mapping) for value in objects[:1]) else [objects.to_dict()]
    if hasattr(objects, "__arrow_c_stream__"):
        import pyarrow

        return arrow_records(pyarrow.RecordBatchReader.from_stream(objects))
    if isinstance(objects, str | bytes) or not isinstance(objects, Iterable):
        raise UsageError(f"expected articles, dicts, a DataFrame or an Arrow table, not a {type(objects).__name__}")
    return objects


def _are_columns(values: Collection[Any]) -> bool:
    listed = all(isinstance(value, Collection) and not isinstance(value, str | bytes | Mapping) for value in values)
    return listed and len(set(map(len, values))) == 1
