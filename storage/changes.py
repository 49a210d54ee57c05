"""Reading the log of changes to events."""

from typing import Any

import numpy as np
import pyarrow as pa

from storage.rows import id_list
from storage.session import Session


def changes_after(session: Session, seq: int, limit: int) -> list[dict[str, Any]]:
    return session.rows("FROM changes WHERE seq > ? ORDER BY seq LIMIT ?", [seq, limit])


def events_corrected_after(session: Session, seq: int) -> np.ndarray:
    return session.column(
        "SELECT unnest([event_id, coalesce(other_event_id, 0)]) FROM _store.changes WHERE seq > ? AND cause = 'user'",
        [seq],
    )


def event_history(session: Session, event_id: int, limit: int) -> pa.Table:
    """The creation, merges and splits of an event and of the events that it absorbed, newest first."""
    absorbed = session.column(f"SELECT alias_id FROM _store.event_aliases WHERE target_id = {event_id}")
    ids = id_list([event_id, *absorbed])
    return session.table(
        f"""
        FROM changes WHERE (event_id IN {ids} OR other_event_id IN {ids})
        AND (kind IN ('merged', 'split') OR (event_id = {event_id} AND kind = 'created'))
        ORDER BY seq DESC LIMIT {limit}
        """
    )
