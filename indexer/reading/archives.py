"""The members of ZIP and tar archives. Nothing is unpacked under its own name."""

import shutil
import tarfile
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO

from indexer.reading.failures import UnreadableFile
from indexer.reading.streams import Input, opener_of

Member = tuple[str, Callable[[], IO[bytes]]]


def zip_members(file: Input) -> Iterator[Member]:
    with file.seekable() as stream, zipfile.ZipFile(stream) as archive:
        yield from ((one.filename, partial(_open, archive, one)) for one in archive.infolist() if not one.is_dir())


def tar_members(file: Input, is_skipped: Callable[[str], object]) -> Iterator[Member]:
    with file.binary() as stream, tarfile.open(fileobj=stream, mode="r|") as archive:
        for entry in archive:
            if entry.isfile() and (content := archive.extractfile(entry)):
                # A member is read more than once, and a compressed tar cannot go back.
                with tempfile.NamedTemporaryFile() as copy:
                    if not is_skipped(entry.name):
                        shutil.copyfileobj(content, copy)
                        copy.flush()
                    yield entry.name, opener_of(copy.name)


def _open(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> IO[bytes]:
    try:
        return archive.open(entry)
    except RuntimeError:
        raise UnreadableFile("it needs a password or an unusual compression; unpack the archive first") from None
