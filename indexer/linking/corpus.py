"""The stored features of some articles, unpacked for comparing any two of them."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np
from scipy import sparse

from indexer.encoding.features import EMPTY_SLOT, Features
from indexer.linking.weighting import term_importance


class Corpus:
    def __init__(self, blobs: Mapping[int, bytes]) -> None:
        self.article_ids = np.array(sorted(blobs), np.int64)
        self.features = features = Features.from_blobs([blobs[article_id] for article_id in self.article_ids.tolist()])
        self.articles = features.articles
        self._term_edges = features.edges("terms")
        # One more term, of no weight, stands for every empty slot.
        self._hashes = np.append(features.terms["hash"], 0).astype(np.int64)
        self._weights = np.append(features.terms["weight"] / np.float32(255), np.float32(0))

    def terms_in(self, slots: np.ndarray, articles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The hashes and weights behind rows of slots."""
        terms = np.where(slots == EMPTY_SLOT, -1, slots + self._term_edges[articles, None])
        return self._hashes[terms], self._weights[terms]

    @cached_property
    def bags(self) -> sparse.csr_array:
        """Articles by term hashes; each article's terms are stored in hash order."""
        shape = (len(self.articles), 1 << 32)
        return sparse.csr_array(
            (term_importance(self.features.terms), self._hashes[:-1], self._term_edges), shape=shape
        )

    def holds(self, articles: np.ndarray, hashes: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Whether each article holds the terms of its row, anywhere."""
        filled = np.nonzero(weights)
        held = np.zeros(hashes.shape, bool)
        if len(filled[0]):
            held[filled] = self.bags[articles[filled[0]], hashes[filled]] > 0
        return held
