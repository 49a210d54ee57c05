import json

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from jobs.evaluation.metrics import METRICS, score_labels
from tests.clusters import score_clusters


def test_agrees_with_the_reference_scorers(shared):
    cases = json.loads((shared / "data/scorer_cases.json").read_text())
    assert len(cases) == 33
    for case in cases:
        scores = score_clusters(case["key"], case["response"])
        for metric, expected in case["expected"].items():
            assert getattr(scores, metric) == pytest.approx(expected, abs=1e-4), (case["name"], metric)


@pytest.mark.parametrize("seed", range(30))
def test_sparse_alignment_equals_the_dense_one(seed):
    random = np.random.default_rng(seed)
    key, response = (random.integers(-1, random.integers(2, 40), 80) for _ in range(2))
    left, right = ([set(np.flatnonzero(side == n)) for n in np.unique(side[side >= 0])] for side in (key, response))
    similarity = np.array([[2 * len(a & b) / (len(a) + len(b)) for b in right] for a in left])
    best = similarity[linear_sum_assignment(similarity, maximize=True)].sum()
    scores, swapped = score_labels(key, response), score_labels(response, key)
    assert scores.ceaf_e[:2] == pytest.approx((best / len(left), best / len(right)))
    for metric in METRICS:
        assert getattr(scores, metric).recall == pytest.approx(getattr(swapped, metric).precision)


def test_without_singletons_drops_them_from_both_sides():
    key, response = [["a", "b"], ["c"], ["d"], ["e"]], [["a", "b"], ["c", "d"], ["e"]]
    assert score_clusters(key, response, singletons=False) == score_clusters([["a", "b"]], [["a", "b"], ["c", "d"]])


@pytest.mark.parametrize(("key", "response"), [([], []), ([["a"]], []), ([], [["a", "b"]])])
def test_an_empty_side_scores_nothing(key, response):
    assert score_clusters(key, response).conll == 0
