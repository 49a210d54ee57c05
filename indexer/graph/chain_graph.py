"""The graph that the auto-encoder learns from: chains as nodes, with their links and all that surrounds them."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from indexer.linking import profiles as layout
from indexer.linking.merging import Merged, ends
from indexer.linking.profiles import SHARES, rarity
from indexer.linking.signatures import planes

_AXES = {"event": 32, "kind": 48, "participants": 16, "sentence": 24}
# How much each of a term's channels counts: for a chain's own words, and for its article's.
_OWN, _TOPICAL = np.array([0, 1, 1, 1, 0.2, 0], np.float32), np.array([0, 0, 0, 0, 0.4, 1], np.float32)
_PLANES, _TERM_AXES, _TIME_AXES, _COMPANY_AXES = 8192, 64, 16, 64
_TERM_SLOTS, _SUBJECTS = 32_749, 128
# The strongest axes only say that all of it is news.
_COMMON_AXES = 2
_LINKED, _REFUSED = 0.6, 0.2


@dataclass(slots=True)
class Graph:
    """A row of each view for every node, and (2, n) node numbers."""

    views: dict[str, np.ndarray]
    links: np.ndarray
    refused: np.ndarray

    @classmethod
    def of(cls, nodes: np.ndarray, pieces: Merged) -> "Graph":
        """A chain is known by its kind, its names, its days and the events that its article mentions beside it."""
        article = np.unique(nodes["article_id"], return_inverse=True)[1]
        shares = SHARES[nodes["term_shares"]] * rarity(nodes["terms"])[..., None]
        own, topical = (_bags(nodes["terms"], shares @ claims, _TERM_SLOTS) for claims in (_OWN, _TOPICAL))
        subjects = _subjects(membership(article) @ (own + topical))
        times = _bags(nodes["times"], SHARES[nodes["time_shares"]] @ np.array([1, 0.3], np.float32), _PLANES)
        vectors = [nodes["vectors"][:, layout.VECTORS.index(name), :axes] for name, axes in _AXES.items()]
        views = {
            "vectors": np.hstack(vectors) / np.float32(layout.VECTOR_SCALE),
            "terms": unit(own @ planes(_TERM_SLOTS, _TERM_AXES)),
            "times": unit(times @ planes(_PLANES, _TIME_AXES)) / 2,
            "subject": unit(own @ subjects),
            "topic": unit(topical @ subjects),
            "company": _company(article, pieces),
        }
        pairs, chances = ends(pieces.first_chances), pieces.first_chances["chance"]
        together = pieces.groups[pairs[:, 0]] == pieces.groups[pairs[:, 1]]
        links = np.concatenate([ends(pieces.links), pairs[chances > _LINKED]])
        return cls(views, links.T.copy(), pairs[(chances < _REFUSED) & ~together].T.copy())

    @property
    def features(self) -> np.ndarray:
        return np.hstack(list(self.views.values()), dtype=np.float32)


def membership(groups: np.ndarray, count: int | None = None) -> sparse.csr_array:
    """A matrix that sums the rows of each group."""
    shape = (groups.max() + 1 if count is None else count, len(groups))
    return sparse.csr_array((np.ones(len(groups), np.float32), (groups, np.arange(len(groups)))), shape)


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + np.float32(1e-3))


def _bags(terms: np.ndarray, weights: np.ndarray, slots: int) -> sparse.csr_array:
    edges = np.arange(len(terms) + 1) * terms.shape[1]
    bags = sparse.csr_array((unit(weights).ravel(), (terms >> 8).ravel() % slots, edges), shape=(len(terms), slots))
    bags.eliminate_zeros()
    return bags


def _subjects(articles: sparse.csr_array) -> np.ndarray:
    """A vector for each term, alike for terms of the same articles: a case's name, and the state that it is about."""
    articles = articles.sqrt()
    articles = sparse.diags_array(1 / np.sqrt(articles.power(2).sum(axis=1) + 1e-6)) @ articles
    basis = articles @ planes(_TERM_SLOTS, _SUBJECTS + 16)
    for _ in range(2):
        basis = np.linalg.qr(articles @ (articles.T @ basis))[0]
    terms = articles.T @ basis
    strengths, axes = np.linalg.eigh(terms.T @ terms)
    return (terms @ (axes / np.sqrt(strengths.clip(min=1e-6)))[:, ::-1][:, _COMMON_AXES:_SUBJECTS]).astype(np.float32)


def _company(article: np.ndarray, pieces: Merged) -> np.ndarray:
    """For each node, a sketch of the other pieces that its article mentions. A rare one says more."""
    reports = pieces.profiles["articles"][pieces.groups]
    weights = ((reports > 1) / np.sqrt(np.log1p(reports))).astype(np.float32)
    own = planes(_PLANES, _COMPANY_AXES)[pieces.groups % _PLANES] * weights[:, None]
    return unit((membership(article) @ own)[article] - own)
