"""Stories."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from jobs.service.access import ToRead
from jobs.service.answers import Json, merged_into
from jobs.service.parameters import Limit, Search
from jobs.service.schemas.stories import FoundStory, TrendingStory, WholeStory

router = APIRouter(tags=["stories"])


@router.get("/api/stories", response_model=list[FoundStory])
def list_stories(service: ToRead, search: Search) -> Json:
    """The most covered stories of the index's latest 48 hours, or those that a search finds."""
    return Json(service.index.stories(**search).to_pylist())


@router.get("/api/trending", response_model=list[TrendingStory])
def trending(service: ToRead, hours: float = 24, limit: Limit = 20) -> Json:
    """Stories by the number of independent sources that took them up in the index's latest hours."""
    return Json(service.index.trending(hours, limit=limit).to_pylist())


@router.get(
    "/api/stories/{story_id}",
    response_model=WholeStory,
    responses={307: {"description": "It joined another story"}},
)
def get_story(
    service: ToRead, request: Request, story_id: int, articles: Annotated[int, Query(ge=0, le=5000)] = 300
) -> Response:
    """A story with its timeline, first articles and outlets."""
    story = service.index.story(story_id, article_limit=articles)
    if story["story_id"] != story_id:
        return merged_into(f"/api/stories/{story['story_id']}", request)
    return Json(story)
