"""Arithmetic on rows of which each belongs to an owner, such as the words of many mentions, without loops."""

import numpy as np
from scipy import sparse


def spread(starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every index in every range, after the number of its range."""
    lengths = ends - starts
    owners = np.repeat(np.arange(len(starts)), lengths)
    return owners, np.arange(len(owners)) + (starts - np.cumsum(lengths) + lengths)[owners]


def ranks(owners: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Each value's place among its owner's, from 0 for the highest. None is negative; equals keep their order."""
    # The bits of a positive float sort as the float does, and one key sorts several times as fast as two.
    order = np.argsort(owners.astype(np.int64) << 32 | ~values.astype(np.float32).view(np.uint32), kind="stable")
    ordered, places = owners[order], np.arange(len(order))
    found = np.empty(len(order), np.int64)
    found[order] = places - np.maximum.accumulate(places * (np.diff(ordered, prepend=-1) != 0))
    return found


def pool(
    values: np.ndarray, owners: np.ndarray, rows: np.ndarray, count: int, weights: np.ndarray | None = None
) -> np.ndarray:
    """For each of `count` owners, the weighted mean of its rows of `values`; zero where it has none."""
    weights = np.ones(len(rows)) if weights is None else weights
    shares = (weights / np.maximum(np.bincount(owners, weights, count)[owners], 1e-9)).astype(np.float32)
    return sparse.csr_array((shares, (owners, rows)), shape=(count, len(values))) @ values
