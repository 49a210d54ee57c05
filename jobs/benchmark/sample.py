"""The articles that a benchmark runs on."""

import json
from dataclasses import asdict, dataclass
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import cast

from indexer.article import Article
from indexer.batches import Draft
from indexer.errors import CorefeedError
from indexer.reading import read_sources

_FIELDS = ("id", "url", "source", "lang", "published", "title", "text", "mentions")


@dataclass(slots=True, frozen=True)
class Sample:
    """A file's first articles and those that follow them, as JSON Lines."""

    first: Path
    following: Path

    @classmethod
    def of(cls, source: Path, folder: Path, count: int, more: int) -> "Sample":
        """A file too short for both keeps its last third to follow."""
        articles = list(islice((found for found in read_sources([source]) if isinstance(found, Article)), count + more))
        if len(articles) < 3:
            raise CorefeedError(f"{source} has too few articles to time: {len(articles)}")
        split = min(count, len(articles) - min(more, len(articles) // 3))
        return cls(
            write_articles(articles[:split], folder / "first.jsonl"),
            write_articles(articles[split:], folder / "following.jsonl"),
        )


def read_articles(path: Path) -> list[Article]:
    return [found for found in read_sources([path]) if isinstance(found, Article)]


def read_drafts(path: Path, first_id: int) -> list[Draft]:
    return [
        Draft(article_id, found.title or "", found.text or "", found.lang, cast(datetime | None, found.published))
        for article_id, found in enumerate(read_articles(path), first_id)
    ]


def write_articles(articles: list[Article], path: Path) -> Path:
    with path.open("w", encoding="utf-8") as lines:
        for fields in map(asdict, articles):
            kept = {name: fields[name] for name in _FIELDS if fields[name] is not None}
            print(json.dumps(kept, ensure_ascii=False, default=str), file=lines)
    return path
