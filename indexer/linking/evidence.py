"""What the pair model is told about two mentions. Every value is the same whichever of them comes first."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from indexer.encoding import features
from indexer.encoding.features import unpack
from indexer.linking.corpus import Corpus

KINDS = ("trigger", "context", "article", "participants", "place", "figures", "time", "attributes")
_SLOT_KINDS = {"words": "context", "names": "participants", "places": "place", "numbers": "figures"}
Columns = Iterator[tuple[str, np.ndarray]]


def evidence(corpus: Corpus, a: np.ndarray, b: np.ndarray) -> tuple[list[str], np.ndarray]:
    """The kind of each column, and a row for each pair."""
    count = len(corpus.articles)
    article_pairs, of_pair = np.unique(corpus.article_of[a] * count + corpus.article_of[b], return_inverse=True)
    article_kinds, by_article = zip(*_of_articles(corpus, *np.divmod(article_pairs, count)), strict=True)
    mention_kinds, by_mention = zip(*_of_mentions(corpus, a, b), strict=True)
    columns = np.empty((len(article_kinds) + len(mention_kinds), len(a)), np.float32)
    columns[: len(by_article)] = np.array(by_article, np.float32).take(of_pair, axis=1)
    for column, values in zip(columns[len(by_article) :], by_mention, strict=True):
        column[:] = values
    return [*article_kinds, *mention_kinds], columns.T


def word_similarity(bags: sparse.csr_array, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    norms = np.sqrt(bags.power(2).sum(axis=1)) + 1e-6
    return bags[a].multiply(bags[b]).sum(axis=1) / (norms[a] * norms[b])


def _of_articles(corpus: Corpus, a: np.ndarray, b: np.ndarray) -> Columns:
    first, second = corpus.articles[a], corpus.articles[b]
    yield "article", a == b
    yield "article", first["lang"] != second["lang"]
    yield "article", np.sqrt(word_similarity(corpus.bags, a, b))
    for name, kind in (("meaning", "article"), ("lead", "article"), ("setting", "place")):
        yield kind, np.einsum("ij,ij->i", unpack(first[name]), unpack(second[name]))
    yield from _both("article", *(np.log1p(side["terms"]).clip(max=5.5) for side in (first, second)))
    for kind, term_kind in (("participants", features.NAME), ("place", features.PLACE), ("figures", features.NUMBER)):
        bags = corpus.bags.copy()
        bags.data *= corpus.features.terms["kind"] & term_kind > 0
        bags.eliminate_zeros()
        yield kind, np.sqrt(word_similarity(bags, a, b))
    for name, kind in _SLOT_KINDS.items():
        yield from _slots(corpus, "article" if name == "words" else kind, first[name], second[name], a, b)
    dated = (first["day"] > 0) & (second["day"] > 0) & (a != b)
    days_apart = np.abs(first["day"] - second["day"]) * dated
    yield "time", dated
    yield "time", np.log1p(days_apart.clip(max=1000))
    yield "time", days_apart.clip(max=5)
    yield from _periods(first, second, a != b)


def _of_mentions(corpus: Corpus, a: np.ndarray, b: np.ndarray) -> Columns:
    first, second = corpus.mentions[a], corpus.mentions[b]
    in_a, in_b = corpus.article_of[a], corpus.article_of[b]
    likeness = np.einsum("ijk,ijk->ji", corpus.vectors[a], corpus.vectors[b])
    yield from zip(("trigger", "trigger", "context", "context"), likeness, strict=True)
    yield "trigger", first["spelling"] == second["spelling"]
    (hashes_a, weights_a), (hashes_b, weights_b) = (
        corpus.terms_in(first["trigger"], in_a),
        corpus.terms_in(second["trigger"], in_b),
    )
    yield "trigger", (_among(hashes_a, hashes_b) & (weights_a > 0)).any(axis=1)
    yield from _both("trigger", weights_a[:, 0], weights_b[:, 0])
    # A trigger that the other article uses too has a better partner there, if not this one.
    yield from _both(
        "trigger", corpus.holds(in_b, hashes_a, weights_a)[:, 0], corpus.holds(in_a, hashes_b, weights_b)[:, 0]
    )
    yield from _both("attributes", corpus.trigger_uses[a], corpus.trigger_uses[b])
    yield "context", corpus.sentence_of[a] == corpus.sentence_of[b]
    yield "context", (in_a == in_b) * np.log1p(np.abs(first["word"].astype(np.int64) - second["word"]).clip(max=300))
    for name, kind in _SLOT_KINDS.items():
        yield from _slots(corpus, kind, first[name], second[name], in_a, in_b)

    sides = [
        (corpus.terms_in(first[side], in_a)[0], corpus.terms_in(second[side], in_b)[0]) for side in ("before", "after")
    ]
    for own, other in sides:
        yield "participants", ((own == other) & (own > 0))[:, 0]
        yield "participants", ((own != other) & (own > 0) & (other > 0))[:, 0]
    (before_a, before_b), (after_a, after_b) = sides
    yield "participants", (((before_a == after_b) & (before_a > 0)) | ((before_b == after_a) & (before_b > 0)))[:, 0]

    yield from _periods(first, second, np.maximum(first["time_distance"], second["time_distance"]) <= 8)
    yield from _both("time", _since(first, corpus.articles["day"][in_b]), _since(second, corpus.articles["day"][in_a]))
    yield from _both("time", _since(first, corpus.articles["day"][in_a]), _since(second, corpus.articles["day"][in_b]))
    yield from _both("attributes", *(np.log1p(side["word"].clip(max=150)) for side in (first, second)))
    for name in ("salience", "uncertain", "tone", "empty"):
        yield from _both("attributes", first[name], second[name])


def _both(kind: str, first: np.ndarray, second: np.ndarray) -> Columns:
    yield kind, np.minimum(first, second)
    yield kind, np.maximum(first, second)


def _among(own: np.ndarray, other: np.ndarray) -> np.ndarray:
    found = own == other[:, :1]
    for column in range(1, other.shape[1]):
        found |= own == other[:, column, None]
    return found


def _slots(
    corpus: Corpus, kind: str, first: np.ndarray, second: np.ndarray, in_a: np.ndarray, in_b: np.ndarray
) -> Columns:
    """How far two rows of slots agree, and how much of each the other's article lacks altogether."""
    sides = corpus.terms_in(first, in_a), corpus.terms_in(second, in_b)
    # Nearer terms come first, and say more.
    nearness = 0.85 ** np.arange(first.shape[1], dtype=np.float32)
    shared, share, lacking = [], [], []
    for (hashes, weights), (others, _), other_article in zip(sides, sides[::-1], (in_b, in_a), strict=True):
        matched = _among(hashes, others)
        unmatched = weights * ~matched
        shared.append((weights - unmatched) @ nearness)
        share.append(shared[-1] / (weights @ nearness + 0.1))
        lacking.append((unmatched * ~corpus.holds(other_article, hashes, unmatched)) @ nearness)
    yield kind, shared[0] + shared[1]
    yield from _both(kind, *share)
    yield from _both(kind, *lacking)
    yield kind, (sides[0][1][:, 0] > 0) & (sides[1][1][:, 0] > 0)


def _periods(first: np.ndarray, second: np.ndarray, sure: np.ndarray) -> Columns:
    known = (first["days"] > 0) & (second["days"] > 0)
    gap = np.maximum(
        first["first_day"] - second["first_day"] - second["days"],
        second["first_day"] - first["first_day"] - first["days"],
    )
    weekdays = (first["weekday"] > 0) & (second["weekday"] > 0)
    agree = np.where(known, gap < 0, weekdays & (first["weekday"] == second["weekday"]))
    conflict = (known | weekdays) & ~agree
    yield "time", agree
    yield "time", conflict
    yield "time", sure * (agree.astype(np.float32) - conflict)
    yield "time", known * np.log1p((gap + 1).clip(0, 1000))


def _since(mention: np.ndarray, day: np.ndarray) -> np.ndarray:
    """How long before a day a mention's time is, on a signed log scale."""
    days = np.where((mention["days"] > 0) & (day > 0), day - mention["first_day"] - mention["days"] // 2, 0)
    return np.sign(days) * np.log1p(np.abs(days).clip(max=1000))
