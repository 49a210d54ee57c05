"""The news, and single events."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import RedirectResponse

from jobs.service.access import ToRead
from jobs.service.answers import Json
from jobs.service.parameters import Search
from jobs.service.schemas.events import FoundEvent, WholeEvent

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
        # Not permanent: a later merge moves it on.
        return RedirectResponse(f"/api/events/{event['event_id']}?{request.url.query}".rstrip("?"), 307)
    return Json(event)
