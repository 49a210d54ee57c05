"""The DuckDB file: one writer at a time, any number of readers."""

import os
import shutil
import tempfile
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import duckdb

from storage.cores import usable_cores
from storage.errors import CorefeedError, FormatError, LockedError, first_line
from storage.files import guard_side_files, log_of, remove_database, spill_folder_of, sync, tidy_side_files
from storage.gate import Gate
from storage.schema import FORMAT_VERSION, is_current, readable_version, upgrade
from storage.session import Session, Transaction

DEFAULT_MEMORY_LIMIT = "700MB"
# An open reader keeps DuckDB from emptying its write-ahead log. Past this size, users' queries have to give way.
MAX_LOG_BYTES = 256 * 2**20
# How long readers get to leave before the file is opened anew: for a check, and while news may be waiting.
_CHECK_PATIENCE_SECONDS, _SWITCH_PATIENCE_SECONDS = 5.0, 0.5
# Older DuckDB clients can read this storage version. Small blocks keep the fetch of one article's vectors cheap.
_NEW_FILE = "STORAGE_VERSION 'v1.4.0', BLOCK_SIZE 65536"
# A checkpoint rewrites each row group that has changed, and leaves its old blocks free. One of the default size holds
# 400 MB of features.
_ROW_GROUPS = "ROW_GROUP_SIZE 16384"
# With this storage version, DuckDB otherwise never reuses the space of deleted rows in a table that has an index.
_ROLLING = f"VACUUM_REBUILD_INDEXES {2**40}"
_TROUBLE_OF_THE_FILE = (
    duckdb.IOException,
    duckdb.FatalException,
    duckdb.OutOfMemoryException,
    duckdb.TransactionException,
)


class Store:
    """An open index file. The caller sees to it that no other Store has the same file open for writing.

    A `draft` is thrown away after a crash, so it keeps no log, which would hold everything a second time.
    A `rolling` index keeps losing its oldest rows.
    """

    def __init__(
        self,
        path: Path,
        *,
        read_only: bool = False,
        memory_limit: str = DEFAULT_MEMORY_LIMIT,
        draft: bool = False,
        rolling: bool = False,
    ) -> None:
        self.path = path
        self.read_only = read_only
        self.commits = 0
        self.user_queries: dict[int, duckdb.DuckDBPyConnection] = {}  # by thread
        self.memory_limit = memory_limit
        writing = "RECOVERY_MODE no_wal_writes" if draft else "READ_WRITE"
        self._access = "READ_ONLY" if read_only else f"{writing}, {_ROW_GROUPS}"
        self.rolling = rolling and not read_only
        self._access += f", {_ROLLING}" if self.rolling else ""
        self.writing = threading.Lock()
        self._journal: deque[list[bytes]] | None = None
        self._cursors = Gate()
        self._last_write = datetime.min.replace(tzinfo=UTC)
        if not read_only and (not path.exists() or path.stat().st_size == 0):
            _create(path)
        # Opening for writing would already change the file, so its format is read first.
        self._database = _connect(path, "READ_ONLY", memory_limit)
        try:
            with self.read() as session:
                version = readable_version(session, path)
                current = is_current(session, version)
            self._reads_a_copy = read_only and version < FORMAT_VERSION
            if not read_only:
                self._database.close()
                tidy_side_files(path)
                self._open()
                if not current:
                    self._upgrade(version)
            elif self._reads_a_copy:
                self._database.close()
                self._open()
        except BaseException:
            self.close()
            raise

    @contextmanager
    def read(self) -> Iterator[Session]:
        """A consistent snapshot. It never waits for the writer; keep it short."""
        with self._cursor() as cursor:
            cursor.execute("BEGIN TRANSACTION READ ONLY")
            yield Session(cursor)

    @contextmanager
    def write(self) -> Iterator[Transaction]:
        """A transaction that commits if the block ends well. Not re-entrant."""
        if self.read_only:
            raise CorefeedError(f"{self.path} cannot be changed: no permission to write it or its folder")
        with self.writing:
            guard_side_files(self.path)
            with self._cursor() as cursor:
                cursor.begin()
                self._last_write = max(datetime.now(UTC), self._last_write + timedelta(microseconds=1))
                journal = self._journal
                transaction = Transaction(cursor, self._last_write, is_journaled=journal is not None)
                yield transaction
                transaction.commit()
                if journal is not None:
                    journal.append(transaction.statements)
                self._last_write = transaction.now
                self.commits += 1
            if self.log_bytes() > MAX_LOG_BYTES:
                self.interrupt_user_queries()
                self._checkpoint()

    def checkpoint(self) -> None:
        """Fold the write-ahead log into the file, unless a reader stands in the way."""
        with self.writing:
            self._checkpoint()

    @contextmanager
    def journaling(self) -> Iterator[deque[list[bytes]]]:
        """Collects the statements of each transaction that begins from now on, once it has committed."""
        self._journal = deque()
        try:
            yield self._journal
        finally:
            self._journal = None

    def switch_to(self, successor: "Store") -> bool:
        """Go on in its file, under this one's name, unless a reader stays. The caller holds `writing`."""
        with suppress(TimeoutError), self._cursors.shut(_SWITCH_PATIENCE_SECONDS):
            successor.checkpoint()
            successor.close()
            # Closing alone leaves a log that was replayed after a crash.
            self._database.execute("CHECKPOINT corefeed")
            self._database.close()
            try:
                if self.log_bytes():  # it would be replayed into the wrong file
                    raise CorefeedError(f"{self.path}: its log could not be saved")
                _take_place(successor.path, self.path.resolve())
            finally:
                self._open()
            return True
        return False

    def drop_cache(self) -> None:
        """Have what follows read from the disk, unless readers stand in the way."""
        with self.writing, suppress(TimeoutError), self._cursors.shut(_CHECK_PATIENCE_SECONDS):
            self._database.close()
            self._open()

    def keep_private(self) -> None:
        """For a file that is about to hold a secret: only its owner may read it. Its copies take the same mode."""
        with suppress(PermissionError):  # only the owner can change the mode
            self.path.chmod(self.path.stat().st_mode & 0o700)
        guard_side_files(self.path)

    def interrupt_user_queries(self, thread_id: int | None = None) -> None:
        for owner, cursor in self.user_queries.copy().items():
            if thread_id in (None, owner):
                with suppress(duckdb.Error):  # it has just finished
                    cursor.interrupt()

    def log_bytes(self) -> int:
        try:
            return log_of(self.path).stat().st_size
        except FileNotFoundError:
            return 0

    def close(self) -> None:
        with self.writing:
            self._database.close()
            if not self.read_only:
                tidy_side_files(self.path)

    def _open(self) -> None:
        if self._reads_a_copy:
            self._database = _upgraded_copy(self.path, self.memory_limit)
        else:
            self._database = _connect(self.path, self._access, self.memory_limit)
            guard_side_files(self.path)

    def _upgrade(self, version: int) -> None:
        try:
            with self.write() as transaction:
                upgrade(transaction, version)
        except duckdb.Error as error:
            raise FormatError(
                f"{self.path} could not be upgraded from format {version}, and is as it was: {first_line(error)}"
            ) from error

    def _checkpoint(self) -> None:
        with self._cursor() as cursor, suppress(duckdb.TransactionException):
            cursor.execute("CHECKPOINT corefeed")

    @contextmanager
    def _cursor(self) -> Iterator[duckdb.DuckDBPyConnection]:
        try:
            with self._cursors.passage(), self._database.cursor() as cursor:
                cursor.execute("USE corefeed")
                yield cursor
        except duckdb.Error as error:
            if "Corrupt database file" in str(error):  # it has no class of its own
                raise FormatError(f"{self.path} is damaged, so restore a backup: {first_line(error)}") from error
            if isinstance(error, _TROUBLE_OF_THE_FILE):
                raise CorefeedError(f"{self.path}: {first_line(error)}") from error
            raise


