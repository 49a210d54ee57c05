"""The log of changes to events, as pages or as a stream."""

import asyncio
import time
from collections.abc import AsyncIterator
from typing import Annotated, Any

from anyio import to_thread
from fastapi import APIRouter, Header, HTTPException, Query, Request, Response
from fastapi.responses import StreamingResponse

from jobs.cli.output import to_json
from jobs.service.access import ToRead, grant_of
from jobs.service.answers import Json, described_as
from jobs.service.schemas.events import Change
from jobs.service.service import Service
from storage.changes import changes_after
from storage.errors import TrimmedError

MAX_STREAMS = 200
LOOK_EVERY_SECONDS = 0.2
KEEP_ALIVE_SECONDS = 15

router = APIRouter(tags=["events"])
_streams: set[object] = set()


@router.get("/api/changes", response_model=list[Change], responses=described_as("text/event-stream"))
async def list_changes(
    service: ToRead,
    request: Request,
    after: Annotated[int, Query(ge=-1, lt=2**63)] = 0,
    limit: Annotated[int, Query(ge=1, le=10_000)] = 1000,
    last_event_id: Annotated[int | None, Header(ge=0, lt=2**63)] = None,
) -> Response:
    """Changes with a `seq` above `after`, oldest first; -1 means from now on.

    With `Accept: text/event-stream` they keep coming, and `Last-Event-ID` resumes. 410 means that some are no
    longer kept: start afresh from 0.
    """
    after = after if last_event_id is None else last_event_id
    if after < 0:
        after = await to_thread.run_sync(_latest, service)
    if "text/event-stream" not in request.headers.get("Accept", ""):
        return Json(await to_thread.run_sync(_page, service, after, limit))
    if len(_streams) >= MAX_STREAMS:
        raise HTTPException(429, f"{MAX_STREAMS} streams are open already", {"Retry-After": "30"})
    if after:
        await to_thread.run_sync(_page, service, after, 0)  # while a refusal can still be the answer
    stream = _stream(service, request, after, limit)
    return StreamingResponse(stream, media_type="text/event-stream", headers={"X-Accel-Buffering": "no"})


async def _stream(service: Service, request: Request, after: int, limit: int) -> AsyncIterator[str]:
    store, seen_commits, last_sent = service.workspace.store, -1, time.monotonic()
    _streams.add(ticket := object())
    try:
        # A client that loses the stream before its first change resumes from here.
        yield f"id: {after}\n\n"
        while not service.stopping.is_set():
            commits, changes = store.commits, []
            if commits != seen_commits:
                changes = await to_thread.run_sync(_page, service, after, limit)
            if changes or time.monotonic() - last_sent > KEEP_ALIVE_SECONDS:
                if grant_of(request, service.tokens) is None:
                    return
                yield "".join(f"id: {row['seq']}\ndata: {to_json(row)}\n\n" for row in changes) or ":\n\n"
                after, last_sent = changes[-1]["seq"] if changes else after, time.monotonic()
            if len(changes) < limit:
                seen_commits = commits
                await asyncio.sleep(LOOK_EVERY_SECONDS)
    except TrimmedError:  # the client is told when it resumes
        return
    finally:
        _streams.discard(ticket)


def _page(service: Service, after: int, limit: int) -> list[dict[str, Any]]:
    with service.workspace.store.read() as session:
        return changes_after(session, after, limit)


def _latest(service: Service) -> int:
    with service.workspace.store.read() as session:
        return session.counter("change")
