"""Groups articles by the story model's scores. Groups are judged as wholes, so that no one article ties two."""

import heapq
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

# An article of one group, an article of the other, and the chance that they follow one affair.
Tie = tuple[int, int, float]


@dataclass(slots=True, frozen=True)
class Rules:
    join: float = 0.33
    # Each article of the smaller group should have this many neighbours in the other; those it lacks count as 0.
    expected_ties: int = 3
    # What must be left of the support without the article that gives most of it: a round-up leaves nothing.
    without_bridge: float = 0.12


RULES = Rules()


def support(ties: list[Tie], size: int, other_size: int, rules: Rules = RULES) -> float:
    """How well two groups fit: the mean score between them, or 0 if one article accounts for it."""

    def mean(total: float, count: int, one: int, other: int) -> float:
        return total / max(count, min(one * other, rules.expected_ties * min(one, other)))

    total = sum(tie[2] for tie in ties)
    whole = mean(total, len(ties), size, other_size)
    if whole <= rules.join:
        return whole
    for side, (own, other) in enumerate(((size, other_size), (other_size, size))):
        if own > 1:
            given: dict[float, list[float]] = defaultdict(list)
            for tie in ties:
                given[tie[side]].append(tie[2])
            most = max(given.values(), key=sum)
            if mean(total - sum(most), len(ties) - len(most), own - 1, other) < rules.without_bridge:
                return 0
    return whole


def best_story(ties: Mapping[int, list[Tie]], sizes: Mapping[int, int], rules: Rules = RULES) -> int | None:
    """The story that a new article joins, given its ties from the articles of each."""
    fit, story_id = max(((support(ties[story], sizes[story], 1, rules), -story) for story in ties), default=(0, 0))
    return -story_id if fit > rules.join else None


def regroup(count: int, a: np.ndarray, b: np.ndarray, scores: np.ndarray, rules: Rules = RULES) -> np.ndarray:
    """A label for each of `count` articles, by joining the best-fitting groups first. Each pair is given once."""
    from indexer.graph.components import components

    strong = scores > rules.join
    reach = components(count, a[strong], b[strong])
    matters = (reach[a] == reach[b]) & (a != b)
    # Both directions are kept, so that a group's own articles always come first in its ties.
    ties: dict[int, dict[int, list[Tie]]] = defaultdict(dict)
    queue: list[tuple[float, int, int, int, int]] = []
    for one, other, chance in zip(a[matters].tolist(), b[matters].tolist(), scores[matters].tolist(), strict=True):
        ties[one][other], ties[other][one] = [(one, other, chance)], [(other, one, chance)]
        if chance > rules.join:
            queue.append((-chance, one, other, 1, 1))
    heapq.heapify(queue)
    sizes, parents = [1] * count, np.arange(count)
    while queue:
        _, kept, gone, *sizes_then = heapq.heappop(queue)
        if sizes_then != [sizes[kept], sizes[gone]]:
            continue
        if sizes[kept] < sizes[gone]:
            kept, gone = gone, kept
        sizes[kept], sizes[gone], parents[gone] = sizes[kept] + sizes[gone], 0, kept
        del ties[kept][gone], ties[gone][kept]
        for other, moved in ties.pop(gone).items():
            ties[kept].setdefault(other, []).extend(moved)
            ties[other].setdefault(kept, []).extend(ties[other].pop(gone))
        for other, between in ties[kept].items():
            if (fit := support(between, sizes[kept], sizes[other], rules)) > rules.join:
                heapq.heappush(queue, (-fit, kept, other, sizes[kept], sizes[other]))
    return components(count, np.arange(count), parents)
