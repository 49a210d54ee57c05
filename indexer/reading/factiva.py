"""Factiva downloads: XML, and the layout that its HTML, RTF and text share."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from indexer.article import Article, Reject
from indexer.reading.languages import language_code
from indexer.reading.nexis import written_date
from indexer.reading.records import RecordReader
from indexer.reading.streams import Input

ACCESSION = re.compile(r"(?:AN\s+)?Do[ck]umento? ([A-Za-z0-9]{6,10}\d{8}[a-z0-9]{9})")
_WORD_COUNT = re.compile(r"[\d,. ]*\d\s+(?:words|woorden|Wörter|mots|palabras|parole|palavras|слов|語|字)", re.I)
_CLOCK = re.compile(r"\d\d?:\d\d(?: ?[AP]M)?(?: [A-Z]{2,4})?")
_COPYRIGHT = re.compile(r"copyright|©|\(c\)|all rights reserved", re.IGNORECASE)
# With indexing switched on, each part of an article follows a code of two or three letters.
_CODES = "SE HD BY CR WC PD ET SN SC ED PG VOL NGC GC LA CY LP TD CT RF ART CO IN NS RE IPC IPD PUB AN CLM CX"
_CODED = re.compile(rf"({'|'.join(_CODES.split())})(?:(?:\t| {{2}})\s*(.*))?", re.DOTALL)


def read_factiva_xml(file: Input) -> Iterator[Article | Reject]:
    from lxml import etree

    reader = RecordReader(file.name, file.options, use_map=False)
    with file.binary() as stream:
        articles = etree.iterparse(stream, tag="{*}article", resolve_entities=False, encoding=file.options.encoding)
        for position, (_, article) in enumerate(articles, 1):
            yield reader.read(_xml_record(article), position)
            article.clear()


def records(paragraphs: Iterable[str]) -> Iterator[dict[str, Any]]:
    """Articles that each close with "Document" and their accession number."""
    article: list[str] = []
    for paragraph in paragraphs:
        article.append(paragraph)
        if ACCESSION.fullmatch(paragraph):
            yield record(article)
            article = []
    if any(map(_WORD_COUNT.fullmatch, article)):
        yield record(article)


def record(paragraphs: list[str]) -> dict[str, Any]:
    accession = next(filter(None, map(ACCESSION.fullmatch, reversed(paragraphs))), None)
    paragraphs = [paragraph for paragraph in paragraphs if not ACCESSION.fullmatch(paragraph)]
    coded = _coded_parts(paragraphs)
    found = _coded_record(coded) if "HD" in coded and "PD" in coded else _plain_record(paragraphs)
    return found and found | {"id": accession and accession[1]}


def _coded_parts(paragraphs: list[str]) -> dict[str, list[str]]:
    parts: dict[str, list[str]] = {}
    code = ""
    for paragraph in paragraphs:
        if coded := _CODED.fullmatch(paragraph):
            code, paragraph = coded[1], coded[2]
        if paragraph:
            parts.setdefault(code, []).append(paragraph)
    return parts


def _coded_record(parts: dict[str, list[str]]) -> dict[str, Any]:
    names = {"HD": "title", "BY": "author", "SN": "source", "LA": "lang", "SE": "section"}
    found = {name: " ".join(parts.get(code, [])) for code, name in names.items()}
    text = "\n\n".join(parts.get("LP", []) + parts.get("TD", []))
    return found | {"text": text, "published": " ".join(parts["PD"][:1] + parts.get("ET", [])[:1])}


def _plain_record(paragraphs: list[str]) -> dict[str, Any]:
    """Section, headline and byline; length, date, time, source, codes, language and copyright; then the text."""
    counted = next((at for at, paragraph in enumerate(paragraphs) if _WORD_COUNT.fullmatch(paragraph)), None)
    if counted is None or len(paragraphs) < counted + 3:
        return {"text": "\n\n".join(paragraphs)} if paragraphs else {}
    day, *details = paragraphs[counted + 1 :]
    clock = details.pop(0) if _CLOCK.fullmatch(details[0]) and len(details) > 1 else ""
    opening = details[:10]
    notice = next((at for at, line in enumerate(opening) if at and _COPYRIGHT.search(line[:200])), None)
    languages = [at for at, line in enumerate(opening[:notice]) if at and line.istitle() and line.isalpha()]
    language = next((at for at in reversed(languages) if language_code(opening[at])), None)
    body = details[(notice or language or 0) + 1 :]
    if len(body) > 1 and len(body[-1]) < 80 and not re.search(r"[!?\"”»]$|(?<!Inc|Ltd|\.[A-Z]\w)(?<!Co)\.$", body[-1]):
        body.pop()  # The publisher's name.
    return {
        "title": _headline(paragraphs[max(0, counted - 3) : counted]),
        "text": "\n\n".join(body),
        "source": details[0],
        "lang": opening[language] if language else None,
        "published": f"{written_date(day) or day} {clock}".strip(),
    }


def _headline(lines: list[str]) -> str:
    """Of a section, a headline and a byline, only the headline is always there, and it is nearly always longest."""
    others = [line for line in lines[1:] if re.match(r"(?:By|Von|Door|Par|Por|Di) [A-Z]", line)]
    return max((line for line in lines if line not in others), key=len, default="")


def _xml_record(article: Any) -> dict[str, Any]:
    def words(*names: str) -> str:
        parts = [part for name in names for part in article.iterfind(f".//{{*}}{name}")]
        blocks = [block for part in parts for block in part.findall(".//{*}paragraph") or [part]]
        return "\n\n".join(filter(None, ("".join(block.itertext()).strip() for block in blocks)))

    day, clock = words("publicationDate"), words("publicationTime")
    return {
        "id": words("accessionNo"),
        "title": " ".join(words("headline").split()),
        "text": words("leadParagraph", "tailParagraphs"),
        "source": words("sourceName"),
        "lang": words("baseLanguage"),
        "author": words("byline"),
        "published": clock if "T" in clock and "-" in clock[:8] else f"{day} {clock}".strip(),
    }
