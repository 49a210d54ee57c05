"""Groups stories anew: planned from a snapshot, and applied to the index as it stands by then."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from indexer.graph.edges import components
from indexer.stories.grouping import RULES, regroup
from storage.events import inherit_ids, largest_parts
from storage.session import Ids, Session, Transaction
from storage.store import Store
from storage.stories import move_members

# For each correction in force, the articles that are mainly about one of the two events that it names.
_CORRECTED = """
SELECT correction_id, kind, moved, a.article_id, main_event_id
FROM _store.corrections JOIN _store.correction_mentions c USING (correction_id)
JOIN _store.articles a ON a.main_mention_id = c.mention_id
WHERE undone IS NULL AND a.article_id IN (FROM region)
"""


@dataclass(slots=True, frozen=True)
class Plan:
    story_ids: np.ndarray  # as they were
    article_ids: np.ndarray  # sorted
    labels: np.ndarray
    centrality: np.ndarray


def recluster_stories(store: Store, *, full: bool) -> dict[str, int]:
    """Regroup the stories that changed since the last run, or all, while ingestion goes on."""
    with store.read() as session:
        placement, corrections = session.counter("placement"), session.counter("correcting")
        changed = session.column(
            "SELECT article_id FROM _store.story_members WHERE placement > ?",
            [0 if full else session.counter("reclustered_stories")],
        )
        plan = _plan(session, changed)
    with store.write() as transaction:
        if transaction.counter("correcting") != corrections:
            plan = _plan(transaction, changed)
        transaction.set_counter("reclustered_stories", placement)
        return _apply(transaction, plan)


def regroup_stories(transaction: Transaction, article_ids: Ids) -> None:
    """Regroup the stories of these articles at once."""
    _apply(transaction, _plan(transaction, article_ids))


def _plan(session: Session, changed: Ids) -> Plan:
    region = session.table(
        """
        WITH touched AS (
            SELECT article_id FROM _store.story_members
            WHERE story_id IN (SELECT story_id FROM _store.story_members WHERE article_id IN (FROM changed))
        ), kin AS (SELECT article_a, article_b FROM _store.neighbours WHERE kinship > ?),
        reached AS (FROM touched UNION ALL SELECT article_a FROM kin WHERE article_b IN (FROM touched)
                    UNION ALL SELECT article_b FROM kin WHERE article_a IN (FROM touched)
                    UNION ALL SELECT duplicate_of FROM _store.articles WHERE article_id IN (FROM touched))
        SELECT article_id, story_id, coalesce(duplicate_of, article_id) AS report
        FROM _store.story_members JOIN _store.articles USING (article_id)
        WHERE story_id IN (SELECT story_id FROM _store.story_members WHERE article_id IN (FROM reached))
          -- A new model cannot read an article whose text is forgotten: it goes along with the rest of its story.
          AND (text_status != 'forgotten' OR article_id IN (SELECT article_id FROM _store.signatures))
        ORDER BY 1
        """,
        [RULES.join],
        changed=changed,
    )
    ids, stories, reports = (column.to_numpy() for column in region.columns)
    # An article and its copies are one node.
    node = np.searchsorted(ids, np.where(np.isin(reports, ids), reports, ids))
    ties = session.table(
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
               CASE WHEN count(parted.article_a) > 0 THEN 0 ELSE max(kinship) END AS kinship
        FROM _store.neighbours n JOIN nodes x ON x.article_id = n.article_a JOIN nodes y ON y.article_id = n.article_b
        LEFT JOIN parted USING (article_a, article_b)
        WHERE x.node != y.node AND n.kinship IS NOT NULL GROUP BY 1, 2 ORDER BY 1, 2
        """,
        nodes=pa.table({"article_id": ids, "node": node}),
        region=ids,
    )
    a, b, kinship = (column.to_numpy() for column in ties.columns)
    labels = _with_merges(session, ids, regroup(len(ids), a, b, kinship)[node])
    inside = kinship * (labels[a] == labels[b])
    centrality = np.bincount(a, inside, len(ids)) + np.bincount(b, inside, len(ids))
    return Plan(np.unique(stories), ids, labels, np.round(centrality, 1))


def _with_merges(session: Session, ids: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Articles that are mainly about events which a person has merged are in one story."""
    joined = session.table(
        f"SELECT article_id, min(article_id) OVER (PARTITION BY main_event_id) FROM ({_CORRECTED})"
        " WHERE kind = 'merge'",
        region=ids,
    )
    one, other = (labels[np.searchsorted(ids, column.to_numpy())] for column in joined.columns)
    return components(len(ids), one, other)[labels]


def _apply(transaction: Transaction, plan: Plan) -> dict[str, int]:
    now = transaction.table(
        "SELECT article_id, story_id FROM _store.story_members WHERE story_id IN (FROM planned) ORDER BY 1",
        planned=plan.story_ids,
    )
    if not len(now):
        return {"stories": 0, "stories_merged": 0, "stories_split": 0}
    ids, old = (column.to_numpy() for column in now.columns)
    planned = np.isin(ids, plan.article_ids)
    rows = np.searchsorted(plan.article_ids, ids).clip(max=len(plan.article_ids) - 1)
    labels = plan.labels[rows].astype(np.int64)
    bulk = largest_parts(old[planned], labels[planned])
    labels[~planned] = [bulk.get(story_id, -story_id) for story_id in old[~planned].tolist()]
    new = inherit_ids(old, labels, transaction.counter("story"))
    centrality = (plan.centrality[rows] * planned).astype(np.float32)
    move_members(transaction, pa.table({"article_id": ids, "old": old, "new": new, "centrality": centrality}))
    return {
        "stories": len(np.unique(new)),
        "stories_merged": len(np.setdiff1d(old, new)),
        "stories_split": len(np.setdiff1d(new, old)),
    }
