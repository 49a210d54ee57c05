"""Getting forgotten text off the disk. DuckDB only marks rows as deleted, so the file is replaced by a copy."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path

import duckdb

from storage.errors import CorefeedError, first_line
from storage.exports import export_views
from storage.rewriting import rewrite
from storage.session import Session, Transaction
from storage.store import Store

_DUE = "holds_forgotten"


def ask_for_scrub(transaction: Transaction) -> None:
    """The mark outlives a crash, and goes only with the file that holds the text."""
    transaction.set_setting(_DUE, transaction.now.isoformat())


def is_scrub_due(session: Session) -> bool:
    return session.setting(_DUE) is not None


def remember_snapshot_folder(store: Store, folder: Path) -> None:
    with store.write() as transaction:
        transaction.set_setting(_snapshot_setting(store), str(folder.resolve()))


def scrub_if_due(store: Store, exporting: AbstractContextManager, first: Callable[[], None] = lambda: None) -> bool:
    """If that is due: do `first`, then rewrite the snapshots and the file. Reading and writing go on meanwhile."""
    with store.read() as session:
        due, snapshots = session.setting(_DUE), session.setting(_snapshot_setting(store))
    if not due or store.read_only:
        return False

    def clear_mark(copy: Transaction) -> None:
        if copy.setting(_DUE) == due:  # else more was forgotten, too late for the snapshots
            copy.delete_setting(_DUE)

    try:
        first()
        if snapshots and Path(snapshots).is_dir():
            with exporting:
                export_views(store, Path(snapshots))
        rewrite(store, clear_mark)
        return True
    except (CorefeedError, OSError, duckdb.Error) as error:
        raise CorefeedError(
            f"what was forgotten is out of the index, but its bytes are still on disk: {first_line(error)}."
            " The next forget, or the next opening of the file, tries again"
        ) from error


def _snapshot_setting(store: Store) -> str:
    """Named after the path, so that a backup or other copy never writes over the original's snapshots."""
    return f"snapshots of {store.path}"
