import numpy as np
import pyarrow as pa
import pytest

from indexer.engine.worker import Worker
from indexer.linking import candidates
from indexer.linking.assignment import assign
from indexer.linking.evidence import KINDS, evidence
from indexer.linking.scoring import explain
from indexer.model.bundle import ModelBundle
from jobs.training.recipe import stories
from jobs.training.rehearsal import Rehearsal, encode_labelled

SETTINGS = {"join": 0.5, "unscored": 0.2}


@pytest.fixture(scope="module")
def worker():
    return Worker(ModelBundle.default(), "cpu")


@pytest.fixture(scope="module")
def rehearsal(worker):
    return Rehearsal(encode_labelled(worker, stories("dev")[:70]))


def test_candidates_are_earlier_distinct_and_bounded(rehearsal):
    assert (rehearsal.a < rehearsal.b).all()
    assert len(set(zip(rehearsal.a, rehearsal.b, strict=True))) == len(rehearsal.a)
    assert np.bincount(rehearsal.b).max() <= candidates.FROM_OTHER_ARTICLES + candidates.FROM_OWN_ARTICLE


def test_most_mentions_with_an_earlier_partner_get_one_as_a_candidate(rehearsal):
    has_partner = len(rehearsal.gold) - len(set(rehearsal.gold))
    assert len(set(rehearsal.b[rehearsal.same_event])) > 0.8 * has_partner


def test_evidence_is_the_same_both_ways(rehearsal):
    np.testing.assert_allclose(evidence(rehearsal.corpus, rehearsal.b, rehearsal.a)[1], rehearsal.evidence, atol=1e-5)


def test_more_evidence_for_a_link_never_lowers_its_score(worker, rehearsal):
    columns, inputs = evidence(rehearsal.corpus, rehearsal.a[:300], rehearsal.b[:300])
    before = worker.pair_model.logits(inputs)
    for number, (_, direction) in enumerate(columns):
        raised = inputs + direction * (np.arange(len(columns)) == number)
        assert (worker.pair_model.logits(raised) >= before - 1e-4).all()


def test_an_explanation_gives_the_score_that_linking_gave(worker, rehearsal):
    scores = worker.pair_model.probabilities(rehearsal.evidence)
    best = slice(scores.argmax(), scores.argmax() + 1)
    explained = explain(worker.pair_model, rehearsal.corpus, rehearsal.a[best], rehearsal.b[best])
    assert explained.score == pytest.approx(scores.max(), abs=1e-4)
    assert tuple(explained.evidence) == KINDS
    assert explained.evidence["trigger"] > 0


def assigned(settled, pairs):
    mentions = pa.table({"mention_id": list(settled), "event_id": pa.array(settled.values(), pa.int64())})
    columns = {"mention_a": "int64", "mention_b": "int64", "score": "float32", "event_a": "int64", "size_a": "int64"}
    table = pa.Table.from_pylist([dict(zip(columns, pair, strict=True)) for pair in pairs], pa.schema(columns))
    return assign(mentions, table, 100, SETTINGS)[0].tolist()


def test_one_high_score_does_not_outweigh_the_rest_of_an_event():
    assert assigned({10: None}, [(1, 10, 0.9, 7, 3), (2, 10, 0.1, 7, 3), (3, 10, 0.1, 7, 3)]) == [100]


def test_a_mention_joins_one_event_and_bridges_none():
    pairs = [(1, 10, 0.7, 7, 1), (2, 10, 0.9, 8, 1), (10, 11, 0.8, None, None)]
    assert assigned({10: None, 11: None, 12: None}, pairs) == [8, 8, 100]


def test_a_settled_mention_keeps_its_event():
    assert assigned({10: None, 4: 5}, [(1, 4, 0.99, 7, 1)]) == [100, 5]
    assert assigned({}, []) == []
