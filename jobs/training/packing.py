"""Lay sentences side by side in rows of one length. A CPU compiles its kernels anew for every shape that it meets."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from indexer.model.network import Network
from indexer.ragged import spread

_ROW = 128


def packed(sequences: Sequence[np.ndarray], body: Any) -> list[torch.Tensor]:
    """Token ids, a mask that keeps the sequences apart, position ids, and where each token went, in order."""
    lengths = np.array([len(sequence) for sequence in sequences])
    width = max(_ROW, -(-lengths.max() // 32) * 32)
    starts = np.zeros(len(lengths), np.int64)
    filled: list[int] = []
    for number in np.argsort(-lengths, kind="stable"):
        row = next((row for row, used in enumerate(filled) if used + lengths[number] <= width), len(filled))
        if row == len(filled):
            filled.append(0)
        starts[number] = row * width + filled[row]
        filled[row] += lengths[number]
    owners, places = spread(starts, starts + lengths)
    token_ids, positions, sequence = np.zeros((3, len(filled), width), np.int64)
    token_ids.flat[places], sequence.flat[places] = np.concatenate(sequences), owners + 1
    # RoBERTa and its kin count positions from after their padding token.
    positions.flat[places] = places - starts[owners] + getattr(body.embeddings, "padding_idx", -1) + 1
    mask = np.where(sequence[:, None, :, None] == sequence[:, None, None], np.float32(0), np.float32(-1e4))
    return [torch.tensor(part, device=body.device) for part in (token_ids, mask, positions, places)]


def token_outputs(network: Network, sequences: Sequence[np.ndarray]) -> torch.Tensor:
    """A row for each token of the sequences laid end to end."""
    token_ids, mask, positions, places = packed(sequences, network.body)
    with half_precision(network.table.device):
        outputs = network(network.embed(token_ids), mask, position_ids=positions)
    return outputs.flatten(0, 1).index_select(0, places).float()


def half_precision(device: torch.device) -> torch.autocast:
    """Twice as fast where the processor has it, and many times slower where it does not."""
    is_native = device.type == "cuda" or torch.cpu.get_capabilities().get("avx512_bf16", False)
    return torch.autocast(device.type, torch.bfloat16, enabled=is_native)
