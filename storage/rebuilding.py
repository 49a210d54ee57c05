"""Rebuilding an index in a scratch file: what that still lacks, and moving in what the new model made."""

import numpy as np
import pyarrow as pa

from storage.adjacency import CERTAIN
from storage.backups import stream
from storage.session import Ids, Session, Transaction
from storage.tables import TABLES, Table, empty_table

_UNDER_WAY = "rebuilding"
# In the scratch file, an article's `external_id` says which writing of it was copied.
STAMP = "epoch_us(updated)::VARCHAR"


def mark_rebuild(transaction: Transaction, *, under_way: bool) -> None:
    """Without this mark, a scratch file beside the index is not its own, or has been moved in."""
    if under_way:
        transaction.set_setting(_UNDER_WAY, "yes")
    else:
        transaction.delete_setting(_UNDER_WAY)


def is_rebuilding(session: Session) -> bool:
    return session.setting(_UNDER_WAY) is not None


def articles_to_copy(session: Session, scratch: Session, corrected: pa.Table) -> pa.Table:
    """`article_id, is_copied` of those that `scratch` lacks, has in another writing, or without a `corrected` place."""
    lacking = scratch.column(
        "SELECT article_id FROM corrected ANTI JOIN _store.mentions USING (article_id, in_title, start_char, end_char)",
        corrected=corrected,
    )
    return session.table(
        f"""
        SELECT article_id, stamp IS NOT NULL AS is_copied FROM _store.articles LEFT JOIN copied USING (article_id)
        WHERE text_status != 'forgotten' AND (stamp IS DISTINCT FROM {STAMP} OR article_id IN (FROM lacking)) ORDER BY 1
        """,
        copied=scratch.table("SELECT article_id, external_id AS stamp FROM _store.articles"),
        lacking=lacking,
    )


def mention_places(session: Session, article_ids: Ids, *, others: bool = False) -> pa.Table:
    """The mentions of these articles, or of all the others, in the order of the text."""
    return session.table(
        "SELECT mention_id, event_id, article_id, in_title, start_char, end_char FROM _store.mentions"
        f" WHERE article_id {'NOT IN' if others else 'IN'} (FROM chosen)"
        " ORDER BY article_id, in_title, start_char, end_char",
        chosen=article_ids,
    )


def take_rebuilt_rows(
    transaction: Transaction, rebuilt: Session, articles: Ids, old_ids: Ids, renamed: pa.Table, carried: pa.Table
) -> None:
    """Replace the model's rows for these articles, whose mentions were `old_ids`.

    `renamed` gives each mention that `was` in the rebuilt index its `mention_id` and `event_id`. `carried` has the
    same two for the mentions whose text is forgotten: they keep their rows and links, as nothing can make them again.
    """
    carried_ids = carried["mention_id"].to_numpy()
    for table in TABLES:
        if not table.from_model:
            continue
        if table.holds_links:
            _keep_carried_links(transaction, table, carried_ids, renamed["mention_id"].to_numpy())
        elif table.mentions:
            transaction.delete(table.name, old_ids, *table.mentions)
        elif len(table.articles) == 2:  # these hold an article in its story
            both = " AND ".join(f"{column} IN (FROM chosen)" for column in table.articles)
            transaction.execute(f"DELETE FROM _store.{table.name} WHERE {both}", chosen=articles)
        else:
            empty_table(transaction, table.name)
        # Rows of articles hold their vectors, and are far larger.
        for rows in stream(rebuilt, f"FROM _store.{table.name}", 500_000 if table.mentions else 8192):
            transaction.execute(
                f"INSERT INTO _store.{table.name} {_renaming(table)}",
                source=pa.Table.from_batches([rows]),
                renamed=renamed,
                chosen=articles,
            )
    transaction.execute(
        "UPDATE _store.mentions m SET event_id = c.event_id FROM carried c WHERE m.mention_id = c.mention_id",
        carried=carried,
    )
    transaction.execute(
        """
        UPDATE _store.articles a SET main_mention_id = r.mention_id, furniture = m.furniture, headline = m.headline,
            headline_key = m.headline_key
        FROM mains m LEFT JOIN renamed r ON r.was = m.main_mention_id
        WHERE a.article_id = m.article_id AND a.article_id IN (FROM chosen)
        """,
        mains=rebuilt.table(
            "SELECT article_id, main_mention_id, furniture, headline, headline_key FROM _store.articles"
        ),
        renamed=renamed,
        chosen=articles,
    )
    transaction.execute(
        "UPDATE _store.articles SET main_event_id = (SELECT event_id FROM _store.mentions m"
        " WHERE m.mention_id = main_mention_id)"
    )


def _keep_carried_links(transaction: Transaction, table: Table, carried: np.ndarray, rebuilt: np.ndarray) -> None:
    transaction.execute(
        f"""
        DELETE FROM _store.{table.name} WHERE NOT (
            (mention_a IN (FROM carried) OR mention_b IN (FROM carried))
            AND mention_a IN (FROM living) AND mention_b IN (FROM living))
        """,
        carried=carried,
        living=np.append(carried, rebuilt),
    )
    if table.name == "pairs":  # in format 1 a model's score could be that of a copy
        transaction.execute(
            f"""
            UPDATE _store.pairs SET score = 0.999 WHERE score = {CERTAIN} AND mention_b NOT IN (
                SELECT mention_id FROM _store.mentions JOIN _store.articles USING (article_id)
                WHERE duplicate_of IS NOT NULL)
            """
        )


def _renaming(table: Table) -> str:
    """A query that gives the `source` rows of the `chosen` articles the ids in `renamed`."""
    if table.holds_links:
        return """
            SELECT t.* REPLACE (least(a.mention_id, b.mention_id) AS mention_a,
                                greatest(a.mention_id, b.mention_id) AS mention_b)
            FROM source t JOIN renamed a ON a.was = mention_a JOIN renamed b ON b.was = mention_b"""
    if table.mentions:
        event = ", r.event_id AS event_id" if table.name == "mentions" else ""
        return f"""
            SELECT t.* REPLACE (r.mention_id AS mention_id{event})
            FROM source t JOIN renamed r ON r.was = t.mention_id"""
    return "FROM source WHERE " + " AND ".join(f"{column} IN (FROM chosen)" for column in table.articles)
