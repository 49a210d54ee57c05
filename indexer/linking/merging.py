"""Merge profiles from the surest pair down. Chains, streaming and reclustering all go through here."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from indexer.linking.evidence import Measured
from indexer.linking.profiles import combined
from indexer.ragged import ranks

# Given the profiles, the smaller and the larger of each pair, and each node's group: the chance of being one event.
Judge = Callable[[Measured, np.ndarray, np.ndarray, np.ndarray], np.ndarray]
# The nodes that stood for two groups when they were merged, and the chance that they were given.
LINK = np.dtype([("small", "i8"), ("large", "i8"), ("chance", "f4")])
_FIRST_BAR, _STEP = 0.9, 0.1
# A pair this unlikely is not judged again as its sides grow.
_DISMISSED = 0.03
# By a group's articles, how far it counts as large, and how far as small.
_LARGE = np.log([8, 48]), [0, 1]
_SMALL = np.log([8, 24]), [1, 0.2]
NO_PAIRS = np.zeros((0, 2), np.int64)


@dataclass(frozen=True)
class Threshold:
    """The chance that a merge must exceed. A large event gets so many small offers that it asks more of them."""

    least: float
    for_large_events: float = 0.0

    @classmethod
    def named(cls, name: str, thresholds: Mapping[str, float]) -> "Threshold":
        return cls(thresholds[name], thresholds["large"])

    def between(self, articles: np.ndarray) -> np.ndarray:
        """For rows of the articles that two groups have."""
        growth = np.interp(np.log(articles.max(axis=1)), *_LARGE) * np.interp(np.log(articles.min(axis=1)), *_SMALL)
        return (self.least + growth * max(self.for_large_events - self.least, 0)).astype(np.float32)


@dataclass(slots=True)
class Merged:
    """A group is named by one of its nodes, whose row of `profiles` is the group's."""

    groups: np.ndarray
    profiles: np.ndarray
    links: np.ndarray
    near_misses: np.ndarray  # between groups
    first_chances: np.ndarray  # the pairs that were not dismissed, as they stood before any merge

    def by_mention(self, links: np.ndarray) -> np.ndarray:
        """These links, between the mentions that stand for their nodes."""
        named = links.copy()
        for end in ("small", "large"):
            named[end] = self.profiles["mention"][links[end]]
        return named


def merge(
    profiles: np.ndarray,
    pairs: np.ndarray,
    judge: Judge,
    threshold: Threshold,
    *,
    known: int = 0,
    groups: np.ndarray | None = None,
    cannot_link: np.ndarray = NO_PAIRS,
) -> Merged:
    """Only groups that one of `pairs` connects can merge. The first `known` nodes are events, which stay apart.

    With `groups`, it goes on from where an earlier merge ended.
    """
    measured, count = Measured.of(profiles.copy()), len(profiles)
    groups, links, first = np.arange(count) if groups is None else groups, [np.zeros(0, LINK)], None
    edges, changed, bar = np.zeros(len(pairs), LINK), np.ones(count, bool), max(_FIRST_BAR, threshold.least)
    edges["small"], edges["large"] = pairs.T
    while True:
        sizes, forbidden = measured.profiles["mentions"], groups[cannot_link]
        edges = _between_groups(edges, groups, sizes, known, forbidden)
        due = np.flatnonzero(changed[edges["small"]] | changed[edges["large"]])
        edges["chance"][due] = judge(measured, edges["small"][due], edges["large"][due], groups)
        edges = edges[edges["chance"] > _DISMISSED]
        first = edges.copy() if first is None else first
        enough = edges[edges["chance"] > threshold.between(measured.profiles["articles"][ends(edges)])]
        if not len(enough):
            return Merged(groups, measured.profiles, np.concatenate(links), edges, first)
        while bar >= enough["chance"].max():
            bar = max(bar - _STEP, threshold.least)
        joins = _joins(enough[enough["chance"] > bar], sizes, known, forbidden)
        bar = max(bar - _STEP, threshold.least)
        links.append(joins)
        grown, target = np.unique(joins["large"], return_inverse=True)
        parts = measured.profiles.take(np.append(grown, joins["small"]))
        fresh = Measured.of(combined(parts, np.append(np.arange(len(grown)), target)))
        measured.profiles[grown], measured.totals[grown] = fresh.profiles, fresh.totals
        renamed, changed = np.arange(count), np.zeros(count, bool)
        renamed[joins["small"]], changed[grown] = joins["large"], True
        groups = renamed[groups]


def ends(links: np.ndarray) -> np.ndarray:
    return np.stack([links["small"], links["large"]], axis=1)


def by_size(one: np.ndarray, other: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The smaller and the larger of each pair. Of equals, the earlier counts as larger."""
    is_smaller = (sizes[one] < sizes[other]) | ((sizes[one] == sizes[other]) & (one > other))
    return np.where(is_smaller, one, other), np.where(is_smaller, other, one)


def _between_groups(
    edges: np.ndarray, groups: np.ndarray, sizes: np.ndarray, known: int, forbidden: np.ndarray
) -> np.ndarray:
    """One edge for each pair of groups that may still merge."""
    small, large = by_size(groups[edges["small"]], groups[edges["large"]], sizes)
    keys, first = np.unique(small << 32 | large, return_index=True)
    edges = edges[first]
    edges["small"], edges["large"] = small, large = small[first], large[first]
    is_open = (small != large) & (np.maximum(small, large) >= known)
    if len(forbidden):
        barred = by_size(forbidden[:, 0], forbidden[:, 1], sizes)
        is_open &= ~np.isin(keys, barred[0] << 32 | barred[1])
    return edges[is_open]


def _joins(edges: np.ndarray, sizes: np.ndarray, known: int, forbidden: np.ndarray) -> np.ndarray:
    """The edges to merge along in one round: `small` is a group's best offer, and `large` stays where it is."""
    edges = edges[np.argsort(-edges["chance"], kind="stable")]
    flipped = edges["small"] < known
    edges["small"][flipped], edges["large"][flipped] = edges["large"][flipped], edges["small"][flipped]
    first = np.unique(ends(edges), return_index=True)[1]
    edges = edges[np.sort(first[first % 2 == 0] // 2)]
    edges = edges[~np.isin(edges["large"], edges["small"])]
    # A group at most doubles before it is judged again, or a vague mention would join all that it resembles.
    rank = ranks(edges["large"], edges["chance"])
    fits = ((rank + 1) * sizes[edges["small"]] <= sizes[edges["large"]]) & ~np.isin(edges["small"], forbidden)
    return edges[(rank == 0) | fits]
