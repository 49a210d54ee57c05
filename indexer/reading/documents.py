"""Text, HTML, RTF and Word files: a database's download of many articles, or a single one."""

import re
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import groupby
from pathlib import PurePath
from typing import Any

from indexer.article import Article, Reject
from indexer.reading import factiva, nexis
from indexer.reading.dates import parse_date, readable_date
from indexer.reading.failures import NotNews, UnreadableFile
from indexer.reading.records import RecordReader, with_defaults
from indexer.reading.streams import Input, bounded_lines, is_undecoded, read_limited
from indexer.reading.tables import read_delimited
from indexer.reading.values import LONGEST_RECORD, TOO_LONG

Records = Iterator[Article | Reject]
Layout = Callable[[Iterable[str]], Iterator[dict[str, Any]]]

_WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_FACTIVA_PAGE = re.compile(r"""class=["']?article \w\w+Article|class=["']?articleParagraph \w+articleParagraph""")
_NEXIS_PAGE = re.compile(r"<DOCFULL>|LXNComment|>\s*\d+ of \d+ DOCUMENTS?\s*<")
_DATE_IN_NAME = re.compile(r"(?<!\d)(?:19|20)\d\d([-_]?)\d\d\1\d\d(?!\d)")


def read_text(file: Input) -> Records:
    return _read_text_download(file) or _read_one_text(file)


def read_unknown_text(file: Input) -> Records:
    """Without a .txt name, prose could be anything; only a download or a table is taken."""
    return _read_text_download(file) or read_delimited(file)


def read_html(file: Input) -> Records:
    from indexer.reading.markup import html_tree, paragraphs
    from indexer.reading.pages import decode_page, extract_article

    markup = decode_page(file.whole(), file.options.encoding or file.charset)
    if _FACTIVA_PAGE.search(markup):
        articles = html_tree(markup).xpath(
            "//div[contains(concat(' ', @class, ' '), ' article ')][not(.//div[starts-with(@class, 'article ')])]"
        )
        yield from _validated(file, (factiva.record(paragraphs(article)) for article in articles))
    elif _NEXIS_PAGE.search(markup):
        yield from _validated(file, nexis.classic_records(paragraphs(html_tree(markup))))
    else:
        yield with_defaults(extract_article(markup, file.url, file.options.zone), file.name, 1, file.options)


def read_rtf(file: Input) -> Records:
    from striprtf.striprtf import rtf_to_text

    text = rtf_to_text(file.whole().decode("latin-1"), file.options.encoding or "cp1252")
    # RTF spells a character beyond the first plane as two halves.
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    cells = (cell for line in text.splitlines() for cell in (line.split("|") if line.endswith("|") else [line]))
    return _read_download(file, list(cells))


def read_docx(file: Input) -> Records:
    from lxml import etree

    with file.seekable() as stream, zipfile.ZipFile(stream) as archive, archive.open("word/document.xml") as part:
        body = etree.fromstring(read_limited(part), etree.XMLParser(resolve_entities=False))
    marks = {f"{_WORD}br": "\n", f"{_WORD}tab": " ", f"{_WORD}noBreakHyphen": "-"}
    paragraphs = [
        "".join(marks.get(str(piece.tag)) or piece.text or "" for piece in paragraph.iter(f"{_WORD}t", *marks))
        for paragraph in body.iter(f"{_WORD}p")
    ]
    return _read_download(file, paragraphs)


def _layout_of(lines: list[str]) -> Layout | None:
    for marker, layout in (
        (nexis.SEPARATOR, nexis.classic_records),
        (nexis.END_OF_DOCUMENT, nexis.uni_records),
        (factiva.ACCESSION, factiva.records),
    ):
        if any(marker.fullmatch(line.strip()) for line in lines):
            return layout
    return None


def _read_download(file: Input, paragraphs: list[str]) -> Records:
    layout = _layout_of(paragraphs)
    if layout is None:
        raise NotNews("it is a document, but not a download from LexisNexis or Factiva; save one article as .txt")
    return _validated(file, layout(paragraph.strip() for paragraph in paragraphs if paragraph.strip()))


def _read_text_download(file: Input) -> Records | None:
    layout = _layout_of(file.head_text.splitlines())

    def paragraphs() -> Iterator[str]:
        with file.text() as stream:
            lines = (file.check_decoded(line).lstrip("\ufeff").rstrip() for line in bounded_lines(stream))
            if layout is nexis.classic_records:
                # Only this layout wraps its lines. A separator may follow the last line of a document directly.
                runs = groupby(lines, lambda line: bool(line) + bool(nexis.SEPARATOR.fullmatch(line.strip())))
                yield from ("\n".join(run) for kind, run in runs if kind)
            else:
                yield from (line.strip() for line in lines if line)

    return _validated(file, layout(paragraphs())) if layout else None


def _validated(file: Input, records: Iterable[dict[str, Any]]) -> Records:
    reader = RecordReader(file.name, file.options, use_map=False)
    for position, record in enumerate(records, 1):
        if record:
            if dated := readable_date(record.get("published"), file.options.zone):
                record = record | {"published": dated[0], "published_precision": dated[1]}
            yield reader.read(record, position)
        else:
            file.tally.note(file.name, f"document {position} has a heading but no article")


def _read_one_text(file: Input) -> Records:
    with file.text() as stream:
        text = stream.read(LONGEST_RECORD + 1).strip().lstrip("\ufeff")
    if len(text) > LONGEST_RECORD:
        raise UnreadableFile(f"a .txt file is read as one article, and {TOO_LONG}")
    sample = text[:5000]
    if not is_undecoded(sample) and sum(map(str.isalpha, sample)) < len("".join(sample.split())) * 0.4:
        raise NotNews("it holds figures or code, not prose")
    record = _split_headline(file.check_decoded(text)) | {"file": PurePath(file.name).name}
    if day := _DATE_IN_NAME.search(record["file"]):
        with suppress(ValueError):
            record["published"] = parse_date(day[0].replace("_", "-"))[0].date().isoformat()
    yield RecordReader(file.name, file.options, use_map=False).read(record, 1)


def _split_headline(text: str) -> dict[str, str]:
    """A short first line that is no sentence is the headline, unless it is just the first of wrapped lines."""
    first, _, rest = text.partition("\n")
    first, second = first.strip(), rest.partition("\n")[0].strip()
    is_wrapped = bool(second) and len(second) < 120 and len(first) + 1 + len(second.split()[0]) > max(len(second), 55)
    if not rest or len(first) > 200 or re.search(r"(?<!\.[A-Z])[.,;:][\"”]?$", first):
        return {"text": text}
    if (is_wrapped or second[:1].islower()) and not (first.isupper() and not second.isupper()):
        return {"text": text}
    return {"title": first, "text": rest.strip()}
