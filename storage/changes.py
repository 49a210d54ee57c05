"""Reading the log of changes to events."""

from typing import Any

import numpy as np
import pyarrow as pa

from storage.errors import TrimmedError
from storage.rows import id_list
from storage.session import Session


def changes_after(session: Session, seq: int, limit: int) -> list[dict[str, Any]]:
    """From 0, all that is left of a trimmed part comes on top of the limit, since no page can start within that."""
    trimmed = session.counter("trimmed_change")
    if 0 < seq < trimmed:
        raise TrimmedError(f"the changes up to {trimmed} are no longer kept: start afresh from 0")
    left = session.rows("FROM changes WHERE seq <= ? ORDER BY seq", [trimmed]) if seq < trimmed else []
    return left + session.rows("FROM changes WHERE seq > ? ORDER BY seq LIMIT ?", [max(seq, trimmed), limit])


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
