"""A person's must-link and cannot-link decisions, and the anchors that let them outlive edits and models."""

from typing import Any

import numpy as np
import pyarrow as pa

from storage.session import Ids, Session, Transaction


def add_constraints(transaction: Transaction, correction_id: int, pairs: np.ndarray, *, must_link: bool) -> None:
    """Record (n, 2) mention ids under one correction. Moving the mentions is up to the caller."""
    rows = {
        "correction_id": np.full(len(pairs), correction_id),
        "mention_a": pairs.min(axis=1),
        "mention_b": pairs.max(axis=1),
        "must_link": np.full(len(pairs), must_link),
    }
    transaction.insert("constraints", pa.table(rows))
    transaction.execute(
        """
        INSERT INTO _store.anchors
        SELECT mention_id, article_id, field = 'title', sentence, phrase, start_char - sentence_start FROM mentions
        WHERE mention_id IN (FROM named) AND sentence IS NOT NULL
          AND mention_id NOT IN (SELECT mention_id FROM _store.anchors)
        """,
        named=np.unique(pairs),
    )


def active_constraints(session: Session) -> pa.Table:
    """`correction_id, mention_a, mention_b, must_link, event_a, event_b` where both mentions exist."""
    return session.table(
        """
        SELECT c.*, a.event_id AS event_a, b.event_id AS event_b FROM _store.constraints c
        JOIN _store.mentions a ON a.mention_id = mention_a JOIN _store.mentions b ON b.mention_id = mention_b
        ORDER BY ALL
        """
    )


def anchors_of_articles(session: Session, article_ids: Ids) -> list[dict[str, Any]]:
    return session.rows("FROM _store.anchors WHERE article_id IN (FROM chosen)", chosen=article_ids)
