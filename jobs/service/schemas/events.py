"""Events, their coverage and their changes."""

from datetime import date, datetime
from typing import Literal

from pydantic import BaseModel, Field

from jobs.service.schemas.articles import Found, Mention, OutletCount, Precision


class Card(BaseModel):
    """Who, where and when. The region, country and coordinates are those of the first place that is on the map."""

    participants: list[str]
    places: list[str]
    happened: date | None
    region: str | None
    country: str | None
    latitude: float | None
    longitude: float | None


class Event(Card):
    event_id: int
    title: str | None
    first_seen: datetime | None
    last_seen: datetime | None
    mentions: int
    articles: int
    reports: int
    lead_articles: int
    sources: int
    story_id: int | None
    first_outlet: str | None
    first_article_id: int | None


class FoundEvent(Found, Event):
    related: int = Field(description="How many events are folded into this row")


class MentioningStory(BaseModel):
    story_id: int
    title: str | None
    articles: int


class WholeEvent(Event):
    story_title: str | None
    mention_list: list[Mention]
    story_list: list[MentioningStory]


class FirstReport(OutletCount):
    first_report: datetime | None
    published_precision: Precision | None


class ReportingOutlet(FirstReport):
    first_article_id: int
    url: str | None
    independent: bool
    delay_seconds: int | None = Field(description="In whole days, if this report or the first has only a date")


class CoveragePoint(BaseModel):
    time: datetime
    articles: int
    sources: int


class Coverage(BaseModel):
    event_id: int
    reported: list[ReportingOutlet]
    silent: list[OutletCount]
    over_time: list[CoveragePoint]


class Change(BaseModel):
    seq: int
    changed: datetime
    kind: Literal["created", "grew", "shrank", "split", "merged", "removed"]
    event_id: int
    other_event_id: int | None
    cause: str
