import numpy as np
import pytest

from indexer.stories.grouping import best_story, regroup


def groups(count, ties):
    a, b, scores = (np.array(column) for column in zip(*ties, strict=True))
    labels = regroup(count, a, b, scores)
    return sorted(np.flatnonzero(labels == label).tolist() for label in set(labels.tolist()))


def clique(members, score=0.9):
    return [(one, other, score) for one in members for other in members if one < other]


@pytest.mark.parametrize("size", [1, 2, 3, 10])
@pytest.mark.parametrize("across", [0.01, None])
def test_a_round_up_never_joins_two_stories(size, across):
    left, right, round_up = range(size), range(size, 2 * size), 2 * size
    ties = clique(left) + clique(right) + [(member, round_up, 0.99) for member in (*left, *right)]
    ties += [(one, other, across) for one in left for other in right if across]
    for group in groups(2 * size + 1, ties):
        assert not (set(group) & set(left) and set(group) & set(right))


def test_a_follow_up_joins_through_the_articles_in_between():
    assert groups(3, [(0, 1, 0.9), (1, 2, 0.9), (0, 2, 0.2)]) == [[0, 1, 2]]


def test_a_large_story_holds_together_though_each_article_has_few_neighbours():
    ties = [(earlier, later, 0.8) for later in range(300) for earlier in range(max(0, later - 14), later)]
    assert len(groups(300, ties)) == 1


def test_a_new_article_joins_the_story_that_fits_best_as_a_whole():
    ties = {1: [(10, 99, 0.95), (11, 99, 0.02), (12, 99, 0.02)], 2: [(20, 99, 0.7), (21, 99, 0.7)]}
    assert best_story(ties, {1: 3, 2: 2}) == 2
    assert best_story({1: ties[1]}, {1: 3}) is best_story({}, {}) is None


@pytest.mark.parametrize("seed", range(10))
def test_clear_stories_are_found_whatever_their_order(seed):
    random = np.random.default_rng(seed)
    stories = random.integers(0, 12, 60)
    ties = [
        (one, other, random.uniform(0.7, 1) if stories[one] == stories[other] else random.uniform(0, 0.2))
        for one, other, _ in clique(range(60))
    ]
    assert groups(60, ties) == sorted(np.flatnonzero(stories == story).tolist() for story in set(stories.tolist()))
