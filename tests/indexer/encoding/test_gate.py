from dataclasses import replace

import numpy as np
import pytest

from indexer.batches import Draft
from indexer.encoding.encoder import encode
from indexer.encoding.features import unpack
from indexer.model.bundle import ModelBundle
from indexer.model.gate import Gating

BUNDLE = ModelBundle.default()
NEWS = "A fire destroyed a warehouse in Dunmarrow on Tuesday."
MUSING = "It is hard to say what a good neighbour really is."
SHUT = replace(BUNDLE.gate, least_promise=np.ones(1))


def encoded(worker, drafts, gate):
    return encode(drafts, worker.runtime(), BUNDLE.thresholds["detect"], gate)


def test_a_musing_is_stopped_and_news_beside_it_is_read_as_if_alone(worker):
    runtime = worker.runtime()
    musing, news = (np.array(runtime.tokenizer.encode(text).ids)[:13] for text in (MUSING, NEWS))
    outputs = runtime.outputs(
        [musing, news, musing], np.arange(39)[:, None] + [0, 1], Gating(BUNDLE.gate, np.ones(3, bool))
    )
    estimates = BUNDLE.gate.estimates(runtime.openings([musing, news, musing], np.arange(39)[:, None] + [0, 1]))
    is_estimate = np.isclose(outputs, estimates, atol=1e-3).all(axis=1)
    assert is_estimate.tolist() == [True] * 13 + [False] * 13 + [True] * 13
    alone = runtime.outputs([news], np.arange(13)[:, None] + [0, 1])
    assert np.linalg.norm(outputs[13:26] - alone) < 0.1 * np.linalg.norm(alone)


def test_the_gate_costs_few_mentions_and_keeps_an_articles_meaning(worker, sample_articles):
    text = [" ".join(row["text"] for row in sample_articles[start::10] if row["lang"] == "en") for start in range(5)]
    drafts = [Draft(number, "", f"{own} {MUSING}", "en") for number, own in enumerate(text)]
    whole, gated = (encoded(worker, drafts, gate) for gate in (None, BUNDLE.gate))
    assert len(gated.mentions) > 0.97 * len(whole.mentions) > 50
    one, other = (unpack(each.features.articles["meaning"]) for each in (whole, gated))
    assert (one * other).sum(axis=1).min() > 0.9


@pytest.mark.parametrize(
    ("fields", "sentences"),
    [({"lang": "en"}, 3), ({"lang": "de"}, 5), ({"lang": "en", "kept": ((False, 2, 6),)}, 5)],
)
def test_leads_other_languages_and_articles_with_kept_mentions_are_read_in_full(worker, fields, sentences):
    mentions = encoded(worker, [Draft(1, "", " ".join([NEWS] * 5), **fields)], SHUT).mentions
    assert len(mentions["sentence_start"].unique()) == sentences
