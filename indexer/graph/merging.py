"""Build events from the bottom up: each round joins the clusters that are each other's best match."""

from collections.abc import Callable

import numpy as np
from scipy.special import logit

from indexer.graph.edges import VIEWS, best_of_each, components
from indexer.linking.assignment import LINK

# Given the evidence for pairs of clusters, their labels and each mention's label: the chance of being one event.
Judge = Callable[[np.ndarray, np.ndarray, np.ndarray, np.ndarray], np.ndarray]
# Training sees few larger events, so the model is told no larger size.
_LARGEST = 16
_SAFE = 0.9
_PAIRS_AT_ONCE = 50_000
# Which way each column of the evidence may move the chance.
DIRECTIONS = [1, 1, 1, 1, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 0] + [1] * VIEWS
MEAN_SCORE, BEST_SCORE, MEAN_OVER_ALL_PAIRS, MEAN_WITH_PROPOSALS = 0, 2, 3, 15


def merge(
    articles: np.ndarray,
    edges: np.ndarray,
    judge: Judge,
    threshold: float,
    must_link: np.ndarray,
    cannot_link: np.ndarray,
) -> np.ndarray:
    """A cluster label for each mention, given each one's article."""
    size = len(articles)
    labels = renamed = components(size, *must_link.T)
    a, b, sums = edges["a"].astype(np.int64), edges["b"].astype(np.int64), _edge_values(edges, articles)
    # For each pair of clusters: its best score, and whether it has to be judged in this round.
    highest = np.stack([np.nan_to_num(edges["score"]), np.ones(len(edges), np.float32)], axis=1)
    # For each cluster: the count and the sum of the scores inside it.
    inside = np.zeros((2, size))
    while True:
        a, b = renamed[a], renamed[b]
        joined = a == b
        inside = np.array([np.bincount(renamed, row, size) for row in inside])
        inside += [np.bincount(a[joined], sums[joined, column], size) for column in (1, 2)]
        a, b, sums, highest = _combined(a, b, sums, highest)
        sizes = np.bincount(labels, minlength=size)
        chances = np.zeros(len(a), np.float32)
        pulls = np.bincount(np.concatenate([a, b]), np.tile(sums[:, 2] / _possible(a, b, sums, sizes), 2), size)
        open_pairs = np.flatnonzero(highest[:, 1])
        for start in range(0, len(open_pairs), _PAIRS_AT_ONCE):
            rows = open_pairs[start : start + _PAIRS_AT_ONCE]
            evidence = _evidence(a[rows], b[rows], sums[rows], highest[rows, 0], sizes, inside, pulls)
            chances[rows] = judge(evidence, a[rows], b[rows], labels)
        forbidden = np.sort(labels[cannot_link], axis=1)
        chances[np.isin(a << 32 | b, forbidden[:, 0] << 32 | forbidden[:, 1])] = 0
        chosen = _mutually_best(a, b, chances, threshold, np.unique(forbidden), sizes)
        if not len(chosen):
            return labels
        renamed = components(size, a[chosen], b[chosen])
        labels = renamed[labels]
        # A pair far below the threshold stays there until one of its clusters changes.
        changed = np.bincount(renamed)[renamed] > 1
        highest[:, 1] = changed[a] | changed[b] | (chances > threshold / 2)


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
            rescored,
            given * rescored,
            articles[edges["a"]] == articles[edges["b"]],
            *np.nan_to_num(edges["latent"]).T,
        ],
        axis=1,
        dtype=np.float32,
    )


def _combined(a: np.ndarray, b: np.ndarray, sums: np.ndarray, highest: np.ndarray) -> tuple[np.ndarray, ...]:
    """One row for each pair of different clusters."""
    keys = np.minimum(a, b) << 32 | np.maximum(a, b)
    order = np.argsort(keys, kind="stable")
    order = order[(a != b)[order]]
    opens = np.diff(keys[order], prepend=-1) != 0
    firsts, repeats, into = order[opens], order[~opens], np.cumsum(opens)[~opens] - 1
    all_sums, all_highest = sums.take(firsts, axis=0), highest.take(firsts, axis=0)
    np.add.at(all_sums, into, sums[repeats])
    np.maximum.at(all_highest, into, highest[repeats])
    return keys[firsts] >> 32, keys[firsts] & 0xFFFFFFFF, all_sums, all_highest


def _possible(a: np.ndarray, b: np.ndarray, sums: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """How many pairs between two clusters could have been known."""
    smaller, larger = np.minimum(sizes[a], sizes[b]), np.maximum(sizes[a], sizes[b])
    return np.maximum(smaller.clip(max=_LARGEST) * larger.clip(max=_LARGEST), sums[:, 0])


def _evidence(
    a: np.ndarray,
    b: np.ndarray,
    sums: np.ndarray,
    best: np.ndarray,
    sizes: np.ndarray,
    inside: np.ndarray,
    pulls: np.ndarray,
) -> np.ndarray:
    known, scored, score, log_odds, links, rescored, proposed_score, same_article, *latents = sums.T
    smaller, larger = (
        np.minimum(sizes[a], sizes[b]).clip(max=_LARGEST),
        np.maximum(sizes[a], sizes[b]).clip(max=_LARGEST),
    )
    possible = _possible(a, b, sums, sizes)
    some = np.maximum(scored, 1)
    cohesion = [(inside[1, side] + 0.7) / (inside[0, side] + 1) for side in (a, b)]
    # What else either cluster could join: a vague mention fits many events, a telling one few.
    pull = score / possible
    others = [pulls[side] - pull for side in (a, b)]
    columns = [
        score / some,
        log_odds / some,
        best,
        pull,
        links / some,
        scored > 0,
        known / possible,
        np.log(known.clip(max=4 * _LARGEST)),
        scored / possible,
        same_article / known,
        np.log(smaller),
        np.log(larger),
        np.minimum(*cohesion),
        np.log1p(np.minimum(*others).clip(0, 10)),
        np.log1p(np.maximum(*others).clip(0, 10)),
        (score + proposed_score) / np.maximum(scored + rescored, 1),
        proposed_score / possible,
        rescored / possible,
        *(latent / known for latent in latents),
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
