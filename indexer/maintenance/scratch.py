"""The scratch index in which a reindex works. It outlives a kill, and holds no text that the index has forgotten."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import TYPE_CHECKING

import numpy as np

from indexer.errors import CorefeedError, FormatError
from indexer.workspace import Workspace
from storage.articles import articles_with_text, delete_articles
from storage.files import remove_database
from storage.rebuilding import mark_rebuild
from storage.scrubbing import ask_for_scrub, scrub_if_due
from storage.tables import empty_table

if TYPE_CHECKING:
    from indexer.model.bundle import ModelBundle


@contextmanager
def opened_scratch(workspace: Workspace, bundle: "ModelBundle") -> Iterator[Workspace]:
    """The one that an earlier run with this model left, or a new one. It is deleted if the block ends well."""
    path = workspace.scratch_path
    try:
        with workspace.scrubbing:
            with workspace.store.write() as transaction:
                mark_rebuild(transaction, under_way=True)
            scratch = workspace.scratch = _left_by(workspace, bundle) or _new(workspace)
            path.chmod(workspace.store.path.stat().st_mode & 0o777 | 0o600)
            scratch.use_model(bundle)
        yield scratch
    finally:
        with workspace.scrubbing:
            if workspace.scratch:
                workspace.scratch.close()
            workspace.scratch = None
    with workspace.scrubbing:
        remove_database(path)


def scrub_scratch(workspace: Workspace) -> None:
    """What the index has forgotten goes from the scratch file too. The caller holds `scrubbing`."""
    if workspace.scratch:
        _purge(workspace, workspace.scratch)
    elif workspace.scratch_path.exists():
        try:
            with closing(_open(workspace)) as left:
                _purge(workspace, left)
        except CorefeedError:
            remove_database(workspace.scratch_path)


def _purge(workspace: Workspace, scratch: Workspace) -> None:
    with scratch.article_turns:
        with workspace.store.read() as session, scratch.store.write() as transaction:
            gone = np.setdiff1d(articles_with_text(transaction), articles_with_text(session))
            delete_articles(transaction, gone)
            empty_table(transaction, "rejects")
            ask_for_scrub(transaction)
        if scratch.loaded_engine:
            scratch.loaded_engine.forget(gone)
    scrub_if_due(scratch.store, scratch.exporting)


def _left_by(workspace: Workspace, bundle: "ModelBundle") -> Workspace | None:
    with suppress(FormatError):
        left = _open(workspace)
        with left.store.read() as session:
            if session.setting("model_digest") in (None, bundle.digest):
                return left
        left.close()
    return None


def _new(workspace: Workspace) -> Workspace:
    remove_database(workspace.scratch_path)
    return _open(workspace)


def _open(workspace: Workspace) -> Workspace:
    return Workspace(workspace.scratch_path, workspace.compute, memory_limit=workspace.store.memory_limit)
