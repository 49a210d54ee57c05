"""Backups and exports of a live index. Rows travel as Arrow, because the index's DuckDB may touch no other file."""

import json
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import pyarrow as pa

from storage.files import drafting, log_of, remove_draft
from storage.schema import private_tables
from storage.session import Session, Transaction
from storage.store import Store
from storage.tables import empty_table


def stream(session: Session, query: str, rows_per_batch: int = 8192) -> pa.RecordBatchReader:
    return session.cursor.sql(query).to_arrow_reader(rows_per_batch)


def copy_index(store: Store, target: Path, *, skip: Collection[str] = ()) -> None:
    """Write a compact index that holds nothing of what was deleted. It appears whole or not at all."""
    with draft_store(store, target) as copy:
        with store.read() as source, copy.write() as transaction:
            copy_tables(source, transaction, skip)
            transaction.delete_setting(_drafts_setting(store))
        copy.checkpoint()
        copy.close()
        copy.path.chmod(store.path.stat().st_mode & 0o777 | 0o600)
        log_of(target).unlink(missing_ok=True)
        copy.path.replace(target)


@contextmanager
def draft_store(store: Store, target: Path) -> Iterator[Store]:
    """An empty index in a private folder beside `target`."""
    with (
        drafting(target) as draft,
        closing(Store(draft, memory_limit=store.memory_limit, draft=True, rolling=store.rolling)) as copy,
    ):
        yield copy


def copy_tables(source: Session, transaction: Transaction, skip: Collection[str] = ()) -> None:
    for table in private_tables(source):
        if table not in skip:
            empty_table(transaction, table)
            transaction.insert(table, stream(source, f"FROM _store.{table}"))


@contextmanager
def noting_drafts(store: Store, targets: Iterable[Path]) -> Iterator[None]:
    """For files that are written far from the index: its next opening removes what a kill leaves of them."""
    paths = {str(target) for target in targets}
    _change_notes(store, lambda noted: noted | paths)
    try:
        yield
    finally:
        _change_notes(store, lambda noted: noted - paths)


def remove_abandoned_drafts(store: Store) -> None:
    with store.read() as session:
        abandoned = _noted(store, session)
    for target in abandoned:
        with suppress(OSError):  # its disk may be gone
            remove_draft(Path(target))
    if abandoned:
        _change_notes(store, lambda _: set())


def _change_notes(store: Store, change: Callable[[set[str]], set[str]]) -> None:
    if not store.read_only:
        with store.write() as transaction:
            transaction.set_setting(_drafts_setting(store), json.dumps(sorted(change(_noted(store, transaction)))))


def _noted(store: Store, session: Session) -> set[str]:
    return set(json.loads(session.setting(_drafts_setting(store)) or "[]"))


def _drafts_setting(store: Store) -> str:
    """Named after the path, so that a copy of the file leaves the original's drafts alone."""
    return f"drafts of {ascii(str(store.path))}"
