"""Stand-off labels on a period of real news. docs/evaluation.md has the format."""

import json
from datetime import date
from functools import lru_cache
from pathlib import Path
from typing import Any

from jobs.evaluation.corpus import CorpusError, Document, GoldMention, numbered_lines

_SPAN_LISTS = ("who", "where", "when")


def is_labelled_stream(path: Path) -> bool:
    if not path.is_file() or path.suffix.lower() in (".xml", ".zip"):
        return False
    _, first = next(numbered_lines(path), (0, ""))
    return '"news"' in first and '"text"' not in first


def read_stream(paths: list[Path], news: Path | None = None) -> list[Document]:
    """Every article of the period, in the news file's order, with the labels of all these files.

    The files name events alike, but a line with a `scope` can be compared only with the others of that scope.
    The news file is looked for in `news`, or else beside the labels and in the folder `news` beside theirs.
    """
    documents: dict[str, Document] = {}
    for file, path in enumerate(paths):
        for count, (number, line) in enumerate(numbered_lines(path)):
            try:
                row = json.loads(line)
                if count:
                    _add_label(documents, row, file)
                elif not documents:
                    documents = _period(_news_file(row["news"], path, news), row)
            except json.JSONDecodeError as error:
                raise CorpusError(f"{path}, line {number}: not JSON ({error.msg})") from None
            except KeyError as error:
                raise CorpusError(f"{path}, line {number}: {error} is missing") from None
            except (TypeError, ValueError) as error:
                raise CorpusError(f"{path}, line {number}: {error}") from None
    return list(documents.values())


def _news_file(name: str, labels: Path, news: Path | None) -> Path:
    beside = labels.resolve().parent
    folders = [news] if news else [beside, beside.parent / "news"]
    for folder in folders:
        if (folder / name).is_file():
            return folder / name
    raise CorpusError(f"{labels} labels {name}, which is not in {folders[0]}; name its folder with --news")


@lru_cache(maxsize=1)
def _records(path: Path) -> list[dict[str, Any]]:
    records = []
    for number, line in numbered_lines(path):
        try:
            record = json.loads(line)
            records.append(record | {"id": str(record["id"]), "text": record["text"] or ""})
        except (KeyError, TypeError, ValueError):
            raise CorpusError(f"{path}, line {number}: not a JSON object with an `id` and a `text`") from None
    return records


def _period(path: Path, period: dict[str, Any]) -> dict[str, Document]:
    documents = {}
    first, last = (date.fromisoformat(period[end]).isoformat() for end in ("from", "to"))
    for record in _records(path):
        if first <= (record.get("published") or "")[:10] <= last:
            documents[record["id"]] = document_of(record)
    return documents


def document_of(record: dict[str, Any]) -> Document:
    """An article of a news file, with none of its words labelled."""
    heading = f"{record['title']}\n" if record.get("title") else ""
    return Document(
        id=record["id"],
        text=heading + record["text"],
        body_start=len(heading),
        lang=record.get("lang"),
        published=record["published"],
        story=record.get("story"),
        annotated=[],
        extra={"source": record.get("source"), "url": record.get("url")},
    )


def _add_label(documents: dict[str, Document], row: dict[str, Any], file: int) -> None:
    if not (document := documents.get(str(row["id"]))):
        raise ValueError(f"the news of the period has no article {row['id']!r}")
    if (field := row.get("field") or "text") not in ("title", "text"):
        raise ValueError(f"`field` must be title or text, not {field!r}")
    if type(row["start"]) is not int or type(row["end"]) is not int:
        raise ValueError(f"`start` and `end` must be whole numbers, not {row['start']!r} and {row['end']!r}")
    shift, limit = (0, document.body_start) if field == "title" else (document.body_start, len(document.text))
    start, end = row["start"] + shift, row["end"] + shift
    if not shift <= start < end <= limit:
        raise ValueError(f"the span {row['start']}:{row['end']} is not within the article's {field}")
    if row.get("phrase", phrase := document.text[start:end]) != phrase:
        raise ValueError(f"the span {row['start']}:{row['end']} of the {field} is {phrase!r}, not {row['phrase']!r}")
    if "event" not in row:
        document.annotated = [*(document.annotated or []), (start, end)]
        if row.get("particular"):
            document.mentions.append(GoldMention(start, end, f"{document.id}@{start}", labels={"unlinked": True}))
        return
    labels: dict[str, Any] = {name: row[name] for name in ("prominence", "future") if name in row}
    labels |= {name: [(a + shift, b + shift) for a, b in row[name]] for name in _SPAN_LISTS if name in row}
    labels |= {"scope": row.get("scope", ""), "file": file, "unnamed": row["event"] is None}
    document.mentions.append(GoldMention(start, end, row["event"] or f"{document.id}@{start}", labels=labels))
