"""What the story model is told about two neighbouring articles: about the pair, and about each of their key words."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa
from scipy import sparse

from indexer import batches
from indexer.encoding import features
from indexer.encoding.features import COUNT_SHIFT, unpack
from indexer.linking.corpus import Corpus
from indexer.linking.neighbours import NEIGHBOURS
from indexer.ragged import ranks, spread

_RARE = 180
_SURE_OF_A_DAY = 60
_KINDS = {"names": features.NAME, "places": features.PLACE, "figures": features.NUMBER}
# A term counts three times in the lead.
_PROMINENT_COUNT = 3
_MAIN_MENTIONS = 3
SENSE_AXES = 64  # the first of a word's meaning, which tell what sort of word it is
_ALL = slice(None)
Named = Iterator[tuple[str, np.ndarray]]


@dataclass(slots=True)
class Evidence:
    """The words of each pair's earlier article come first, then those of its later one. `sides` counts them.

    A key word is in many pairs, so `meanings` has it once, and `rows` says where.
    """

    pairs: dict[str, np.ndarray]
    words: dict[str, np.ndarray]
    sides: np.ndarray
    meanings: np.ndarray
    rows: np.ndarray

    def arrays(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        pairs, words = (np.array(list(named.values()), np.float32).T for named in (self.pairs, self.words))
        return pairs, words, self.sides, self.meanings, self.rows


def input_names() -> dict[str, str]:
    """As model.json lists them."""
    found = evidence(Corpus({}), batches.NEIGHBOURS.empty_table())
    return {
        f"story_{part}": " ".join(name.replace(", ", ".").replace(" ", "_") for name in names)
        for part, names in (("pair", found.pairs), ("word", found.words))
    }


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
    among_others = [
        *_beside_rivals("words alike", np.sqrt(neighbours["similarity"].to_numpy()), ends[:, 1]),
        *_beside_rivals("lead alike", _cosines(corpus.articles["lead"], *ends.T), ends[:, 1]),
        *_crowding(corpus, *ends.T),
    ]
    chosen = ends[rows]
    pairs = [
        *((name, values[rows]) for name, values in among_others),
        *_shared_terms(corpus, *chosen.T),
        *_settings(corpus, *chosen.T),
        *_days_told(corpus, *chosen.T),
        *_main_mentions(corpus, *chosen.T),
    ]
    edges, unit = corpus.features.edges("key_words"), unpack(corpus.features.key_words["meaning"])
    side, word = spread(edges[chosen.ravel()], edges[chosen.ravel() + 1])
    words = dict(_key_words(corpus, chosen, side, word, unit))
    # A word that many neighbours have, such as their country, does not single out this one.
    holders = _neighbours_holding(corpus, ends, chosen[side // 2, 1], word)
    words["other neighbours with it"] = np.log1p(holders - (words["found"] | (side % 2 == 0)).clip(max=holders))
    return Evidence(dict(pairs), words, np.diff(edges)[chosen], unit[:, :SENSE_AXES], word)


def _both(name: str, one: np.ndarray, other: np.ndarray) -> Named:
    yield f"{name}, least", np.minimum(one, other)
    yield f"{name}, most", np.maximum(one, other)


def _cosines(packed: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    vectors = unpack(packed)
    return np.einsum("ij,ij->i", vectors[first], vectors[second])


def _beside_rivals(name: str, likeness: np.ndarray, second: np.ndarray) -> Named:
    """A likeness says little where the later article's other neighbours have as much, as those of one form do."""
    yield name, likeness
    likeness = likeness.clip(0)
    places = ranks(second, likeness)
    best, next_best, total = (np.bincount(second, likeness * own)[second] for own in (places == 0, places == 1, 1))
    yield f"{name}, rank", np.log1p(places)
    yield f"{name}, best rival", np.where(places == 0, next_best, best)
    yield f"{name}, mean rival", (total - likeness) / np.maximum(np.bincount(second)[second] - 1, 1)


def _crowding(corpus: Corpus, first: np.ndarray, second: np.ndarray) -> Named:
    """To be of one week says much in a thin archive, and nothing in a live feed or a new index."""
    one, other = corpus.articles["day"][first], corpus.articles["day"][second]
    apart = np.where((one > 0) & (other > 0), np.abs(one - other), np.nan)
    near, far = (np.bincount(second, chosen)[second] - chosen for chosen in (apart <= 3, apart > 30))
    yield "other neighbours", np.log(np.bincount(second)[second])
    yield "other neighbours of those days", np.log1p(near)
    yield "other neighbours of other months", far / NEIGHBOURS


def _shared_terms(corpus: Corpus, first: np.ndarray, second: np.ndarray) -> Named:
    terms, owners = corpus.features.terms, corpus.features.owners("terms")
    numbered = corpus.bags.copy()
    numbered.data = np.arange(1, len(terms) + 1)
    # The terms that each pair shares, as rows of `terms` on either side.
    common = numbered[first].multiply(numbered.astype(bool)[second])
    pair, ours = np.repeat(np.arange(len(first)), np.diff(common.indptr)), common.data - 1
    theirs, importance = corpus.find(second[pair], terms["hash"][ours]), corpus.bags.data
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
    yield "meaning alike", _cosines(corpus.articles["meaning"], first, second)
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


