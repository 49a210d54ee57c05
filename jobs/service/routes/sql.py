"""Read-only SQL."""

from functools import partial
from typing import Annotated, Any

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field

from jobs.service.access import ToRead
from jobs.service.answers import TABLE_FORMATS, described_as, table_answer
from jobs.service.schemas.upkeep import SqlResult
from jobs.service.service import Service
from jobs.service.tokens import Scope

MAX_QUERY_CHARACTERS = 100_000
MAX_RESULT_BYTES = 64 * 2**20

router = APIRouter(tags=["sql"])
# Apart, so that slow queries of lesser tokens never hold up the owner's, nor either the other routes.
_threads = {True: CapacityLimiter(8), False: CapacityLimiter(8)}


class Query(BaseModel):
    query: Annotated[str, Field(max_length=MAX_QUERY_CHARACTERS)]
    params: list[Any] | dict[str, Any] | None = None


@router.post(
    "/api/sql",
    response_model=SqlResult,
    responses=described_as(*(kind for kind in TABLE_FORMATS if kind != "application/json")),
)
async def run_sql(service: ToRead, request: Request, body: Query) -> Response:
    """One SELECT. The header `X-Truncated`, and `truncated` in JSON, say whether the row limit cut the result."""
    untrusted = request.state.grant.scope is not Scope.ADMIN
    answer = partial(_answer, service, body, untrusted, request.headers.get("Accept", ""))
    return await to_thread.run_sync(answer, limiter=_threads[untrusted])


def _answer(service: Service, body: Query, untrusted: bool, accept: str) -> Response:
    result = service.index.query(
        body.query,
        body.params,
        seconds=service.settings.sql_seconds,
        max_rows=service.settings.sql_rows,
        max_bytes=MAX_RESULT_BYTES,
        untrusted=untrusted,
    )
    return table_answer(result, accept)
