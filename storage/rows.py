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


def existing_row(session: Session, noun: str, wanted: int) -> dict[str, Any]:
    view = {"story": f"_store.stories_among([{id_list([wanted])}])", "watch": "watches"}.get(noun, f"{noun}s")
    if not (rows := session.rows(f"FROM {view} WHERE {noun}_id IN {id_list([wanted])}")):
        raise NotFoundError(f"there is no {noun} {wanted}")
    return rows[0]
