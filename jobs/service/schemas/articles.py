"""Articles and their mentions."""

from datetime import date, datetime
from typing import Literal

from pydantic import BaseModel, Field

Precision = Literal["second", "minute", "day", "month", "year"]


class Headline(BaseModel):
    article_id: int
    title: str | None
    url: str | None
    outlet: str | None
    published: datetime | None
    published_precision: Precision | None


class ArticleHeading(Headline):
    lang: str | None
    duplicate_of: int | None


class Span(BaseModel):
    field: Literal["title", "text"]
    start_char: int
    end_char: int
    phrase: str | None


class Mention(Span, ArticleHeading):
    """In its sentence, with its article's heading."""

    mention_id: int
    event_id: int
    sentence: str | None
    sentence_start: int
    leads: bool
    salience: float | None
    prominence: str | None
    realis: str | None
    sentiment: str | None
    happened: date | None
    source: str | None


class ArticleMention(Mention):
    event_title: str | None
    event_articles: int


class Article(ArticleHeading):
    headline: str | None = Field(description="The title without markup or the site's name")
    external_id: str | None
    source: str | None
    text: str | None
    text_status: Literal["whole", "teaser", "unfetched", "forgotten"]
    ingested: datetime
    updated: datetime
    revision: int
    main_event_id: int | None
    story_id: int
    story_title: str | None
    extra: str | None = Field(description="The input's other fields, as JSON text")
    mention_list: list[ArticleMention]


class Found(BaseModel):
    """What a list adds to a row. The row's other counts are those within the list's period."""

    total_articles: int = Field(description="Its articles of any time")
    matches: int = Field(description="How many articles meet every filter")
    matching_articles: list[Headline] = Field(description="The first five of those")


class OutletCount(BaseModel):
    outlet: str
    articles: int


class Reject(BaseModel):
    position: int | None
    reason: str


class Pushed(BaseModel):
    accepted: int
    rejected: int
    rejects: list[Reject]
    detail: str | None = Field(None, description="The first reason, if nothing was accepted")
