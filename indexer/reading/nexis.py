"""The two layouts of LexisNexis downloads, read from their paragraphs: the classic one and Nexis Uni's."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from indexer.reading.dates import parse_date

SEPARATOR = re.compile(
    r"(?:FOCUS - )?\d+ (?:of|van|de|von) \d+ DO[CK]UMENT(?:S|EN|E|OS)?|Do[ck]umento? \d+ (?:von|van|de|sur|of|di) \d+",
    re.IGNORECASE,
)
END_OF_DOCUMENT = re.compile(r"End of Document|Einde van (?:het )?document|Ende des Dokuments|Fin du document", re.I)

# Only known labels count, since transcripts and wire copy open paragraphs with capitals and a colon too.
_LABELS = {
    "title": "HEADLINE TITLE KOP TITEL TITRE ÜBERSCHRIFT",
    "body": "BODY TEXT TEKST TEXTE ARTICLE TEXTE-ARTICLE",
    "author": "BYLINE AUTHOR AUTEUR AUTOR SIGNATURE NAME",
    "section": "SECTION SECTIE RUBRIEK RUBRIK RUBRIQUE",
    "length": "LENGTH LENGTE LÄNGE LAENGE LONGUEUR",
    "dateline": "DATELINE ORTSZEILE ORIGINE-DEPECHE",
    "highlight": "HIGHLIGHT CHAPEAU ENCART ABSTRACT",
    "details": "SHOW GUESTS ANCHORS REPORTERS BIO SOURCE EDITION SERIES",
}
# These come after the text.
_CLOSING_LABELS = {
    "lang": "LANGUAGE TAAL SPRACHE LANGUE",
    "load_date": "LOAD-DATE UPDATE DATE-CHARGEMENT LAADDATUM",
    "url": "URL",
    "graphic": "GRAPHIC GRAFIK GRAPHIQUE ILLUSTRATIE",
    "publication_type": "PUBLICATION-TYPE PUB-TYPE TYPE-PUBLICATION DOCUMENT-TYPE",
    "subject": "SUBJECT PUB-SUBJECT COMPANY ORGANIZATION INDUSTRY PERSON GEOGRAPHIC COUNTRY STATE CITY TICKER",
    "journal_code": "JOURNAL-CODE CODE-REVUE ZEITUNGS-CODE TRANSCRIPT",
    "correction": "CORRECTION CORRECTION-DATE",
}
_FIELD_OF = {label: name for name, labels in (_LABELS | _CLOSING_LABELS).items() for label in labels.split()}
_LABELLED = re.compile(r"\s*([^\W\d][\w-]+) ?:\s*(.*)", re.DOTALL)
_COPYRIGHT = re.compile(r"\s*(?:Copyright\b.{0,12}\d{4}|©|\(c\) \d{4}|All Rights Reserved)", re.IGNORECASE)
_NOTICE = re.compile(r"Copyright|©|Reserved", re.IGNORECASE)
_SEASON = re.compile(r"(?:Spring|Summer|Fall|Autumn|Winter),? (\d{4})")
_WORD_COUNT = re.compile(r"\s*\d+\s+(?:words|woorden|Wörter|mots)")
_DAY = re.compile(
    r"(?:[^\W\d]+,? )?(?P<day>\d\d?(?:\.|er)? (?:de )?[^\W\d]+\.?,? (?:de )?\d{4}|[^\W\d]+\.?(?: \d\d?)?, ?\d{4}"
    r"|[^\W\d]+(?: \d\d?)? \d{4})(?!\d)"
)
_TIME = re.compile(r"\b\d\d?:\d\d(?: ?[AP]M)?(?: (?:[A-Z]{2,5}\b|Central European Time|Eastern Time))?")
_UNI_BODY = ("Body", "Tekst", "Text", "Texte", "Corps")
_UNI_CLOSING = ("Classification", "Classificatie", "Klassifizierung", "Graphic", "Grafik", "Notes", "Correction")
_MASTHEAD_PARAGRAPHS = 7


def classic_records(paragraphs: Iterable[str]) -> Iterator[dict[str, Any]]:
    """Documents that each open with "3 of 10 DOCUMENTS". One that holds no article gives an empty record."""
    document: list[str] | None = None
    for paragraph in paragraphs:
        if SEPARATOR.fullmatch(paragraph.strip()):
            if document is not None:
                yield _classic_record(document)
            document = []
        elif document is not None:
            document.append(paragraph)
    if document is not None:
        yield _classic_record(document)


def uni_records(paragraphs: Iterable[str]) -> Iterator[dict[str, Any]]:
    """Documents that each close with "End of Document"."""
    document: list[str] = []
    for paragraph in paragraphs:
        if END_OF_DOCUMENT.fullmatch(paragraph):
            yield _uni_record(document)
            document = []
        else:
            document.append(paragraph)
    if any(paragraph in _UNI_BODY for paragraph in document):
        yield _uni_record(document)


def written_date(paragraph: str) -> str | None:
    """The date and time that open a line of this paragraph, without the weekday and the edition."""
    for line in paragraph.splitlines() if len(paragraph) < 400 else []:
        if season := _SEASON.fullmatch(line.strip()):
            return season[1]
        if day := _DAY.match(" ".join(line.split())):
            with suppress(ValueError):
                clock = _TIME.search(paragraph) if parse_date(day["day"])[1] == "day" else None
                return f"{day['day']} {clock[0]}" if clock else day["day"]
    return None


def _classic_record(paragraphs: list[str]) -> dict[str, Any]:
    record: dict[str, Any] = {}
    opening = paragraphs[:_MASTHEAD_PARAGRAPHS]
    fields = [_field(paragraph)[0] for paragraph in opening]
    front = opening[: next((at for at, name in enumerate(fields) if name not in (None, "details")), len(opening))]
    dated = _date_place(front)
    names = [paragraph for paragraph in front[:dated] if not _COPYRIGHT.match(paragraph)]
    if not names and dated is None:
        return {}
    # Some publications are named only below their copyright or above their date.
    lines = [line for paragraph in names[:1] or front[: (dated or 0) + 1] for line in paragraph.strip().splitlines()]
    record["source"] = next((line for line in lines if not (_NOTICE.search(line) or written_date(line))), None)
    masthead_end = front.index(names[0]) + 1 if dated is None else dated + 1
    record["published"] = None if dated is None else written_date(front[dated])

    headline = None
    for paragraph in names[1:] if dated is not None else []:
        if paragraph.lstrip().startswith("http"):
            record["url"] = "".join(paragraph.split())
        elif not _is_centred(paragraph):
            headline = paragraph
    while masthead_end < len(front) and (_is_centred(front[masthead_end]) or _COPYRIGHT.match(front[masthead_end])):
        masthead_end += 1
    is_labelled = any(_field(paragraph)[0] == "title" for paragraph in paragraphs[:12])
    if not headline and not is_labelled and masthead_end < len(front) and len(front[masthead_end]) < 400:
        headline = front[masthead_end]
        masthead_end += 1

    record["text"] = "\n\n".join(_classic_body(paragraphs[masthead_end:], record))
    title, _, subtitle = (headline or record.get("title") or "").strip().partition(";\n")
    return record | {"title": _unwrap(title).rstrip(";"), "subtitle": _unwrap(subtitle)}


def _date_place(paragraphs: list[str]) -> int | None:
    """A full date if there is one: a headline such as "May 2003 was the warmest" only looks like a month."""
    dates = {at: day for at, paragraph in enumerate(paragraphs) if (day := written_date(paragraph))}
    return next((at for at, day in dates.items() if len(re.findall(r"\d+", day)) > 1), next(iter(dates), None))


def _classic_body(paragraphs: list[str], record: dict[str, Any]) -> Iterator[str]:
    """Yield the text's paragraphs, and move the labelled ones into the record."""
    is_open, awaited = True, None
    for place, paragraph in enumerate(paragraphs, 1):
        name, value = _field(paragraph)
        if name == "body":
            is_open, awaited = True, None
            if value:
                yield _unwrap(value)
        elif name == "load_date" and not written_date(value) and value[:1].isalpha():
            # German downloads label the load date UPDATE, which also opens paragraphs of English news.
            yield _unwrap(paragraph)
        elif name:
            record.setdefault(name, value if name == "title" else _unwrap(value))
            is_open, awaited = is_open and name not in _CLOSING_LABELS, None if value else name
        elif awaited:
            record[awaited], awaited = _unwrap(paragraph), None
        elif place >= len(paragraphs) - 1 and _COPYRIGHT.match(paragraph):
            return
        elif is_open and not _WORD_COUNT.fullmatch(paragraph):
            yield _unwrap(paragraph)


