"""A corpus as the articles a user would ingest: no labels, and nothing to learn from ids or order."""

import random
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from indexer.article import Article
from indexer.errors import UsageError
from indexer.reading import read_sources
from indexer.reading.dates import parse_date
from jobs.evaluation.corpus import Document

Order = Literal["date", "newest", "shuffled"]


def choose_order(documents: Sequence[Document], asked: Order | None) -> Order:
    undated = sum(document.published is None for document in documents)
    if undated and asked in ("date", "newest"):
        raise UsageError(f"--order {asked} needs dates, and {undated} of the {len(documents)} documents have none")
    return asked or ("shuffled" if undated else "date")


def blind_stream(
    documents: Sequence[Document], distractors: Sequence[Article], *, order: Order, raw: bool, seed: int
) -> tuple[list[Article], dict[str, int]]:
    """The articles to add, and for each id that stands for a document, its place in `documents`."""
    chance = random.Random(seed)
    places = list(range(len(documents)))
    # Also before sorting, since a corpus lists the documents of one day by story.
    chance.shuffle(places)
    if order != "shuffled":
        places.sort(key=lambda place: parse_date(documents[place].published)[0], reverse=order == "newest")
    length = len(places) + len(distractors)
    place_at = dict(zip(sorted(chance.sample(range(length), len(places))), places, strict=True))
    others = iter(chance.sample(distractors, len(distractors)))
    articles = []
    for slot in range(length):
        if slot in place_at:
            articles.append(_article(documents[place_at[slot]], str(slot), raw))
        else:
            other = next(others)
            articles.append(Article(id=str(slot), title=other.title, text=other.text, lang=other.lang))
    return articles, {str(slot): place for slot, place in place_at.items()}


def sample_distractors(sources: Sequence[Path], count: int | None, documents: Sequence[Document]) -> list[Article]:
    """The same `count` articles every time, leaving out copies of the corpus's own documents."""
    own_ids, own_endings = {document.id for document in documents}, {_ending(document.text) for document in documents}
    chosen: list[Article] = []
    chance, seen = random.Random(0), 0
    for article in read_sources(sources):
        if not isinstance(article, Article) or _ending(article.text or "") in own_endings:
            continue
        # Short ids are row numbers, which any two files share.
        if article.id in own_ids and len(article.id) > 8:
            continue
        seen += 1
        if count is None or len(chosen) < count:
            chosen.append(article)
        elif (slot := chance.randrange(seen)) < count:
            chosen[slot] = article
    if count is not None and seen < count:
        raise UsageError(f"--distractor-count is {count:,}, but --distractors gives only {seen:,} articles")
    return chosen


def _article(document: Document, identifier: str, raw: bool) -> Article:
    spans = sorted({(mention.start, mention.end) for mention in document.mentions})
    mentions = None if raw else [{"start": start, "end": end} for start, end in spans]
    return Article(
        id=identifier, text=document.text, lang=document.lang, published=document.published, mentions=mentions
    )


def _ending(text: str) -> str:
    """Corpora put the headline before the text and space it differently, but they end alike."""
    return "".join(text[-600:].split())[-200:]
