"""Any hub encoder under a task's own heads."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import torch
import transformers
from tokenizers import Encoding
from torch import nn

from indexer.errors import CorefeedError, UsageError
from indexer.model.network import Network
from indexer.model.padding import padded_groups
from indexer.plugins import Passage
from jobs.research.recipe import Recipe, Trained
from jobs.training.fine_tuning import fine_tune

LONGEST = 128
Text = str | tuple[str, str]


def shape_of(encoder: str, layers: int | None) -> dict[str, Any]:
    """A hub encoder pinned to its present revision, or a folder by its full path."""
    base = str(Path(encoder).resolve()) if Path(encoder).is_dir() else encoder
    try:
        config = transformers.AutoConfig.from_pretrained(base)
    except (OSError, ValueError) as error:
        raise CorefeedError(f"Could not get the encoder {encoder}. ({str(error).splitlines()[0]})") from error
    if layers is not None and not 1 <= layers <= config.num_hidden_layers:
        raise UsageError(f"{encoder} has {config.num_hidden_layers} layers, so it cannot be cut to {layers}.")
    revision = getattr(config, "_commit_hash", None)
    return {"base": base, "revision": revision, "layers": layers or config.num_hidden_layers}


class Reader(Network):
    """`make_heads` is told the encoder's width."""

    def __init__(
        self, shape: dict[str, Any], make_heads: Callable[[int], Any], device: str, weights: bytes | None = None
    ) -> None:
        super().__init__(shape, width=1)
        self.shape, self.device = shape, device
        self.heads = make_heads(self.body.config.hidden_size)
        self.tokenizer.enable_truncation(LONGEST)
        if weights:
            self.load_state_dict(safetensors.torch.load(weights))
        self.to(device).eval()

    def first_tokens(self, texts: Sequence[Text]) -> torch.Tensor:
        """The state of [CLS] for each text or pair of texts."""
        encoded = self.tokenizer.encode_batch(list(texts))
        return self._pooled(encoded, [np.arange(len(one.ids)) == 0 for one in encoded])

    def spans(self, passages: Sequence[Passage]) -> torch.Tensor:
        """The mean state of each mention's tokens."""
        encoded = self.tokenizer.encode_batch([passage.sentence for passage in passages])
        inside = [
            np.array([start < passage.end and passage.start < end for start, end in one.offsets])
            for one, passage in zip(encoded, passages, strict=True)
        ]
        return self._pooled(encoded, inside)

    def _pooled(self, encoded: list[Encoding], chosen: list[np.ndarray]) -> torch.Tensor:
        pooled = torch.zeros(len(encoded), self.body.config.hidden_size, device=self.device)
        columns = [np.array(one.ids) for one in encoded], [np.array(one.type_ids) for one in encoded], chosen
        budget = 512 if self.device == "cpu" else 16_384
        for (numbers, ids, mask), (_, types, _), (_, weights, _) in zip(
            *(padded_groups(column, budget) for column in columns), strict=True
        ):
            given = {"attention_mask": torch.tensor(mask, device=self.device)}
            if getattr(self.body.config, "type_vocab_size", 0) > 1:
                given["token_type_ids"] = torch.tensor(types, device=self.device)
            states = self.body(inputs_embeds=self.table[torch.tensor(ids)].to(self.device), **given)[0]
            shares = torch.tensor(weights / weights.sum(axis=1, keepdims=True).clip(min=1)).to(states)
            pooled[numbers] = torch.einsum("bt,btw->bw", shares, states)
        return pooled

    def packed(self, file: str, **settings: Any) -> Trained:
        parameters = sum(parameter.numel() for parameter in self.parameters() if parameter.requires_grad)
        return Trained({"encoder": self.shape, **settings}, {file: self.weights()}, parameters)


class Classifier(Reader):
    """A softmax over [CLS]."""

    def __init__(self, shape: dict[str, Any], classes: int, device: str, weights: bytes | None = None) -> None:
        super().__init__(shape, lambda width: nn.Linear(width, classes), device, weights)

    @classmethod
    def fitted(
        cls, texts: Sequence[Text], labels: np.ndarray, classes: int, recipe: Recipe, work: Path
    ) -> "Classifier":
        torch.manual_seed(0)
        network = cls(shape_of(recipe.encoder, recipe.layers), classes, recipe.device)
        targets = torch.tensor(labels, dtype=torch.long, device=recipe.device)
        with torch.no_grad():
            # A short run has no steps to spare for learning that most pairs are negative.
            network.heads.bias.copy_((torch.bincount(targets, minlength=classes) + 1.0).log())

        def losses(rows: np.ndarray) -> dict[str, torch.Tensor]:
            logits = network.heads(network.first_tokens([texts[row] for row in rows]))
            return {"class": nn.functional.cross_entropy(logits, targets[rows])}

        fine_tune(network, shuffled_batches(len(texts), recipe), losses, work / "classifier.pt", recipe.learning_rate)
        return network

    @torch.inference_mode()
    def probabilities(self, texts: Sequence[Text]) -> np.ndarray:
        parts = [self.heads(self.first_tokens(texts[at : at + 4096])) for at in range(0, len(texts), 4096)]
        return torch.cat(parts).softmax(dim=1).cpu().numpy() if parts else np.zeros((0, len(self.heads.bias)))


def shuffled_batches(count: int, recipe: Recipe) -> list[list[np.ndarray]]:
    """For each epoch, the rows of each batch."""
    random = np.random.default_rng(0)
    epochs = [random.permutation(count)[: recipe.examples] for _ in range(recipe.epochs)]
    return [np.split(rows, range(recipe.batch, len(rows), recipe.batch)) for rows in epochs]


@lru_cache(maxsize=2)
def _untrained(encoder: str, device: str) -> Reader:
    return Reader(shape_of(encoder, None), lambda width: nn.Identity(), device)


@torch.inference_mode()
def span_vectors(phrases: Sequence[str], encoder: str, device: str) -> np.ndarray:
    """Each phrase read alone by an encoder as the hub has it: the mean of its tokens in the last layer."""
    place = {phrase: number for number, phrase in enumerate(dict.fromkeys(phrases))}
    vectors = _untrained(encoder, device).spans([Passage(0, phrase, 0, len(phrase)) for phrase in place])
    return vectors.cpu().numpy()[[place[phrase] for phrase in phrases]]


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-9)
