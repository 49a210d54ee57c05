"""The last word on must-link and cannot-link decisions."""

from collections import Counter

import numpy as np

from indexer.graph.components import components
from storage.corrections import active_constraints
from storage.events import Moves, move_mentions
from storage.session import Transaction


def enforce_corrections(transaction: Transaction) -> None:
    """Move the mentions that a broken constraint names, as when a corrected sentence returns to an article."""
    rules = active_constraints(transaction)
    ends, events = (
        np.column_stack([rules[f"{name}_{end}"].to_numpy() for end in "ab"]) for name in ("mention", "event")
    )
    must = rules["must_link"].to_numpy()
    if (must == (events[:, 0] == events[:, 1])).all():
        return
    mention_ids, first, rows = np.unique(ends.ravel(), return_index=True, return_inverse=True)
    rows, old = rows.reshape(-1, 2), events.ravel()[first]
    group = components(len(mention_ids), *rows[must].T)
    votes = Counter(zip(group.tolist(), old.tolist(), strict=True))
    # Later items win: the event that most of a group is in, and of equals the oldest.
    home = dict(sorted(votes, key=lambda vote: (votes[vote], -vote[1])))
    next_event_id = transaction.counter("event")
    for one, other in group[rows[~must]].tolist():
        if one != other and home[one] == home[other]:
            home[other] = next_event_id = next_event_id + 1
    new = np.array([home[label] for label in group.tolist()], np.int64)
    move_mentions(transaction, Moves(mention_ids, old, new), "user")
