"""What the graph of chains says about its pieces: which belong together, though no link joins them."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import logit

from indexer.linking import profiles as layout
from indexer.linking.evidence import Measured
from indexer.linking.merging import Judge, Merged, ends
from indexer.linking.profiles import SHARES, rarity
from indexer.linking.signatures import planes
from indexer.model.perceptron import Perceptron

_AXES = {"event": 64, "kind": 48, "participants": 16, "sentence": 24, "lead": 24}
_CLAIMS = np.array([0.7, 1, 1, 0.5, 0.15, 0.1], np.float32)  # of a term's channels
_PLANES, _TERM_AXES, _TIME_AXES, _COMPANY_AXES = 8192, 96, 16, 64
_LINKED, _REFUSED = 0.6, 0.2
_PROPOSALS = 5
_EXACT_SEARCH = 6_000
_LEAST_LIKENESS = 0.5
_LARGEST = 64
_SIDES = ("smaller", "larger")
NAMES = (
    "event_model",
    *(f"{view}.{measure}" for view in ("latent", "company") for measure in ("cosine", "product", *_SIDES)),
    *(f"{kind}.{over}" for kind in ("pairs", "chances", "sure", "sentences") for over in ("count", *_SIDES)),
    "chances.mean",
    *(f"{name}.{side}" for name in ("chains", "pull") for side in _SIDES),
)


@dataclass(slots=True)
class Graph:
    """What the auto-encoder is given: a row for each node, and (2, n) node numbers."""

    features: np.ndarray
    links: np.ndarray
    refused: np.ndarray

    @classmethod
    def of(cls, nodes: np.ndarray, pieces: Merged) -> "Graph":
        """A chain is known by its kind, its names, its days and the events that its article mentions beside it."""
        vectors = [nodes["vectors"][:, layout.VECTORS.index(name), :axes] for name, axes in _AXES.items()]
        terms = _sketch(nodes["terms"], SHARES[nodes["term_shares"]] @ _CLAIMS * rarity(nodes["terms"]), _TERM_AXES)
        times = _sketch(nodes["times"], SHARES[nodes["time_shares"]] @ np.float32([1, 0.3]), _TIME_AXES)
        columns = [np.hstack(vectors) / np.float32(layout.VECTOR_SCALE), terms, times / 2, _company(nodes, pieces) / 2]
        pairs, chances = ends(pieces.first_chances), pieces.first_chances["chance"]
        together = pieces.groups[pairs[:, 0]] == pieces.groups[pairs[:, 1]]
        links = np.concatenate([ends(pieces.links), pairs[chances > _LINKED]])
        return cls(np.hstack(columns), links.T.copy(), pairs[(chances < _REFUSED) & ~together].T.copy())


class GraphEvidence:
    """Says what the graph knows of any two groups of its nodes, as a row of NAMES."""

    def __init__(self, nodes: np.ndarray, pieces: Merged, latent: np.ndarray, judge: Judge) -> None:
        self._judge, self._pieces = judge, pieces
        self._views = (latent, _company(nodes, pieces))
        self._pairs, chances = ends(pieces.first_chances), pieces.first_chances["chance"]
        self._pair_values = (np.ones(len(chances), np.float32), chances, chances**3)
        self._sentences = np.unique(nodes["article_id"] << 24 | nodes["sentence"], return_inverse=True)[1]

    def proposals(self) -> np.ndarray:
        """Each piece with those nearest to it in the latent space."""
        import faiss

        heads, piece = np.unique(self._pieces.groups, return_inverse=True)
        centres = _unit(_members(piece, len(heads)) @ self._views[0])
        faiss.omp_set_num_threads(1)
        layout = "Flat" if len(heads) <= _EXACT_SEARCH else "IVF128,Flat"
        index = faiss.index_factory(centres.shape[1], layout, faiss.METRIC_INNER_PRODUCT)
        index.train(centres[:: 1 + len(centres) // (2 * _EXACT_SEARCH)])
        index.add(centres)
        likeness, found = index.search(centres, _PROPOSALS + 1)
        return heads[np.stack([np.nonzero(likeness > _LEAST_LIKENESS)[0], found[likeness > _LEAST_LIKENESS]], axis=1)]

    def __call__(self, measured: Measured, small: np.ndarray, large: np.ndarray, groups: np.ndarray) -> np.ndarray:
        if not len(small):
            return np.zeros((0, len(NAMES)), np.float32)
        count, sides = len(groups), (small, large)
        members, sizes = _members(groups, count), np.bincount(groups, minlength=count)
        columns = [logit(self._judge(measured, small, large, groups).clip(1e-3, 1 - 1e-3))]
        for view in self._views:
            one, other = ((members @ view)[side] / sizes[side, None] for side in sides)
            product, lengths = np.einsum("ij,ij->i", one, other), np.linalg.norm([one, other], axis=2)
            columns += [product / (lengths.prod(axis=0) + 1e-3), product, *lengths]
        a, b = groups[self._pairs].T
        between = [sparse.csr_array((values * (a != b), (a, b)), shape=(count, count)) for values in self._pair_values]
        totals = [matrix[small, large] + matrix[large, small] for matrix in between]
        # Two mentions in one sentence are seldom one event.
        in_sentences = sparse.csr_array((np.ones(count, np.float32), (groups, self._sentences)))
        totals.append((in_sentences @ in_sentences.T)[small, large])
        for total in totals:
            columns += [np.log1p(total.clip(max=_LARGEST)), *(np.sqrt(total / sizes[side]) for side in sides)]
        # What else either could join: a vague mention fits many events, a telling one few.
        pulls = between[1].sum(axis=0) + between[1].sum(axis=1)
        columns.append(totals[1] / (totals[0] + 0.3))
        columns += [np.log(sizes[side].clip(max=_LARGEST)) for side in sides]
        columns += [np.sqrt((pulls[side] - totals[1]).clip(min=0) / sizes[side]) for side in sides]
        return np.stack(columns, axis=1, dtype=np.float32)

    def judge_with(self, model: Perceptron) -> Judge:
        return lambda *pairs: model.probabilities(self(*pairs))


def _company(nodes: np.ndarray, pieces: Merged) -> np.ndarray:
    """For each node, a sketch of the other pieces that its article mentions. A rare one says more."""
    reports = pieces.profiles["articles"][pieces.groups]
    weights = ((reports > 1) / np.sqrt(np.log1p(reports))).astype(np.float32)
    own = planes(_PLANES, _COMPANY_AXES)[pieces.groups % _PLANES] * weights[:, None]
    article = np.unique(nodes["article_id"], return_inverse=True)[1]
    return _unit((_members(article, article.max() + 1) @ own)[article] - own)


def _sketch(bags: np.ndarray, weights: np.ndarray, axes: int) -> np.ndarray:
    edges = np.arange(len(bags) + 1) * bags.shape[1]
    hashed = sparse.csr_array((weights.ravel(), (bags >> 8).ravel() % _PLANES, edges), shape=(len(bags), _PLANES))
    return _unit(hashed @ planes(_PLANES, axes))


def _members(groups: np.ndarray, count: int) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(groups), np.float32), (groups, np.arange(len(groups)))), (count, len(groups)))


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + np.float32(1e-3))
