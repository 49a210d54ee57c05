"""The story model: the chance that two articles follow one affair."""

from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import expit

# Added to an article's weight in a tally, so that one found word of one does not count as much as ten of ten.
_DOUBT = 0.5


@dataclass(frozen=True)
class StoryNetwork:
    """Each key word of the two adds to a few tallies: how much it counts in each, and how far it is answered.

    The tallies are learned, so that a rival place can count against a pair where a synonym does not. A second network
    judges them together with what is known of the pair. `linking/story_evidence.py` names the inputs of both.
    """

    weights: dict[str, np.ndarray]

    def probabilities(self, pairs: np.ndarray, words: np.ndarray, sides: np.ndarray) -> np.ndarray:
        edges = np.concatenate([[0], np.cumsum(sides)])
        ones = np.ones(len(words), np.float32), np.arange(len(words)), edges
        summing = sparse.csr_array(ones, shape=(sides.size, len(words)))
        # An article without a key word lacks nothing that the other says, but is about nothing.
        return expit(logits(self.weights, pairs, words, summing.dot, np)) * sides.all(axis=1)


def logits(weights: dict[str, Any], pairs: Any, words: Any, sum_by_side: Any, arrays: ModuleType) -> Any:
    """`arrays` is NumPy, or torch in training."""

    def layers(name: str, inputs: Any) -> Any:
        hidden = inputs @ weights[f"{name}.hidden"] + weights[f"{name}.hidden_bias"]
        return hidden.clip(0) @ weights[f"{name}.output"] + weights[f"{name}.bias"]

    gates = (1 + arrays.tanh(layers("word", words))) / 2
    counts, answered = gates[:, ::2], gates[:, 1::2]
    found, lacking = sum_by_side(counts * answered), sum_by_side(counts * (1 - answered))
    tallies = arrays.hstack([2 * found / (found + lacking + _DOUBT), arrays.log1p(found), arrays.log1p(lacking)])
    one, other = tallies[::2], tallies[1::2]
    return layers("pair", arrays.hstack([pairs, arrays.minimum(one, other), arrays.maximum(one, other)]))[:, 0]
