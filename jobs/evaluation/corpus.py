"""Labelled corpora: JSON Lines, plain or gzipped, one document a line."""

import gzip
import json
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from indexer.errors import CorefeedError

Span = tuple[int, int]


class CorpusError(CorefeedError):
    """A labelled corpus is missing or malformed."""


@dataclass(slots=True)
class GoldMention:
    """A labelled phrase and the chain it belongs to."""

    start: int
    end: int
    event: str
    # The pieces of a mention with gaps; empty when it is all of start:end.
    parts: list[Span] = field(default_factory=list)
    # The corpus's own optional labels, such as `type`, `realis` and `prominence`.
    labels: dict[str, Any] = field(default_factory=dict)


@dataclass(slots=True)
class GoldEntity:
    """A labelled participant, place or time."""

    start: int
    end: int
    type: str | None = None
    entity: str | None = None


@dataclass(slots=True, kw_only=True)
class Document:
    """One labelled text. Offsets are code points into `text`, end exclusive."""

    id: str
    text: str
    # Where the body starts, if `text` opens with a headline that is a field of its own.
    body_start: int = 0
    lang: str | None = None
    published: str | None = None
    topic: str | None = None
    story: str | None = None
    # None means that the whole text was annotated.
    annotated: list[Span] | None = None
    mentions: list[GoldMention] = field(default_factory=list)
    # Mentions outside `annotated`, where only selected events were marked.
    extra_mentions: list[GoldMention] = field(default_factory=list)
    entities: list[GoldEntity] = field(default_factory=list)
    # Every other field, such as `sentences`.
    extra: dict[str, Any] = field(default_factory=dict)

    def is_annotated(self, start: int, end: int) -> bool:
        """Whether the span touches a range in which every event was marked."""
        return self.annotated is None or any(start < last and first < end for first, last in self.annotated)


def read_corpus(path: Path | str) -> list[Document]:
    """Read a corpus whole, or raise a `CorpusError` that names the line at fault.

    A folder, a ZIP archive or an XML file is ECB+ in its original form; `FOLDER@train` keeps one standard split.
    """
    original = re.fullmatch(r"(.+)@(train|dev|test)", str(path)) if not Path(path).exists() else None
    if original or Path(path).is_dir() or Path(path).suffix.lower() in (".xml", ".zip"):
        from jobs.evaluation.ecb_xml import read_ecb

        return read_ecb(Path(original[1]), original[2]) if original else read_ecb(Path(path))
    documents: dict[str, Document] = {}
    for number, line in numbered_lines(Path(path)):
        try:
            document = _document(json.loads(line))
            if document.id in documents:
                raise ValueError(f"the id {document.id!r} is used twice")
        except json.JSONDecodeError as error:
            raise CorpusError(
                f"{path}, line {number}: not JSON ({error.msg}); a corpus has one document a line"
            ) from None
        except ValueError as error:
            raise CorpusError(f"{path}, line {number}: {error}") from None
        documents[document.id] = document
    if not documents:
        raise CorpusError(f"{path} holds no documents")
    return list(documents.values())


def numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as lines:
            yield from ((number, line) for number, line in enumerate(lines, 1) if line.strip())
    except UnicodeDecodeError:
        raise CorpusError(f"{path} is not UTF-8 text; a corpus is JSON Lines in UTF-8") from None
    except (OSError, EOFError, zlib.error) as error:
        raise CorpusError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from None


def _document(record: Any) -> Document:
    if not isinstance(record, dict):
        raise ValueError("a document must be a JSON object")
    text = record.pop("text", None)
    if not isinstance(text, str) or not text.strip():
        raise ValueError("the document has no `text`")
    identifier = _label(record.pop("id", None))
    if identifier is None:
        raise ValueError("the document has no `id`")
    if "mentions" not in record:
        raise ValueError("the document has no `mentions`, so this is not a labelled corpus")
    ranges = record.pop("annotated", None)
    return Document(
        id=identifier,
        text=text,
        lang=_label(record.pop("lang", None)),
        published=_date(record.pop("published", None)),
        topic=_label(record.pop("topic", None)),
        story=_label(record.pop("story", None)),
        annotated=None if ranges is None else _spans(ranges, text, "annotated"),
        mentions=[_mention(item, text) for item in _objects(record, "mentions")],
        extra_mentions=[_mention(item, text) for item in _objects(record, "extra_mentions")],
        entities=[_entity(item, text) for item in _objects(record, "entities")],
        extra=record,
    )


def _label(value: Any) -> str | None:
    return None if value is None or value == "" else str(value)


def _date(value: Any) -> str | None:
    published = _label(value)
    if published is not None:
        try:
            datetime.fromisoformat(published)
        except ValueError:
            raise ValueError(f"`published` must be an ISO date such as 2026-03-02, not {published!r}") from None
    return published


def _objects(record: dict[str, Any], name: str) -> list[dict[str, Any]]:
    items = record.pop(name, None) or []
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise ValueError(f"`{name}` must be a list of objects")
    return items


def _span(start: Any, end: Any, text: str, name: str) -> Span:
    if type(start) is not int or type(end) is not int:
        raise ValueError(f"`{name}` needs whole numbers for start and end, not {start!r} and {end!r}")
    if not 0 <= start < end <= len(text):
        raise ValueError(f"`{name}` has the span {start}:{end}, which is not within the text's {len(text)} characters")
    return start, end


def _spans(pairs: Any, text: str, name: str) -> list[Span]:
    if not isinstance(pairs, list) or not all(isinstance(pair, list) and len(pair) == 2 for pair in pairs):
        raise ValueError(f"`{name}` must be a list of [start, end] pairs")
    return [_span(start, end, text, name) for start, end in pairs]


def _mention(item: dict[str, Any], text: str) -> GoldMention:
    start, end = _span(item.pop("start", None), item.pop("end", None), text, "mentions")
    event = _label(item.pop("event", None))
    if event is None:
        raise ValueError(f"the mention {text[start:end]!r} has no `event`")
    return GoldMention(start, end, event, _spans(item.pop("parts", None) or [], text, "parts"), item)


def _entity(item: dict[str, Any], text: str) -> GoldEntity:
    start, end = _span(item.get("start"), item.get("end"), text, "entities")
    return GoldEntity(start, end, _label(item.get("type")), _label(item.get("entity")))
