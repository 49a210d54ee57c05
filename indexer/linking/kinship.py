"""The chance that two neighbouring articles follow one affair. It is worked out where their mentions are scored."""

import json
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
import pyarrow as pa

from indexer.encoding import features
from indexer.encoding.features import unpack
from indexer.encoding.terms import COUNT_SHIFT
from indexer.linking.assignment import NEAR_MISS
from indexer.linking.corpus import Corpus
from indexer.linking.neighbours import NEIGHBOURS
from indexer.model.perceptron import Perceptron

WEIGHTS = Path(__file__).with_name("kinship.json")

_LEAD_SENTENCES = 2
_RARE = 180
_UNRELATED = 0.15
# A term counts three times in the lead.
_PROMINENT_COUNT = 3
# Which way each column may move the chance: standing, shared terms, the four slots, settings, shared events.
DIRECTIONS = [1, 1, 1, -1] + [1] * 12 + [1, 1, -1, -1] * 4 + [0, 1, 1, 0, 0, 0, -1, 1, -1, 0, 0] + [1] * 5
Columns = Iterator[np.ndarray]


def with_kinship(corpus: Corpus, neighbours: pa.Table, a: np.ndarray, b: np.ndarray, scores: np.ndarray) -> pa.Table:
    """`a`, `b` and `scores` are the scored pairs of mentions, as rows of `corpus`."""
    chances = _model().probabilities(evidence(corpus, neighbours, a, b, scores)) if len(neighbours) else np.zeros(0)
    return neighbours.append_column("kinship", pa.array(np.round(np.asarray(chances, float), 2), pa.float32()))


