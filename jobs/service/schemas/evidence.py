"""Links, the reasons for them, and corrections."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from jobs.service.schemas.articles import Mention, Span
from jobs.service.schemas.events import Event


class Correction(BaseModel):
    """It names two events or two stories: first the one that it made or left, then the other."""

    correction_id: int
    kind: Literal["merge", "split", "move", "merge_stories", "move_articles"]
    made: datetime
    author: str | None
    note: str | None
    event_id: int | None
    other_event_id: int | None
    story_id: int | None
    other_story_id: int | None
    title: str | None
    other_title: str | None
    moved_mentions: list[int] | None
    moved_articles: int
    other_articles: int
    undone: datetime | None
    undone_by: str | None


class ScoredPair(BaseModel):
    mention_a: int
    mention_b: int
    score: float


class Link(ScoredPair):
    origin: Literal["pair", "graph", "user"]


class Node(BaseModel):
    mention_id: int
    article_id: int
    phrase: str | None
    outlet: str | None
    published: datetime | None
    title: str | None


class LinkGraph(BaseModel):
    event_id: int
    nodes: list[Node]
    edges: list[Link]
    truncated: bool


class Evidence(BaseModel):
    kind: str
    name: str
    weight: float
    agreed: list[str]
    clashed: list[list[str]] = Field(description="Empty, or for each side what it has and the other lacks")
    reason: str | None = Field(description="What agreed and what clashed, as a sentence")


class Step(Link):
    rule: Literal["copy", "article", "event", "graph", "user", "earlier"]
    start: Mention = Field(alias="from")
    to: Mention


class Explanation(BaseModel):
    joined: bool
    verdict: str
    a: Mention
    b: Mention
    score: float | None
    evidence: list[Evidence]
    path: list[Step]
    corrections: list[Correction]
    closest: ScoredPair | None


class MatchedMention(Span):
    event_id: int | None
    score: float | None


class MatchedEvent(Event):
    score: float
    cues: list[Span] = Field(description="The words of the text that led to it")
    evidence: list[Evidence]


class Matches(BaseModel):
    mentions: list[MatchedMention]
    events: list[MatchedEvent]
