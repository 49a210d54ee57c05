"""The queue of articles that were acknowledged and are not yet indexed."""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from storage.session import Ids, Session, Transaction


def enqueue(transaction: Transaction, lane: int, names: Sequence[str | None], records: Sequence[str]) -> None:
    if records:
        rows = pa.table(
            {"seq": transaction.new_ids("inbox", len(records)), "name": pa.array(names, pa.string()), "record": records}
        )
        transaction.execute(
            "INSERT INTO _store.inbox SELECT seq, ?, ?, name, strlen(record), record FROM arrivals",
            [lane, transaction.now],
            arrivals=rows,
        )


def next_waiting(session: Session, articles: int, size: int, only: Ids | None, taken: Ids) -> pa.Table:
    """`seq, record` of the next articles, in the order of arrival.

    Earlier versions of them come along from any lane, so that an old version never lands on a new one.
    """
    chosen = session.column(
        """
        WITH waiting AS NOT MATERIALIZED (
            SELECT seq, lane, name, size FROM _store.inbox
            WHERE seq NOT IN (FROM taken) AND ($all OR seq IN (FROM wanted))
        ),
        first AS (FROM waiting ORDER BY lane, seq LIMIT $articles),
        fitting AS (
            SELECT seq, name FROM first WHERE lane = (SELECT min(lane) FROM first)
            QUALIFY sum(size) OVER (ORDER BY seq) - size < $size
        )
        SELECT seq FROM fitting
        UNION SELECT earlier.seq FROM waiting earlier JOIN fitting USING (name) WHERE earlier.seq < fitting.seq
        """,
        {"articles": articles, "size": size, "all": only is None},
        wanted=[] if only is None else only,
        taken=taken,
    )
    # The range spares a read of every waiting text.
    span = [int(min(chosen)), int(max(chosen))] if len(chosen) else [0, 0]
    return session.table(
        "SELECT seq, record FROM _store.inbox WHERE seq BETWEEN ? AND ? AND seq IN (FROM chosen) ORDER BY seq",
        span,
        chosen=chosen,
    )


def waiting_headers(session: Session) -> list[dict[str, Any]]:
    """What every waiting record is known by. `dated` is its publication time, or else that of its arrival."""
    return session.rows(
        """
        SELECT seq, part[1] AS id, part[2] AS url, part[3] AS source, part[4] AS source_url,
               coalesce(part[5]::TIMESTAMPTZ, received) AS dated, part[6] IS NOT NULL AS is_reject
        FROM (SELECT seq, received, json_extract_string(
                  record, ['$.id', '$.url', '$.source', '$.extra.source_url', '$.published', '$.reason']) AS part
              FROM _store.inbox)
        """
    )


def waiting_records(session: Session, seqs: Ids) -> list[str]:
    query = "SELECT record FROM _store.inbox WHERE seq IN (FROM chosen) ORDER BY seq"
    return session.column(query, chosen=seqs).tolist()


def dequeue(transaction: Transaction, seqs: Sequence[int]) -> None:
    transaction.delete("inbox", seqs, "seq")


def backlog(session: Session, up_to_lane: int = 127) -> dict[str, Any]:
    """How many articles wait, their bytes, and the age of the oldest."""
    return session.rows(
        """
        SELECT count(*) AS waiting, coalesce(sum(size), 0)::BIGINT AS bytes,
               coalesce(round(greatest(epoch(now() - min(received)), 0), 3), 0) AS lag_seconds
        FROM _store.inbox WHERE lane <= ?
        """,
        [up_to_lane],
    )[0]


def read_files(session: Session) -> dict[str, str]:
    return session.mapping("SELECT path, state FROM _store.watched_files")


def note_files(transaction: Transaction, states: dict[str, str | None]) -> None:
    """Record that these files were read. A state of None forgets a file."""
    transaction.execute("DELETE FROM _store.watched_files WHERE path IN (SELECT unnest(?))", [list(states)])
    transaction.insert("watched_files", [{"path": path, "state": state} for path, state in states.items() if state])
