"""Labelled articles as indexes meet them: as they came, crowded, spread over years, and a few look-alikes at a time."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from indexer.encoding.features import HEADLINE, NAME, NUMBER, PLACE, Features, pack, unpack
from indexer.linking import shards
from indexer.linking.corpus import Corpus
from indexer.linking.neighbours import nearest_articles
from indexer.linking.shards import Shard
from indexer.linking.signatures import sign
from jobs.training.replay import move_days, weighed_batches
from jobs.training.story_sources import StorySource

UNKNOWN = -1
_CROWDED_DAYS = 91  # whole weeks, so that the weekdays in the text stay true
_LATE_SHARE, _SLOWER = 0.5, 10
_STORIES_OF_AN_ARCHIVE, _WEEKS_OF_AN_ARCHIVE = 250, 800
_STAYING = 0.6
_STRANGERS, _STORIES_OF_A_BIG_NAME = 8, 5
_SOME_DAY = 739_004
_ARTICLES_TO_A_YOUNG_INDEX = 20
_WEIGHT_OF_SETS = 2  # look-alikes that were chosen as such, against the other replays of their source
_RIVAL_STORIES, _ARTICLES_OF_A_STORY = 4, 4


@dataclass(slots=True)
class StoryReplay:
    """One index or many, laid end to end. `pairs` are the neighbours that they found, earlier before later."""

    name: str
    weight: float
    corpus: Corpus
    pairs: np.ndarray
    indexes: np.ndarray  # of each article
    documents: np.ndarray  # each article's row of `truth`
    truth: np.ndarray  # for each two documents: 1, 0 or UNKNOWN

    @property
    def labels(self) -> np.ndarray:
        return self.truth[*self.documents[self.pairs].T]

    def b_cubed(self, stories: np.ndarray) -> tuple[float, float]:
        """Recall and precision, without the pairs whose truth is unknown."""
        truth = np.where(self.indexes[:, None] == self.indexes, self.truth[self.documents][:, self.documents], UNKNOWN)
        together, belong = stories[:, None] == stories, truth == 1
        right = (together & belong).sum(axis=1)
        recall, precision = (np.mean(right / of.sum(axis=1)) for of in (belong, together & (truth != UNKNOWN)))
        return float(recall), float(precision)


def replays_of(source: StorySource, forms: dict[str, list[bytes]]) -> Iterator[StoryReplay]:
    """`forms` has the features of the source's documents in each of its forms."""
    documents, random = source.documents, np.random.default_rng(0)
    stories = np.unique([str(document.story) for document in documents], return_inverse=True)[1]
    truth = _truth(source, stories)
    if len(forms) > 1:
        forms = forms | {"mixed": [own[random.integers(len(forms))] for own in zip(*forms.values(), strict=True)]}
    if source.in_two_scripts:
        short = forms[source.forms[-1]]
        forms = forms | {"two scripts": [_foreign(blob, random) if random.random() < 0.5 else blob for blob in short]}
    for form, blobs in forms.items():
        everything = [np.arange(len(blobs))]
        replays = {"stream": _read(blobs, everything)}
        if documents[0].topic:
            topics = defaultdict(list)
            for number, document in enumerate(documents):
                topics[document.topic].append(number)
            sets = [np.array(numbers) for numbers in topics.values()]
            replays["young"] = _read(blobs, sets)
            if form == "whole":
                replays["undated"] = _read(_undated(blobs), sets)
        else:
            replays["archive"] = _read(_spread_out(blobs, stories, random), [_some_stories(stories, random)])
            if source.is_sparse:
                blobs = _crowded(blobs, stories, late_share=_LATE_SHARE * (form == "whole"))
                replays["crowd"] = _read(blobs, everything)
            _, pairs, _, numbers = replays.get("crowd", replays["stream"])
            replays["young"] = _read(blobs, list(_look_alikes(numbers[pairs], stories, random)))
        if form in ("headline", "mixed", source.forms[-1]):
            replays["strangers"] = _read(_on_one_day(blobs, stories), list(_strangers(blobs, stories, random)))
        shares = dict.fromkeys(replays, 1) | ({"young": _WEIGHT_OF_SETS} if documents[0].topic else {})
        for kind, read in replays.items():
            weight = source.weight / len(forms) * shares[kind] / sum(shares.values())
            yield StoryReplay(f"{source.name}, {form}, {kind}", weight, *read, truth)


