"""The baseline: two mentions are one event if their head words have one lemma."""

from pathlib import Path
from typing import Any

import numpy as np

from indexer.model.bundle import ModelBundle
from indexer.plugins import Passage
from jobs.evaluation.corpus import Document
from jobs.research.lemmas import head_lemma, languages_of
from jobs.research.recipe import Recipe, Trained


class SameLemma:
    def __init__(self, settings: dict[str, Any], bundle: ModelBundle, device: str) -> None:
        self._languages = settings["languages"]

    @staticmethod
    def train(documents: list[Document], recipe: Recipe, work: Path) -> Trained:
        return Trained({"languages": languages_of(documents)})

    def score(self, passages: list[Passage], a: np.ndarray, b: np.ndarray) -> np.ndarray:
        lemmas = np.unique([head_lemma(one.phrase, *self._languages) for one in passages], return_inverse=True)[1]
        return (lemmas[a] == lemmas[b]).astype(np.float32)
