"""Tells from a file's content which reader it needs."""

import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import PurePosixPath

from indexer.article import Article, Reject
from indexer.errors import CorefeedError
from indexer.reading.archives import Member, tar_members, zip_members
from indexer.reading.documents import read_docx, read_html, read_rtf, read_text, read_unknown_text
from indexer.reading.factiva import read_factiva_xml
from indexer.reading.failures import NotNews, Undecodable, UnreadableFile
from indexer.reading.json_files import LINE_SUFFIXES, read_json
from indexer.reading.options import USUAL_ENCODINGS, ReadOptions, ReadTally
from indexer.reading.records import reject
from indexer.reading.streams import COMPRESSED_SUFFIXES, Input, content_suffix
from indexer.reading.tables import delimited_header, read_delimited, read_parquet, read_workbook
from indexer.reading.values import storable

Records = Iterator[Article | Reject]
Reader = Callable[[Input], Records]

_DEEPEST_ARCHIVE = 2
_TABLES = (".csv", ".tsv", ".tab", ".psv")
_PAGES = (".html", ".htm", ".xhtml", ".shtml")
_TEXTS = (".txt", ".text")
_OTHERS = ".json .xlsx .xlsm .xlsb .xls .ods .parquet .pq .warc .xml .rss .atom .rdf .docx .rtf .zip .tar .tgz"
_SUFFIXES = frozenset([*_TABLES, *_PAGES, *_TEXTS, *LINE_SUFFIXES, *_OTHERS.split()])
# Whole names only: an article's file is often named for its headline, as in robots-take-over.txt.
_HOUSEKEEPING = re.compile(
    r"((readme|leesmij)([-_.].*)?|licen[cs]e|copying|notice|changelog|requirements|constraints|robots)\.txt",
    re.IGNORECASE,
)
_JSON_START = re.compile(r'\s*(\{\s*["}]|\[\s*([\[{]|\]\s*$))')
_MARKUP_START = re.compile(r"\s*(?:<\?.*?\?>\s*|<!--.*?-->\s*|<!DOCTYPE[^>]*>\s*)*+<(?:\w+:)?(\w+)", re.I | re.DOTALL)
# What the parsing libraries raise for damaged input, by name so that none has to be imported.
_DAMAGE = {"LZMAError", "ZstdError", "TarError", "CalamineError", "ArrowException", "LxmlError", "FastWARCError"}
# zipfile takes a damaged header for a feature that it lacks.
_BUILT_IN_DAMAGE = OSError | EOFError | zlib.error | zipfile.BadZipFile | NotImplementedError


def read_file(file: Input) -> Records:
    if not file.head.strip():
        file.tally.note(file.name, "it is empty")
        return
    yield from _reader(file)(file)


def why_passed_over(name: str, *, is_folder: bool) -> str | None:
    """Why something in a folder or an archive is not even opened."""
    if name.startswith((".", "~$")) or name in ("__MACOSX", "__pycache__"):
        return "it is hidden or temporary"
    if is_folder:
        return None
    if _HOUSEKEEPING.fullmatch(name):
        return "it describes the folder"
    suffix = content_suffix(name)
    if suffix in _SUFFIXES or (not suffix and PurePosixPath(name.lower()).suffix in COMPRESSED_SUFFIXES):
        return None
    return "news does not come in this kind of file"


def with_clear_failures(records: Records, options: ReadOptions) -> Records:
    """Turn whatever a damaged file makes a library raise into one line."""
    try:
        yield from records
    except Undecodable as error:
        raise UnreadableFile(options.advise(str(error), "encoding", *USUAL_ENCODINGS)) from None
    except UnreadableFile:
        raise
    except CorefeedError as error:
        raise UnreadableFile(str(error)) from None
    except UnicodeError:
        raise UnreadableFile(options.undecodable("it")) from None
    except RecursionError:
        raise UnreadableFile("it is nested too deeply") from None
    except Exception as error:
        if isinstance(error, OSError) and error.strerror:
            raise UnreadableFile(f"cannot read it: {error.strerror}") from None
        from_library = _DAMAGE.intersection(kind.__name__ for kind in type(error).__mro__)
        if from_library or isinstance(error, _BUILT_IN_DAMAGE):
            raise UnreadableFile(f"it is damaged or cut short: {' '.join(str(error).split())[:200]}") from None
        raise


def contained(records: Records, name: str, tally: ReadTally, *, skip_other_files: bool) -> Records:
    """Read one file among many: its failure is recorded and does not stop the rest."""
    try:
        yield from records
        tally.files += 1
    except UnreadableFile as error:
        if skip_other_files and isinstance(error, NotNews):
            tally.skip(name, str(error))
        else:
            yield reject(name, None, str(error), "")


