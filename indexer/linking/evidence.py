"""What the pair model is told about two mentions. Every value is the same whichever of them comes first."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from indexer.encoding import features
from indexer.encoding.features import unpack
from indexer.linking.corpus import Corpus

KINDS = ("trigger", "context", "article", "participants", "place", "figures", "time", "attributes")
# Which way more of a column may move the score. Holding the model to this keeps it sane on text unlike its training.
FOR, AGAINST, EITHER = 1, -1, 0
_SLOT_KINDS = {"words": "context", "names": "participants", "places": "place", "numbers": "figures"}
_TERM_KINDS = {"participants": features.NAME, "place": features.PLACE, "figures": features.NUMBER}
_NEAR_TIME = 8  # words
Columns = Iterator[tuple[str, int, np.ndarray]]


def evidence(corpus: Corpus, a: np.ndarray, b: np.ndarray) -> tuple[list[tuple[str, int]], np.ndarray]:
    """The kind and direction of each column, and a row for each pair."""
    count = len(corpus.articles)
    article_pairs, of_pair = np.unique(corpus.article_of[a] * count + corpus.article_of[b], return_inverse=True)
    by_article = list(_of_articles(corpus, *np.divmod(article_pairs, count)))
    by_mention = list(_of_mentions(corpus, a, b))
    columns = np.empty((len(by_article) + len(by_mention), len(a)), np.float32)
    np.array([values for *_, values in by_article], np.float32).take(
        of_pair, axis=1, out=columns[: len(by_article)], mode="clip"
    )
    for column, (*_, values) in zip(columns[len(by_article) :], by_mention, strict=True):
        column[:] = values
    return [column[:2] for column in by_article + by_mention], columns.T


def word_similarity(bags: sparse.csr_array, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    norms = np.sqrt(bags.power(2).sum(axis=1)) + 1e-6
    return bags[a].multiply(bags[b]).sum(axis=1) / (norms[a] * norms[b])


def _of_articles(corpus: Corpus, a: np.ndarray, b: np.ndarray) -> Columns:
    first, second = corpus.articles[a], corpus.articles[b]
    yield "article", EITHER, a == b
    yield "article", EITHER, first["lang"] != second["lang"]
    yield "article", FOR, np.sqrt(word_similarity(corpus.bags, a, b))
    for name, kind in (("meaning", "article"), ("lead", "article"), ("setting", "place")):
        yield kind, FOR, np.einsum("ij,ij->i", unpack(first[name]), unpack(second[name]))
    yield from _both("article", EITHER, *(np.log1p(side["terms"]).clip(max=5.5) for side in (first, second)))
    for kind, term_kind in _TERM_KINDS.items():
        bags = corpus.bags.copy()
        bags.data *= corpus.features.terms["kind"] & term_kind > 0
        bags.eliminate_zeros()
        yield kind, FOR, np.sqrt(word_similarity(bags, a, b))
    for name, kind in _SLOT_KINDS.items():
        yield from _slots(corpus, "article" if name == "words" else kind, first[name], second[name], a, b)
    dated = (first["day"] > 0) & (second["day"] > 0) & (a != b)
    days_apart = np.abs(first["day"] - second["day"]) * dated
    yield "time", EITHER, dated
    yield "time", AGAINST, np.log1p(days_apart.clip(max=1000))
    yield "time", AGAINST, days_apart.clip(max=5)
    yield from _periods(first, second, a != b)


def _of_mentions(corpus: Corpus, a: np.ndarray, b: np.ndarray) -> Columns:
    first, second = corpus.mentions.take(a), corpus.mentions.take(b)
    in_a, in_b = corpus.article_of[a], corpus.article_of[b]
    event, phrase, window, sentence = np.einsum(
        "ijk,ijk->ji", corpus.vectors.take(a, axis=0), corpus.vectors.take(b, axis=0)
    )
    yield "trigger", FOR, event
    yield "trigger", FOR, phrase
    yield "context", FOR, window
    yield "context", FOR, sentence
    yield "trigger", FOR, first["spelling"] == second["spelling"]
    hashes_a, weights_a = corpus.terms_in(first["trigger"], in_a)
    hashes_b, weights_b = corpus.terms_in(second["trigger"], in_b)
    yield "trigger", FOR, (_among(hashes_a, hashes_b) & (weights_a > 0)).any(axis=1)
    yield from _both("trigger", EITHER, weights_a[:, 0], weights_b[:, 0])
    # A trigger that the other article uses too has a better partner there, if not this one.
    used_there = corpus.holds(in_b, hashes_a, weights_a)[:, 0], corpus.holds(in_a, hashes_b, weights_b)[:, 0]
    yield from _both("trigger", EITHER, *used_there)
    yield from _both("attributes", EITHER, corpus.trigger_uses[a], corpus.trigger_uses[b])

    yield "context", EITHER, corpus.sentence_of[a] == corpus.sentence_of[b]
    words_apart = np.abs(first["word"].astype(np.int64) - second["word"])
    yield "context", EITHER, (in_a == in_b) * np.log1p(words_apart.clip(max=300))
    for name, kind in _SLOT_KINDS.items():
        yield from _slots(corpus, kind, first[name], second[name], in_a, in_b)

    before_a, after_a = (corpus.terms_in(first[side], in_a)[0][:, 0] for side in ("before", "after"))
    before_b, after_b = (corpus.terms_in(second[side], in_b)[0][:, 0] for side in ("before", "after"))
    for own, other in ((before_a, before_b), (after_a, after_b)):
        yield "participants", FOR, (own == other) & (own > 0)
        yield "participants", AGAINST, (own != other) & (own > 0) & (other > 0)
    yield "participants", EITHER, ((before_a == after_b) & (before_a > 0)) | ((before_b == after_a) & (before_b > 0))

    yield from _periods(first, second, np.maximum(first["time_distance"], second["time_distance"]) <= _NEAR_TIME)
    day_a, day_b = corpus.articles["day"][in_a], corpus.articles["day"][in_b]
    days_apart = np.abs(day_a - day_b) * ((day_a > 0) & (day_b > 0))
    yield from _clashes(corpus, first, second, in_a, in_b, days_apart)
    # Naming the time of the other's report, as a look back or ahead does, makes up for the days between them.
    points_there = _covers(first, day_b) | _covers(second, day_a)
    yield "time", FOR, points_there * np.log1p(days_apart.clip(max=400))
    yield from _both("time", EITHER, _since(first, day_b), _since(second, day_a))
    yield from _both("time", EITHER, _since(first, day_a), _since(second, day_b))
    yield from _both("attributes", EITHER, *(np.log1p(side["word"].clip(max=150)) for side in (first, second)))
    for name in ("salience", "uncertain", "tone", "empty"):
        yield from _both("attributes", EITHER, first[name], second[name])


def _clashes(
    corpus: Corpus, first: np.ndarray, second: np.ndarray, in_a: np.ndarray, in_b: np.ndarray, days_apart: np.ndarray
) -> Columns:
    """Plain contradictions between the two sentences themselves, whatever else their articles hold."""
    for name in ("places", "names"):
        (own, own_weights), (other, other_weights) = (
            corpus.terms_in(first[name], in_a),
            corpus.terms_in(second[name], in_b),
        )
        apart = ~(_among(own, other) & (own_weights > 0)).any(axis=1) * np.minimum(
            own_weights[:, 0], other_weights[:, 0]
        )
        yield _SLOT_KINDS[name], AGAINST, apart
        # Within an article, a second name is a second thing rather than another word for the first.
        yield _SLOT_KINDS[name], AGAINST, apart * (in_a == in_b)
    days = [
        _day_of(mention, corpus.articles[["first_day", "days"]][article])
        for mention, article in ((first, in_a), (second, in_b))
    ]
    apart = (np.minimum(*days) > 0) * np.log1p((np.abs(days[0] - days[1]) - 1).clip(0, 6))
    happened = 1 - np.maximum(first["uncertain"], second["uncertain"]) / np.float32(255)
    main = np.minimum(first["salience"], second["salience"]) / np.float32(255)
    yield "time", AGAINST, apart * happened
    yield "time", AGAINST, apart * happened * main
    # What has happened is seldom the main news twice.
    yield "time", AGAINST, np.log1p(days_apart.clip(max=30)) * happened * main


def _day_of(mention: np.ndarray, article: np.ndarray) -> np.ndarray:
    """The day that a mention names, or for a headline's that of the lead; 0 if there is none."""
    own = (mention["days"] == 1) & (mention["time_distance"] <= _NEAR_TIME)
    inherited = (mention["days"] == 0) & (mention["sentence"] == 0) & (article["days"] == 1)
    return own * mention["first_day"] + inherited * article["first_day"]


