"""The HTTP application."""

import logging
from functools import partial
from importlib.metadata import version

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.requests import ClientDisconnect

from indexer.errors import BusyError, CorefeedError, NotFoundError, QueryError, QueryTimeoutError, UsageError
from indexer.ingest.inbox import InboxFull
from jobs.service.access import Gate
from jobs.service.answers import Json
from jobs.service.metrics import Metrics, Stopwatch
from jobs.service.routes import articles, changes, corrections, events, feeds, page, sql, stories, upkeep, watches
from jobs.service.schemas.upkeep import Problem
from jobs.service.service import Service
from jobs.service.settings import in_bytes
from storage.errors import TrimmedError

SMALL_REQUEST_BYTES = 2**20

# The nearest class decides. What is left is trouble with the store, such as a full disk.
_STATUS = {
    UsageError: 400,
    QueryError: 400,
    NotFoundError: 404,
    QueryTimeoutError: 408,
    BusyError: 409,
    TrimmedError: 410,
    InboxFull: 429,
    CorefeedError: 503,
}

log = logging.getLogger("corefeed.http")


def create_app(service: Service) -> FastAPI:
    app = FastAPI(
        title="corefeed",
        version=version("corefeed"),
        summary="A streaming index of news events",
        docs_url=None,  # these two pages would load scripts from elsewhere
        redoc_url=None,
        responses={
            "4XX": {"model": Problem, "description": "Refused"},
            503: {"model": Problem, "description": "Try again"},
        },
        strict_content_type=False,
        max_body_size=SMALL_REQUEST_BYTES,
    )
    app.state.service, app.state.metrics = service, Metrics(service)
    app.include_router(articles.router, max_body_size=in_bytes(service.settings.request_megabytes))
    for routes in (changes, corrections, events, feeds, page, sql, stories, upkeep, watches):
        app.include_router(routes.router)
    for kind, status in _STATUS.items():
        app.add_exception_handler(kind, partial(_refusal, status))
    app.add_exception_handler(RequestValidationError, _invalid)
    app.add_exception_handler(ClientDisconnect, partial(_refusal, 400))
    app.add_middleware(Gate, tokens=service.tokens)
    app.add_middleware(Stopwatch, metrics=app.state.metrics)
    return app


async def _refusal(status: int, _: Request, error: Exception) -> Json:
    if status == 503:
        log.error("%s", error)
    return Json({"detail": str(error)}, status, {"Retry-After": "5"} if status in (429, 503) else None)


async def _invalid(_: Request, error: Exception) -> Json:
    assert isinstance(error, RequestValidationError)
    faults = [f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors()[:5]]
    hint = " (send JSON, with Content-Type: application/json)" if isinstance(error.body, bytes) else ""
    return Json({"detail": "; ".join(faults) + hint}, 422)
