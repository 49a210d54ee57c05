"""Finding articles, and taking them or their text out of every table."""

from datetime import datetime
from typing import Any

import numpy as np
import pyarrow as pa

from storage.corrections import corrections_of_articles, derive_constraints, drop_titles
from storage.events import NO_EVENT, Moves, events_of_articles, record_moves
from storage.links import delete_links
from storage.outlets import Source
from storage.session import Ids, Session, Transaction
from storage.stories import mark_for_recluster
from storage.summaries import summarise
from storage.tables import TABLES
from storage.words import save_words


def revisions_with_keys(session: Session, keys: Ids) -> list[dict[str, Any]]:
    """Every revision of the articles that were ever known by one of these hashes.

    Of the thousands that may give one section page as their URL, only the latest come.
    """
    return session.rows(
        """
        FROM _store.revisions WHERE article_id IN (
            SELECT article_id FROM _store.revisions WHERE id_key IN (FROM keys)
            UNION ALL SELECT article_id FROM _store.revisions WHERE url_key IN (FROM keys)
                QUALIFY dense_rank() OVER (PARTITION BY url_key ORDER BY article_id DESC) <= 100
            UNION ALL SELECT article_id FROM _store.revisions WHERE content_key IN (FROM keys))
        ORDER BY article_id, revision
        """,
        keys=keys,
    )


def known_names(session: Session, article_ids: Ids) -> pa.Table:
    """`external_id, id_key, url_key` for each revision of these articles."""
    return session.table(
        "SELECT external_id, id_key, url_key FROM _store.articles JOIN _store.revisions USING (article_id)"
        " WHERE article_id IN (FROM chosen)",
        chosen=article_ids,
    )


def articles_named(session: Session, external_ids: tuple[str, str], url_key: int) -> list[int]:
    return session.column(
        "SELECT article_id FROM _store.articles WHERE external_id IN ($1, $2) OR url = $1"
        " UNION SELECT article_id FROM _store.revisions WHERE url_key = $3",
        [*external_ids, url_key],
    ).tolist()


def articles_meeting(
    session: Session, article_ids: Ids | None, source: Source | None, before: datetime | None
) -> np.ndarray:
    """Those that meet every condition that is not None."""
    return session.column(
        f"""
        SELECT article_id FROM _store.articles
        WHERE ($all OR article_id IN (FROM named)) AND {source.sql() if source else "true"}
          AND ($before::TIMESTAMPTZ IS NULL OR coalesce(dated, ingested) < $before)
        ORDER BY 1
        """,
        {"all": article_ids is None, "before": before},
        named=[] if article_ids is None else article_ids,
    )


def articles_with_text(session: Session) -> np.ndarray:
    return session.column("SELECT article_id FROM _store.articles WHERE text_status != 'forgotten'")


def unreadable_articles(session: Session) -> np.ndarray:
    """Those whose text is forgotten. Too little is left of them to judge their mentions again."""
    return session.column("SELECT article_id FROM _store.articles WHERE text_status = 'forgotten'")


def openings(session: Session, article_ids: Ids, characters: int) -> dict[int, str | None]:
    rows = session.by_article("articles", f"article_id, left(text, {characters}) AS text", article_ids)
    return {row["article_id"]: row["text"] for row in rows.to_pylist()}


def delete_content(transaction: Transaction, article_ids: Ids, mention_ids: Ids) -> None:
    """Delete the rows that the next revision of these articles would replace. Links may outlast a revision."""
    transaction.delete("articles", article_ids, "article_id")
    transaction.delete("words", article_ids, "article_id")
    for table in TABLES:
        if table.from_model and table.articles:
            transaction.delete(table.name, article_ids, table.articles[-1])
        elif table.from_model and not table.holds_links:
            transaction.delete(table.name, mention_ids, *table.mentions)


def follow_originals(transaction: Transaction, copies: list[int]) -> None:
    """An edit can turn an original into a copy. Its own copies then point at the same original."""
    transaction.execute(
        """
        UPDATE _store.articles copy SET duplicate_of = original.duplicate_of FROM _store.articles original
        WHERE copy.duplicate_of = original.article_id AND original.duplicate_of IS NOT NULL
        """
    )
    summarise(transaction, events_of_articles(transaction, copies))


