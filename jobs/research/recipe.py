"""What goes into training a system, and what comes out."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """The defaults are the papers' own settings."""

    encoder: str
    layers: int | None = None
    epochs: int = 3
    learning_rate: float = 2e-5
    batch: int = 64
    # Draw at most this many examples for each epoch.
    examples: int | None = None
    # Words that a pair model reads on each side of a mention.
    context: int = 0
    device: str = "cpu"


@dataclass(frozen=True)
class Trained:
    """A plug-in's entry in `model.json`, and its files."""

    settings: dict[str, Any]
    files: dict[str, bytes] = field(default_factory=dict)
    parameters: int = 0
