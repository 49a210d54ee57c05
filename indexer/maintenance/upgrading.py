"""An index whose model this release cannot run is rebuilt before it takes more news."""

import logging
import time
from collections.abc import Callable
from pathlib import Path

from indexer.errors import BusyError
from indexer.workspace import Workspace
from storage.tables import count_rows

_LOG_EVERY_SECONDS = 15

log = logging.getLogger("corefeed.upgrade")


def upgrade(
    workspace: Workspace, model: Path | None, wait: bool, report: Callable[[int], None] | None = None
) -> dict[str, int] | None:
    """The counts of the rebuild; None if none was needed. Without `report`, progress goes to the log."""
    if not workspace.is_outdated:
        return None
    from indexer.maintenance.reindex import rebuild
    from indexer.model.bundle import ModelBundle

    if not workspace.reclustering.acquire(blocking=wait):
        raise BusyError("the index is being upgraded")
    try:
        if not workspace.is_outdated:
            return None
        if not model:
            workspace.refuse_own_model()
        bundle = ModelBundle.from_folder(model) if model else ModelBundle.default()
        return rebuild(workspace, bundle, report or logged_progress(workspace))
    finally:
        workspace.reclustering.release()


def logged_progress(workspace: Workspace) -> Callable[[int], None]:
    with workspace.store.read() as session:
        total = count_rows(session, "articles")
    done, next_line = 0, 0.0

    def report(articles: int) -> None:
        nonlocal done, next_line
        done += articles
        if time.monotonic() >= next_line:
            next_line = time.monotonic() + _LOG_EVERY_SECONDS
            # A warning, so that a program which has set up no logging shows why its call takes so long.
            log.warning("upgrading the index to this release's model: %s of %s articles", f"{done:,}", f"{total:,}")

    return report
