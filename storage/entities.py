"""The people, bodies and places that the whole index knows."""

from typing import Any

import pyarrow as pa

from storage.session import Session, Transaction

LOCATION = pa.struct(
    [
        *((name, pa.string()) for name in ("town", "region", "country")),
        ("latitude", "float64"),
        ("longitude", "float64"),
    ]
)
_ARGUMENTS = pa.schema(
    [
        *((name, pa.int64()) for name in ("mention_id", "start_char", "end_char")),
        *((name, pa.string()) for name in ("role", "name", "surname", "short")),
        ("location", LOCATION),
    ]
)


def save_arguments(transaction: Transaction, rows: list[dict[str, Any]]) -> None:
    transaction.insert("arguments", pa.Table.from_pylist(rows, _ARGUMENTS).sort_by("mention_id"))


def full_name_of(session: Session, name: str) -> tuple[str, list[str]]:
    """The participant that a name stands for, with its other names. An unknown name stands for itself."""
    known = session.table("FROM _store.short_names")
    full = session.value("SELECT min(name) FROM known WHERE lower(short) = lower(?)", [name], known=known) or name
    rows = session.rows("FROM known WHERE lower(name) = lower(?) ORDER BY short", [full], known=known)
    return (rows[0]["name"] if rows else full), [row["short"] for row in rows]
