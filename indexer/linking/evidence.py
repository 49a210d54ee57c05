"""What the event model is told about two profiles. Each input has a name, whose first word is its kind."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from indexer.linking import profiles as layout
from indexer.linking.profiles import NAMED, REPORTED, SHARES, rarity

KINDS = ("trigger", "participants", "place", "figures", "time", "context", "article", "attributes")
_WORD, _NAME, _PLACE, _FIGURE = range(4)
_ANY, _NAMES = (_WORD, _NAME, _PLACE, _FIGURE), (_NAME, _PLACE)
# A view takes one channel's terms of some kinds, weighted by a power of their rarity.
_VIEWS = {
    "trigger.word": (layout.TRIGGER, _ANY, 0.5),
    "participants.who": (layout.WHO, _ANY, 1.0),
    "participants.named": (layout.WHO, _NAMES, 0.5),
    "participants.nearby": (layout.NEAR, (_NAME,), 1.0),
    "participants.passage": (layout.PASSAGE, (_NAME,), 1.0),
    "place.where": (layout.WHERE, _ANY, 0.7),
    "place.passage": (layout.PASSAGE, (_PLACE,), 1.0),
    "figures.nearby": (layout.NEAR, (_FIGURE,), 1.0),
    "context.nearby": (layout.NEAR, _ANY, 1.0),
    "context.passage": (layout.PASSAGE, _ANY, 1.3),
    "article.words": (layout.TOPIC, _ANY, 1.3),
    "article.names": (layout.TOPIC, _NAMES, 1.0),
}
# A product with this picks each view's channel, several times as fast as indexing does.
_CHANNELS = np.eye(len(layout.CHANNELS), dtype=np.float32)[:, [channel for channel, _, _ in _VIEWS.values()]]
# For each lowest byte of a term, its weight in each view.
_WEIGHTS = np.stack(
    [np.isin(np.arange(256) & 3, kinds) * rarity(np.arange(256)) ** power for _, kinds, power in _VIEWS.values()],
    axis=1,
).astype(np.float32)
_VECTOR_NAMES = "trigger.event trigger.kind participants.meaning trigger.sense context.sentence article.lead".split()  # noqa: SIM905
_TIME_GRAINS = layout.GRAINS[: layout.ARTICLE]
_KIND_AXES = 24
_PROFILES_AT_ONCE = 256  # their weights stay in the processor's cache
_LARGEST = 64  # training sees few larger events, so the model is told no larger size
_SIDES = ("smaller", "larger")
_MEASURES = (
    "cosine",
    "product",
    *(
        f"{side}_{m}"
        for m in ("in_sentence", "in_article", "core_in_sentence", "core_in_article", "mass")
        for side in _SIDES
    ),
)
_AGAINST_OTHERS_DAYS = ("is_news", "news_after_first", "news_from_named", "first_after_news", "mean_after_named")
NAMES = (
    *(f"{view}.{measure}" for measure in _MEASURES for view in _VIEWS),
    *(f"{name}.{measure}" for measure in ("cosine", "product") for name in _VECTOR_NAMES),
    *(
        f"time.{grain}.{measure}"
        for measure in (
            "named_alike",
            "smaller_names_report",
            "larger_names_report",
            "reported_alike",
            "clash",
            *_SIDES,
        )
        for grain in _TIME_GRAINS
    ),
    *(f"time.{name}" for name in ("dated", "gap", "near_gap", "after_first", "mean_apart", "named_apart", "before_it")),
    *(f"time.{side}.{name}" for side in _SIDES for name in ("span", "names_day", "since_named")),
    *(f"time.{name}" for name in ("news_apart", "both_news")),
    *(f"time.{side}.{name}" for side in _SIDES for name in _AGAINST_OTHERS_DAYS),
    *(f"attributes.{side}.{name}" for side in _SIDES for name in (*layout.TRAITS, "mentions", "articles", "cohesion")),
    *(f"article.{name}" for name in ("shared", "same", "same_sentence", "sentences_apart", "other_language")),
    *(f"trigger.kind_axis_{axis}" for axis in range(_KIND_AXES)),
)


@dataclass(slots=True)
class Measured:
    """Profiles, with the totals that every comparison of them needs."""

    profiles: np.ndarray
    totals: np.ndarray

    @classmethod
    def of(cls, profiles: np.ndarray) -> "Measured":
        parts = np.split(profiles, range(_PROFILES_AT_ONCE, len(profiles), _PROFILES_AT_ONCE))
        return cls(profiles, np.concatenate(list(map(_totals, parts))))


def evidence(measured: Measured, small: np.ndarray, large: np.ndarray) -> np.ndarray:
    """A row of NAMES for each pair of profiles, of which the first has no more mentions than the second."""
    pair = measured.profiles.take(small), measured.profiles.take(large)
    cuts = np.cumsum([len(_VIEWS), len(_VIEWS), len(_TIME_GRAINS)])
    masses, norms, named, lengths = zip(
        *(np.split(measured.totals[side], cuts, axis=1) for side in (small, large)), strict=True
    )
    one, other = (side["vectors"].astype(np.float32) for side in pair)
    products = np.einsum("ijk,ijk->ij", one, other) / layout.VECTOR_SCALE**2
    times, shared_articles = _times(pair, named)
    kind = layout.VECTORS.index("kind")
    columns = [
        *_terms(pair, masses, norms),
        products / (lengths[0] * lengths[1] + 1e-3),
        products,
        *times,
        *_days(pair),
        *_news_days(pair),
        *(column for side, length in zip(pair, lengths, strict=True) for column in _attributes(side, length)),
        *_articles(pair, shared_articles),
        (one[:, kind, :_KIND_AXES] + other[:, kind, :_KIND_AXES]) / layout.VECTOR_SCALE,
    ]
    return np.concatenate([column.reshape(len(small), -1) for column in columns], axis=1, dtype=np.float32)


def shared_terms(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The terms that two bags share, row by row: their rows, and their slots in each."""
    size = first.shape[1]
    # Sorted together, equal terms stand side by side, and the lowest byte says where each came from.
    both = np.concatenate([first, second], axis=1)
    both &= 0xFFFFFF00
    both |= np.arange(2 * size, dtype=np.uint32)
    both.sort(axis=1)
    both = both.ravel()
    at = np.flatnonzero(((both[1:] ^ both[:-1]) < 256) & (both[1:] > 255))
    one, other = both[:-1].take(at).astype(np.uint8), both[1:].take(at).astype(np.uint8)
    if not (is_pair := (one < size) & (other >= size)).all():
        at, one, other = at[is_pair], one[is_pair], other[is_pair]
    return at // (2 * size), one, other - size


