"""Times each analysts' view, and the stories' share of a commit, on a large index.

    make soak-analysis ARGS="articles.jsonl --mentions 1000000"

The file's first articles are indexed once and their rows copied, as in scale.py. The copies keep their dates, so
every period is far busier than it would be in a real index of this size.
"""

import argparse
import pickle
import time
from itertools import islice
from pathlib import Path

import numpy as np

from indexer import Index
from indexer.article import Article
from indexer.ingest import commit
from indexer.ingest.admission import chunked
from indexer.reading import read_sources
from storage.store import remove_database
from tests.rows import column, value
from tests.soak import scale
from tests.soak.scale import timed


def build(index, workspace, options):
    scale.ID_COLUMNS["story"] = ["story_id", "first_story_id"]
    scale.ID_COLUMNS["article"] = sorted({*scale.ID_COLUMNS["article"], "title_article_id"})
    scale.COPIED = " ".join({*scale.COPIED.split(), "story_members"})
    articles = (found for found in read_sources([options.file]) if isinstance(found, Article))
    work = scale.record(workspace, chunked(islice(articles, options.articles)))
    options.db.with_suffix(".pickle").write_bytes(pickle.dumps(work))
    scale.grow(workspace.store, round(options.mentions / index.status()["mentions"]))


def time_views(index, word):
    story = timed("stories", index.stories)[0]["story_id"][0].as_py()
    event = timed("events", index.events)[0]["event_id"][0].as_py()
    first, *_, last = column(index, "SELECT mention_id FROM mentions WHERE event_id = ? ORDER BY 1", event)
    name = value(index, "SELECT mode(name) FROM entities WHERE role = 'participant'")
    index.why(first, last)
    for label, view in {
        "trending": index.trending,
        "stories WORD": lambda: index.stories(word),
        "events WORD": lambda: index.events(word),
        "events, three words": lambda: index.events(f"{word} (price OR market)"),
        "events --participant": lambda: index.events(participant=name),
        "one story": lambda: index.story(story, article_limit=300),
        "one event": lambda: index.event(event, mention_limit=200),
        "one article": lambda: index.article(1),
        "coverage": lambda: index.coverage(event),
        "link graph": lambda: index.link_graph(event),
        "history": lambda: index.history(event),
        "why": lambda: index.why(first, last),
        "SQL: top events": lambda: index.sql("FROM top_events ORDER BY articles DESC LIMIT 20"),
        "SQL: top stories": lambda: index.sql("FROM stories ORDER BY articles DESC LIMIT 20"),
    }.items():
        timed(label, view)
    correction = timed("split", lambda: index.split([last]), 1)[0]
    timed("undo", lambda: index.undo(correction["correction_id"]), 1)


def time_commits(index, workspace, work):
    spent = dict.fromkeys(("place_in_stories", "raise_alerts"), 0.0)

    def metered(name, step):
        def run(*arguments):
            started = time.process_time()
            step(*arguments)
            spent[name] += time.process_time() - started

        return run

    for name in spent:
        setattr(commit, name, metered(name, getattr(commit, name)))
    watches = [index.watch(word)["watch_id"] for word in ["merger", "strike", "drought", "oil", "election"]]
    count = scale.replay(workspace, work, workspace.engine().assign, np.random.default_rng(0))
    for watch_id in watches:
        index.unwatch(watch_id)
    for name, seconds in spent.items():
        print(f"{name:<28}{seconds / count * 1000:9.2f} ms CPU an article")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    parser.add_argument("--articles", type=int, default=1000)
    parser.add_argument("--mentions", type=int, default=1_000_000)
    parser.add_argument("--word", default="oil")
    parser.add_argument("--db", type=Path, default=Path("build/analysis.duckdb"))
    parser.add_argument("--again", action="store_true", help="only time the index that the last run left")
    options = parser.parse_args()
    options.db.parent.mkdir(exist_ok=True)
    if not options.again:
        remove_database(options.db)
    with Index(options.db, workers=0) as index, index.local() as workspace:
        if not options.again:
            build(index, workspace, options)
        status = index.status()
        print(f"{status['articles']:,} articles, {status['mentions']:,} mentions")
        time_views(index, options.word)
        time_commits(index, workspace, pickle.loads(options.db.with_suffix(".pickle").read_bytes()))


if __name__ == "__main__":
    main()
