"""Puts what a new model made of the articles in place, keeping the ids that survive and all corrections."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from indexer.corrections.anchors import Anchor, match_reworded, stored_anchors, without
from indexer.corrections.enforcing import enforce_corrections
from indexer.stories.regrouping import regroup_stories
from storage.articles import articles_with_text
from storage.corrections import events_made_by_hand
from storage.events import NO_EVENT, Moves, inherit_ids, largest_parts, record_moves
from storage.mentions import mentions_of_articles
from storage.rebuilding import mention_places, take_rebuilt_rows
from storage.session import Session, Transaction


def move_in(transaction: Transaction, rebuilt: Session) -> dict[str, int]:
    """Replace everything that came from the old model. Articles whose text was forgotten keep their mentions."""
    articles = articles_with_text(transaction)
    old, new = mention_places(transaction, articles), mention_places(rebuilt, articles)
    carried = mention_places(transaction, articles, others=True)
    old_ids, old_events = old["mention_id"].to_numpy(), old["event_id"].to_numpy()

    same = _same_places(old, new)
    ids, before = np.append(old_ids, 0)[same], np.append(old_events, NO_EVENT)[same]
    _revive_corrected(transaction, rebuilt, articles, new["mention_id"].to_numpy(), ids)
    ids[ids == 0] = transaction.new_ids("mention", int((ids == 0).sum()))
    before = np.append(before, carried["event_id"].to_numpy())
    labels = _labels(transaction, before, new["event_id"].to_numpy())
    after = inherit_ids(before, labels, transaction.counter("event"))

    renamed = pa.table({"was": new["mention_id"], "mention_id": ids, "event_id": after[: len(new)]})
    followers = pa.table({"mention_id": carried["mention_id"], "event_id": after[len(new) :]})
    take_rebuilt_rows(transaction, rebuilt, articles, old_ids, renamed, followers)
    gone = ~np.isin(old_ids, ids)
    moves = Moves(
        np.concatenate([ids, carried["mention_id"].to_numpy(), old_ids[gone]]),
        np.append(before, old_events[gone]),
        np.append(after, np.full(gone.sum(), NO_EVENT)),
    )
    changes = record_moves(transaction, moves, "reindex")
    enforce_corrections(transaction)
    transaction.set_counter("reclustered_accurate", 0)  # the new pairs have not been rescored
    regroup_stories(transaction, articles)
    events = len(np.unique(after))
    return {
        "articles": len(articles),
        "mentions": len(after),
        "events": events,
        "kept_ids": events - changes.get("created", 0),
    }


def _same_places(old: pa.Table, new: pa.Table) -> np.ndarray:
    """For each new mention, the row of the old one whose characters it shares, or -1. Both are in text order."""

    def spans(mentions: pa.Table) -> tuple[np.ndarray, np.ndarray]:
        field = (mentions["article_id"].to_numpy() * 2 + mentions["in_title"].to_numpy()) << 24
        return field + mentions["start_char"].to_numpy(), field + mentions["end_char"].to_numpy()

    (old_starts, old_ends), (starts, ends) = spans(old), spans(new)
    if np.array_equal(old_starts, starts):
        return np.arange(len(starts))
    rows = np.full(len(starts), -1)
    if len(old):
        following = np.searchsorted(old_starts, starts)
        for candidate in (np.maximum(following - 1, 0), np.minimum(following, len(old) - 1)):
            rows = np.where((old_starts[candidate] < ends) & (starts < old_ends[candidate]), candidate, rows)
    # Mentions may lie within each other, so one with the very same characters comes first.
    exact = pc.index_in(_keys(starts, ends), value_set=pa.array(_keys(old_starts, old_ends)))
    exact = exact.fill_null(-1).to_numpy()
    rows = np.where(exact >= 0, exact, np.where(np.isin(rows, exact), -1, rows))
    first = np.zeros(len(rows), bool)
    first[np.unique(rows, return_index=True)[1]] = True
    return np.where(first, rows, -1)


def _keys(starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    return starts << 10 | (ends - starts).clip(max=1023)


def _revive_corrected(
    transaction: Transaction, rebuilt: Session, articles: np.ndarray, scratch_ids: np.ndarray, ids: np.ndarray
) -> None:
    """Give their ids back, in `ids`, to corrected mentions that an earlier model or revision had lost."""
    for article_id, anchors in stored_anchors(transaction, articles).items():
        if lost := without(anchors, ids[np.isin(ids, list(anchors))].tolist()):
            [article] = rebuilt.by_article("articles", "title, text", [article_id]).to_pylist()
            found = {
                position: Anchor.of(row, **article)
                for row in mentions_of_articles(rebuilt, [article_id]).to_pylist()
                if not ids[position := int(np.flatnonzero(scratch_ids == row["mention_id"])[0])]
            }
            for position, mention_id in match_reworded(lost, found).items():
                ids[position] = mention_id


def _labels(transaction: Transaction, before: np.ndarray, rebuilt_events: np.ndarray) -> np.ndarray:
    """The new model's grouping, for its mentions and then the carried ones. Events made by hand keep their members."""
    count = len(rebuilt_events)
    labels = np.append(rebuilt_events, np.zeros(len(before) - count, np.int64))
    if len(before) > count:
        shared = np.isin(before[:count], before[count:])
        bulk = largest_parts(before[:count][shared], rebuilt_events[shared])
        labels[count:] = [bulk.get(event_id, -event_id) for event_id in before[count:].tolist()]
    by_hand = np.isin(before, events_made_by_hand(transaction))
    touched, is_new = np.isin(labels, labels[by_hand]), before == NO_EVENT
    corrected = np.where(by_hand, -before, labels)
    # A new mention goes where most of the old ones of its event went.
    home = largest_parts(labels[touched & ~is_new], corrected[touched & ~is_new])
    corrected[touched & is_new] = [home[label] for label in labels[touched & is_new].tolist()]
    return corrected
