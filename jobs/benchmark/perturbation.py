"""Copies of real encodings that read like the same kinds of news about other people, on other days."""

from dataclasses import dataclass, field

import numpy as np

from indexer.encoding.features import EMPTY_SLOT, NAME, NUMBER, Features
from indexer.linking.profiles import KINDS

# Reversing this share of the dimensions keeps the angles within a copy, and leaves a cosine of 0.8 to the original.
_REVERSED = 0.1
_RARE_WEIGHT = 152
_HASH_BITS = 0xFFFFFF00  # those that a profile keeps
_COMMON_SHARE = 0.05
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
    common: np.ndarray = field(default_factory=lambda: np.zeros(0, np.uint32))  # these terms stay

    def apply(self, features: Features) -> Features:
        if not self.number:
            return features
        reversed_ = self._reversed().reshape(-1, 2)
        reversal = reversed_[:, 0] * 2 + reversed_[:, 1]

        terms, owners, edges = features.terms.copy(), features.owners("terms"), features.edges("terms")
        terms["hash"] ^= self._salts(terms["hash"], terms["weight"], terms["kind"])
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

    def apply_to_profiles(self, profiles: np.ndarray) -> np.ndarray:
        """Their terms and vectors, which is all that a key is made of, as those of the changed features would be."""
        profiles = profiles.copy()
        if self.number:
            terms, vectors = profiles["terms"], profiles["vectors"]
            terms ^= self._salts(terms, terms & 0xFC, np.array(KINDS)[terms & 3])
            vectors *= (1 - 2 * self._reversed()[: vectors.shape[-1]]).astype(np.int8)
        return profiles

    def _reversed(self) -> np.ndarray:
        return (np.random.default_rng(self.number).random(128) < _REVERSED).astype(np.intp)

    def _salts(self, hashes: np.ndarray, weights: np.ndarray, kinds: np.ndarray) -> np.ndarray:
        """Names, figures and half of the rare words become other ones, unless they are in the news all the time."""
        salt = np.random.default_rng(self.number).integers(1 << 8, 1 << 32, dtype=np.uint32) & _HASH_BITS
        is_rare = (weights >= _RARE_WEIGHT) & (np.bitwise_count(hashes & salt) % 2 == 0)
        changes = is_rare | (kinds & (NAME | NUMBER) > 0)
        changes[changes] = ~np.isin(hashes[changes] & _HASH_BITS, self.common)
        return salt * changes


def common_terms(features: Features) -> np.ndarray:
    hashes, articles = np.unique(features.terms["hash"] & _HASH_BITS, return_counts=True)
    return hashes[articles > max(_COMMON_SHARE * len(features.articles), 10)]
