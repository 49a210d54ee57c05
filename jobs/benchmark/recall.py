"""How often the FAISS search of a large index offers a chain the event that it would best join.

Likewise, how many of an article's neighbours are found, of those that a scan of the whole index would give.
"""

from contextlib import closing
from pathlib import Path

import numpy as np

from indexer.engine.chaining import Signed
from indexer.engine.known_events import KnownEvents
from indexer.engine.worker import Worker
from indexer.ingest.assigning import SAME_STORY, recalled_events
from indexer.linking.article_memory import ArticleMemory, stored_blobs
from indexer.linking.evidence import Measured
from indexer.linking.linker import FROM_THE_PAST
from indexer.linking.merging import Judge, Threshold, by_size
from indexer.linking.neighbours import nearest_articles
from indexer.linking.search import KeyIndex, keys_of
from indexer.linking.shards import Shard
from indexer.linking.signatures import sign
from indexer.model.bundle import ModelBundle
from indexer.ragged import ranks
from jobs.benchmark.large_index import LargeIndex
from jobs.benchmark.sample import read_drafts
from storage.encodings import StoredEncodings, load_model
from storage.store import Store

_ARTICLES = 32
_JUDGED = 300


def recall(index: LargeIndex, following: Path) -> dict[str, tuple[int, int]]:
    """Those found and all there are: for the next articles, and for the same as late reports of the oldest copy.

    The best event is sought in the copy that a chain belongs with, since the others are about other names.
    """
    with closing(Store(index.path, read_only=True)) as store:
        source = StoredEncodings(store)
        with store.read() as session:
            bundle = ModelBundle(load_model(session))
        worker, events, memory = Worker(bundle, "cpu"), KnownEvents(source), ArticleMemory(source)
        encoded = Signed.of(worker.encode(read_drafts(following, index.articles + 1)[:_ARTICLES]), memory).encoded
        new_ids, counts = encoded.article_ids, {}
        places = {"the next articles": len(index.perturbations) - 1, "late reports of old stories": 0}
        for name, place in places.items():
            features = index.perturbations[place].apply(encoded.features)
            features.articles["day"] = encoded.features.articles["day"]
            batch = Shard.of(new_ids, sign(features))
            nearest, scanned = (
                worker.search(batch, *memory.shards),
                nearest_articles(batch, memory.shards, index.articles),
            )
            blobs = stored_blobs(source, np.append(nearest[:, 0], scanned[:, 0]))
            blobs |= dict(zip(new_ids.tolist(), features.to_blobs(), strict=True))
            scanned = scanned[worker.compare(blobs, new_ids, scanned)[1]["story_chance"].to_numpy() > SAME_STORY]
            is_found = np.isin(scanned[:, 0] << 32 | scanned[:, 1], nearest[:, 0] << 32 | nearest[:, 1])
            counts[f"{name}, neighbours in a story"] = int(is_found.sum()), len(scanned)
            chains, neighbours = worker.compare(blobs, new_ids, nearest)
            with store.read() as session:
                events.wake(recalled_events(session, neighbours), index.articles)
            found_ids, _, offers = events.near(chains.profiles, FROM_THE_PAST, but=new_ids[:0])

            own_ids, own = events.profiles(place * index.events_in_a_copy + np.arange(1, index.events_in_a_copy + 1))
            threshold = Threshold.named("join", bundle.thresholds)
            joining, best = _best_joins(chains.profiles, own, worker.judge, threshold)
            is_offered = np.isin(joining << 32 | own_ids[best], offers[:, 1] << 32 | found_ids[offers[:, 0]])
            counts[f"{name}, joins"] = int(is_offered.sum()), len(joining)
    return counts


def _best_joins(
    chains: np.ndarray, events: np.ndarray, judge: Judge, threshold: Threshold
) -> tuple[np.ndarray, np.ndarray]:
    """The chains that would join one of the events, and which, if a far wider search were judged."""
    index = KeyIndex()
    index.add(keys_of(events))
    chain, event, _ = index.nearest(keys_of(chains), _JUDGED, hits=_JUDGED)
    measured = Measured.of(np.concatenate([events, chains]))
    pairs = by_size(len(events) + chain, event, measured.profiles["mentions"])
    chances = judge(measured, *pairs, np.arange(len(measured.profiles)))
    is_join = (ranks(chain, chances) == 0) & (
        chances > threshold.between(measured.profiles["articles"][np.stack(pairs, 1)])
    )
    return chain[is_join], event[is_join]
