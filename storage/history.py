"""Trimming the logs of a rolling window: what happened before its oldest article arrived is let go."""

from datetime import datetime

import numpy as np

from storage.session import Ids, Session, Transaction


def trim_history(transaction: Transaction) -> None:
    if horizon := transaction.value("SELECT min(updated) FROM _store.articles"):
        for trim in (_trim_changes, _trim_memberships, _trim_stories_and_alerts, _trim_logs):
            trim(transaction, horizon)


def delete_memberships(transaction: Transaction, mention_ids: Ids) -> None:
    transaction.delete("memberships", mention_ids, "mention_id")


def without_history(session: Session, mention_ids: np.ndarray) -> np.ndarray:
    """Those that left with the window. One that was edited away or forgotten still has its history."""
    if not len(mention_ids):
        return mention_ids
    query = "SELECT mention_id FROM _store.memberships WHERE mention_id IN (FROM asked)"
    return np.setdiff1d(mention_ids, session.column(query, asked=mention_ids))


def _trim_changes(transaction: Transaction, horizon: datetime) -> None:
    """An event that outlives the trimmed part keeps its `created` row, so a replay still gives the current events."""
    # The last row stays, so that a reader who starts afresh always ends up beyond the trimmed part.
    [last] = transaction.rows(
        "SELECT max(seq) AS seq, coalesce(max(event_id), 0) AS event_id FROM _store.changes"
        " WHERE seq > ? AND seq < ? AND changed < ?",
        [transaction.counter("trimmed_change"), transaction.counter("change"), horizon],
    )
    if last["seq"]:
        transaction.execute(
            """
            DELETE FROM _store.changes WHERE seq <= $1 AND (kind != 'created' OR event_id IN (
                SELECT event_id FROM _store.changes WHERE seq <= $1 AND kind IN ('merged', 'removed')))
            """,
            [last["seq"]],
        )
        transaction.set_counter("trimmed_change", last["seq"])
        transaction.set_counter("trimmed_event", max(last["event_id"], transaction.counter("trimmed_event")))
    # Up to this id, `current_event` needs no row to know that an event is gone.
    transaction.execute(
        "DELETE FROM _store.event_aliases WHERE target_id IS NULL AND alias_id <= ?",
        [transaction.counter("trimmed_event")],
    )


def _trim_memberships(transaction: Transaction, horizon: datetime) -> None:
    """Of mentions that were edited away or forgotten. A corrected one may have come back since."""
    ended = transaction.column(
        "SELECT mention_id FROM _store.memberships WHERE event_id IS NULL AND changed < ?", [horizon]
    )
    if len(ended):
        back = transaction.column(
            "SELECT mention_id FROM _store.mentions WHERE mention_id IN (FROM ended)", ended=ended
        )
        delete_memberships(transaction, np.setdiff1d(ended, back))


def _trim_stories_and_alerts(transaction: Transaction, horizon: datetime) -> None:
    """A watch keeps its last alert of a story that goes on, or it would tell of that story again."""
    transaction.execute(
        """
        DELETE FROM _store.alerts WHERE article_id NOT IN (SELECT article_id FROM _store.articles) AND alert_id NOT IN (
            SELECT max(alert_id) FROM alerts WHERE story_id IN (SELECT story_id FROM _store.story_members)
            GROUP BY watch_id, story_id)
        """
    )
    transaction.execute(
        "DELETE FROM _store.story_aliases WHERE target_id NOT IN (SELECT story_id FROM _store.story_members)"
    )


def _trim_logs(transaction: Transaction, horizon: datetime) -> None:
    """A reject that was forgotten is only a hash, which keeps the record out."""
    transaction.execute("DELETE FROM _store.rejects WHERE rejected < ? AND forgotten_raw IS NULL", [horizon])
    transaction.execute(
        """
        DELETE FROM _store.runs WHERE outcome != 'running' AND coalesce(ended, started) < ?
            AND run_id NOT IN (SELECT max(run_id) FROM _store.runs GROUP BY job, outcome)
        """,
        [horizon],
    )
