"""Events. Their summaries, history and aliases are kept in step with the mentions."""

from dataclasses import dataclass
from datetime import timedelta

import numpy as np
import pyarrow as pa

from storage.errors import NotFoundError
from storage.event_keys import mark_stale
from storage.rows import MAX_ID, rows_by_id
from storage.session import Ids, Session, Transaction
from storage.summaries import summarise

NO_EVENT = 0


@dataclass(slots=True, frozen=True)
class Moves:
    """Mentions with the event they had and the one they have now; NO_EVENT for one that is new, or gone."""

    mention_ids: np.ndarray
    old: np.ndarray
    new: np.ndarray


def existing_event(session: Session, event_id: int) -> int:
    """The event that this id now stands for."""
    wanted = int(event_id) if 0 < event_id <= MAX_ID else 0
    if session.value(f"SELECT count(*) FROM _store.events WHERE event_id = {wanted}"):
        return wanted
    current = session.value("SELECT current_event(?::BIGINT)", [wanted]) if wanted else 0
    if current is None:
        raise NotFoundError(f"event {event_id} is gone: its mentions were edited away, forgotten or too old to keep")
    if current == wanted:
        raise NotFoundError(f"there is no event {event_id}")
    return current


def event_summaries(session: Session, event_ids: Ids, columns: str) -> pa.Table:
    return rows_by_id(session, "_store.events", "event_id", event_ids, columns)


def redirect_alias(transaction: Transaction, alias_id: int, target_id: int) -> None:
    transaction.execute("UPDATE _store.event_aliases SET target_id = ? WHERE alias_id = ?", [target_id, alias_id])


def events_of_articles(session: Session, article_ids: Ids) -> np.ndarray:
    return session.column(
        "SELECT DISTINCT event_id FROM _store.mentions WHERE article_id IN (FROM chosen)", chosen=article_ids
    )


def move_mentions(transaction: Transaction, moves: Moves, cause: str) -> dict[str, int]:
    """Put stored mentions in other events. New events take ids above the `event` counter, which this advances."""
    moved = moves.old != moves.new
    table = pa.table({"mention_id": moves.mention_ids[moved], "event_id": moves.new[moved]})
    transaction.execute(
        "UPDATE _store.mentions m SET event_id = moved.event_id FROM moved WHERE m.mention_id = moved.mention_id",
        moved=table,
    )
    transaction.execute(
        "UPDATE _store.articles SET main_event_id = moved.event_id FROM moved WHERE main_mention_id = moved.mention_id",
        moved=table,
    )
    return record_moves(transaction, Moves(moves.mention_ids[moved], moves.old[moved], moves.new[moved]), cause)


def record_moves(transaction: Transaction, moves: Moves, cause: str, summarised: Ids = ()) -> dict[str, int]:
    """Account for what has just been done to the mentions table. Returns the number of changes of each kind.

    The events of mentions that did not move are summarised too, since their articles may have changed. Those that
    are `summarised` have their right rows already.
    """
    touched = np.union1d(moves.old, moves.new)
    intact = {"ingest": np.setdiff1d(moves.new, moves.old), "recluster": touched}.get(cause, touched[:0])
    alive = summarise(transaction, np.setdiff1d(touched, [NO_EVENT, *summarised]), intact)
    # The linker has made the keys of the events that it gave mentions to, but knows nothing of other moves.
    mark_stale(transaction, np.setdiff1d(moves.old if cause == "ingest" else touched, NO_EVENT))
    moved = moves.old != moves.new
    if not moved.any():
        return {}
    old, new = moves.old[moved], moves.new[moved]
    log = pa.table({"mention_id": moves.mention_ids[moved], "event_id": _nullable(new)})
    transaction.insert("memberships", log.append_column("changed", pa.repeat(transaction.now, len(log))))

    last_known = transaction.counter("event")
    transaction.set_counter("event", max(last_known, int(new.max())))
    changes = _changes(old, new, alive, last_known)
    _add_aliases(
        transaction, *(np.concatenate(pair) for pair in zip(changes["merged"], changes["removed"], strict=True))
    )
    counts = {kind: len(events) for kind, (events, _) in changes.items()}
    total = sum(counts.values())
    rows = {
        "seq": transaction.new_ids("change", total),
        "changed": pa.repeat(transaction.now, total),
        "kind": pa.array(list(counts)).take(np.repeat(np.arange(len(counts)), list(counts.values()))),
        "event_id": np.concatenate([events for events, _ in changes.values()]),
        "other_event_id": _nullable(np.concatenate([others for _, others in changes.values()])),
        "cause": pa.repeat(cause, total),
    }
    transaction.insert("changes", pa.table(rows))
    transaction.now += timedelta(microseconds=1)  # a second move in this transaction comes after this one
    return counts