def _main_mentions(corpus: Corpus, first: np.ndarray, second: np.ndarray) -> Named:
    """Their vectors were taught which words name one happening, as "quits" and "steps down" do."""
    mentions, owners = corpus.features.mentions, corpus.features.owners("mentions")
    places = ranks(owners, (mentions["salience"] + np.float32(5)) * mentions["confidence"])
    main = np.flatnonzero(places < _MAIN_MENTIONS)
    yield "both have mentions", np.minimum(corpus.articles["mentions"][first], corpus.articles["mentions"][second]) > 0
    for name in ("event", "kind"):
        unit = unpack(mentions["vectors"][main, features.VECTORS.index(name)])
        vectors = np.zeros((len(corpus.articles), _MAIN_MENTIONS, unit.shape[1]), np.float32)
        vectors[owners[main], places[main]] = unit
        cosines = vectors[first] @ vectors[second].transpose(0, 2, 1)
        yield f"{name} alike, main", cosines[:, 0, 0]
        yield f"{name} alike, best", cosines.max(axis=(1, 2))


def _term_rows(corpus: Corpus) -> np.ndarray:
    """Of each key word."""
    return corpus.features.edges("terms")[corpus.features.owners("key_words")] + corpus.features.key_words["slot"]


def _neighbours_holding(corpus: Corpus, ends: np.ndarray, later: np.ndarray, word: np.ndarray) -> np.ndarray:
    """How many neighbours of each `later` article have the `word` beside it among their key words."""
    distinct, terms = np.unique(corpus.features.terms["hash"][_term_rows(corpus)], return_inverse=True)
    edges = corpus.features.edges("key_words")
    pair, held = spread(edges[ends[:, 0]], edges[ends[:, 0] + 1])
    counts = sparse.csr_array(
        (np.ones(len(held), np.float32), (ends[pair, 1], terms[held])), shape=(len(edges), len(distinct))
    )
    return counts[later, terms[word]] if len(word) else np.zeros(0)


def _key_words(corpus: Corpus, ends: np.ndarray, side: np.ndarray, word: np.ndarray, unit: np.ndarray) -> Named:
    """What each word is, and how the other article answers it: with the word itself, a synonym or a rival."""
    articles, terms, words = corpus.articles, corpus.features.terms, corpus.features.key_words
    rows, edges, own = _term_rows(corpus), corpus.features.edges("key_words"), ends.ravel()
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

    likeness, partner = (aligned[side, place] for aligned in _aligned(unit, edges, ends))
    # Where the other has no key words, a word is its own partner, with no likeness.
    starts, numbers = np.searchsorted(side, np.arange(len(own))), np.arange(len(word))
    partner = np.where(articles["key_words"][other] > 0, starts[side ^ 1] + partner, numbers)
    yield "likeness to partner", likeness
    yield "partner's own choice", partner[partner] == numbers
    yield "partner found", found[partner]
    for name in ("weight", "in headline", "among names", "among figures", "place role", "event role"):
        yield f"partner {name}", traits[name][word[partner]]


def _aligned(unit: np.ndarray, edges: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each side of each pair, and each of its key words: the best cosine with one of the other's, and its place."""
    owners, rows = spread(edges[:-1], edges[1:])
    width = np.diff(edges).max(initial=1)
    vectors = np.zeros((len(edges) - 1, width, unit.shape[1]), np.float32)
    vectors[owners, rows - edges[owners]] = unit
    cosines = np.zeros((len(ends), width, width), np.float32)
    # The pairs of one later article stand together, and take one product.
    for start, end in pairwise(np.flatnonzero(np.diff(ends[:, 1], prepend=-1, append=-1))):
        earlier = vectors[ends[start:end, 0]].reshape(-1, unit.shape[1])
        np.matmul(earlier, vectors[ends[start, 1]].T, out=cosines[start:end].reshape(-1, width))
    # Words of one token, such as "2-0", have one vector. The first must win, and not the rounding of this batch.
    cosines -= (1e-6 * np.add.outer(np.arange(width), np.arange(width))).astype(np.float32)
    partners = np.stack([cosines.argmax(axis=2), cosines.argmax(axis=1)], axis=1)
    of_earlier = np.take_along_axis(cosines, partners[:, 0, :, None], axis=2).transpose(0, 2, 1)
    likeness = np.hstack([of_earlier, np.take_along_axis(cosines, partners[:, 1:], axis=1)])
    # Padding wins where no cosine is positive. That must not depend on the other articles of a batch.
    partners[likeness <= 0] = 0
    return likeness.clip(0).reshape(-1, width), partners.reshape(-1, width)