def _truth(source: StorySource, stories: np.ndarray) -> np.ndarray:
    documents = source.documents
    affairs = [document.extra.get("affairs", []) for document in documents]
    columns = np.unique([name for own in affairs for name in own], return_inverse=True)[1]
    edges = np.cumsum([0, *map(len, affairs)])
    held = sparse.csr_array((np.ones(len(columns), bool), columns, edges), shape=(len(documents), len(columns) + 1))
    in_doubt = (held @ held.T).toarray()
    if source.topics_overlap:
        topics = np.unique([str(document.topic) for document in documents], return_inverse=True)[1]
        is_retold = np.bincount(stories)[stories] > 1
        in_doubt |= (topics[:, None] != topics) & is_retold[:, None] & is_retold
    return np.where(stories[:, None] == stories, 1, np.where(in_doubt, UNKNOWN, 0)).astype(np.int8)


def _read(blobs: list[bytes], indexes: list[np.ndarray]) -> tuple[Corpus, np.ndarray, np.ndarray, np.ndarray]:
    """Each list of documents goes into an index of its own, by date and else at random."""
    days, random = Features.from_blobs(blobs).articles["day"], np.random.default_rng(0)
    orders = [own[np.lexsort((random.random(len(own)), days[own]))] for own in indexes]
    weighed: list[bytes] = []
    pairs = []
    for order in orders:
        first = len(weighed)
        stored: list[Shard] = []
        for numbers, batch in weighed_batches(Features.from_blobs([blobs[number] for number in order])):
            shard = Shard.of(first + numbers, sign(batch))
            pairs.append(nearest_articles(shard, stored))
            stored = shards.with_added(stored, shard)
            weighed += batch.to_blobs()
    owners = np.repeat(np.arange(len(orders)), [len(order) for order in orders])
    return Corpus(dict(enumerate(weighed))), np.concatenate(pairs), owners, np.concatenate(orders)


