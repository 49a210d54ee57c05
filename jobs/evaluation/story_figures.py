"""B³ of `articles.story_id` against the labelled stories: `python -m jobs.evaluation.story_figures DATA [SET…]`.

DATA holds news/gunviolence.jsonl.gz, news/basil.jsonl.gz and corpora/gvc/train.jsonl.gz. The sets are `basil` and
`gunviolence`; of the latter, only the held-out incidents are indexed and scored.
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from indexer.index import Index
from jobs.evaluation.metrics import score_labels
from jobs.evaluation.story_split import Record, read_news, split_incidents

SETS = ("basil", "gunviolence")


def labelled_articles(data: Path, name: str) -> list[Record]:
    if name == "basil":
        return read_news(data / "news/basil.jsonl.gz")
    articles, parts = split_incidents(data)
    return [article for article in articles if parts[article["story"]] == "test"]


def story_figures(articles: list[Record]) -> Iterator[tuple[str, int, tuple[float, float, float]]]:
    """The stage, the number of articles scored, and B³ recall, precision and F1."""
    gold = {article["id"]: article["story"] for article in articles}
    with TemporaryDirectory() as folder, Index(Path(folder) / "stories.duckdb", workers=0) as index:
        index.add([{name: value for name, value in article.items() if name != "story"} for article in articles])
        for stage in ("streamed", "reclustered"):
            if stage == "reclustered":
                index.recluster()
            found = index.sql("SELECT external_id, story_id FROM articles")
            key = np.unique([gold[name] for name in found["external_id"].to_pylist()], return_inverse=True)[1]
            yield stage, len(found), score_labels(key, found["story_id"].to_numpy()).b3


def main(data: Path, names: list[str]) -> None:
    for name in names:
        for stage, count, (recall, precision, f1) in story_figures(labelled_articles(data, name)):
            scores = f"recall {100 * recall:.1f}, precision {100 * precision:.1f}, F1 {100 * f1:.1f}"
            print(f"{name}, {stage}, {count:,} articles: {scores}", flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(SETS):
        sys.exit(__doc__)
    main(Path(sys.argv[1]), sys.argv[2:] or list(SETS))
