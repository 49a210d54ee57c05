"""From scored pairs to chains."""

from dataclasses import dataclass

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from indexer.errors import CorefeedError
from indexer.graph.components import components
from jobs.evaluation.metrics import score_labels

# The papers' decision boundary.
BOUNDARY = 0.5
CUTS = (0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.6, 0.7, 0.75, 0.8, 0.85, 0.9, 0.93, 0.95, 0.97, 0.98, 0.99, 0.997)
# A full matrix of this many rows takes about 2 GB to cluster.
MOST_ROWS = 12_000


def refuse_above_limit(count: int, what: str) -> None:
    if count > MOST_ROWS:
        raise CorefeedError(
            f"The papers' systems compare everything with everything, and stop at {MOST_ROWS:,} {what};"
            f" this corpus has {count:,}. Choose part of it with --topic."
        )


@dataclass(frozen=True)
class Links:
    """Scored pairs among `size` mentions."""

    size: int
    a: np.ndarray
    b: np.ndarray
    scores: np.ndarray

    def only(self, chosen: np.ndarray) -> "Links":
        return Links(self.size, self.a[chosen], self.b[chosen], self.scores[chosen])

    def above(self, boundary: float) -> "Links":
        return self.only(self.scores > boundary)

    def unweighted(self) -> "Links":
        return Links(self.size, self.a, self.b, np.ones(len(self.a)))

    def components(self) -> np.ndarray:
        return components(self.size, self.a, self.b)

    def dendrogram(self) -> "Dendrogram":
        """A pair that was not scored counts as 0."""
        refuse_above_limit(self.size, "mentions")
        matrix = np.zeros((self.size, self.size), np.float32)
        matrix[self.a, self.b] = matrix[self.b, self.a] = self.scores
        return Dendrogram(matrix)


class Dendrogram:
    """Agglomerative clustering by average link."""

    def __init__(self, similarity: np.ndarray) -> None:
        self._size = len(similarity)
        if self._size > 1:
            self._merges = hierarchy.linkage((1 - squareform(similarity, checks=False)).clip(min=0), "average")

    def cut(self, similarity: float) -> np.ndarray:
        """Clusters whose mean similarity is above this are one."""
        if self._size < 2:
            return np.zeros(self._size, np.int64)
        return hierarchy.fcluster(self._merges, 1 - similarity - 1e-6, "distance").astype(np.int64)

    def best_cut(self, chains: np.ndarray) -> float:
        """For development data only."""
        return max(CUTS, key=lambda cut: (score_labels(chains, self.cut(cut)).conll, -abs(cut - BOUNDARY)))
