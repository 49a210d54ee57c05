"""The public views as Parquet files."""

from contextlib import ExitStack, suppress
from pathlib import Path

import pyarrow as pa

from storage.backups import noting_drafts, stream
from storage.errors import CorefeedError
from storage.files import drafting
from storage.schema import public_views
from storage.store import Store

_EXPORT_MARK = {b"written_by": b"corefeed export"}


def export_views(store: Store, folder: Path) -> dict[str, int]:
    """Write each public view, all as of one moment, to `<view>.parquet`. Returns their row counts."""
    folder.mkdir(parents=True, exist_ok=True)
    with store.read() as session:
        targets = {view: folder / f"{view}.parquet" for view in public_views(session)}
    for target in targets.values():
        _require_replaceable(target)
    with noting_drafts(store, targets.values()), ExitStack() as stack:
        drafts = {view: stack.enter_context(drafting(target)) for view, target in targets.items()}
        with store.read() as session:
            counts = {view: write_parquet(stream(session, f"FROM {view}"), draft) for view, draft in drafts.items()}
        for view, draft in drafts.items():
            draft.replace(targets[view])
    return counts


def write_parquet(rows: pa.RecordBatchReader, path: Path) -> int:
    import pyarrow.parquet as pq

    count = 0
    with pq.ParquetWriter(path, rows.schema.with_metadata(_EXPORT_MARK), compression="zstd") as writer:
        for batch in rows:
            writer.write_batch(batch)
            count += len(batch)
    return count


def _require_replaceable(path: Path) -> None:
    """A user's own archive may well be called articles.parquet."""
    import pyarrow.parquet as pq

    with suppress(pa.ArrowInvalid):
        if not path.exists() or pq.read_schema(path).metadata == _EXPORT_MARK:
            return
    raise CorefeedError(f"{path} is not from an earlier export, and would be lost: move it, or choose another folder")
