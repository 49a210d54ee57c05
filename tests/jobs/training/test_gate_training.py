import numpy as np
import safetensors.numpy

from indexer.model.bundle import ENCODER, ModelBundle
from indexer.model.gate import Gate
from indexer.model.runtime import CpuRuntime
from jobs.training import recipe, train_gate
from jobs.training.sources import Source


def test_a_fitted_gate_expects_more_of_news_than_of_a_musing(monkeypatch):
    monkeypatch.setattr(train_gate, "_CHARACTERS", 15_000)
    bundle = ModelBundle.default()
    weights = train_gate.fit_gate(bundle, [Source("stories", recipe.stories("dev"), is_stream=True)])
    gate = Gate(**safetensors.numpy.load(weights))
    runtime = CpuRuntime(bundle.settings["encoder"], bundle.files[ENCODER])

    def promise(text):
        token_ids = np.array(runtime.tokenizer.encode(text).ids)
        return gate.promise(runtime.openings([token_ids], np.arange(len(token_ids))[:, None] + [0, 1])[None])[0]

    news = promise("Police arrested two men after the explosion killed a guard.")
    assert news > 2 * max(promise("It is hard to say what a good neighbour really is."), gate.least_promise[0])
