"""Moving in what a new model made of an index's articles."""

import numpy as np
import pyarrow as pa

from storage.copies import stream
from storage.session import Ids, Session, Transaction
from storage.tables import TABLES, Table, empty_table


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
        UPDATE _store.articles a SET main_mention_id = r.mention_id
        FROM mains m LEFT JOIN renamed r ON r.was = m.main_mention_id
        WHERE a.article_id = m.article_id AND a.article_id IN (FROM chosen)
        """,
        mains=rebuilt.table("SELECT article_id, main_mention_id FROM _store.articles"),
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
