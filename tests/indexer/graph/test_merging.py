import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from indexer.graph.edges import distinct, edges_of
from indexer.graph.merging import MEAN_SCORE, merge

NONE = np.zeros((0, 2), np.int64)


def by_mean(evidence, *_):
    return evidence[:, MEAN_SCORE].copy()


def random_edges(seed, size):
    rng = np.random.default_rng(seed)
    a, b = rng.integers(size, size=(2, 3 * size))
    return distinct(edges_of(a, b, rng.random(len(a)))[a != b])


def clusters(labels):
    return {frozenset(np.flatnonzero(labels == label).tolist()) for label in set(labels)}


def slow_average_link(size, edges):
    found = [{node} for node in range(size)]

    def mean(one, other):
        between = [s for a, b, s in edges[["a", "b", "score"]].tolist() if {a, b} & one and {a, b} & other]
        return np.mean(between) if between else 0

    while len(found) > 1:
        best, i, j = max((mean(one, other), i, j) for i, one in enumerate(found) for j, other in enumerate(found[:i]))
        if best <= 0.5:
            break
        found[j] |= found.pop(i)
    return set(map(frozenset, found))


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.integers(0, 10_000), st.integers(1, 12))
def test_rounds_agree_with_merging_one_pair_at_a_time(seed, size):
    edges = random_edges(seed, size)
    assert clusters(merge(np.arange(size), edges, by_mean, 0.5, NONE, NONE)) == slow_average_link(size, edges)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.integers(0, 10_000))
def test_corrections_hold_whatever_the_scores(seed):
    edges = random_edges(seed, 80)
    edges["score"] = 0.9 + edges["score"] / 10
    must, cannot = np.array([[0, 1], [2, 3]]), np.array([[1, 2], [4, 5], [0, 6]])
    labels = merge(np.arange(80), edges, by_mean, 0.5, must, cannot)
    assert (labels[must[:, 0]] == labels[must[:, 1]]).all()
    assert (labels[cannot[:, 0]] != labels[cannot[:, 1]]).all()


def test_a_large_event_takes_few_rounds():
    rounds = []
    spokes = np.arange(1, 2000)
    edges = edges_of(np.zeros_like(spokes), spokes, 0.95 - spokes * 1e-6)
    labels = merge(np.arange(2000), edges, lambda *given: rounds.append(1) or by_mean(*given), 0.5, NONE, NONE)
    assert len(set(labels)) == 1
    assert len(rounds) < 40
