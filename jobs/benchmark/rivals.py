"""What the product is compared with: bare forward passes of stock models, timed without loading or tokenising."""

from pathlib import Path
from typing import Any

import numpy as np

from indexer import Index
from indexer.encoding.layout import Layout
from indexer.model.bundle import ModelBundle
from jobs.benchmark.sample import read_drafts
from jobs.benchmark.timing import Seconds, stopwatch
from storage.cores import usable_cores

CROSS_ENCODER = "FacebookAI/roberta-base"
_BATCH = 32
_LONGEST = 512
_SEED = 0


def stock_baseline(articles: Path, share: float, device: str) -> tuple[Seconds, int]:
    """The unmodified encoder's time over the sentences that `ingest` reads, and their tokens."""
    sentences = [text for draft in read_drafts(articles, 0) for text in Layout.of([draft]).sentence_texts()]
    shape = ModelBundle.default().settings["encoder"]
    return _forward_passes(shape["base"], shape["revision"], sentences, share, device)


def cross_encoder_pair(index: Path, pairs: int, device: str) -> Seconds:
    """A cross-encoder's time for one pair: the sentences of two mentions of this index, drawn at random."""
    with Index(index) as opened:
        sentences = opened.sql("SELECT sentence FROM mentions ORDER BY mention_id")["sentence"]
    drawn = np.random.default_rng(_SEED).integers(len(sentences), size=(2, pairs))
    inputs = list(zip(*(sentences.take(side).to_pylist() for side in drawn), strict=True))
    return _forward_passes(CROSS_ENCODER, None, inputs, 1, device)[0] / pairs


def _forward_passes(
    name: str, revision: str | None, inputs: list[Any], share: float, device: str
) -> tuple[Seconds, int]:
    """In fp32 and in batches sorted by length. A share of the batches stands for all, by their padded tokens."""
    import torch

    from indexer.model.network import load_pretrained
    from indexer.model.padding import padded_groups

    torch.set_num_threads(usable_cores())
    model, tokenizer = load_pretrained(name, revision)
    model.to(device).eval()
    tokenizer.enable_truncation(_LONGEST)
    sequences = sorted((np.array(found.ids) for found in tokenizer.encode_batch(inputs)), key=len)
    batches = [
        next(padded_groups(sequences[start : start + _BATCH], _BATCH * _LONGEST))[1:]
        for start in range(0, len(sequences), _BATCH)
    ]
    # One batch from each stretch of lengths.
    random = np.random.default_rng(_SEED)
    stretches = np.array_split(np.arange(len(batches)), max(1, round(share * len(batches))))
    timed = [batches[random.choice(stretch)] for stretch in stretches]

    def forward(token_ids: np.ndarray, mask: np.ndarray) -> None:
        with torch.inference_mode():
            # Reading a value waits for a GPU to finish.
            model(torch.tensor(token_ids, device=device), torch.tensor(mask, device=device))[0][0, 0, 0].item()

    forward(*timed[0])
    with stopwatch() as seconds:
        for batch in timed:
            forward(*batch)
    padded, padded_timed = (sum(mask.size for _, mask in some) for some in (batches, timed))
    return seconds * padded / padded_timed, sum(map(len, sequences))
