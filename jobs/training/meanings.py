"""What the untouched hub encoder makes of the training text. Matching it keeps a tuned one's languages aligned."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import torch

from indexer.model.network import load_pretrained
from jobs.training.packing import half_precision, packed

_TEXTS_FOR_AXES = 2_000
_TEXTS_AT_ONCE = 96


class Meanings:
    def __init__(self, shape: dict[str, Any], device: str) -> None:
        self._body, self._tokenizer = load_pretrained(shape["base"], shape["revision"], attn_implementation="eager")
        self._body.eval().to(device)

    def of(self, texts: Iterable[str], width: int) -> dict[str, np.ndarray]:
        """Each text's token states along the principal axes of the texts' means, with unit variance on average."""
        texts = sorted(set(texts))
        sample = texts[:: 1 + len(texts) // _TEXTS_FOR_AXES]
        means = torch.stack([states.mean(0) for states in self._states(sample)])
        centre = means.mean(0)
        axes = torch.linalg.eigh(torch.cov(means.T)).eigenvectors.flip(1)[:, :width]
        axes = torch.nn.functional.pad(axes / ((means - centre) @ axes).std(), (0, width - axes.shape[1]))
        reduced = (((states - centre) @ axes).half().cpu().numpy() for states in self._states(texts))
        return dict(zip(texts, reduced, strict=True))

    @torch.no_grad()
    def _states(self, texts: list[str]) -> Iterator[torch.Tensor]:
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            encoded = self._tokenizer.encode_batch(texts[start : start + _TEXTS_AT_ONCE])
            token_ids, mask, positions, places = packed([np.array(text.ids) for text in encoded], self._body)
            with half_precision(self._body.device):
                states = self._body(token_ids, mask, position_ids=positions)[0]
            yield from states.flatten(0, 1)[places].float().split([len(text) for text in encoded])
