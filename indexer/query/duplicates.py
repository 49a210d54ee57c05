"""The events that a person would most likely want to merge with one."""

from math import log
from typing import Any

import pyarrow as pa

from indexer.workspace import Workspace
from storage.duplicates import possible_duplicates
from storage.events import existing_event
from storage.rows import existing_row, rows_by_id
from storage.shared_titles import telling_words
from storage.tokenizer import jaccard, word_set


def likely_duplicates(workspace: Workspace, event_id: int, limit: int) -> pa.Table:
    with workspace.store.read() as session:
        event = existing_row(session, "event", existing_event(session, event_id))
        signs = possible_duplicates(session, event["event_id"])
        rows = rows_by_id(session, "events", "event_id", signs["event_id"].to_numpy())
    others = [row | sign for row, sign in zip(rows.to_pylist(), signs.to_pylist(), strict=True)]
    order = sorted(range(len(others)), key=lambda place: (-_likeness(event, others[place]), others[place]["event_id"]))
    return rows.take(pa.array(order[:limit], pa.int64()))


def _likeness(event: dict[str, Any], other: dict[str, Any]) -> float:
    """Only an order, not a chance. Of two that are alike, the larger is more worth merging."""
    titles = jaccard(*(telling_words(one["title"], one["participants"]) for one in (event, other)))
    names = jaccard(*(word_set(" ".join(one["participants"] + one["places"])) for one in (event, other)))
    other_day = bool(event["happened"] and other["happened"] and event["happened"] != other["happened"])
    return (
        other["pair_score"] + titles + 0.5 * (names + other["same_wording"] - other_day) + 0.1 * log(other["reports"])
    )
