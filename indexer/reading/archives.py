"""ZIP and tar archives, read like folders. Nothing is unpacked under its own name."""

import shutil
import tarfile
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import PurePosixPath
from typing import IO

from indexer.reading.failures import NotNews, UnreadableFile
from indexer.reading.formats import Records, contained, read_file, why_passed_over, with_clear_failures
from indexer.reading.streams import Input, opener_of
from indexer.reading.values import storable

_DEEPEST = 2
Member = tuple[str, Callable[[], IO[bytes]]]


def read_zip(file: Input) -> Records:
    with file.seekable() as stream, zipfile.ZipFile(stream) as archive:
        entries = [entry for entry in archive.infolist() if not entry.is_dir()]
        yield from _read_members(file, ((entry.filename, partial(_open, archive, entry)) for entry in entries))


def read_tar(file: Input) -> Records:
    def members() -> Iterator[Member]:
        for entry in archive:
            if entry.isfile() and (content := archive.extractfile(entry)):
                # A member is read more than once, and a compressed tar cannot go back.
                with tempfile.NamedTemporaryFile() as copy:
                    if not _why_passed_over(entry.name):
                        shutil.copyfileobj(content, copy)
                        copy.flush()
                    yield entry.name, opener_of(copy.name)

    with file.binary() as stream, tarfile.open(fileobj=stream, mode="r|") as archive:
        yield from _read_members(file, members())


def _open(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> IO[bytes]:
    try:
        return archive.open(entry)
    except RuntimeError:
        raise UnreadableFile("it needs a password or an unusual compression; unpack the archive first") from None


def _why_passed_over(name: str) -> str | None:
    *folders, base = [part for part in PurePosixPath(name).parts if part != ".."] or [""]
    reasons = [why_passed_over(folder, is_folder=True) for folder in folders]
    return next(filter(None, reasons), None) or why_passed_over(base, is_folder=False)


def _read_members(file: Input, members: Iterator[Member]) -> Records:
    if file.depth >= _DEEPEST:
        raise UnreadableFile("archives are nested too deeply; unpack the outer one first")
    is_empty = True
    for name, opener in members:
        member = Input(f"{file.name}/{storable(name)}", opener, file.options, file.tally, depth=file.depth + 1)
        if why := _why_passed_over(name):
            file.tally.skip(member.name, why)
            continue
        records = with_clear_failures(read_file(member), file.options)
        for record in contained(records, member.name, file.tally, skip_other_files=True):
            is_empty = False
            yield record
    if is_empty:
        last = f" ({': '.join(file.tally.skipped[-1])})" if file.tally.skipped else ""
        raise NotNews(f"the archive holds no news{last}")
