"""One pass of the encoder over a batch of articles, and everything that is read off it."""

import zlib
from dataclasses import dataclass
from datetime import date

import numpy as np
import pyarrow as pa
from scipy.special import expit, softmax

from indexer import batches
from indexer.encoding import features, lexicon
from indexer.encoding.dating import add_times
from indexer.encoding.detection import Mentions, find_mentions, runs
from indexer.encoding.features import Features, pack, to_byte
from indexer.encoding.layout import Layout, pool, spread
from indexer.encoding.terms import Terms, nearest_words
from indexer.model import heads
from indexer.model.runtime import Runtime

_SLOT_KINDS = {"words": None, "names": features.NAME, "places": features.PLACE, "numbers": features.NUMBER}
_SHORT = 64
_WINDOW_WORDS = 6
_NEAR_ENOUGH_TO_DATE = 12
_EPOCH = date(1970, 1, 1).toordinal()


@dataclass(slots=True)
class Encoded:
    article_ids: np.ndarray
    langs: list[str]
    features: Features
    mentions: pa.Table
    arguments: pa.Table

    @classmethod
    def joined(cls, parts: list["Encoded"]) -> "Encoded":
        return cls(
            np.array([article_id for part in parts for article_id in part.article_ids], np.int64),
            [lang for part in parts for lang in part.langs],
            Features.from_blobs([blob for part in parts for blob in part.features.to_blobs()]),
            pa.concat_tables([batches.MENTIONS.empty_table(), *(part.mentions for part in parts)]),
            pa.concat_tables([batches.ARGUMENTS.empty_table(), *(part.arguments for part in parts)]),
        )


def encode(drafts: list[batches.Draft], runtime: Runtime, settings: dict[str, float]) -> Encoded:
    layout = Layout.of(drafts)
    outputs = np.zeros((0, heads.WIDTH), np.float32)
    sentence_meanings = outputs[:, heads.MEANING]
    if len(layout.words):
        token_ids, ranges = layout.tokenize(runtime.tokenizer)
        tokens = runtime.outputs(token_ids)
        outputs = pool(tokens, *spread(ranges[:, 0], ranges[:, 1]), len(ranges))
        sentence_meanings = pool(outputs, layout.words["sentence"], np.arange(len(ranges)), len(token_ids))[
            :, heads.MEANING
        ]
    roles = outputs[:, heads.ROLE].argmax(axis=1)
    mentions = find_mentions(layout, outputs, drafts, settings)
    terms = Terms.of(layout, roles)

    sentence_rows = np.empty(len(sentence_meanings), features.SENTENCE)
    sentence_rows["meaning"] = pack(sentence_meanings[:, :_SHORT])
    mention_rows = _mention_rows(layout, outputs, roles, mentions, terms)
    article_rows = _article_rows(layout, outputs, mentions, terms)
    add_times(layout, terms, mentions, drafts, mention_rows, article_rows)

    article_ids = np.array([draft.article_id for draft in drafts], np.int64)
    table = _mention_table(layout, mentions, mention_rows, article_ids)
    found = Features(article_rows, mention_rows, sentence_rows, terms.rows)
    return Encoded(article_ids, layout.langs, found, table, _argument_table(layout, roles, terms, mentions, table))


def _mention_rows(
    layout: Layout, outputs: np.ndarray, roles: np.ndarray, mentions: Mentions, terms: Terms
) -> np.ndarray:
    rows = np.zeros(len(mentions.head), features.MENTION)
    words = layout.words[mentions.head]
    rows["sentence"] = words["sentence"] - np.searchsorted(layout.sentences["article"], words["article"])
    rows["word"] = mentions.head - np.searchsorted(layout.words["article"], words["article"])

    sentence = layout.sentences[words["sentence"]]
    owners, around = spread(
        np.maximum(mentions.head - _WINDOW_WORDS, sentence["first_word"]),
        np.minimum(mentions.head + _WINDOW_WORDS + 1, sentence["end_word"]),
    )
    rows["window"] = pack(pool(outputs, owners, around, len(rows))[:, heads.MEANING][:, :_SHORT])
    rows["event"] = pack(mentions.outputs[:, heads.EVENT])
    rows["phrase"] = pack(mentions.outputs[:, heads.PHRASE])
    rows["spelling"] = [zlib.crc32(layout.spellings[word].lower().encode()) for word in mentions.head.tolist()]

    other_end = np.where(mentions.head == mentions.end - 1, mentions.first, mentions.end - 1)
    rows["trigger"] = terms.slots_of(
        np.stack([mentions.head, np.where(other_end == mentions.head, -1, other_end)], axis=1)
    )
    for name, kind in _SLOT_KINDS.items():
        rows[name] = terms.slots_of(nearest_words(layout, terms.of_kind(kind), mentions.head, rows[name].shape[1]))
    # The last word of a participant is its head: "Bakker" of "Anna Bakker".
    is_participant = (roles == heads.PARTICIPANT) & terms.of_kind(None)
    is_participant[:-1] &= ~is_participant[1:]
    for name, side in (("before", -1), ("after", 1)):
        rows[name] = terms.slots_of(nearest_words(layout, is_participant, mentions.head, 1, side))

    sentiment = softmax(mentions.outputs[:, heads.SENTIMENT], axis=1)
    rows["tone"] = to_byte((1 + sentiment[:, 1] - sentiment[:, 2]) / 2)
    rows["confidence"] = to_byte(mentions.confidence)
    rows["salience"] = to_byte(
        expit(mentions.outputs[:, heads.MAIN][np.arange(len(rows)), rows["sentence"].clip(max=2)])
    )
    rows["uncertain"] = to_byte(expit(mentions.outputs[:, heads.UNCERTAIN]))
    rows["empty"] = to_byte(expit(mentions.outputs[:, heads.EMPTY]))
    return rows


