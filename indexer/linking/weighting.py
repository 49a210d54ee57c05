"""Weigh terms by how rare they are in the stream, so that a feed's own jargon and templates count for little."""

from collections import deque

import numpy as np

from indexer.encoding.features import COUNT_SHIFT, Features, to_byte
from indexer.encoding.terms import RARITY_SCALE

WINDOW = 2048
# General usage counts as this many articles, and so decides while the index is young.
_PRIOR_ARTICLES = 300
_SLOTS = 1 << 20


class TermCounts:
    """How many of the latest articles hold each term."""

    def __init__(self) -> None:
        self._articles: deque[np.ndarray] = deque()
        self._counts = np.zeros(_SLOTS, np.int16)

    def add(self, features: Features) -> None:
        for slots in np.split(features.terms["hash"] % _SLOTS, features.edges("terms")[1:])[:-1]:
            self._articles.append(slots)
            self._counts[slots] += 1
            if len(self._articles) > WINDOW:
                self._counts[self._articles.popleft()] -= 1

    def weigh(self, features: Features) -> None:
        """Replace freshly encoded terms' general rarity by a weight between 0 and 255."""
        terms = features.terms = features.terms.copy()
        total = len(self._articles) + _PRIOR_ARTICLES
        expected = _PRIOR_ARTICLES * np.exp(terms["weight"] / -RARITY_SCALE)
        holding = np.maximum(self._counts[terms["hash"] % _SLOTS], 1) + expected
        terms["weight"] = to_byte(np.log(total / holding) / np.log(total))


def term_importance(terms: np.ndarray) -> np.ndarray:
    """Each term's part in its article's bag of words."""
    return (terms["weight"] / np.float32(255)) ** 1.5 * np.sqrt(terms["kind"] >> COUNT_SHIFT, dtype=np.float32)
