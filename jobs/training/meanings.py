"""What the untouched hub encoder makes of the training text. Matching it keeps a tuned one's languages aligned."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import torch

from indexer.model.network import load_pretrained
from indexer.model.padding import padded_groups

_TEXTS_FOR_AXES = 4_000


class Meanings:
    def __init__(self, shape: dict[str, Any], device: str) -> None:
        self._body, self._tokenizer = load_pretrained(shape["base"], shape["revision"])
        self._body.eval().to(device, torch.float16 if device == "cuda" else torch.float32)

    def of(self, texts: Iterable[str], width: int) -> dict[str, np.ndarray]:
        """Each text's token states along the principal axes of the texts' means, with unit variance on average."""
        texts = sorted(set(texts))
        sample = texts[:: 1 + len(texts) // _TEXTS_FOR_AXES]
        means = torch.cat([(states * mask).sum(1) / mask.sum(1) for _, states, mask in self._states(sample)])
        centre = means.mean(0)
        axes = torch.linalg.eigh(torch.cov(means.T)).eigenvectors.flip(1)[:, :width]
        axes = torch.nn.functional.pad(axes / ((means - centre) @ axes).std(), (0, width - axes.shape[1]))
        found: dict[str, np.ndarray] = {}
        for numbers, states, mask in self._states(texts):
            reduced, lengths = ((states - centre) @ axes).half().cpu().numpy(), mask.sum((1, 2)).tolist()
            found |= {texts[n]: row[:length] for n, row, length in zip(numbers, reduced, lengths, strict=True)}
        return found

    @torch.no_grad()
    def _states(self, texts: list[str]) -> Iterator[tuple[np.ndarray, torch.Tensor, torch.Tensor]]:
        device = self._body.device
        sequences = [np.array(encoded.ids) for encoded in self._tokenizer.encode_batch(texts)]
        for numbers, *inputs in padded_groups(sequences, 32_768 if device.type == "cuda" else 1024):
            token_ids, mask = (torch.tensor(array, device=device) for array in inputs)
            yield numbers, self._body(token_ids, mask)[0].float(), mask[..., None]
