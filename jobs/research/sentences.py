"""Documents cut into the product's sentences and words, and mentions placed in them."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from indexer.batches import Draft
from indexer.encoding.layout import Layout
from indexer.encoding.lexicon import WORD
from indexer.plugins import Passage
from jobs.evaluation.corpus import Document, Span
from jobs.training.sources import draft_of


@dataclass(frozen=True, slots=True)
class Sentence:
    text: str
    start: int  # in the title or text as it was given
    place: int  # 0 in the title, 1 for the text's first sentence, and so on
    lang: str

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def sentences_of(draft: Draft) -> list[Sentence]:
    return _sentences(draft.title, draft.text, draft.lang)


@lru_cache(maxsize=4096)
def _sentences(title: str, text: str, lang: str | None) -> list[Sentence]:
    layout = Layout.of([Draft(0, title, text, lang)])
    numbers = np.arange(len(layout.sentences))
    starts = layout.given_offsets(layout.sentences["start"], numbers).tolist()
    ends = layout.given_offsets(layout.sentences["end"], numbers, ends=True).tolist()
    return [
        Sentence((text if place else title)[start:end], start, place, layout.langs[0])
        for start, end, place in zip(starts, ends, layout.sentences["place"].tolist(), strict=True)
    ]


def annotated_sentences(document: Document) -> list[Sentence]:
    return [found for found in sentences_of(draft_of(document, 0)) if document.is_annotated(found.start, found.end)]


def sentence_around(document: Document, start: int, end: int) -> Span:
    """The sentence in which a span begins, stretched to hold all of it."""
    sentences = sentences_of(draft_of(document, 0))
    if not sentences:
        return start, end
    sentence = sentences[max(bisect_right(sentences, start, key=lambda found: found.start) - 1, 0)]
    return min(sentence.start, start), max(sentence.end, end)


def passages_of(documents: Sequence[Document]) -> list[Passage]:
    """Every document's mentions, in order. A passage's article is its document's position."""
    passages = []
    for place, document in enumerate(documents):
        for mention in document.mentions:
            first, last = sentence_around(document, mention.start, mention.end)
            passages.append(Passage(place, document.text[first:last], mention.start - first, mention.end - first))
    return passages


def narrowed(passage: Passage, context: int) -> Passage:
    """The mention with `context` words on each side."""
    starts = [word.start() for word in WORD.finditer(passage.sentence, 0, passage.start)] + [passage.start]
    ends = [passage.end] + [word.end() for word in WORD.finditer(passage.sentence, passage.end)]
    first, last = starts[max(len(starts) - 1 - context, 0)], ends[min(context, len(ends) - 1)]
    return Passage(passage.article_id, passage.sentence[first:last], passage.start - first, passage.end - first)
