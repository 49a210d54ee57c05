import numpy as np
import pytest

from indexer.stories.grouping import Rules, best_story, regroup


def groups(count, ties):
    a, b, scores = (np.array(column) for column in zip(*ties, strict=True))
    labels = regroup(count, a, b, scores, Rules())
    return sorted(np.flatnonzero(labels == label).tolist() for label in set(labels.tolist()))


def clique(members, score=0.9):
    return [(one, other, score) for one in members for other in members if one < other]


@pytest.mark.parametrize(("size", "round_ups"), [(1, 1), (2, 1), (3, 1), (10, 1), (2, 2), (3, 2), (10, 3)])
@pytest.mark.parametrize("across", [0.01, None])
def test_round_ups_never_join_two_stories(size, round_ups, across):
    left, right, bridges = range(size), range(size, 2 * size), range(2 * size, 2 * size + round_ups)
    ties = clique(left) + clique(right) + clique(bridges)
    ties += [(member, bridge, 0.99 if round_ups == 1 else 0.8) for member in (*left, *right) for bridge in bridges]
    ties += [(one, other, across) for one in left for other in right if across]
    for group in groups(2 * size + round_ups, ties):
        assert not (set(group) & set(left) and set(group) & set(right))


@pytest.mark.parametrize(("size", "round_ups"), [(1, 2), (2, 2), (2, 3), (3, 3)])
def test_round_ups_do_not_join_look_alikes_that_they_outnumber(size, round_ups):
    left, right, bridges = range(size), range(size, 2 * size), range(2 * size, 2 * size + round_ups)
    ties = clique(left, 0.6) + clique(right, 0.6) + clique(bridges, 0.99)
    ties += [(member, bridge, 0.95) for member in (*left, *right) for bridge in bridges]
    ties += [(one, other, 0.12) for one in left for other in right]
    found = groups(2 * size + round_ups, ties)
    assert [[one for one in group if one not in bridges] for group in found] == [[*left], [*right]]


def test_two_stories_stay_apart_when_each_has_taken_in_a_round_up():
    ties = [(0, 1, 0.99), (2, 3, 0.99), (0, 3, 0.9), (1, 2, 0.9), (1, 3, 0.9), (0, 2, 0.01)]
    assert groups(4, ties) == [[0, 1], [2, 3]]


def test_the_rules_come_from_a_model_and_an_older_one_has_none():
    assert Rules.of({"join": 0.9} | Rules(0.2, 1, 0.3).thresholds()) == Rules(0.2, 1, 0.3)
    assert Rules.of({"join": 0.9}) == Rules()


def test_a_follow_up_joins_through_the_articles_in_between():
    assert groups(3, [(0, 1, 0.9), (1, 2, 0.9), (0, 2, 0.2)]) == [[0, 1, 2]]


def test_a_large_story_holds_together_though_each_article_has_few_neighbours():
    ties = [(earlier, later, 0.8) for later in range(300) for earlier in range(max(0, later - 14), later)]
    assert len(groups(300, ties)) == 1


def test_a_new_article_joins_the_story_that_fits_best_as_a_whole():
    ties = {1: [(10, 99, 0.95), (11, 99, 0.02), (12, 99, 0.02)], 2: [(20, 99, 0.7), (21, 99, 0.7)]}
    assert best_story(ties, {1: 3, 2: 2}, Rules()) == 2
    assert best_story({1: ties[1]}, {1: 3}, Rules()) is best_story({}, {}, Rules()) is None


@pytest.mark.parametrize("seed", range(10))
def test_clear_stories_are_found_whatever_their_order(seed):
    random = np.random.default_rng(seed)
    stories = random.integers(0, 12, 60)
    ties = [
        (one, other, random.uniform(0.7, 1) if stories[one] == stories[other] else random.uniform(0, 0.2))
        for one, other, _ in clique(range(60))
    ]
    assert groups(60, ties) == sorted(np.flatnonzero(stories == story).tolist() for story in set(stories.tolist()))
