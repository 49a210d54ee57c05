"""The baseline for stories: each article joins the earlier one that shares most words with it."""

from collections import Counter

import numpy as np
from scipy import sparse

from indexer.graph.components import components
from storage.tokenizer import tokens

_DAYS_BACK = 7
CUTS = np.arange(0.1, 0.7, 0.025)


def similarities(texts: list[str]) -> np.ndarray:
    """The cosine of each two texts."""
    numbers: dict[str, int] = {}
    counts = [Counter(numbers.setdefault(word, len(numbers)) for word in tokens(text.casefold())) for text in texts]
    columns = np.array([word for own in counts for word in own], np.int64)
    uses = np.array([count for own in counts for count in own.values()], np.float32)
    rows = np.repeat(np.arange(len(texts)), [len(own) for own in counts])
    weights = (1 + np.log(uses)) * (1 + np.log((1 + len(texts)) / (1 + np.bincount(columns))))[columns]
    weights /= np.sqrt(np.bincount(rows, weights**2))[rows]
    vectors = sparse.csr_array((weights.astype(np.float32), (rows, columns)), shape=(len(texts), len(numbers)))
    return (vectors @ vectors.T).toarray()


def groupings(texts: list[str], days: np.ndarray) -> list[np.ndarray]:
    """A label for each text, for each of CUTS. The texts are in order of arrival."""
    earlier = np.tril(similarities(texts), -1) * (np.abs(days[:, None] - days) <= _DAYS_BACK)
    nearest, best = earlier.argmax(axis=1), earlier.max(axis=1)
    return [components(len(texts), np.flatnonzero(best > cut), nearest[best > cut]) for cut in CUTS]
