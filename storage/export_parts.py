"""Exports in numbered parts, each with what changed since the one before.

Most views are derived from several tables, so no log could say which of their rows changed. The folder keeps a digest
of each key's rows instead. It therefore owes nothing to the index, and follows it through a reindex or a restore.
"""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa

from storage.backups import noting_drafts, stream
from storage.errors import CorefeedError
from storage.exports import write_parquet
from storage.files import drafting, sync
from storage.schema import public_views
from storage.session import Session
from storage.store import Store

# All the rows of a key are replaced together. The key of any other view is its first column.
_KEYS = {"links": "mention_b", "rejects": "rejected"}
_STATE, _PART = ".state", "part"
_NUMBER = re.compile(r"\d{8}")


def export_part(store: Store, folder: Path) -> tuple[Path, dict[str, dict[str, int]]]:
    """Returns the new part, and for each view in it the number of `rows` and of `deleted` keys.

    A part is made inside its state, so one rename settles both. Users may then move or delete it.
    """
    last = _last_state(folder)
    state = folder / _STATE / f"{int(last.name) + 1 if last else 1:08}"
    if taken := [part for part in _numbered(folder) if part.name >= state.name]:
        raise CorefeedError(f"{taken[0]} is not a part that {state.parent} knows of: choose another folder")
    state.parent.mkdir(parents=True, exist_ok=True)
    with noting_drafts(store, [state]), drafting(state) as draft:
        (draft / _PART).mkdir(parents=True)
        with store.read() as session:
            counts = {view: _export_view(session, view, last, draft) for view in public_views(session)}
        for path in [*draft.rglob("*"), draft]:
            sync(path)
        draft.rename(state)
    sync(state.parent)
    _last_state(folder)
    return folder / state.name, {view: own for view, own in counts.items() if own}


def _last_state(folder: Path) -> Path | None:
    """After handing out its part and removing the states before it, which a kill may have left undone."""
    if not (states := _numbered(folder / _STATE)):
        return None
    *earlier, last = states
    if (last / _PART).exists():
        (last / _PART).rename(folder / last.name)
    for state in earlier:
        shutil.rmtree(state)
    return last


def _numbered(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("*") if _NUMBER.fullmatch(path.name))


def _export_view(session: Session, view: str, last: Path | None, draft: Path) -> dict[str, int] | None:
    """None if nothing changed."""
    file, key = f"{view}.parquet", _KEYS.get(view) or session.cursor.sql(f"FROM {view}").columns[0]
    # The text of a row has its columns' names, so a view that gains a column is sent again.
    digests = f"SELECT {key} AS key, (sum(hash(_row::VARCHAR)) % {2**63})::BIGINT AS digest FROM {view} _row GROUP BY 1"
    write_parquet(stream(session, digests, 2**17), draft / file)
    if last and (last / file).exists():
        with _reading(last / file) as before, _reading(draft / file) as after:
            changed = session.table(
                """
                SELECT key, a.digest IS NULL AS is_deleted
                FROM after a FULL JOIN before b USING (key)
                WHERE a.digest IS DISTINCT FROM b.digest
                """,
                before=before,
                after=after,
            )
        if not len(changed):
            return None
        deleted = changed.filter(changed["is_deleted"]).select(["key"]).rename_columns([key])
        with session.registered({"changed_keys": changed}):
            query = f"FROM {view} WHERE {key} IN (SELECT key FROM changed_keys)"
            rows = write_parquet(stream(session, query), draft / _PART / file)
    else:
        deleted = session.table(f"SELECT {key} FROM {view} LIMIT 0")
        rows = write_parquet(stream(session, f"FROM {view}"), draft / _PART / file)
    return {"rows": rows, "deleted": write_parquet(deleted.to_reader(), draft / _PART / f"{view}.deleted.parquet")}


@contextmanager
def _reading(path: Path) -> Iterator[pa.RecordBatchReader]:
    import pyarrow.parquet as pq

    try:
        file = pq.ParquetFile(path)
    except pa.ArrowInvalid:
        raise CorefeedError(f"{path} is damaged: start anew in another folder") from None
    with file:
        yield pa.RecordBatchReader.from_batches(file.schema_arrow, file.iter_batches())
