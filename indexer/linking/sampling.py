"""The profile of an event, or of a part of one, made anew from a sample of its mentions."""

from collections.abc import Callable

import numpy as np

from indexer.linking.profiles import combined
from indexer.ragged import ranks

SAMPLED_MENTIONS = 48
# Given rows of some mentions: the profiles of those that have one, each named by its mention's id.
ProfilesAt = Callable[[np.ndarray], np.ndarray]


def sampled_profiles(
    mention_ids: np.ndarray, articles: np.ndarray, groups: np.ndarray, profiles_at: ProfilesAt
) -> tuple[np.ndarray, np.ndarray]:
    """The groups that have a profile, and the profiles. The arrays have a row for each mention, in order of id."""
    names, group, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    # Evenly spread, from a group's first mention to its last.
    steps = ranks(group, np.ones(len(group))) * SAMPLED_MENTIONS
    sample = profiles_at(np.flatnonzero(steps % np.maximum(sizes[group] - 1, 1) < SAMPLED_MENTIONS))
    known, owner = np.unique(group[np.searchsorted(mention_ids, sample["mention"])], return_inverse=True)
    profiles = combined(sample, owner)
    profiles["mentions"] = sizes[known]
    profiles["articles"] = np.bincount(np.unique(group << 32 | articles) >> 32)[known]
    return names[known], profiles
