"""The small classifiers that score pairs of mentions and of events, run with NumPy alone."""

from dataclasses import asdict, dataclass, fields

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
        standard = (inputs - self.centre) / self.scale
        hidden = standard @ self.hidden
        hidden += self.hidden_bias
        return np.maximum(hidden, 0, out=hidden) @ self.output + standard @ self.direct + self.bias

    def probabilities(self, inputs: np.ndarray) -> np.ndarray:
        return expit(self.logits(inputs))
