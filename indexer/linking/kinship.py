"""The chance that two neighbouring articles follow one affair."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from indexer import batches
from indexer.encoding import features
from indexer.encoding.features import COUNT_SHIFT, unpack
from indexer.encoding.layout import ranks, spread
from indexer.linking.corpus import Corpus
from indexer.linking.evidence import Measured
from indexer.linking.merging import Judge
from indexer.linking.neighbours import NEIGHBOURS
from indexer.linking.profiles import profiles_of

_MAIN_MENTIONS = 2
_RARE = 180
_UNRELATED = 0.15
# A term counts three times in the lead.
_PROMINENT_COUNT = 3
# Which way each column may move the chance: standing, shared terms, the four slots, settings, shared events.
DIRECTIONS = [1, 1, 1, -1] + [1] * 12 + [1, 1, -1, -1] * 4 + [0, 1, 1, 0, 0, 0, -1, 1, -1, 0, 0] + [1] * 3
Columns = Iterator[np.ndarray]


def neighbour_table(corpus: Corpus, nearest: np.ndarray) -> pa.Table:
    """The pairs of `nearest` whose articles `corpus` holds, with the cosine of their weighted words."""
    nearest = nearest[np.isin(nearest[:, 0], corpus.article_ids)]
    first, second = np.searchsorted(corpus.article_ids, nearest).T
    bags = corpus.bags
    norms = np.sqrt(bags.power(2).sum(axis=1)) + 1e-6
    similarity = bags[first].multiply(bags[second]).sum(axis=1) / (norms[first] * norms[second])
    return pa.table([*nearest.T, similarity.astype(np.float32)], schema=batches.NEIGHBOURS)


def evidence(corpus: Corpus, neighbours: pa.Table, judge: Judge) -> np.ndarray:
    """A row for each pair of neighbours."""
    first, second = (
        np.searchsorted(corpus.article_ids, neighbours[end].to_numpy()) for end in ("article_a", "article_b")
    )
    similarity = neighbours["similarity"].to_numpy()
    columns = [
        similarity,
        np.sqrt(similarity),
        *_standing(similarity, second),
        *_shared_terms(corpus, first, second),
        *_settings(corpus, first, second),
        *_shared_events(corpus, first, second, judge),
    ]
    return np.array(columns, np.float32).T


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


def _shared_events(corpus: Corpus, first: np.ndarray, second: np.ndarray, judge: Judge) -> Columns:
    """How likely it is that the two are mainly about one event."""
    owners = corpus.features.owners("mentions")
    main = np.flatnonzero(ranks(owners, corpus.features.mentions["salience"]) < _MAIN_MENTIONS)
    edges = np.searchsorted(owners[main], np.arange(len(corpus.articles) + 1))
    pair, earlier = spread(edges[first], edges[first + 1])
    row, later = spread(edges[second[pair]], edges[second[pair] + 1])
    measured = Measured.of(profiles_of(corpus.features, corpus.article_ids, main))
    chances, best = judge(measured, later, earlier[row], np.arange(len(main))), np.zeros(len(first), np.float32)
    np.maximum.at(best, pair[row], chances)
    yield best
    yield np.sqrt(best)
    yield np.log1p(np.bincount(pair[row], chances, len(first)))
