"""A profile says what some mentions have in common. A mention, a chain and an event of thousands each have one.

Every share and vector in it is a mean over its mentions, so two profiles combine without going back to those.
"""

from collections.abc import Mapping

import numpy as np
from scipy import sparse

from indexer.encoding import features
from indexer.encoding.features import EMPTY_SLOT, Features, unpack
from indexer.linking.weighting import term_importance
from indexer.ragged import ranks, spread

# The ways in which a term can belong to a mention, and how much each counts when the weakest terms are dropped.
CHANNELS = ("trigger", "who", "where", "near", "passage", "topic")
TRIGGER, WHO, WHERE, NEAR, PASSAGE, TOPIC = range(6)
_CLAIMS = np.array([3, 4, 3, 1.2, 0.5, 0.6], np.float32)
# A time is named by the text, or is that of the report. It is a term too, at each of these grains.
NAMED, REPORTED = range(2)
GRAINS = ("day", "week", "month", "year", "weekday", "article")
DAY, WEEK, MONTH, YEAR, WEEKDAY, ARTICLE = range(6)
VECTORS = (*features.VECTORS, "lead")
TRAITS = ("salience", "future", "uncertain", "confidence", "tone", "depth", "leads", "length", "english", "dated")

TERMS, TIMES = 80, 20
# A term's upper 24 bits are its hash, then come 6 of rarity and 2 of kind; a time's lowest byte is its grain.
KINDS = (0, features.NAME, features.PLACE, features.NUMBER)
PROFILE = np.dtype(
    [
        ("terms", "u4", TERMS),
        ("term_shares", "u1", (TERMS, len(CHANNELS))),
        ("times", "u4", TIMES),
        ("time_shares", "u1", (TIMES, 2)),
        ("vectors", "i1", (len(VECTORS), 64)),
        ("traits", "f4", len(TRAITS)),
        ("mentions", "i4"),
        ("articles", "i4"),
        ("days", "f8", 3),  # of the first report, the mean one and the last; NaN if none has a date
        ("named_day", "f8", 2),  # the mean of the days that the text names, and the share of mentions that name one
        ("news_day", "f8", 2),  # likewise for the days on which it was an article's main news
        # The mention that stands for it. Until it has an id, `mention` is its place among those made with it.
        ("mention", "i8"),
        ("article_id", "i8"),
        ("ordinal", "i4"),
        ("sentence", "i4"),
    ],
    align=True,
)
VECTOR_SCALE = 250
# Shares are stored by their roots, which keeps the small ones of a large event.
SHARES = (np.arange(256, dtype=np.float32) / 255) ** 2
_NEAR_STEPS, _PASSAGE_STEPS, _FURTHEST = 5, 35, 70
_TOPIC_TERMS = 32
_FORENAME = 0.7
_ARTICLES_AT_ONCE = 64
Entries = tuple[np.ndarray, np.ndarray, np.ndarray]
_KIND_NUMBERS = np.array([0, 1, 2, 2, 3, 3, 3, 3], np.uint32)


def profiles_of(found: Features, article_ids: np.ndarray, rows: np.ndarray | None = None) -> np.ndarray:
    """The profile of each of these rows of `found.mentions`, whose terms have been weighed."""
    rows = np.arange(len(found.mentions)) if rows is None else rows
    mentions, article = found.mentions[rows], found.owners("mentions")[rows]
    articles = found.articles[article]
    profiles = np.zeros(len(rows), PROFILE)
    profiles["terms"], profiles["term_shares"] = _bags(*_term_entries(found, mentions, article), len(rows), TERMS)
    entries = _time_entries(mentions, articles["day"], article_ids[article])
    profiles["times"], profiles["time_shares"] = _bags(*entries, len(rows), TIMES)
    vectors = unpack(np.concatenate([mentions["vectors"], articles["lead"][:, None, :32]], axis=1))
    profiles["vectors"] = np.rint(VECTOR_SCALE * vectors).clip(-127, 127)
    traits = {
        "depth": np.log1p(mentions["sentence"].clip(max=60)),
        "leads": mentions["sentence"] < 2,
        "length": np.log1p(articles["terms"].clip(max=400)),
        "english": articles["lang"] == b"en",
        "dated": articles["day"] > 0,
    }
    profiles["traits"] = np.stack([traits[n] if n in traits else mentions[n] / 255 for n in TRAITS], axis=1)
    profiles["mentions"] = profiles["articles"] = 1
    profiles["days"] = np.where(articles["day"] > 0, articles["day"], np.nan)[:, None]
    names_day = (mentions["days"] == 1) * (mentions["when_chance"] / 255) ** 2
    profiles["named_day"] = np.stack([mentions["first_day"], names_day], axis=1)
    profiles["news_day"] = np.stack(
        [articles["day"], (articles["day"] > 0) * (mentions["salience"] / 255) ** 2], axis=1
    )
    profiles["article_id"], profiles["sentence"] = article_ids[article], mentions["sentence"]
    profiles["mention"], profiles["ordinal"] = np.arange(len(rows)), rows - found.edges("mentions")[article]
    return profiles