def _crowded(blobs: list[bytes], stories: np.ndarray, late_share: float) -> list[bytes]:
    """Every story moved into one quarter, as in a live feed, where sharing a day says less.

    Some have their follow-ups put off, for a hearing or a sentence may come months later.
    """
    days, opened = _days(blobs, stories)
    is_late = np.random.default_rng(0).random(len(opened)) < late_share
    delays = _SLOWER * is_late[stories] * (days - opened[stories] - 1).clip(0, 30)
    return _moved(blobs, -((opened - _SOME_DAY) // _CROWDED_DAYS * _CROWDED_DAYS)[stories], delays)


def _spread_out(blobs: list[bytes], stories: np.ndarray, random: np.random.Generator) -> list[bytes]:
    """Every story moved to some week of many years, of which the later are the emptier."""
    opened = _days(blobs, stories)[1]
    weeks = (_SOME_DAY - opened) // 7 + (_WEEKS_OF_AN_ARCHIVE * random.random(len(opened)) ** 2).astype(np.int32)
    # Even an archive has several stories of a busy day.
    first_of_day = np.unique(opened, return_index=True)[1][np.unique(opened, return_inverse=True)[1]]
    return _moved(blobs, 7 * np.where(random.random(len(opened)) < _STAYING, weeks[first_of_day], weeks)[stories])


def _on_one_day(blobs: list[bytes], stories: np.ndarray) -> list[bytes]:
    opened = _days(blobs, stories)[1]
    return _moved(blobs, (_SOME_DAY - opened + (np.arange(len(opened)) % 4 == 0))[stories])


def _some_stories(stories: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """The documents of an archive, which keeps the stories that were told more than once rather than the others."""
    order = np.argsort(random.random(stories.max() + 1) / np.where(np.bincount(stories) > 1, 6, 1))
    return np.flatnonzero(np.isin(stories, order[: min(_STORIES_OF_AN_ARCHIVE, len(order) // 2)]))


def _days(blobs: list[bytes], stories: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of each document, and of the first of each story."""
    days = Features.from_blobs(blobs).articles["day"]
    return days, days[np.unique(stories, return_index=True)[1]]


def _moved(blobs: list[bytes], shifts: np.ndarray, delays: np.ndarray | int = 0) -> list[bytes]:
    features = Features.from_blobs(blobs)
    move_days(features, shifts, delays)
    return features.to_blobs()


def _undated(blobs: list[bytes]) -> list[bytes]:
    features = Features.from_blobs(blobs)
    features.articles, features.mentions = features.articles.copy(), features.mentions.copy()
    features.articles["day"] = features.articles["days"] = features.mentions["days"] = 0
    return features.to_blobs()


def _foreign(blob: bytes, random: np.random.Generator) -> bytes:
    """As if in another script: no word is spelt the same, no capital shows a name, and the encoder is less sure."""
    features = Features.from_blobs([blob])
    articles, terms, words = features.articles.copy(), features.terms.copy(), features.key_words.copy()
    articles["lang"], articles["days"], articles["mentions"] = b"und", 0, 0
    terms["hash"] += terms["kind"] & NUMBER == 0  # which keeps them in order
    terms["kind"] &= ~np.uint8(NAME | PLACE)
    for rows, name, blur in ((words, "meaning", 0.8), (articles, "meaning", 0.6), (articles, "lead", 0.6)):
        vectors = unpack(rows[name])
        rows[name] = pack(vectors + blur * random.normal(size=vectors.shape) / vectors.shape[1] ** 0.5)
    return Features(articles, features.mentions[:0], features.content_words, terms, words).to_blobs()[0]


def _look_alikes(pairs: np.ndarray, stories: np.ndarray, random: np.random.Generator) -> Iterator[np.ndarray]:
    """Small sets of documents: the story of one, and those of its nearest neighbours."""
    for seed in random.choice(len(stories), len(stories) // _ARTICLES_TO_A_YOUNG_INDEX, replace=False):
        near = dict.fromkeys(stories[[seed, *pairs[pairs[:, 1] == seed, 0]]].tolist())
        chosen = list(near)[: 1 + random.integers(_RIVAL_STORIES + 1)]
        yield np.concatenate([random.permutation(np.flatnonzero(stories == s))[:_ARTICLES_OF_A_STORY] for s in chosen])


def _strangers(blobs: list[bytes], stories: np.ndarray, random: np.random.Generator) -> Iterator[np.ndarray]:
    """Small sets with a document each of several stories, and some more of the first.

    Two in three share a name that is often in the news.
    """
    features = Features.from_blobs(blobs)
    words, owners = features.key_words, features.owners("key_words")
    terms = features.terms[features.edges("terms")[owners] + words["slot"]]
    named = (terms["kind"] & (NAME | PLACE) > 0) & (words["part"] == HEADLINE)
    holders = defaultdict(list)
    for term, owner in zip(terms["hash"][named].tolist(), owners[named].tolist(), strict=True):
        holders[term].append(owner)
    pools = [own for own in holders.values() if len(set(stories[own])) >= _STORIES_OF_A_BIG_NAME]
    pools += [list(range(len(blobs)))] * (1 + len(pools) // 2)
    for pool in random.integers(len(pools), size=1 + len(blobs) // _ARTICLES_TO_A_YOUNG_INDEX):
        drawn = random.permutation(pools[pool])[: random.integers(2, _STRANGERS + 1)]
        more = random.permutation(np.flatnonzero(stories == stories[drawn[0]]))[: random.integers(_ARTICLES_OF_A_STORY)]
        yield np.union1d(drawn[np.unique(stories[drawn], return_index=True)[1]], more)
