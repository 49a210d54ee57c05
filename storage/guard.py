"""Users' SQL: it reads the index, and does nothing else."""

import json
import threading
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa

from storage.errors import QueryError, QueryTimeoutError
from storage.session import Params, Session
from storage.store import Store

# Others read files, the index's own included, or have effects, as `checkpoint()` does.
_TABLE_FUNCTIONS = {
    "duckdb_columns",
    "duckdb_functions",
    "duckdb_tables",
    "duckdb_views",
    "events_as_of",
    "events_between",
    "generate_series",
    "json_each",
    "json_tree",
    "range",
    "repeat",
    "stories_between",
    "unnest",
}
_FORBIDDEN_FUNCTIONS = {"json_serialize_plan", "nextval", "setseed", "write_log"}
_PUBLIC_SCHEMAS = {"main", "information_schema", "pg_catalog"}
_ROWS_PER_FETCH = 2048


@dataclass(slots=True, frozen=True)
class Limits:
    seconds: float | None = None
    rows: int | None = None
    bytes: int | None = None


@dataclass(slots=True, frozen=True)
class QueryResult:
    table: pa.Table
    truncated: bool  # more rows matched than the limits allow
    lag_seconds: float = 0.0  # the age of the copy that answered, if the index has changed since


def run_query(store: Store, query: str, params: Params, limits: Limits, *, public_only: bool = False) -> QueryResult:
    with store.read() as session:
        cursor = session.cursor
        store.user_queries[threading.get_ident()] = cursor
        try:
            _vet(session, query, public_only)
            if limits.seconds is not None:
                cursor.execute(f"SET SESSION max_execution_time = {max(1, round(limits.seconds * 1000))}")
            return _fetch(cursor.sql(query, params=_plain_params(params) or None), limits)
        except (duckdb.Error, pa.ArrowException, OSError) as error:
            raise _explained(error, limits) from None
        finally:
            del store.user_queries[threading.get_ident()]


def _plain_params(params: Any) -> Params:
    """DuckDB refuses NumPy's and Arrow's numbers, which is what an earlier result holds."""
    if params is None:
        return None
    if isinstance(params, Mapping):
        return {name: _plain(value) for name, value in params.items()}
    if isinstance(params, str) or not isinstance(params, Iterable):
        raise QueryError("parameters must be a list, or a dict of names: put a single one in [brackets]")
    return [_plain(value) for value in params]


def _plain(value: Any) -> Any:
    if isinstance(value, list | tuple | pa.Array | pa.ChunkedArray):
        return [_plain(item) for item in value]
    if isinstance(value, np.datetime64):  # with nanoseconds it would become a number
        return value.astype("datetime64[us]").item()
    return value.as_py() if isinstance(value, pa.Scalar) else value.tolist() if hasattr(value, "tolist") else value


def _fetch(relation: duckdb.DuckDBPyRelation, limits: Limits) -> QueryResult:
    if limits.rows is None and limits.bytes is None:
        return QueryResult(relation.to_arrow_table(), truncated=False)
    batches, rows, size = [], 0, 0
    with relation.to_arrow_reader(_ROWS_PER_FETCH) as reader:
        for batch in reader:
            cut = limits.rows is not None and rows + len(batch) > limits.rows
            batches.append(batch.slice(0, limits.rows - rows) if cut and limits.rows is not None else batch)
            rows, size = rows + len(batch), size + batches[-1].nbytes
            if limits.bytes is not None and size > limits.bytes:
                raise QueryError(f"the result is larger than {limits.bytes // 2**20} MB: ask for less")
            if cut:
                return QueryResult(pa.Table.from_batches(batches, reader.schema), truncated=True)
        return QueryResult(pa.Table.from_batches(batches, reader.schema), truncated=False)


def _vet(session: Session, query: str, public_only: bool) -> None:
    # The parser alone is asked first, because preparing some statements already acts on them.
    tree = json.loads(session.cursor.execute("SELECT json_serialize_sql(?::VARCHAR)", [query]).fetchall()[0][0])
    if tree["error"] and tree.get("error_type") == "parser":
        raise QueryError(f"SQL syntax: {tree['error_message']}")
    if tree["error"]:
        raise QueryError("SQL is read-only here: it runs SELECT, DESCRIBE, SUMMARIZE, SHOW, and PIVOT with an IN list")
    if len(tree["statements"]) != 1:
        raise QueryError("give exactly one SQL statement")
    for node in _nodes(tree):
        if node.get("type") == "TABLE_FUNCTION":
            name = node["function"].get("function_name", "").lower()
            if name not in _TABLE_FUNCTIONS:
                raise QueryError(f"the table function {name}() is not allowed: SQL reads the index only")
        elif node.get("type") == "BASE_TABLE":
            _vet_table(session, node, public_only)
        elif str(node.get("function_name", "")).lower() in _FORBIDDEN_FUNCTIONS:
            raise QueryError(f"the function {node['function_name']}() is not allowed")


def _vet_table(session: Session, node: dict[str, Any], public_only: bool) -> None:
    """DuckDB takes a name that it does not know for a file, if it has a dot in it."""
    path = [part.lower() for part in node["qualified_name"]["path"] if part]
    if len(path) == 1 and "." not in path[0]:
        return
    known = len(path) > 1 and session.value(
        "SELECT count(*) FROM duckdb_columns() WHERE schema_name = ? AND table_name = ?", path[-2:]
    )
    if not known or path[:-2] not in ([], ["corefeed"]) or (public_only and path[-2] not in _PUBLIC_SCHEMAS):
        raise QueryError(f"{'.'.join(path)} is not one of the index's views, and SQL cannot read files")


def _nodes(tree: Any) -> Iterator[dict[str, Any]]:
    pending = [tree]
    while pending:
        node = pending.pop()
        if isinstance(node, dict):
            yield node
            pending.extend(node.values())
        elif isinstance(node, list):
            pending.extend(node)


def _explained(error: Exception, limits: Limits) -> QueryError:
    message = " ".join(str(error).split("\n\nLINE ")[0].split())
    if "maximum execution time" in message.lower():
        return QueryTimeoutError(f"the query ran past its limit of {limits.seconds:g} seconds")
    if isinstance(error, duckdb.InterruptException) or message.upper().startswith("INTERRUPT"):
        return QueryTimeoutError("the query was stopped, because it kept the index from saving its work or closing")
    return QueryError(message)
