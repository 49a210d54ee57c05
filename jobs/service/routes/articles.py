"""Pushing articles, and reading them and their outlets."""

import asyncio
import io
from itertools import chain, islice
from typing import Any

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, HTTPException, Request

from indexer.article import Article, Reject
from indexer.errors import CorefeedError, UsageError
from indexer.ingest.admission import chunked
from indexer.ingest.inbox import Inbox, Lane, lane_for
from indexer.reading import ReadOptions, ReadTally
from indexer.reading.formats import with_clear_failures
from indexer.reading.json_files import read_json
from indexer.reading.streams import Input
from jobs.service.access import ToAdminister, ToRead
from jobs.service.answers import Json
from jobs.service.parameters import Limit, Words
from jobs.service.schemas import articles as schemas
from jobs.service.schemas.upkeep import Problem

MAX_RECORDS = 25_000
UPLOAD_SECONDS = 120
LISTED_REJECTS = 100

router = APIRouter(tags=["articles"])
# Each upload is held in memory, so few are read at a time. Their threads are not those that queries use.
_uploads, _threads = CapacityLimiter(8), CapacityLimiter(8)

_ARTICLE = {
    "type": "object",
    "properties": {name: {"type": "string"} for name in ("id", "url", "source", "lang", "published", "title", "text")},
}
_BODY = {
    "application/json": {"schema": {"oneOf": [_ARTICLE, {"type": "array", "items": _ARTICLE}]}},
    "application/x-ndjson": {"schema": {"type": "string"}},
}


@router.post(
    "/api/articles",
    response_model=schemas.Pushed,
    status_code=202,
    responses={422: {"model": schemas.Pushed | Problem, "description": "Nothing could be accepted"}},
    openapi_extra={"requestBody": {"required": True, "content": _BODY}},
)
async def push_articles(service: ToAdminister, request: Request, backfill: bool | None = None) -> Json:
    """Queue articles, as JSON or JSON Lines. 202 means that they are on disk; 429 that the inbox is full."""
    if request.headers.get("Content-Encoding", "identity") != "identity":
        raise HTTPException(415, "send the body uncompressed")
    async with _uploads:
        try:
            async with asyncio.timeout(UPLOAD_SECONDS):
                body = await request.body()
        except TimeoutError:
            raise HTTPException(408, f"the body did not arrive within {UPLOAD_SECONDS} s") from None
        outcome = await to_thread.run_sync(_queue, service.inbox, body, backfill, limiter=_threads)
    return Json(outcome, 202 if outcome["accepted"] or not outcome["rejected"] else 422)


@router.get("/api/articles/{article_id}", response_model=schemas.Article)
def get_article(service: ToRead, article_id: int) -> Json:
    """An article with its mentions and their events."""
    return Json(service.index.article(article_id))


@router.get("/api/outlets", response_model=list[schemas.OutletCount])
def suggest_outlets(service: ToRead, q: Words = None, limit: Limit = 10) -> Json:
    """The outlets that a name, or the start of one, may mean. Without `q`, the busiest."""
    return Json(service.index.suggest_outlets(q or "", limit=limit))


def _queue(inbox: Inbox, body: bytes, backfill: bool | None) -> dict[str, Any]:
    inbox.require_room(Lane.BACKFILL if backfill else Lane.PUSH)
    records = _read(body)
    rejects = [record for record in records if isinstance(record, Reject)]
    inbox.put(records, lane_for(len(records)) if backfill is None else Lane.BACKFILL if backfill else Lane.PUSH)
    outcome = {
        "accepted": len(records) - len(rejects),
        "rejected": len(rejects),
        "rejects": [{"position": reject.position, "reason": reject.reason} for reject in rejects[:LISTED_REJECTS]],
    }
    return outcome | ({"detail": rejects[0].reason} if rejects and not outcome["accepted"] else {})


def _read(body: bytes) -> list[Article | Reject]:
    if not body or body.isspace():
        raise UsageError("the body is empty: send articles as JSON or JSON Lines")
    options = ReadOptions(spell=None)
    source = Input("push", lambda: io.BytesIO(body), options, ReadTally())

    def read() -> Any:
        yield from read_json(source)

    try:
        records = list(islice(chain.from_iterable(chunked(with_clear_failures(read(), options))), MAX_RECORDS + 1))
    except CorefeedError as error:
        raise UsageError(f"the body cannot be read: {error}") from None
    if len(records) > MAX_RECORDS:
        raise HTTPException(413, f"a request may hold {MAX_RECORDS:,} articles at most")
    return records
