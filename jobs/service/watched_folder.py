"""Reads the files that appear or change in a folder. It never moves or deletes them."""

import logging
import os
import threading
import time
from collections.abc import Iterator
from pathlib import Path

from indexer.article import Article, Reject
from indexer.errors import CorefeedError
from indexer.ingest.admission import chunked
from indexer.ingest.inbox import Inbox, InboxFull, lane_for
from indexer.reading import ReadOptions, read_sources
from indexer.reading.formats import why_passed_over
from indexer.reading.values import storable
from storage.inbox import note_files, read_files
from storage.store import Store

LOOK_EVERY_SECONDS = 1.0

log = logging.getLogger("corefeed.folder")


class WatchedFolder:
    def __init__(self, folder: Path, store: Store, inbox: Inbox, *, except_folder: Path | None = None) -> None:
        if not folder.is_dir():
            raise CorefeedError(f"the folder to watch, {folder}, does not exist")
        self._folder, self._store, self._inbox = folder.resolve(), store, inbox
        self._except = except_folder and except_folder.resolve()

    def run(self, stopping: threading.Event) -> None:
        with self._store.read() as session:
            read = read_files(session)
        before: dict[Path, str] = {}
        while not stopping.is_set():
            started = time.monotonic()
            now = dict(self._files())
            pause = max(LOOK_EVERY_SECONDS, 20 * (time.monotonic() - started))
            try:
                for path, state in now.items():
                    name = storable(str(path))
                    # A file that changed since the last look may still be being written.
                    if state == before.get(path) and state != read.get(name):
                        if not self._read(path, stopping):
                            return
                        self._note({name: state}, read)
                if now and (gone := read.keys() - {storable(str(path)) for path in now}):
                    self._note(dict.fromkeys(gone), read)
            except CorefeedError as error:
                log.error("cannot take in %s for now: %s", self._folder, error)
                pause = 30
            before = now
            stopping.wait(pause)

    def _files(self) -> Iterator[tuple[Path, str]]:
        """Symbolic links are passed over: whoever may drop files here must not get others read."""
        for parent, folders, names in os.walk(self._folder):
            folders[:] = sorted(name for name in folders if not why_passed_over(name, is_folder=True))
            if Path(parent) == self._except:
                continue
            for path in (Path(parent, name) for name in sorted(names) if not why_passed_over(name, is_folder=False)):
                try:
                    found = path.lstat()
                    if found.st_size and path.is_file() and not path.is_symlink():
                        yield path, f"{found.st_size} {found.st_mtime_ns}"
                except OSError:
                    continue

    def _read(self, path: Path, stopping: threading.Event) -> bool:
        """Whether the whole file reached the inbox."""
        count = 0
        for chunk in chunked(self._records(path)):
            count += len(chunk)
            while not stopping.is_set():
                try:
                    self._inbox.put_unforgotten(chunk, lane_for(count))
                    break
                except InboxFull:
                    stopping.wait(LOOK_EVERY_SECONDS)
            else:
                return False
        log.info("read %s: %d records", path, count)
        return True

    def _records(self, path: Path) -> Iterator[Article | Reject]:
        try:
            yield from read_sources([path], ReadOptions(index_path=self._store.path, spell=None))
        except Exception as error:  # one file must not stop the service, now and after every restart
            log.warning("%s", error, exc_info=not isinstance(error, CorefeedError))
            yield Reject(storable(str(path)), None, storable(str(error)), "")

    def _note(self, states: dict[str, str | None], read: dict[str, str]) -> None:
        with self._store.write() as transaction:
            note_files(transaction, states)
        for name, state in states.items():
            if state:
                read[name] = state
            else:
                del read[name]
