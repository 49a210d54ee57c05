"""Shorten, narrow and fine-tune a hub encoder on all tasks at once."""

import logging
import random
from collections import defaultdict
from itertools import chain
from pathlib import Path
from typing import Any

import torch

from indexer.model import heads
from indexer.model.network import Network
from jobs.training import teacher
from jobs.training.encoder_losses import ATTRIBUTE_WEIGHT, WEIGHTS, losses
from jobs.training.examples import Example, examples_of
from jobs.training.fine_tuning import fine_tune
from jobs.training.narrowing import narrow
from jobs.training.recipe import Source
from jobs.training.thesaurus import concept_count, concepts

_SENTENCES_TOGETHER = 20
_BATCH_TOKENS = 900
log = logging.getLogger(__name__)


def train_encoder(shape: dict[str, Any], sources: list[Source], epochs: int, work: Path, device: str) -> bytes:
    torch.manual_seed(0)
    network = Network(shape).to(device)
    examples = [example for source in sources for example in examples_of(source, network.tokenizer)]
    log.info("Reading %d sentences with the whole encoder", len(examples))
    sentences = [example.text for example in examples]
    phrase_texts = [span.phrase for example in examples for span in example.spans]
    states = teacher.token_states(shape, sentences + phrase_texts, work / "teacher.pt", device)
    meanings = teacher.reduced(states, sentences, heads.MEANING.stop - heads.MEANING.start)
    phrases = teacher.reduced(states, phrase_texts, heads.PHRASE.stop - heads.PHRASE.start)

    rng = random.Random(0)
    narrow(network, shape["width"], [example.token_ids for example in rng.sample(examples, min(700, len(examples)))])

    prototypes = torch.nn.Embedding(concept_count(), heads.PHRASE.stop - heads.PHRASE.start)
    with torch.no_grad():
        prototypes.weight *= 0.01
        for phrase in sorted(concepts().keys() & phrases.keys()):
            prototypes.weight[concepts()[phrase]] += 0.01 * phrases[phrase].mean(0)
    prototypes.to(device)

    def weighted_losses(batch: list[Example]) -> dict[str, torch.Tensor]:
        found = losses(network, batch, meanings, phrases, prototypes.weight)
        return {name: WEIGHTS.get(name, ATTRIBUTE_WEIGHT) * loss for name, loss in found.items()}

    batches = [_epoch(examples, rng) for _ in range(epochs)]
    fine_tune(network, batches, weighted_losses, work / "encoder.pt", 3e-4, prototypes)
    return network.weights()


def _epoch(examples: list[Example], rng: random.Random) -> list[list[Example]]:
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
        if sum(len(example.token_ids) for example in chain(batches[-1], run[: len(run) // 2])) > _BATCH_TOKENS:
            batches.append([])
        batches[-1] += run
    return [batch for batch in batches if batch]
