import os
import re
import resource
import stat
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from indexer import Article, Index
from indexer.errors import BusyError, CorefeedError, NotFoundError
from indexer.operations import OPERATIONS
from tests.conftest import ROOT
from tests.live_service import eventually
from tests.rows import column, value
from tests.soak.kills import survive_kills, write_articles

HOLD = "import sys; from indexer import Index; i = Index(sys.argv[1], resident={}); print(flush=True); sys.stdin.read()"


@pytest.fixture
def other_process():
    started = []

    def start(path, resident):
        command = [sys.executable, "-c", HOLD.format(resident), path]
        started.append(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
        started[-1].stdout.readline()
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


def test_calls_run_in_the_holder_and_go_on_after_it_dies(sample_db, other_process):
    service = other_process(sample_db, resident=True)
    assert stat.S_IMODE(sample_db.with_suffix(".duckdb.sock").stat().st_mode) == 0o600
    with pytest.raises(BusyError, match=str(service.pid)):
        Index(sample_db, resident=True)
    with Index(sample_db, workers=0) as index:
        assert index.forget("sample-001")["articles"] == 1
        with pytest.raises(NotFoundError):
            index.article("sample-001")
        assert index.status()["holder_pid"] == service.pid
        service.kill()
        assert index.status()["holder_pid"] == os.getpid()
        assert value(index, "SELECT min(external_id) FROM articles") == "sample-002"
    assert [path.name for path in sample_db.parent.iterdir()] == [sample_db.name]


def test_every_function_that_the_index_calls_is_an_operation():
    sources = "".join((ROOT / "indexer" / name).read_text() for name in ("index.py", "ingest/adding.py"))
    called = re.findall(r"(?:\.call(?:_heavy)?\)?|client\.run|finally_in_server)\(\s*(?:\w+\.)?(\w+)", sources)
    assert set(called) - {"function"} == OPERATIONS.modules.keys()
    assert all(callable(OPERATIONS.find(name)) for name in OPERATIONS.modules)


DIE_AFTER_COMMIT = """
import os, sys
from indexer import Index
from indexer.alerts import watches
add_watch = watches.add_watch
watches.add_watch = lambda *arguments: (add_watch(*arguments), os._exit(1))
index = Index(sys.argv[1], resident=True)
print(flush=True)
sys.stdin.read()
"""


def test_a_call_that_may_have_taken_effect_is_not_repeated(sample_db):
    command = [sys.executable, "-c", DIE_AFTER_COMMIT, sample_db]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as service:
        service.stdout.readline()
        with Index(sample_db, workers=0) as index:
            with pytest.raises(CorefeedError, match="whether it took effect"):
                index.watch("ferry")
            assert len(index.watches()) == 1


def test_a_holder_that_only_reads_hands_over_to_one_that_ingests(sample_db, other_process):
    reader = other_process(sample_db, resident=False)
    with Index(sample_db, workers=0) as index:
        assert index.status()["holder_pid"] == reader.pid
        assert index.add([{"title": "Ferry sinks"}]).added == 1
        assert index.status()["holder_pid"] == os.getpid()


def test_others_are_served_during_a_long_ingest(index, monkeypatch):
    monkeypatch.setattr("indexer.ingest.admission.BATCH_ARTICLES", 2)
    started, served = threading.Event(), threading.Event()

    def until_served():
        for number in range(5000):
            if not served.is_set():
                yield Article(id=str(number), title=f"Storm {number} hits")

    with ThreadPoolExecutor() as pool, Index(index.path) as other:
        long_ingest = pool.submit(index.add_records, until_served(), progress=lambda _: started.set())
        assert started.wait(120)
        try:
            assert other.add([{"id": "urgent", "title": "Ferry sinks"}]).added == 1
            assert other.article("urgent")["title"] == "Ferry sinks" and other.forget("id:0")["articles"] == 1
        finally:
            served.set()
        assert other.status()["articles"] <= long_ingest.result().added < 5000
        assert other.check() == []


def test_input_that_stalls_is_committed_and_keeps_nobody_waiting(index, monkeypatch):
    monkeypatch.setattr("indexer.ingest.admission.BATCH_ARTICLES", 2)
    monkeypatch.setattr("indexer.ingest.bursts.PATIENCE_SECONDS", 0.1)

    def stalling():
        yield from (Article(title=f"Storm {number} hits") for number in range(3))
        assert pool.submit(index.add, [{"title": "Ferry sinks"}]).result(120).added == 1
        eventually(lambda: index.status()["articles"] == 4)
        yield Article(title="Storm ends")
        raise OSError("the line broke")

    with ThreadPoolExecutor() as pool, pytest.raises(OSError, match="line broke"):
        index.add(stalling())
    assert index.status()["articles"] == 5 and index.check() == []


def test_an_ingest_that_is_killed_while_another_holds_the_index_shows_as_interrupted(index):
    index.add([{"title": "Ferry sinks"}])
    command = [sys.executable, "-m", "jobs.cli", "ingest", "-", "--db", index.path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0) as ingest:
        try:
            ingest.stdin.write(b'{"title": "Storm hits"}\n')
            eventually(lambda: index.status()["articles"] == 2)
            assert index.status()["running"] == ["ingest"]
        finally:
            ingest.kill()
    eventually(lambda: column(index, "SELECT outcome FROM runs ORDER BY run_id") == ["done", "interrupted"])


def test_many_that_start_at_once_share_one_new_index(tmp_path):
    folder = tmp_path / ("a folder with a name too long for a socket " * 3)
    folder.mkdir()

    def use(number):
        with Index(folder / "news.duckdb") as index:
            index.alias_outlet(f"Paper {number}")
            return value(index, "SELECT count(*) FROM outlets")

    with ThreadPoolExecutor(8) as pool:
        assert max(pool.map(use, range(16))) == 16


def test_a_closed_index_says_so(index):
    index.close()
    with pytest.raises(CorefeedError, match="closed"):
        index.status()


def test_a_full_disk_stops_ingest_with_one_line_and_loses_nothing(corefeed, sample_db, tmp_path):
    write_articles(tmp_path / "more.jsonl", 60)
    arguments = ["ingest", "more.jsonl", "--db", sample_db, "--workers", 0]
    full = corefeed(*arguments, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000)))
    assert (full.returncode, full.stderr.count("\n")) == (1, 1) and "File too large" in full.stderr
    with Index(sample_db, workers=0) as index:
        assert index.check() == [] and index.ingest(tmp_path / "more.jsonl").added == 60


def test_kills_lose_and_double_nothing(tmp_path):
    assert survive_kills(tmp_path, kills=3, seed=1) == 3