def named_profiles(blobs: Mapping[int, bytes], article_ids: np.ndarray, ordinals: np.ndarray) -> np.ndarray:
    """The profiles of mentions of these stored articles, each named by its article and ordinal."""
    profiles = np.zeros(len(ordinals), PROFILE)
    distinct, article = np.unique(article_ids, return_inverse=True)
    for start in range(0, len(distinct), _ARTICLES_AT_ONCE):
        ids = distinct[start : start + _ARTICLES_AT_ONCE]
        found = Features.from_blobs([blobs[article_id] for article_id in ids.tolist()])
        own = np.flatnonzero(article // _ARTICLES_AT_ONCE == start // _ARTICLES_AT_ONCE)
        profiles[own] = profiles_of(found, ids, found.edges("mentions")[article[own] - start] + ordinals[own])
    profiles["mention"] = np.arange(len(profiles))
    return profiles


def combined(profiles: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """One profile for each group, numbered from 0. A group's first member goes on standing for it."""
    _, first, members = np.unique(groups, return_index=True, return_counts=True)
    result = profiles.take(first)
    if (members > 1).any():
        shared = np.flatnonzero(members[groups] > 1)
        renumbered = (np.cumsum(members > 1) - 1)[groups[shared]]
        result[members > 1] = _combined(profiles.take(shared), renumbered, result[members > 1])
    return result


def _combined(parts: np.ndarray, groups: np.ndarray, result: np.ndarray) -> np.ndarray:
    count = len(result)
    result["mentions"] = np.bincount(groups, parts["mentions"])
    weights = (parts["mentions"] / result["mentions"][groups]).astype(np.float32)
    mean = sparse.csr_array((weights, (groups, np.arange(len(parts)))))
    for name, size in (("term", TERMS), ("time", TIMES)):
        part, slot = np.nonzero(parts[f"{name}s"])
        shares = SHARES[parts[f"{name}_shares"][part, slot]] * weights[part, None]
        result[f"{name}s"], result[f"{name}_shares"] = _bags(
            groups[part], parts[f"{name}s"][part, slot], shares, count, size
        )
    vectors = mean @ parts["vectors"].reshape(len(parts), -1).astype(np.float32)
    result["vectors"], result["traits"] = np.rint(vectors).reshape(result["vectors"].shape), mean @ parts["traits"]
    # Chains of one article count as one.
    names = np.where(parts["articles"] == 1, parts["article_id"], -1 - np.arange(len(parts)))
    distinct = np.unique(groups.astype(np.int64) << 40 | names & (1 << 40) - 1, return_index=True)[1]
    result["articles"] = np.bincount(groups[distinct], parts["articles"][distinct])
    days = np.full((3, count), np.nan)
    np.fmin.at(days[0], groups, parts["days"][:, 0])
    np.fmax.at(days[2], groups, parts["days"][:, 2])
    dated = weights * parts["traits"][:, TRAITS.index("dated")].astype(float)
    with np.errstate(invalid="ignore"):
        days[1] = np.bincount(groups, dated * np.nan_to_num(parts["days"][:, 1])) / np.bincount(groups, dated)
    result["days"] = days.T
    for name in ("named_day", "news_day"):
        day, share = parts[name].T
        total = np.bincount(groups, weights * share)
        result[name] = np.stack([np.bincount(groups, weights * share * day) / (total + 1e-30), total], axis=1)
    return result


def rarity(terms: np.ndarray) -> np.ndarray:
    return (terms >> 2 & 63).astype(np.float32) / 63


def _bags(
    owners: np.ndarray, terms: np.ndarray, shares: np.ndarray, count: int, size: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each owner's `size` strongest terms, strongest first, with the sums of their shares."""
    bag, bag_shares = np.zeros((count, size), np.uint32), np.zeros((count, size, shares.shape[1]), np.uint8)
    if len(owners):
        order = np.argsort(owners.astype(np.int64) << 24 | terms >> 8, kind="stable")
        owners, terms = owners[order], terms[order]
        starts = np.flatnonzero(np.diff(owners, prepend=-1) | np.diff(terms >> 8, prepend=0))
        adding = sparse.csr_array((np.ones(len(order), np.float32), order, np.append(starts, len(order))))
        owners, terms, shares = owners[starts], terms[starts], np.minimum(adding @ shares, 1)
        strength = shares @ _CLAIMS * (0.1 + rarity(terms)) if size == TERMS else 3 * shares[:, 0] + shares[:, 1]
        rank = ranks(owners, strength)
        kept = np.flatnonzero(rank < size)
        bag[owners[kept], rank[kept]] = terms[kept]
        bag_shares[owners[kept], rank[kept]] = np.rint(255 * np.sqrt(shares[kept]))
    return bag, bag_shares


def _term_entries(found: Features, mentions: np.ndarray, article: np.ndarray) -> Entries:
    """Rows of a mention, one of its terms, and the term's share in each channel."""
    terms, term_edges = found.terms, found.edges("terms")
    entries = []

    def slotted(channel: int, slots: np.ndarray, shares: np.ndarray) -> None:
        owners, columns = np.nonzero(slots != EMPTY_SLOT)
        entries.append((owners, term_edges[article[owners]] + slots[owners, columns], channel, shares[owners, columns]))

    slotted(TRIGGER, mentions["trigger"], np.ones(mentions["trigger"].shape))
    slotted(WHERE, mentions["where"], mentions["where_chance"] / 255)
    slotted(WHO, mentions["who"], mentions["who_chance"] / 255)
    owners, named, _, shares = entries[-1]
    in_full = terms["forename"][named] != EMPTY_SLOT
    forenames = term_edges[article[owners]] + terms["forename"][named]
    entries.append((owners[in_full], forenames[in_full], WHO, _FORENAME * shares[in_full]))

    word_article = found.owners("content_words")
    steps = np.cumsum(found.content_words["step"], dtype=np.int64)
    # Articles lie far apart on one line, so that no window reaches into the next.
    places = steps - np.append(0, steps)[found.edges("content_words")[word_article]] + (word_article << 32)
    own = mentions["position"] + (article << 32)
    owners, words = spread(np.searchsorted(places, own - _FURTHEST), np.searchsorted(places, own + _FURTHEST))
    offsets = places[words] - own[owners]
    owners, words, offsets = owners[offsets != 0], words[offsets != 0], offsets[offsets != 0]
    around = term_edges[word_article[words]] + found.content_words["slot"][words]
    close = np.abs(offsets) < 4 * _NEAR_STEPS
    entries.append((owners[close], around[close], NEAR, np.exp((1 - np.abs(offsets[close])) / _NEAR_STEPS)))
    # What a vague word means has usually been said before it.
    entries.append(
        (owners, around, PASSAGE, np.where(offsets < 0, 0.6, 0.4) * np.exp(-np.abs(offsets) / _PASSAGE_STEPS))
    )

    importance, term_article = term_importance(terms), found.owners("terms")
    topical = np.flatnonzero(ranks(term_article, importance) < _TOPIC_TERMS)
    owners, rows = spread(*(np.searchsorted(term_article[topical], article, side) for side in ("left", "right")))
    uses = (terms["kind"][topical[rows]] >> features.COUNT_SHIFT).astype(np.float32)
    entries.append((owners, topical[rows], TOPIC, np.sqrt(uses / (uses + 6))))

    owners, rows = (np.concatenate([entry[column] for entry in entries]) for column in (0, 1))
    shares = np.zeros((len(rows), len(CHANNELS)), np.float32)
    channels = np.repeat([entry[2] for entry in entries], [len(entry[0]) for entry in entries])
    shares[np.arange(len(rows)), channels] = np.concatenate([entry[3] for entry in entries])
    coded = terms["hash"] & 0xFFFFFF00 | terms["weight"] & 0xFC | _KIND_NUMBERS[terms["kind"] & 7]
    return owners, coded[rows], shares


def _time_entries(mentions: np.ndarray, reported: np.ndarray, article_ids: np.ndarray) -> Entries:
    chance, length, first = mentions["when_chance"] / 255, mentions["days"], mentions["first_day"].astype(np.int64)
    named, reported = first + length // 2, reported.astype(np.int64)
    is_day, is_dated = (length == 1) * chance, (reported > 0) * 1.0
    entries = [
        (NAMED, DAY, named, is_day),
        (NAMED, WEEKDAY, mentions["weekday"], (mentions["weekday"] > 0) * chance),
        (REPORTED, DAY, reported, is_dated),
        # A report tells of the day before as often as of its own.
        (REPORTED, DAY, reported - 1, is_dated),
        (REPORTED, ARTICLE, article_ids, np.ones(len(reported))),
    ]
    for grain, longest in ((WEEK, 7), (MONTH, 31), (YEAR, 366)):
        entries.append((NAMED, grain, _rounded(named, grain), (length > 0) * (length <= longest) * chance))
        entries.append((REPORTED, grain, _rounded(reported, grain), is_dated))
    times = np.concatenate([(values.astype(np.int64) % (1 << 21) << 3 | g) + 8 << 8 | g for _, g, values, _ in entries])
    shares = np.concatenate([np.eye(2, dtype=np.float32)[channel] * share[:, None] for channel, *_, share in entries])
    held = np.flatnonzero(shares.any(axis=1))
    return held % max(len(mentions), 1), times[held].astype(np.uint32), shares[held].astype(np.float32)


def _rounded(ordinals: np.ndarray, grain: int) -> np.ndarray:
    if grain == WEEK:
        return (ordinals - 1) // 7
    return (np.datetime64("0000-12-31") + ordinals).astype("M8[M]" if grain == MONTH else "M8[Y]").astype(np.int64)
