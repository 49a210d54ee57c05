"""Times each of the analysts' calls in Python, on an index that is first enlarged if a size is given.

    make soak-analysis ARGS="news.duckdb --mentions 1000000"

The large index is built as `corefeed bench` builds its own, and is left in build/ for soak-page.
"""

import argparse
import time
from pathlib import Path

from indexer import Index
from jobs.benchmark.large_index import build
from storage.files import remove_database

ROUNDS = 3


def calls(index, word, phrase):
    [event] = index.events(all_time=True, limit=1).to_pylist()
    event_id, name = event["event_id"], [*event["participants"], word][0]
    first, *_, last = index.event(event_id)["mention_list"]
    return {
        "top stories": index.stories,
        "top events": index.events,
        "top events of all time": lambda: index.events(all_time=True),
        "trending": index.trending,
        "stories by a word": lambda: index.stories(word),
        "events by a word": lambda: index.events(word),
        "events by a phrase": lambda: index.events(f'"{phrase}"'),
        "events by four terms": lambda: index.events(f"{word} (price OR market) -talks"),
        "events by participant": lambda: index.events(participant=name),
        "one story": lambda: index.story(event["story_id"], article_limit=300),
        "one event": lambda: index.event(event_id, mention_limit=200),
        "one article": lambda: index.article(first["article_id"]),
        "coverage": lambda: index.coverage(event_id),
        "link graph": lambda: index.link_graph(event_id),
        "history": lambda: index.history(event_id),
        "why": lambda: index.why(first["mention_id"], last["mention_id"]),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("db", type=Path)
    parser.add_argument("--mentions", type=int)
    parser.add_argument("--word", default="oil")
    parser.add_argument("--phrase", default="interest rates")
    options = parser.parse_args()
    db = options.db.resolve(strict=True)
    if options.mentions:
        large = Path(f"build/{db.stem}-{options.mentions}.duckdb")
        large.parent.mkdir(exist_ok=True)
        remove_database(large)
        db = build(db, large, options.mentions).path
    with Index(db, workers=0) as index:
        print("{db}: {articles:,} articles, {mentions:,} mentions".format_map(index.status() | {"db": db}))
        for name, call in calls(index, options.word, options.phrase).items():
            call()
            wall, cpu = time.perf_counter(), time.process_time()
            for _ in range(ROUNDS):
                call()
            wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
            print(f"{name:<24}{1000 * cpu / ROUNDS:7.0f} ms CPU{1000 * wall / ROUNDS:7.0f} ms wall", flush=True)


if __name__ == "__main__":
    main()
