"""Consistent copies of a live index. Rows travel as Arrow, because the index's own DuckDB may touch no other file."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

import pyarrow as pa

from storage.errors import CorefeedError
from storage.schema import private_tables, public_views
from storage.session import Session
from storage.store import Store, remove_database
from storage.tables import empty_table

_EXPORT_MARK = {b"written_by": b"corefeed export"}


def stream(session: Session, query: str, rows_per_batch: int = 8192) -> pa.RecordBatchReader:
    return session.cursor.sql(query).to_arrow_reader(rows_per_batch)


def draft_of(target: Path) -> Path:
    """Always the same name, so that the next attempt replaces what a killed one left."""
    return target.with_name(f".{target.name}.partial")


def copy_index(
    store: Store, target: Path, *, skip: Collection[str] = (), without_settings: Collection[str] = ()
) -> None:
    """Write a compact index that holds nothing of what was deleted. It appears whole or not at all."""
    draft = draft_of(target)
    remove_database(draft)
    try:
        copy = Store(draft)
        try:
            draft.chmod(store.path.stat().st_mode & 0o777 | 0o600)
            with store.read() as source, copy.write() as transaction:
                for table in private_tables(source):
                    if table not in skip:
                        empty_table(transaction, table)
                        transaction.insert(table, stream(source, f"FROM _store.{table}"))
                for name in without_settings:
                    transaction.execute("DELETE FROM _store.settings WHERE name = ?", [name])
            copy.checkpoint()
        finally:
            copy.close()
        Path(f"{target}.wal").unlink(missing_ok=True)
        draft.replace(target)
    finally:
        remove_database(draft)


def export_views(store: Store, folder: Path) -> dict[str, int]:
    """Write each public view, all as of one moment, to `<view>.parquet`. Returns their row counts."""
    import pyarrow.parquet as pq

    folder.mkdir(parents=True, exist_ok=True)
    counts: dict[str, int] = {}
    drafts: dict[str, Path] = {}
    try:
        with store.read() as session:
            views = public_views(session)
            for view in views:
                _require_replaceable(folder / f"{view}.parquet")
            for view in views:
                counts[view], drafts[view] = 0, draft_of(folder / f"{view}.parquet")
                reader = stream(session, f"FROM {view}")
                schema = reader.schema.with_metadata(_EXPORT_MARK)
                with pq.ParquetWriter(drafts[view], schema, compression="zstd") as writer:
                    for batch in reader:
                        writer.write_batch(batch)
                        counts[view] += len(batch)
        for view, draft in drafts.items():
            draft.replace(folder / f"{view}.parquet")
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)
    return counts


def _require_replaceable(path: Path) -> None:
    """A user's own archive may well be called articles.parquet."""
    import pyarrow.parquet as pq

    with suppress(pa.ArrowInvalid):
        if not path.exists() or pq.read_schema(path).metadata == _EXPORT_MARK:
            return
    raise CorefeedError(f"{path} is not from an earlier export, and would be lost: move it, or choose another folder")
