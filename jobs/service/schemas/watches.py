"""Watches and alerts."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field


class Watch(BaseModel):
    watch_id: int
    name: str
    words: str | None
    participant: str | None
    place: str | None
    source: str | None
    lang: str | None
    event_id: int | None
    min_sources: int
    webhook: str | None = Field(description="Only its host")
    created: datetime
    alerts: int
    last_alert: datetime | None
    undelivered: int
    last_error: str | None
    feed: str = Field(description="The path of its Atom feed")


class SavedWatch(Watch):
    secret: str | None


class Alert(BaseModel):
    alert_id: int
    uid: str
    watch_id: int
    watch: str
    raised: datetime
    kind: Literal["story", "event"]
    story_id: int
    event_id: int | None
    article_id: int
    title: str | None
    url: str | None
    outlet: str | None
    published: datetime | None
    delivery: Literal["none", "waiting", "delivered", "failed", "cancelled"]
    attempts: int
    next_attempt: datetime | None
    last_error: str | None