def _both(kind: str, direction: int, first: np.ndarray, second: np.ndarray) -> Columns:
    yield kind, direction, np.minimum(first, second)
    yield kind, direction, np.maximum(first, second)


def _among(own: np.ndarray, other: np.ndarray) -> np.ndarray:
    found = own == other[:, :1]
    for column in range(1, other.shape[1]):
        found |= own == other[:, column, None]
    return found


def _slots(
    corpus: Corpus, kind: str, first: np.ndarray, second: np.ndarray, in_a: np.ndarray, in_b: np.ndarray
) -> Columns:
    """How far two rows of slots agree, and how much of each the other's article holds or lacks altogether."""
    sides = corpus.terms_in(first, in_a), corpus.terms_in(second, in_b)
    # Nearer terms come first, and say more.
    nearness = 0.85 ** np.arange(first.shape[1], dtype=np.float32)
    shared, share, lacking, held = [], [], [], []
    for (hashes, rarity), (others, _), other_article in zip(sides, sides[::-1], (in_b, in_a), strict=True):
        weights = rarity**2
        unmatched = weights * ~_among(hashes, others)
        total = weights @ nearness
        shared.append((weights - unmatched) @ nearness)
        share.append(shared[-1] / (total + 0.1))
        absent = unmatched * ~corpus.holds(other_article, hashes, unmatched)
        lacking.append(absent @ nearness)
        held.append((weights - absent) @ nearness)
    yield kind, FOR, shared[0] + shared[1]
    yield from _both(kind, FOR, *share)
    yield from _both(kind, AGAINST, *lacking)
    yield from _both(kind, FOR, *map(np.sqrt, held))
    # Each names something that the other never does, and nothing that it does: the mark of a look-alike.
    yield kind, AGAINST, np.minimum(*lacking).clip(max=0.7) / (1 + 4 * np.minimum(*held))
    yield kind, EITHER, (sides[0][1][:, 0] > 0) & (sides[1][1][:, 0] > 0)


