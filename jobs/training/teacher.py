"""What the whole hub encoder makes of the training text. The shortened one learns to match it."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import torch

from indexer.model.network import load_pretrained
from indexer.model.padding import padded_groups


def token_states(shape: dict[str, Any], texts: Iterable[str], cache: Path, device: str) -> dict[str, torch.Tensor]:
    """The last layer's states for each text. Those already in `cache` are not computed again."""
    states: dict[str, torch.Tensor] = torch.load(cache) if cache.exists() else {}
    if missing := sorted(set(texts) - set(states)):
        body, tokenizer = load_pretrained(shape["base"], shape["revision"])
        body.eval().to(device)
        sequences = [np.array(encoded.ids) for encoded in tokenizer.encode_batch(missing)]
        for numbers, token_ids, mask in padded_groups(sequences, 1024):
            with torch.no_grad():
                output = body(torch.tensor(token_ids, device=device), torch.tensor(mask, device=device))[0]
            for number, row in zip(numbers, output.cpu(), strict=True):
                states[missing[number]] = row[: len(sequences[number])].half()
        torch.save(states, cache)
    return states


def reduced(states: dict[str, torch.Tensor], texts: Iterable[str], width: int) -> dict[str, torch.Tensor]:
    """The states of `texts` along the principal axes of the texts' means, scaled to unit variance on average."""
    texts = sorted(set(texts))
    means = torch.stack([states[text].float().mean(0) for text in texts])
    centre = means.mean(0)
    axes = torch.linalg.eigh(torch.cov(means.T)).eigenvectors.flip(1)[:, :width]
    axes = torch.nn.functional.pad(axes / ((means - centre) @ axes).std(), (0, width - axes.shape[1]))
    return {text: (states[text].float() - centre) @ axes for text in texts}
