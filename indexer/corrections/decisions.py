"""Merging and splitting events by hand, and undoing that. A refused correction changes nothing."""

from collections import Counter
from typing import Any

import numpy as np
import pyarrow as pa

from indexer.errors import ConflictError, UsageError
from indexer.stories.regrouping import regroup_stories
from indexer.workspace import Workspace
from storage.corrections import (
    active_constraints,
    add_correction,
    corrections_of_event,
    derive_constraints,
    mark_undone,
    related_corrections,
    sides,
)
from storage.events import Moves, existing_event, move_mentions, redirect_alias
from storage.links import cut_graph_links
from storage.mentions import existing_mentions, members_of
from storage.rows import existing_row
from storage.session import Session, Transaction

MAX_NOTE_CHARACTERS = 2000


def merge(workspace: Workspace, one: int, other: int, author: str | None, note: str | None) -> dict[str, Any]:
    """The larger event keeps its id."""
    remarks = _remarks(author, note)
    with workspace.store.write() as transaction:
        members = {
            event: _members(transaction, event) for event in (existing_event(transaction, e) for e in (one, other))
        }
        if len(members) == 1:
            raise UsageError(f"{one} and {other} are one event already")
        kept, gone = sorted(members, key=lambda event_id: (-len(members[event_id]), event_id))
        _refuse(transaction, _parting(transaction, kept, gone))
        row = {"kind": "merge", "event_id": kept, "other_event_id": gone, **remarks}
        correction_id = add_correction(transaction, row, members[gone], members[kept])
        derive_constraints(transaction, [correction_id])
        _move(transaction, members[gone], gone, kept)
        return _settled(transaction, correction_id)


def split(workspace: Workspace, mention_ids: list[int], author: str | None, note: str | None) -> dict[str, Any]:
    remarks = _remarks(author, note)
    if not mention_ids:
        raise UsageError("name the mentions to move out")
    with workspace.store.write() as transaction:
        events = sorted({mention["event_id"] for mention in existing_mentions(transaction, mention_ids)})
        if len(events) > 1:
            raise UsageError(
                f"these mentions are in different events ({events[0]} and {events[1]}): split one at a time"
            )
        moved, new_event = np.unique(mention_ids), transaction.counter("event") + 1
        stayed = np.setdiff1d(_members(transaction, events[0]), moved)
        if not len(stayed):
            raise UsageError(f"that is all of event {events[0]}: a split must leave a mention behind")
        row = {"kind": "split", "event_id": new_event, "other_event_id": events[0], **remarks}
        correction_id = add_correction(transaction, row, moved, stayed)
        related = related_corrections(transaction, moved)
        binding = _binding(transaction)
        derive_constraints(transaction, related)
        _move(transaction, moved, events[0], new_event)
        # An earlier merge may lose strays, but not its point.
        _refuse(transaction, (binding - _binding(transaction)) | _broken(transaction))
        return _settled(transaction, correction_id)


def undo(workspace: Workspace, correction_id: int) -> dict[str, Any]:
    """Withdraw a correction and put its mentions back. From then on, the model may move them again."""
    with workspace.store.write() as transaction:
        correction = existing_row(transaction, "correction", correction_id)
        if correction["undone"]:
            raise UsageError(f"correction {correction_id} was undone already")
        mark_undone(transaction, correction_id)
        named = sides(transaction, correction_id)
        ids, events, moved = (named[column].to_numpy() for column in ("mention_id", "event_id", "moved"))
        derive_constraints(transaction, [correction_id, *related_corrections(transaction, ids)])
        if moved.any() and not moved.all():
            put_back = _undo_merge if correction["kind"] == "merge" else _undo_split
            put_back(transaction, correction, ids, events, moved)
        _refuse(transaction, _broken(transaction) and _later(transaction, correction_id, ids))
        return _settled(transaction, correction_id)


def list_corrections(workspace: Workspace, event_id: int | None) -> pa.Table:
    with workspace.store.read() as session:
        return corrections_of_event(session, None if event_id is None else existing_event(session, event_id))


def _undo_merge(transaction: Transaction, merge: dict, ids: np.ndarray, events: np.ndarray, moved: np.ndarray) -> None:
    shared = np.intersect1d(events[moved], events[~moved]).tolist()
    for event_id in shared:
        new_event = transaction.counter("event") + 1
        _move(transaction, ids[moved & (events == event_id)], event_id, new_event)
        # The id that the merge retired leads to its own mentions again.
        redirect_alias(transaction, merge["other_event_id"], new_event)


def _undo_split(transaction: Transaction, split: dict, ids: np.ndarray, events: np.ndarray, moved: np.ndarray) -> None:
    [(home, _)] = Counter(events[~moved].tolist()).most_common(1)
    for event_id in set(events[moved].tolist()) - {home}:
        if not _parting(transaction, home, event_id):
            _move(transaction, _members(transaction, event_id), event_id, home)


def _members(session: Session, event_id: int) -> np.ndarray:
    return members_of(session, [event_id])[0]


def _move(transaction: Transaction, mention_ids: np.ndarray, old: int, new: int) -> None:
    move_mentions(transaction, Moves(mention_ids, *(np.full(len(mention_ids), event) for event in (old, new))), "user")
    cut_graph_links(transaction, mention_ids)


def _parting(session: Session, one: int, other: int) -> set[int]:
    """The corrections that keep two events apart."""
    rules = active_constraints(session)
    ends = np.sort([rules["event_a"].to_numpy(), rules["event_b"].to_numpy()], axis=0)
    between = (ends[0] == min(one, other)) & (ends[1] == max(one, other)) & ~rules["must_link"].to_numpy()
    return set(rules["correction_id"].to_numpy()[between].tolist())


def _binding(session: Session) -> set[int]:
    return set(active_constraints(session)["correction_id"].unique().to_pylist())


def _broken(session: Session) -> set[int]:
    rules = active_constraints(session)
    together = rules["event_a"].to_numpy() == rules["event_b"].to_numpy()
    return set(rules["correction_id"].to_numpy()[together != rules["must_link"].to_numpy()].tolist())


def _later(session: Session, correction_id: int, mention_ids: np.ndarray) -> set[int]:
    """The corrections that build on this one."""
    return {one for one in related_corrections(session, mention_ids) if one > correction_id} or _broken(session)


def _refuse(session: Session, correction_ids: set[int]) -> None:
    if correction_ids:
        row = existing_row(session, "correction", max(correction_ids))
        by = f" by {row['author']}" if row["author"] else ""
        raise ConflictError(
            f"this contradicts correction {row['correction_id']}, a {row['kind']} made on {row['made']:%Y-%m-%d}{by}:"
            " undo that one first"
        )


def _settled(transaction: Transaction, correction_id: int) -> dict[str, Any]:
    transaction.new_ids("correcting")  # tells a recluster under way that its plan for stories is out of date
    regroup_stories(transaction, sides(transaction, correction_id)["article_id"].to_numpy())
    return existing_row(transaction, "correction", correction_id)


def _remarks(author: str | None, note: str | None) -> dict[str, str | None]:
    if len(note or "") + len(author or "") > MAX_NOTE_CHARACTERS:
        raise UsageError(f"a note may be {MAX_NOTE_CHARACTERS:,} characters long at most")
    return {
        name: text.encode(errors="replace").decode() if text else None
        for name, text in (("author", author), ("note", note))
    }