def _uni_record(paragraphs: list[str]) -> dict[str, Any]:
    body_at = next((at for at, paragraph in enumerate(paragraphs) if paragraph in _UNI_BODY), len(paragraphs))
    # The first document follows the list of contents, so its heading is found from the text backwards.
    head = paragraphs[max(0, body_at - 14) : body_at] if body_at < len(paragraphs) else paragraphs
    labelled_at = next((at for at, line in enumerate(head) if _field(line, any_case=True)[0] == "length"), len(head))
    backwards = _date_place(head[:labelled_at][::-1])
    if backwards is None:
        dated = next((at for at, line in enumerate(head) if _COPYRIGHT.match(line)), min(2, len(head)))
    else:
        dated = labelled_at - 1 - backwards
    title, source = ["", "", *head[:dated]][-2:]
    record = {"title": _unwrap(title), "source": source, "published": written_date("".join(head[dated : dated + 1]))}

    body = paragraphs[body_at + 1 :]
    ends = (at for at, line in enumerate(body) if line in _UNI_CLOSING or line.lower().startswith("load-date:"))
    end = next(ends, len(body))
    for paragraph in head[dated:] + body[end:]:
        name, value = _field(paragraph, any_case=True)
        if name:
            record.setdefault(name, _unwrap(value))
    record.pop("body", None)
    return record | {"text": "\n\n".join(body[:end])} if paragraphs else {}


def _field(paragraph: str, *, any_case: bool = False) -> tuple[str | None, str]:
    labelled = _LABELLED.fullmatch(paragraph)
    if not labelled:
        return None, ""
    return _FIELD_OF.get(labelled[1].upper() if any_case else labelled[1]), labelled[2].strip()


def _is_centred(paragraph: str) -> bool:
    return any(line.startswith(" " * 6) for line in paragraph.splitlines())


def _unwrap(paragraph: str) -> str:
    return " ".join(paragraph.split())
