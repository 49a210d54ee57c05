"""How many of the links that an exact search would give are found with FAISS."""

from dataclasses import replace
from pathlib import Path
from unittest import mock

import numpy as np

from indexer.engine.linker import Signed
from indexer.engine.worker import Worker
from indexer.linking import neighbours
from indexer.linking.assignment import LINK
from indexer.linking.memory import Memory, stored_blobs
from indexer.linking.signatures import sign
from indexer.model.bundle import ModelBundle
from jobs.benchmark.large_index import LargeIndex
from jobs.benchmark.perturbation import Perturbation
from jobs.benchmark.sample import read_drafts
from storage.encodings import StoredEncodings, load_model
from storage.store import Store

_QUERIES = 200
_AT_ONCE = 5


def recall(index: LargeIndex, following: Path) -> dict[str, tuple[int, int]]:
    """Links found and links in all: for the next articles, and for those that take up a story of long ago.

    The latter are the same articles with the same dates, perturbed as an old part of the index was. The exact search
    ranks every stored signature, and a link is a pair that the pair model then accepts.
    """
    store = Store(index.path, read_only=True)
    source = StoredEncodings(store)
    with store.read() as session:
        worker = Worker(ModelBundle(load_model(session)), "cpu")
    memory = Memory(source)
    drafts = read_drafts(following, 2 * index.articles)[:_QUERIES]

    def links(signed: Signed) -> set[tuple[int, ...]]:
        nearest = worker.search(signed.shard, *memory.shards)
        blobs = stored_blobs(source, np.unique(nearest[:, 0])) | signed.blobs
        pairs = worker.score(blobs, signed.encoded.article_ids, nearest)[0].to_pydict()
        rows = zip(*pairs.values(), strict=True)
        return {tuple(names) for *names, score in rows if score >= LINK and names[0] not in signed.blobs}

    random = np.random.default_rng(0)
    old = index.perturbations[: max(1, len(index.perturbations) // 2)]
    counts = {"the next articles": np.zeros(2, int), "articles on old stories": np.zeros(2, int)}
    for start in range(0, len(drafts), _AT_ONCE):
        signed = Signed.of(worker.encode(drafts[start : start + _AT_ONCE]), memory)
        about_old = _perturbed(signed, replace(old[random.integers(len(old))], days=0))
        for count, queries in zip(counts.values(), (signed, about_old), strict=True):
            with mock.patch.object(neighbours, "search", _every_row):
                exact = links(queries)
            count += len(exact & links(queries)), len(exact)
    store.close()
    return {name: (int(found), int(total)) for name, (found, total) in counts.items()}


def _perturbed(signed: Signed, change: Perturbation) -> Signed:
    features = change.apply(signed.encoded.features)
    return Signed(signed.encoded, sign(features), dict(zip(signed.blobs, features.to_blobs(), strict=True)))


def _every_row(queries: np.ndarray, codes: np.ndarray, limit: int) -> np.ndarray:
    return np.tile(np.arange(len(codes)), (len(queries), 1))
