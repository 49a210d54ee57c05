"""Freeze the present format: `make freeze`. It trains a tiny model, since an index holds the weights that built it."""

import asyncio
import json
import lzma
import os
import subprocess
import sys
import tempfile
import threading
from dataclasses import asdict
from pathlib import Path

import numpy as np
import safetensors.numpy

from indexer import Article, Index
from indexer.feeds.poller import Poller
from indexer.feeds.subscriptions import add_feeds
from indexer.ingest.inbox import Inbox, Lane
from indexer.model.bundle import CROSS_ENCODER, ENCODER
from indexer.web.fetch import Fetcher, FetchRules
from jobs.service.watched_folder import WatchedFolder
from jobs.training.recipe import LABELS, stories
from storage.expiry import drop_articles
from storage.schema import FORMAT_VERSION, private_tables
from tests.conftest import SAMPLE
from tests.feed_site import STORIES, Site, item, rss
from tests.live_service import command, eventually
from tests.rows import column, value
from tests.storage.released import FOLDER, WAITING, shown
from tests.webhook_receiver import webhook_receiver

TINY = (
    "--encoder sentence-transformers/all-MiniLM-L6-v2 --no-stories --layers 1 --width 16 --epochs 10"
    " --cross-encoder-pairs 24 --device cpu"
)


def tiny_model(folder):
    corpus, model = folder / "stories.jsonl", folder / "tiny"
    with corpus.open("w", encoding="utf-8") as file:
        for document in [document for document in stories("train") if document.lang == "en"][:120]:
            mentions = [asdict(mention) | mention.labels for mention in document.mentions]
            print(json.dumps(asdict(document) | {"mentions": mentions}), file=file)
    one_thread = os.environ | {"OMP_NUM_THREADS": "1"}  # more only wait for each other on a model this small
    with_participants = LABELS / "invented-periods.jsonl.gz"
    subprocess.run(
        command("train", corpus, with_participants, "--out", model, *TINY.split()), check=True, env=one_thread
    )
    for name in (ENCODER, CROSS_ENCODER):
        coarsen(model / name)
    return model


def coarsen(file):
    """On a coarse grid, the weights compress to a quarter."""
    weights = safetensors.numpy.load_file(file)
    for name, matrix in weights.items():
        if matrix.ndim == 2 and (spread := matrix.astype(np.float32).std()):
            step = 2 ** np.round(np.log2(spread / 3))
            weights[name] = (np.round(matrix / step) * step + 0).astype(matrix.dtype)
    safetensors.numpy.save_file(weights, file)


def index_news(index):
    """Articles with an edit, a copy and a reject; alerts; a recluster; and each way of deleting."""
    articles = [json.loads(line) for line in SAMPLE.read_text(encoding="utf-8").splitlines()]
    with webhook_receiver() as receiver:
        index.watch("bridge", name="The bridge", webhook=receiver.url)
        index.watch(lang="nl")
        index.add(articles[:30])
        index.send_alerts()
    index.add([*articles[30:], {"id": "empty"}])
    index.add([articles[1] | {"text": articles[1]["text"] + " The mayor promised an inquiry."}])
    index.add([articles[0] | {"id": "copy", "url": "https://gazette.example/bridge", "source": "Averly Gazette"}])
    index.alias_outlet("Averly Gazette", "The Gazette")
    index.recluster(accurate=True)
    fetched = [
        Article(title=title, published=day, origin="https://gazette.example/rss")
        for title, day in (("Harbour tax rises", "2026-03-03"), ("Ferry timetable changes", None))
    ]
    index.add(fetched)
    with index.local() as workspace, workspace.store.write() as transaction:
        drop_articles(transaction, [transaction.counter("article")])
    index.forget(articles[-1]["id"])
    index.forget(articles[-2]["id"], text_only=True)


def correct(index):
    """A split, a merge across two stories, a merge that is undone, and a merge of two stories."""
    largest = value(index, "SELECT event_id FROM events ORDER BY mentions DESC, event_id LIMIT 1")
    index.split(index.event(largest)["mention_list"][-1]["mention_id"], author="desk", note="another ship")
    main_events = column(
        index,
        "SELECT max(main_event_id) FROM articles WHERE main_event_id != ? GROUP BY story_id ORDER BY story_id DESC",
        largest,
    )
    one, two, three, four = list(dict.fromkeys(main_events))[:4]
    index.merge(one, two)
    index.merge_stories(*column(index, "SELECT story_id FROM stories ORDER BY articles, story_id LIMIT 2"))
    index.undo(index.merge(three, four)["correction_id"])


def leave_articles_waiting(workspace, folder):
    """From a feed, a push and a watched folder, as if the service had stopped before it came to them."""
    store, inbox = workspace.store, Inbox(workspace.store, 1000, 2**30)

    async def poll(feed):
        async with Fetcher(FetchRules(host_pause=0)) as fetcher:
            await Poller(store, inbox, fetcher, 300).poll(feed)

    with Site() as site:
        site["/rss"] = rss(*(item(*story, guid=name) for name, story in STORIES.items()))
        add_feeds(workspace, [{"url": site.url(path), "source": "The Daily Test"} for path in ("/rss", "/gone")])
        with store.read() as session:
            feeds = session.rows("FROM _store.feeds")
        for feed in feeds:
            asyncio.run(poll(feed))
    inbox.put([Article(**WAITING)], Lane.PUSH)

    folder.mkdir()
    (folder / "library.txt").write_text(
        "Library reopens\n\nThe library of Elsterveen reopened on Friday after repairs."
    )
    waiting, stopping = inbox.backlog()["waiting"], threading.Event()
    watcher = threading.Thread(target=WatchedFolder(folder, store, inbox).run, args=[stopping])
    watcher.start()
    try:
        eventually(lambda: inbox.backlog()["waiting"] > waiting)
    finally:
        stopping.set()
        watcher.join()


def empty_tables(workspace):
    with workspace.store.read() as session:
        return [name for name in private_tables(session) if not session.value(f"SELECT count(*) FROM _store.{name}")]


def main(model=None):
    target = FOLDER / f"{FORMAT_VERSION}.duckdb.xz"
    if target.exists():
        sys.exit(f"Format {FORMAT_VERSION} is frozen already, in {target}. A change to it needs a migration.")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        with Index(folder / "news.duckdb", model=model or tiny_model(folder), workers=0, device="cpu") as index:
            index_news(index)
            correct(index)
            index.call(leave_articles_waiting, folder / "dropped")
            if problems := index.check() + [f"_store.{name} is empty" for name in index.call(empty_tables)]:
                sys.exit("\n".join(problems))
            halfway = value(index, "SELECT started FROM runs WHERE job = 'recluster'").isoformat()
            relations = [*column(index, "SHOW TABLES"), f"events_as_of('{halfway}')"]
            contents = {relation: shown(index, relation) for relation in relations}
        (FOLDER / f"{FORMAT_VERSION}.json.xz").write_bytes(lzma.compress(json.dumps(contents).encode()))
        target.write_bytes(lzma.compress((folder / "news.duckdb").read_bytes()))
    print(f"Wrote {target} ({target.stat().st_size / 1e6:.1f} MB).")


if __name__ == "__main__":
    main(*sys.argv[1:])
