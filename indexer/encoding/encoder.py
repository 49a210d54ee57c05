"""One pass of the encoder over a batch of articles, and everything that is read off it."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pyarrow as pa
from scipy.special import expit, softmax

from indexer import batches
from indexer.encoding import features, lexicon
from indexer.encoding.attachment import Attachments
from indexer.encoding.dating import add_times
from indexer.encoding.detection import Mentions, find_mentions, runs
from indexer.encoding.features import Features, pack, to_byte
from indexer.encoding.layout import Layout
from indexer.encoding.terms import RARITY_SCALE, Terms
from indexer.model import heads
from indexer.model.gate import LANGUAGES, Gate, Gating
from indexer.model.runtime import Runtime
from indexer.ragged import pool

_SHORT = 64
_SENTENCES_READ_IN_FULL = 3  # at the start of a text
# Above this chance, a participant, place or day is stored as the mention's own.
_OWN = 0.4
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


def encode(
    drafts: list[batches.Draft], runtime: Runtime, detection_threshold: float, gate: Gate | None = None
) -> Encoded:
    layout = Layout.of(drafts, runtime.tokenizer)
    outputs = np.zeros((0, heads.WIDTH), np.float32)
    if len(layout.words):
        token_ids, ranges = layout.tokenize(runtime.tokenizer)
        outputs = runtime.outputs(token_ids, ranges, Gating(gate, _may_stop(layout, drafts)) if gate else None)
    roles = outputs[:, heads.ROLE].argmax(axis=1)
    mentions = find_mentions(layout, outputs, drafts, detection_threshold)
    attachments = Attachments.of(layout, outputs, mentions)
    terms = Terms.of(layout, roles)

    mention_rows = _mention_rows(layout, outputs, mentions, attachments, terms)
    article_rows = _article_rows(layout, outputs, mentions, terms)
    key_words = terms.key_words(layout)
    article_rows["key_words"] = np.bincount(layout.words["article"][key_words], minlength=len(drafts))
    add_times(layout, terms, mentions, attachments, drafts, mention_rows, article_rows)

    article_ids = np.array([draft.article_id for draft in drafts], np.int64)
    table = _mention_table(layout, mentions, mention_rows, article_ids)
    key_rows = _key_word_rows(layout, outputs, terms, key_words)
    found = Features(article_rows, mention_rows, terms.word_rows(layout), terms.rows, key_rows)
    return Encoded(article_ids, layout.langs, found, table, _argument_table(layout, terms, attachments, table))


def _may_stop(layout: Layout, drafts: list[batches.Draft]) -> np.ndarray:
    """The sentences that the gate decides on. Leads and articles with given mentions are read in full."""
    is_gated = [
        lang in LANGUAGES and draft.spans is None and not draft.kept
        for draft, lang in zip(drafts, layout.langs, strict=True)
    ]
    return np.array(is_gated)[layout.sentences["article"]] & (layout.sentences["place"] > _SENTENCES_READ_IN_FULL)


def _mention_rows(
    layout: Layout, outputs: np.ndarray, mentions: Mentions, attachments: Attachments, terms: Terms
) -> np.ndarray:
    rows = np.zeros(len(mentions.head), features.MENTION)
    words = layout.words[mentions.head]
    rows["sentence"] = words["sentence"] - np.searchsorted(layout.sentences["article"], words["article"])
    rows["position"] = terms.position[mentions.head]
    other_end = np.where(mentions.head == mentions.end - 1, mentions.first, mentions.end - 1)
    rows["trigger"] = terms.slots_of(
        np.stack([mentions.head, np.where(other_end == mentions.head, -1, other_end)], axis=1)
    )
    for name, role in (("who", heads.WHO), ("where", heads.WHERE)):
        attached, chances = attachments.likeliest(role, terms.of_kind(None), rows[name].shape[1])
        rows[name], rows[f"{name}_chance"] = terms.slots_of(attached), to_byte(chances)

    owners, around = attachments.owners, attachments.words
    meanings, kinds = (np.ascontiguousarray(outputs[:, head][:, :_SHORT]) for head in (heads.MEANING, heads.KIND))
    taking_part = attachments.chances[:, heads.WHO] ** 2 * terms.of_kind(None)[around]
    sentences = pool(meanings, owners, around, len(rows))
    vectors = {
        "event": mentions.outputs[:, heads.EVENT],
        "kind": mentions.outputs[:, heads.KIND],
        "participants": pool(kinds, owners, around, len(rows), taking_part * (taking_part > 0.05)),
        # Unlike `kind`, this was never fitted to labels, so it also serves for words that they lack.
        "sense": mentions.outputs[:, heads.MEANING][:, :_SHORT] - sentences,
        "sentence": sentences,
    }
    rows["vectors"] = np.stack([pack(vectors[name]) for name in features.VECTORS], axis=1)

    sentiment = softmax(mentions.outputs[:, heads.SENTIMENT], axis=1)
    rows["tone"] = to_byte((1 + sentiment[:, 1] - sentiment[:, 2]) / 2)
    rows["confidence"] = to_byte(mentions.confidence)
    place = layout.sentences["place"][words["sentence"]].clip(max=2)
    rows["salience"] = to_byte(expit(mentions.outputs[:, heads.MAIN][np.arange(len(rows)), place]))
    rows["uncertain"] = to_byte(expit(mentions.outputs[:, heads.UNCERTAIN]))
    rows["future"] = to_byte(expit(mentions.outputs[:, heads.FUTURE]))
    return rows


def _article_rows(layout: Layout, outputs: np.ndarray, mentions: Mentions, terms: Terms) -> np.ndarray:
    rows = np.zeros(len(layout.langs), features.ARTICLE)
    article = layout.words["article"]
    rows["mentions"] = np.bincount(article[mentions.head], minlength=len(rows))
    rows["content_words"] = np.bincount(article[terms.of_kind(None)], minlength=len(rows))
    rows["terms"] = terms.counts
    rows["lang"] = [lang.encode()[:3] for lang in layout.langs]
    for name, chosen in (("meaning", np.ones(len(article), bool)), ("lead", terms.in_lead)):
        rows[name] = pack(pool(outputs, article[chosen], np.flatnonzero(chosen), len(rows))[:, heads.MEANING])
    return rows


def _key_word_rows(layout: Layout, outputs: np.ndarray, terms: Terms, words: np.ndarray) -> np.ndarray:
    rows = np.zeros(len(words), features.KEY_WORD)
    article, sentence, outputs = layout.words["article"][words], layout.words["sentence"][words], outputs[words]
    rows["slot"] = terms.slot[words]
    in_headline = sentence == sentence[np.searchsorted(article, article)]
    rows["part"] = np.select([in_headline, terms.in_lead[words]], [features.HEADLINE, features.LEAD], features.BODY)
    rows["rarity"] = (RARITY_SCALE * terms.facts["rarity"][words]).clip(0, 255)
    roles = softmax(outputs[:, heads.ROLE], axis=1)
    rows["participant"], rows["place"] = to_byte(roles[:, heads.PARTICIPANT]), to_byte(roles[:, heads.PLACE])
    rows["event"] = to_byte(1 - softmax(outputs[:, heads.TAG], axis=1)[:, heads.OUTSIDE])
    rows["meaning"] = pack(outputs[:, heads.MEANING])
    return rows


def _mention_table(layout: Layout, mentions: Mentions, rows: np.ndarray, article_ids: np.ndarray) -> pa.Table:
    words = layout.words[mentions.first]
    sentence = layout.sentences[words["sentence"]]

    def given(offsets: np.ndarray, *, ends: bool = False) -> np.ndarray:
        return layout.given_offsets(offsets, words["sentence"], ends=ends)

    detected = np.stack([given(words["start"]), given(layout.words["end"][mentions.end - 1], ends=True)], axis=1)
    start, end = np.where(mentions.given < 0, detected, mentions.given).T
    dated = (rows["days"] == 1) & (rows["when_chance"] > 255 * _OWN)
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


def _argument_table(layout: Layout, terms: Terms, attachments: Attachments, table: pa.Table) -> pa.Table:
    """Each mention's own named participants and places."""
    parts = []
    owners, words = attachments.owners, attachments.words
    named = ((terms.kind & (features.NAME | features.PLACE) > 0) & (terms.facts["shape"] & lexicon.CAPITAL > 0))[words]
    adjoins = (np.diff(owners) == 0) & (layout.words["start"][words[1:]] - layout.words["end"][words[:-1]] <= 1)
    likeliest = attachments.chances.argmax(axis=1)
    for name, role in (("participant", heads.WHO), ("place", heads.WHERE)):
        own = named & (likeliest == role) & (attachments.chances[:, role] > _OWN)
        first, end = runs(own, adjoins)
        sentences = layout.words["sentence"][words[first]]
        columns = {
            "article_id": table["article_id"].take(owners[first]),
            "ordinal": table["ordinal"].take(owners[first]),
            "role": pa.repeat(name, len(first)),
            "start_char": layout.given_offsets(layout.words["start"][words[first]], sentences),
            "end_char": layout.given_offsets(layout.words["end"][words[end - 1]], sentences, ends=True),
        }
        parts.append(pa.table(columns, schema=batches.ARGUMENTS))
    return pa.concat_tables(parts)