def _totals(profiles: np.ndarray) -> np.ndarray:
    weights = _weights(profiles["terms"].ravel(), profiles["term_shares"].reshape(-1, len(_CHANNELS)))
    weights, ones = weights.reshape(-1, layout.TERMS, len(_VIEWS)), np.ones(layout.TERMS, np.float32)
    grains = (profiles["times"][..., None] & 7) == np.arange(len(_TIME_GRAINS), dtype=np.uint32)
    vectors = profiles["vectors"].astype(np.float32)
    columns = [
        ones @ weights,
        np.sqrt(ones @ np.square(weights, out=weights)),
        (SHARES.take(profiles["time_shares"][:, None, :, NAMED]) @ grains.astype(np.float32))[:, 0],
        np.sqrt(np.einsum("ijk,ijk->ij", vectors, vectors)) / layout.VECTOR_SCALE,
    ]
    return np.hstack(columns)


def _weights(terms: np.ndarray, shares: np.ndarray) -> np.ndarray:
    roots = shares.astype(np.float32)
    roots /= 255
    weights = np.square(roots, out=roots) @ _CHANNELS
    weights *= _WEIGHTS.take(terms & 255, axis=0)
    return weights


def _terms(
    pair: tuple[np.ndarray, ...], masses: tuple[np.ndarray, ...], norms: tuple[np.ndarray, ...]
) -> list[np.ndarray]:
    """How far each view agrees, and how much of one side's the other has in its sentences, or anywhere."""
    rows, *slots = shared_terms(pair[0]["terms"], pair[1]["terms"])
    edges = np.searchsorted(rows, np.arange(len(pair[0]) + 1))
    summing = sparse.csr_array((np.ones(len(rows), np.float32), np.arange(len(rows)), edges), (len(pair[0]), len(rows)))
    weights, in_sentence, in_article = [], [], []
    for side, slot in zip(pair, slots, strict=True):
        places = rows * layout.TERMS + slot
        shares = side["term_shares"].reshape(-1, len(_CHANNELS)).take(places, axis=0)
        weights.append(_weights(side["terms"].take(places), shares))
        by_channel = np.ascontiguousarray(shares.T)
        in_sentence.append(by_channel[: layout.PASSAGE].max(axis=0) / np.float32(255))
        in_article.append(by_channel.max(axis=0) / np.float32(255))
    product, covered = summing @ (weights[0] * weights[1]), []
    # Squared, the weights leave little but a side's core: the name of the victim, not the many words around it.
    for totals in ([mass + 0.05 for mass in masses], [norm**2 + 0.003 for norm in norms]):
        for presence in (in_sentence, in_article):
            for own, others, total in zip(weights, presence[::-1], totals, strict=True):
                summing.data = others
                covered.append(summing @ own / total)
        weights = [np.square(own, out=own) for own in weights]
    return [np.sqrt(product / (norms[0] * norms[1] + 0.003)), np.sqrt(product), *covered, *map(np.sqrt, masses)]


