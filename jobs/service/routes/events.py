"""The news, and single events."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from jobs.service.access import ToRead
from jobs.service.answers import Json, merged_into
from jobs.service.parameters import Limit, Search
from jobs.service.schemas.events import Change, Coverage, FoundEvent, WholeEvent
from jobs.service.schemas.evidence import LinkGraph

router = APIRouter(tags=["events"])


@router.get("/api/events", response_model=list[FoundEvent])
def list_events(service: ToRead, search: Search, fold: bool = True) -> Json:
    """The most covered events of the index's latest 48 hours, or those that match the words in `q`."""
    return Json(service.index.events(fold=fold, **search).to_pylist())


@router.get(
    "/api/events/{event_id}",
    response_model=WholeEvent,
    responses={307: {"description": "The event is now part of another"}},
)
def get_event(
    service: ToRead, request: Request, event_id: int, mentions: Annotated[int, Query(ge=0, le=2000)] = 200
) -> Response:
    """An event with its first mentions in context."""
    event = service.index.event(event_id, mention_limit=mentions)
    if event["event_id"] != event_id:
        return merged_into(f"/api/events/{event['event_id']}", request)
    return Json(event)


@router.get("/api/events/{event_id}/coverage", response_model=Coverage)
def get_coverage(service: ToRead, event_id: int) -> Json:
    """Which outlets reported an event, when, and which did not."""
    return Json(service.index.coverage(event_id))


@router.get("/api/events/{event_id}/graph", response_model=LinkGraph)
def get_graph(service: ToRead, event_id: int, limit: Limit = 150) -> Json:
    """An event's first mentions and the links among them."""
    return Json(service.index.link_graph(event_id, limit=limit))


@router.get("/api/events/{event_id}/history", response_model=list[Change])
def get_history(service: ToRead, event_id: int, limit: Limit = 200) -> Json:
    """An event's creation, merges and splits, newest first."""
    return Json(service.index.history(event_id, limit=limit).to_pylist())
