"""Looking after an index: SQL, health, copies and deletion."""

import os
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np

from indexer.errors import NotFoundError, UsageError
from indexer.lookup import ambiguity, find_articles
from indexer.outlets import find_outlets
from indexer.workspace import Workspace
from storage.articles import delete_articles, delete_text
from storage.copies import copy_index, export_views
from storage.guard import Limits, QueryResult, run_query
from storage.inbox import backlog
from storage.invariants import broken_invariants
from storage.runs import recorded_run
from storage.session import Params, Session


def query(workspace: Workspace, sql: str, params: Params, limits: Limits, untrusted: bool) -> QueryResult:
    if untrusted:
        return workspace.sandbox.run(sql, params, limits)
    return run_query(workspace.store, sql, params, limits)


def check(workspace: Workspace) -> list[str]:
    with workspace.store.read() as session:
        return broken_invariants(session)


def status(workspace: Workspace) -> dict[str, Any]:
    store = workspace.store
    with store.read() as session:
        [counts] = session.rows(
            """
            SELECT count(*) AS articles, count(duplicate_of) AS copies,
                   (SELECT count(*) FROM _store.mentions) AS mentions, (SELECT count(*) FROM _store.events) AS events,
                   (SELECT count(*) FROM top_events) AS top_events, count(DISTINCT outlet_id) AS outlets,
                   (SELECT count(*) FROM _store.rejects) AS rejects,
                   min(dated) AS earliest, max(dated) AS latest, max(updated) AS last_ingested,
                   (SELECT max(ended) FROM _store.runs WHERE job = 'recluster' AND outcome = 'done') AS last_recluster,
                   (SELECT coalesce(list(job), []) FROM _store.runs WHERE outcome = 'running') AS running
            FROM _store.articles
            """
        )
        return {
            "path": str(store.path),
            "bytes": store.path.stat().st_size + store.log_bytes(),
            "format": int(session.setting("format") or 0),
            "model": session.setting("model_name"),
            "holder_pid": os.getpid(),
            **counts,
            **{f"inbox_{name}": value for name, value in backlog(session).items()},
        }


def backup(workspace: Workspace, target: Path, overwrite: bool) -> Path:
    if target == workspace.store.path:
        raise UsageError("a backup cannot take the place of the index itself")
    if target.is_dir() or not target.parent.is_dir():
        raise UsageError(f"{target} is not a file in an existing folder")
    if target.exists() and not overwrite:
        raise UsageError(f"{target} exists: choose another name, or pass --force to replace it")
    with recorded_run(workspace.store, "backup") as counts:
        copy_index(workspace.store, target)
        counts["bytes"] = target.stat().st_size
    return target


def export(workspace: Workspace, folder: Path) -> dict[str, int]:
    with recorded_run(workspace.store, "export") as counts:
        counts.update(export_views(workspace.store, folder))
    return counts


def forget(
    workspace: Workspace,
    articles: Sequence[int | str],
    source: str | None,
    before: datetime | None,
    text_only: bool,
    dry_run: bool,
) -> dict[str, int]:
    if not (len(articles) or source or before):
        raise UsageError("say which articles to forget: by id or URL, by source, or by age")
    store = workspace.store
    if dry_run:
        with store.read() as session:
            return {"articles": len(_select(session, articles, source, before))}
    with workspace.article_turns, recorded_run(store, "forget") as counts:
        with store.write() as transaction:
            ids = _select(transaction, articles, source, before)
            counts["articles"] = len(ids)
            if text_only:
                delete_text(transaction, ids)
            else:
                counts.update(delete_articles(transaction, ids))
        if workspace.loaded_engine and not text_only:
            workspace.loaded_engine.forget(ids)
    workspace.sandbox.discard()
    store.checkpoint()
    return counts


def _select(session: Session, articles: Sequence[int | str], source: str | None, before: datetime | None) -> np.ndarray:
    """The articles that meet all the conditions given."""
    named = [reference for reference in articles if not isinstance(reference, str)]
    if missing := set(named) - set(session.by_article("articles", "article_id", named)["article_id"].to_pylist()):
        raise NotFoundError(f"there is no article {min(missing)}: nothing was forgotten")
    outlet_ids = find_outlets(session, source) if source else []
    for reference in articles:
        if isinstance(reference, str):
            found = find_articles(session, reference)
            if not found:
                raise NotFoundError(f"there is no article {reference}: nothing was forgotten")
            if len(found) > 1 and "://" not in reference and (reference.isdigit() or not source):
                raise ambiguity(reference, found)
            named += found
    return session.column(
        """
        SELECT article_id FROM _store.articles
        WHERE ($all OR article_id IN (FROM named))
          AND ($source::VARCHAR IS NULL OR lower(source) = lower($source) OR outlet_id IN (FROM chosen_outlets))
          AND ($before::TIMESTAMPTZ IS NULL OR coalesce(dated, ingested) < $before)
        ORDER BY 1
        """,
        {"all": not len(articles), "source": source, "before": before},
        named=named,
        chosen_outlets=outlet_ids,
    )
