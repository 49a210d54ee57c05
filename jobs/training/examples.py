"""Labelled documents as sentences that the encoder can learn from."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace

import numpy as np
from tokenizers import Tokenizer

from indexer.encoding.layout import Layout
from indexer.encoding.lexicon import is_function_word
from indexer.model import heads
from jobs.evaluation.corpus import Document, GoldMention
from jobs.training.sources import Source, draft_of, in_document
from jobs.training.thesaurus import concepts

UNLABELLED = -100
LONGEST_EXAMPLE = 128
_LONGEST_TRIGGER = 4
_ROLES = (heads.PARTICIPANT, heads.PLACE, heads.TIME)


@dataclass(slots=True)
class Span:
    """A mention, or a participant or place, which teaches the kind head alone."""

    words: list[int]
    phrase: str
    chain: str | None = None
    labels: dict[str, int] = field(default_factory=dict)
    line: int | None = None  # of the thesaurus, where the mention's chain leaves no doubt which
    arguments: list[list[int]] | None = None  # the words of its who, where and when, if they are labelled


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
    token_sources: np.ndarray  # the token of `text` that each stands for; -1 for one that was swapped in
    names: dict[int, str]  # the words that are proper nouns, and no trigger
    teaches_identity: bool


def examples_of(source: Source, tokenizer: Tokenizer) -> list[Example]:
    # The model's own doubtful cases were drawn from what it had detected, so they teach the linker alone.
    documents = [replace(d, mentions=[m for m in d.mentions if not m.labels.get("scope")]) for d in source.documents]
    # Only a corpus that marks times marks participants and places fully enough to say what is neither.
    roles_complete = any(_role(entity.type) == heads.TIME for d in documents for entity in d.entities)
    phrases = defaultdict(list)
    for document in documents:
        for mention in document.mentions:
            phrases[mention.event].append(document.text[mention.start : mention.end].lower())
    return [
        example
        for document in documents
        if document.mentions or document.annotated != []
        for example in _examples(document, source, tokenizer, roles_complete, phrases)
    ]


def _examples(
    document: Document, source: Source, tokenizer: Tokenizer, roles_complete: bool, phrases: dict[str, list[str]]
) -> list[Example]:
    layout = Layout.of([draft_of(document, 0)])
    starts, ends = _word_offsets(document, layout)
    labelled = [*(document.annotated or []), *((mention.start, mention.end) for mention in document.mentions)]
    if document.annotated is not None and len(starts):
        layout = layout.only(np.bincount(layout.words["sentence"], _within(starts, ends, labelled)) > 0)
        starts, ends = _word_offsets(document, layout)
    if not len(starts):
        return []

    def words_of(start: int, end: int) -> list[int]:
        return list(range(np.searchsorted(ends, start, side="right"), np.searchsorted(starts, end)))

    annotated = np.ones(len(starts), bool) if document.annotated is None else _within(starts, ends, document.annotated)
    tags = np.where(annotated & (source.marks != "some"), heads.OUTSIDE, UNLABELLED)
    roles = np.where(annotated & roles_complete, heads.NO_ROLE, UNLABELLED)
    spans = []
    for entity in document.entities:
        if (role := _role(entity.type)) is not None and 0 < len(words := words_of(entity.start, entity.end)) <= 4:
            roles[words] = role
            spans.append(Span(words, document.text[entity.start : entity.end]))
    for mention in document.mentions:
        parts = mention.parts or [(mention.start, mention.end)]
        pieces = [words_of(*part) for part in parts]
        if not all(pieces):
            continue
        phrase = " ".join(document.text[start:end] for start, end in parts)
        particular = _is_particular(mention, phrase, layout.langs[0], source, len(phrases[mention.event]) > 1)
        _tag(tags, pieces, particular, annotated[pieces[0][0]])
        span = Span(
            sum(pieces, []), phrase, labels=_labels(mention), line=_likeliest_line(phrase, phrases[mention.event])
        )
        if source.has_chains and not mention.labels.get("unlinked") and len(phrases[mention.event]) > 1:
            span.chain = f"{source.name}:{mention.event}"
        if "who" in mention.labels:
            span.arguments = [[w for part in mention.labels[name] for w in words_of(*part)] for name in heads.ARGUMENTS]
            for role, attached in zip(_ROLES, span.arguments, strict=True):
                roles[attached] = role
        spans.append(span)
    return _by_sentence(document, source, layout, tokenizer, tags, roles, spans)


def _by_sentence(
    document: Document,
    source: Source,
    layout: Layout,
    tokenizer: Tokenizer,
    tags: np.ndarray,
    roles: np.ndarray,
    spans: list[Span],
) -> list[Example]:
    token_ids, word_tokens = layout.tokenize(tokenizer)
    token_starts = np.cumsum([0, *map(len, token_ids)])
    is_name = layout.proper_nouns()
    is_name[[word for span in spans if span.labels for word in span.words]] = False
    examples = []
    for number, (sentence, text) in enumerate(zip(layout.sentences, layout.sentence_texts(), strict=True)):
        first, end = sentence["first_word"], sentence["end_word"]
        own = [_moved(span, first, end) for span in spans if first <= span.words[0] < end]
        if len(token_ids[number]) > LONGEST_EXAMPLE or not (own or (tags[first:end] != UNLABELLED).any()):
            continue
        # In a stream, sentences on one event meet in a batch; elsewhere, those of one story.
        chain = next((span.chain for span in own if span.chain), None) if source.is_stream else None
        examples.append(
            Example(
                text=text,
                group=chain or source.group(document),
                rate=source.rate,
                position=min(sentence["place"] - (not document.body_start), 2),
                token_ids=token_ids[number],
                word_tokens=word_tokens[first:end] - token_starts[number],
                tags=tags[first:end],
                roles=roles[first:end],
                spans=own,
                lang=layout.langs[0],
                token_sources=np.arange(len(token_ids[number])),
                names={word: layout.spellings[first + word] for word in np.flatnonzero(is_name[first:end]).tolist()},
                teaches_identity=source.teaches_event_head(document),
            )
        )
    return examples


def _word_offsets(document: Document, layout: Layout) -> tuple[np.ndarray, np.ndarray]:
    sentences = layout.words["sentence"]
    in_title = layout.sentences["place"][sentences] == 0
    starts = layout.given_offsets(layout.words["start"], sentences)
    ends = layout.given_offsets(layout.words["end"], sentences, ends=True)
    return in_document(document, starts, in_title), in_document(document, ends, in_title)


def _within(starts: np.ndarray, ends: np.ndarray, ranges: list[tuple[int, int]]) -> np.ndarray:
    first, last = np.array(ranges, int).reshape(-1, 2).T
    return ((starts[:, None] < last) & (ends[:, None] > first)).any(axis=1)


def _moved(span: Span, first: int, end: int) -> Span:
    def inside(words: list[int]) -> list[int]:
        return [word - first for word in words if first <= word < end]

    return replace(span, words=inside(span.words), arguments=span.arguments and list(map(inside, span.arguments)))


def _is_particular(mention: GoldMention, phrase: str, lang: str, source: Source, recurs: bool) -> bool | None:
    """Whether the detector should find it. None where the corpus does not tell."""
    labels = mention.labels
    if labels.get("unnamed"):
        return None
    if source.marks == "particular":
        return True
    if labels.get("empty"):
        return False
    if is_function_word(phrase, lang) or "REPORTING" in str(labels.get("type")):
        return None
    return True if recurs or (labels.get("realis") == "certain" and lang != "en") else None


def _tag(tags: np.ndarray, parts: list[list[int]], particular: bool | None, is_annotated: np.bool_) -> None:
    if particular and len(parts) <= 2 and len(parts[0]) <= _LONGEST_TRIGGER:
        tags[parts[-1]] = heads.PARTICLE
        tags[parts[0]] = heads.INSIDE
        tags[parts[0][0]] = heads.BEGIN
    elif particular is not False and is_annotated:
        words = np.concatenate(parts)
        tags[words] = np.where(tags[words] == heads.OUTSIDE, UNLABELLED, tags[words])


def _likeliest_line(phrase: str, chain: list[str]) -> int | None:
    lines = concepts().get(phrase.lower(), [])
    votes = Counter(line for other in set(chain) for line in concepts().get(other, [])) if len(lines) > 1 else Counter()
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
    if "prominence" in given:
        labels["main"] = int(given["prominence"] in ("main", "climax"))
    if given.get("sentiment") in heads.SENTIMENTS:
        labels["sentiment"] = heads.SENTIMENTS.index(given["sentiment"])
    if "future" in given or "time" in given:
        labels["future"] = int(given.get("future") or given.get("time") == "future")
    if labels.get("future") or given.get("polarity") == "neg" or given.get("certainty") == "possible":
        labels["uncertain"] = 1
    elif "realis" in given or "future" in labels:
        labels["uncertain"] = int(given.get("realis", "certain") not in ("certain", "actual"))
    return labels
