"""Find the events that a profile may belong to.

FAISS keeps a list of events for each term. A profile looks in the lists of its most telling terms, and in that of the
latest news, for those of its own kind and meaning. The list of a common term keeps only the events that are worth
most, so a search costs no more as the index grows.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from indexer.linking import profiles as layout
from indexer.linking.profiles import SHARES, rarity
from indexer.ragged import ranks

_AXES = {"kind": (48, 0.7), "event": (32, 0.45), "sentence": (24, 0.4), "lead": (23, 0.35)}
# The last axis is the size. Among many that look alike, the event that is widely reported is the likeliest one.
_WIDTH = sum(axes for axes, _ in _AXES.values()) + 1
_SIZE_WEIGHT = 0.4
_LISTS = 1 << 16
_OWN_TERMS, _TOPIC_TERMS = 7, 5
# Most events are one mention. Those are filed under their first few terms of each sort only, to save memory.
_LISTS_OF_A_MENTION = (0, 1, 2, _OWN_TERMS, _OWN_TERMS + 1, -1)
# The last article that reported an event, how many did, and how much they made of it.
STANDING = np.dtype([("newest", "<u4"), ("articles", "<u2"), ("weight", "<f2")])
# All that a search needs of an event. It is stored, so that the lists can be filled without reading any article.
KEY = np.dtype([("code", "u1", _WIDTH // 2), ("lists", "<u2", _OWN_TERMS + _TOPIC_TERMS + 1), ("standing", STANDING)])
_NO_LIST, _NEWS_LISTS = 0, 4096
_ARTICLES_PER_NEWS_LIST = 128
LONGEST_LIST = 1024
_OPENING = np.log1p(7.5)  # sentences
_RANGE, _MIDDLE_LEVEL = 0.25, 7
_STEP = 2 * _RANGE / 15
# For each byte of a code, its two axes in steps. FAISS compares whole bytes three times as fast as halves.
_STEPS = np.stack([np.arange(256) & 15, np.arange(256) >> 4], axis=1).astype(np.float32) - _MIDDLE_LEVEL
HITS = 3  # in each list
_LIST_BONUS = 0.1
_OWN_CLAIMS = np.array([0.25, 1, 1, 0.4, 0.1, 0], np.float32)


def keys_of(profiles: np.ndarray, newest_articles: np.ndarray | int | None = None) -> np.ndarray:
    """`newest_articles` are those that last reported each, if not the one that stands for it."""
    keys = np.zeros(len(profiles), KEY)
    parts = []
    for name, (axes, weight) in _AXES.items():
        vectors = profiles["vectors"][:, layout.VECTORS.index(name), :axes].astype(np.float32)
        parts.append(vectors * (weight / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-3)))
    parts.append(_RANGE * (np.log(profiles["mentions"] + profiles["articles"] - 1)[:, None] / 3.5).clip(max=1))
    levels = ((np.hstack(parts) / _RANGE + 1) * 7.5).clip(0, 15).astype(np.uint8)
    keys["code"] = levels[:, ::2] | levels[:, 1::2] << 4

    terms, shares = profiles["terms"], SHARES[profiles["term_shares"]]
    weights = (0.2 + rarity(terms)) * np.where(terms & 3, 1, np.float32(0.5))
    own = np.argsort(-weights * (shares @ _OWN_CLAIMS), axis=1, kind="stable")[:, :_OWN_TERMS]
    np.put_along_axis(weights, own, -1, axis=1)
    topical = weights * (shares[..., layout.TOPIC] ** 2 + 0.3 * shares[..., layout.PASSAGE] + 1e-3)
    slots = np.hstack([own, np.argsort(-topical, axis=1, kind="stable")[:, :_TOPIC_TERMS]])
    chosen = np.take_along_axis(terms, slots, axis=1)
    keys["lists"][:, :-1] = np.where(chosen, 1 + _NEWS_LISTS + (chosen >> 8) % (_LISTS - _NEWS_LISTS - 1), _NO_LIST)
    newest = profiles["article_id"] if newest_articles is None else newest_articles
    # These lists are long. They are for reports that share no word, and those are found by their openings.
    is_prominent = (profiles["traits"][:, layout.TRAITS.index("depth")] < _OPENING) | (profiles["articles"] > 1)
    keys["lists"][:, -1] = is_prominent * (1 + newest // _ARTICLES_PER_NEWS_LIST % _NEWS_LISTS)
    standing, articles = keys["standing"], profiles["articles"].clip(max=10_000)
    standing["newest"], standing["articles"] = newest, articles
    salience = profiles["traits"][:, layout.TRAITS.index("salience")]
    standing["weight"] = np.sqrt(articles * profiles["mentions"].clip(max=10_000)) * (1 + 3 * salience)
    return keys


def worth(standing: np.ndarray, newest_article: int) -> np.ndarray:
    """An event that was reported twice as much is worth keeping twice as long."""
    age = newest_article - standing["newest"].astype(np.float32)
    return standing["weight"] / (age + _ARTICLES_PER_NEWS_LIST)


def _steps(keys: np.ndarray) -> np.ndarray:
    return _STEPS.take(keys["code"], axis=0).reshape(-1, _WIDTH)


class KeyIndex:
    """Keys are numbered as they are added. One that is out of date is passed over, not removed."""

    def __init__(self) -> None:
        import faiss

        self._quantizer = faiss.IndexFlatIP(_WIDTH)  # never asked: terms choose the lists
        whole_numbers = faiss.ScalarQuantizer.QT_8bit_direct_signed
        self._index: Any = faiss.IndexIVFScalarQuantizer(
            self._quantizer, _WIDTH, _LISTS, whole_numbers, faiss.METRIC_INNER_PRODUCT, False
        )
        self._index.is_trained = True
        self._current = np.zeros(0, np.uint8)  # a bit for each key
        self._lengths = np.zeros(_LISTS, np.int64)
        self.count = 0

    def add(self, keys: np.ndarray) -> np.ndarray:
        numbers = self.count + np.arange(len(keys))
        self.count += len(keys)
        if self.count > 8 * len(self._current):
            self._current = np.append(self._current, np.full(self.count // 4 + 1, 255, np.uint8))
        is_filed = np.repeat(keys["code"][:, -1:] >> 4 > _MIDDLE_LEVEL, keys["lists"].shape[1], axis=1)
        is_filed[:, _LISTS_OF_A_MENTION] = True
        rows, columns = np.nonzero(keys["lists"] * is_filed)
        lists = keys["lists"][rows, columns].astype("<u2")
        codes = (_steps(keys) + 128).astype(np.uint8)[rows]
        self._index.add_sa_codes(np.hstack([lists[:, None].view(np.uint8), codes]), numbers[rows])
        self._lengths += np.bincount(lists, minlength=_LISTS)
        return numbers

    def shorten(self, worth_of: Callable[[np.ndarray], np.ndarray]) -> None:
        """Cut each term's list that has grown too long back to the three quarters that are worth most."""
        import faiss

        bare: Any = faiss
        lists = self._index.invlists
        for own in (1 + _NEWS_LISTS + np.flatnonzero(self._lengths[1 + _NEWS_LISTS :] > LONGEST_LIST)).tolist():
            length = lists.list_size(own)
            numbers = bare.rev_swig_ptr(lists.get_ids(own), length)
            codes = bare.rev_swig_ptr(lists.get_codes(own), length * lists.code_size).reshape(length, -1)
            current = np.flatnonzero(self._current[numbers >> 3] >> (numbers & 7) & 1)
            kept = np.sort(current[np.argsort(-worth_of(numbers[current]), kind="stable")[: LONGEST_LIST * 3 // 4]])
            numbers[: len(kept)], codes[: len(kept)] = numbers[kept], codes[kept]
            lists.resize(own, len(kept))
            self._lengths[own] = len(kept)

    def retire(self, numbers: np.ndarray) -> None:
        np.bitwise_and.at(self._current, numbers >> 3, ~(1 << (numbers & 7)).astype(np.uint8))

    def nearest(
        self, keys: np.ndarray, limit: int = _LISTS, hits: int = HITS
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Rows of a query, the number of a key, and how alike they are."""
        import faiss

        faiss.omp_set_num_threads(1)
        lists = np.hstack([keys["lists"], np.maximum(keys["lists"][:, -1:], 1) - 1]).astype(np.int64)
        queries, columns = np.nonzero(lists)
        vectors = _steps(keys)[queries]
        vectors[:, -1] = round(_SIZE_WEIGHT / _STEP)
        probed, unused = np.ascontiguousarray(lists[queries, columns]), np.zeros(len(queries), np.float32)
        likeness, found = np.empty((len(queries), hits), np.float32), np.empty((len(queries), hits), np.int64)
        # FAISS's Python wrapper of this search takes no selector, and its type hints lack the bare one.
        bare: Any = faiss
        selector = bare.IDSelectorBitmap(self._current)
        arrays = map(bare.swig_ptr, (probed, unused, likeness, found))
        settings = bare.SearchParametersIVF(nprobe=1, sel=selector)
        self._index.search_preassigned_c(len(queries), bare.swig_ptr(vectors), hits, *arrays, False, settings)
        rows = np.nonzero(found >= 0)[0]
        pairs, first, lists_shared = np.unique(
            queries[rows] << 32 | found[found >= 0], return_index=True, return_counts=True
        )
        likeness = _STEP**2 * likeness[found >= 0][first] + _LIST_BONUS * lists_shared
        best = ranks(pairs >> 32, likeness.clip(min=0)) < limit
        return pairs[best] >> 32, pairs[best] & 0xFFFFFFFF, likeness[best]
