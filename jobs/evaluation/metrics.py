"""MUC, B³, CEAF-e and LEA, all computed from the sparse table of overlaps between two clusterings."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

METRICS = ("muc", "b3", "ceaf_e", "lea")
ABSENT = -1


class Score(NamedTuple):
    """Each between 0 and 1."""

    recall: float
    precision: float
    f1: float

    @classmethod
    def from_counts(cls, recalled: float, expected: float, correct: float, predicted: float) -> "Score":
        recall = float(recalled / expected) if expected else 0.0
        precision = float(correct / predicted) if predicted else 0.0
        return cls(recall, precision, 2 * recall * precision / (recall + precision) if recall + precision else 0.0)


@dataclass(frozen=True, slots=True)
class Scores:
    muc: Score
    b3: Score
    ceaf_e: Score
    lea: Score

    @property
    def conll(self) -> float:
        return (self.muc.f1 + self.b3.f1 + self.ceaf_e.f1) / 3

    @classmethod
    def from_counts(cls, counts: np.ndarray) -> "Scores":
        """From a sum of the rows of `mention_counts`."""
        return cls(*(Score.from_counts(*row) for row in counts))


def score_labels(key: np.ndarray, response: np.ndarray, *, singletons: bool = True) -> Scores:
    """Score two integer arrays that give each mention's cluster, or ABSENT where a side lacks the mention."""
    return Scores.from_counts(mention_counts(key, response, singletons=singletons).sum(axis=0))


def mention_counts(key: np.ndarray, response: np.ndarray, *, singletons: bool = True) -> np.ndarray:
    """Each mention's share of every metric's four counts, shaped (mentions, METRICS, 4).

    The counts are those of `Score.from_counts`. They add up, so a bootstrap can resample them.
    """
    key, key_sizes = _compact(np.asarray(key), singletons)
    response, response_sizes = _compact(np.asarray(response), singletons)
    both = (key != ABSENT) & (response != ABSENT)
    overlaps = sparse.coo_array(
        (np.ones(both.sum()), (key[both], response[both])), shape=(len(key_sizes), len(response_sizes))
    )
    overlaps.sum_duplicates()
    similarity = 2 * overlaps.data / (key_sizes[overlaps.row] + response_sizes[overlaps.col])
    aligned = np.where(_best_alignment(overlaps, similarity), similarity, 0.0)

    counts = np.zeros((len(key), len(METRICS), 4))
    sides = (
        (slice(0, 2), key, key_sizes, overlaps.row, response_sizes[overlaps.col]),
        (slice(2, 4), response, response_sizes, overlaps.col, key_sizes[overlaps.row]),
    )
    for columns, labels, sizes, clusters, other_sizes in sides:
        per_cluster = _cluster_counts(sizes, clusters, overlaps.data, other_sizes, aligned)
        present = labels != ABSENT
        counts[present, :, columns] = (per_cluster / sizes[:, None, None])[labels[present]]
    return counts


def _compact(labels: np.ndarray, singletons: bool) -> tuple[np.ndarray, np.ndarray]:
    """Number the clusters that count from 0, and give their sizes."""
    names, inverse, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    counted = (names != ABSENT) & (singletons | (sizes > 1))
    return np.where(counted, np.cumsum(counted) - 1, ABSENT)[inverse], sizes[counted].astype(float)


def _cluster_counts(
    sizes: np.ndarray, clusters: np.ndarray, shared: np.ndarray, other_sizes: np.ndarray, aligned: np.ndarray
) -> np.ndarray:
    """Numerator and denominator of each metric for one side's clusters; the other arrays run over overlaps."""

    def total(values: np.ndarray) -> np.ndarray:
        return np.bincount(clusters, weights=values, minlength=len(sizes))

    # LEA gives a singleton one link to itself, which only another singleton shares.
    common_links = np.where(sizes[clusters] == 1, other_sizes == 1, shared * (shared - 1) / 2)
    links = np.maximum(sizes * (sizes - 1) / 2, 1)
    fractions: Mapping[str, tuple[np.ndarray, np.ndarray]] = {
        "muc": (total(shared - 1), sizes - 1),
        "b3": (total(shared**2) / sizes, sizes),
        "ceaf_e": (total(aligned), np.ones_like(sizes)),
        "lea": (sizes * total(common_links) / links, sizes),
    }
    return np.array([fractions[name] for name in METRICS]).transpose(2, 0, 1)


def _best_alignment(overlaps: sparse.coo_array, similarity: np.ndarray) -> np.ndarray:
    """Mark the overlaps that form the one-to-one alignment of greatest total similarity."""
    rows, columns = overlaps.row, overlaps.col
    # Most connected components are one key cluster and one response cluster, which need no search.
    chosen = (np.bincount(rows)[rows] == 1) & (np.bincount(columns)[columns] == 1)
    open_cells = np.flatnonzero(~chosen)
    if len(open_cells):
        rows, columns = (np.unique(side[open_cells], return_inverse=True)[1] for side in (rows, columns))
        costs = sparse.csr_array((2 - similarity[open_cells], (rows, columns)))
        # A spare column for each row lets it stay unaligned, at the cost of no similarity.
        padded = sparse.hstack([costs, 2 * sparse.eye_array(costs.shape[0])], format="csr")
        partners = csgraph.min_weight_full_bipartite_matching(padded)[1]
        chosen[open_cells] = partners[rows] == columns
    return chosen
