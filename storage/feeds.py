"""Subscriptions, and what is remembered of their entries."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

import pyarrow as pa

from storage.session import Session, Transaction

Row = dict[str, Any]

_ITEMS = pa.schema([("feed_id", pa.int64()), ("number", pa.int64()), ("facts", pa.string())])
_STATE = (
    *("last_polled", "last_success", "last_article", "next_poll", "failures", "error", "page_error", "moved_to"),
    *("articles", "usual_gap_seconds", "etag", "last_modified", "digest"),
)


def insert_feeds(transaction: Transaction, feeds: Sequence[Row]) -> None:
    ids = transaction.new_ids("feed", len(feeds)).tolist()
    times = {"added": transaction.now, "next_poll": transaction.now}
    transaction.insert("feeds", [{"feed_id": id_, **feed, **times} for id_, feed in zip(ids, feeds, strict=True)])


def feed_ids_by_url(session: Session) -> dict[str, int]:
    return session.mapping("SELECT url, feed_id FROM _store.feeds")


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


def replace_items(transaction: Transaction, items: Sequence[tuple[int, int, str | None]]) -> None:
    """Each is `feed_id, number, facts`; without facts, the item is forgotten."""
    if items:
        rows = pa.table(list(map(list, zip(*items, strict=True))), schema=_ITEMS)
        transaction.execute(
            """
            DELETE FROM _store.feed_items old USING new WHERE old.feed_id = new.feed_id AND old.number = new.number
            """,
            new=rows,
        )
        transaction.insert("feed_items", rows.drop_null())


def save_states(transaction: Transaction, feeds: Sequence[Row]) -> set[int]:
    """Store what polling changes in these rows. Returns the ids of those that still exist."""
    assignments = ", ".join(f"{column} = polled.{column}" for column in _STATE)
    polled = pa.table({column: [feed[column] for feed in feeds] for column in ("feed_id", "title", *_STATE)})
    transaction.execute(
        f"""
        UPDATE _store.feeds f SET {assignments}, title = coalesce(f.title, polled.title::VARCHAR)
        FROM polled WHERE f.feed_id = polled.feed_id
        """,
        polled=polled,
    )
    return set(transaction.column("SELECT feed_id FROM _store.feeds").tolist())


def item_names(session: Session) -> pa.Table:
    """What the index knows each remembered entry by: its `external_id`, or else its `url`."""
    return session.table(
        "SELECT feed_id, number, facts->>'external_id' AS external_id, facts->>'url' AS url FROM _store.feed_items"
    )


def mark_items_forgotten(transaction: Transaction, items: pa.Table) -> None:
    """Their addresses go too, which often spell the headline. Fingerprints are enough to know them again."""
    transaction.execute(
        """
        UPDATE _store.feed_items i SET facts = json_merge_patch(facts, '{"forgotten": true, "url": null, "retries": 0}')
        FROM doomed WHERE i.feed_id = doomed.feed_id AND i.number = doomed.number
        """,
        doomed=items,
    )
