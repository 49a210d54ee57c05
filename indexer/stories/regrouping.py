"""Groups stories anew: planned from a snapshot, and applied to the index as it stands by then."""

import json
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from indexer.graph.components import components
from indexer.model.version import SETTINGS
from indexer.stories.corrected import held_to
from indexer.stories.grouping import Rules, regroup
from storage.encodings import model_file
from storage.events import inherit_ids, largest_parts
from storage.session import Ids, Session, Transaction
from storage.store import Store
from storage.stories import merged_articles, move_members, placed_after, story_members, story_region, story_ties
from storage.story_corrections import story_corrections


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
        changed = placed_after(session, 0 if full else session.counter("reclustered_stories"))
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
    rules = Rules.of(json.loads(model_file(session, SETTINGS) or "{}").get("thresholds", {}))
    region = story_region(session, changed, rules.join)
    ids, stories, reports = (column.to_numpy() for column in region.columns)
    # An article and its copies are one node.
    node = np.searchsorted(ids, np.where(np.isin(reports, ids), reports, ids))
    ties = story_ties(session, ids, node)
    a, b, scores = (column.to_numpy() for column in ties.columns)
    labels = _with_merges(session, ids, regroup(len(ids), a, b, scores, rules)[node])
    labels = held_to(story_corrections(session, ids), ids, node, stories, labels)
    inside = scores * (labels[a] == labels[b])
    centrality = np.bincount(a, inside, len(ids)) + np.bincount(b, inside, len(ids))
    return Plan(np.unique(stories), ids, labels, np.round(centrality, 1))


def _with_merges(session: Session, ids: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Articles that are mainly about events which a person has merged are in one story."""
    joined = merged_articles(session, ids)
    one, other = (labels[np.searchsorted(ids, column.to_numpy())] for column in joined.columns)
    return components(len(ids), one, other)[labels]


def _apply(transaction: Transaction, plan: Plan) -> dict[str, int]:
    now = story_members(transaction, plan.story_ids)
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
