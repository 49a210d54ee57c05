"""Pairs of mentions, with what is known of each."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

# `score` is the pair model's; NaN where there is none. `a` is below `b`. `latent` holds cosines: of the
# auto-encoder's vectors, then of five vectors of the mentions after each has been averaged along its links.
VIEWS = 6
EDGE = np.dtype([("a", "i4"), ("b", "i4"), ("score", "f4"), ("latent", "f4", VIEWS), ("proposed", "?")])


def edges_of(
    a: np.ndarray, b: np.ndarray, scores: np.ndarray | float = np.nan, *, proposed: bool = False
) -> np.ndarray:
    edges = np.empty(len(a), EDGE)
    edges["a"], edges["b"] = np.minimum(a, b), np.maximum(a, b)
    edges["score"], edges["latent"], edges["proposed"] = scores, np.nan, proposed
    return edges


def keys(edges: np.ndarray) -> np.ndarray:
    return edges["a"].astype(np.int64) << 32 | edges["b"]


def distinct(edges: np.ndarray) -> np.ndarray:
    """The first of each pair, in order of their ends."""
    return edges[np.unique(keys(edges), return_index=True)[1]]


def symmetric(edges: np.ndarray, values: np.ndarray, size: int) -> sparse.csr_array:
    upper = sparse.csr_array((values, (edges["a"], edges["b"])), shape=(size, size))
    return upper + upper.T


def components(size: int, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    graph = sparse.csr_array((np.ones(len(a), bool), (a, b)), shape=(size, size))
    return connected_components(graph, directed=False)[1].astype(np.int64)


def best_of_each(owners: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
    """The positions of each owner's `count` highest values."""
    order = np.lexsort((-values, owners))
    ordered = owners[order]
    return order[np.arange(len(order)) - np.searchsorted(ordered, ordered) < count]
