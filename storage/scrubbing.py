"""Getting forgotten text off the disk. DuckDB only marks rows as deleted, so the file is replaced by a copy."""

from pathlib import Path

import duckdb

from storage.backups import copy_index, export_views
from storage.errors import CorefeedError, first_line
from storage.session import Session, Transaction
from storage.store import Store

_DUE = "holds_forgotten"


def ask_for_scrub(transaction: Transaction) -> None:
    """The mark outlives a crash, and goes only with the file that holds the text."""
    transaction.set_setting(_DUE, "yes")


def is_scrub_due(session: Session) -> bool:
    return session.setting(_DUE) is not None


def remember_snapshot_folder(store: Store, folder: Path) -> None:
    with store.write() as transaction:
        transaction.set_setting(_snapshot_setting(store), str(folder.resolve()))


def scrub_if_due(store: Store) -> None:
    """Rewrite the snapshots and the file. Reading goes on meanwhile; writing waits for the copy."""
    with store.read() as session:
        due, snapshots = is_scrub_due(session), session.setting(_snapshot_setting(store))
    if not due or store.read_only:
        return
    try:
        if snapshots and Path(snapshots).is_dir():
            export_views(store, Path(snapshots))
        store.replace_file(lambda target: copy_index(store, target, without_settings=[_DUE]))
    except (CorefeedError, OSError, duckdb.Error) as error:
        raise CorefeedError(
            f"what was forgotten is out of the index, but its bytes are still on disk: {first_line(error)}."
            " The next forget, or the next opening of the file, tries again"
        ) from error


def _snapshot_setting(store: Store) -> str:
    """Named after the path, so that a backup or other copy never writes over the original's snapshots."""
    return f"snapshots of {store.path}"
