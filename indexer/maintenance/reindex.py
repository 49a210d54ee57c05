"""Rebuilds an index with another model: in a scratch file while the index goes on, then moved in as one transaction."""

import json
import time
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pyarrow as pa

from indexer.article import Article
from indexer.corrections.anchors import Anchor, match_reworded, stored_anchors, without
from indexer.corrections.enforcing import enforce_corrections
from indexer.errors import CorefeedError
from indexer.ingest.admission import Batch, Entry, chunked
from indexer.ingest.identity import version_of
from indexer.ingest.loop import Ingestion
from indexer.ingest.summary import AddSummary
from indexer.recluster.job import recluster, update_keys
from indexer.stories.regrouping import regroup_stories
from indexer.workspace import Workspace
from storage.articles import articles_updated_after, articles_with_text
from storage.corrections import active_constraints
from storage.encodings import save_model
from storage.events import NO_EVENT, Moves, inherit_ids, largest_parts, record_moves
from storage.files import remove_database
from storage.mentions import mentions_of_articles
from storage.rebuilding import mention_places, take_rebuilt_rows
from storage.runs import recorded_run
from storage.session import Session, Transaction

_ARTICLES_PER_READ = 1000


def reindex(workspace: Workspace, model: Path | None, report: Callable[[int], None] | None = None) -> dict[str, int]:
    from indexer.model.bundle import ModelBundle

    bundle = ModelBundle.from_folder(model) if model else ModelBundle.default()
    path = workspace.scratch_path
    with workspace.reclustering, recorded_run(workspace.store, "reindex") as counts:
        started = time.monotonic()
        remove_database(path)
        scratch = Workspace(path, workspace.compute, memory_limit=workspace.store.memory_limit)
        try:
            path.chmod(workspace.store.path.stat().st_mode & 0o777 | 0o600)
            scratch.use_model(bundle)
            copied_until = _copy_articles(workspace, scratch, datetime.min.replace(tzinfo=UTC), report)
            recluster(scratch)
            with workspace.article_turns:
                _copy_articles(workspace, scratch, copied_until, report)
                with scratch.store.read() as rebuilt, workspace.store.write() as transaction:
                    counts.update(_move_in(transaction, rebuilt))
                    save_model(transaction, bundle.files, bundle.name, bundle.digest)
                workspace.close_engine()
                update_keys(workspace)
        finally:
            scratch.close()
            remove_database(path)
        counts["seconds"] = round(time.monotonic() - started)
    return counts


def _copy_articles(
    workspace: Workspace, scratch: Workspace, after: datetime, report: Callable[[int], None] | None
) -> datetime:
    """Index in `scratch`, under the same ids, the articles written after a time. Returns the last such time."""
    with workspace.store.read() as session:
        due = articles_updated_after(session, after)
    ids = due["article_id"].to_numpy()

    def check(summary: AddSummary) -> None:
        if summary.rejected:
            failure = summary.first_rejects[0]
            raise CorefeedError(
                f"the new model fails on article {failure.position} ({failure.reason}): nothing changed"
            )
        if report:
            report(summary.records)

    with Ingestion(scratch, check) as ingestion:
        for start in range(0, len(ids), _ARTICLES_PER_READ):
            with workspace.store.read() as session:
                rows = session.by_article("articles", "*", ids[start : start + _ARTICLES_PER_READ])
            entries = [
                _entry(row) for row in rows.sort_by("article_id").to_pylist() if row["text_status"] != "forgotten"
            ]
            remaining = iter(entries)
            for chunk in chunked(entry.article for entry in entries):
                ingestion.add_batch(Batch([next(remaining) for _ in chunk]))
    return max(due["updated"].to_pylist(), default=after)


def _entry(row: dict) -> Entry:
    article = Article(
        title=row["title"],
        text=row["text"],
        lang=row["lang"],
        mentions=row["spans"] and json.loads(row["spans"]),
        position=row["article_id"],
    )
    # Always as an edit, since the scratch index may have this article already.
    return Entry(row["article_id"], row["revision"] + 1, article, version_of(article), row["dated"])


def _move_in(transaction: Transaction, rebuilt: Session) -> dict[str, int]:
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
    transaction.set_counter("reclustered_accurate", 0)  # the new pairs have not been re-read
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
    first = np.zeros(len(rows), bool)
    first[np.unique(rows, return_index=True)[1]] = True
    return np.where(first, rows, -1)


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
    """The new model's grouping, for its mentions and then the carried ones. Corrected events keep their members."""
    count = len(rebuilt_events)
    rules = active_constraints(transaction)
    corrected = np.isin(before, np.append(rules["event_a"].to_numpy(), rules["event_b"].to_numpy()))
    labels = np.append(rebuilt_events, np.zeros(len(before) - count, np.int64))
    if len(before) > count:
        shared = np.isin(before[:count], before[count:])
        bulk = largest_parts(before[:count][shared], rebuilt_events[shared])
        labels[count:] = [bulk.get(event_id, -event_id) for event_id in before[count:].tolist()]
    if corrected.any():
        newcomers = np.flatnonzero((before == NO_EVENT) & np.isin(labels, labels[corrected]))
        home = largest_parts(labels[corrected], before[corrected])
        labels[newcomers] = [-home[label] for label in labels[newcomers].tolist()]
        labels[corrected] = -before[corrected]
    return labels
