"""Which gun-violence incidents may be tuned on, and which are held out for the story figure."""

import gzip
import json
from pathlib import Path
from typing import Any

Record = dict[str, Any]

# Whole months, so that an incident is tuned on together with the look-alikes of its own week.
_DEV_MONTHS = (2, 6, 10)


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
