"""Taking articles, or their text, out of every table."""

from datetime import datetime

import numpy as np

from storage.corrections import forget_corrected
from storage.encodings import delete_encodings
from storage.events import NO_EVENT, Moves, events_of_articles, record_moves
from storage.session import Ids, Transaction
from storage.stories import remove_members
from storage.summaries import summarise
from storage.words import save_words


def delete_links(transaction: Transaction, mention_ids: Ids) -> None:
    for table in ("pairs", "rereadings", "graph_links"):
        transaction.delete(table, mention_ids, "mention_a", "mention_b")


def delete_content(transaction: Transaction, article_ids: Ids, mention_ids: Ids) -> None:
    """Delete the rows that the next revision of these articles would replace."""
    transaction.delete("articles", article_ids, "article_id")
    transaction.delete("words", article_ids, "article_id")
    transaction.delete("mentions", article_ids, "article_id")
    transaction.delete("arguments", mention_ids, "mention_id")
    transaction.delete("neighbours", article_ids, "article_b")
    delete_encodings(transaction, article_ids)


def release_copies(transaction: Transaction, originals: Ids, copies: Ids) -> None:
    """Make the first of each original's named copies the original of the others."""
    transaction.execute(
        """
        UPDATE _store.articles a SET duplicate_of = nullif(heir, article_id)
        FROM (SELECT duplicate_of AS original, min(article_id) AS heir FROM _store.articles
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


def delete_articles(transaction: Transaction, article_ids: Ids) -> dict[str, int]:
    mentions = transaction.table(
        "SELECT mention_id, event_id FROM _store.mentions WHERE article_id IN (FROM doomed)", doomed=article_ids
    )
    mention_ids, event_ids = (column.to_numpy() for column in mentions.columns)
    anchored = transaction.column(
        "SELECT mention_id FROM _store.anchors WHERE article_id IN (FROM doomed)", doomed=article_ids
    )
    delete_content(transaction, article_ids, mention_ids)
    delete_links(transaction, mention_ids)
    transaction.delete("neighbours", article_ids, "article_a")
    transaction.delete("revisions", article_ids, "article_id")
    transaction.delete("anchors", article_ids, "article_id")
    transaction.delete("constraints", np.union1d(mention_ids, anchored), "mention_a", "mention_b")
    forget_corrected(transaction, article_ids)
    remove_members(transaction, article_ids)
    copies = copies_of(transaction, article_ids)
    release_copies(transaction, article_ids, copies)
    changes = record_moves(transaction, Moves(mention_ids, event_ids, np.full_like(event_ids, NO_EVENT)), "forget")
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
    headlines = transaction.by_article("articles", "article_id, title", article_ids).to_pylist()
    save_words(transaction, ((row["article_id"], row["title"], None) for row in headlines))
    transaction.execute("UPDATE _store.mentions SET phrase = NULL WHERE mention_id IN (FROM doomed)", doomed=in_text)
    transaction.delete("arguments", in_text, "mention_id")
    transaction.execute(
        "DELETE FROM _store.anchors WHERE article_id IN (FROM doomed) AND NOT in_title", doomed=article_ids
    )
    summarise(transaction, events_of_articles(transaction, article_ids))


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
