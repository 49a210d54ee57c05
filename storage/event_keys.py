"""The keys by which the linker finds events, and the queue of events whose keys are out of date."""

import numpy as np
import pyarrow as pa

from storage.session import Ids, Session, Transaction
from storage.tables import empty_table


def save_keys(transaction: Transaction, event_ids: np.ndarray, keys: np.ndarray) -> None:
    """`keys` is an array of records. Call it before the `event` counter has passed the new events."""
    transaction.delete("event_keys", event_ids[event_ids <= transaction.counter("event")], "event_id")
    blobs = pa.Array.from_buffers(pa.binary(keys.itemsize), len(keys), [None, pa.py_buffer(keys.tobytes())])
    transaction.insert("event_keys", pa.table({"event_id": event_ids, "key": blobs.cast(pa.binary())}))


def mark_stale(transaction: Transaction, event_ids: np.ndarray) -> None:
    """Their keys go at once, since those may stem from an article that is being forgotten."""
    transaction.delete("event_keys", event_ids, "event_id")
    transaction.insert("stale_events", pa.table({"event_id": event_ids}))


def stale_events(session: Session) -> np.ndarray:
    return np.unique(session.column("FROM _store.stale_events"))


def clear_stale(transaction: Transaction) -> None:
    empty_table(transaction, "stale_events")


def sampled_members(session: Session, event_ids: Ids, limit: int) -> pa.Table:
    """About `limit` mentions of each event, spread from its first to its last, each with the event's totals.

    Copies add nothing, so they count only in an event that has nothing else.
    """
    return session.table(
        f"""
        WITH members AS (
            SELECT event_id, mention_id, article_id, ordinal, duplicate_of IS NOT NULL AS is_copy
            FROM _store.mentions JOIN _store.articles USING (article_id) WHERE event_id IN (FROM chosen)
            QUALIFY is_copy = min(is_copy) OVER (PARTITION BY event_id)
        )
        SELECT event_id, mention_id, article_id, ordinal, count(*) OVER whole AS mentions,
               count(DISTINCT article_id) OVER whole AS articles
        FROM members WINDOW whole AS (PARTITION BY event_id), in_order AS (PARTITION BY event_id ORDER BY mention_id)
        QUALIFY (row_number() OVER in_order - 1) * {limit} % greatest(mentions - 1, 1) < {limit}
        ORDER BY event_id, mention_id
        """,
        chosen=event_ids,
    )
