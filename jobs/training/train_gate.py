"""Fit the gate on what the whole encoder makes of real news. It needs no labels.

`python -m jobs.training.train_gate NEWS MODEL` does so anew for a model folder.
"""

import logging
import random
import sys
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
import safetensors.numpy
import torch
from scipy.special import softmax
from torch import nn

from indexer.encoding.detection import find_mentions
from indexer.encoding.layout import Layout
from indexer.model import heads
from indexer.model.bundle import ENCODER, GATE, ModelBundle
from indexer.model.gate import ESTIMATED, LANGUAGES, Gate
from indexer.model.runtime import CpuRuntime
from indexer.ragged import pool, spread
from jobs.evaluation.corpus import Document
from jobs.training import recipe
from jobs.training.sources import Source, draft_of
from jobs.training.story_sources import StorySource

_CHARACTERS = 330_000  # of each source
_HELD_OUT = 8  # one document in so many
_MENTIONS_LOST = 0.01
_UNITS, _EPOCHS, _BATCH, _PACE, _DECAY = 48, 6, 512, 4e-3, 0.1
log = logging.getLogger(__name__)


@dataclass(slots=True)
class Sentence:
    """The arrays have a row for each token."""

    states: np.ndarray
    eventness: np.ndarray
    outputs: np.ndarray  # those that the gate estimates
    mentions: int


def fit_gate(bundle: ModelBundle, sources: list[Source]) -> bytes:
    runtime = CpuRuntime(bundle.settings["encoder"], bundle.files[ENCODER])
    threshold, taught, held = bundle.thresholds["detect"], [], []
    for source in sources:
        if documents := _sample(source):
            log.info("Reading %s", source.name)
            taught += _sentences(runtime, [one for n, one in enumerate(documents) if n % _HELD_OUT], threshold)
            held += _sentences(runtime, documents[::_HELD_OUT], threshold)
    parts = [*_classifier(taught, threshold), np.zeros(1), *_stand_in([one for one in taught if not one.mentions])]
    gate = Gate(*parts)
    promise = np.concatenate([gate.promise(one.states[None].astype(np.float32)) for one in held])
    least = np.quantile(np.repeat(promise, [one.mentions for one in held]), [_MENTIONS_LOST])
    stopped = np.average(promise < least, weights=[len(one.states) for one in held])
    log.info("The gate stops %.0f%% of the held-out tokens", 100 * stopped)
    named = asdict(replace(gate, least_promise=least))
    return safetensors.numpy.save({name: np.ascontiguousarray(part, np.float32) for name, part in named.items()})


def _sample(source: Source) -> list[Document]:
    """Real news, or else Dutch, of which only the invented may teach."""
    documents = [one for one in source.documents if one.lang in LANGUAGES and (source.is_stream or one.lang == "nl")]
    random.Random(0).shuffle(documents)
    return documents[: np.searchsorted(np.cumsum([len(one.text) for one in documents]), _CHARACTERS)]


def _sentences(runtime: CpuRuntime, documents: list[Document], threshold: float) -> list[Sentence]:
    drafts = [draft_of(document, number) for number, document in enumerate(documents)]
    layout = Layout.of(drafts, runtime.tokenizer)
    sequences, ranges = layout.tokenize(runtime.tokenizer)
    edges = np.cumsum(list(map(len, sequences)))
    every, (words, tokens) = np.arange(edges[-1])[:, None] + [0, 1], spread(*ranges.T)
    outputs, states = runtime.outputs(sequences, every), runtime.openings(sequences, every).astype(np.float16)
    of_words = pool(outputs, words, tokens, len(ranges))
    eventness = np.zeros(len(every), np.float32)
    eventness[tokens] = softmax(of_words[:, heads.TAG], axis=1)[:, [heads.BEGIN, heads.INSIDE]].sum(axis=1)[words]
    found = layout.words["sentence"][find_mentions(layout, of_words, drafts, threshold).head]
    parts = (np.split(rows, edges[:-1]) for rows in (states, eventness, outputs[:, ESTIMATED]))
    return list(map(Sentence, *parts, np.bincount(found, minlength=len(sequences)).tolist()))


def _classifier(sentences: list[Sentence], threshold: float) -> list[np.ndarray]:
    """The first five parts of a `Gate`."""
    torch.manual_seed(0)
    states = torch.from_numpy(np.concatenate([one.states for one in sentences]))
    means = torch.from_numpy(np.stack([one.states.mean(axis=0, dtype=np.float32) for one in sentences]))
    owners = torch.repeat_interleave(torch.tensor([len(one.states) for one in sentences]))
    # A doubtful mention counts for less than a sure one, and a word that is nearly one counts a little.
    squared = torch.from_numpy(np.concatenate([one.eventness for one in sentences])) ** 2
    targets = squared / (squared + 2 * threshold**2)
    scale, centre = (part.repeat(2) for part in torch.std_mean(states[::20].float(), dim=0))
    hidden, output = nn.Linear(len(centre), _UNITS), nn.Linear(_UNITS, 1)
    batches = [rows for _ in range(_EPOCHS) for rows in torch.randperm(len(states)).split(_BATCH)]
    optimizer = torch.optim.AdamW([*hidden.parameters(), *output.parameters()], weight_decay=_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, _PACE, total_steps=len(batches))
    for rows in batches:
        inputs = torch.hstack([states[rows].float(), means[owners[rows]]]).sub_(centre).div_(scale)
        optimizer.zero_grad()
        nn.functional.binary_cross_entropy_with_logits(output(hidden(inputs).relu())[:, 0], targets[rows]).backward()
        optimizer.step()
        schedule.step()
    parts = *(hidden.weight / scale).T.chunk(2), hidden(-centre / scale), output.weight[0], output.bias
    return [part.detach().numpy() for part in parts]


def _stand_in(sentences: list[Sentence]) -> tuple[np.ndarray, np.ndarray]:
    """By least squares."""
    states = np.concatenate([one.states for one in sentences]).astype(np.float32)
    outputs, centre = np.concatenate([one.outputs for one in sentences]), states.mean(axis=0, dtype=np.float64)
    states -= centre
    products = states.T @ states
    weights = np.linalg.solve(products + 1e-3 * products.diagonal().mean() * np.eye(len(centre)), states.T @ outputs)
    return weights, outputs.mean(axis=0, dtype=np.float64) - centre @ weights


def main(news: Path, folder: Path) -> None:
    sources = recipe.news_sources(news, None) + recipe.bundled_sources()
    chosen = [source for source in sources if not isinstance(source, StorySource)]
    (folder / GATE).write_bytes(fit_gate(ModelBundle.from_folder(folder), chosen))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    main(*map(Path, sys.argv[1:]))
