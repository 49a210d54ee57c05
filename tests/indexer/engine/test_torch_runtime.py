"""The GPU's code path, run on the CPU."""

import numpy as np
import pytest
from tokenizers import Tokenizer
from tokenizers.models import BPE

from indexer.batches import Draft
from indexer.encoding.encoder import encode
from indexer.errors import UsageError
from indexer.model.bundle import ENCODER, ModelBundle
from indexer.model.devices import local_device
from indexer.model.runtime import CpuRuntime, GpuRuntime, TorchRuntime

BUNDLE = ModelBundle.default()
NETWORK = BUNDLE.settings["encoder"], BUNDLE.files[ENCODER]


@pytest.fixture(scope="module")
def runtime():
    return TorchRuntime(*NETWORK, "cpu")


@pytest.fixture
def sequences(runtime, sample_articles):
    return [np.array(runtime.tokenizer.encode(article["title"]).ids) for article in sample_articles[:16]]


def every_token(sequences):
    return np.arange(sum(map(len, sequences)))[:, None] + [0, 1]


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
        for found in [encode(drafts, each, BUNDLE.thresholds["detect"]).mentions]
    )
    assert len(exact & quantised) > 0.9 * len(exact | quantised) > 50


def test_the_int8_graph_gives_any_tokens_the_rows_that_torch_gives_them(runtime, sequences):
    sequences = [*sequences, np.tile(sequences[0], 40)]  # the last is read in windows
    exact, quantised = runtime.outputs(sequences, every_token(sequences)), CpuRuntime(*NETWORK)
    for count in (1, 300):
        tokens = np.random.default_rng(count).integers(len(exact), size=count)
        errors = np.linalg.norm(quantised.outputs(sequences, tokens[:, None] + [0, 1]) - exact[tokens], axis=1)
        assert (errors < 0.15 * np.linalg.norm(exact[tokens], axis=1)).all()


def test_a_range_gets_the_mean_of_its_tokens_also_across_windows(runtime, sequences):
    sequences = [*sequences, np.tile(sequences[0], 60)]
    rows, chance = runtime.outputs(sequences, every_token(sequences)), np.random.default_rng(0)
    starts = chance.integers(len(rows) - 30, size=500)
    ranges = np.stack([starts, starts + chance.integers(1, 30, size=500)], axis=1)
    means = [rows[start:end].mean(axis=0) for start, end in ranges]
    np.testing.assert_allclose(runtime.outputs(sequences, ranges), means, atol=1e-3)


@pytest.mark.parametrize("kind", ["roberta", "distilbert"])
def test_other_kinds_of_encoder_give_on_the_cpu_what_torch_gives(kind, tmp_path, monkeypatch):
    import torch
    import transformers

    from indexer.model.export import export
    from indexer.model.network import Network

    sizes = {"hidden_size": 32, "num_attention_heads": 2, "intermediate_size": 32, "initializer_range": 0.2}
    body = transformers.AutoModel.from_config(
        transformers.AutoConfig.for_model(kind, vocab_size=50, num_hidden_layers=2, **sizes)
    )
    monkeypatch.setattr("indexer.model.network.load_pretrained", lambda *_, **__: (body, Tokenizer(BPE())))
    monkeypatch.setattr("indexer.model.runtime.exported", lambda *_: tmp_path)
    network, token_ids = Network(NETWORK[0]).eval(), torch.randint(3, 50, (4, 11))
    with torch.no_grad():
        exact = network(network.embed(token_ids), torch.ones_like(token_ids)).flatten(0, 1).numpy()
    export(network, tmp_path)
    found = CpuRuntime(*NETWORK).outputs(list(token_ids.numpy()), every_token(token_ids))
    assert np.linalg.norm(found - exact) < 0.05 * np.linalg.norm(exact)


def test_a_batch_too_large_for_memory_is_halved_and_the_size_remembered(runtime, sequences, monkeypatch):
    expected = runtime.outputs(sequences, every_token(sequences))
    refused = cramp(runtime, monkeypatch, 100)
    np.testing.assert_allclose(runtime.outputs(sequences, every_token(sequences)), expected, atol=1e-3)
    assert refused
    refused.clear()
    runtime.outputs(sequences, every_token(sequences))
    assert refused == []


def test_a_sentence_that_never_fits_raises(runtime, sequences, monkeypatch):
    import torch

    cramp(runtime, monkeypatch, 1)
    with pytest.raises(torch.OutOfMemoryError):
        runtime.outputs(sequences, every_token(sequences))


@pytest.fixture
def failing_card(monkeypatch):
    """It is listed, and no operation on it works."""

    def fail(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available for execution on the device")

    monkeypatch.setattr("shutil.which", lambda name: name)
    monkeypatch.setattr("torch.cuda.is_available", lambda: True)
    monkeypatch.setattr("torch.ones", fail)
    return fail


def test_a_card_is_used_only_if_an_operation_on_it_works(failing_card):
    assert local_device("auto") == "cpu"
    with pytest.raises(UsageError, match="no kernel image"):
        local_device("cuda")


def test_work_goes_on_with_the_cpu_when_the_card_is_lost(runtime, sequences, failing_card, monkeypatch, caplog):
    monkeypatch.setattr("indexer.model.runtime.TorchRuntime", lambda *_: runtime)
    monkeypatch.setattr(runtime, "run", failing_card)
    assert len(GpuRuntime(*NETWORK).outputs(sequences, every_token(sequences))) == sum(map(len, sequences))
    assert "GPU is lost" in caplog.text
