"""The files, folders, pipes and URLs that a user names."""

import io
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import IO

from indexer.article import Article, Reject
from indexer.errors import CorefeedError
from indexer.reading.failures import UnreadableFile
from indexer.reading.formats import contained, read_file, why_passed_over, with_clear_failures
from indexer.reading.json_files import is_json_object, read_json_stream
from indexer.reading.options import ReadOptions, ReadTally
from indexer.reading.streams import Input, MeteredFile, bounded_lines, decoded, opener_of
from indexer.reading.values import LONGEST_RECORD, storable
from storage.credentials import without_credentials

_URL = re.compile(r"https?://", re.IGNORECASE)
_INDEX_SUFFIXES = (".duckdb", ".wal")


@dataclass(frozen=True, slots=True)
class _Source:
    location: str
    # None for pipes and URLs.
    size: int | None = None
    in_folder: bool = False

    @property
    def name(self) -> str:
        if _URL.match(self.location):
            return without_credentials(storable(self.location))
        return "standard input" if self.location == "-" else storable(self.location)


def read_sources(
    sources: Iterable[str | Path], options: ReadOptions | None = None, tally: ReadTally | None = None
) -> Iterator[Article | Reject]:
    """Every record of the sources, in order.

    A path that does not exist raises at once. A lone source that cannot be read raises when it is reached; one among
    several becomes a `Reject` without a position, so that the others still go in.
    """
    options, tally = options or ReadOptions(), tally or ReadTally()
    named = [sources] if isinstance(sources, str | Path) else list(sources)
    found = [source for name in named for source in _expand(str(name), options, tally)]
    if named and not found:
        raise CorefeedError(f"{named[0]} is part of an index, not news to read")
    sizes = [source.size for source in found if source.size is not None]
    tally.bytes_total = sum(sizes) if len(sizes) == len(found) else None
    return _read_all(found, options, tally)


def _read_all(sources: list[_Source], options: ReadOptions, tally: ReadTally) -> Iterator[Article | Reject]:
    for source in sources:
        before = tally.bytes_read
        records = with_clear_failures(_read(source, options, tally), options)
        if source.in_folder or len(sources) > 1:
            yield from contained(records, source.name, tally, skip_other_files=source.in_folder)
        else:
            try:
                yield from records
            except UnreadableFile as error:
                raise type(error)(f"{source.name}: {error}") from None
            tally.files += 1
        tally.bytes_read = before + (source.size or 0)


def _expand(name: str, options: ReadOptions, tally: ReadTally) -> list[_Source]:
    if name == "-" or _URL.match(name):
        return [_Source(name)]
    path = Path(name)
    try:
        size = path.stat().st_size
    except (OSError, ValueError) as error:
        raise CorefeedError(f"cannot read {storable(name)}: {getattr(error, 'strerror', None) or error}") from None
    if _belongs_to_index(path, options):
        tally.skip(storable(name), "it belongs to an index")
        return []
    if not path.is_dir():
        return [_Source(name, size if path.is_file() else None)]
    files = list(_walk(path, options, tally, set()))
    if not files:
        raise CorefeedError(f"the folder {storable(name)} holds no file of a kind that news comes in")
    return files


def _walk(folder: Path, options: ReadOptions, tally: ReadTally, seen: set[Path]) -> Iterator[_Source]:
    seen.add(folder.resolve())
    try:
        paths = sorted(folder.iterdir(), key=_natural_order)
    except OSError as error:
        tally.skip(storable(str(folder)), f"the folder cannot be listed: {error.strerror}")
        return
    for path in paths:
        is_folder = os.path.isdir(path)  # noqa: PTH112 (Path.is_dir raises where permission is lacking)
        why = why_passed_over(path.name, is_folder=is_folder)
        if _belongs_to_index(path, options):
            why = "it belongs to an index"
        elif is_folder and path.resolve() in seen:
            why = "it links to a folder that was read already"
        elif not is_folder and not os.path.isfile(path):  # noqa: PTH113
            why = "it is not a regular file"
        if why:
            tally.skip(storable(str(path)), why)
        elif is_folder:
            yield from _walk(path, options, tally, seen)
        else:
            yield _Source(str(path), path.stat().st_size, in_folder=True)


def _natural_order(path: Path) -> list[str | int]:
    """page2 before page10."""
    return [int(part) if place % 2 else part for place, part in enumerate(re.split(r"([0-9]+)", path.name))]


def _belongs_to_index(path: Path, options: ReadOptions) -> bool:
    if path.suffix.lower() in _INDEX_SUFFIXES:
        return True
    if options.index_path is None:
        return False
    index, real = Path(os.path.realpath(options.index_path)), Path(os.path.realpath(path))
    if real.parent == index.parent and real.name.startswith(f"{index.name}."):
        # An index called `news` must not hide news.csv.
        return bool(index.suffix) or bool(why_passed_over(real.name, is_folder=False))
    try:
        return path.samefile(index)
    except OSError:
        return False


def _read(source: _Source, options: ReadOptions, tally: ReadTally) -> Iterator[Article | Reject]:
    if _URL.match(source.location):
        yield from _read_url(source.location, options, tally)
    elif source.location == "-":
        yield from _read_pipe(source.name, sys.stdin.buffer, options, tally)
    elif source.size is None:
        with Path(source.location).open("rb") as pipe:
            yield from _read_pipe(source.name, pipe, options, tally)
    else:
        before = tally.bytes_read

        def report(offset: int) -> None:
            tally.bytes_read = before + offset

        def opener() -> IO[bytes]:
            return io.BufferedReader(MeteredFile(source.location, report), 1 << 16)

        yield from read_file(Input(source.name, opener, options, tally))


def _read_url(url: str, options: ReadOptions, tally: ReadTally) -> Iterator[Article | Reject]:
    """Whatever a file may hold: a page, a feed, a table."""
    from yarl import URL

    from indexer.reading.feeds import hide_keys
    from indexer.web.fetch import download

    answer = download(url)
    file = Input(without_credentials(url), lambda: io.BytesIO(answer.body), options, tally)
    file.url, file.charset = without_credentials(answer.url), answer.charset
    file.known_as = "page.html" if "html" in (answer.media_type or "") else URL(answer.url).raw_path
    for record in read_file(file):
        if isinstance(record, Article):
            hide_keys(record, url)
        elif without_credentials(url) != url:
            record = replace(record, raw=without_credentials(record.raw))
        yield record


def _read_pipe(name: str, pipe: IO[bytes], options: ReadOptions, tally: ReadTally) -> Iterator[Article | Reject]:
    first = pipe.readline(LONGEST_RECORD)
    if options.encoding is None and is_json_object(line := first.decode(errors="surrogateescape")):
        rest = decoded(pipe, options)
        try:
            yield from read_json_stream(name, chain([line], bounded_lines(rest)), options, tally)
        finally:
            rest.detach()
        return
    # Other formats are looked at more than once.
    with tempfile.NamedTemporaryFile() as copy:
        copy.write(first)
        shutil.copyfileobj(pipe, copy)
        copy.flush()
        yield from read_file(Input(name, opener_of(copy.name), options, tally))
