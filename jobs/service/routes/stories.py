"""Stories, and what an event's or an article's page shows."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import RedirectResponse

from jobs.service.access import ToRead
from jobs.service.answers import Json
from jobs.service.parameters import Limit, Search, Words
from jobs.service.schemas.articles import Article, OutletCount
from jobs.service.schemas.events import Change, Coverage
from jobs.service.schemas.evidence import LinkGraph
from jobs.service.schemas.stories import FoundStory, TrendingStory, WholeStory

router = APIRouter()


@router.get("/api/stories", response_model=list[FoundStory], tags=["stories"])
def list_stories(service: ToRead, search: Search) -> Json:
    """The most covered stories of the index's latest 48 hours, or those that a search finds."""
    return Json(service.index.stories(**search).to_pylist())


@router.get("/api/trending", response_model=list[TrendingStory], tags=["stories"])
def trending(service: ToRead, hours: float = 24, limit: Limit = 20) -> Json:
    """Stories by the number of independent sources that took them up in the index's latest hours."""
    return Json(service.index.trending(hours, limit=limit).to_pylist())


@router.get(
    "/api/stories/{story_id}",
    response_model=WholeStory,
    tags=["stories"],
    responses={307: {"description": "It joined another story"}},
)
def get_story(
    service: ToRead, request: Request, story_id: int, articles: Annotated[int, Query(ge=0, le=5000)] = 300
) -> Response:
    """A story with its timeline, first articles and outlets."""
    story = service.index.story(story_id, article_limit=articles)
    if story["story_id"] != story_id:
        return RedirectResponse(f"/api/stories/{story['story_id']}?{request.url.query}".rstrip("?"), 307)
    return Json(story)


@router.get("/api/events/{event_id}/coverage", response_model=Coverage, tags=["events"])
def get_coverage(service: ToRead, event_id: int) -> Json:
    """Which outlets reported an event, when, and which did not."""
    return Json(service.index.coverage(event_id))


@router.get("/api/events/{event_id}/graph", response_model=LinkGraph, tags=["events"])
def get_graph(service: ToRead, event_id: int, limit: Limit = 150) -> Json:
    """An event's first mentions and the links among them."""
    return Json(service.index.link_graph(event_id, limit=limit))


@router.get("/api/events/{event_id}/history", response_model=list[Change], tags=["events"])
def get_history(service: ToRead, event_id: int, limit: Limit = 200) -> Json:
    """An event's creation, merges and splits, newest first."""
    return Json(service.index.history(event_id, limit=limit).to_pylist())


@router.get("/api/articles/{article_id}", response_model=Article, tags=["articles"])
def get_article(service: ToRead, article_id: int) -> Json:
    """An article with its mentions and their events."""
    return Json(service.index.article(article_id))


@router.get("/api/outlets", response_model=list[OutletCount], tags=["articles"])
def suggest_outlets(service: ToRead, q: Words = None, limit: Limit = 10) -> Json:
    """The outlets that a name, or the start of one, may mean. Without `q`, the busiest."""
    return Json(service.index.suggest_outlets(q or "", limit=limit))
