"""Fine-tune a copy of the encoder to read two sentences at once, on the pairs that the pair model is unsure of."""

import logging
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy.special import logit

from indexer.encoding.layout import Layout, spread
from indexer.graph.rereading import VECTOR, Passage, correction, doubtful, joint_tokens
from indexer.model import heads
from indexer.model.network import Network
from indexer.model.perceptron import Perceptron
from jobs.training.encoder_losses import means, token_outputs
from jobs.training.examples import draft_of
from jobs.training.fine_tuning import fine_tune
from jobs.training.rehearsal import Rehearsal, linkable

_BATCH = 24
log = logging.getLogger(__name__)
Pair = tuple[Passage, Passage, float, float]


def train_cross_encoder(
    shape: dict[str, Any],
    encoder: bytes,
    rehearsals: list[tuple[Rehearsal, float]],
    pair_model: Perceptron,
    size: int,
    work: Path,
    device: str,
) -> bytes | None:
    """Trains on about `size` pairs; gives nothing if the pair model is in doubt about none."""
    rng = np.random.default_rng(0)
    total = sum(share for _, share in rehearsals)
    pairs = [
        pair for r, share in rehearsals for pair in _doubtful_pairs(r, pair_model, round(size * share / total), rng)
    ]
    if not pairs:
        return None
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
    fine_tune(network, parts, losses, work / "cross-encoder.pt", 1e-4)
    return network.weights()


def passages(rehearsal: Rehearsal) -> list[Passage]:
    found = []
    for item in rehearsal.stream:
        layout = Layout.of([draft_of(item.document, 0)])
        starts = layout.given_offsets(layout.sentences["start"], np.arange(len(layout.sentences)))
        edges = [0, *starts[1:].tolist(), len(item.document.text)]
        for mention in linkable(item.document):
            number = int(np.searchsorted(edges, mention.start, side="right"))
            start, end = edges[number - 1], max(edges[number], mention.end)
            found.append(Passage(item.document.text[start:end], mention.start - start, mention.end - start))
    return found


def _doubtful_pairs(rehearsal: Rehearsal, pair_model: Perceptron, size: int, rng: np.random.Generator) -> list[Pair]:
    scores = pair_model.probabilities(rehearsal.evidence)
    texts, same = passages(rehearsal), rehearsal.same_event
    pairs = []
    for n in rng.permutation(doubtful(scores, len(scores)))[:size]:
        first, second = rng.permutation([rehearsal.a[n], rehearsal.b[n]])
        pairs.append((texts[first], texts[second], float(logit(scores[n])), float(same[n])))
    return pairs
