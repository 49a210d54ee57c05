"""`forget` hides an article at once, and its bytes go while the index is in use."""

import random
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from indexer import Index
from indexer.errors import CorefeedError
from storage import rewriting, sandbox
from storage.session import Transaction
from tests.busy import Users, private_rows
from tests.indexer.maintenance.test_forgetting import SECRET, tables_with
from tests.live_service import LiveService, eventually
from tests.news import reports
from tests.rows import column, files_with


def during_the_copy(monkeypatch, action):
    """Once, after the snapshot was taken. It would wait for ever if the scrub held anything up."""
    copy_tables, actions = rewriting.copy_tables, [action]

    def copy_after(*arguments):
        while actions:
            actions.pop()()
        copy_tables(*arguments)

    monkeypatch.setattr(rewriting, "copy_tables", copy_after)


@pytest.mark.parametrize("seed", [0, 1])
def test_all_that_is_done_during_a_scrub_is_in_the_new_file(index, tmp_path, monkeypatch, seed):
    users, expected = Users(index, random.Random(seed)), {}
    users.add(8)
    index.add([SECRET])

    def work():
        assert tables_with(index, "Zyxwv") == []
        list(users.act(len(users.steps)))
        expected.update(private_rows(workspace.store))

    during_the_copy(monkeypatch, work)
    with index.local() as workspace:
        index.forget("s")
        assert private_rows(workspace.store) == expected
    assert files_with(tmp_path, "Zyxwv") == [] and index.check() == []


def test_what_is_forgotten_during_a_scrub_gets_another(index, tmp_path, monkeypatch):
    index.add([SECRET, {"id": "f", "title": "Ferry Wvutq sinks"}])
    during_the_copy(monkeypatch, lambda: index.forget("f", scrub=False))
    index.forget("s")
    assert index.scrub() and not index.scrub()
    assert files_with(tmp_path, "Zyxwv") == files_with(tmp_path, "Wvutq") == []


def test_a_transaction_that_fails_during_a_scrub_is_not_replayed(index, monkeypatch):
    def fail():
        with index.local() as workspace, pytest.raises(KeyError), workspace.store.write() as transaction:
            transaction.delete("articles", [2], "article_id")
            raise KeyError

    index.add([SECRET, {"title": "Ferry sinks"}])
    during_the_copy(monkeypatch, fail)
    index.forget("s")
    assert column(index, "SELECT title FROM articles") == ["Ferry sinks"]


def test_a_copy_that_lacks_rows_never_takes_the_place_of_the_file(index, monkeypatch):
    index.add([SECRET])
    during_the_copy(monkeypatch, lambda: index.add([{"title": "Ferry sinks"}]))
    monkeypatch.setattr(Transaction, "replay", lambda *_: None)
    with pytest.raises(CorefeedError, match="not the same"):
        index.forget("s")
    assert column(index, "SELECT title FROM articles") == ["Ferry sinks"]


def test_a_long_reader_holds_up_the_scrub_but_not_the_news(index, tmp_path):
    index.add([SECRET])
    with ThreadPoolExecutor(1) as thread, index.local() as workspace:
        with workspace.store.read() as backup:
            backup.setting("format")
            forgetting = thread.submit(index.forget, "s")
            eventually(lambda: workspace.store._cursors._shutting)
            assert index.add(reports("quake", 2)).added == 2 and not forgetting.done()
        forgetting.result()
    assert files_with(tmp_path, "Zyxwv") == [] and index.status()["articles"] == 2 and index.check() == []


def test_untrusted_sql_loses_the_article_at_once_though_its_copy_is_being_renewed(index, monkeypatch):
    copy_index, copied, go_on = sandbox.copy_index, threading.Event(), threading.Event()

    def count():
        return index.query("FROM articles", untrusted=True).table.num_rows

    def copy_slowly(*arguments, **options):
        copy_index(*arguments, **options)
        copied.set()
        go_on.wait(60)

    index.add([SECRET])
    monkeypatch.setattr(sandbox, "_COPYING_SHARE", 1e9)
    assert count() == 1
    index.add([{"title": "Ferry sinks"}])
    monkeypatch.setattr(sandbox, "copy_index", copy_slowly)
    with ThreadPoolExecutor() as pool, index.local() as workspace:
        pool.submit(count)
        copied.wait(60)
        discards = workspace.sandbox._discards
        pool.submit(index.forget, "s", scrub=False)
        eventually(lambda: workspace.sandbox._discards > discards)
        later = pool.submit(count)
        threading.Timer(0.3, go_on.set).start()
        assert later.result() == 1


KILLED = """
import os, sys
from indexer import Index
from storage import rewriting, store
index = Index(sys.argv[1], workers=0)
copy_tables = rewriting.copy_tables
rewriting.copy_tables = lambda *both: (index.alias_outlet("Meanwhile"), copy_tables(*both))
step = {0}
{0} = lambda *arguments: (step(*arguments), os._exit(9))
index.forget("s")
"""


@pytest.mark.parametrize("after", ["rewriting._replay", "store._take_place"])
def test_a_kill_in_mid_scrub_loses_nothing_that_was_written_meanwhile(index, tmp_path, after):
    index.add([SECRET, {"title": "Ferry sinks"}])
    index.close()
    assert subprocess.run([sys.executable, "-c", KILLED.format(after), index.path]).returncode == 9
    with Index(index.path) as reopened:
        assert column(reopened, "SELECT outlet FROM outlets") == ["Meanwhile"] and reopened.check() == []
        assert reopened.article(2)["title"] == "Ferry sinks" and files_with(tmp_path, "Zyxwv") == []


def test_a_service_starts_at_once_and_scrubs_in_the_background(index, tmp_path):
    index.add([SECRET, {"title": "Ferry sinks"}])
    index.forget("s", scrub=False)
    index.close()
    Index(index.path, resident=True).close()
    assert files_with(tmp_path, "Zyxwv")
    with LiveService(tmp_path) as service:
        eventually(lambda: "scrub: done" in service.log())
        assert files_with(tmp_path, "Zyxwv") == []
