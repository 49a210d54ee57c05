"""Groups articles by the story model's scores. Groups are judged as wholes, so that no one article ties two."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import asdict, dataclass

import numpy as np

# An article of one group, an article of the other, and the chance that they follow one affair.
Tie = tuple[int, int, float]
# So many articles of a group may be round-ups or double headlines, if they are at most half of it.
_BRIDGES = 3
# An article is taken for a round-up if this share of the pairs among its close neighbours are strangers.
_CLOSE, _STRANGERS, _SHARE_OF_STRANGERS = 0.7, 0.15, 0.2


@dataclass(slots=True, frozen=True)
class Rules:
    """The defaults stand where nothing was tuned."""

    join: float = 0.35
    # Each article of the smaller group should have this many neighbours in the other; those it lacks count as 0.
    expected_ties: float = 2
    # What must be left of the support without the articles that give most of it: round-ups leave nothing.
    without_bridge: float = 0.1

    @classmethod
    def of(cls, thresholds: Mapping[str, float]) -> "Rules":
        return cls(*(thresholds.get(name, default) for name, default in cls().thresholds().items()))

    def thresholds(self) -> dict[str, float]:
        """As model.json names them."""
        return {f"story_{name}": value for name, value in asdict(self).items()}


def support(ties: list[Tie], size: int, other_size: int, rules: Rules) -> float:
    """How well two groups fit: the mean score between them, or 0 if a few articles account for it."""

    def mean(some: list[Tie], one: int, other: int) -> float:
        return sum(tie[2] for tie in some) / max(len(some), min(one * other, rules.expected_ties * min(one, other)))

    whole = mean(ties, size, other_size)
    if whole <= rules.join:
        return whole
    ours, theirs = _bridges(ties, 0, size), _bridges(ties, 1, other_size)
    rest = [tie for tie in ties if tie[0] not in ours and tie[1] not in theirs]
    return whole if mean(rest, size - len(ours), other_size - len(theirs)) >= rules.without_bridge else 0


def _bridges(ties: list[Tie], side: int, size: int) -> list[float]:
    """The articles of one side that give most of the support."""
    given: dict[float, float] = defaultdict(float)
    for tie in ties:
        given[tie[side]] += tie[2]
    return heapq.nlargest(min(size // 2, _BRIDGES), given, given.__getitem__)


def best_story(ties: Mapping[int, list[Tie]], sizes: Mapping[int, int], rules: Rules) -> int | None:
    """The story that a new article joins, given its ties from the articles of each."""
    fit, story_id = max(((support(ties[story], sizes[story], 1, rules), -story) for story in ties), default=(0, 0))
    return -story_id if fit > rules.join else None


def regroup(count: int, a: np.ndarray, b: np.ndarray, scores: np.ndarray, rules: Rules) -> np.ndarray:
    """A label for each of `count` articles. Each pair is given once.

    Round-ups wait until the stories stand. Then each joins one, as a new article would.
    """
    waits = _round_ups(count, a, b, scores)
    plain = ~waits[a] & ~waits[b]
    labels = _agglomerated(count, a[plain], b[plain], scores[plain], rules)
    ties: dict[int, dict[int, list[Tie]]] = defaultdict(lambda: defaultdict(list))
    for members, round_ups in ((a, b), (b, a)):
        chosen = waits[round_ups] & ~waits[members]
        for tie in zip(members[chosen].tolist(), round_ups[chosen].tolist(), scores[chosen].tolist(), strict=True):
            ties[tie[1]][int(labels[tie[0]])].append(tie)
    sizes = Counter(labels.tolist())
    for round_up, own in ties.items():
        if (story := best_story(own, sizes, rules)) is not None:
            labels[round_up] = story
    return labels


def _round_ups(count: int, a: np.ndarray, b: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Whether each article is close to others that are strangers to each other."""
    from scipy import sparse

    def graph(chosen: np.ndarray) -> sparse.csr_array:
        edges = sparse.csr_array((np.ones(chosen.sum(), np.int32), (a[chosen], b[chosen])), shape=(count, count))
        return edges + edges.T

    close = graph(scores > _CLOSE)
    apart, compared = ((close @ graph(chosen) * close).sum(axis=1) for chosen in (scores < _STRANGERS, scores >= 0))
    return apart > _SHARE_OF_STRANGERS * compared


def _agglomerated(count: int, a: np.ndarray, b: np.ndarray, scores: np.ndarray, rules: Rules) -> np.ndarray:
    """Joins the best-fitting groups first."""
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
