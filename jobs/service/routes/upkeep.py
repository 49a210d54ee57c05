"""Health, metrics and jobs."""

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import BaseModel, ConfigDict

from jobs.service.access import ToAdminister, ToRead
from jobs.service.answers import Json

router = APIRouter(tags=["upkeep"])


class ReclusterOptions(BaseModel):
    model_config = ConfigDict(extra="forbid")

    full: bool = False
    accurate: bool = False


@router.api_route("/healthz", methods=["HEAD"], include_in_schema=False)
@router.get("/healthz")
async def health(request: Request) -> Json:
    """Needs no token. A service that cannot go on exits, so an answer means that it works."""
    stopping = request.app.state.service.stopping.is_set()
    return Json({"status": "stopping" if stopping else "ok"}, 503 if stopping else 200)


@router.get("/metrics", response_class=Response)
def metrics(_: ToRead, request: Request) -> Response:
    """In Prometheus's text format."""
    return Response(generate_latest(request.app.state.metrics.registry), media_type=CONTENT_TYPE_LATEST)


@router.get("/api/status")
def status(service: ToRead, request: Request) -> Json:
    """Counts, the inbox's lag, the next scheduled runs, and the scope of the token that asks."""
    return Json(service.status() | {"scope": request.state.grant.scope})


@router.post("/api/recluster")
def recluster(service: ToAdminister, options: ReclusterOptions | None = None) -> Json:
    """Recluster now, and answer with the counts when it is done. 409 if a run is under way."""
    summary = service.index.recluster(wait=False, **(options or ReclusterOptions()).model_dump())
    return Json(summary.counts() | {"seconds": round(summary.seconds, 3)})
