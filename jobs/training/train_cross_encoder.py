"""Fine-tune a copy of the encoder to read two sentences at once, on the pairs that the event model is unsure of."""

import logging
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy.special import expit, logit

from indexer.graph.cross_encoder import VECTOR, Passage, correction, corrections, doubtful, joint_tokens
from indexer.model import heads
from indexer.model.network import Network
from indexer.model.runtime import Runtime
from indexer.ragged import spread
from jobs.training.choices import Choices
from jobs.training.encoder_losses import means
from jobs.training.fine_tuning import fine_tune
from jobs.training.packing import token_outputs
from jobs.training.replay import Replay

_BATCH = 24
log = logging.getLogger(__name__)
Pair = tuple[Passage, Passage, float, float]


def doubtful_pairs(replay: Replay, choices: Choices, chances: np.ndarray, size: int) -> list[Pair]:
    """Up to `size` pairs, each with the event model's log-odds and the answer. None is there twice."""
    rng = np.random.default_rng(0)
    unsure = rng.permutation(doubtful(chances, len(chances)))
    unsure = unsure[np.sort(np.unique(np.sort(choices.mentions[unsure]), axis=0, return_index=True)[1])]
    return [
        (*map(replay.passage, rng.permutation(choices.mentions[n])), float(logit(chances[n])), float(choices.same[n]))  # type: ignore[misc]
        for n in unsure[:size]
    ]


def train_cross_encoder(
    shape: dict[str, Any], encoder: bytes, pairs: list[Pair], checkpoint: Path, device: str
) -> bytes:
    rng = np.random.default_rng(0)
    log.info("Training the cross-encoder on %d pairs", len(pairs))
    order = rng.permutation(len(pairs))
    batches = [[pairs[n] for n in order[start : start + _BATCH]] for start in range(0, len(pairs), _BATCH)]

    network = Network.trained(shape, encoder)
    shared, event = network.heads, network.heads.weight[heads.EVENT]
    network.heads = torch.nn.Linear(shared.in_features, VECTOR.start + len(event))
    with torch.no_grad():
        # It starts out correcting nothing.
        network.heads.weight.zero_()[VECTOR] = event
        network.heads.bias.zero_()[VECTOR] = shared.bias[heads.EVENT]
    network.to(device)

    def losses(batch: list[Pair]) -> dict[str, torch.Tensor]:
        sequences, ranges = joint_tokens(network.tokenizer, [pair[:2] for pair in batch])
        mentions = means(token_outputs(network, sequences), *spread(*ranges.T))
        prior, same = mentions.new_tensor([pair[2:] for pair in batch]).T
        log_odds = prior + correction(mentions[0::2], mentions[1::2])
        return {"pair": torch.nn.functional.binary_cross_entropy_with_logits(log_odds, same)}

    # One pass, in quarters so that it can be resumed.
    quarter = -(-len(batches) // 4)
    parts = [batches[start : start + quarter] for start in range(0, len(batches), quarter)]
    fine_tune(network, parts, losses, checkpoint, 2e-4)
    return network.weights()


def best_trust(runtime: Runtime, pairs: list[Pair]) -> float:
    """How much of the corrections serves these pairs best. It has not learned from them."""
    shifts, (prior, same) = corrections(runtime, [pair[:2] for pair in pairs]), np.array([pair[2:] for pair in pairs]).T
    tried = np.arange(1, 11) / 10
    chances = expit(prior + tried[:, None] * shifts)
    return float(tried[np.log(same * chances + (1 - same) * (1 - chances)).mean(axis=1).argmax()])
