"""Rows of the public views, fetched by id."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from storage.errors import NotFoundError
from storage.session import Ids, Session

MAX_ID = 2**63 - 1


def id_list(ids: Ids) -> str:
    """For `IN`. DuckDB pushes constants down through a view's groups, which it does not do for a joined table."""
    return f"({', '.join(str(int(one)) for one in ids if abs(int(one)) <= MAX_ID) or 0})"


def rows_by_id(session: Session, view: str, key: str, ids: Ids, columns: str = "*") -> pa.Table:
    """In the order of `ids`. With a list of constants, DuckDB would unpack every row between the first and the last."""
    rows = session.table(f"SELECT {columns} FROM {view} WHERE {key} IN (FROM wanted)", wanted=ids)
    return rows.take(pc.index_in(np.asarray(ids, np.int64), value_set=rows[key].combine_chunks()).drop_null())


def existing_event(session: Session, event_id: int) -> int:
    """The event that this id now stands for."""
    current = session.value("SELECT current_event(?::BIGINT)", [event_id]) if 0 < event_id <= MAX_ID else 0
    if current is None:
        raise NotFoundError(f"event {event_id} is gone: its mentions were edited away or forgotten")
    if not session.value(f"SELECT count(*) FROM _store.events WHERE event_id = {current}"):
        raise NotFoundError(f"there is no event {event_id}")
    return current


def existing_mentions(session: Session, mention_ids: Ids) -> list[dict[str, Any]]:
    """Stored rows, in the order given."""
    rows = {
        row["mention_id"]: row
        for row in session.rows(f"FROM _store.mentions WHERE mention_id IN {id_list(mention_ids)}")
    }
    if missing := [mention_id for mention_id in mention_ids if mention_id not in rows]:
        raise NotFoundError(f"there is no mention {missing[0]}: `corefeed show EVENT` lists an event's mentions")
    return [rows[mention_id] for mention_id in mention_ids]
