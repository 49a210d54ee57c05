"""Drops the articles that have left a rolling window, between batches."""

from collections.abc import Callable
from datetime import timedelta

from indexer.ingest.assigning import renew_stale_keys
from indexer.workspace import Workspace
from storage.expiry import (
    drop_articles,
    expired_articles,
    trim_expired,
)
from storage.history import trim_history

STEP_ARTICLES = 200
# Only a checkpoint frees the space, and DuckDB's own come too seldom for a small window.
_LOG_SHARE = 0.2


def drop_expired(workspace: Workspace, should_stop: Callable[[], bool] = lambda: False) -> int:
    """Returns how many articles went. Each step is one transaction, and news that waits goes in between two."""
    store, keep, dropped = workspace.store, workspace.keep, 0
    while keep and not should_stop():
        with store.read() as session:
            if not len(expired_articles(session, keep, 1)):
                break
        dropped += _step(workspace, keep)
    if dropped and store.log_bytes() > _LOG_SHARE * store.path.stat().st_size:
        store.checkpoint()
    return dropped


def _step(workspace: Workspace, keep: timedelta) -> int:
    with workspace.article_turns:
        with workspace.store.write() as transaction:
            article_ids = expired_articles(transaction, keep, STEP_ARTICLES)
            drop_articles(transaction, article_ids)
            trim_history(transaction)
            trim_expired(transaction, keep)
        if engine := workspace.loaded_engine:
            engine.forget(article_ids)
            with workspace.store.write() as transaction:  # or the next article would wait for those of every step
                renew_stale_keys(transaction, engine)
    return len(article_ids)
