"""The stored features of some articles, unpacked for comparing any two of their mentions."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np
from scipy import sparse

from indexer.encoding.features import EMPTY_SLOT, Features, unpack
from indexer.encoding.terms import COUNT_SHIFT
from indexer.linking.weighting import term_importance


class Corpus:
    def __init__(self, blobs: Mapping[int, bytes]) -> None:
        self.article_ids = np.array(sorted(blobs), np.int64)
        self.features = features = Features.from_blobs([blobs[article_id] for article_id in self.article_ids.tolist()])
        self.articles, self.mentions = features.articles, features.mentions
        self.mention_edges = features.edges("mentions")
        self.article_of = features.owners("mentions")
        self.sentence_of = features.edges("sentences")[self.article_of] + self.mentions["sentence"]
        self._term_edges = features.edges("terms")
        # One more term, of no weight, stands for every empty slot.
        self._hashes = np.append(features.terms["hash"], 0).astype(np.int64)
        self._weights = np.append(features.terms["weight"] / np.float32(255), np.float32(0))

    def rows(self, article_ids: np.ndarray, ordinals: np.ndarray) -> np.ndarray:
        return self.mention_edges[np.searchsorted(self.article_ids, article_ids)] + ordinals

    def names(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The inverse of `rows`."""
        articles = self.article_of[rows]
        return self.article_ids[articles], rows - self.mention_edges[articles]

    def keep(self, rows: np.ndarray) -> None:
        """Drop all other mentions, and number these from 0. `rows` and `names` no longer apply."""
        self.mentions, self.article_of, self.sentence_of = (
            self.mentions[rows],
            self.article_of[rows],
            self.sentence_of[rows],
        )

    @cached_property
    def vectors(self) -> np.ndarray:
        """Each mention's event, phrase, window and sentence vector."""
        packed = [self.mentions[name] for name in ("event", "phrase", "window")]
        packed.append(self.features.sentences["meaning"][self.sentence_of])
        return unpack(np.stack(packed, axis=1).reshape(-1, 32)).reshape(len(self.mentions), 4, 64)

    @cached_property
    def trigger_uses(self) -> np.ndarray:
        """How much of each mention's word its article makes."""
        slots = self.mentions["trigger"][:, 0]
        counts = np.append(self.features.terms["kind"] >> COUNT_SHIFT, 0)
        return np.log1p(counts[np.where(slots == EMPTY_SLOT, -1, slots + self._term_edges[self.article_of])])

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
