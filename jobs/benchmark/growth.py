"""What it costs to keep an index going that is already there."""

from dataclasses import dataclass
from pathlib import Path

from indexer import Index
from jobs.benchmark.sample import read_articles
from jobs.benchmark.stages import Ledger, one_step_at_a_time
from jobs.benchmark.timing import Seconds, peak_bytes, stopwatch

NEW_ARTICLES = 50


@dataclass(slots=True, frozen=True)
class Growth:
    recluster: Seconds
    per_article: Seconds
    stages: dict[str, Seconds]
    peak_bytes: int


def growth(path: Path, following: Path) -> Growth:
    """As in a service, everything is loaded before it is timed. One step at a time tells the stages apart."""
    first, *articles = read_articles(following)
    few = min(NEW_ARTICLES, len(articles) // 2)
    new, later, ledger = articles[:few], articles[few:], Ledger()
    with one_step_at_a_time(), Index(path, workers=0, device="cpu") as index:
        index.add(first)
        index.recluster()
        index.add(new)
        with stopwatch() as recluster:
            index.recluster()
        with stopwatch() as seconds, ledger.recording():
            index.add(later)
    count = max(len(later), 1)
    stages = {name: spent / count for name, spent in ledger.seconds.items()}
    return Growth(recluster, seconds / count, stages, peak_bytes())
