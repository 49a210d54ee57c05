"""The small classifiers that score pairs of mentions and of events, run with NumPy alone."""

from dataclasses import asdict, dataclass, fields
from functools import cached_property

import numpy as np
from scipy.special import expit


@dataclass(frozen=True)
class Perceptron:
    """One hidden layer over standardised inputs, beside a direct linear path."""

    centre: np.ndarray
    scale: np.ndarray
    hidden: np.ndarray
    hidden_bias: np.ndarray
    output: np.ndarray
    direct: np.ndarray
    bias: np.ndarray

    @classmethod
    def from_tensors(cls, tensors: dict[str, np.ndarray], name: str) -> "Perceptron":
        return cls(*(tensors[f"{name}.{field.name}"] for field in fields(cls)))

    def tensors(self, name: str) -> dict[str, np.ndarray]:
        return {f"{name}.{part}": np.ascontiguousarray(value, np.float32) for part, value in asdict(self).items()}

    def logits(self, inputs: np.ndarray) -> np.ndarray:
        weights, floor, direct, bias = self._folded
        hidden = inputs @ weights
        return np.maximum(hidden, floor, out=hidden) @ self.output + inputs @ direct + bias

    def probabilities(self, inputs: np.ndarray) -> np.ndarray:
        return expit(self.logits(inputs))

    @cached_property
    def _folded(self) -> tuple[np.ndarray, ...]:
        """The same network for inputs as they come. Since max(x + b, 0) is max(x, -b) + b, no bias need be added."""
        weights, direct = self.hidden / self.scale[:, None], self.direct / self.scale
        floor = self.centre @ weights - self.hidden_bias
        return weights, floor, direct, self.bias - self.centre @ direct - floor @ self.output
