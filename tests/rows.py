"""Short ways to read an index in tests."""

import subprocess

import pyarrow.parquet as pq

from indexer.ingest.inbox import next_batch
from storage.inbox import dequeue

VIEWS = ("articles", "mentions", "events", "links", "changes", "rejects", "outlets")


def column(index, query, *params):
    return index.sql(query, params).column(0).to_pylist()


def value(index, query, *params):
    [only] = column(index, query, *params)
    return only


def contents(index):
    return {view: index.sql(f"FROM {view} ORDER BY ALL").to_pylist() for view in VIEWS}


def events_of_mentions(index):
    return dict(zip(*index.sql("SELECT mention_id, event_id FROM mentions").to_pydict().values(), strict=True))


def marked(text, **fields):
    """An article whose mentions are the phrases in [brackets], so that no test depends on the detector."""
    plain, spans = "", []
    for position, part in enumerate(text.replace("]", "[").split("[")):
        if position % 2:
            spans.append({"start": len(plain), "end": len(plain) + len(part)})
        plain += part
    return {"text": plain, "mentions": spans, **fields}


def take_waiting(store):
    """The inbox's next batch, which leaves it without being indexed."""
    waiting = next_batch(store)
    with store.write() as transaction:
        dequeue(transaction, [each.seq for each in waiting])
    return waiting


def files_with(folder, word):
    """Parquet is compressed. The index's own file is opened by `grep`, as closing it here would drop its lock."""
    raw = subprocess.run(["grep", "-rlF", "-e", word, folder], capture_output=True, text=True).stdout.splitlines()
    return raw + [file for file in folder.rglob("*.parquet") if word in str(pq.read_table(file).to_pylist())]
