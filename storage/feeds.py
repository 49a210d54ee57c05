"""Subscriptions, and what is remembered of their entries."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

import pyarrow as pa

from storage.session import Session, Transaction

Row = dict[str, Any]


def insert_feeds(transaction: Transaction, feeds: Sequence[Row]) -> None:
    ids = transaction.new_ids("feed", len(feeds)).tolist()
    times = {"added": transaction.now, "next_poll": transaction.now}
    transaction.insert("feeds", [{"feed_id": id_, **feed, **times} for id_, feed in zip(ids, feeds, strict=True)])


def feed_ids_by_url(session: Session) -> dict[str, int]:
    return {row["url"]: row["feed_id"] for row in session.rows("SELECT url, feed_id FROM _store.feeds")}


def feed_exists(session: Session, feed_id: int) -> bool:
    return bool(session.value("SELECT count(*) FROM _store.feeds WHERE feed_id = ?", [feed_id]))


def feed_health(session: Session) -> pa.Table:
    return session.table("SELECT * FROM feeds ORDER BY feed_id")


def due_feeds(session: Session, now: datetime, busy: Sequence[int], limit: int) -> list[Row]:
    return session.rows(
        "SELECT * FROM _store.feeds WHERE next_poll <= ? AND feed_id NOT IN (FROM busy) ORDER BY next_poll LIMIT ?",
        [now, limit],
        busy=busy,
    )


def update_feed(transaction: Transaction, feed_id: int, changes: Mapping[str, Any]) -> None:
    assignments = ", ".join(f"{column} = ?" for column in changes)
    transaction.execute(f"UPDATE _store.feeds SET {assignments} WHERE feed_id = ?", [*changes.values(), feed_id])


def delete_feed(transaction: Transaction, feed_id: int) -> None:
    for table in ("feeds", "feed_items"):
        transaction.delete(table, [feed_id], "feed_id")


def feed_items(session: Session, feed_id: int) -> list[str]:
    return session.column("SELECT facts FROM _store.feed_items WHERE feed_id = ?", [feed_id]).tolist()


def replace_items(transaction: Transaction, feed_id: int, facts: Mapping[int, str], dropped: Sequence[int]) -> None:
    if facts or dropped:
        transaction.execute(
            "DELETE FROM _store.feed_items WHERE feed_id = ? AND number IN (FROM old)",
            [feed_id],
            old=[*facts, *dropped],
        )
        transaction.insert("feed_items", [{"feed_id": feed_id, "number": n, "facts": f} for n, f in facts.items()])
