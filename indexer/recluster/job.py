"""Repairs the events that changed: read from a snapshot, repaired while ingestion goes on, applied in one go."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from indexer.batches import Region, Repair
from indexer.corrections.enforcing import enforce_corrections
from indexer.errors import BusyError
from indexer.graph.components import components
from indexer.graph.cross_encoder import DEFAULT_BUDGET
from indexer.ingest.assigning import renew_stale_keys
from indexer.ragged import ranks
from indexer.stories.regrouping import recluster_stories
from indexer.workspace import Workspace
from storage.adjacency import add_edges, distinct_edges, load_adjacency, replace_edges
from storage.articles import unreadable_articles
from storage.changes import events_corrected_after
from storage.corrections import active_constraints
from storage.events import Moves, inherit_ids, largest_parts, move_mentions
from storage.history import without_history
from storage.links import earlier_partners
from storage.mentions import events_to_recluster, members_of, mentions_of_events
from storage.runs import THOROUGHNESS, recorded_run
from storage.session import Session, Transaction
from storage.tables import RESCORED_PAIRS

# The events that hold this many mentions are repaired together, which bounds the memory. They see all others whole.
SLICE_MENTIONS = 150_000
# Of the mentions that an earlier run has seen, only each event's latest are taken apart again.
_LATEST_MENTIONS = 128
_SETTLED_FOR_A_LOOSE = 20  # the others need no profiles, and this many take the memory of one that does
_RESCORED = "reread"  # its name in the counts that commands print and `runs` keeps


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

    def include(self, other: "ReclusterSummary") -> None:
        for name in ("mentions", "events", "merged", "split", "moved", "graph_links", "deferred"):
            setattr(self, name, getattr(self, name) + getattr(other, name))
        self.details |= {name: self.details.get(name, 0) + count for name, count in other.details.items()}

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
            marks = THOROUGHNESS[: 3 if accurate else 2 if graph else 1]
            with workspace.store.read() as session:
                seq, last_mention = session.counter("change"), session.counter("mention")
                due = events_to_recluster(session, 0 if full else session.counter(marks[-1]))
                seen_until = 0 if full else session.counter(f"{marks[-1]}_mention")
            left = (DEFAULT_BUDGET if budget is None else budget) if accurate else 0
            slices = _slices(due, last_mention - seen_until)
            for number, event_ids in enumerate(slices):
                share = -(-left // (len(slices) - number))
                summary.include(part := _repair_slice(workspace, event_ids, seen_until, share, graph))
                left -= part.details.get(_RESCORED, 0)
            with workspace.store.write() as transaction:
                mark_reclustered(transaction, seq, last_mention, marks)
            if slices:
                update_keys(workspace)
            summary.details |= recluster_stories(workspace.store, full=full)
            summary.seconds = time.monotonic() - started
            counts.update(summary.counts())
            return summary
    finally:
        workspace.reclustering.release()


def mark_reclustered(
    transaction: Transaction, seq: int, last_mention: int, marks: Sequence[str] = THOROUGHNESS
) -> None:
    for mark in marks:
        transaction.set_counter(mark, seq)
        transaction.set_counter(f"{mark}_mention", last_mention)


def update_keys(workspace: Workspace) -> None:
    """The next article would otherwise wait for this."""
    engine = workspace.engine()
    with workspace.store.write() as transaction:
        renew_stale_keys(transaction, engine)


def _slices(due: pa.Table, new_mentions: int) -> list[np.ndarray]:
    event_ids, sizes = (column.to_numpy() for column in due.columns)
    loose = np.minimum(sizes, np.int64(_LATEST_MENTIONS + new_mentions))
    sizes = loose + (sizes - loose) // _SETTLED_FOR_A_LOOSE
    totals = np.cumsum(sizes, dtype=np.int64)
    count = -(-sizes.sum() // SLICE_MENTIONS)
    cuts = np.searchsorted(totals, np.arange(1, count) * sizes.sum() / max(count, 1))
    return list(filter(len, np.split(event_ids, cuts)))


def _repair_slice(
    workspace: Workspace, event_ids: np.ndarray, seen_until: int, budget: int, graph: bool
) -> ReclusterSummary:
    update_keys(workspace)
    with workspace.store.read() as session:
        seq, region = session.counter("change"), read_region(session, event_ids, seen_until)
    if not len(region.mentions):
        return ReclusterSummary()
    repair = workspace.engine().repair(region, budget=budget, graph=graph)
    with workspace.store.write() as transaction:
        return apply_repair(transaction, region, repair, seq)


def read_region(session: Session, event_ids: np.ndarray, seen_until: int = 0) -> Region:
    """`seen_until` is the last mention that an earlier run has seen."""
    mentions = mentions_of_events(session, event_ids)
    ids, articles, events = (mentions[name].to_numpy() for name in ("mention_id", "article_id", "event_id"))
    is_loose = (ids > seen_until) | (ranks(events, np.arange(len(ids))) < _LATEST_MENTIONS)
    is_loose &= ~np.isin(articles, unreadable_articles(session))
    rules = active_constraints(session)
    ends = np.column_stack([rules["mention_a"].to_numpy(), rules["mention_b"].to_numpy()])
    together = ends[np.isin(ends, ids).all(axis=1) & rules["must_link"].to_numpy()]
    return Region(mentions, load_adjacency(session, ids), is_loose, np.searchsorted(ids, together), rules)


def apply_repair(transaction: Transaction, region: Region, repair: Repair, seq: int) -> ReclusterSummary:
    """Apply what the repair made of the index as it stood at change `seq` to the index as it stands now."""
    own_ids, own_events = (region.mentions[column].to_numpy() for column in ("mention_id", "event_id"))
    joining, their_events = members_of(transaction, list(repair.absorbed))
    ids, old = np.append(own_ids, joining), np.append(own_events, their_events)
    clusters = np.append(repair.clusters, np.array([repair.absorbed[event] for event in their_events.tolist()], int))
    events, event_rows = np.unique(old, return_inverse=True)
    labels = np.unique(clusters, return_inverse=True)[1]
    now_ids, now_events = members_of(transaction, events)
    in_place = np.isin(ids << 32 | event_rows, now_ids << 32 | np.searchsorted(events, now_events))
    # A large event loses mentions to the window all the time, and would never be repaired if that made it wait.
    expired = np.isin(ids, without_history(transaction, ids[~in_place]))
    corrected = events_corrected_after(transaction, seq)
    # A tangle is a set of events that exchange mentions. It is applied whole, or left for the next run.
    tangle = components(len(events) + labels.max() + 1, event_rows, len(events) + labels)[event_rows]
    deferred = np.isin(tangle, tangle[~(in_place | expired) | np.isin(old, corrected)])
    safe = ~(deferred | expired)

    late = np.isin(now_events, old[safe]) & ~np.isin(now_ids, ids)
    late_labels = _follow(transaction, now_ids[late], now_events[late], ids[safe], old[safe], labels[safe])
    moving, before = np.append(ids[safe], now_ids[late]), np.append(old[safe], now_events[late])
    after = inherit_ids(before, np.append(labels[safe], late_labels), transaction.counter("event"))
    changes = move_mentions(transaction, Moves(moving, before, after), "recluster")
    loose = np.setdiff1d(own_ids[region.is_loose], ids[~safe])
    graph_links = distinct_edges([repair.graph_links], without=ids[~safe])
    replace_edges(transaction, "pairs", loose, distinct_edges([repair.pairs], without=ids[~safe]))
    replace_edges(transaction, "graph_links", loose, graph_links)
    add_edges(transaction, RESCORED_PAIRS, distinct_edges([repair.rescored]))
    enforce_corrections(transaction)
    return ReclusterSummary(
        mentions=len(ids),
        events=len(events),
        merged=changes.get("merged", 0),
        split=changes.get("split", 0),
        moved=int((before != after).sum()),
        graph_links=len(graph_links),
        deferred=len(np.unique(old[deferred])),
        details=repair.counts | {_RESCORED: len(repair.rescored)},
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
