"""Labelled documents as sentences that the encoder can learn from."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

import numpy as np
from tokenizers import Tokenizer

from indexer.batches import Draft
from indexer.encoding.layout import Layout
from indexer.model import heads
from jobs.evaluation.corpus import Document, GoldMention
from jobs.training.recipe import Source
from jobs.training.thesaurus import concepts

UNLABELLED = -100
LONGEST_EXAMPLE = 128


@dataclass(slots=True)
class Span:
    """A mention, or a participant or place, which teaches the phrase head alone."""

    words: list[int]
    phrase: str
    chain: str | None = None
    labels: dict[str, int] = field(default_factory=dict)
    story: str = ""
    line: int | None = None  # of the thesaurus, where the mention's chain leaves no doubt which


@dataclass(slots=True)
class Example:
    text: str
    group: str
    rate: float
    position: int
    token_ids: np.ndarray
    word_tokens: np.ndarray
    tags: np.ndarray
    roles: np.ndarray
    spans: list[Span]
    lang: str
    token_sources: np.ndarray  # the token of `text` that each stands for


def draft_of(document: Document, article_id: int, mentions: list[GoldMention] | None = None) -> Draft:
    published = datetime.fromisoformat(document.published).replace(tzinfo=UTC) if document.published else None
    spans = None if mentions is None else [(mention.start, mention.end) for mention in mentions]
    return Draft(article_id, "", document.text, document.lang, published, spans)


def examples_of(source: Source, tokenizer: Tokenizer) -> list[Example]:
    # Only a corpus that marks times marks participants and places fully enough to say what is neither.
    roles_complete = any(_role(entity.type) == heads.TIME for d in source.documents for entity in d.entities)
    phrases = defaultdict(set)
    for document in source.documents:
        for mention in document.mentions:
            phrases[mention.event].add(document.text[mention.start : mention.end].lower())
    votes = {
        event: Counter(line for phrase in used for line in concepts().get(phrase, []))
        for event, used in phrases.items()
    }
    return [example for d in source.documents for example in _examples(d, source, tokenizer, roles_complete, votes)]


def _examples(
    document: Document, source: Source, tokenizer: Tokenizer, roles_complete: bool, votes: dict[str, Counter[int]]
) -> list[Example]:
    layout = Layout.of([draft_of(document, 0)])
    if not len(layout.words):
        return []
    token_ids, word_tokens = layout.tokenize(tokenizer)
    starts = layout.given_offsets(layout.words["start"], layout.words["sentence"]).tolist()
    annotated = np.array([document.is_annotated(start, start + 1) for start in starts])
    tags = np.where(annotated & source.every_event_marked, heads.OUTSIDE, UNLABELLED)
    roles = np.where(annotated & roles_complete, heads.NO_ROLE, UNLABELLED)
    spans = []

    for entity in document.entities:
        words = range(*layout.words_of(0, np.array([[entity.start, entity.end]]))[0])
        if (role := _role(entity.type)) is not None and len(words) <= 4:
            roles[words] = role
            spans.append(Span(list(words), document.text[entity.start : entity.end]))
    teaches_chains = source.has_chains and not source.teaches_pair_model(document)
    story = f"{source.name}:{document.story or document.id}"
    for mention in document.mentions:
        parts = mention.parts or [(mention.start, mention.end)]
        ranges = layout.words_of(0, np.array(parts))
        if len(ranges) <= 2 and ranges[0, 1] - ranges[0, 0] <= 4:
            tags[range(*ranges[-1])] = heads.PARTICLE
            tags[range(*ranges[0])] = heads.INSIDE
            tags[ranges[0, 0]] = heads.BEGIN
        else:
            tags[ranges[0, 0] : ranges[-1, 1]] = UNLABELLED
        chain = f"{source.name}:{mention.event}" if teaches_chains and not mention.labels.get("unlinked") else None
        phrase = " ".join(document.text[start:end] for start, end in parts)
        line = _likeliest_line(phrase, votes[mention.event])
        spans.append(Span([w for part in ranges for w in range(*part)], phrase, chain, _labels(mention), story, line))

    examples = []
    token_starts = np.cumsum([0, *map(len, token_ids)])
    for number, (sentence, text) in enumerate(zip(layout.sentences, layout.sentence_texts(), strict=True)):
        first, end = sentence["first_word"], sentence["end_word"]
        own = [span for span in spans if first <= span.words[0] < end]
        # Text in other languages than English is scarce, and teaches meaning even without labels.
        useful = (tags[first:end] != UNLABELLED).any() or any(span.labels for span in own) or layout.langs[0] != "en"
        if useful and len(token_ids[number]) <= LONGEST_EXAMPLE:
            own = [replace(span, words=[w - first for w in span.words if first <= w < end]) for span in own]
            examples.append(
                Example(
                    text=text,
                    group=source.group(document),
                    rate=source.rate,
                    position=min(number, 2),
                    token_ids=token_ids[number],
                    word_tokens=word_tokens[first:end] - token_starts[number],
                    tags=tags[first:end],
                    roles=roles[first:end],
                    spans=own,
                    lang=layout.langs[0],
                    token_sources=np.arange(len(token_ids[number])),
                )
            )
    return examples


def _likeliest_line(phrase: str, votes: Counter[int]) -> int | None:
    lines = concepts().get(phrase.lower(), [])
    best = [line for line in lines if votes[line] == max(votes[other] for other in lines)]
    return best[0] if len(best) == 1 else None


def _role(entity_type: str | None) -> int | None:
    kind = (entity_type or "").partition("_")[0]
    if kind in ("PARTICIPANT", "HUMAN", "PER", "ORG"):
        return heads.PARTICIPANT
    return {"LOC": heads.PLACE, "TIME": heads.TIME}.get(kind)


def _labels(mention: GoldMention) -> dict[str, int]:
    """Each corpus's own inventory, in the terms of the heads."""
    given = mention.labels
    labels = {"separable": int(len(mention.parts) > 1)}
    if "empty" in given:
        labels["empty"] = int(given["empty"])
    if "prominence" in given:
        labels["main"] = int(given["prominence"] in ("main", "climax"))
    if given.get("sentiment") in heads.SENTIMENTS:
        labels["sentiment"] = heads.SENTIMENTS.index(given["sentiment"])
    if given.get("polarity") == "neg" or given.get("time") == "future" or given.get("certainty") == "possible":
        labels["uncertain"] = 1
    elif "realis" in given or "time" in given:
        labels["uncertain"] = int(given.get("realis", "certain") not in ("certain", "actual"))
    return labels
