"""Fine-tune a hub encoder on all tasks at once, after shortening and narrowing it."""

import logging
import random
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import torch

from indexer.model import heads
from indexer.model.network import Network
from jobs.training.encoder_losses import ATTRIBUTE_WEIGHT, WEIGHTS, losses
from jobs.training.examples import Example, examples_of
from jobs.training.fine_tuning import fine_tune
from jobs.training.meanings import Meanings
from jobs.training.narrowing import add_token_adapter, narrow
from jobs.training.rewording import name_stock, with_other_names, with_synonyms
from jobs.training.sources import Source, draw
from jobs.training.thesaurus import concept_count, concepts

_SENTENCES_TOGETHER = 8
_BATCH_TOKENS = {"cpu": 1500, "cuda": 3000}
_REWORDED, _RENAMED = 0.15, 0.3
# The whole encoder is slow, and English is plentiful.
_ENGLISH_SENTENCES_READ = 16_000
_LEARNING_RATE = 5e-4
log = logging.getLogger(__name__)


def train_encoder(shape: dict[str, Any], sources: list[Source], epochs: int, checkpoint: Path, device: str) -> bytes:
    torch.manual_seed(0)
    network = Network(shape).to(device)
    examples = [example for source in sources for example in examples_of(source, network.tokenizer)]
    log.info("Training the encoder on %d sentences", len(examples))
    meanings, phrases = _targets(shape, examples, device)
    rng = random.Random(0)
    sample = [example.token_ids for example in rng.sample(examples, min(700, len(examples)))]
    narrow(network, shape["width"], shape["attention_heads"], sample)
    add_token_adapter(network, torch.tensor(np.concatenate([example.token_ids for example in examples])))

    prototypes = torch.nn.Embedding(concept_count(), heads.KIND.stop - heads.KIND.start)
    with torch.no_grad():
        prototypes.weight *= 0.01
        for phrase in sorted(concepts().keys() & phrases.keys()):
            prototypes.weight[concepts()[phrase]] += 0.01 * torch.tensor(phrases[phrase])
    prototypes.to(device)
    reworded = _REWORDED * any(source.name == "thesaurus" for source in sources)
    names = name_stock(examples)

    def weighted_losses(batch: list[Example]) -> dict[str, torch.Tensor]:
        # Drawn from torch, whose seed a resumed run restores.
        varying = random.Random(int(torch.randint(1 << 30, ())))
        batch = [with_synonyms(example, reworded, network.tokenizer, varying) for example in batch]
        batch = [with_other_names(e, names, varying) if varying.random() < _RENAMED else e for e in batch]
        found = losses(network, batch, meanings, phrases, prototypes.weight)
        return {name: WEIGHTS.get(name, ATTRIBUTE_WEIGHT) * loss for name, loss in found.items()}

    batches = [_epoch(examples, rng, device) for _ in range(epochs)]
    fine_tune(network, batches, weighted_losses, checkpoint, _LEARNING_RATE, prototypes)
    return network.weights()


def _targets(
    shape: dict[str, Any], examples: list[Example], device: str
) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
    """The states of each sentence's tokens, and a vector for each phrase."""
    meanings = Meanings(shape, device)
    phrases = meanings.of((span.phrase for e in examples for span in e.spans), heads.KIND.stop - heads.KIND.start)
    share = _ENGLISH_SENTENCES_READ / (1 + sum(example.lang == "en" for example in examples))
    read = (example.text for example in examples if example.lang != "en" or draw(example.text) < share)
    sentences = meanings.of(read, heads.MEANING.stop - heads.MEANING.start)
    return sentences, {phrase: states.mean(0, dtype=np.float32) for phrase, states in phrases.items()}


def _epoch(examples: list[Example], rng: random.Random, device: str) -> list[list[Example]]:
    """Batches made of runs of sentences from one group, so that partners and look-alikes meet."""
    groups = defaultdict(list)
    for example in rng.sample(examples, len(examples)):
        groups[example.group].append(example)
    runs = [
        group[start : start + _SENTENCES_TOGETHER]
        for group in groups.values()
        for start in range(0, len(group), _SENTENCES_TOGETHER)
        if rng.random() < group[0].rate
    ]
    rng.shuffle(runs)
    batches: list[list[Example]] = [[]]
    for run in runs:
        if sum(len(example.token_ids) for example in batches[-1] + run[: len(run) // 2]) > _BATCH_TOKENS[device]:
            batches.append([])
        batches[-1] += run
    return [batch for batch in batches if batch]
