"""What the detectors share: they read one sentence at a time, and call what they find main or background."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from indexer.batches import Draft
from indexer.errors import CorefeedError
from jobs.evaluation.corpus import Document, GoldMention
from jobs.evaluation.measures import gold_attributes
from jobs.research.sentences import Sentence, annotated_sentences, sentence_around, sentences_of

NO_EVENT, MAIN, BACKGROUND = LABELS = ("none", "main", "background")


@dataclass(frozen=True, slots=True)
class Detection:
    start: int
    end: int
    prominence: str
    # The lemma of its head word, and the number of words that the detector judged: a clause's, for a clause's verb.
    lemma: str
    words: int


class SentenceDetector:
    def detect(self, sentences: list[Sentence]) -> list[list[Detection]]:
        """Offsets are into the sentence's title or text."""
        raise NotImplementedError

    def in_documents(self, documents: Sequence[Document]) -> list[list[Detection]]:
        """What it finds in the annotated ranges; nothing else could be scored."""
        groups = self._in_groups([annotated_sentences(document) for document in documents])
        return [
            [found for _, found in group if document.is_annotated(found.start, found.end)]
            for document, group in zip(documents, groups, strict=True)
        ]

    def with_spans(self, drafts: list[Draft]) -> list[Draft]:
        return [
            replace(
                draft,
                spans=[(found.start, found.end) for sentence, found in group if sentence.place],
                title_spans=[(found.start, found.end) for sentence, found in group if not sentence.place],
            )
            for draft, group in zip(drafts, self._in_groups(list(map(sentences_of, drafts))), strict=True)
        ]

    def _in_groups(self, groups: list[list[Sentence]]) -> Iterator[list[tuple[Sentence, Detection]]]:
        found = iter(self.detect([sentence for group in groups for sentence in group]))
        for group in groups:
            results = zip(group, islice(found, len(group)), strict=True)
            yield [(sentence, detection) for sentence, detections in results for detection in detections]


def labelled_sentences(documents: Sequence[Document]) -> list[tuple[Sentence, list[tuple[GoldMention, str]]]]:
    """Each annotated sentence with its mentions and their prominence.

    Where a corpus labels none, the main events are those of the first sentence that has a mention.
    """
    labelled = []
    for document in documents:
        opening = min(document.mentions, key=lambda mention: mention.start, default=None)
        lead_end = sentence_around(document, opening.start, opening.end)[1] if opening else 0
        leading = {mention.event for mention in document.mentions if mention.start < lead_end}
        for sentence in annotated_sentences(document):
            own = [
                (mention, gold_attributes(mention).get("prominence", MAIN if mention.event in leading else BACKGROUND))
                for mention in document.mentions
                if sentence.start <= mention.start < sentence.end
            ]
            labelled.append((sentence, own))
    if not any(own for _, own in labelled):
        raise CorefeedError("A detector needs a corpus with event mentions inside its annotated ranges.")
    return labelled
