"""Records that could not be indexed."""

from typing import Any

import pyarrow as pa

from storage.session import Session, Transaction

_REJECT = pa.schema({"origin": pa.string(), "position": pa.int64(), "reason": pa.string(), "raw": pa.string()})
_QUOTED = r"""(?s)\B['"].*['"]"""


def add_rejects(transaction: Transaction, rejects: list[dict[str, Any]]) -> None:
    """Reading a file again does not list its bad records twice, nor those that were forgotten."""
    if rejects:
        transaction.execute(
            """
            INSERT INTO _store.rejects BY NAME SELECT *, ? AS rejected
            FROM (FROM incoming EXCEPT SELECT origin, position, reason, raw FROM _store.rejects)
            ANTI JOIN (SELECT forgotten_raw FROM _store.rejects) ON forgotten_raw = md5(raw) ORDER BY ALL
            """,
            [transaction.now],
            incoming=pa.Table.from_pylist(rejects, _REJECT),
        )


def count_kept_rejects(session: Session, holding: str) -> int:
    """Of those whose record is still kept, how many hold this string."""
    return session.value("SELECT count(*) FROM _store.rejects WHERE contains(raw, ?)", [holding])


def kept_rejects(session: Session) -> list[dict[str, Any]]:
    """Those whose record is still kept."""
    return session.rows("SELECT raw, rejected FROM _store.rejects WHERE raw != ''")


def blank_rejects(transaction: Transaction, records: list[str]) -> None:
    """Delete what is kept of these records, also where the reason quotes it."""
    transaction.execute(
        """
        UPDATE _store.rejects SET forgotten_raw = md5(raw), raw = NULL, reason = regexp_replace(reason, ?, '…')
        WHERE raw IN (FROM doomed)
        """,
        [_QUOTED],
        doomed=pa.table({"raw": pa.array(records, pa.string())}),
    )
