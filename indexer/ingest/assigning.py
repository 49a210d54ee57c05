"""Gives each mention of a batch its event, and the links that say why."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from indexer.ingest.edits import Inheritance
from storage.adjacency import CERTAIN, distinct_edges, edge_table
from storage.event_keys import DORMANT_UNTIL, clear_stale, drop_keys, save_keys
from storage.events import NO_EVENT, events_of_articles
from storage.session import Session, Transaction

if TYPE_CHECKING:
    from indexer.engine.chaining import ChainedBatch
    from indexer.engine.engine import Engine

SAME_STORY = 0.3
# The story model gives no chance to articles that lie months apart, however much alike their words are.
_MUCH_ALIKE = 0.15
_OLD_ARTICLES_RECALLED = 3  # for each new one that takes up any


def renew_stale_keys(transaction: Transaction, engine: "Engine") -> None:
    """The engine reads what is committed, so call this before the transaction moves any mention."""
    if dormant := engine.events.thin():
        drop_keys(transaction, *dormant)
    if renewed := engine.events.catch_up():
        save_keys(transaction, *renewed)
        clear_stale(transaction)


def recalled_events(session: Session, neighbours: pa.Table) -> np.ndarray:
    """The events of the old articles whose stories or words these take up again. Some may be dormant."""
    earlier, later, chances, likeness = (
        neighbours[name].to_numpy() for name in ("article_a", "article_b", "story_chance", "similarity")
    )
    claims = np.maximum(chances / SAME_STORY, likeness / _MUCH_ALIKE)
    rows = np.flatnonzero((earlier <= session.counter(DORMANT_UNTIL)) & (claims > 1))
    rows = rows[np.argsort(-claims[rows], kind="stable")[: _OLD_ARTICLES_RECALLED * len(np.unique(later[rows]))]]
    return np.sort(events_of_articles(session, earlier[rows])) if len(rows) else earlier[:0]


def assign_events(
    transaction: Transaction,
    engine: "Engine",
    batch: "ChainedBatch",
    mention_ids: np.ndarray,
    inherited: Inheritance,
    twins: np.ndarray,
) -> tuple[np.ndarray, pa.Table]:
    """An unchanged sentence keeps its events, and a copied one takes its original's. Their chains cost no linking."""
    renew_stale_keys(transaction, engine)
    newest = max(batch.encodings["article_id"].to_pylist())
    if len(recalled := recalled_events(transaction, batch.neighbours)):
        save_keys(transaction, *engine.events.wake(recalled, newest))
    chains, rows = batch.chains, np.arange(len(mention_ids))
    copied, twin_ids, twin_events = twins[~inherited.settled[twins[:, 0]]].T
    is_anchored = inherited.settled | np.isin(rows, copied)
    anchors = np.full(len(chains.keys), -1)
    anchors[chains.of_mention[is_anchored][::-1]] = rows[is_anchored][::-1]

    named = replace(chains, profiles=chains.profiles.copy())
    named.profiles["mention"] = mention_ids[chains.profiles["mention"]]
    linked = engine.assign(replace(batch, chains=named), anchors < 0, transaction.counter("event") + 1)
    keys = engine.events.learn(linked, newest)
    save_keys(transaction, linked.changed_ids, keys)

    event_ids = np.where(inherited.settled, inherited.old_events, linked.event_ids[chains.of_mention])
    event_ids[copied] = twin_events
    leaders = np.where(is_anchored, rows, anchors[chains.of_mention])
    by_id, in_batch = np.argsort(mention_ids), twin_events == NO_EVENT
    leaders[copied[in_batch]] = by_id[np.searchsorted(mention_ids, twin_ids[in_batch], sorter=by_id)]
    # At the longest: a copy's new word, its copied one, the original's new word, the original's unchanged one.
    for _ in range(3):
        event_ids = np.where(event_ids == NO_EVENT, event_ids[leaders], event_ids)

    # The chains of a copy are its original's, and those of unchanged sentences are stored already.
    within = chains.links[~(is_anchored[chains.links["small"]] & is_anchored[chains.links["large"]])]
    links, misses = linked.links, linked.near_misses
    found = [
        edge_table(twin_ids, mention_ids[copied], CERTAIN, linked=True),
        edge_table(mention_ids[within["small"]], mention_ids[within["large"]], within["chance"], linked=True),
        edge_table(links["small"], links["large"], links["chance"], linked=True),
        edge_table(misses["small"], misses["large"], misses["chance"], linked=False),
    ]
    return event_ids, distinct_edges(found, without=list(inherited.gone))
