"""Both papers' main pair model: the two mentions as one input, classified at [CLS]."""

from pathlib import Path
from typing import Any

import numpy as np

from indexer.model.bundle import ModelBundle
from indexer.plugins import Passage
from jobs.evaluation.corpus import Document
from jobs.research.networks import Classifier
from jobs.research.pairs import training_pairs
from jobs.research.recipe import Recipe, Trained
from jobs.research.sentences import narrowed, passages_of

_FILE = "plugin-cross-encoder.safetensors"
_MOST_REMEMBERED = 1_000_000


class CrossEncoder:
    def __init__(self, settings: dict[str, Any], bundle: ModelBundle, device: str) -> None:
        self._network = Classifier(settings["encoder"], 2, device, bundle.files[_FILE])
        self._context = settings["context"]
        # The same two phrases meet again and again.
        self._known: dict[tuple[str, str], float] = {}

    @staticmethod
    def train(documents: list[Document], recipe: Recipe, work: Path) -> Trained:
        texts = [_text(passage, recipe.context) for passage in passages_of(documents)]
        a, b, same = training_pairs(documents)
        pairs = [_ordered(texts[first], texts[second]) for first, second in zip(a.tolist(), b.tolist(), strict=True)]
        return Classifier.fitted(pairs, same, 2, recipe, work).packed(_FILE, context=recipe.context)

    def score(self, passages: list[Passage], a: np.ndarray, b: np.ndarray) -> np.ndarray:
        texts = [_text(passage, self._context) for passage in passages]
        pairs = [_ordered(texts[first], texts[second]) for first, second in zip(a.tolist(), b.tolist(), strict=True)]
        if len(self._known) > _MOST_REMEMBERED:
            self._known.clear()
        new = [pair for pair in dict.fromkeys(pairs) if pair not in self._known]
        self._known.update(zip(new, self._network.probabilities(new)[:, 1].tolist(), strict=True))
        return np.array([self._known[pair] for pair in pairs], np.float32)


def _text(passage: Passage, context: int) -> str:
    if not context:
        return passage.phrase
    _, sentence, start, end = narrowed(passage, context)
    return f"{sentence[:start]}[ {passage.phrase} ]{sentence[end:]}"


def _ordered(first: str, second: str) -> tuple[str, str]:
    """So that a score does not depend on which mention came first."""
    return (first, second) if first <= second else (second, first)
