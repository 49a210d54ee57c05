"""Puts the whole period of a labelled stream through a temporary index, from raw text, and scores each stage."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Any

from indexer.article import Article
from indexer.index import Index
from jobs.evaluation.alignment import Found
from jobs.evaluation.corpus import Document, GoldMention
from jobs.evaluation.mistakes import Placed, worst_of
from jobs.evaluation.report import percent
from jobs.evaluation.runs import Protocol, indexed_stages
from jobs.evaluation.stream_scores import event_scores, gold_event, stream_score

_MENTIONS_OF_ARTICLES = """
    SELECT external_id, field, start_char, end_char, event_id, mention_id, sentence, sentence_start
    FROM mentions JOIN articles USING (article_id)
    WHERE external_id IN (SELECT unnest(?::VARCHAR[])) ORDER BY start_char
"""
_TOTALS = "SELECT (SELECT count(*) FROM articles) AS articles, (SELECT count(*) FROM mentions) AS mentions"


def stream_figures(
    documents: Sequence[Document],
    protocol: Protocol,
    mistakes: int = 0,
    open_index: Callable[[Path], Index] = Index,
    progress: Callable[[float, str], None] = lambda share, note: None,
) -> list[dict[str, Any]]:
    """A row for each stage, in percent, with this many of the worst mistakes of each kind."""
    with closing(indexed_stages(list(map(_article, documents)), protocol, open_index, progress)) as indexed:
        return [{"stage": stage} | _figures(index, documents, mistakes) for stage, index in indexed]


def _figures(index: Index, documents: Sequence[Document], mistakes: int) -> dict[str, Any]:
    words = list(_labelled_words(index, documents))
    gold = [gold_event(label) for _, label, _ in words]
    found = [mention.event_id if mention else None for _, _, mention in words]
    (totals,) = index.sql(_TOTALS).to_pylist()
    figures = {"articles": totals["articles"], "words": len(words), "events": len(event_scores(gold, found))}
    figures |= {name: percent(share) for name, share in stream_score(gold, found)._asdict().items()}
    figures["words_found"] = percent(1 - found.count(None) / len(found))
    figures["mentions_per_article"] = round(totals["mentions"] / max(totals["articles"], 1), 2)
    if mistakes:
        placed = [Placed(gold_event(label), mention, document.id) for document, label, mention in words if mention]
        figures["mistakes"] = [asdict(mistake) for mistake in worst_of(placed, mistakes)]
    return figures


def _labelled_words(
    index: Index, documents: Sequence[Document]
) -> Iterator[tuple[Document, GoldMention, Found | None]]:
    """Each label, with the first stored mention that overlaps it."""
    stored = defaultdict(list)
    for row in index.sql(_MENTIONS_OF_ARTICLES, [[one.id for one in documents if one.mentions]]).to_pylist():
        stored[row.pop("external_id"), row.pop("field")].append(
            Found(row.pop("start_char"), row.pop("end_char"), **row)
        )
    for document in documents:
        for label in document.mentions:
            field, shift = ("title", 0) if label.start < document.body_start else ("text", document.body_start)
            start, end = label.start - shift, label.end - shift
            overlapping = (found for found in stored[document.id, field] if found.start < end and start < found.end)
            yield document, label, next(overlapping, None)


def _article(document: Document) -> Article:
    return Article(
        id=document.id,
        title=document.text[: document.body_start].removesuffix("\n") or None,
        text=document.text[document.body_start :],
        lang=document.lang,
        published=document.published,
        source=document.extra["source"],
        url=document.extra["url"],
    )
