"""What the story model is told about two neighbouring articles: about the pair, and about each of their key words."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from indexer import batches
from indexer.encoding import features
from indexer.encoding.features import COUNT_SHIFT, unpack
from indexer.encoding.layout import ranks, spread
from indexer.linking.corpus import Corpus
from indexer.linking.neighbours import NEIGHBOURS

_RARE = 180
_SURE_OF_A_DAY = 60
_KINDS = {"names": features.NAME, "places": features.PLACE, "figures": features.NUMBER}
# A term counts three times in the lead.
_PROMINENT_COUNT = 3
_PAIRS_AT_ONCE = 128  # their vectors stay in the processor's cache
_ALL = slice(None)
Named = Iterator[tuple[str, np.ndarray]]


@dataclass(slots=True)
class Evidence:
    """The words of each pair's earlier article come first, then those of its later one. `sides` counts them."""

    pairs: dict[str, np.ndarray]
    words: dict[str, np.ndarray]
    sides: np.ndarray

    def arrays(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        pairs, words = (np.array(list(named.values()), np.float32).T for named in (self.pairs, self.words))
        return pairs, words, self.sides


def neighbour_table(corpus: Corpus, nearest: np.ndarray) -> pa.Table:
    """The pairs of `nearest` whose articles `corpus` holds, with the cosine of their weighted words."""
    nearest = nearest[np.isin(nearest[:, 0], corpus.article_ids)]
    first, second = np.searchsorted(corpus.article_ids, nearest).T
    bags = corpus.bags
    norms = np.sqrt(bags.power(2).sum(axis=1)) + 1e-6
    similarity = bags[first].multiply(bags[second]).sum(axis=1) / (norms[first] * norms[second])
    return pa.table([*nearest.T, similarity.astype(np.float32)], schema=batches.NEIGHBOURS)


def evidence(corpus: Corpus, neighbours: pa.Table, rows: np.ndarray | slice = _ALL) -> Evidence:
    """For these rows of `neighbours`, which has all the neighbours of its later articles."""
    ends = np.searchsorted(corpus.article_ids, np.stack([neighbours["article_a"], neighbours["article_b"]], axis=1))
    crowding = [(name, values[rows]) for name, values in _crowding(corpus, *ends.T)]
    ends, similarity = ends[rows], neighbours["similarity"].to_numpy()[rows]
    first, second = ends.T
    pairs = [
        ("words alike", np.sqrt(similarity)),
        *_shared_terms(corpus, first, second),
        *_settings(corpus, first, second),
        *_days_told(corpus, first, second),
        *crowding,
    ]
    return Evidence(dict(pairs), dict(_key_words(corpus, ends)), corpus.articles["key_words"][ends].astype(np.int64))


def _both(name: str, one: np.ndarray, other: np.ndarray) -> Named:
    yield f"{name}, least", np.minimum(one, other)
    yield f"{name}, most", np.maximum(one, other)


def _crowding(corpus: Corpus, first: np.ndarray, second: np.ndarray) -> Named:
    """To be of one week says much in a thin archive, and nothing in a live feed or a new index."""
    one, other = corpus.articles["day"][first], corpus.articles["day"][second]
    apart = np.where((one > 0) & (other > 0), np.abs(one - other), np.nan)
    near, far = (np.bincount(second, chosen)[second] - chosen for chosen in (apart <= 3, apart > 30))
    yield "other neighbours of those days", np.log1p(near)
    yield "other neighbours of other months", far / NEIGHBOURS


def _shared_terms(corpus: Corpus, first: np.ndarray, second: np.ndarray) -> Named:
    terms, owners = corpus.features.terms, corpus.features.owners("terms")
    numbered = corpus.bags.copy()
    numbered.data = np.arange(1, len(terms) + 1)
    held = numbered.astype(bool)
    # The terms that each pair shares, as rows of `terms` on either side.
    ours, theirs = numbered[first].multiply(held[second]), numbered[second].multiply(held[first])
    pair, ours, theirs = np.repeat(np.arange(len(first)), np.diff(ours.indptr)), ours.data - 1, theirs.data - 1
    importance = corpus.bags.data
    for name, kind in _KINDS.items():
        of_kind = terms["kind"] & kind > 0
        norms = np.sqrt(np.bincount(owners, of_kind * importance**2, len(corpus.articles))) + 0.3
        shared = of_kind[ours] & of_kind[theirs]
        product = np.bincount(pair, shared * importance[ours] * importance[theirs], len(first))
        yield f"{name} alike", np.sqrt(product / (norms[first] * norms[second]))
        yield f"rare {name} shared", np.log1p(np.bincount(pair, shared & (terms["weight"][ours] > _RARE), len(first)))
    same_forename = (corpus.forenames[ours] == corpus.forenames[theirs]) & (corpus.forenames[ours] > 0)
    rarity = (terms["weight"][ours] / np.float32(255)) ** 4
    yield "full names shared", np.log1p(np.bincount(pair, same_forename * rarity * importance[ours], len(first)))
    # Advertisements and a site's own footers are shared too, but they stand neither in the lead nor often.
    prominent = terms["kind"] >> COUNT_SHIFT >= _PROMINENT_COUNT
    named = terms["kind"] & (features.NAME | features.PLACE) > 0
    for name, chosen in (("prominent words", prominent), ("prominent names", prominent & named)):
        weight = chosen * importance**2
        totals = np.bincount(owners, weight, len(corpus.articles)) + 0.3
        shares = (
            np.bincount(pair, weight[own], len(first)) / totals[side] for own, side in ((ours, first), (theirs, second))
        )
        yield from _both(f"{name} found", *map(np.sqrt, shares))
        product = np.bincount(pair, np.sqrt(weight[ours] * weight[theirs]), len(first))
        yield f"{name} alike", np.sqrt(product / np.sqrt(totals[first] * totals[second]))


def _settings(corpus: Corpus, first: np.ndarray, second: np.ndarray) -> Named:
    one, other = corpus.articles[first], corpus.articles[second]
    yield "two languages", one["lang"] != other["lang"]
    for name in ("meaning", "lead"):
        vectors = unpack(corpus.articles[name])
        yield f"{name} alike", np.einsum("ij,ij->i", vectors[first], vectors[second])
    yield from _both("length", _length(one), _length(other))
    dated, apart = (one["day"] > 0) & (other["day"] > 0), np.abs(one["day"] - other["day"])
    yield "dated", dated
    yield "days apart", dated * np.log1p(apart.clip(max=400))
    yield "days apart, up to a fortnight", dated * np.log1p(apart.clip(max=14))
    yield "within a day", dated & (apart <= 1)
    named = (one["days"] > 0) & (other["days"] > 0)
    gap = np.maximum(
        one["first_day"] - other["first_day"] - other["days"], other["first_day"] - one["first_day"] - one["days"]
    )
    yield "name one time", named & (gap < 0)
    yield "name two times", named & (gap >= 0)
    # How long after the day that one of them names the other was published.
    delays = [(dated & (a["days"] > 0), b["day"] - a["first_day"]) for a, b in ((one, other), (other, one))]
    yield "published before it happened", np.any([known & (delay < 0) for known, delay in delays], axis=0)
    yield "published as it happened", np.any([known & (delay >= 0) & (delay <= 1) for known, delay in delays], axis=0)


def _length(articles: np.ndarray) -> np.ndarray:
    return np.log1p(articles["terms"]).clip(max=5)


def _days_told(corpus: Corpus, first: np.ndarray, second: np.ndarray) -> Named:
    """Whether the days that one gives its happenings are those of the other's news, however late it follows."""
    mentions, owners, days = corpus.features.mentions, corpus.features.owners("mentions"), corpus.articles["day"]
    dated = np.flatnonzero((mentions["days"] == 1) & (mentions["when_chance"] > _SURE_OF_A_DAY))
    told = mentions["first_day"][dated]
    weights = (mentions["salience"][dated] / np.float32(255) + 0.1) * mentions["when_chance"][dated] / 255
    edges = np.searchsorted(owners[dated], np.arange(len(days) + 1))
    totals = np.bincount(owners[dated], weights, len(days))
    main = np.zeros(len(days), np.int64)
    surest = ranks(owners[dated], weights) == 0
    main[owners[dated][surest]] = told[surest]
    agreeing: list[np.ndarray] = []
    near: list[np.ndarray] = []
    for own, other in ((first, second), (second, first)):
        pair, rows = spread(edges[own], edges[own + 1])
        delay = days[other][pair] - told[rows]
        for shares, fits in ((agreeing, told[rows] == main[other][pair]), (near, (delay >= 0) & (delay <= 2))):
            shares.append(np.bincount(pair, weights[rows] * fits, len(own)) / (totals[own] + 0.3))
    yield from _both("days told", *(np.log1p(totals[side]) for side in (first, second)))
    yield from _both("tells the other's main day", *agreeing)
    yield from _both("tells the other's own days", *near)


def _key_words(corpus: Corpus, ends: np.ndarray) -> Named:
    """What each word is, and how the other article answers it: with the word itself, a synonym or a rival."""
    articles, terms, words = corpus.articles, corpus.features.terms, corpus.features.key_words
    rows = corpus.features.edges("terms")[corpus.features.owners("key_words")] + words["slot"]
    edges, own = corpus.features.edges("key_words"), ends.ravel()
    side, word = spread(edges[own], edges[own + 1])
    other, place = own[side ^ 1], word - edges[own[side]]
    uses = np.log1p(terms["kind"] >> COUNT_SHIFT, dtype=np.float32)
    traits = {
        "weight": terms["weight"][rows] / np.float32(255),
        "rarity": words["rarity"] / np.float32(255),
        "in headline": words["part"] == features.HEADLINE,
        "in body": words["part"] == features.BODY,
        "uses": uses[rows],
        **{f"among {name}": terms["kind"][rows] & kind > 0 for name, kind in _KINDS.items()},
        **{f"{role} role": words[role] / np.float32(255) for role in ("participant", "place", "event")},
    }
    yield from ((name, values[word]) for name, values in traits.items())
    yield "position", np.log1p(place, dtype=np.float32)
    yield "length of the other", _length(articles)[other]
    yield "two languages", (articles["lang"][own] != articles["lang"][ends[:, ::-1].ravel()])[side]

    theirs = corpus.find(other, terms["hash"][rows][word])
    found, forename = theirs >= 0, corpus.forenames[rows][word]
    yield "found", found
    yield "uses in the other", found * uses[theirs]
    yield "same forename", found * (forename > 0) * (corpus.forenames[theirs] == forename)

    likeness, partner = (aligned[side, place] for aligned in _aligned(words, edges, ends))
    # Where the other has no key words, a word is its own partner, with no likeness.
    starts, numbers = np.searchsorted(side, np.arange(len(own))), np.arange(len(word))
    partner = np.where(articles["key_words"][other] > 0, starts[side ^ 1] + partner, numbers)
    yield "likeness to partner", likeness
    yield "partner's own choice", partner[partner] == numbers
    yield "partner found", found[partner]
    for name in ("weight", "in headline", "among names", "among figures", "place role", "event role"):
        yield f"partner {name}", traits[name][word[partner]]


def _aligned(words: np.ndarray, edges: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each side of each pair, and each of its key words: the best cosine with one of the other's, and its place."""
    owners, rows = spread(edges[:-1], edges[1:])
    width, unit = max(np.diff(edges).max(), 1), unpack(words["meaning"])
    vectors = np.zeros((len(edges) - 1, width, unit.shape[1]), np.float32)
    vectors[owners, rows - edges[owners]] = unit
    likeness, partners = np.zeros((len(ends), 2, width), np.float32), np.zeros((len(ends), 2, width), np.int64)
    for start in range(0, len(ends), _PAIRS_AT_ONCE):
        part = slice(start, start + _PAIRS_AT_ONCE)
        cosines = vectors[ends[part, 0]] @ vectors[ends[part, 1]].transpose(0, 2, 1)
        for side, by_word in enumerate((cosines, cosines.transpose(0, 2, 1))):
            partners[part, side] = best = by_word.argmax(axis=2)
            likeness[part, side] = np.take_along_axis(by_word, best[..., None], axis=2)[..., 0]
    # Padding wins where no cosine is positive. That must not depend on the other articles of a batch.
    partners[likeness <= 0] = 0
    return likeness.clip(0).reshape(-1, width), partners.reshape(-1, width)