def _reader(file: Input) -> Reader:
    head = file.head
    if head.startswith(b"PAR1"):
        return read_parquet
    if head.startswith(b"WARC/"):
        return _read_warc
    if head.startswith(b"PK\x03\x04"):
        return _zipped_reader(file)
    if head.startswith(b"\xd0\xcf\x11\xe0") and file.suffix in (".xls", ".xlsx"):
        return read_workbook
    if head[257:262] == b"ustar" and b"\0" in head[:257]:
        return _read_tar
    if head.startswith(b"{\\rtf"):
        return read_rtf
    if file.suffix in (".parquet", ".xlsx", ".docx", ".zip"):
        raise UnreadableFile(f"it is damaged, or not the {file.suffix} file that its name says")
    file.check_encoding()
    return _text_reader(file)


def _zipped_reader(file: Input) -> Reader:
    with file.seekable() as stream, zipfile.ZipFile(stream) as archive:
        names = set(archive.namelist())
    if "word/document.xml" in names:
        return read_docx
    if names & {"xl/workbook.xml", "xl/workbook.bin"} or {"mimetype", "content.xml"} <= names:
        return read_workbook
    return _read_zip


def _text_reader(file: Input) -> Reader:
    text = file.head_text
    if text.startswith("%PDF") or text[:2000].count("\0") > max(4, len(text[:2000]) // 50):
        if file.suffix in _SUFFIXES or file.head.startswith((b"\xff\xfe", b"\xfe\xff")):
            raise UnreadableFile(file.options.undecodable("it"))
        raise NotNews("it is not a kind of file that news can be read from")
    if _JSON_START.match(text):
        is_feed = re.search(r'"version"\s*:\s*"https?:\\?/\\?/jsonfeed\.org', text)
        return _read_feed if is_feed else read_json
    if markup := _MARKUP_START.match(text):
        root = markup[1].lower()
        if root in ("rss", "feed", "rdf", "urlset"):
            return _read_feed
        if root == "opml":
            raise NotNews("it lists subscriptions, not articles; use `corefeed feeds import`")
        if re.search(r"<(\w+:)?(ppsarticle|accessionNo)\b", text, re.IGNORECASE):
            return read_factiva_xml
        if file.suffix in _PAGES or root in ("html", "head", "body", "meta") or re.search("<html", text, re.IGNORECASE):
            return read_html
        if file.suffix not in (*_TEXTS, *_TABLES):
            raise NotNews(f"it is XML of a kind that holds no news (<{markup[1]}>)")
    if file.suffix in _PAGES:
        return read_html
    if file.suffix in (".json", *LINE_SUFFIXES):
        return read_json
    if file.suffix in _TABLES or delimited_header(file).fields > 1:
        return read_delimited
    return read_text if file.suffix in _TEXTS else read_unknown_text


def _read_feed(file: Input) -> Records:
    from indexer.reading.feeds import read_feed  # its parser is slow to load

    return read_feed(file)


def _read_warc(file: Input) -> Records:
    from indexer.reading.warc import read_warc  # likewise

    return read_warc(file)


def _read_zip(file: Input) -> Records:
    return _read_members(file, zip_members(file))


def _read_tar(file: Input) -> Records:
    return _read_members(file, tar_members(file, is_skipped=_why_member_passed_over))


def _why_member_passed_over(name: str) -> str | None:
    *folders, base = [part for part in PurePosixPath(name).parts if part != ".."] or [""]
    reasons = [why_passed_over(folder, is_folder=True) for folder in folders]
    return next(filter(None, reasons), None) or why_passed_over(base, is_folder=False)


def _read_members(file: Input, members: Iterator[Member]) -> Records:
    if file.depth >= _DEEPEST_ARCHIVE:
        raise UnreadableFile("archives are nested too deeply; unpack the outer one first")
    is_empty = True
    for name, opener in members:
        member = Input(f"{file.name}/{storable(name)}", opener, file.options, file.tally, depth=file.depth + 1)
        if why := _why_member_passed_over(name):
            file.tally.skip(member.name, why)
            continue
        records = with_clear_failures(read_file(member), file.options)
        for record in contained(records, member.name, file.tally, skip_other_files=True):
            is_empty = False
            yield record
    if is_empty:
        last = f" ({': '.join(file.tally.skipped[-1])})" if file.tally.skipped else ""
        raise NotNews(f"the archive holds no news{last}")
