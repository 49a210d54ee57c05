"""Replacing the file by a compact copy of itself, while it is being read and written.

A snapshot is copied, and the statements of every later transaction are run on the copy as well. So a statement that
writes must depend on nothing but the rows and its arguments: no `rowid`, clock or chance.
"""

import time
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from storage.backups import copy_tables, draft_store
from storage.errors import CorefeedError
from storage.files import remove_database
from storage.session import Transaction
from storage.store import Store
from storage.tables import TABLES, count_rows

# Before the file is replaced, users' queries get this long to end, and the product's own jobs this long.
QUERY_PATIENCE_SECONDS, JOB_PATIENCE_SECONDS = 5.0, 3600.0
_BETWEEN_TRIES_SECONDS = 2.0


def rewrite(store: Store, amend: Callable[[Transaction], None]) -> None:
    """`amend` changes the snapshot's copy. A crash leaves the old file or the new one, whole."""
    successor = Path(f"{store.path}.next")
    remove_database(successor)
    with draft_store(store, successor) as copy, ExitStack() as journaling:
        with ExitStack() as reading:
            with store.writing:
                journal = journaling.enter_context(store.journaling())
                snapshot = reading.enter_context(store.read())
                snapshot.setting("format")  # DuckDB takes the snapshot at the first read
            with copy.write() as transaction:
                copy_tables(snapshot, transaction)
                amend(transaction)
        _replay(journal, copy)
        copy.checkpoint()
        started = time.monotonic()
        while not _try_to_switch(store, copy, journal):
            waited = time.monotonic() - started
            if waited > JOB_PATIENCE_SECONDS:
                raise CorefeedError(f"readers kept the file busy for {JOB_PATIENCE_SECONDS:g} seconds")
            if waited > QUERY_PATIENCE_SECONDS:
                store.interrupt_user_queries()
            time.sleep(min(waited, _BETWEEN_TRIES_SECONDS))


def _try_to_switch(store: Store, copy: Store, journal: deque[list[bytes]]) -> bool:
    """Writing waits for the last few transactions and a checkpoint, but never for a long reader."""
    _replay(journal, copy)
    with store.writing:
        _replay(journal, copy)
        with store.read() as original, copy.read() as copied:
            for table in TABLES:
                # The copy's settings were amended.
                if table.name != "settings" and count_rows(original, table.name) != count_rows(copied, table.name):
                    raise CorefeedError(f"the copy of the table {table.name} is not the same as the original")
        return store.switch_to(copy)


def _replay(journal: deque[list[bytes]], copy: Store) -> None:
    for _ in range(len(journal)):
        with copy.write() as transaction:
            transaction.replay(journal.popleft())
