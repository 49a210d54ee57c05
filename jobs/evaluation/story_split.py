"""Which gun-violence incidents may be tuned on, and which are held out for the story figure."""

import gzip
import json
from pathlib import Path
from typing import Any

Record = dict[str, Any]

# Whole months, so that an incident is tuned on together with the look-alikes of its own week.
_DEV_MONTHS = (2, 6, 10)
# The story model also needs a crowded stream to learn from.
_BUSY_MONTHS = ("2016-03", "2016-04", "2016-05", "2016-07")


def read_news(path: Path) -> list[Record]:
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def split_incidents(data: Path) -> tuple[list[Record], dict[str, str]]:
    """The articles, and each incident's part: `train` (the model saw it), `dev` or `test`."""
    articles = read_news(data / "news/gunviolence.jsonl.gz")
    trained_on = {document["id"] for document in read_news(data / "corpora/gvc/train.jsonl.gz")}
    parts: dict[str, str] = {}
    for article in articles:  # oldest first
        parts.setdefault(article["story"], "dev" if int(article["published"][5:7]) in _DEV_MONTHS else "test")
    return articles, parts | {article["story"]: "train" for article in articles if article["id"] in trained_on}


def openings(articles: list[Record]) -> dict[str, str]:
    """The month in which each incident was first reported. The articles are oldest first."""
    return {article["story"]: article["published"][:7] for article in reversed(articles)}


def may_teach(month: str) -> bool:
    """Whether the story model may use the incidents of this month. The last quarter of 2016 is kept for testing."""
    return (int(month[5:]) in _DEV_MONTHS or month in _BUSY_MONTHS) and month != "2016-10"


def held_out_incidents(data: Path) -> list[Record]:
    """The articles of the test incidents that the story model has not learned from."""
    articles, parts = split_incidents(data)
    opened = openings(articles)
    return [one for one in articles if parts[one["story"]] == "test" and not may_teach(opened[one["story"]])]
