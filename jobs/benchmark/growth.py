"""What it costs to add articles to an index that is already there."""

from dataclasses import dataclass
from pathlib import Path

from indexer import Index
from jobs.benchmark.sample import read_articles
from jobs.benchmark.stages import Ledger, one_step_at_a_time
from jobs.benchmark.timing import Seconds, peak_bytes, stopwatch


@dataclass(slots=True, frozen=True)
class Growth:
    per_article: Seconds
    stages: dict[str, Seconds]
    peak_bytes: int


def growth(path: Path, following: Path) -> Growth:
    """One step at a time, so that the stages can be told apart. The first article pays for loading."""
    first, *articles = read_articles(following)
    ledger = Ledger()
    with one_step_at_a_time(), Index(path, workers=0, device="cpu") as index:
        index.add(first)
        with stopwatch() as seconds, ledger.recording():
            index.add(articles)
    count = max(len(articles), 1)
    return Growth(seconds / count, {name: spent / count for name, spent in ledger.seconds.items()}, peak_bytes())
