"""The GPU's code path, run on the CPU."""

import numpy as np
import pytest

from indexer.batches import Draft
from indexer.encoding.encoder import encode
from indexer.model.bundle import ENCODER, ModelBundle
from indexer.model.runtime import CpuRuntime, TorchRuntime

BUNDLE = ModelBundle.default()
NETWORK = BUNDLE.settings["encoder"], BUNDLE.files[ENCODER]


@pytest.fixture(scope="module")
def runtime():
    return TorchRuntime(*NETWORK, "cpu")


@pytest.fixture
def sequences(runtime, sample_articles):
    return [np.array(runtime.tokenizer.encode(article["title"]).ids) for article in sample_articles[:16]]


def cramp(runtime, monkeypatch, most_tokens):
    import torch

    forward, refused = runtime._network.forward, []

    def cramped(embedded, mask):
        if mask.numel() > most_tokens:
            refused.append(mask.numel())
            raise torch.OutOfMemoryError
        return forward(embedded, mask)

    monkeypatch.setattr(runtime._network, "forward", cramped)
    monkeypatch.setattr(runtime, "token_budget", runtime.token_budget)
    return refused


def test_torch_finds_the_mentions_that_the_int8_graph_finds(runtime, sample_articles):
    drafts = [Draft(number, row["title"], row["text"]) for number, row in enumerate(sample_articles[::6])]
    exact, quantised = (
        set(zip(*found.select(["article_id", "in_title", "start_char"]).to_pydict().values(), strict=True))
        for each in (runtime, CpuRuntime(*NETWORK))
        for found in [encode(drafts, each, BUNDLE.settings["thresholds"]).mentions]
    )
    assert len(exact & quantised) > 0.9 * len(exact | quantised) > 50


def test_a_batch_too_large_for_memory_is_halved_and_the_size_remembered(runtime, sequences, monkeypatch):
    expected = runtime.outputs(sequences)
    refused = cramp(runtime, monkeypatch, 100)
    np.testing.assert_allclose(runtime.outputs(sequences), expected, atol=1e-3)
    assert refused
    refused.clear()
    runtime.outputs(sequences)
    assert refused == []


def test_a_sentence_that_never_fits_raises(runtime, sequences, monkeypatch):
    import torch

    cramp(runtime, monkeypatch, 1)
    with pytest.raises(torch.OutOfMemoryError):
        runtime.outputs(sequences)