def _article_rows(layout: Layout, outputs: np.ndarray, mentions: Mentions, terms: Terms) -> np.ndarray:
    rows = np.zeros(len(layout.langs), features.ARTICLE)
    article = layout.words["article"]
    rows["mentions"] = np.bincount(article[mentions.head], minlength=len(rows))
    rows["sentences"] = np.bincount(layout.sentences["article"], minlength=len(rows))
    rows["terms"] = terms.counts
    rows["lang"] = [lang.encode()[:3] for lang in layout.langs]
    for name, chosen, head in (
        ("meaning", np.ones(len(article), bool), heads.MEANING),
        ("lead", terms.in_lead, heads.MEANING),
        ("setting", terms.in_lead & terms.of_kind(features.PLACE), heads.PHRASE),
    ):
        rows[name] = pack(pool(outputs, article[chosen], np.flatnonzero(chosen), len(rows))[:, head])
    for name, kind in _SLOT_KINDS.items():
        rows[name] = terms.lead_slots(layout, terms.of_kind(kind), rows[name].shape[1])
    return rows


def _mention_table(layout: Layout, mentions: Mentions, rows: np.ndarray, article_ids: np.ndarray) -> pa.Table:
    words = layout.words[mentions.first]
    sentence = layout.sentences[words["sentence"]]

    def given(offsets: np.ndarray, *, ends: bool = False) -> np.ndarray:
        return layout.given_offsets(offsets, words["sentence"], ends=ends)

    detected = np.stack([given(words["start"]), given(layout.words["end"][mentions.end - 1], ends=True)], axis=1)
    start, end = np.where(mentions.given < 0, detected, mentions.given).T
    dated = (rows["days"] == 1) & (rows["time_distance"] <= _NEAR_ENOUGH_TO_DATE)
    columns = {
        "article_id": article_ids[words["article"]],
        "ordinal": np.arange(len(rows)) - np.searchsorted(words["article"], words["article"]),
        "in_title": sentence["place"] == 0,
        "start_char": start,
        "end_char": end,
        "sentence_start": np.minimum(given(sentence["start"]), start),
        "sentence_end": np.maximum(given(sentence["end"], ends=True), end),
        "leads": sentence["place"] <= 1,
        "salience": rows["salience"] / np.float32(255),
        "prominence": pa.array(["background", "main"]).take(rows["salience"] >> 7),
        "realis": pa.array(["certain", "uncertain"]).take(rows["uncertain"] >> 7),
        "sentiment": pa.array(heads.SENTIMENTS).take(mentions.outputs[:, heads.SENTIMENT].argmax(axis=1)),
        "happened": pa.array(rows["first_day"] - _EPOCH, pa.date32(), mask=~dated),
    }
    return pa.table(columns, schema=batches.MENTIONS)


def _argument_table(layout: Layout, roles: np.ndarray, terms: Terms, mentions: Mentions, table: pa.Table) -> pa.Table:
    """Each mention's nearest named participants and places."""
    parts = []
    named = (terms.kind & (features.NAME | features.PLACE) > 0) & (terms.facts["shape"] & lexicon.CAPITAL > 0)
    for name, role in (("participant", heads.PARTICIPANT), ("place", heads.PLACE)):
        first, end = runs(layout, roles == role, np.zeros(len(roles), bool))
        named_before = np.concatenate([[0], np.cumsum(named)])
        end_of = np.zeros(len(roles), int)
        end_of[first] = np.where(named_before[end] > named_before[first], end, 0)
        nearest = nearest_words(layout, end_of > 0, mentions.head, 2)
        owners, words = np.nonzero(nearest >= 0)[0], nearest[nearest >= 0]
        sentences = layout.words["sentence"][words]
        columns = {
            "article_id": table["article_id"].take(owners),
            "ordinal": table["ordinal"].take(owners),
            "role": pa.repeat(name, len(owners)),
            "start_char": layout.given_offsets(layout.words["start"][words], sentences),
            "end_char": layout.given_offsets(layout.words["end"][end_of[words] - 1], sentences, ends=True),
        }
        parts.append(pa.table(columns, schema=batches.ARGUMENTS))
    return pa.concat_tables(parts)
