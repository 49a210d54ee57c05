"""A file's content as bytes, text or lines, whatever it is compressed with."""

import codecs
import io
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property, partial
from importlib import import_module
from pathlib import Path, PurePosixPath
from typing import IO, Any

from indexer.reading.failures import UnreadableFile
from indexer.reading.options import ReadOptions, ReadTally
from indexer.reading.values import LONGEST_RECORD, SURROGATE

HEAD_BYTES = 256 * 1024
LARGEST_DOCUMENT = 128 * 1024 * 1024
COMPRESSED_SUFFIXES = (".gz", ".gzip", ".bz2", ".xz", ".zst", ".zstd")
_DECOMPRESSORS = {
    b"\x1f\x8b": "gzip",
    **{b"BZh%d1AY" % level: "bz2" for level in range(1, 10)},
    b"\xfd7zXZ": "lzma",
    b"\x28\xb5\x2f\xfd": "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd",
}


def content_suffix(name: str) -> str:
    """`.csv` for both `a.CSV` and `a.csv.gz`."""
    path = PurePosixPath(name.lower())
    return path.with_suffix("").suffix if path.suffix in COMPRESSED_SUFFIXES else path.suffix


@dataclass
class Input:
    """Something that can be opened and read any number of times, with what its reader needs to know."""

    name: str
    opener: Callable[[], IO[bytes]]
    options: ReadOptions
    tally: ReadTally
    # How many archives it lies within.
    depth: int = 0
    # For what was fetched: its final address, its stated charset, and a file name that tells its kind.
    url: str | None = None
    charset: str | None = None
    known_as: str | None = None

    @property
    def suffix(self) -> str:
        return content_suffix(self.known_as or self.name)

    @cached_property
    def head(self) -> bytes:
        with self.binary() as stream:
            return stream.read(HEAD_BYTES)

    @cached_property
    def head_text(self) -> str:
        """The beginning, for telling formats apart. Bytes that do not decode show as surrogates."""
        with self.text() as stream:
            return stream.read(HEAD_BYTES // 4).lstrip("\ufeff")

    @contextmanager
    def binary(self) -> Iterator[IO[bytes]]:
        with ExitStack() as stack:
            stream: Any = stack.enter_context(self.opener())
            start = stream.read(8)
            stream.seek(0)
            for magic, module in _DECOMPRESSORS.items():
                if start.startswith(magic):
                    stream = stack.enter_context(import_module(module).open(stream, "rb"))
            yield stream

    @contextmanager
    def text(self, newline: str | None = None) -> Iterator[IO[str]]:
        """Bytes that do not decode become surrogates, so that a reader can refuse just their record."""
        with self.binary() as stream, decoded(stream, self.options, newline) as text:
            yield text

    @contextmanager
    def seekable(self) -> Iterator[IO[bytes]]:
        """For formats that are read from the end, which is slow through a decompressor."""
        with self.binary() as stream:
            if isinstance(stream, io.BufferedReader | io.BytesIO):
                yield stream
            else:
                with tempfile.TemporaryFile() as copy:
                    shutil.copyfileobj(stream, copy)
                    copy.seek(0)
                    yield copy

    def whole(self) -> bytes:
        """All the bytes, for formats that hold one page or one download."""
        with self.binary() as stream:
            return read_limited(stream)

    def check_encoding(self) -> None:
        """Single-byte encodings accept any bytes, so one named for a whole folder would garble its UTF-8 files."""
        if not self.options.codec.startswith("utf") and not self.head.isascii():
            with suppress(UnicodeDecodeError):
                if not codecs.utf_8_decode(self.head)[0].isascii():
                    raise UnreadableFile(
                        f"it is UTF-8; read it without {self.options.spelled('encoding', self.options.encoding)}"
                    )

    def check_decoded(self, text: str) -> str:
        if is_undecoded(text):
            raise UnreadableFile(self.options.undecodable("it"))
        return text


def opener_of(path: str) -> Callable[[], IO[bytes]]:
    def opener() -> IO[bytes]:
        return Path(path).open("rb")

    return opener


def read_limited(stream: IO[bytes]) -> bytes:
    content = bytearray()
    while piece := stream.read(1 << 20):
        content += piece
        if len(content) > LARGEST_DOCUMENT:
            raise UnreadableFile(f"it is larger than the limit of {LARGEST_DOCUMENT >> 20} MB for this kind of file")
    return bytes(content)


def decoded(stream: Any, options: ReadOptions, newline: str | None = None) -> io.TextIOWrapper:
    return io.TextIOWrapper(stream, options.codec, errors="surrogateescape", newline=newline)


def is_undecoded(text: str) -> bool:
    return not text.isascii() and SURROGATE.search(text) is not None


def bounded_lines(stream: IO[str]) -> Iterator[str]:
    """Lines, of which one past the limit comes cut to `LONGEST_RECORD + 1` characters."""
    read_line = partial(stream.readline, LONGEST_RECORD + 1)
    for line in iter(read_line, ""):
        yield line
        while len(line) > LONGEST_RECORD and not line.endswith(("\n", "\r")):
            line = read_line()


class MeteredFile(io.FileIO):
    """Reports how far it has been read, for a progress bar."""

    def __init__(self, path: Any, report: Callable[[int], None]) -> None:
        super().__init__(path)
        self._report = report

    def readinto(self, buffer: Any) -> Any:
        count = super().readinto(buffer)
        self._report(self.tell())
        return count
