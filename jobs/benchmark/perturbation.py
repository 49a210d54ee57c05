"""Copies of real encodings that read like the same kinds of news about other people, on other days."""

from dataclasses import dataclass

import numpy as np

from indexer.encoding.features import EMPTY_SLOT, NAME, NUMBER, Features

# Reversing this share of the dimensions keeps the angles within a copy, and leaves a cosine of 0.8 to the original.
_REVERSED = 0.1
_RARE_WEIGHT = 150
_DAYS = ("day", "first_day")
_VECTORS = ("vectors", "meaning", "lead")
_SLOTS = ("trigger", "who", "where", "slot", "forename")
_BYTES = np.arange(256)
_HIGH, _LOW = _BYTES >> 4, _BYTES & 15
_REVERSALS = np.array(
    [high << 4 | low for high in (_HIGH, (16 - _HIGH) % 16) for low in (_LOW, (16 - _LOW) % 16)], np.uint8
)


@dataclass(slots=True, frozen=True)
class Perturbation:
    """The same number changes any features in the same way. Number 0 changes nothing."""

    number: int
    days: int

    def apply(self, features: Features) -> Features:
        if not self.number:
            return features
        random = np.random.default_rng(self.number)
        salt = random.integers(1, 1 << 32, dtype=np.uint32)
        reversed_ = (random.random((2, 64)) < _REVERSED).astype(np.intp)
        reversal = reversed_[0] * 2 + reversed_[1]

        terms, owners, edges = features.terms.copy(), features.owners("terms"), features.edges("terms")
        # Names, figures and half of the rare words become other ones.
        rare = (terms["weight"] > _RARE_WEIGHT) & (np.bitwise_count(terms["hash"] & salt) % 2 == 0)
        terms["hash"][rare | (terms["kind"] & (NAME | NUMBER) > 0)] ^= salt
        order = np.argsort(owners << 32 | terms["hash"])
        slots = np.full(len(terms) + 1, EMPTY_SLOT)
        slots[order] = np.arange(len(terms)) - edges[owners]

        def renumbered(old: np.ndarray, articles: np.ndarray) -> np.ndarray:
            """`old` has a slot, or a row of them, for each of `articles`."""
            return slots[np.where(old.T == EMPTY_SLOT, -1, old.T + edges[articles])].T

        def changed(rows: np.ndarray, articles: np.ndarray) -> np.ndarray:
            rows = rows.copy()
            for name in rows.dtype.names or ():
                values = rows[name]
                if name in _DAYS:
                    values[values > 0] += self.days
                elif name in _VECTORS:
                    values[:] = _REVERSALS[reversal[: values.shape[-1]], values]
                elif name in _SLOTS:
                    values[:] = renumbered(values, articles)
            return rows

        return Features(
            changed(features.articles, np.arange(len(features.articles))),
            changed(features.mentions, features.owners("mentions")),
            changed(features.content_words, features.owners("content_words")),
            changed(terms[order], owners),
            changed(features.key_words, features.owners("key_words")),
        )
