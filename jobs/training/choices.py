"""The choices that the linker meets in a replay, with the answers of the labels."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from indexer.linking.evidence import Measured, evidence
from indexer.linking.merging import Judge
from jobs.training.replay import Answers

Evidence = Callable[[Measured, np.ndarray, np.ndarray, np.ndarray], np.ndarray]
_MOST_LABELS = 16


@dataclass(slots=True)
class Choices:
    """A row for each pair of groups."""

    inputs: np.ndarray
    same: np.ndarray  # the share of their labels that name one event
    weights: np.ndarray
    mentions: np.ndarray  # the two that stand for them

    @classmethod
    def joined(cls, parts: list["Choices"]) -> "Choices":
        return cls(*(np.concatenate([getattr(part, name) for part in parts]) for name in cls.__slots__))

    def with_total(self, weight: float) -> "Choices":
        return Choices(self.inputs, self.same, self.weights * weight / max(self.weights.sum(), 1), self.mentions)


def event_evidence(measured: Measured, small: np.ndarray, large: np.ndarray, _groups: np.ndarray) -> np.ndarray:
    return evidence(measured, small, large)


class Recorder:
    """A judge that notes each pair that the labels speak of. With no `judge` of its own, it follows the labels."""

    def __init__(self, answers: Answers, judge: Judge | None, inputs: Evidence = event_evidence) -> None:
        self._answers, self._judge, self._inputs = answers, judge, inputs
        self.met: list[Choices] = []

    def __call__(self, measured: Measured, small: np.ndarray, large: np.ndarray, groups: np.ndarray) -> np.ndarray:
        same, comparable = self._answers(measured.profiles, small, large, groups)
        if len(known := np.flatnonzero(comparable)):
            inputs = self._inputs(measured, small[known], large[known], groups)
            mentions = measured.profiles["mention"][np.stack([small[known], large[known]], axis=1)]
            self.met.append(Choices(inputs, same[known], np.sqrt(comparable[known].clip(max=_MOST_LABELS)), mentions))
        if self._judge:
            return self._judge(measured, small, large, groups)
        # In an order that favours no size, so that groups of all sizes meet.
        return np.where(comparable, 0.05 + same * (0.6 + 0.35 * ((small * 7 + large) % 10 / 10)), 0).astype(np.float32)

    def follow(self, answers: Answers) -> None:
        """Go on into another run."""
        self._answers = answers

    def choices(self, most: int) -> Choices | None:
        """A pair comes up again whenever a side grows, and should not count in full each time."""
        if not self.met:
            return None
        met = Choices.joined(self.met)
        _, pair, repeats = np.unique(met.mentions @ [1 << 32, 1], return_inverse=True, return_counts=True)
        met.weights /= np.sqrt(repeats[pair])
        chosen = np.sort(np.random.default_rng(0).permutation(len(pair))[:most])
        return Choices(met.inputs[chosen], met.same[chosen], met.weights[chosen], met.mentions[chosen])
