"""Build events from the bottom up: each round joins the clusters that are each other's best match."""

from collections.abc import Callable

import numpy as np
from scipy.special import logit

from indexer.graph.edges import best_of_each, components
from indexer.linking.assignment import LINK

# Given the evidence for pairs of clusters, their labels and each mention's label: the chance of being one event.
Judge = Callable[[np.ndarray, np.ndarray, np.ndarray, np.ndarray], np.ndarray]
# Training sees few larger events, so the model is told no larger size.
_LARGEST = 16
_SAFE = 0.9
# Which way each column of the evidence may move the chance.
DIRECTIONS = [1, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 1, 1, 0]
MEAN_SCORE, MEAN_OVER_ALL_PAIRS, MEAN_WITH_PROPOSALS = 0, 3, 16


def merge(
    articles: np.ndarray,
    edges: np.ndarray,
    judge: Judge,
    threshold: float,
    must_link: np.ndarray,
    cannot_link: np.ndarray,
) -> np.ndarray:
    """A cluster label for each mention, given each one's article."""
    labels = components(len(articles), *must_link.T)
    sums = _edge_values(edges, articles)
    a, b, best = edges["a"].astype(np.int64), edges["b"].astype(np.int64), np.nan_to_num(edges["score"])
    inside = np.zeros((len(articles), 2))
    renamed = labels
    while True:
        a, b = renamed[a], renamed[b]
        joined = a == b
        inside = np.stack(
            [
                np.bincount(renamed, inside[:, column], len(articles))
                + np.bincount(a[joined], sums[joined, column + 1], len(articles))
                for column in range(2)
            ],
            axis=1,
        )
        a, b, sums, best = _combined(a[~joined], b[~joined], sums[~joined], best[~joined])
        sizes = np.bincount(labels, minlength=len(articles))
        chances = judge(_evidence(a, b, sums, best, sizes, inside), a, b, labels) if len(a) else np.zeros(0)
        forbidden = np.sort(labels[cannot_link], axis=1)
        chances[np.isin(a << 32 | b, forbidden[:, 0] << 32 | forbidden[:, 1])] = 0
        chosen = _mutually_best(a, b, chances, threshold, np.unique(forbidden), sizes)
        if not len(chosen):
            return labels
        renamed = components(len(articles), a[chosen], b[chosen])
        labels = renamed[labels]
        # A group of clusters with no hopeful pair left cannot change again, and need not be judged again.
        groups = components(len(articles), a, b)
        live = np.isin(groups[a], groups[a[chances > threshold]])
        a, b, sums, best = a[live], b[live], sums[live], best[live]


def _edge_values(edges: np.ndarray, articles: np.ndarray) -> np.ndarray:
    # Proposals are counted apart: they are picked in another way than stored pairs, so their scores mean less.
    scored, rescored = ~edges["proposed"], edges["proposed"] & ~np.isnan(edges["score"])
    given = np.nan_to_num(edges["score"])
    score = given * scored
    return np.stack(
        [
            np.ones_like(score),
            scored,
            score,
            scored * logit(score.clip(0.02, 0.98)),
            score >= LINK,
            np.nan_to_num(edges["latent"]),
            rescored,
            given * rescored,
            articles[edges["a"]] == articles[edges["b"]],
        ],
        axis=1,
        dtype=np.float32,
    )


def _combined(a: np.ndarray, b: np.ndarray, sums: np.ndarray, best: np.ndarray) -> tuple[np.ndarray, ...]:
    """One row for each pair of clusters."""
    keys = np.minimum(a, b) << 32 | np.maximum(a, b)
    order = np.argsort(keys, kind="stable")
    starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    first = keys[order[starts]]
    return (
        first >> 32,
        first & 0xFFFFFFFF,
        np.add.reduceat(sums[order], starts),
        np.maximum.reduceat(best[order], starts),
    )


def _evidence(
    a: np.ndarray, b: np.ndarray, sums: np.ndarray, best: np.ndarray, sizes: np.ndarray, inside: np.ndarray
) -> np.ndarray:
    known, scored, score, log_odds, links, latent, rescored, proposed_score, same_article = sums.T
    smaller, larger = (
        np.minimum(sizes[a], sizes[b]).clip(max=_LARGEST),
        np.maximum(sizes[a], sizes[b]).clip(max=_LARGEST),
    )
    possible = np.maximum(np.minimum(smaller * larger, _LARGEST * np.minimum(sizes[a], sizes[b])), known)
    some = np.maximum(scored, 1)
    cohesion = (inside[:, 1] + 0.7) / (inside[:, 0] + 1)
    # What else either cluster could join: a vague mention fits many events, a telling one few.
    pull = score / possible
    others = [np.bincount(np.concatenate([a, b]), np.tile(pull, 2), len(sizes))[side] - pull for side in (a, b)]
    columns = [
        score / some,
        log_odds / some,
        best,
        pull,
        links / some,
        scored > 0,
        known / possible,
        np.log(known.clip(max=4 * _LARGEST)),
        latent / known,
        scored / possible,
        same_article / known,
        np.log(smaller),
        np.log(larger),
        np.minimum(cohesion[a], cohesion[b]),
        np.log1p(np.minimum(*others).clip(0, 10)),
        np.log1p(np.maximum(*others).clip(0, 10)),
        (score + proposed_score) / np.maximum(scored + rescored, 1),
        proposed_score / possible,
        rescored / possible,
    ]
    return np.stack(columns, axis=1, dtype=np.float32)


def _mutually_best(
    a: np.ndarray, b: np.ndarray, chances: np.ndarray, threshold: float, constrained: np.ndarray, sizes: np.ndarray
) -> np.ndarray:
    hopeful = np.flatnonzero(chances > threshold)
    both_ends = np.repeat(hopeful, 2)
    ends = np.stack([a[hopeful], b[hopeful]], axis=1).ravel()
    best = best_of_each(ends, chances[both_ends], 1)
    favourite, cluster = both_ends[best], ends[best]
    mutual = np.bincount(favourite, minlength=len(a)) == 2
    # A lone mention that is sure of its match need not wait its turn, or a large event would take a round a mention.
    other = a[favourite] + b[favourite] - cluster
    sure = (
        (sizes[cluster] == 1)
        & (sizes[other] >= _LARGEST)
        & (chances[favourite] > _SAFE)
        & ~np.isin(cluster, constrained)
    )
    mutual[favourite[sure]] = True
    return np.flatnonzero(mutual)