def _times(pair: tuple[np.ndarray, ...], named: tuple[np.ndarray, ...]) -> tuple[list[np.ndarray], np.ndarray]:
    rows, *slots = shared_terms(pair[0]["times"], pair[1]["times"])
    places = [rows * layout.TIMES + slot for slot in slots]
    one, other = (
        SHARES.take(side["time_shares"].reshape(-1, 2).take(own, axis=0))
        for side, own in zip(pair, places, strict=True)
    )
    cells, shape = (
        rows * len(layout.GRAINS) + (pair[0]["times"].take(places[0]) & 7),
        (len(pair[0]), len(layout.GRAINS)),
    )

    def overlap(own: int, others: int) -> np.ndarray:
        return np.bincount(cells, one[:, own] * other[:, others], shape[0] * shape[1]).reshape(shape)

    alike, reported = overlap(NAMED, NAMED)[:, :-1], overlap(REPORTED, REPORTED)
    columns = [
        alike,
        overlap(NAMED, REPORTED)[:, :-1],
        overlap(REPORTED, NAMED)[:, :-1],
        reported[:, :-1],
        np.maximum(named[0] * named[1] - alike, 0),
        *named,
    ]
    return list(map(np.sqrt, columns)), np.sqrt(reported[:, -1])


def _days(pair: tuple[np.ndarray, ...]) -> list[np.ndarray]:
    (first, mean, last), (other_first, other_mean, other_last) = (side["days"].T for side in pair)
    (day, share), (other_day, other_share) = (side["named_day"].T for side in pair)
    gap = np.maximum(np.maximum(first - other_last, other_first - last), 0)
    # One says that it happened after the other's first report.
    too_early = np.maximum(share**0.5 * _log(day - other_first), other_share**0.5 * _log(other_day - first))
    columns = [
        ~np.isnan(gap),
        _log(gap),
        gap.clip(max=4),
        _log(first - other_first),
        _log(np.abs(mean - other_mean)),
        (share * other_share) ** 0.25 * _log(np.abs(day - other_day)),
        too_early.clip(min=0),
        *(_log(last - first), share**0.5, share**0.5 * _log(mean - day)),
        *(_log(other_last - other_first), other_share**0.5, other_share**0.5 * _log(other_mean - other_day)),
    ]
    return [np.nan_to_num(np.stack(columns, axis=1))]


def _news_days(pair: tuple[np.ndarray, ...]) -> list[np.ndarray]:
    """A look back may come years later, but a happening is seldom the main news twice."""
    days = [side["news_day"][:, 0] for side in pair]
    # One lead makes it news, however many later reports only recall it.
    news = [np.minimum(side["news_day"][:, 1] * side["articles"].clip(max=_LARGEST), 1) ** 0.5 for side in pair]
    columns = [news[0] * news[1] * _log(np.abs(days[0] - days[1])), news[0] * news[1]]
    for own, other in ((0, 1), (1, 0)):
        (first, mean, _), (named, share) = pair[own]["days"].T, pair[other]["named_day"].T
        columns += [
            news[own],
            news[own] * _log(days[own] - pair[other]["days"][:, 0]),
            news[own] * share**0.25 * _log(np.abs(days[own] - named)),
            news[other] * _log(first - days[other]),
            share**0.25 * _log(mean - named),
        ]
    return [np.nan_to_num(np.stack(columns, axis=1))]


def _log(days: np.ndarray) -> np.ndarray:
    """Training streams last months, so the model is told no longer time."""
    return np.sign(days) * np.log1p(np.abs(days).clip(max=150))


def _attributes(side: np.ndarray, lengths: np.ndarray) -> list[np.ndarray]:
    sizes = (np.log(side[name].clip(max=_LARGEST)) for name in ("mentions", "articles"))
    return [side["traits"], *sizes, lengths[:, layout.VECTORS.index("kind")]]


def _articles(pair: tuple[np.ndarray, ...], shared: np.ndarray) -> list[np.ndarray]:
    one, other = pair
    same = (one["article_id"] == other["article_id"]) & (one["articles"] == 1) & (other["articles"] == 1)
    apart = np.abs(one["sentence"] - other["sentence"])
    english = layout.TRAITS.index("english")
    other_language = np.abs(one["traits"][:, english] - other["traits"][:, english])
    return [shared, same, same & (apart == 0), same * np.log1p(apart.clip(max=40)), other_language]
