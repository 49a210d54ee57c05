"""Group token sequences of like length, so that little of the encoder's work goes to padding."""

from collections.abc import Iterator, Sequence

import numpy as np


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
