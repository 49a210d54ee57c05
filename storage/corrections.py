"""The log of corrections, and the constraints that follow from it, and the anchors that let them outlive edits."""

from typing import Any

import numpy as np
import pyarrow as pa

from storage.rows import id_list
from storage.session import Ids, Session, Transaction

# Each mention is tied to this many of the other side, from different articles, so a few edits loosen nothing.
_HUBS = 3


def add_correction(transaction: Transaction, row: dict, moved: Ids, stayed: Ids, joined: Ids = ()) -> int:
    correction_id = transaction.new_id("correction")
    transaction.insert("corrections", [row | {"correction_id": correction_id, "made": transaction.now}])
    transaction.execute(
        """
        INSERT INTO _store.correction_mentions
        SELECT ?, mention_id, article_id, mention_id IN (FROM moved), mention_id IN (FROM joined)
        FROM _store.mentions WHERE mention_id IN (FROM moved UNION ALL FROM stayed UNION ALL FROM joined)
        """,
        [correction_id],
        moved=moved,
        stayed=stayed,
        joined=joined,
    )
    return correction_id


def related_corrections(session: Session, mention_ids: Ids) -> list[int]:
    """Those in force that name any of these mentions."""
    return session.column(
        """
        SELECT DISTINCT correction_id FROM _store.correction_mentions JOIN _store.corrections USING (correction_id)
        WHERE undone IS NULL AND mention_id IN (FROM named) ORDER BY 1
        """,
        named=mention_ids,
    ).tolist()


def derive_constraints(transaction: Transaction, correction_ids: Ids) -> None:
    """Derive these corrections' constraints anew."""
    transaction.delete("constraints", correction_ids, "correction_id")
    for correction in transaction.rows(
        "FROM _store.corrections WHERE undone IS NULL AND correction_id IN (FROM chosen)", chosen=correction_ids
    ):
        correction_id, kind = correction["correction_id"], correction["kind"]
        # A merge or move lets go of stray mentions that were later taken out.
        members = transaction.table(
            """
            SELECT mention_id, moved, joined, coalesce(split_by, 0) AS part FROM _store.correction_mentions
            LEFT JOIN (
                SELECT mention_id, max(correction_id) AS split_by
                FROM _store.correction_mentions JOIN _store.corrections USING (correction_id)
                WHERE kind != 'merge' AND moved AND undone IS NULL AND correction_id > $id GROUP BY ALL
            ) USING (mention_id)
            WHERE correction_id = $id
            ORDER BY row_number() OVER (PARTITION BY article_id ORDER BY mention_id), mention_id
            """,
            {"id": correction_id},
        )
        ids, moved, joined, part = (column.to_numpy() for column in members.columns)
        if kind == "split":
            add_constraints(transaction, correction_id, _ties(ids[moved], ids[moved]), must_link=True)
        else:
            partners = ~moved if kind == "merge" else joined
            ties = [_ties(ids[moved & (part == one)], ids[partners & (part == one)]) for one in np.union1d(part, [0])]
            add_constraints(transaction, correction_id, np.vstack(ties), must_link=True)
        if kind != "merge":
            add_constraints(transaction, correction_id, _ties(ids[moved], ids[~moved & ~joined]), must_link=False)
    transaction.execute(
        """
        DELETE FROM _store.anchors WHERE mention_id NOT IN
            (SELECT mention_a FROM _store.constraints UNION ALL SELECT mention_b FROM _store.constraints)
        """
    )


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


def corrections_of_articles(session: Session, article_ids: Ids) -> np.ndarray:
    return session.column(
        "SELECT DISTINCT correction_id FROM _store.correction_mentions WHERE article_id IN (FROM chosen)",
        chosen=article_ids,
    )


def hand_on_splits(transaction: Transaction, article_ids: Ids) -> None:
    """A side of a split that would end with these articles gets a later mention of its event, to keep the two apart."""
    if not len(corrections := corrections_of_articles(transaction, article_ids)):
        return
    heirs = transaction.table(
        """
        WITH named AS (
            SELECT correction_id, moved, event_id, m.article_id IN (FROM doomed) AS leaves
            FROM _store.correction_mentions JOIN _store.mentions m USING (mention_id)
            WHERE correction_id IN (FROM chosen)
              AND correction_id IN (SELECT correction_id FROM _store.corrections WHERE kind = 'split')
              AND correction_id IN (SELECT correction_id FROM _store.constraints WHERE NOT must_link)
        ), ending AS (
            SELECT correction_id, moved, mode(event_id ORDER BY event_id) AS event_id FROM named
            GROUP BY correction_id, moved HAVING bool_and(leaves)
        )
        SELECT correction_id, mention_id, article_id, moved FROM ending e JOIN _store.mentions USING (event_id)
        WHERE article_id NOT IN (FROM doomed) AND NOT EXISTS (
            FROM named n WHERE (n.correction_id, n.event_id) = (e.correction_id, e.event_id) AND n.moved != e.moved)
        QUALIFY row_number() OVER (PARTITION BY correction_id, moved ORDER BY leads DESC, mention_id DESC) = 1
        """,
        chosen=corrections,
        doomed=article_ids,
    )
    transaction.insert("correction_mentions", heirs)


