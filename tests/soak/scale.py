"""Times the serial part of ingestion, and lookups, as the index grows.

    make soak-scale ARGS="articles.jsonl --mentions 5000000"

The file is encoded and scored once. Its rows are then copied under new ids until the index has the size asked for,
and the finished work is replayed through admission, assignment and the commit. A fifth of the replayed articles link
into random earlier copies, so that old rows are touched too.
"""

import argparse
import pickle
import time
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa

from indexer import Index
from indexer.article import Article
from indexer.ingest.admission import Admission, chunked
from indexer.ingest.commit import commit_batch
from indexer.reading import read_sources
from storage.encodings import StoredEncodings
from storage.store import remove_database

ID_COLUMNS = {
    "article": [
        "article_id",
        "article_a",
        "article_b",
        "duplicate_of",
        "id_key",
        "url_key",
        "content_key",
        "title_article_id",
        "first_article_id",
    ],
    "mention": ["mention_id", "mention_a", "mention_b", "main_mention_id", "title_mention_id"],
    "event": ["event_id", "other_event_id", "main_event_id"],
    "change": ["seq"],
    "story": ["story_id", "first_story_id"],
}
COPIED = "articles revisions signatures features neighbours mentions arguments pairs events memberships changes"
COPIED += " story_members"


def record(workspace, chunks):
    """Index the chunks, and keep what the engine made of them."""
    admission, engine = Admission(workspace.store), workspace.engine()
    work = []
    for chunk in chunks:
        for batch in admission.admit(chunk):
            for linked in engine.link([[entry.draft() for entry in batch.entries]]):
                with workspace.store.write() as transaction:
                    commit_batch(transaction, batch.entries, linked, engine.assign)
                work.append(([entry.article for entry in batch.entries], linked))
    return work


def grow(store, copies):
    with store.read() as session:
        sizes = {name: session.counter(name) for name in ID_COLUMNS}
        originals = {table: session.table(f"FROM _store.{table}") for table in COPIED.split()}
    for copy in range(1, copies):
        with store.write() as transaction:
            for table, rows in originals.items():
                shifted = [
                    f"{column} + {copy * sizes[name]} AS {column}"
                    for name, columns in ID_COLUMNS.items()
                    for column in columns
                    if column in rows.column_names
                ]
                if table == "events":  # or they would compress better than real titles
                    shifted.append(f"title || ' {copy}' AS title")
                query = f"INSERT INTO _store.{table} SELECT * REPLACE ({', '.join(shifted)}) FROM original"
                transaction.execute(query, original=rows)
            for name, size in sizes.items():
                transaction.set_counter(name, (copy + 1) * size)
    store.checkpoint()


def shift(table, offset, earlier_offsets):
    for name in {"article_id", "article_a", "article_b"} & set(table.column_names):
        ids = table[name].to_numpy()
        moved = ids + (earlier_offsets[ids] if name == "article_a" else offset)
        table = table.set_column(table.column_names.index(name), name, pa.array(moved))
    return table


def replay(workspace, work, assign, random):
    count = sum(len(articles) for articles, _ in work)
    with workspace.store.read() as session:
        offset = session.counter("article")
    earlier = np.where(random.random(count + 1) < 0.2, random.integers(0, offset // count, count + 1) * count, offset)
    admission = Admission(workspace.store)
    for articles, linked in work:
        tables = ("encodings", "mentions", "arguments", "pairs", "neighbours")
        linked = replace(linked, **{name: shift(getattr(linked, name), offset, earlier) for name in tables})
        renamed = [replace(article, id=f"{offset}-{article.position}", url=None) for article in articles]
        [batch] = admission.admit(renamed)
        with workspace.store.write() as transaction:
            commit_batch(transaction, batch.entries, linked, assign)
    return count


def timed(name, action, repeats=3):
    wall, cpu = time.perf_counter(), time.process_time()
    for _ in range(repeats):
        result = action()
    wall, cpu = (time.perf_counter() - wall) / repeats, (time.process_time() - cpu) / repeats
    print(f"{name:<28}{cpu * 1000:9.0f} ms CPU{wall * 1000:9.0f} ms wall", flush=True)
    return result, cpu


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    parser.add_argument("--articles", type=int, default=2000)
    parser.add_argument("--mentions", type=int, default=1_000_000)
    parser.add_argument("--db", type=Path, default=Path("build/scale.duckdb"))
    parser.add_argument("--again", action="store_true", help="only time the index that the last run left")
    options = parser.parse_args()
    saved = options.db.with_suffix(".pickle")
    options.db.parent.mkdir(exist_ok=True)
    if not options.again:
        remove_database(options.db)
    random = np.random.default_rng(0)
    with Index(options.db, workers=0) as index, index.local() as workspace:
        if not options.again:
            articles = (found for found in read_sources([options.file]) if isinstance(found, Article))
            saved.write_bytes(pickle.dumps(record(workspace, chunked(islice(articles, options.articles)))))
            grow(workspace.store, round(options.mentions / index.status()["mentions"]))
        work, assign, status = pickle.loads(saved.read_bytes()), workspace.engine().assign, index.status()
        print(f"{status['articles']:,} articles, {status['mentions']:,} mentions, {status['bytes'] / 1e6:,.0f} MB")
        count, seconds = timed("replay", lambda: replay(workspace, work, assign, random))
        print(f"serial part: {count / seconds:,.0f} articles a CPU second")
        source = StoredEncodings(workspace.store)
        timed("features of 1,000 articles", lambda: source.features(random.integers(1, status["articles"], 1000)))
        timed("signatures", source.signatures, 1)
        top = timed("events --all", lambda: index.events(all_time=True))[0]["event_id"][0].as_py()
        timed("events", index.events)
        timed("events WORD", lambda: index.events("oil"))
        timed("one event", lambda: index.event(top, mention_limit=50))
        timed("one article", lambda: index.article(status["articles"] // 2))
        timed("SQL: an event's mentions", lambda: index.sql("FROM mentions WHERE event_id = ?", [top]))
        timed("SQL: top events", lambda: index.sql("FROM top_events ORDER BY articles DESC LIMIT 20"))
        timed("status", index.status)


if __name__ == "__main__":
    main()
