"""Repairs the events that changed: read from a snapshot, repaired while ingestion goes on, applied in one go."""

import time
from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from indexer.batches import Region, Repair
from indexer.corrections.enforcing import enforce_corrections, unreadable_ties
from indexer.errors import BusyError
from indexer.graph.edges import components
from indexer.stories.regrouping import recluster_stories
from indexer.workspace import Workspace
from storage.adjacency import add_edges, load_adjacency, save_graph_links
from storage.changes import events_corrected_after
from storage.corrections import active_constraints
from storage.events import Moves, inherit_ids, largest_parts, move_mentions
from storage.links import earlier_partners
from storage.mentions import members_of, mentions_to_recluster
from storage.runs import recorded_run
from storage.session import Session, Transaction

# Each way of reclustering remembers how far it has come. A more thorough one also does the work of those before it.
_THOROUGHNESS = ("reclustered_plain", "reclustered_graph", "reclustered_accurate")


@dataclass(slots=True)
class ReclusterSummary:
    """`mentions` and `events` are those examined; `deferred` events changed meanwhile and wait for the next run."""

    mentions: int = 0
    events: int = 0
    merged: int = 0
    split: int = 0
    moved: int = 0
    graph_links: int = 0
    deferred: int = 0
    seconds: float = 0.0
    details: dict[str, int] = field(default_factory=dict)

    def counts(self) -> dict[str, int]:
        return self.details | {name: value for name in self.__slots__ if type(value := getattr(self, name)) is int}


def recluster(
    workspace: Workspace,
    *,
    full: bool = False,
    graph: bool = True,
    accurate: bool = False,
    budget: int | None = None,
    wait: bool = True,
) -> ReclusterSummary:
    if not workspace.reclustering.acquire(blocking=wait):
        raise BusyError("a recluster or reindex is already running")
    try:
        with recorded_run(workspace.store, "recluster") as counts:
            started, summary = time.monotonic(), ReclusterSummary()
            marks = _THOROUGHNESS[: 3 if accurate else 2 if graph else 1]
            with workspace.store.read() as session:
                seq = session.counter("change")
                region = read_region(session, 0 if full else session.counter(marks[-1]))
            repair = None
            if len(region.mentions):
                repair = workspace.engine().repair(region, accurate=accurate, budget=budget, graph=graph)
            with workspace.store.write() as transaction:
                if repair:
                    summary = apply_repair(transaction, region, repair, seq)
                for mark in marks:
                    transaction.set_counter(mark, seq)
            summary.details |= recluster_stories(workspace.store, full=full)
            summary.seconds = time.monotonic() - started
            counts.update(summary.counts())
            return summary
    finally:
        workspace.reclustering.release()


def read_region(session: Session, after_seq: int) -> Region:
    mentions = mentions_to_recluster(session, after_seq)
    ids = mentions["mention_id"].to_numpy()
    rules = active_constraints(session)
    ends = np.column_stack([rules["mention_a"].to_numpy(), rules["mention_b"].to_numpy()])
    inside, must = np.isin(ends, ids).all(axis=1), rules["must_link"].to_numpy()
    rows = np.searchsorted(ids, ends)
    together = np.vstack([rows[inside & must], unreadable_ties(session, mentions)])
    scores, rereadings = load_adjacency(session, ids), load_adjacency(session, ids, "rereadings")
    return Region(mentions, scores, together, rows[inside & ~must], rereadings)


def apply_repair(transaction: Transaction, region: Region, repair: Repair, seq: int) -> ReclusterSummary:
    """Apply what the repair made of the index as it stood at change `seq` to the index as it stands now."""
    ids, old = (region.mentions[column].to_numpy() for column in ("mention_id", "event_id"))
    events, event_rows = np.unique(old, return_inverse=True)
    labels = np.unique(repair.clusters, return_inverse=True)[1]
    now_ids, now_events = members_of(transaction, events)
    in_place = np.isin(ids << 32 | event_rows, now_ids << 32 | np.searchsorted(events, now_events))
    corrected = events_corrected_after(transaction, seq)
    # A tangle is a set of events that exchange mentions. It is applied whole, or left for the next run.
    tangle = components(len(events) + labels.max() + 1, event_rows, len(events) + labels)[event_rows]
    safe = ~np.isin(tangle, tangle[~in_place | np.isin(old, corrected)])

    late = np.isin(now_events, old[safe]) & ~np.isin(now_ids, ids)
    late_labels = _follow(transaction, now_ids[late], now_events[late], ids[safe], old[safe], labels[safe])
    moving, before = np.append(ids[safe], now_ids[late]), np.append(old[safe], now_events[late])
    after = inherit_ids(before, np.append(labels[safe], late_labels), transaction.counter("event"))
    changes = move_mentions(transaction, Moves(moving, before, after), "recluster")
    links = save_graph_links(transaction, ids[safe], sparse.csr_array(repair.graph_links)[safe][:, safe])
    if repair.rereadings is not None:
        add_edges(transaction, "rereadings", ids[safe], repair.rereadings[safe][:, safe])
    enforce_corrections(transaction)
    return ReclusterSummary(
        mentions=len(ids),
        events=len(events),
        merged=changes.get("merged", 0),
        split=changes.get("split", 0),
        moved=int((before != after).sum()),
        graph_links=links,
        deferred=len(np.unique(old[~safe])),
        details=repair.counts,
    )


def _follow(
    session: Session, late: np.ndarray, late_events: np.ndarray, ids: np.ndarray, old: np.ndarray, labels: np.ndarray
) -> np.ndarray:
    """Labels for mentions that joined since the snapshot: that of their best link in the event, else of its bulk."""
    if not len(late):
        return labels[:0]
    near = np.isin(old, late_events)
    members = zip(old[near].tolist(), labels[near].tolist(), strict=True)
    placed = dict(zip(ids[near].tolist(), members, strict=True))
    bulk = largest_parts(old[near], labels[near])
    partners = earlier_partners(session, late)
    for mention_id, event_id in zip(late.tolist(), late_events.tolist(), strict=True):
        options = (placed[partner] for partner in partners.get(mention_id, []) if partner in placed)
        placed[mention_id] = next((found for found in options if found[0] == event_id), (event_id, bulk[event_id]))
    return np.array([placed[mention_id][1] for mention_id in late.tolist()])
