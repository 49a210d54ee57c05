"""The keys by which the linker finds events, and the queue of events whose keys are out of date."""

import numpy as np
import pyarrow as pa

from storage.large_events import thinned_members
from storage.session import Ids, Session, Transaction
from storage.tables import empty_table

# The counter that holds the last article whose events may have no key.
DORMANT_UNTIL = "dormant_until_article"


def save_keys(transaction: Transaction, event_ids: np.ndarray, keys: np.ndarray) -> None:
    """`keys` is an array of records. Call it before the `event` counter has passed the new events."""
    transaction.delete("event_keys", event_ids[event_ids <= transaction.counter("event")], "event_id")
    blobs = pa.Array.from_buffers(pa.binary(keys.itemsize), len(keys), [None, pa.py_buffer(keys.tobytes())])
    transaction.insert("event_keys", pa.table({"event_id": event_ids, "key": blobs.cast(pa.binary())}))


def drop_keys(transaction: Transaction, event_ids: np.ndarray, last_article_id: int) -> None:
    """Let these events lie dormant. No article after this one has reported them."""
    transaction.delete("event_keys", event_ids, "event_id")
    transaction.set_counter(DORMANT_UNTIL, max(transaction.counter(DORMANT_UNTIL), last_article_id))


def mark_stale(transaction: Transaction, event_ids: np.ndarray) -> None:
    """Their keys go at once, since those may stem from an article that is being forgotten."""
    transaction.delete("event_keys", event_ids, "event_id")
    transaction.insert("stale_events", pa.table({"event_id": event_ids}))


def stale_events(session: Session) -> np.ndarray:
    return np.unique(session.column("FROM _store.stale_events"))


def clear_stale(transaction: Transaction) -> None:
    empty_table(transaction, "stale_events")


def telling_members(session: Session, event_ids: Ids) -> pa.Table:
    """These events' mentions. Copies add nothing, so they count only in an event that has nothing else."""
    members = thinned_members(session, event_ids)
    events, articles = (members[name].to_numpy() for name in ("event_id", "article_id"))
    is_copy = np.isin(articles, session.column("SELECT article_id FROM _store.articles WHERE duplicate_of IS NOT NULL"))
    return members.filter(~(is_copy & np.isin(events, events[~is_copy])))
