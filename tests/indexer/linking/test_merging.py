from itertools import combinations

import numpy as np
import pytest

from indexer.graph.components import components
from indexer.linking.merging import Threshold, ends, merge
from tests.profiles import judge_by, partition, random_mentions

SIZE = 40
seeds = pytest.mark.parametrize("seed", range(12))


@pytest.fixture(scope="module")
def nodes():
    return random_mentions(0, SIZE)


def random_graph(seed, lowest=0.05):
    """Pairs with repeats and loops, and a symmetric matrix of chances that is NaN where there is no pair."""
    random = np.random.default_rng(seed)
    pairs, chances = random.integers(SIZE, size=(60, 2)), np.full((SIZE, SIZE), np.nan)
    chances[pairs.min(axis=1), pairs.max(axis=1)] = random.uniform(lowest, 1, len(pairs))
    return pairs, np.fmax(chances, chances.T)


def linkage(summary, chances):
    """Judges two groups by the chances between their nodes."""

    def judge(measured, small, large, groups):
        return [summary(chances[np.ix_(groups == a, groups == b)]) for a, b in zip(small, large, strict=True)]

    return judge


@seeds
def test_with_single_link_it_equals_merging_the_best_pair_again_and_again(nodes, seed):
    pairs, chances = random_graph(seed)
    found = [{node} for node in range(SIZE)]
    for a, b in sorted(pairs.tolist(), key=lambda pair: -chances[*pair]):
        if chances[a, b] > 0.65:
            found = [one for one in found if not one & {a, b}] + [set().union(*(one for one in found if one & {a, b}))]
    assert partition(merge(nodes, pairs, linkage(np.nanmax, chances), Threshold(0.65)).groups) == set(
        map(frozenset, found)
    )


@seeds
def test_it_ends_when_no_two_groups_pass_and_says_what_holds_each_together(nodes, seed):
    pairs, chances = random_graph(seed)
    given = nodes.tobytes()
    merged = merge(nodes, pairs, linkage(np.nanmean, chances), Threshold(0.5))
    left = {frozenset(pair) for pair in merged.groups[pairs].tolist() if pair[0] != pair[1]}
    assert set(map(frozenset, ends(merged.near_misses).tolist())) == left
    for a, b, chance in merged.near_misses.tolist():
        assert chance == pytest.approx(np.nanmean(chances[np.ix_(merged.groups == a, merged.groups == b)]))
    assert (merged.near_misses["chance"] <= 0.5).all() and merged.links["chance"].min() > 0.5

    heads, sizes = np.unique(merged.groups, return_counts=True)
    assert partition(components(SIZE, *ends(merged.links).T)) == partition(merged.groups)
    assert len(merged.links) == SIZE - len(heads)
    assert merged.profiles["mentions"][heads].tolist() == sizes.tolist()
    assert nodes.tobytes() == given


@seeds
def test_nodes_kept_apart_stay_apart_whatever_the_judge_says(nodes, seed):
    pairs, chances = random_graph(seed, lowest=0.9)
    apart = np.random.default_rng(seed).permutation(SIZE)[:16].reshape(-1, 2)
    groups = merge(nodes, pairs, linkage(np.nanmax, chances), Threshold(0.5), cannot_link=apart).groups
    barred = set(map(frozenset, groups[apart].tolist()))
    assert all(len(pair) == 2 for pair in barred)
    # Nothing else kept two groups apart.
    assert {frozenset(pair) for pair in groups[pairs].tolist() if pair[0] != pair[1]} <= barred


@seeds
def test_known_events_stay_apart_and_keep_their_names(nodes, seed):
    pairs, chances = random_graph(seed, lowest=0.9)
    groups = merge(nodes, pairs, linkage(np.nanmax, chances), Threshold(0.5), known=8).groups
    assert groups[:8].tolist() == list(range(8))
    assert all(a == b or max(a, b) < 8 for a, b in groups[pairs].tolist())


def test_a_vague_mention_goes_to_its_best_event_and_bridges_none(nodes):
    chances = np.array([[0, 0.04, 0.7], [0.04, 0, 0.75], [0.7, 0.75, 0]])
    groups = merge(
        nodes[:3], np.array(list(combinations(range(3), 2))), linkage(np.mean, chances), Threshold(0.5)
    ).groups
    assert partition(groups) == {frozenset({0}), frozenset({1, 2})}


def test_a_vague_mention_does_not_gather_all_that_it_resembles(nodes):
    chances = np.full((6, 6), 0.04)
    chances[0] = chances[:, 0] = 0.8
    spokes = np.array([(0, node) for node in range(1, 6)])
    assert len(merge(nodes[:6], spokes, linkage(np.mean, chances), Threshold(0.5)).links) == 1


def test_a_large_event_takes_few_rounds():
    rounds, judge = [], judge_by(np.zeros(2000))
    spokes = np.stack([np.zeros(1999, np.int64), np.arange(1, 2000)], axis=1)
    merged = merge(random_mentions(0, 2000), spokes, lambda *given: rounds.append(1) or judge(*given), Threshold(0.5))
    assert merged.profiles["mentions"][merged.groups].tolist() == [2000] * 2000
    assert len(rounds) < 20


@pytest.mark.parametrize("count", [0, 3])
def test_without_pairs_nothing_merges(nodes, count):
    merged = merge(nodes[:count], np.zeros((0, 2), np.int64), judge_by(np.zeros(SIZE)), Threshold(0.5))
    assert (merged.groups.tolist(), len(merged.links)) == (list(range(count)), 0)


@pytest.mark.parametrize(("articles", "chance", "joins"), [(3, 0.5, True), (500, 0.5, False), (500, 0.7, True)])
def test_a_widely_reported_event_asks_for_more(nodes, articles, chance, joins):
    pair = nodes[:2].copy()
    pair["mentions"][0] = pair["articles"][0] = articles
    merged = merge(pair, np.array([[0, 1]]), lambda _, small, *__: np.full(len(small), chance), Threshold(0.4, 0.65))
    assert len(merged.links) == joins


def test_two_widely_reported_pieces_need_less_than_a_single_report_does():
    single, piece = Threshold(0.4, 0.7).between(np.array([[500, 1], [500, 100]]))
    assert single == pytest.approx(0.7) and 0.4 < piece < 0.5
