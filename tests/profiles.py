"""Random mentions and plain judges, so that the linker's parts are tested without a model."""

import numpy as np

from indexer.encoding import features
from indexer.encoding.features import Features, pack
from indexer.linking.profiles import SHARES, profiles_of

_TERMS, _WORDS = 12, 30
FIRST_DAY = 739_000


def random_features(seed, articles, each=1, *, vocabulary=40, days=5):
    """With `each` mentions an article. A term has the same weight and kind wherever it occurs."""
    random = np.random.default_rng(seed)
    rows = np.zeros(articles, features.ARTICLE)
    rows["mentions"], rows["content_words"], rows["terms"] = each, _WORDS, _TERMS
    rows["lang"] = random.choice([b"en", b"nl"], articles)
    rows["day"] = (FIRST_DAY + random.integers(days, size=articles)) * (random.random(articles) < 0.8)
    rows["lead"] = pack(random.normal(size=(articles, 128)))

    numbers = np.concatenate([1 + np.sort(random.choice(vocabulary, _TERMS, replace=False)) for _ in range(articles)])
    terms = np.zeros(len(numbers), features.TERM)
    terms["hash"], terms["weight"], terms["forename"] = numbers << 8, 60 + numbers * 37 % 190, features.EMPTY_SLOT
    kinds = np.array([0, features.NAME, features.PLACE, features.NUMBER])[numbers % 4]
    terms["kind"] = kinds | random.integers(1, 6, len(terms)) << features.COUNT_SHIFT
    words = np.zeros(articles * _WORDS, features.WORD)
    words["slot"], words["step"] = random.integers(_TERMS, size=len(words)), 2

    count = articles * each
    mentions = np.zeros(count, features.MENTION)
    mentions["vectors"] = np.stack([pack(random.normal(size=(count, 64))) for _ in features.VECTORS], axis=1)
    for name in ("trigger", "who", "where"):
        mentions[name] = features.EMPTY_SLOT
        mentions[name][:, 0] = random.integers(_TERMS, size=count)
    for name in ("who_chance", "where_chance", "when_chance", "confidence", "salience", "uncertain", "future", "tone"):
        mentions[name] = random.integers(60, 256, mentions[name].shape)
    mentions["days"] = random.random(count) < 0.6
    mentions["first_day"] = mentions["days"] * (FIRST_DAY + random.integers(days, size=count))
    mentions["sentence"], mentions["position"] = np.arange(count) % each, random.integers(2 * _WORDS, size=count)
    return Features(rows, mentions, words, terms, np.zeros(0, features.KEY_WORD))


def random_mentions(seed, articles, each=1, *, first_id=1, **options):
    return profiles_of(random_features(seed, articles, each, **options), first_id + np.arange(articles))


def bag(profile, name="term"):
    """Each term's or time's share in every channel."""
    held = zip(profile[f"{name}s"].tolist(), profile[f"{name}_shares"], strict=True)
    return {term: SHARES[shares] for term, shares in held if term}


def judge_by(labels):
    """Sure that two profiles are one event if the mentions that stand for them have one label, and else that not."""

    def judge(measured, small, large, groups):
        own = labels[measured.profiles["mention"]]
        return np.where(own[small] == own[large], 0.95, 0.01)

    return judge


def partition(labels):
    return {frozenset(np.flatnonzero(labels == label).tolist()) for label in set(labels.tolist())}


def reports_of(labels, article_ids, seed=0):
    """A mention for each label. Those of one label have the same terms, and vectors that point the same way."""
    mentions = random_mentions(seed, labels.max() + 1, vocabulary=100_000)[labels]
    noise = np.random.default_rng(seed).normal(0, 10, mentions["vectors"].shape)
    mentions["vectors"] = (mentions["vectors"] + noise).clip(-127, 127)
    mentions["article_id"], mentions["mention"] = article_ids, np.arange(len(labels))
    return mentions
