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

    The tallies are learned, so that a rival place can count against a pair where a synonym does not. So are a few
    senses, read off a word's meaning, which tell a country from a surname or a funeral from a match. A second network
    judges the tallies together with what is known of the pair. `linking/story_evidence.py` names the inputs of both.
    """

    weights: dict[str, np.ndarray]

    def probabilities(
        self, pairs: np.ndarray, words: np.ndarray, sides: np.ndarray, meanings: np.ndarray, rows: np.ndarray
    ) -> np.ndarray:
        senses = (self.weights["senses"].T @ meanings.T).take(rows, axis=1).T  # column by column, as `words` are
        edges = np.concatenate([[0], np.cumsum(sides)])
        ones = np.ones(len(words), np.float32), np.arange(len(words)), edges
        summing = sparse.csr_array(ones, shape=(sides.size, len(words)))
        # An article of one key word or none, such as "Weather", hardly differs from any other, but is about nothing.
        return expit(logits(self.weights, pairs, words, senses, summing.dot, np)) * (sides > 1).all(axis=1)

    def for_any_encoder(self) -> "StoryNetwork":
        """Without the senses of words, whose axes are those of the encoder that it was fitted on."""
        return StoryNetwork(self.weights | {"senses": np.zeros_like(self.weights["senses"])})


def logits(weights: dict[str, Any], pairs: Any, words: Any, senses: Any, sum_by_side: Any, arrays: ModuleType) -> Any:
    """`arrays` is NumPy, or torch in training."""

    def layers(name: str, *inputs: Any) -> Any:
        hidden = arrays.hstack(inputs) @ weights[f"{name}.hidden"]
        hidden += weights[f"{name}.hidden_bias"]
        return hidden.clip(0) @ weights[f"{name}.output"] + weights[f"{name}.bias"]

    gates = 1 + arrays.tanh(layers("word", words, senses))  # from 0 to 2
    counts, answered = gates[:, ::2], gates[:, 1::2]
    found, total = sum_by_side(counts * answered) / 4, sum_by_side(counts) / 2
    tallies = arrays.hstack([2 * found / (total + _DOUBT), arrays.log1p(found), arrays.log1p(total - found)])
    one, other = tallies[::2], tallies[1::2]
    return layers("pair", pairs, arrays.minimum(one, other), arrays.maximum(one, other))[:, 0]
