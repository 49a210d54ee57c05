"""Scored pairs of mentions, and of articles."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from storage.adjacency import CERTAIN, add_edges, distinct_edges
from storage.session import Ids, Session, Transaction
from storage.tables import LINK_TABLES


def links_among(session: Session, mention_ids: Ids) -> pa.Table:
    """One link for each linked pair. Of several, a person's counts first."""
    # A second join would cost DuckDB three times as much as the first.
    links = session.table("FROM links WHERE mention_b IN (FROM members)", members=mention_ids)
    links = links.filter(np.isin(links["mention_a"].to_numpy(), mention_ids, kind="table"))
    return distinct_edges([links.filter(pc.equal(links["origin"], origin)) for origin in ("user", "pair", "graph")])


def closest_pair(session: Session, event_id: int, other_event_id: int) -> dict[str, Any] | None:
    members = f"(SELECT mention_id, event_id FROM _store.mentions WHERE event_id IN ({event_id}, {other_event_id}))"
    rows = session.rows(
        f"""
        SELECT mention_a, mention_b, round(score::DOUBLE, 3) AS score FROM _store.pairs
        JOIN {members} a ON a.mention_id = mention_a JOIN {members} b ON b.mention_id = mention_b
        WHERE a.event_id != b.event_id ORDER BY 3 DESC, 1, 2 LIMIT 1
        """
    )
    return rows[0] if rows else None


def earlier_partners(session: Session, mention_ids: Ids) -> dict[int, list[int]]:
    """For each mention, those that it was scored against on arrival, best first."""
    partners: dict[int, list[int]] = {}
    for row in session.rows(
        "SELECT mention_a, mention_b FROM _store.pairs WHERE mention_b IN (FROM late) ORDER BY score DESC, 1",
        late=mention_ids,
    ):
        partners.setdefault(row["mention_b"], []).append(row["mention_a"])
    return partners


def add_neighbours(transaction: Transaction, neighbours: pa.Table, written: Ids) -> None:
    transaction.execute(
        """
        INSERT INTO _store.neighbours SELECT article_a, article_b, round(similarity, 3), story_chance FROM near
        WHERE article_a IN (SELECT article_id FROM _store.articles) AND article_b IN (FROM written) ORDER BY 2, 1
        """,
        near=neighbours,
        written=written,
    )


def delete_links(transaction: Transaction, mention_ids: Ids) -> None:
    """The copies of such a mention stay linked, through the first of them."""
    among_copies = transaction.table(
        f"""
        SELECT DISTINCT min(mention_b) OVER (PARTITION BY mention_a) AS mention_a, mention_b, score, linked
        FROM _store.pairs WHERE score = {CERTAIN} AND mention_a IN (FROM doomed) AND mention_b NOT IN (FROM doomed)
        """,
        doomed=mention_ids,
    )
    add_edges(transaction, "pairs", distinct_edges([among_copies]))
    for table in LINK_TABLES:
        transaction.delete(table.name, mention_ids, *table.mentions)