def release_copies(transaction: Transaction, originals: Ids, copies: Ids) -> None:
    """Make the first of each original's named copies the original of the others."""
    transaction.execute(
        """
        UPDATE _store.articles a SET duplicate_of = nullif(successor, article_id)
        FROM (SELECT duplicate_of AS original, min(article_id) AS successor FROM _store.articles
              WHERE duplicate_of IN (FROM originals) AND article_id IN (FROM copies) GROUP BY ALL)
        WHERE a.duplicate_of = original AND article_id IN (FROM copies)
        """,
        originals=originals,
        copies=copies,
    )


def copies_of(transaction: Transaction, article_ids: Ids) -> np.ndarray:
    return transaction.column(
        "SELECT article_id FROM _store.articles WHERE duplicate_of IN (FROM originals)", originals=article_ids
    )


def delete_articles(transaction: Transaction, article_ids: Ids, cause: str = "forget") -> dict[str, int]:
    mentions = transaction.table(
        "SELECT mention_id, event_id FROM _store.mentions WHERE article_id IN (FROM doomed)", doomed=article_ids
    )
    mention_ids, event_ids = (column.to_numpy() for column in mentions.columns)
    anchored = transaction.column(
        "SELECT mention_id FROM _store.anchors WHERE article_id IN (FROM doomed)", doomed=article_ids
    )
    corrections = corrections_of_articles(transaction, article_ids)
    drop_titles(transaction, article_ids)
    if cause == "forget":  # a story does not come apart because its first articles grew old
        mark_for_recluster(transaction, article_ids)
    delete_links(transaction, mention_ids)
    for table in TABLES:
        transaction.delete(table.name, article_ids, *table.articles)
        transaction.delete(table.name, mention_ids, *table.mentions)
    transaction.delete("constraints", np.union1d(mention_ids, anchored), "mention_a", "mention_b")
    if len(corrections):  # they go on holding for the mentions that are left
        derive_constraints(transaction, corrections)
    copies = copies_of(transaction, article_ids)
    release_copies(transaction, article_ids, copies)
    changes = record_moves(transaction, Moves(mention_ids, event_ids, np.full_like(event_ids, NO_EVENT)), cause)
    summarise(transaction, events_of_articles(transaction, copies))
    return {"mentions": len(mention_ids), "events_removed": changes.get("removed", 0)}


def delete_text(transaction: Transaction, article_ids: Ids) -> None:
    """Delete the body and every string cut from it. Headlines, vectors, links and events stay."""
    in_text = transaction.column(
        "SELECT mention_id FROM _store.mentions WHERE article_id IN (FROM doomed) AND NOT in_title", doomed=article_ids
    )
    transaction.execute(
        "UPDATE _store.articles SET text = NULL, extra = NULL, spans = NULL, text_status = 'forgotten'"
        " WHERE article_id IN (FROM doomed)",
        doomed=article_ids,
    )
    transaction.delete("words", article_ids, "article_id")
    transaction.delete("passages", article_ids, "article_id")
    headlines = transaction.by_article("articles", "article_id, title", article_ids).to_pylist()
    save_words(transaction, ((row["article_id"], row["title"], None) for row in headlines))
    transaction.execute(
        "UPDATE _store.mentions SET phrase = NULL, naming = NULL WHERE mention_id IN (FROM doomed)", doomed=in_text
    )
    transaction.delete("arguments", in_text, "mention_id")
    transaction.execute(  # a place with no span was lent to a headline by the text
        "DELETE FROM _store.arguments WHERE end_char = 0"
        " AND mention_id IN (SELECT mention_id FROM _store.mentions WHERE article_id IN (FROM doomed))",
        doomed=article_ids,
    )
    drop_titles(transaction, article_ids)
    transaction.execute(
        "DELETE FROM _store.anchors WHERE article_id IN (FROM doomed) AND NOT in_title", doomed=article_ids
    )
    summarise(transaction, events_of_articles(transaction, article_ids))
