"""One transaction's view of the store."""

import pickle
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import Any, TypeAlias

import duckdb
import numpy as np
import pyarrow as pa

Params = Sequence[Any] | Mapping[str, Any] | None
Ids = np.ndarray | Sequence[int]
Rows: TypeAlias = pa.Table | pa.RecordBatchReader | Ids

# DuckDB answers a list of at most 2,048 rows from an index; an article's features may be several rows.
_INDEX_LOOKUP_IDS = 1000
# Long texts are compressed in blocks of rows, and each one that is fetched unpacks its block up to there.
_BLOCK_ROWS, _TEXTS_WORTH_A_BLOCK = 2048, 3
_READS_TEXT = re.compile(r"\btext\b|^\*")


class Session:
    """Runs the product's own SQL.

    Keyword arguments become tables for the length of one statement: an Arrow table as it is, and an array or list
    of integers as a table with the one column `id`.
    """

    def __init__(self, cursor: duckdb.DuckDBPyConnection) -> None:
        self.cursor = cursor

    def table(self, sql: str, params: Params = None, **tables: Rows) -> pa.Table:
        with self.registered(tables):
            return self.cursor.sql(sql, params=params).to_arrow_table()

    def rows(self, sql: str, params: Params = None, **tables: Rows) -> list[dict[str, Any]]:
        return self.table(sql, params, **tables).to_pylist()

    def column(self, sql: str, params: Params = None, **tables: Rows) -> np.ndarray:
        return self.table(sql, params, **tables).column(0).to_numpy()

    def mapping(self, sql: str, params: Params = None, **tables: Rows) -> dict[Any, Any]:
        """The second column by the first."""
        return dict(zip(*(column.to_pylist() for column in self.table(sql, params, **tables).columns), strict=True))

    def value(self, sql: str, params: Params = None, **tables: Rows) -> Any:
        """The first cell, or None if there is no row."""
        cells = self.table(sql, params, **tables).column(0)
        return cells[0].as_py() if len(cells) else None

    def by_article(self, table: str, columns: str, article_ids: Ids) -> pa.Table:
        """Rows of `articles` or `features`, through their index unless a scan unpacks fewer texts."""
        ids = np.unique(np.asarray(article_ids, np.int64))
        if table != "articles" or len(ids) < _TEXTS_WORTH_A_BLOCK or not _READS_TEXT.search(columns):
            return self._through_index(table, columns, ids)
        ids, rows = (own.to_numpy() for own in self._through_index(table, "article_id, rowid", ids).columns)
        blocks, block, wanted = np.unique(rows // _BLOCK_ROWS, return_inverse=True, return_counts=True)
        parts = [self._through_index(table, columns, ids[wanted[block] < _TEXTS_WORTH_A_BLOCK])]
        for number in np.flatnonzero(wanted >= _TEXTS_WORTH_A_BLOCK).tolist():
            first = int(blocks[number]) * _BLOCK_ROWS
            # OFFSET keeps the filter out of the scan, which would fetch row by row again.
            whole = f"FROM _store.articles WHERE rowid BETWEEN {first} AND {first + _BLOCK_ROWS - 1} OFFSET 0"
            listed = ",".join(map(str, ids[block == number].tolist()))
            parts.append(self.table(f"SELECT {columns} FROM ({whole}) WHERE article_id IN ({listed})"))
        return pa.concat_tables(parts)

    def _through_index(self, table: str, columns: str, article_ids: np.ndarray) -> pa.Table:
        ids = article_ids.tolist() or [-1]
        query = f"SELECT {columns} FROM _store.{table} WHERE"
        groups = (ids[start : start + _INDEX_LOOKUP_IDS] for start in range(0, len(ids), _INDEX_LOOKUP_IDS))
        return pa.concat_tables(self.table(f"{query} article_id IN ({','.join(map(str, group))})") for group in groups)

    def counter(self, name: str) -> int:
        return self.value("SELECT value FROM _store.counters WHERE name = ?", [name]) or 0

    def setting(self, name: str) -> str | None:
        return self.value("SELECT value FROM _store.settings WHERE name = ?", [name])

    @contextmanager
    def registered(self, tables: Mapping[str, Any]) -> Iterator[None]:
        for name, table in tables.items():
            if not isinstance(table, pa.Table | pa.RecordBatchReader):
                table = pa.table({"id": np.asarray(table, np.int64)})
            self.cursor.register(name, table)
        yield
        # After a failure the transaction is over, and the tables go with the cursor.
        for name in tables:
            self.cursor.unregister(name)


class Transaction(Session):
    """A session that writes. `now` is later than that of every transaction before it."""

    def __init__(self, cursor: duckdb.DuckDBPyConnection, now: datetime, *, is_journaled: bool = False) -> None:
        super().__init__(cursor)
        self.now = now
        self.statements: list[bytes] = []  # if it is journaled; pickled, because callers go on to change their arrays
        self._is_journaled = is_journaled
        self._counters: dict[str, int] | None = None
        self._counters_changed = False

    def execute(self, sql: str, params: Params = None, **tables: Rows) -> None:
        if self._is_journaled:
            tables = {name: t.read_all() if isinstance(t, pa.RecordBatchReader) else t for name, t in tables.items()}
            self.statements.append(pickle.dumps((sql, params, tables)))
        with self.registered(tables):
            self.cursor.execute(sql, params).fetchall()

    def replay(self, statements: list[bytes]) -> None:
        """Do what a journaled transaction did."""
        for sql, params, tables in map(pickle.loads, statements):
            self.execute(sql, params, **tables)

    def insert(self, table: str, rows: pa.Table | pa.RecordBatchReader | list[dict[str, Any]]) -> None:
        """Append to `_store.<table>`, matching columns by name."""
        if isinstance(rows, pa.RecordBatchReader) or len(rows):
            incoming = pa.Table.from_pylist(rows) if isinstance(rows, list) else rows
            self.execute(f"INSERT INTO _store.{table} BY NAME SELECT * FROM incoming", incoming=incoming)

    def delete(self, table: str, ids: Ids, *columns: str) -> None:
        """Delete the rows of `_store.<table>` in which any of these columns holds one of the ids."""
        if len(ids):
            for column in columns:
                self.execute(f"DELETE FROM _store.{table} WHERE {column} IN (FROM doomed)", doomed=ids)

    def counter(self, name: str) -> int:
        return self._loaded_counters().get(name, 0)

    def set_counter(self, name: str, value: int) -> None:
        self._loaded_counters()[name] = int(value)
        self._counters_changed = True

    def new_ids(self, name: str, count: int = 1) -> np.ndarray:
        first = self.counter(name) + 1
        self.set_counter(name, first + count - 1)
        return np.arange(first, first + count, dtype=np.int64)

    def new_id(self, name: str) -> int:
        return int(self.new_ids(name)[0])

    def set_setting(self, name: str, value: str) -> None:
        self.delete_setting(name)
        self.execute("INSERT INTO _store.settings VALUES (?, ?)", [name, value])

    def delete_setting(self, name: str) -> None:
        self.execute("DELETE FROM _store.settings WHERE name = ?", [name])

    def commit(self) -> None:
        if self._counters_changed:
            self.execute("DELETE FROM _store.counters")
            self.insert("counters", [{"name": name, "value": last} for name, last in self._loaded_counters().items()])
        self.cursor.commit()

    def _loaded_counters(self) -> dict[str, int]:
        if self._counters is None:
            self._counters = dict(self.cursor.execute("SELECT name, value FROM _store.counters").fetchall())
        return self._counters
