"""Stories."""

from datetime import date, datetime

from pydantic import Field

from jobs.service.schemas.articles import ArticleHeading, Found
from jobs.service.schemas.events import Card, Event, FirstReport


class Story(Card):
    story_id: int
    title: str | None
    first_seen: datetime | None
    last_seen: datetime | None
    articles: int
    reports: int
    sources: int
    events: int
    title_article_id: int
    main_event_id: int | None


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
    day: date | None = Field(description="When it happened, or else when it was first reported")
    story_articles: int
    main: bool = Field(description="Whether an article is mainly about it")
    major: bool = Field(description="Whether it is one of the story's few main events")
    background: bool
    first_report: datetime | None


class StoryArticle(ArticleHeading):
    main_event_id: int | None


class WholeStory(Story):
    timeline: list[TimelineEvent]
    article_list: list[StoryArticle]
    outlets: list[FirstReport]
