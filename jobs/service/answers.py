"""Bodies of HTTP answers, with values written as the command line writes them."""

import io
from typing import Any

import pyarrow as pa
from fastapi import Request, Response
from fastapi.responses import JSONResponse, RedirectResponse

from jobs.cli.output import print_rows, to_json
from storage.guard import QueryResult

ARROW = "application/vnd.apache.arrow.stream"
TABLE_FORMATS = {"application/json": "json", "text/csv": "csv", "application/x-ndjson": "jsonl", ARROW: "arrow"}


class Json(JSONResponse):
    """Takes times, decimals and other values of SQL too."""

    def render(self, content: Any) -> bytes:
        return to_json(content).encode(errors="replace")


def table_answer(result: QueryResult, accept: str) -> Response:
    """In the first format that `accept` names; JSON if it names none."""
    asked = (part.partition(";")[0].strip().lower() for part in accept.split(","))
    kind = next((kind for kind in asked if kind in TABLE_FORMATS), "application/json")
    table, truncated = result.table, to_json(result.truncated)
    headers = {"X-Truncated": truncated, "X-Lag-Seconds": f"{result.lag_seconds:.1f}"}
    if kind == ARROW:
        sink = io.BytesIO()
        with pa.ipc.new_stream(sink, table.schema) as writer:
            writer.write_table(table)
        return Response(sink.getvalue(), headers=headers, media_type=kind)
    rows = io.StringIO()
    print_rows(table, TABLE_FORMATS[kind], file=rows)
    body = rows.getvalue()
    if kind == "application/json":
        body = f'{{"columns": {to_json(table.column_names)}, "truncated": {truncated}, "rows": {body}}}'
    return Response(body, headers=headers, media_type=kind)


def merged_into(path: str, request: Request) -> Response:
    """Not permanent: a later merge moves it on."""
    return RedirectResponse(f"{path}?{request.url.query}".rstrip("?"), 307)


def described_as(*media_types: str) -> dict[int | str, dict[str, Any]]:
    """For a route's `responses`: its bodies that are not JSON."""
    content = {
        kind: {"schema": {"type": "string"} | ({"format": "binary"} if kind == ARROW else {})} for kind in media_types
    }
    return {200: {"content": content}}
