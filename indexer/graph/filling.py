"""Train the auto-encoder on one part of the graph, and propose the links that it misses."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from indexer.encoding.features import unpack
from indexer.graph.edges import best_of_each, distinct, edges_of, keys, symmetric
from indexer.linking.assignment import LINK
from indexer.linking.corpus import Corpus
from indexer.linking.scoring import score
from indexer.linking.signatures import word_sketches
from indexer.model.perceptron import Perceptron

_LATENT_NEIGHBOURS = 6
_EXACT_SEARCH_MENTIONS = 6_000
_FOLLOWED_LINKS = 6
_PROPOSALS = 8
_REFUSED = 0.25
_LEAST_LATENT = 0.5
_FOLLOWED, _OWN_WEIGHT = 0.4, 0.7


@dataclass(slots=True)
class Part:
    """Mentions named by article and ordinal, and the stored edges among them."""

    blobs: dict[int, bytes]
    article_ids: np.ndarray
    ordinals: np.ndarray
    edges: np.ndarray


def fill(part: Part, pair_model: Perceptron | None) -> np.ndarray:
    """The part's edges and proposed ones, all with latent cosines. With no pair model, none is scored again."""
    from indexer.graph.autoencoder import latent_vectors

    corpus = Corpus(part.blobs)
    corpus.keep(corpus.rows(part.article_ids, part.ordinals))
    stored = part.edges

    def ends(edges: np.ndarray) -> np.ndarray:
        return np.stack([edges["a"], edges["b"]]).astype(np.int64)

    views = _views(corpus)
    latent = latent_vectors(
        np.hstack(views), ends(stored[stored["score"] >= LINK]), ends(stored[stored["score"] < _REFUSED])
    )
    proposed = distinct(np.concatenate([_two_hops(stored, len(latent)), _latent_neighbours(latent)]))
    across = part.article_ids[proposed["a"]] != part.article_ids[proposed["b"]]
    proposed = proposed[across & ~np.isin(keys(proposed), keys(stored))]
    likeness = _cosines(latent, proposed)
    best = np.sort(best_of_each(proposed["b"], likeness, _PROPOSALS))
    proposed = proposed[best[likeness[best] > _LEAST_LATENT]]
    if pair_model:
        proposed["score"] = score(pair_model, corpus, proposed["a"], proposed["b"])
    edges = np.concatenate([stored, proposed])
    edges["latent"] = np.stack([_cosines(vectors, edges) for vectors in (latent, *_averaged(views, stored))], axis=1)
    return edges


def _views(corpus: Corpus) -> list[np.ndarray]:
    event, phrase, _, sentence = corpus.vectors.transpose(1, 0, 2)
    words, lead = word_sketches(corpus.features, 128), unpack(corpus.articles["lead"][:, :32])
    return [event, phrase, 0.5 * sentence, words[corpus.article_of], 0.5 * lead[corpus.article_of]]


def _averaged(views: list[np.ndarray], stored: np.ndarray) -> Iterator[np.ndarray]:
    """Each view as unit vectors, averaged over the mentions within two likely links."""
    likely, size = stored[stored["score"] >= _FOLLOWED], len(views[0])
    around = symmetric(likely, likely["score"], size) + _OWN_WEIGHT * sparse.eye_array(size, dtype=np.float32)
    around = sparse.diags_array(1 / around.sum(axis=1)) @ around
    for view in views:
        vectors = around @ (around @ view)
        yield vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9)


def _cosines(vectors: np.ndarray, edges: np.ndarray) -> np.ndarray:
    # A slice at a time, which stays in the processor's cache.
    slices = np.array_split(edges, 1 + len(edges) // 2048)
    return np.concatenate([np.einsum("ij,ij->i", vectors[part["a"]], vectors[part["b"]]) for part in slices])


def _two_hops(stored: np.ndarray, size: int) -> np.ndarray:
    likely = stored[stored["score"] >= _REFUSED]
    around = symmetric(likely, likely["score"], size).tocoo()
    best = best_of_each(around.row, around.data, _FOLLOWED_LINKS)
    # Both ends are among the middle's best links, so even a hub proposes a bounded number of pairs.
    followed = sparse.csr_array((around.data[best], (around.row[best], around.col[best])), shape=(size, size))
    reached = sparse.triu(followed.T @ followed, k=1)
    return edges_of(reached.row, reached.col, proposed=True)


def _latent_neighbours(latent: np.ndarray) -> np.ndarray:
    import faiss

    faiss.omp_set_num_threads(1)
    exact = len(latent) <= _EXACT_SEARCH_MENTIONS
    index = faiss.index_factory(latent.shape[1], "Flat" if exact else "IVF128,Flat", faiss.METRIC_INNER_PRODUCT)
    index.train(latent[:: 1 + len(latent) // (2 * _EXACT_SEARCH_MENTIONS)])
    index.add(latent)
    if not exact:
        faiss.extract_index_ivf(index).nprobe = 3
    found = index.search(latent, _LATENT_NEIGHBOURS + 1)[1]
    return edges_of(np.nonzero(found >= 0)[0], found[found >= 0], proposed=True)
