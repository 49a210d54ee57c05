"""Fit the model that says whether two articles follow one affair, and choose the thresholds that group by it.

`python -m jobs.training.train_story_model DATA MODEL` does so anew for a model folder. DATA holds corpora/ and news/.
"""

import json
import logging
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
import safetensors.numpy
import torch
from torch.nn import functional

from indexer.engine.worker import Worker
from indexer.linking.story_evidence import SENSE_AXES, Evidence, evidence, input_names, neighbour_table
from indexer.model.bundle import SETTINGS, STORY, ModelBundle
from indexer.model.story_network import StoryNetwork, logits
from indexer.ragged import spread
from indexer.stories.grouping import Rules, regroup
from jobs.evaluation.short_forms import shortened
from jobs.training import recipe
from jobs.training.replay_sources import encoded
from jobs.training.story_replay import UNKNOWN, StoryReplay, replays_of
from jobs.training.story_sources import StorySource

_TALLIES, _SENSES, _WORD_UNITS, _PAIR_UNITS = 8, 8, 28, 64
_STEPS, _BATCH, _PACE, _DECAY = 9000, 192, 0.01, 0.15
# So the model leans less on them, and can do without them under another encoder.
_SHARE_WITHOUT_SENSES = 0.2
# Not `without_bridge`: a lower one would let round-ups fuse stories, and they are too rare to show in a mean.
_TRIED = {"join": (0.3, 0.35, 0.4, 0.45), "expected_ties": (2, 3)}
_SHARE_OF_PRECISION = 0.55  # a wrong merge misleads more than a missed one
_LEAST_GAIN = 0.002  # another seed moves the figure by as much
log = logging.getLogger(__name__)


@dataclass(slots=True)
class Examples:
    evidence: Evidence
    labels: np.ndarray
    weights: np.ndarray


def fit_story_model(worker: Worker, sources: list[StorySource]) -> tuple[bytes, dict[str, float]]:
    """The file of the story model, and its thresholds. It needs the worker's encoder, and no other model."""
    examples, held, random = [], [], np.random.default_rng(0)
    for source in sources:
        log.info("Reading %s", source.name)
        for replay in replays_of(source, {form: _features(worker, source, form) for form in source.forms}):
            if source.tunes:
                held.append(replay)
            else:
                examples.append(_examples(replay, random))
    network = _fit(examples)
    return safetensors.numpy.save(network.weights), _best_rules(network, held).thresholds()


def _features(worker: Worker, source: StorySource, form: str) -> list[bytes]:
    documents = []
    for document in source.documents:
        title, text = shortened(document.text[: document.body_start], document.text[document.body_start :], form)
        documents.append(replace(document, text=title + text))
    return encoded(worker, documents, raw=True).features.to_blobs()


def _examples(replay: StoryReplay, random: np.random.Generator) -> Examples:
    """Pairs that are apart and have little in common are many and easy: a few stand for all."""
    table, labels = neighbour_table(replay.corpus, replay.pairs), replay.labels
    shares = np.where(labels == 1, 1, (1.5 * np.sqrt(table["similarity"].to_numpy())).clip(0.15, 1) ** 1.5)
    kept = np.flatnonzero((random.random(len(labels)) < shares) & (labels != UNKNOWN))
    weights = replay.weight / len(replay.indexes) / shares[kept]
    return Examples(evidence(replay.corpus, table, kept), labels[kept], weights)


def _fit(examples: list[Examples]) -> StoryNetwork:
    *arrays, own_rows = zip(*(own.evidence.arrays() for own in examples), strict=True)
    pairs, words, sides, meanings = map(_in_rows, arrays)
    starts = np.cumsum([0] + [len(own.evidence.meanings) for own in examples[:-1]])
    meaning_rows = np.concatenate([rows + start for rows, start in zip(own_rows, starts, strict=True)])
    labels, weights = (np.concatenate([getattr(own, name) for own in examples]) for name in ("labels", "weights"))
    edges = np.concatenate([[0], np.cumsum(sides.sum(axis=1))])
    standards = {"word": _standardise(words), "pair": _standardise(pairs)}

    # Doubtful pairs are drawn more often, and count for that much less.
    likeness = np.concatenate([own.evidence.pairs["words alike"] for own in examples])
    boosts = (1 + labels) * np.exp(4 * likeness.clip(max=0.5))
    chances = weights * boosts / (weights * boosts).sum()
    random = np.random.default_rng(0)
    drawn = random.choice(len(labels), (_STEPS, _BATCH), p=chances)
    counts = torch.tensor(1 / boosts / (1 / boosts[drawn]).mean(), dtype=torch.float32)
    wanted = torch.tensor(labels, dtype=torch.float32)

    parts = _untrained(pairs.shape[1], words.shape[1])
    groups = [
        {"params": [part for part in parts.values() if part.dim() == rank], "weight_decay": decay}
        for rank, decay in ((2, _DECAY), (1, 0))
    ]
    optimizer = torch.optim.AdamW(groups, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, _PACE, total_steps=_STEPS, pct_start=0.15)
    for rows in drawn:
        pair, own = spread(edges[rows], edges[rows + 1])
        has_senses = torch.from_numpy(random.random((_BATCH, 1))[pair] > _SHARE_WITHOUT_SENSES)
        senses = torch.from_numpy(meanings[meaning_rows[own]]) @ parts["senses"] * has_senses
        inputs = torch.from_numpy(pairs[rows]), torch.from_numpy(words[own]), senses
        found = logits(parts, *inputs, _summing(sides[rows]), torch)
        optimizer.zero_grad()
        functional.binary_cross_entropy_with_logits(found, wanted[rows], counts[rows]).backward()
        optimizer.step()
        schedule.step()

    trained = {name: part.detach().numpy() for name, part in parts.items()}
    for name, (centre, scale) in standards.items():
        first_rows = trained[f"{name}.hidden"][: len(scale)]
        first_rows /= scale[:, None]
        trained[f"{name}.hidden_bias"] -= centre @ first_rows
    return StoryNetwork(trained)


