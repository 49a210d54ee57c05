"""The files that come with a database: its log, what DuckDB spills, and drafts of its copies."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


def log_of(database: Path) -> Path:
    return Path(f"{database}.wal")


def spill_folder_of(database: Path) -> Path:
    return Path(f"{database}.tmp")


def guard_side_files(database: Path) -> None:
    """DuckDB makes them anew whenever it needs them, readable by all. It keeps the mode of those that it finds."""
    with suppress(OSError):  # they may be another user's, or on a disk that cannot be written
        mode = database.stat().st_mode & 0o666
        if mode & 0o044 != 0o044:
            spill_folder_of(database).mkdir(0o700, exist_ok=True)
            if os.access(database, os.W_OK):
                os.close(os.open(log_of(database), os.O_WRONLY | os.O_CREAT, mode))
                log_of(database).chmod(mode)
            spill_folder_of(database).chmod(0o700)


def tidy_side_files(database: Path) -> None:
    """For a database that nobody has open: remove what a killed process spilled, and side files that hold nothing."""
    with suppress(OSError):
        for spilled in spill_folder_of(database).glob("duckdb_temp_*"):
            spilled.unlink()
        spill_folder_of(database).rmdir()
    with suppress(OSError):
        if not log_of(database).stat().st_size:
            log_of(database).unlink()


def remove_database(database: Path) -> None:
    for file in (database, log_of(database)):
        file.unlink(missing_ok=True)
    tidy_side_files(database)
    remove_draft(database)


def sync(path: Path) -> None:
    """Have a file's bytes, or a folder's names, survive a power cut. Never for an open database: it drops the lock."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def draft_of(target: Path) -> Path:
    """Always the same name, so that the next attempt replaces what a killed one left."""
    return target.with_name(f".{target.name}.partial")


@contextmanager
def drafting(target: Path) -> Iterator[Path]:
    """A name to write under until the file is whole. It lies in a private folder, which goes when the block ends."""
    remove_draft(target)
    folder = draft_of(target)
    folder.mkdir(0o700)
    try:
        yield folder / target.name
    finally:
        remove_draft(target)


def remove_draft(target: Path) -> None:
    draft = draft_of(target)
    if draft.is_dir() and not draft.is_symlink():
        shutil.rmtree(draft)
    # In release 0.1.0, a draft was a file with a log beside it.
    for file in (draft, log_of(draft)):
        file.unlink(missing_ok=True)
