"""The log of corrections, and the must-link and cannot-link constraints that follow from it."""

import numpy as np
import pyarrow as pa

from storage.constraints import add_constraints
from storage.session import Ids, Session, Transaction

# Each mention is tied to this many of the other side, from different articles, so a few edits loosen nothing.
_HUBS = 3


def add_correction(transaction: Transaction, row: dict, moved: Ids, stayed: Ids) -> int:
    correction_id = int(transaction.new_ids("correction")[0])
    transaction.insert("corrections", [row | {"correction_id": correction_id, "made": transaction.now}])
    transaction.execute(
        """
        INSERT INTO _store.correction_mentions SELECT ?, mention_id, article_id, mention_id IN (FROM moved)
        FROM _store.mentions WHERE mention_id IN (FROM moved UNION ALL FROM stayed)
        """,
        [correction_id],
        moved=moved,
        stayed=stayed,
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


def restate(transaction: Transaction, correction_ids: Ids) -> None:
    """Derive these corrections' constraints anew."""
    transaction.delete("constraints", correction_ids, "correction_id")
    for correction in transaction.rows(
        "FROM _store.corrections WHERE undone IS NULL AND correction_id IN (FROM chosen)", chosen=correction_ids
    ):
        correction_id, merges = correction["correction_id"], correction["kind"] == "merge"
        # A merge lets go of stray mentions that were later split off.
        members = transaction.table(
            """
            SELECT mention_id, moved, coalesce(split_by, 0) AS part FROM _store.correction_mentions
            LEFT JOIN (
                SELECT mention_id, max(correction_id) AS split_by
                FROM _store.correction_mentions JOIN _store.corrections USING (correction_id)
                WHERE $merges AND kind = 'split' AND moved AND undone IS NULL AND correction_id > $id GROUP BY ALL
            ) USING (mention_id)
            WHERE correction_id = $id
            ORDER BY row_number() OVER (PARTITION BY article_id ORDER BY mention_id), mention_id
            """,
            {"id": correction_id, "merges": merges},
        )
        ids, moved, part = (column.to_numpy() for column in members.columns)
        across = [_ties(ids[moved & (part == one)], ids[~moved & (part == one)]) for one in np.union1d(part, [0])]
        add_constraints(transaction, correction_id, np.vstack(across), must_link=merges)
        if not merges:
            add_constraints(transaction, correction_id, _ties(ids[moved], ids[moved]), must_link=True)
    transaction.execute(
        """
        DELETE FROM _store.anchors WHERE mention_id NOT IN
            (SELECT mention_a FROM _store.constraints UNION ALL SELECT mention_b FROM _store.constraints)
        """
    )


def forget_corrected(transaction: Transaction, article_ids: Ids) -> None:
    """After these articles are deleted, their corrections go on holding for the mentions that are left."""
    affected = transaction.column(
        "SELECT DISTINCT correction_id FROM _store.correction_mentions WHERE article_id IN (FROM doomed)",
        doomed=article_ids,
    )
    if len(affected):
        transaction.delete("correction_mentions", article_ids, "article_id")
        restate(transaction, affected)


def sides(session: Session, correction_id: int) -> pa.Table:
    """`mention_id, article_id, event_id, moved` of a correction's mentions that exist."""
    return session.table(
        "SELECT mention_id, m.article_id, event_id, moved FROM _store.correction_mentions"
        " JOIN _store.mentions m USING (mention_id) WHERE correction_id = ? ORDER BY 1",
        [correction_id],
    )


def _ties(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    def grid(hubs: np.ndarray, all_others: np.ndarray) -> np.ndarray:
        return np.column_stack([np.repeat(hubs, len(all_others)), np.tile(all_others, len(hubs))])

    pairs = np.sort(np.vstack([grid(one[:_HUBS], other), grid(other[:_HUBS], one)]), axis=1)
    return np.unique(pairs[pairs[:, 0] != pairs[:, 1]], axis=0)
