"""Rebuilds an index with another model: in a scratch file while the index goes on, then moved in as one transaction."""

import json
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from indexer.article import Article
from indexer.batches import Place
from indexer.errors import CorefeedError
from indexer.ingest.admission import Batch, Entry, chunked
from indexer.ingest.identity import version_of
from indexer.ingest.loop import Ingestion
from indexer.ingest.summary import AddSummary
from indexer.maintenance.moving_in import move_in
from indexer.maintenance.scratch import opened_scratch
from indexer.model.bundle import ModelBundle
from indexer.recluster.job import recluster, update_keys
from indexer.workspace import Workspace
from storage.corrections import corrected_places
from storage.encodings import save_model
from storage.rebuilding import STAMP, articles_to_copy, mark_rebuild
from storage.runs import recorded_run
from storage.tables import count_rows

_ARTICLES_PER_READ = 1000
Report = Callable[[int], None]  # told of each further number of articles that are done


def reindex(workspace: Workspace, model: Path | None, report: Report | None = None) -> dict[str, int]:
    with workspace.reclustering:
        return rebuild(workspace, ModelBundle.from_folder(model) if model else ModelBundle.default(), report)


def rebuild(workspace: Workspace, bundle: ModelBundle, report: Report | None) -> dict[str, int]:
    """The caller holds `reclustering`. A run that was cut short goes on where it was."""
    with recorded_run(workspace.store, "reindex") as counts, opened_scratch(workspace, bundle) as scratch:
        started, report = time.monotonic(), report or (lambda _: None)
        with scratch.store.read() as session:
            counts["resumed"] = count_rows(session, "articles")
        if counts["resumed"]:
            report(counts["resumed"])
        _catch_up(workspace, scratch, report)
        recluster(scratch)
        # A scrub would have to hold this whole transaction in memory.
        with workspace.scrubbing, workspace.article_turns:
            _catch_up(workspace, scratch, report)
            with workspace.store.write() as transaction:
                _catch_up(workspace, scratch, report)  # a correction does not wait for its turn
                save_model(transaction, bundle.files, bundle.name, bundle.digest)  # stories are regrouped by its rules
                with scratch.store.read() as rebuilt:
                    counts.update(move_in(transaction, rebuilt))
                mark_rebuild(transaction, under_way=False)
            workspace.close_engine()
            update_keys(workspace)
        counts["seconds"] = round(time.monotonic() - started)
    return counts


def _catch_up(workspace: Workspace, scratch: Workspace, report: Report) -> None:
    """Index in `scratch`, under the same ids, the articles that it does not have as they are now."""

    def check(summary: AddSummary) -> None:
        if summary.rejected:
            failure = summary.first_rejects[0]
            raise CorefeedError(
                f"the new model fails on article {failure.position} ({failure.reason}): nothing changed"
            )
        report(summary.added)

    is_done = False
    while not is_done:
        is_done = True
        # A scrub waits for this turn, so nothing that was forgotten is on its way into the scratch file.
        with scratch.article_turns, Ingestion(scratch, check) as ingestion:
            for batch in _batches_due(workspace, scratch):
                ingestion.add_batch(batch)
                if scratch.article_turns.contended:
                    is_done = False
                    break


def _batches_due(workspace: Workspace, scratch: Workspace) -> Iterator[Batch]:
    with workspace.store.read() as session, scratch.store.read() as copied:
        corrected = corrected_places(session)
        due = dict(zip(*articles_to_copy(session, copied, corrected).to_pydict().values(), strict=True))
    kept: dict[int, list[Place]] = defaultdict(list)
    for article_id, in_title, first, end in zip(*corrected.to_pydict().values(), strict=True):
        kept[article_id].append((in_title, first, end))
    ids = list(due)
    for start in range(0, len(ids), _ARTICLES_PER_READ):
        with workspace.store.read() as session:
            rows = session.by_article("articles", f"*, {STAMP} AS stamp", ids[start : start + _ARTICLES_PER_READ])
        entries = [
            _entry(row, due[row["article_id"]], kept.get(row["article_id"], []))
            for row in rows.sort_by("article_id").to_pylist()
        ]
        remaining = iter(entries)
        for chunk in chunked(entry.article for entry in entries):
            yield Batch([next(remaining) for _ in chunk])


def _entry(row: dict[str, Any], is_edit: bool, kept: list[Place]) -> Entry:
    article = Article(
        id=row["stamp"],
        url=row["url"],
        source=row["source"],
        extra={name: value for name, value in json.loads(row["extra"] or "{}").items() if name == "source_url"},
        title=row["title"],
        text=row["text"],
        lang=row["lang"],
        mentions=row["spans"] and json.loads(row["spans"]),
        position=row["article_id"],
    )
    return Entry(row["article_id"], 1 + is_edit, article, version_of(article), row["dated"], tuple(kept))