def _in_rows(parts: tuple[np.ndarray, ...]) -> np.ndarray:
    """Joined, with each row in one piece of memory, since a step draws rows from all over."""
    return np.ascontiguousarray(np.concatenate(parts))


def _standardise(inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """In place. Returns the centre and the scale."""
    sample = inputs[:: 1 + len(inputs) // 100_000]
    centre, scale = sample.mean(axis=0), sample.std(axis=0) + 0.05
    inputs -= centre
    inputs /= scale
    return centre, scale


def _untrained(pair_inputs: int, word_inputs: int) -> dict[str, torch.Tensor]:
    random, parts = torch.Generator().manual_seed(0), {}
    parts["senses"] = 2 * torch.randn(SENSE_AXES, _SENSES, generator=random) / SENSE_AXES**0.5
    shapes = {
        "word": (word_inputs + _SENSES, _WORD_UNITS, 2 * _TALLIES),
        "pair": (pair_inputs + 6 * _TALLIES, _PAIR_UNITS, 1),
    }
    for name, (inputs, units, outputs) in shapes.items():
        parts[f"{name}.hidden"] = 0.7 * torch.randn(inputs, units, generator=random) / inputs**0.5
        parts[f"{name}.output"] = 0.5 * torch.randn(units, outputs, generator=random) / units**0.5
        parts[f"{name}.hidden_bias"], parts[f"{name}.bias"] = torch.zeros(units), torch.zeros(outputs)
    parts["word.bias"][::2] = -0.7  # at first, a word counts for little in any tally
    return {name: part.requires_grad_() for name, part in parts.items()}


def _summing(sides: np.ndarray) -> Callable[[torch.Tensor], torch.Tensor]:
    owners = torch.from_numpy(np.repeat(np.arange(sides.size), sides.ravel()))
    return lambda rows: torch.zeros(sides.size, rows.shape[1]).index_add(0, owners, rows)


def _best_rules(network: StoryNetwork, replays: list[StoryReplay]) -> Rules:
    """One threshold after another, by B³ after reclustering."""
    chances = [
        network.probabilities(*evidence(replay.corpus, neighbour_table(replay.corpus, replay.pairs)).arrays())
        for replay in replays
    ]

    @cache
    def merit(rules: Rules) -> float:
        scores = [
            replay.b_cubed(regroup(len(replay.indexes), replay.pairs[:, 0], replay.pairs[:, 1], own, rules))
            for replay, own in zip(replays, chances, strict=True)
        ]
        recall, precision = np.average(scores, axis=0, weights=[replay.weight for replay in replays])
        log.info("%s: B³ recall %.1f, precision %.1f", rules, 100 * recall, 100 * precision)
        return 1 / (_SHARE_OF_PRECISION / precision + (1 - _SHARE_OF_PRECISION) / recall)

    best = Rules()
    for name, values in _TRIED.items() if replays else ():
        rival = max((replace(best, **{name: value}) for value in values), key=merit)
        best = rival if merit(rival) > merit(best) + _LEAST_GAIN else best
    return best


def main(data: Path, folder: Path) -> None:
    files = {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}
    sources = recipe.sources_of_stories(data / "corpora", data / "news")
    weights, thresholds = fit_story_model(Worker(ModelBundle(files), "cpu"), sources)
    settings = json.loads(files[SETTINGS])
    settings["thresholds"] |= thresholds
    settings["inputs"] |= input_names()
    (folder / STORY).write_bytes(weights)
    (folder / SETTINGS).write_text(json.dumps(settings, indent=2) + "\n")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    main(*map(Path, sys.argv[1:]))
