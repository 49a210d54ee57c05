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
        self.features = Features.from_blobs([blobs[article_id] for article_id in self.article_ids.tolist()])
        self.articles = self.features.articles

    @cached_property
    def bags(self) -> sparse.csr_array:
        """Articles by term hashes; each article's terms are stored in hash order."""
        terms = self.features.terms
        rows = term_importance(terms), terms["hash"].astype(np.int64), self.features.edges("terms")
        return sparse.csr_array(rows, shape=(len(self.articles), 1 << 32))

    def find(self, articles: np.ndarray, hashes: np.ndarray) -> np.ndarray:
        """The row of the term that each article has for the hash beside it, or -1."""
        keys, wanted = self.features.owners("terms") << 32 | self.features.terms["hash"], articles << 32 | hashes
        rows = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
        return np.where(keys[rows] == wanted, rows, -1)

    @cached_property
    def forenames(self) -> np.ndarray:
        """For each term, the hash of the name that its article puts before it, or 0."""
        terms, starts = self.features.terms, self.features.edges("terms")[self.features.owners("terms")]
        has_one = terms["forename"] != EMPTY_SLOT
        return terms["hash"][starts + terms["forename"] * has_one] * has_one