def _create(path: Path) -> None:
    """Build an empty index under another name, so that a crash leaves no half-made one."""
    draft = Path(f"{path}.new")
    remove_database(draft)
    log_of(path).unlink(missing_ok=True)
    with _connect(draft, _NEW_FILE, DEFAULT_MEMORY_LIMIT) as database:
        database.execute("USE corefeed; BEGIN")
        transaction = Transaction(database, datetime.now(UTC))
        upgrade(transaction, 0)
        transaction.commit()
        database.execute("CHECKPOINT corefeed")
    draft.replace(path)


def _upgraded_copy(path: Path, memory_limit: str) -> duckdb.DuckDBPyConnection:
    """For reading a file of an older format that cannot be written. Once it is open, the copy has no name on disk."""
    try:
        with tempfile.TemporaryDirectory(prefix="corefeed-") as folder:
            copy = Path(folder, path.name)
            shutil.copyfile(path, copy)
            with suppress(FileNotFoundError):
                shutil.copyfile(log_of(path), log_of(copy))
            Store(copy, memory_limit=memory_limit).close()
            return _connect(copy, "READ_ONLY", memory_limit)
    except OSError as error:
        raise FormatError(
            f"{path} has an older format and cannot be written, and a temporary copy of it failed: {error.strerror}"
        ) from error


def _take_place(successor: Path, path: Path) -> None:
    before = path.stat()
    successor.chmod(before.st_mode & 0o777 | 0o600)
    with suppress(PermissionError):  # root must not take a service's file from it
        os.chown(successor, before.st_uid, before.st_gid)
    successor.replace(path)
    # The next commit's log belongs to the new file, so the name has to be on disk first.
    sync(path.parent)


def _connect(path: Path, options: str, memory_limit: str) -> duckdb.DuckDBPyConnection:
    """A DuckDB instance that can reach this file and nothing else, whatever SQL it is given."""
    try:
        database = duckdb.connect(
            config={
                "autoinstall_known_extensions": False,
                "autoload_known_extensions": False,
                "memory_limit": memory_limit,
                "temp_directory": str(spill_folder_of(path)),
                "threads": min(usable_cores(), 8),
            }
        )
    except duckdb.Error as error:
        raise CorefeedError(f"memory limit {memory_limit!r}: {first_line(error)}") from None
    quoted = str(path).replace("'", "''")
    try:
        database.execute(f"ATTACH '{quoted}' AS corefeed (TYPE duckdb, {options})")
    except duckdb.Error as error:
        database.close()
        if "lock" in str(error).lower().replace("block", "").replace(str(path).lower(), ""):
            raise LockedError(f"{path} is open in another program: {first_line(error)}") from None
        raise FormatError(f"{path} cannot be opened as an index: {first_line(error)}") from None
    database.execute(
        """
        SET GLOBAL TimeZone = 'UTC';
        SET GLOBAL checkpoint_threshold = '64MB';
        SET GLOBAL index_scan_max_count = 16384;
        SET GLOBAL write_buffer_row_group_count = 1;
        SET enable_external_access = false;
        SET allowed_configs = ['max_execution_time'];
        SET lock_configuration = true;
        """
    )
    return database
