"""Each new mention's few most likely partners, from its article's neighbours and from earlier in its own article."""

import numpy as np

from indexer.encoding.layout import spread
from indexer.linking.corpus import Corpus

FROM_OTHER_ARTICLES = 14
FROM_OWN_ARTICLE = 4
# Of the event, phrase, window and sentence vectors.
_MIX = np.array([0.45, 0.3, 0.1, 0.15], np.float32)[:, None]
_ARTICLE_WEIGHT = 0.3
_LEAST_LIKENESS = 0.25
_BLOCK = 256


def candidates(
    corpus: Corpus, new: np.ndarray, neighbours: np.ndarray, similarity: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of mention rows, earlier and new. `new` and `neighbours` number articles as `corpus` does."""
    edges = corpus.mention_edges
    keys = corpus.vectors.reshape(len(corpus.mentions), 256)
    pairs = [np.zeros((2, 0), np.int64)]
    for article in new.tolist():
        own = neighbours[:, 1] == article
        others = neighbours[own, 0]
        owners, rows = spread(edges[others], edges[others + 1])
        other_keys, bonus = keys[rows], _ARTICLE_WEIGHT * np.sqrt(similarity[own])[owners]
        start, end = edges[article : article + 2]
        for first in range(start, end, _BLOCK):
            block = np.arange(first, min(first + _BLOCK, end))
            queries = (corpus.vectors[block] * _MIX).reshape(len(block), 256)
            pairs.append(_best(queries @ other_keys.T + bonus, rows, block, FROM_OTHER_ARTICLES))
            earlier = np.arange(start, block[-1])
            likeness = np.where(earlier < block[:, None], queries @ keys[earlier].T + _ARTICLE_WEIGHT / 3, -1)
            pairs.append(_best(likeness, earlier, block, FROM_OWN_ARTICLE))
    a, b = np.hstack(pairs)
    return a, b


def _best(likeness: np.ndarray, rows: np.ndarray, block: np.ndarray, count: int) -> np.ndarray:
    least = _LEAST_LIKENESS
    if len(rows) > count:
        # Strictly above the first one left out, so that ties cannot lift the bound.
        likeness = likeness + np.arange(len(rows)) * 1e-9
        least = np.maximum(np.partition(likeness, -count - 1, axis=1)[:, -count - 1, None], least)
    query, found = np.nonzero(likeness > least)
    return np.stack([rows[found], block[query]])
