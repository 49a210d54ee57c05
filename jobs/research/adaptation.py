"""Go on pre-training an encoder on news, with masked words and sentence order, as was done for NewsBERTje."""

from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from torch import nn

from indexer.article import Article
from indexer.batches import Draft
from indexer.errors import CorefeedError
from jobs.research.networks import LONGEST, shape_of, shuffled_batches
from jobs.research.recipe import Recipe
from jobs.research.sentences import sentences_of
from jobs.training.fine_tuning import fine_tune

_MASKED_SHARE = 0.15


class _Pretraining(nn.Module):
    def __init__(self, shape: dict[str, Any]) -> None:
        super().__init__()
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        source = {"pretrained_model_name_or_path": shape["base"], "revision": shape["revision"]}
        try:
            self.body = transformers.AutoModelForMaskedLM.from_pretrained(
                shape["base"],
                revision=shape["revision"],
                num_hidden_layers=shape["layers"],
                dtype=torch.float32,
                use_kernels=False,
            )
            self.tokenizer = transformers.AutoTokenizer.from_pretrained(**source)
        except (OSError, ValueError) as error:
            raise CorefeedError(
                f"{shape['base']} cannot predict masked words. ({str(error).splitlines()[0]})"
            ) from None
        self.heads = nn.Linear(self.body.config.hidden_size, 2)

    def losses(self, pairs: list[tuple[str, str]], random: np.random.Generator) -> dict[str, torch.Tensor]:
        device = self.heads.weight.device
        swapped = random.random(len(pairs)) < 0.5
        first, second = zip(
            *(pair[:: -1 if swap else 1] for pair, swap in zip(pairs, swapped, strict=True)), strict=True
        )
        batch = self.tokenizer(
            list(first), list(second), padding=True, truncation=True, max_length=LONGEST, return_tensors="pt"
        )
        hidden = torch.tensor(np.stack([masked_words(encoding, random) for encoding in batch.encodings]))
        wanted = batch["input_ids"][hidden]
        # As in BERT: a tenth of the chosen tokens stay as they are, and a tenth become another.
        draw = torch.tensor(random.random(len(wanted)))
        others = torch.tensor(random.integers(len(self.tokenizer), size=len(wanted)))
        batch["input_ids"][hidden] = torch.where(
            draw < 0.8, self.tokenizer.mask_token_id, torch.where(draw < 0.9, others, wanted)
        )
        # Scoring the vocabulary costs more than all the layers, so only the hidden tokens reach that step.
        with self.body.get_output_embeddings().register_forward_pre_hook(lambda _, given: given[0][hidden]):
            output = self.body(**batch.to(device), output_hidden_states=True)
        order = self.heads(output.hidden_states[-1][:, 0])
        return {
            "words": nn.functional.cross_entropy(output.logits, wanted.to(device), reduction="sum")
            / max(len(wanted), 1),
            "order": nn.functional.cross_entropy(order, torch.tensor(swapped, dtype=torch.long, device=device)),
        }


def masked_words(encoding: Any, random: np.random.Generator) -> np.ndarray:
    """Which tokens to hide: all the pieces of a word, or none."""
    words = list(zip(encoding.sequence_ids, encoding.word_ids, strict=True))
    chosen = {word: word[1] is not None and random.random() < _MASKED_SHARE for word in dict.fromkeys(words)}
    return np.array([chosen[word] for word in words])


def adapt(articles: Iterable[Article], recipe: Recipe, out: Path, work: Path) -> int:
    """Write an encoder that any system takes as `--encoder OUT`. Returns its number of parameters."""
    pairs: list[tuple[str, str]] = []
    for article in articles:
        sentences = sentences_of(Draft(0, article.title or "", article.text or "", article.lang))
        pairs += pairwise(sentence.text for sentence in sentences)
    if not pairs:
        raise CorefeedError("Adapting an encoder needs articles of two or more sentences.")
    torch.manual_seed(0)
    network: Any = _Pretraining(shape_of(recipe.encoder, recipe.layers)).to(recipe.device)

    def losses(batch: tuple[int, np.ndarray]) -> dict[str, torch.Tensor]:
        epoch, rows = batch
        return network.losses([pairs[row] for row in rows], np.random.default_rng([epoch, *rows]))

    epochs = [[(epoch, rows) for rows in batches] for epoch, batches in enumerate(shuffled_batches(len(pairs), recipe))]
    fine_tune(network, epochs, losses, work / "adaptation.pt", recipe.learning_rate)
    network.body.save_pretrained(out)
    network.tokenizer.save_pretrained(out)
    return sum(parameter.numel() for parameter in network.body.parameters())
