"""Watches, their alerts and their feeds."""

from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query, Request, Response
from pydantic import BaseModel

from jobs.service.access import ToCorrect, ToRead
from jobs.service.answers import Json, described_as
from jobs.service.schemas.watches import Alert, SavedWatch, Watch
from jobs.service.tokens import Scope

router = APIRouter(tags=["alerts"])


class NewWatch(BaseModel, extra="forbid"):
    name: str | None = None
    words: str | None = None
    participant: str | None = None
    place: str | None = None
    source: str | None = None
    lang: str | None = None
    event_id: int | None = None
    min_sources: int = 1
    webhook: str | None = None


@router.get("/api/watches", response_model=list[Watch])
def list_watches(service: ToRead) -> Json:
    return Json([_with_feed(watch) for watch in service.index.watches().to_pylist()])


@router.post("/api/watches", response_model=SavedWatch, status_code=201)
def add_watch(service: ToCorrect, request: Request, watch: NewWatch) -> Json:
    """Save a search or an event, once however often it is asked. Only this answer has the webhook's `secret`."""
    if watch.webhook:
        _require_admin(request)
    watch.webhook = watch.webhook or None
    return Json(_with_feed(service.index.watch(**watch.model_dump())), 201)


@router.delete("/api/watches/{watch_id}", status_code=204)
def remove_watch(service: ToCorrect, request: Request, watch_id: int) -> None:
    """Its past alerts stay."""
    if any(watch["watch_id"] == watch_id and watch["webhook"] for watch in service.index.watches().to_pylist()):
        _require_admin(request)
    service.index.unwatch(watch_id)


@router.get("/api/watches/{watch_id}/atom", response_class=Response, responses=described_as("application/atom+xml"))
def atom_feed(service: ToRead, request: Request, watch_id: int) -> Response:
    """A feed reader passes its token as `?token=`."""
    return Response(service.index.atom(watch_id, page_url=str(request.base_url)), media_type="application/atom+xml")


@router.get("/api/alerts", response_model=list[Alert])
def list_alerts(
    service: ToRead,
    watch: int | None = None,
    limit: Annotated[int, Query(ge=0, le=1000)] = 100,
    before: Annotated[int | None, Query(ge=0, lt=2**63)] = None,
) -> Json:
    """Newest first. For the next page, pass the last `alert_id` as `before`."""
    return Json(service.index.alerts(watch, limit=limit, before=before).to_pylist())


def _require_admin(request: Request) -> None:
    """A webhook makes the service connect to any address, private ones included, and other systems depend on it."""
    if not request.state.grant.scope.allows(Scope.ADMIN):
        raise HTTPException(403, "a watch with a webhook needs a token with the scope 'admin'")


def _with_feed(watch: dict[str, Any]) -> dict[str, Any]:
    return watch | {"feed": f"/api/watches/{watch['watch_id']}/atom"}
