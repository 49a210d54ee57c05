"""Records that could not be indexed."""

from datetime import datetime
from typing import Any

import pyarrow as pa

from storage.session import Session, Transaction

_REJECT = pa.schema({"origin": pa.string(), "position": pa.int64(), "reason": pa.string(), "raw": pa.string()})


def add_rejects(transaction: Transaction, rejects: list[dict[str, Any]]) -> None:
    """Reading a file again does not list its bad records twice."""
    if rejects:
        transaction.execute(
            "INSERT INTO _store.rejects SELECT *, ?"
            " FROM (FROM incoming EXCEPT SELECT origin, position, reason, raw FROM _store.rejects) ORDER BY ALL",
            [transaction.now],
            incoming=pa.Table.from_pylist(rejects, _REJECT),
        )


def count_kept_rejects(session: Session, holding: str = "") -> int:
    """Of those whose record is still kept, how many hold this string."""
    return session.value("SELECT count(*) FROM _store.rejects WHERE contains(raw, ?)", [holding])


def blank_rejects(transaction: Transaction, quotes: list[str], before: datetime | None) -> None:
    """Delete what is kept of the bad records that hold one of these strings, and that arrived before this time."""
    if quotes or before:
        transaction.execute(
            """
            UPDATE _store.rejects SET raw = NULL WHERE ($before::TIMESTAMPTZ IS NULL OR rejected < $before)
            AND (len($quotes) = 0 OR EXISTS (
                FROM unnest($quotes::VARCHAR[]) quoted(quote) WHERE contains(lower(raw), lower(quote))))
            """,
            {"quotes": quotes, "before": before},
        )
