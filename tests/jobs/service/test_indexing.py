"""The loop between inbox and index, with the real model and faults put into the commit."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from indexer import Article, Index
from indexer.errors import BusyError, CorefeedError
from indexer.ingest import loop
from indexer.ingest.inbox import Inbox, Lane, next_batch
from jobs.service.indexing import Indexing
from jobs.service.schedule import Schedule
from jobs.service.watched_folder import WatchedFolder
from tests.feed_site import STORIES
from tests.live_service import eventually


@pytest.fixture
def running(empty_db):
    stopping = threading.Event()
    with Index(empty_db, workers=0) as index, index.local() as workspace:
        inbox = Inbox(workspace.store, 100, 10**6)
        indexing = Indexing(workspace, inbox)
        thread = threading.Thread(target=indexing.run, args=(stopping,))
        thread.start()
        yield index, inbox, indexing
        stopping.set()
        inbox.arrived.set()
        thread.join()


def fail_commits(monkeypatch, error, when):
    commit = loop.commit_batch

    def faulty(transaction, entries, *rest):
        if any(when(entry.article) for entry in entries):
            raise error
        return commit(transaction, entries, *rest)

    monkeypatch.setattr(loop, "commit_batch", faulty)


ARTICLES = [Article(id=key, title=title, text=text) for key, (title, text) in STORIES.items()]


def test_an_article_that_always_fails_is_rejected_and_blocks_nothing(running, monkeypatch):
    index, inbox, _ = running
    fail_commits(monkeypatch, KeyError("a bug"), lambda article: article.id == "strike")
    inbox.put(ARTICLES, Lane.PUSH)
    eventually(lambda: not inbox.backlog()["waiting"])
    assert index.sql("FROM articles").num_rows == 4
    [reject] = index.sql("FROM rejects").to_pylist()
    assert ("a bug" in reject["reason"], "Rotterdam" in reject["raw"]) == (True, True)


def test_a_lone_article_that_fails_does_not_block_the_lanes_behind_it(running, monkeypatch):
    index, inbox, _ = running
    fail_commits(monkeypatch, KeyError("a bug"), lambda article: article.id == "bad")
    inbox.put([Article(id="bad", title="Ferry sinks")], Lane.FEEDS)
    inbox.put(ARTICLES, Lane.BACKFILL)
    eventually(lambda: not inbox.backlog()["waiting"])
    assert (index.sql("FROM articles").num_rows, index.sql("FROM rejects").num_rows) == (5, 1)


@pytest.mark.parametrize("kind", [CorefeedError, RuntimeError])
def test_an_outage_rejects_nothing(running, monkeypatch, kind):
    index, inbox, indexing = running
    fail_commits(monkeypatch, kind("no space left"), lambda _: True)
    inbox.put(ARTICLES, Lane.PUSH)
    assert eventually(lambda: indexing.problem) == "no space left"
    monkeypatch.undo()
    eventually(lambda: not inbox.backlog()["waiting"])
    assert (index.sql("FROM articles").num_rows, index.sql("FROM rejects").num_rows) == (5, 0)


def test_a_schedule_goes_on_after_a_run_that_fails_or_is_skipped():
    stopping, faults = threading.Event(), [CorefeedError("failed"), BusyError("busy")]

    def job():
        if faults:
            raise faults.pop()
        stopping.set()

    Schedule("test", "* * * * * *").follow(job, stopping)
    assert stopping.is_set()
    assert Schedule("test", "off").next_run() is None
    assert Schedule("test", "30 2 * * 0").next_run().strftime("%a %H:%M") == "Sun 02:30"


def test_a_run_that_a_stop_cuts_short_is_no_error(caplog):
    stopping = threading.Event()

    def job():
        stopping.set()
        raise CorefeedError("the index was closed")

    Schedule("test", "* * * * * *").follow(job, stopping)
    assert caplog.records == []


def test_an_article_that_is_forgotten_on_its_way_in_stays_forgotten(running, monkeypatch):
    index, inbox, _ = running
    read = threading.Event()

    def read_then_wait_for_forget(*arguments, **options):
        waiting = next_batch(*arguments, **options)
        if not read.is_set():
            read.set()
            eventually(lambda: workspace.article_turns.contended)
        return waiting

    monkeypatch.setattr(loop, "next_batch", read_then_wait_for_forget)
    with index.local() as workspace:
        inbox.put([Article(id="gone", title="Ferry sinks")], Lane.PUSH)
        assert read.wait(120)
        index.forget("gone")
    assert index.status()["articles"] == index.status()["inbox_waiting"] == 0


def test_a_damaged_model_cache_is_named_and_rejects_nothing(running, monkeypatch, tmp_path):
    index, inbox, indexing = running
    (tmp_path / "tokens.onnx").write_bytes(b"half a file")
    monkeypatch.setattr("indexer.model.runtime.exported", lambda *_: tmp_path)
    inbox.put(ARTICLES, Lane.PUSH)
    assert f"Delete {tmp_path}" in eventually(lambda: indexing.problem)
    assert (inbox.backlog()["waiting"], index.sql("FROM rejects").num_rows) == (5, 0)


def test_a_watched_file_that_breaks_its_reader_is_rejected_and_stops_nothing(index, tmp_path, monkeypatch):
    monkeypatch.setattr("indexer.reading.formats.read_rtf", lambda _: 1 / 0)
    monkeypatch.setattr("jobs.service.watched_folder.LOOK_EVERY_SECONDS", 0.01)
    (folder := tmp_path / "watched").mkdir()
    (folder / "a.rtf").write_text("{\\rtf1}")
    (folder / "b.csv").write_text("title\nFerry sinks")
    with index.local() as workspace, ThreadPoolExecutor() as pool:
        stopping, inbox = threading.Event(), Inbox(workspace.store, 100, 10**6)
        watching = pool.submit(WatchedFolder(folder, workspace.store, inbox).run, stopping)
        eventually(lambda: watching.done() or inbox.backlog()["waiting"] == 2)
        stopping.set()
    assert watching.exception() is None
    assert index.would_forget(before="2100-01-01")["title"].to_pylist() == ["Ferry sinks"]
