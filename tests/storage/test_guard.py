import resource
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from storage.errors import QueryError, QueryTimeoutError
from tests.live_service import eventually
from tests.rows import contents, value

ENDLESS = "SELECT count(*) FROM range(1000000000000) WHERE hash(range) = 7"


def test_sql_cannot_write_read_files_or_change_settings(sample_index, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.csv").write_text("a\n1\n")
    before = contents(sample_index)
    for query in [
        "DELETE FROM _store.mentions",
        "SELECT 1; DELETE FROM _store.mentions",
        "COMMIT; DELETE FROM _store.mentions",
        "WITH gone AS (DELETE FROM _store.mentions RETURNING 1) SELECT 1",
        "CREATE TEMP TABLE t AS SELECT 1",
        "COPY events TO 'out.csv'",
        "ATTACH 'new.duckdb'",
        "SET memory_limit = '1TB'",
        "PRAGMA enable_profiling",
        "INSTALL httpfs",
        "FROM checkpoint()",
        "FROM query('FROM checkpoint()')",
        "FROM 'mine.csv'",
        "FROM mine.csv",
        "FROM sample.duckdb",
        "SUMMARIZE 'mine.csv'",
        "SELECT (SELECT count(*) FROM read_text('mine.csv'))",
        f"FROM read_blob('{sample_index.path}')",
        "",
    ]:
        with pytest.raises(QueryError):
            sample_index.sql(query)
    assert contents(sample_index) == before
    assert not (tmp_path / "out.csv").exists() and not (tmp_path / "new.duckdb").exists()


def test_ordinary_sql_runs(sample_index):
    for query in [
        "SHOW TABLES",
        "DESCRIBE events",
        "SELECT 1;",
        "WITH big AS (FROM events WHERE articles > 1) FROM big JOIN main.mentions USING (event_id)",
        "FROM information_schema.tables",
        "FROM events_as_of(now())",
        "PIVOT articles ON lang IN ('en', 'nl') USING count(*) GROUP BY outlet",
        "FROM articles WHERE extra->>'fiction' = 'true'",
    ]:
        assert len(sample_index.sql(query)) > 0
    assert sample_index.sql("SELECT $word AS word", {"word": "'; --"})["word"].to_pylist() == ["'; --"]


@pytest.mark.parametrize("untrusted", [False, True])
def test_limits(index, untrusted):
    def run(query, **limits):
        return index.query(query, untrusted=untrusted, **limits)

    assert [run("FROM range(5)", max_rows=rows).truncated for rows in (4, 5)] == [True, False]
    assert len(run("FROM range(10000000000)", max_rows=3000).table) == 3000
    with pytest.raises(QueryTimeoutError, match="0.1 seconds"):
        run(ENDLESS, seconds=0.1)
    with pytest.raises(QueryError, match="larger than 1 MB"):
        run("SELECT repeat('x', 1000) FROM range(9000)", max_bytes=2**20)


def test_untrusted_sql_cannot_exhaust_memory_or_see_private_tables(sample_index):
    for query in ["SELECT length(repeat('x', 3000000000 + range)) FROM range(8)", "FROM _store.settings"]:
        with pytest.raises(QueryError):
            sample_index.query(query, untrusted=True)
    count = "SELECT count(*) FROM articles"
    assert sample_index.query(count, untrusted=True).table == sample_index.sql(count)
    sample_index.forget("sample-001")
    assert sample_index.query(count, untrusted=True).table == sample_index.sql(count)


def test_what_threads_reserve_does_not_count_against_untrusted_sql(index):
    """Huge stacks stand in for the many threads of a large machine."""
    soft, hard = resource.getrlimit(resource.RLIMIT_STACK)
    resource.setrlimit(resource.RLIMIT_STACK, (2**31, hard))
    try:
        assert index.query("SELECT count(*) AS n FROM articles", untrusted=True).table["n"].to_pylist() == [0]
    finally:
        resource.setrlimit(resource.RLIMIT_STACK, (soft, hard))


def test_an_untrusted_answer_says_how_far_its_copy_lags(index, monkeypatch):
    monkeypatch.setattr("storage.sandbox._COPYING_SHARE", 1e-6)
    assert index.query("FROM outlets", untrusted=True).lag_seconds == 0
    index.alias_outlet("Post")
    stale = index.query("FROM outlets", untrusted=True)
    assert len(stale.table) == 0 < stale.lag_seconds


def test_an_untrusted_query_starts_again_when_its_copy_is_discarded(index):
    with index.local() as workspace, ThreadPoolExecutor() as pool:
        running = pool.submit(index.query, ENDLESS, seconds=0.5, untrusted=True)
        eventually(lambda: any(runner._child for runner in workspace.sandbox._runners))
        workspace.sandbox.discard()
        assert "past its limit" in str(running.exception())


def test_a_long_query_gives_way_when_the_log_grows(sample_index, monkeypatch):
    monkeypatch.setattr("storage.store.MAX_LOG_BYTES", 1)
    stopped = threading.Event()

    def read():
        with pytest.raises(QueryTimeoutError, match="kept the index from saving"):
            sample_index.sql(ENDLESS, seconds=60)
        stopped.set()

    threading.Thread(target=read).start()
    for _ in range(600):
        sample_index.alias_outlet("Post", "post.example")
        if stopped.wait(0.1):
            break
    assert stopped.is_set() and value(sample_index, "SELECT count(*) FROM outlets WHERE outlet = 'Post'") == 1
