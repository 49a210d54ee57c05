"""What the graph of chains says about its pieces: which belong together, though no link joins them."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from scipy.special import logit

from indexer.graph.chain_graph import Graph, membership, unit
from indexer.linking.evidence import Measured
from indexer.linking.merging import Judge, Merged, by_size, ends
from indexer.model.perceptron import Perceptron
from indexer.ragged import ranks

_PROPOSALS = 5
_EXACT_SEARCH = 6_000
_LEAST_LIKENESS = 0.5
_LEAST_OFFER = 0.1
_LARGEST = 64
_SIDES = ("smaller", "larger")
_VIEWS = ("latent", "company", "subject", "topic")
NAMES = (
    "event_model",
    *(f"{view}.{measure}" for view in _VIEWS for measure in ("cosine", "product", *_SIDES)),
    *(f"{kind}.{over}" for kind in ("pairs", "chances", "sure", "sentences") for over in ("count", *_SIDES)),
    "chances.mean",
    *(f"{name}.{side}" for name in ("chains", "pull", "best_rival", "favourite") for side in _SIDES),
    "common_offers.count",
    "common_offers.cosine",
)
Columns = Iterator[np.ndarray]


class GraphEvidence:
    """Says what the graph knows of any two groups of its nodes, as a row of NAMES.

    Its `pairs` are the pairs of pieces that it was given, and those that lie close in the latent space.
    """

    def __init__(
        self, nodes: np.ndarray, pieces: Merged, graph: Graph, latent: np.ndarray, judge: Judge, pairs: np.ndarray
    ) -> None:
        self._judge, self._first = judge, pieces.first_chances
        self._views = [(graph.views | {"latent": latent})[name] for name in _VIEWS]
        self._sentences = np.unique(nodes["article_id"] << 24 | nodes["sentence"], return_inverse=True)[1]
        self.proposed = _proposals(pieces.groups, latent)
        pairs = pieces.groups[np.concatenate([pairs, self.proposed])]
        one, other = pairs[pairs[:, 0] != pairs[:, 1]].T
        small, large = by_size(one, other, pieces.profiles["mentions"])
        pairs = np.stack(np.divmod(np.unique(small << 32 | large), 1 << 32), axis=1)
        chances = judge(Measured.of(pieces.profiles), pairs[:, 0], pairs[:, 1], pieces.groups)
        # The rest are so unlikely that nothing in the graph could make up for it.
        self.pairs = pairs[chances > _LEAST_OFFER / 3]
        self._offers, self._offer_chances = pairs[chances > _LEAST_OFFER], chances[chances > _LEAST_OFFER]

    def __call__(self, measured: Measured, small: np.ndarray, large: np.ndarray, groups: np.ndarray) -> np.ndarray:
        if not len(small):
            return np.zeros((0, len(NAMES)), np.float32)
        columns = [
            logit(self._judge(measured, small, large, groups).clip(1e-3, 1 - 1e-3)),
            *self._likeness(small, large, groups),
            *self._pairs_between(small, large, groups),
            *self._rivals(small, large, groups),
        ]
        return np.stack(columns, axis=1, dtype=np.float32)

    def judge_with(self, model: Perceptron) -> Judge:
        return lambda *pairs: model.probabilities(self(*pairs))

    def _likeness(self, small: np.ndarray, large: np.ndarray, groups: np.ndarray) -> Columns:
        needed, sides = np.unique([small, large], return_inverse=True)
        members = membership(groups, len(groups))[needed]
        one, other = sides.reshape(2, -1)
        for view in self._views:
            means = members @ view / members.sum(axis=1)[:, None]
            product, lengths = np.einsum("ij,ij->i", means[one], means[other]), np.linalg.norm(means, axis=1)
            yield from (product / (lengths[one] * lengths[other] + 1e-3), product, lengths[one], lengths[other])

    def _pairs_between(self, small: np.ndarray, large: np.ndarray, groups: np.ndarray) -> Columns:
        """How their chains were judged, one against one."""
        count, (a, b), chances = len(groups), groups[ends(self._first)].T, self._first["chance"]
        sizes = np.bincount(groups, minlength=count)
        between = [sparse.csr_array((chances**power * (a != b), (a, b)), (count, count)) for power in (0, 1, 3)]
        totals = [matrix[small, large] + matrix[large, small] for matrix in between]
        # Two mentions in one sentence are seldom one event.
        in_sentences = sparse.csr_array((np.ones(count, np.float32), (groups, self._sentences)))
        totals.append((in_sentences @ in_sentences.T)[small, large])
        for total in totals:
            yield np.log1p(total.clip(max=_LARGEST))
            yield from (np.sqrt(total / sizes[side]) for side in (small, large))
        yield totals[1] / (totals[0] + 0.3)
        yield from (np.log(sizes[side].clip(max=_LARGEST)) for side in (small, large))
        pulls = between[1].sum(axis=0) + between[1].sum(axis=1)
        yield from (np.sqrt((pulls[side] - totals[1]).clip(min=0) / sizes[side]) for side in (small, large))

    def _rivals(self, small: np.ndarray, large: np.ndarray, groups: np.ndarray) -> Columns:
        """What else either could join: a vague mention fits many events, a telling one few."""
        count, offers = len(groups), groups[np.concatenate([self._offers, self._offers[:, ::-1]])]
        keys, chances = offers[:, 0] << 32 | offers[:, 1], np.tile(self._offer_chances, 2)
        best = (ranks(np.unique(keys, return_inverse=True)[1], chances) == 0) & (offers[:, 0] != offers[:, 1])
        (own, other), chances = offers[best].T, chances[best]
        rank, favourite, top = ranks(own, chances), np.full(count, -1), np.zeros((2, count), np.float32)
        favourite[own[rank == 0]] = other[rank == 0]
        top[rank[rank < 2], own[rank < 2]] = chances[rank < 2]
        is_favourite = [favourite[small] == large, favourite[large] == small]
        yield from (top[chosen.astype(int), side] for chosen, side in zip(is_favourite, (small, large), strict=True))
        yield from is_favourite
        liking = sparse.csr_array((chances**2, (own, other)), shape=(count, count))
        common, lengths = liking[small].multiply(liking[large]).sum(axis=1), np.sqrt(liking.power(2).sum(axis=1))
        yield from (np.sqrt(common), common / (lengths[small] * lengths[large] + 0.02))


def _proposals(groups: np.ndarray, latent: np.ndarray) -> np.ndarray:
    """Each piece with those nearest to it in the latent space."""
    import faiss

    heads, piece = np.unique(groups, return_inverse=True)
    centres = unit(membership(piece) @ latent)
    faiss.omp_set_num_threads(1)
    kind = "Flat" if len(heads) <= _EXACT_SEARCH else "IVF128,Flat"
    index = faiss.index_factory(centres.shape[1], kind, faiss.METRIC_INNER_PRODUCT)
    index.train(centres[:: 1 + len(centres) // (2 * _EXACT_SEARCH)])
    index.add(centres)
    likeness, found = index.search(centres, _PROPOSALS + 1)
    pairs = np.stack([np.nonzero(likeness > _LEAST_LIKENESS)[0], found[likeness > _LEAST_LIKENESS]], axis=1)
    return heads[pairs[pairs[:, 0] != pairs[:, 1]]]
