"""Which story each article is in."""

import numpy as np
import pyarrow as pa

from storage.session import Ids, Session, Transaction

# For each correction in force, the articles that are mainly about one of the two events that it names.
_CORRECTED = """
SELECT correction_id, kind, moved, a.article_id, main_event_id
FROM _store.corrections JOIN _store.correction_mentions c USING (correction_id)
JOIN _store.articles a ON a.main_mention_id = c.mention_id
WHERE undone IS NULL AND a.article_id IN (FROM region)
"""


def add_members(
    transaction: Transaction, article_ids: np.ndarray, story_ids: np.ndarray, first_story_ids: np.ndarray
) -> None:
    rows = {
        "article_id": article_ids,
        "story_id": story_ids,
        "first_story_id": first_story_ids,
        "centrality": np.zeros(len(article_ids), np.float32),
        "placement": np.full(len(article_ids), transaction.new_id("placement")),
    }
    transaction.insert("story_members", pa.table(rows))


def mark_for_recluster(transaction: Transaction, article_ids: Ids) -> None:
    """Have the next recluster look at these articles' stories."""
    if len(article_ids):
        transaction.execute(
            "UPDATE _store.story_members SET placement = ? WHERE story_id IN"
            " (SELECT story_id FROM _store.story_members WHERE article_id IN (FROM chosen))",
            [transaction.new_id("placement")],
            chosen=article_ids,
        )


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


def placed_after(session: Session, placement: int) -> np.ndarray:
    return session.column("SELECT article_id FROM _store.story_members WHERE placement > ?", [placement])


def story_members(session: Session, story_ids: Ids) -> pa.Table:
    return session.table(
        "SELECT article_id, story_id FROM _store.story_members WHERE story_id IN (FROM planned) ORDER BY 1",
        planned=story_ids,
    )


def story_parts(session: Session, article_ids: Ids) -> pa.Table:
    """Each article's id, its story and first story as one number, and how many articles share that number.

    Then whether a person moved it there, and how many of those articles were so moved.
    """
    return session.table(
        """
        WITH moves AS (
            SELECT article_id FROM _store.corrections JOIN _store.correction_articles USING (correction_id)
            WHERE undone IS NULL AND kind = 'move_articles' AND side = 'moved'),
        members AS (
            SELECT article_id, (story_id << 32) + first_story_id AS part, article_id IN (FROM moves) AS moved
            FROM _store.story_members
            WHERE story_id IN (SELECT story_id FROM _store.story_members WHERE article_id IN (FROM near)))
        SELECT article_id, part, count(*) OVER same, moved, count(*) FILTER (moved) OVER same
        FROM members WINDOW same AS (PARTITION BY part)
        QUALIFY article_id IN (FROM near)
        """,
        near=article_ids,
    )


def story_region(session: Session, changed: Ids, least_score: float) -> pa.Table:
    """`article_id, story_id, report` of the changed articles' stories, and of those one close neighbour away."""
    return session.table(
        """
        WITH touched AS (
            SELECT article_id FROM _store.story_members
            WHERE story_id IN (SELECT story_id FROM _store.story_members WHERE article_id IN (FROM changed))
        ), close AS (SELECT article_a, article_b FROM _store.neighbours WHERE story_chance > ?),
        reached AS (FROM touched UNION ALL SELECT article_a FROM close WHERE article_b IN (FROM touched)
                    UNION ALL SELECT article_b FROM close WHERE article_a IN (FROM touched)
                    UNION ALL SELECT duplicate_of FROM _store.articles WHERE article_id IN (FROM touched))
        SELECT article_id, story_id, coalesce(duplicate_of, article_id) AS report
        FROM _store.story_members JOIN _store.articles USING (article_id)
        WHERE story_id IN (SELECT story_id FROM _store.story_members WHERE article_id IN (FROM reached))
          -- A new model cannot read an article whose text is forgotten: it goes along with the rest of its story.
          AND (text_status != 'forgotten' OR article_id IN (SELECT article_id FROM _store.signatures))
        ORDER BY 1
        """,
        [least_score],
        changed=changed,
    )


def story_ties(session: Session, ids: np.ndarray, node: np.ndarray) -> pa.Table:
    """`a, b, score` between the nodes that these articles belong to."""
    return session.table(
        f"""
        WITH corrected AS ({_CORRECTED}),
        -- Two articles that a person has told apart, and of which neither mentions what the other is about.
        parted AS (
            SELECT article_a, article_b FROM _store.neighbours
            JOIN corrected x ON x.article_id = article_a JOIN corrected y ON y.article_id = article_b
            WHERE x.correction_id = y.correction_id AND x.kind = 'split' AND x.moved != y.moved AND NOT EXISTS (
                FROM _store.mentions m WHERE m.article_id IN (article_a, article_b)
                AND m.event_id = CASE WHEN m.article_id = article_a THEN y.main_event_id ELSE x.main_event_id END)
        )
        SELECT least(x.node, y.node) AS a, greatest(x.node, y.node) AS b,
               CASE WHEN count(parted.article_a) > 0 THEN 0 ELSE max(story_chance) END AS score
        FROM _store.neighbours n JOIN nodes x ON x.article_id = n.article_a JOIN nodes y ON y.article_id = n.article_b
        LEFT JOIN parted USING (article_a, article_b)
        WHERE x.node != y.node AND n.story_chance IS NOT NULL GROUP BY 1, 2 ORDER BY 1, 2
        """,
        nodes=pa.table({"article_id": ids, "node": node}),
        region=ids,
    )


def merged_articles(session: Session, ids: Ids) -> pa.Table:
    """Pairs of these articles that are mainly about events which a person has merged."""
    return session.table(
        f"SELECT article_id, min(article_id) OVER (PARTITION BY main_event_id) FROM ({_CORRECTED})"
        " WHERE kind = 'merge'",
        region=ids,
    )
