"""Spares the encoder's later layers the sentences that, by the states after its first, name no happening."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from indexer.model import heads

# The gate has met no others.
LANGUAGES = ("en", "nl")
# All that is read of a sentence without a mention.
ESTIMATED = np.r_[heads.ROLE, heads.MEANING]
_CERTAIN = 20  # in log-odds


@dataclass(frozen=True)
class Gate:
    """One hidden layer over a token's state and its sentence's mean, and a linear stand-in for the later layers."""

    of_token: np.ndarray
    of_sentence: np.ndarray
    hidden_bias: np.ndarray
    output: np.ndarray
    bias: np.ndarray
    least_promise: np.ndarray
    stand_in: np.ndarray
    stand_in_bias: np.ndarray

    def promise(self, states: np.ndarray) -> np.ndarray:
        """For sentences of one length: the share of their tokens that is expected to lie in mentions."""
        sentences, length, width = states.shape
        hidden = (states.reshape(-1, width) @ self.of_token).reshape(sentences, length, -1)
        mean = np.full(length, 1 / length, np.float32)
        hidden += (mean @ states @ self.of_sentence + self.hidden_bias)[:, None]
        return expit(np.maximum(hidden, 0, out=hidden) @ self.output + self.bias) @ mean

    def estimates(self, states: np.ndarray) -> np.ndarray:
        """The encoder's outputs for tokens that go no further."""
        rows = np.zeros((len(states), heads.WIDTH), np.float32)
        rows[:, heads.OUTSIDE] = _CERTAIN
        estimated = states @ self.stand_in + self.stand_in_bias
        rows[:, heads.ROLE], rows[:, heads.MEANING] = np.split(estimated, [heads.ROLE.stop - heads.ROLE.start], axis=1)
        return rows


@dataclass(frozen=True)
class Gating:
    """A gate, and a mask of the sentences that it may stop."""

    gate: Gate
    sentences: np.ndarray

    def stops(self, numbers: np.ndarray, states: np.ndarray) -> np.ndarray:
        return self.sentences[numbers] & (self.gate.promise(states) < self.gate.least_promise)
