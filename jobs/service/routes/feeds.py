"""Subscriptions."""

from typing import Annotated

from fastapi import APIRouter
from pydantic import BaseModel, Field

from indexer.web.urls import MAX_URL_CHARACTERS
from jobs.service.access import ToAdminister, ToRead
from jobs.service.answers import Json
from jobs.service.schemas.upkeep import AddedFeed, Feed

router = APIRouter(tags=["feeds"])

Name = Annotated[str | None, Field(max_length=300)]


class NewFeed(BaseModel, extra="forbid"):
    url: Annotated[str, Field(max_length=MAX_URL_CHARACTERS)]
    title: Name = None
    source: Name = None
    every_seconds: float | None = None
    fetch_pages: bool | None = None


@router.get("/api/feeds", response_model=list[Feed])
def list_feeds(service: ToRead) -> Json:
    """Each feed and its health."""
    return Json(service.index.feeds().to_pylist())


@router.post(
    "/api/feeds",
    response_model=AddedFeed,
    status_code=201,
    responses={200: {"model": AddedFeed, "description": "It was followed already"}},
)
def add_feed(service: ToAdminister, feed: NewFeed) -> Json:
    """Follow a feed. One that is followed already takes the options given, and is polled at once."""
    [added] = service.index.add_feeds([feed.model_dump()])
    return Json(added, 201 if added["new"] else 200)


@router.delete("/api/feeds/{feed_id}", status_code=204)
def remove_feed(service: ToAdminister, feed_id: int) -> None:
    """Stop following a feed. Its articles stay."""
    service.index.remove_feed(feed_id)