def inherit_ids(old: np.ndarray, labels: np.ndarray, last_event_id: int) -> np.ndarray:
    """An event id for each mention of a new grouping. Largest overlaps choose first, so the larger part keeps an id."""
    groups, group_of = np.unique(labels, return_inverse=True)
    events, into, _ = _flows(old[old != NO_EVENT], group_of[old != NO_EVENT])
    ids = [NO_EVENT] * len(groups)
    taken = set()
    for event, group in zip(events.tolist(), into.tolist(), strict=True):
        if ids[group] == NO_EVENT and event not in taken:
            ids[group] = event
            taken.add(event)
    chosen = np.array(ids, np.int64)
    fresh = chosen == NO_EVENT
    chosen[fresh] = last_event_id + 1 + np.arange(fresh.sum())
    return chosen[group_of]


def largest_parts(groups: np.ndarray, labels: np.ndarray) -> dict[int, int]:
    """For each event or story, the label that most of its members have."""
    parts, sizes = np.unique(np.column_stack([groups, labels]), axis=0, return_counts=True)
    return dict(parts[np.argsort(sizes, kind="stable")].tolist())


def _flows(sources: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The distinct (source, target) pairs and their counts, largest first, then lowest ids."""
    order = np.lexsort((targets, sources))
    sources, targets = sources[order], targets[order]
    starts = np.flatnonzero(np.diff(sources, prepend=-1) | np.diff(targets, prepend=-1))
    counts = np.diff(starts, append=len(order))
    by_size = np.argsort(-counts, kind="stable")
    return sources[starts][by_size], targets[starts][by_size], counts[by_size]


def _changes(
    old: np.ndarray, new: np.ndarray, alive: np.ndarray, last_known: int
) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """`event_id, other_event_id` by kind, in an order in which a change names only events that exist by then."""

    def alone(events: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.unique(events), np.zeros(len(np.unique(events)), np.int64)

    between = (old != NO_EVENT) & (new != NO_EVENT)
    sources, targets, _ = _flows(old[between], new[between])
    largest = np.zeros(len(sources), bool)
    largest[np.unique(sources, return_index=True)[1]] = True
    merged = largest & ~np.isin(sources, alive)
    split = ~merged & (targets > last_known)
    left = old[old != NO_EVENT]
    survives = np.isin(left, alive)
    return {
        "created": alone(new[new > last_known]),
        "split": (sources[split], targets[split]),
        "shrank": alone(left[survives & (new[old != NO_EVENT] <= last_known)]),
        "merged": (sources[merged], targets[merged]),
        "grew": alone(new[(new != NO_EVENT) & (new <= last_known)]),
        "removed": alone(np.setdiff1d(left[~survives], sources[merged])),
    }


def _add_aliases(transaction: Transaction, ended: np.ndarray, successors: np.ndarray) -> None:
    if len(ended):
        aliases = pa.table({"alias_id": ended, "target_id": _nullable(successors)})
        transaction.execute(
            "UPDATE _store.event_aliases a SET target_id = ended.target_id FROM ended"
            " WHERE a.target_id = ended.alias_id",
            ended=aliases,
        )
        transaction.insert("event_aliases", aliases)


def _nullable(event_ids: np.ndarray) -> pa.Array:
    return pa.array(event_ids, pa.int64(), mask=event_ids == NO_EVENT)