def sides(session: Session, correction_id: int) -> pa.Table:
    """`mention_id, article_id, event_id, moved, joined` of a correction's mentions that exist."""
    return session.table(
        "SELECT mention_id, m.article_id, event_id, moved, joined FROM _store.correction_mentions"
        " JOIN _store.mentions m USING (mention_id) WHERE correction_id = ? ORDER BY 1",
        [correction_id],
    )


def corrections_between(session: Session, first: int, second: int, events: list[int]) -> list[dict[str, Any]]:
    """Those that put the two mentions together, or that keep their events apart."""
    if events[0] == events[1]:
        bearing = f"""
            SELECT correction_id FROM _store.correction_mentions JOIN _store.corrections USING (correction_id)
            WHERE mention_id IN ({first}, {second}) GROUP BY correction_id, kind
            HAVING count(*) = 2 AND CASE kind WHEN 'merge' THEN count(*) FILTER (moved) = 1
                                   ELSE bool_or(moved) AND bool_and(moved OR joined) END"""
    else:
        members = f"(FROM _store.mentions WHERE event_id IN {id_list(events)})"
        bearing = f"""
            SELECT correction_id FROM _store.constraints
            JOIN {members} a ON a.mention_id = mention_a JOIN {members} b ON b.mention_id = mention_b
            WHERE a.event_id != b.event_id"""
    return session.rows(f"FROM corrections WHERE undone IS NULL AND correction_id IN ({bearing}) ORDER BY 1")


def corrections_of_event(session: Session, event_id: int | None) -> pa.Table:
    """Newest first. None stands for every event."""
    wanted = "true"
    if event_id is not None:
        wanted = f"""correction_id IN (SELECT correction_id FROM _store.correction_mentions JOIN _store.mentions
                     USING (mention_id) WHERE event_id = {event_id})"""
    return session.table(f"FROM corrections WHERE {wanted} ORDER BY correction_id DESC")


def keep_titles(transaction: Transaction, correction_id: int) -> None:
    """Record what its two events are called just now."""
    transaction.execute(
        """
        UPDATE _store.corrections c SET title = (SELECT title FROM _store.events e WHERE e.event_id = c.event_id),
            other_title = (SELECT title FROM _store.events e WHERE e.event_id = c.other_event_id)
        WHERE correction_id = ?
        """,
        [correction_id],
    )


def drop_titles(transaction: Transaction, article_ids: Ids) -> None:
    """Of the corrections that name these articles, since a title may quote one of them."""
    transaction.execute(
        """
        UPDATE _store.corrections SET title = NULL, other_title = NULL WHERE correction_id IN (
            SELECT correction_id FROM _store.correction_mentions WHERE article_id IN (FROM chosen)
            UNION ALL SELECT correction_id FROM _store.correction_articles WHERE article_id IN (FROM chosen))
        """,
        chosen=article_ids,
    )


def mark_undone(transaction: Transaction, correction_id: int, author: str | None) -> None:
    transaction.execute(
        "UPDATE _store.corrections SET undone = ?, undone_by = ? WHERE correction_id = ?",
        [transaction.now, author, correction_id],
    )


def corrected_mentions(session: Session) -> list[dict[str, Any]]:
    """Those that a correction in force names, and whose text is there."""
    return session.rows(
        """
        SELECT article_id, event_id, in_title, start_char, end_char, min(correction_id) AS correction_id
        FROM _store.mentions
        JOIN (SELECT mention_id, correction_id FROM _store.correction_mentions) USING (mention_id)
        JOIN (SELECT correction_id FROM _store.corrections WHERE undone IS NULL) USING (correction_id)
        WHERE phrase IS NOT NULL GROUP BY ALL ORDER BY article_id, in_title DESC, start_char
        """
    )


def corrected_places(session: Session) -> pa.Table:
    """`article_id, in_title, start_char, end_char` of the mentions that a correction in force names."""
    return session.table(
        """
        SELECT DISTINCT article_id, in_title, start_char, end_char FROM _store.mentions WHERE mention_id IN (
            SELECT mention_id FROM _store.correction_mentions JOIN _store.corrections USING (correction_id)
            WHERE undone IS NULL)
        ORDER BY ALL
        """
    )


def events_made_by_hand(session: Session) -> np.ndarray:
    """Those that a person has put together, or split off. What a split left behind is still the model's."""
    return session.column(
        """
        SELECT DISTINCT event_id FROM _store.mentions WHERE mention_id IN (
            SELECT mention_id FROM _store.correction_mentions JOIN _store.corrections USING (correction_id)
            WHERE undone IS NULL AND moved
            UNION ALL SELECT mention_a FROM _store.constraints WHERE must_link)
        """
    )


def _ties(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    def grid(hubs: np.ndarray, all_others: np.ndarray) -> np.ndarray:
        return np.column_stack([np.repeat(hubs, len(all_others)), np.tile(all_others, len(hubs))])

    pairs = np.sort(np.vstack([grid(one[:_HUBS], other), grid(other[:_HUBS], one)]), axis=1)
    return np.unique(pairs[pairs[:, 0] != pairs[:, 1]], axis=0)
