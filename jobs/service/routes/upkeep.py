"""Health, metrics and jobs."""

import json

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import BaseModel

from jobs.service.access import ToAdminister, ToRead
from jobs.service.answers import Json, described_as
from jobs.service.parameters import Limit
from jobs.service.schemas.upkeep import Health, Reclustered, Run, Status, Token

router = APIRouter(tags=["upkeep"])


class ReclusterOptions(BaseModel, extra="forbid"):
    full: bool = False
    accurate: bool = False


@router.api_route("/healthz", methods=["HEAD"], include_in_schema=False)
@router.get("/healthz", response_model=Health, responses={503: {"model": Health, "description": "It is stopping"}})
async def health(request: Request) -> Json:
    """Needs no token. A service that cannot go on exits, so an answer means that it works."""
    stopping = request.app.state.service.stopping.is_set()
    return Json({"status": "stopping" if stopping else "ok"}, 503 if stopping else 200)


@router.get("/metrics", response_class=Response, responses=described_as("text/plain"))
def metrics(_: ToRead, request: Request) -> Response:
    """In Prometheus's text format."""
    return Response(generate_latest(request.app.state.metrics.registry), media_type=CONTENT_TYPE_LATEST)


@router.get("/api/status", response_model=Status)
def status(service: ToRead, request: Request) -> Json:
    """Counts, the inbox's lag, the next scheduled runs, and the scope of the token that asks."""
    return Json(service.status() | {"scope": request.state.grant.scope})


@router.get("/api/runs", response_model=list[Run])
def list_runs(service: ToRead, limit: Limit = 20) -> Json:
    """The latest jobs, newest first."""
    runs = service.index.sql("FROM runs ORDER BY run_id DESC LIMIT ?", [limit]).to_pylist()
    return Json([run | {"counts": run["counts"] and json.loads(run["counts"])} for run in runs])


@router.post("/api/recluster", response_model=Reclustered)
def recluster(service: ToAdminister, options: ReclusterOptions | None = None) -> Json:
    """Recluster now, and answer with the counts when it is done. 409 if a run is under way."""
    summary = service.index.recluster(wait=False, **(options or ReclusterOptions()).model_dump())
    return Json(summary.counts() | {"seconds": round(summary.seconds, 3)})


@router.get("/api/token", response_model=Token)
async def describe_token(_: ToRead, request: Request) -> Json:
    """The name and scope of the token that asks."""
    return Json({"name": request.state.grant.name, "scope": request.state.grant.scope})
