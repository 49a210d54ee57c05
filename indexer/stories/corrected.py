"""Holds a new grouping of articles to what people have decided about their stories."""

import numpy as np

from storage.story_corrections import StoryCorrection


def held_to(
    corrections: list[StoryCorrection], ids: np.ndarray, node: np.ndarray, stories: np.ndarray, labels: np.ndarray
) -> np.ndarray:
    """`labels` after each correction in turn. The arrays have a row for each article; `stories` is where it is now.

    `node` is the row of an article's original, which its copies follow.
    """
    labels = labels.astype(np.int64)
    for correction in corrections:
        moved, joined, left = (
            np.isin(node, node[np.isin(ids, side)]) for side in (correction.moved, correction.joined, correction.left)
        )
        if not moved.any():
            continue
        unused, home, old_home = labels.max() + 1, commonest(labels[joined]), commonest(labels[left & ~moved])
        if correction.merges:
            # Later articles come along with the bulk of their side, but a stray brings no other story with it.
            bulk = labels == commonest(labels[moved])
            labels[moved | joined | bulk] = unused if home is None else home
        elif home is None and commonest(labels[moved]) != old_home:
            labels[moved] = commonest(labels[moved])
        elif home is None or home == old_home:
            # The model would undo the move by joining the two stories.
            in_target = stories == commonest(stories[joined if joined.any() else moved])
            labels[moved | ((labels == old_home) & in_target & ~left)] = unused
        else:
            labels[moved] = home
    return labels


def commonest(values: np.ndarray) -> int | None:
    distinct, counts = np.unique(values, return_counts=True)
    return int(distinct[counts.argmax()]) if len(distinct) else None