def evidence(corpus: Corpus, neighbours: pa.Table, a: np.ndarray, b: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """A row for each pair of neighbours."""
    first, second = (
        np.searchsorted(corpus.article_ids, neighbours[end].to_numpy()) for end in ("article_a", "article_b")
    )
    similarity = neighbours["similarity"].to_numpy()
    kept = scores >= NEAR_MISS
    columns = [
        similarity,
        np.sqrt(similarity),
        *_standing(similarity, second),
        *_shared_terms(corpus, first, second),
        *_settings(corpus, first, second),
        *_shared_events(corpus, first, second, a[kept], b[kept], scores[kept]),
    ]
    return np.array(columns, np.float32).T


@cache
def _model() -> Perceptron:
    return Perceptron(**{name: np.array(value, np.float32) for name, value in json.loads(WEIGHTS.read_text()).items()})


def _both(one: np.ndarray, other: np.ndarray) -> Columns:
    yield np.minimum(one, other)
    yield np.maximum(one, other)


def _standing(similarity: np.ndarray, later: np.ndarray) -> Columns:
    """How a neighbour compares with the article's others: in a crowded field, a likeness says less."""
    best = np.zeros(later.max() + 1, np.float32)
    np.maximum.at(best, later, similarity)
    yield similarity / (best[later] + 0.02)
    # An index too young to have a full set of neighbours counts as one whose others are unrelated.
    others = np.bincount(later, np.sqrt(similarity))[later] - np.sqrt(similarity)
    count = np.bincount(later)[later]
    yield (others + _UNRELATED * (NEIGHBOURS - count).clip(min=0)) / (np.maximum(count, NEIGHBOURS) - 1)


def _shared_terms(corpus: Corpus, first: np.ndarray, second: np.ndarray) -> Columns:
    terms, owners = corpus.features.terms, corpus.features.owners("terms")
    numbered = corpus.bags.copy()
    numbered.data = np.arange(1, len(terms) + 1)
    held = numbered.astype(bool)
    # The terms that each pair shares, as rows of `terms` on either side.
    ours, theirs = numbered[first].multiply(held[second]), numbered[second].multiply(held[first])
    pair, ours, theirs = np.repeat(np.arange(len(first)), np.diff(ours.indptr)), ours.data - 1, theirs.data - 1
    importance = corpus.bags.data
    for kind in (features.NAME, features.PLACE, features.NUMBER):
        of_kind = terms["kind"] & kind > 0
        norms = np.sqrt(np.bincount(owners, of_kind * importance**2, len(corpus.articles))) + 0.3
        shared = of_kind[ours] & of_kind[theirs]
        product = np.bincount(pair, shared * importance[ours] * importance[theirs], len(first))
        yield np.sqrt(product / (norms[first] * norms[second]))
        yield np.log1p(np.bincount(pair, shared & (terms["weight"][ours] > _RARE), len(first)))
    # Advertisements and a site's own footers are shared too, but they stand neither in the lead nor often.
    prominent = terms["kind"] >> COUNT_SHIFT >= _PROMINENT_COUNT
    for chosen in (prominent, prominent & (terms["kind"] & (features.NAME | features.PLACE) > 0)):
        weight = chosen * importance**2
        totals = np.bincount(owners, weight, len(corpus.articles)) + 0.3
        shares = (
            np.bincount(pair, weight[own], len(first)) / totals[side] for own, side in ((ours, first), (theirs, second))
        )
        yield from _both(*map(np.sqrt, shares))
        product = np.bincount(pair, np.sqrt(weight[ours] * weight[theirs]), len(first))
        yield np.sqrt(product / np.sqrt(totals[first] * totals[second]))
    for slot in ("names", "places", "numbers", "words"):
        found, lacking = [], []
        for own, other in ((first, second), (second, first)):
            hashes, weights = corpus.terms_in(corpus.articles[slot][own], own)
            present = corpus.holds(other, hashes, weights)
            found.append((weights * present).sum(axis=1) / (weights.sum(axis=1) + 0.2))
            lacking.append((weights * ~present).sum(axis=1))
        yield from _both(*found)
        yield from _both(*lacking)


def _settings(corpus: Corpus, first: np.ndarray, second: np.ndarray) -> Columns:
    one, other = corpus.articles[first], corpus.articles[second]
    yield one["lang"] != other["lang"]
    for name in ("meaning", "lead"):
        yield np.einsum("ij,ij->i", unpack(one[name]), unpack(other[name]))
    yield from _both(*(np.log1p(side["terms"]).clip(max=5.5) for side in (one, other)))
    dated = (one["day"] > 0) & (other["day"] > 0)
    yield dated
    yield dated * np.log1p(np.abs(one["day"] - other["day"]).clip(max=400))
    named = (one["days"] > 0) & (other["days"] > 0)
    gap = np.maximum(
        one["first_day"] - other["first_day"] - other["days"], other["first_day"] - one["first_day"] - one["days"]
    )
    yield named & (gap < 0)
    yield named & (gap >= 0)
    yield dated & (np.abs(one["day"] - other["day"]) <= 1)
    # One was published before what the other reports had happened.
    yield dated & (
        ((one["days"] > 0) & (one["first_day"] > other["day"]))
        | ((other["days"] > 0) & (other["first_day"] > one["day"]))
    )


def _shared_events(
    corpus: Corpus, first: np.ndarray, second: np.ndarray, a: np.ndarray, b: np.ndarray, scores: np.ndarray
) -> Columns:
    count = len(corpus.articles)
    keys = first * count + second
    order = np.argsort(keys)
    wanted = corpus.article_of[a] * count + corpus.article_of[b]
    pair = order[np.searchsorted(keys, wanted, sorter=order).clip(max=len(keys) - 1)]
    between = keys[pair] == wanted
    pair, a, b, scores = pair[between], a[between], b[between], scores[between]

    def best(values: np.ndarray) -> np.ndarray:
        highest = np.zeros(len(keys), np.float32)
        np.maximum.at(highest, pair, values.astype(np.float32))
        return highest

    leads = corpus.mentions["sentence"] < _LEAD_SENTENCES
    yield best(scores)
    yield best(scores * (leads[a] & leads[b]))
    yield from _both(best(scores * leads[a]), best(scores * leads[b]))
    yield np.log1p(np.bincount(pair, scores**2, len(keys)))
