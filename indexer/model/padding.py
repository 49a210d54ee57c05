"""Group token sequences of like length, so that little of the encoder's work goes to padding."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse

from indexer.ragged import spread

_WINDOW = 256


class Group(NamedTuple):
    sequences: np.ndarray  # their numbers
    token_ids: np.ndarray
    mask: np.ndarray
    wanted: np.ndarray  # places in the flattened group


def padded_groups(
    sequences: Sequence[np.ndarray], budget: int, *, pad: bool = True
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """The numbers, token ids and mask of each group of at most `budget` tokens, padding included.

    Without `pad`, only sequences of one length go together.
    """
    lengths = np.array([len(sequence) for sequence in sequences])
    order = np.argsort(-lengths, kind="stable")
    while len(order):
        longest = lengths[order[0]]
        fitting = order[: max(1, budget // longest)]
        numbers, order = np.split(order, [len(fitting) if pad else np.count_nonzero(lengths[fitting] == longest)])
        mask = np.arange(longest) < lengths[numbers, None]
        token_ids = np.zeros(mask.shape, np.int64)
        token_ids[mask] = np.concatenate([sequences[number] for number in numbers])
        yield numbers, token_ids, mask.astype(np.int64)


def run_in_groups(
    run: Callable[[Group], np.ndarray],
    token_ids: np.ndarray,
    lengths: list[int],
    ranges: np.ndarray,
    budget: int,
    *,
    pad: bool = True,
) -> np.ndarray:
    """The mean of the rows that `run` gives each range of tokens, of sequences laid end to end.

    A long sequence is read in windows. Means are taken group by group, while the rows are in the processor's cache.
    """
    ends = np.cumsum(lengths).tolist()
    edges = np.array([start for first, end in pairwise([0, *ends]) for start in range(first, end, _WINDOW)] + ends[-1:])
    windows = [token_ids[start:end] for start, end in pairwise(edges.tolist())]
    owners, tokens = spread(*ranges.T)
    shares = (1 / np.diff(ranges)[:, 0]).astype(np.float32)
    sequence, window = np.searchsorted(ends, edges, side="right"), np.searchsorted(edges, tokens, side="right") - 1
    by_window = np.split(np.argsort(window, kind="stable"), np.cumsum(np.bincount(window, minlength=len(windows))))
    means, is_begun = np.empty((0, 0), np.float32), np.zeros(len(ranges), bool)
    for numbers, grouped, mask in padded_groups(windows, budget, pad=pad):
        own = [by_window[number] for number in numbers]
        wanted = np.concatenate(own)
        if not len(wanted):
            continue
        starts = np.repeat(np.arange(len(numbers)) * mask.shape[1] - edges[numbers], list(map(len, own)))
        rows = run(Group(sequence[numbers], grouped, mask, starts + tokens[wanted]))
        order = np.argsort(owners[wanted], kind="stable")
        met, firsts = np.unique(owners[wanted[order]], return_index=True)
        sums = sparse.csr_array((shares[owners[wanted[order]]], order, np.append(firsts, len(order)))) @ rows
        if not len(means):
            means = np.empty((len(ranges), rows.shape[1]), np.float32)
        sums[is_begun[met]] += means[met[is_begun[met]]]  # ranges that reach into another window
        means[met], is_begun[met] = sums, True
    return means
