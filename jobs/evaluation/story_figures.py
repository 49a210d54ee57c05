"""B³ of `articles.story_id` against the labelled stories: `python -m jobs.evaluation.story_figures DATA [SET[:FORM]…]`.

DATA holds news/gunviolence.jsonl.gz, news/basil.jsonl.gz and corpora/gvc/train.jsonl.gz. The sets are `basil` and
`gunviolence`; of the latter, only the held-out incidents are indexed and scored. The forms are `whole`, `teaser` and
`headline`.
"""

import sys
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from indexer.index import Index
from jobs.evaluation import tf_idf
from jobs.evaluation.metrics import score_labels
from jobs.evaluation.short_forms import FORMS, shortened
from jobs.evaluation.story_split import Record, held_out_incidents, read_news

SETS = ("basil", "gunviolence")
Figures = tuple[float, float, float]  # B³ recall, precision and F1


def labelled_articles(data: Path, name: str, form: str) -> list[Record]:
    articles = read_news(data / "news/basil.jsonl.gz") if name == "basil" else held_out_incidents(data)
    for article in articles:
        article["title"], article["text"] = shortened(article["title"] or "", article["text"], form)
    return articles


def story_figures(articles: list[Record]) -> Iterator[tuple[str, int, Figures]]:
    """Each stage, with the number of articles scored."""
    gold = {article["id"]: article["story"] for article in articles}
    with TemporaryDirectory() as folder, Index(Path(folder) / "stories.duckdb", workers=0) as index:
        index.add([{name: value for name, value in article.items() if name != "story"} for article in articles])
        for stage in ("streamed", "reclustered"):
            if stage == "reclustered":
                index.recluster(graph=False)  # the graph step is about events alone
            found = index.sql("SELECT external_id, story_id FROM articles")
            key = np.unique([gold[name] for name in found["external_id"].to_pylist()], return_inverse=True)[1]
            yield stage, len(found), score_labels(key, found["story_id"].to_numpy()).b3


def baseline(articles: list[Record]) -> Figures:
    """At the cut that is best for these very articles."""
    key = np.unique([article["story"] for article in articles], return_inverse=True)[1]
    days = np.array([date.fromisoformat(article["published"][:10]).toordinal() for article in articles])
    groupings = tf_idf.groupings([f"{article['title']} {article['text']}" for article in articles], days)
    return max((score_labels(key, labels).b3 for labels in groupings), key=lambda figures: figures[2])


def main(data: Path, chosen: list[str]) -> None:
    for name, _, form in (wanted.partition(":") for wanted in chosen):
        articles = labelled_articles(data, name, form or "whole")
        for stage, count, figures in (*story_figures(articles), ("tf-idf", len(articles), baseline(articles))):
            scores = "recall {:.1f}, precision {:.1f}, F1 {:.1f}".format(*100 * np.array(figures))
            print(f"{name}, {form or 'whole'}, {stage}, {count:,} articles: {scores}", flush=True)


if __name__ == "__main__":
    everything = [f"{name}:{form}" for name in SETS for form in FORMS]
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= {*SETS, *everything}:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), sys.argv[2:] or everything)
