"""What is remembered of forgotten articles: hashes alone."""

from typing import Any

import numpy as np
import pyarrow as pa

from storage.session import Ids, Session, Transaction

_KEYS = pa.schema(
    {"id_key": pa.int64(), "url_key": pa.int64(), "content_key": pa.int64(), "published": pa.timestamp("us", "UTC")}
)


def remember_forgotten(transaction: Transaction, article_ids: Ids, other_versions: list[dict[str, Any]]) -> None:
    transaction.execute(
        f"INSERT INTO _store.forgotten SELECT {', '.join(_KEYS.names)} FROM _store.revisions"
        " WHERE article_id IN (FROM doomed) UNION FROM waiting",
        doomed=article_ids,
        waiting=pa.Table.from_pylist(other_versions, _KEYS),
    )


def forgotten_among(session: Session, versions: list[dict[str, Any]]) -> set[int]:
    """The positions of those with a forgotten article's words or, if one `is_named`, its address, id and time."""
    offered = pa.Table.from_pylist(versions, _KEYS.append(pa.field("is_named", pa.bool_())))
    found = session.column(
        """
        SELECT position FROM offered SEMI JOIN _store.forgotten USING (content_key)
        UNION SELECT position FROM (FROM offered WHERE is_named) o SEMI JOIN _store.forgotten f
            ON o.id_key IS NOT DISTINCT FROM f.id_key AND o.url_key IS NOT DISTINCT FROM f.url_key
            AND o.published IS NOT DISTINCT FROM f.published
        """,
        offered=offered.append_column("position", pa.array(np.arange(len(versions)))),
    )
    return set(found.tolist())
