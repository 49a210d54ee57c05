"""The end-to-end paper's detector: a transformer calls each clause a main event, a background event or none."""

from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

from indexer.model.bundle import ModelBundle
from jobs.evaluation.corpus import Document, GoldMention
from jobs.research.detectors.detection import LABELS, NO_EVENT, Detection, SentenceDetector, labelled_sentences
from jobs.research.detectors.parsing import Clause, clauses_of
from jobs.research.networks import Classifier
from jobs.research.recipe import Recipe, Trained
from jobs.research.sentences import Sentence

_FILE = "plugin-clauses.safetensors"
_LONGEST_TRIGGER = 2


class ClauseDetector(SentenceDetector):
    """Its mentions are whole clauses, or their head words if its training corpus marks only those."""

    def __init__(self, settings: dict[str, Any], bundle: ModelBundle, device: str) -> None:
        self._network = Classifier(settings["encoder"], len(LABELS), device, bundle.files[_FILE])
        self._heads_only = settings["heads_only"]

    @staticmethod
    def train(documents: list[Document], recipe: Recipe, work: Path) -> Trained:
        labelled = labelled_sentences(documents)
        texts, labels = [], []
        for (sentence, mentions), clauses in zip(labelled, clauses_of([one for one, _ in labelled]), strict=True):
            texts += [" ".join(clause.words) for clause in clauses]
            labels += [LABELS.index(_label(sentence, clause, mentions)) for clause in clauses]
        length = median(len(d.text[m.start : m.end].split()) for d in documents for m in d.mentions)
        network = Classifier.fitted(texts, np.array(labels), len(LABELS), recipe, work)
        return network.packed(_FILE, heads_only=length <= _LONGEST_TRIGGER)

    def detect(self, sentences: list[Sentence]) -> list[list[Detection]]:
        candidates = [(number, clause) for number, clauses in enumerate(clauses_of(sentences)) for clause in clauses]
        chances = self._network.probabilities([" ".join(clause.words) for _, clause in candidates])
        found: list[dict[tuple[int, int], Detection]] = [{} for _ in sentences]
        for (number, clause), chance in zip(candidates, chances, strict=True):
            # The two kinds of event count together against no event.
            if chance[LABELS.index(NO_EVENT)] < 0.5:
                start, end = (
                    sentences[number].start + at for at in (clause.head if self._heads_only else clause.extent)
                )
                prominence = LABELS[1 + int(chance[1:].argmax())]
                found[number][start, end] = Detection(start, end, prominence, clause.lemma, len(clause.words))
        return [[spans[span] for span in sorted(spans)] for spans in found]


def _label(sentence: Sentence, clause: Clause, mentions: list[tuple[GoldMention, str]]) -> str:
    """That of the shortest mention that holds the clause's head word."""
    head = sentence.start + clause.head[0]
    holding = [
        (mention.end - mention.start, label) for mention, label in mentions if mention.start <= head < mention.end
    ]
    return min(holding)[1] if holding else NO_EVENT
