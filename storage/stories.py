"""Which story each article is in."""

import numpy as np
import pyarrow as pa

from storage.session import Ids, Transaction


def next_placement(transaction: Transaction) -> int:
    return int(transaction.new_ids("placement")[0])


def add_members(
    transaction: Transaction, article_ids: np.ndarray, story_ids: np.ndarray, first_story_ids: np.ndarray
) -> None:
    rows = {
        "article_id": article_ids,
        "story_id": story_ids,
        "first_story_id": first_story_ids,
        "centrality": np.zeros(len(article_ids), np.float32),
        "placement": np.full(len(article_ids), next_placement(transaction)),
    }
    transaction.insert("story_members", pa.table(rows))


def unsettle(transaction: Transaction, article_ids: Ids) -> None:
    """Have the next recluster look at these articles' stories."""
    if len(article_ids):
        transaction.execute(
            "UPDATE _store.story_members SET placement = ? WHERE story_id IN"
            " (SELECT story_id FROM _store.story_members WHERE article_id IN (FROM chosen))",
            [next_placement(transaction)],
            chosen=article_ids,
        )


def remove_members(transaction: Transaction, article_ids: Ids) -> None:
    unsettle(transaction, article_ids)
    transaction.delete("story_members", article_ids, "article_id")


def move_members(transaction: Transaction, moves: pa.Table) -> None:
    """`moves` has `article_id, old, new, centrality` for every article of the stories concerned."""
    transaction.execute(
        """
        UPDATE _store.story_members s SET story_id = m.new, centrality = m.centrality FROM moves m
        WHERE s.article_id = m.article_id AND (s.story_id != m.new OR s.centrality != m.centrality)
        """,
        moves=moves,
    )
    ended = transaction.table(
        """
        SELECT old AS alias_id, arg_max(new, (moved, -new)) AS target_id
        FROM (SELECT old, new, count(*) AS moved FROM moves WHERE old NOT IN (SELECT new FROM moves) GROUP BY ALL)
        GROUP BY old
        """,
        moves=moves,
    )
    transaction.execute(
        "UPDATE _store.story_aliases a SET target_id = ended.target_id FROM ended WHERE a.target_id = ended.alias_id",
        ended=ended,
    )
    transaction.insert("story_aliases", ended)
    transaction.set_counter("story", max([transaction.counter("story"), *moves["new"].unique().to_pylist()]))
