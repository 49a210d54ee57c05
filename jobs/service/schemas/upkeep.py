"""The service's own state: feeds, jobs, health, tokens, and results of SQL."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from jobs.service.tokens import Scope


class Problem(BaseModel):
    detail: str


class Health(BaseModel):
    status: Literal["ok", "stopping"]


class Token(BaseModel):
    name: str
    scope: Scope


class Status(BaseModel):
    path: str
    bytes: int
    format: int
    model: str | None
    needs_upgrade: bool
    holder_pid: int
    keep_days: float | None
    articles: int
    copies: int
    mentions: int
    events: int
    top_events: int
    outlets: int
    rejects: int
    earliest: datetime | None
    latest: datetime | None
    last_ingested: datetime | None
    last_recluster: datetime | None
    running: list[str]
    changes_trimmed_to: int
    inbox_waiting: int
    inbox_bytes: int
    inbox_lag_seconds: float
    indexing_problem: str | None
    next_recluster: datetime | None
    next_snapshot: datetime | None
    scope: Scope


class Run(BaseModel):
    run_id: int
    job: str
    started: datetime
    ended: datetime | None
    outcome: Literal["running", "done", "failed", "interrupted"]
    counts: dict[str, Any] | None
    error: str | None


class Reclustered(BaseModel):
    """Its steps add counts of their own."""

    model_config = ConfigDict(extra="allow")

    mentions: int
    events: int
    merged: int
    split: int
    moved: int
    graph_links: int
    deferred: int
    seconds: float


class Feed(BaseModel):
    feed_id: int
    url: str
    title: str | None
    source: str | None
    health: Literal["new", "ok", "quiet", "failing"]
    articles: int
    last_article: datetime | None
    last_polled: datetime | None
    last_success: datetime | None
    next_poll: datetime
    failures: int
    error: str | None
    page_error: str | None
    moved_to: str | None
    every_seconds: float | None
    fetch_pages: bool
    added: datetime


class AddedFeed(BaseModel):
    feed_id: int
    new: bool


class SqlResult(BaseModel):
    columns: list[str]
    truncated: bool
    rows: list[dict[str, Any]]
