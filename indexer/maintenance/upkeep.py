"""Looking after an index: SQL, health and backups."""

import os
from datetime import timedelta
from pathlib import Path
from typing import Any

from indexer.errors import BusyError, UsageError
from indexer.ipc.lock import IndexLock
from indexer.workspace import Workspace
from storage.backups import copy_index, noting_drafts
from storage.export_parts import export_part
from storage.exports import export_views
from storage.guard import Limits, QueryResult, run_query
from storage.inbox import backlog
from storage.invariants import broken_invariants, unreadable_tables
from storage.runs import recorded_run
from storage.session import Params
from storage.status import totals


def query(workspace: Workspace, sql: str, params: Params, limits: Limits, untrusted: bool) -> QueryResult:
    if untrusted:
        return workspace.sandbox.run(sql, params, limits)
    return run_query(workspace.store, sql, params, limits)


def check(workspace: Workspace) -> list[str]:
    if damage := unreadable_tables(workspace.store):
        return damage
    with workspace.store.read() as session:
        return broken_invariants(session)


def status(workspace: Workspace) -> dict[str, Any]:
    store, needs_upgrade = workspace.store, workspace.is_outdated
    with store.read() as session:
        return {
            "path": str(store.path),
            "bytes": store.path.stat().st_size + store.log_bytes(),
            "format": int(session.setting("format") or 0),
            "model": session.setting("model_name"),
            "needs_upgrade": needs_upgrade,
            "holder_pid": os.getpid(),
            "keep_days": workspace.keep and workspace.keep / timedelta(days=1),
            **totals(session),
            **{f"inbox_{name}": value for name, value in backlog(session).items()},
        }


def backup(workspace: Workspace, target: Path, overwrite: bool) -> Path:
    if str(target).removesuffix(".wal") == str(workspace.store.path):
        raise UsageError("a backup cannot take the place of the index itself")
    if target.is_dir() or not target.parent.is_dir():
        raise UsageError(f"{target} is not a file in an existing folder")
    if target.exists() and not overwrite:
        raise UsageError(f"{target} exists: choose another name, or pass --force to replace it")
    # Whoever has it open would go on writing to a file that is gone.
    if not (claim := IndexLock.try_take(target)):
        raise BusyError(f"{target} is in use: stop what has it open, or choose another name")
    try:
        with recorded_run(workspace.store, "backup") as counts, noting_drafts(workspace.store, [target]):
            copy_index(workspace.store, target)
            counts["bytes"] = target.stat().st_size
    finally:
        claim.release()
    return target


def export(workspace: Workspace, folder: Path) -> dict[str, int]:
    with workspace.exporting, recorded_run(workspace.store, "export") as counts:
        counts.update(export_views(workspace.store, folder))
    return counts


def export_changes(workspace: Workspace, folder: Path) -> dict[str, Any]:
    with workspace.exporting, recorded_run(workspace.store, "export") as counts:
        part, views = export_part(workspace.store, folder)
        counts.update({view: sum(written.values()) for view, written in views.items()})
    return {"part": part, "views": views}


def ping(workspace: Workspace) -> None:
    """Reaching the workspace at all shows that the file opens."""