def _periods(first: np.ndarray, second: np.ndarray, sure: np.ndarray) -> Columns:
    known = (first["days"] > 0) & (second["days"] > 0)
    later_by = first["first_day"] - second["first_day"]
    gap = np.maximum(later_by - second["days"], -later_by - first["days"])
    weekdays = (first["weekday"] > 0) & (second["weekday"] > 0)
    agree = np.where(known, gap < 0, weekdays & (first["weekday"] == second["weekday"]))
    conflict = (known | weekdays) & ~agree
    yield "time", FOR, agree
    yield "time", AGAINST, conflict
    yield "time", FOR, sure * (agree.astype(np.float32) - conflict)
    yield "time", AGAINST, known * np.log1p((gap + 1).clip(0, 1000))


def _covers(mention: np.ndarray, day: np.ndarray) -> np.ndarray:
    """Whether an article of that day could be fresh news of the time that the mention names."""
    since = day - mention["first_day"]
    return (mention["days"] > 0) & (since >= 0) & (since <= mention["days"])


def _since(mention: np.ndarray, day: np.ndarray) -> np.ndarray:
    """How long before a day a mention's time is, on a signed log scale."""
    days = np.where((mention["days"] > 0) & (day > 0), day - mention["first_day"] - mention["days"] // 2, 0)
    return np.sign(days) * np.log1p(np.abs(days).clip(max=1000))
