"""Stories."""

from datetime import date, datetime

from pydantic import BaseModel, Field

from jobs.service.schemas.articles import ArticleHeading, Found
from jobs.service.schemas.events import Event, FirstReport


class Story(BaseModel):
    story_id: int
    title: str | None
    first_seen: datetime | None
    last_seen: datetime | None
    articles: int
    reports: int
    sources: int
    events: int
    title_article_id: int


class StoryCard(Story):
    outlets: list[str] = Field(description="The first five to report it")
    summary: str | None


class FoundStory(Found, StoryCard):
    pass


class TrendingStory(StoryCard):
    rank: int
    new_sources: int
    earlier_sources: int
    new_reports: int
    is_new: bool
    activity: list[int] = Field(description="Articles in equal slices of twice the window, oldest first")


class TimelineEvent(Event):
    day: date | None
    story_articles: int
    main: bool
    first_report: datetime | None


class StoryArticle(ArticleHeading):
    main_event_id: int | None


class WholeStory(Story):
    timeline: list[TimelineEvent]
    article_list: list[StoryArticle]
    outlets: list[FirstReport]
