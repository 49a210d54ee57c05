"""Merging and splitting events and moving mentions by hand, and undoing that. A refused correction changes nothing."""

from collections import Counter
from typing import Any

import numpy as np
import pyarrow as pa

from indexer.corrections.records import refuse, remarks_of
from indexer.corrections.stories import put_articles_back
from indexer.errors import UsageError
from indexer.stories.regrouping import regroup_stories
from indexer.workspace import Workspace
from storage.corrections import (
    active_constraints,
    add_correction,
    corrections_of_event,
    derive_constraints,
    keep_titles,
    mark_undone,
    related_corrections,
    sides,
)
from storage.events import Moves, existing_event, move_mentions, redirect_alias
from storage.mentions import existing_mentions, members_of
from storage.rows import existing_row
from storage.session import Session, Transaction


def merge(workspace: Workspace, one: int, other: int, author: str | None, note: str | None) -> dict[str, Any]:
    """The larger event keeps its id."""
    remarks = remarks_of(author, note)
    with workspace.store.write() as transaction:
        members = {
            event: _members(transaction, event) for event in (existing_event(transaction, e) for e in (one, other))
        }
        if len(members) == 1:
            raise UsageError(f"{one} and {other} are one event already")
        kept, gone = sorted(members, key=lambda event_id: (-len(members[event_id]), event_id))
        refuse(transaction, _parting(transaction, kept, gone))
        row = {"kind": "merge", "event_id": kept, "other_event_id": gone, **remarks}
        correction_id = add_correction(transaction, row, members[gone], members[kept])
        derive_constraints(transaction, [correction_id])
        keep_titles(transaction, correction_id)
        _move(transaction, members[gone], gone, kept)
        return _settled(transaction, correction_id)


def split(workspace: Workspace, mention_ids: list[int], author: str | None, note: str | None) -> dict[str, Any]:
    return _take_out(workspace, mention_ids, None, remarks_of(author, note))


def move(
    workspace: Workspace, mention_ids: list[int], event_id: int, author: str | None, note: str | None
) -> dict[str, Any]:
    return _take_out(workspace, mention_ids, event_id, remarks_of(author, note))


def _take_out(workspace: Workspace, mention_ids: list[int], into: int | None, remarks: dict) -> dict[str, Any]:
    """Into another event, or else a new one."""
    kind = "split" if into is None else "move"
    if not mention_ids:
        raise UsageError("name the mentions to move out")
    with workspace.store.write() as transaction:
        old, *others = sorted({mention["event_id"] for mention in existing_mentions(transaction, mention_ids)})
        if others:
            raise UsageError(f"these mentions are in different events ({old} and {others[0]}): {kind} one at a time")
        new = transaction.counter("event") + 1 if into is None else existing_event(transaction, into)
        if new == old:
            raise UsageError(f"these mentions are in event {old} already")
        moved = np.unique(mention_ids)
        stayed = np.setdiff1d(_members(transaction, old), moved)
        if not len(stayed) and into is None:
            raise UsageError(f"that is all of event {old}: a split must leave a mention behind")
        row = {"kind": kind, "event_id": new, "other_event_id": old, **remarks}
        correction_id = add_correction(transaction, row, moved, stayed, _members(transaction, new))
        related = related_corrections(transaction, moved)
        binding = _binding(transaction)
        derive_constraints(transaction, related)
        keep_titles(transaction, correction_id)
        _move(transaction, moved, old, new)
        if kind == "split":  # its new event had no title yet, and may have taken the old one's
            keep_titles(transaction, correction_id)
        # An earlier merge may lose strays, but not its point.
        refuse(transaction, (binding - _binding(transaction)) | _broken(transaction))
        return _settled(transaction, correction_id)


def undo(workspace: Workspace, correction_id: int, author: str | None) -> dict[str, Any]:
    """Withdraw a correction and put back what it moved. From then on, the model may move that again."""
    with workspace.store.write() as transaction:
        correction = existing_row(transaction, "correction", correction_id)
        if correction["undone"]:
            raise UsageError(f"correction {correction_id} was undone already")
        mark_undone(transaction, correction_id, remarks_of(author, None)["author"])
        if correction["story_id"]:
            put_articles_back(transaction, correction)
            return existing_row(transaction, "correction", correction_id)
        named = sides(transaction, correction_id)
        ids, events, moved, joined = (named[name].to_numpy() for name in ("mention_id", "event_id", "moved", "joined"))
        derive_constraints(transaction, [correction_id, *related_corrections(transaction, ids)])
        if correction["kind"] != "merge" and (stayed := ~moved & ~joined).any():
            _put_back(transaction, ids[moved], events[moved], Counter(events[stayed].tolist()).most_common(1)[0][0])
        else:  # a whole event had moved
            _undo_merge(transaction, correction, ids, events, moved)
        refuse(transaction, _broken(transaction) and _later(transaction, correction_id, ids))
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


def _put_back(transaction: Transaction, ids: np.ndarray, events: np.ndarray, home: int) -> None:
    """Only these mentions return, whatever their event has come to hold. Another correction may keep them out."""
    for event_id in set(events.tolist()) - {home}:
        returning = ids[events == event_id]
        if not _parting(transaction, home, event_id, returning):
            _move(transaction, returning, event_id, home)


def _members(session: Session, event_id: int) -> np.ndarray:
    return members_of(session, [event_id])[0]


def _move(transaction: Transaction, mention_ids: np.ndarray, old: int, new: int) -> None:
    move_mentions(transaction, Moves(mention_ids, *(np.full(len(mention_ids), event) for event in (old, new))), "user")


def _parting(session: Session, one: int, other: int, among: np.ndarray | None = None) -> set[int]:
    """The corrections that keep two events apart, or some of their mentions."""
    rules = active_constraints(session)
    ends = np.sort([rules["event_a"].to_numpy(), rules["event_b"].to_numpy()], axis=0)
    between = (ends[0] == min(one, other)) & (ends[1] == max(one, other)) & ~rules["must_link"].to_numpy()
    if among is not None:
        between &= np.isin(rules["mention_a"].to_numpy(), among) | np.isin(rules["mention_b"].to_numpy(), among)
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


def _settled(transaction: Transaction, correction_id: int) -> dict[str, Any]:
    transaction.new_ids("correcting")  # tells a recluster under way that its plan for stories is out of date
    regroup_stories(transaction, sides(transaction, correction_id)["article_id"].to_numpy())
    return existing_row(transaction, "correction", correction_id)
