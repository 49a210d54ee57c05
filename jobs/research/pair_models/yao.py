"""The graph paper's adaptation of Yao and colleagues (2023): span similarity, with prominence, realis and sentiment."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from indexer.model.bundle import ModelBundle
from indexer.plugins import Passage
from jobs.evaluation.corpus import Document
from jobs.evaluation.measures import gold_attributes
from jobs.research.networks import Reader, shape_of
from jobs.research.pairs import balanced, for_mentions, gold_chains, training_pairs, training_topics
from jobs.research.recipe import Recipe, Trained
from jobs.research.sentences import narrowed, passages_of
from jobs.training.examples import UNLABELLED
from jobs.training.fine_tuning import fine_tune
from jobs.training.recipe import stories

ATTRIBUTES = {
    "prominence": ("background", "main"),
    "realis": ("certain", "uncertain"),
    "sentiment": ("neutral", "positive", "negative"),
}
_FILE = "plugin-yao.safetensors"
_HIDDEN, _FEATURE = 128, 16
_PAIRS_AT_ONCE = 8192


def _feed_forward(inputs: int, hidden: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(), nn.Linear(hidden, outputs))


class _Heads(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.fusion = _feed_forward(3 * width + 1, _HIDDEN, _HIDDEN)
        self.labellers = nn.ModuleList(_feed_forward(width, _HIDDEN, len(values)) for values in ATTRIBUTES.values())
        self.embeddings = nn.ModuleList(nn.Embedding(len(values), _FEATURE) for values in ATTRIBUTES.values())
        self.filters = nn.ModuleList(_feed_forward(2 * _FEATURE, _FEATURE, _FEATURE) for _ in ATTRIBUTES)
        self.decision = _feed_forward(_HIDDEN + len(ATTRIBUTES) * _FEATURE, _HIDDEN, 1)

    def labels(self, spans: torch.Tensor) -> list[torch.Tensor]:
        return [labeller(spans) for labeller in self.labellers]

    def forward(self, spans: torch.Tensor, a: np.ndarray, b: np.ndarray) -> torch.Tensor:
        first, second = spans[a], spans[b]
        cosine = nn.functional.cosine_similarity(first, second)[:, None]
        parts = [self.fusion(torch.cat([first, second, cosine, first * second], dim=1))]
        for logits, embedding, sieve in zip(self.labels(spans), self.embeddings, self.filters, strict=True):
            feature = embedding(logits.argmax(dim=1))
            parts.append(sieve(torch.cat([feature[a], feature[b]], dim=1)))
        return self.decision(torch.cat(parts, dim=1))[:, 0]


class Yao:
    def __init__(self, settings: dict[str, Any], bundle: ModelBundle, device: str) -> None:
        self._network = Reader(settings["encoder"], _Heads, device, bundle.files[_FILE])
        self._context = settings["context"]

    @staticmethod
    def train(documents: list[Document], recipe: Recipe, work: Path) -> Trained:
        """A step reads a batch of one topic's mentions once, and learns from the pairs among them."""
        training_pairs(documents)  # refuses a corpus with nothing to learn from
        torch.manual_seed(0)
        network: Any = Reader(shape_of(recipe.encoder, recipe.layers), _Heads, recipe.device)
        chains = gold_chains(documents)
        # The bundled stories teach the attributes that the corpus does not label.
        teachers = stories("train") if (_attribute_labels(documents) == UNLABELLED).all(axis=0).any() else []
        passages = [narrowed(passage, recipe.context) for passage in passages_of(documents + teachers)]
        labels = torch.tensor(_attribute_labels(documents + teachers), device=recipe.device)

        def losses(own: np.ndarray) -> dict[str, torch.Tensor]:
            random = np.random.default_rng(own)
            taught = random.integers(len(chains), len(passages), recipe.batch // 4) if teachers else own[:0]
            rows = np.concatenate([own, taught])
            spans = network.spans([passages[row] for row in rows])
            a, b = np.triu_indices(len(own), 1)
            same = chains[own[a]] == chains[own[b]]
            chosen = balanced(same, random)
            logits = network.heads(spans, a[chosen], b[chosen])
            found = {
                "pair": nn.functional.binary_cross_entropy_with_logits(logits, torch.tensor(same[chosen]).to(logits))
            }
            for name, guess, wanted in zip(ATTRIBUTES, network.heads.labels(spans), labels[rows].T, strict=True):
                found[name] = nn.functional.cross_entropy(guess, wanted, reduction="sum") / len(rows)
            return found

        topics = for_mentions(training_topics(documents), documents)
        epochs = [_batches(topics, recipe, np.random.default_rng(epoch)) for epoch in range(recipe.epochs)]
        fine_tune(network, epochs, losses, work / "yao.pt", recipe.learning_rate)
        return network.packed(_FILE, context=recipe.context)

    @torch.inference_mode()
    def score(self, passages: list[Passage], a: np.ndarray, b: np.ndarray) -> np.ndarray:
        spans = self._network.spans([narrowed(passage, self._context) for passage in passages])
        scores = np.empty(len(a), np.float32)
        for start in range(0, len(a), _PAIRS_AT_ONCE):
            part = slice(start, start + _PAIRS_AT_ONCE)
            scores[part] = self._network.heads(spans, a[part], b[part]).sigmoid().cpu().numpy()
        return scores


def _attribute_labels(documents: list[Document]) -> np.ndarray:
    known = (gold_attributes(mention) for document in documents for mention in document.mentions)
    return np.array(
        [
            [values.index(one[name]) if name in one else UNLABELLED for name, values in ATTRIBUTES.items()]
            for one in known
        ]
    )


def _batches(topics: np.ndarray, recipe: Recipe, random: np.random.Generator) -> list[np.ndarray]:
    batches = []
    for topic in np.unique(topics):
        members = random.permutation(np.flatnonzero(topics == topic))
        batches += [rows for rows in np.array_split(members, -(-len(members) // recipe.batch)) if len(rows) > 1]
    most = recipe.examples and max(recipe.examples // recipe.batch, 1)
    return [batches[number] for number in random.permutation(len(batches))[:most]]
