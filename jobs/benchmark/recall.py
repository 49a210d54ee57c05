"""How often the FAISS search offers a chain the event that judging every event would have chosen."""

from pathlib import Path

import numpy as np

from indexer.engine.chaining import Signed
from indexer.engine.known_events import KnownEvents
from indexer.engine.worker import Worker
from indexer.linking.article_memory import ArticleMemory
from indexer.linking.evidence import Measured
from indexer.linking.linker import FROM_THE_PAST, chains_of
from indexer.linking.merging import Judge, by_size
from indexer.linking.profiles import profiles_of
from indexer.model.bundle import ModelBundle
from jobs.benchmark.large_index import LargeIndex
from jobs.benchmark.sample import read_drafts
from storage.encodings import StoredEncodings, load_model
from storage.store import Store

_ARTICLES, _CHAINS = 200, 500


def recall(index: LargeIndex, following: Path) -> dict[str, tuple[int, int]]:
    """Joins found and joins in all: for the next articles, and for the same as late reports of the oldest copy.

    FAISS searches the whole index. Only the events of the copy that a chain belongs with are all judged: the others
    are about other names.
    """
    store = Store(index.path, read_only=True)
    source = StoredEncodings(store)
    with store.read() as session:
        bundle = ModelBundle(load_model(session))
    worker, events, thresholds = Worker(bundle, "cpu"), KnownEvents(source), bundle.thresholds
    encoded = Signed.of(
        worker.encode(read_drafts(following, index.articles + 1)[:_ARTICLES]), ArticleMemory(source)
    ).encoded

    counts = {}
    for name, place in {"the next articles": len(index.perturbations) - 1, "late reports of old stories": 0}.items():
        mentions = profiles_of(index.perturbations[place].apply(encoded.features), encoded.article_ids)
        chains = np.random.default_rng(0).permutation(chains_of(mentions, worker.judge, thresholds["chain"]).profiles)[
            :_CHAINS
        ]
        own_ids, own = events.profiles(place * index.events_in_a_copy + np.arange(1, index.events_in_a_copy + 1))
        best, chances = _best_events(chains, own, worker.judge)
        found_ids, _, offers = events.near(chains, FROM_THE_PAST, but=own_ids[:0])
        is_offered = np.isin(np.arange(len(chains)), offers[found_ids[offers[:, 0]] == own_ids[best[offers[:, 1]]], 1])
        joins = chances > thresholds["join"]
        counts[name] = int((is_offered & joins).sum()), int(joins.sum())
    store.close()
    return counts


def _best_events(chains: np.ndarray, events: np.ndarray, judge: Judge) -> tuple[np.ndarray, np.ndarray]:
    """For each chain, the position of its likeliest event, and that one's chance."""
    measured = Measured.of(np.concatenate([events, chains]))
    nodes, sizes = np.arange(len(measured.profiles)), measured.profiles["mentions"]
    chances = np.zeros((len(chains), len(events)), np.float32)
    for row, chain in zip(chances, nodes[len(events) :], strict=True):
        row[:] = judge(measured, *by_size(np.full(len(events), chain), nodes[: len(events)], sizes), nodes)
    return chances.argmax(axis=1), chances.max(axis=1)
