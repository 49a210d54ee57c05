import html
import json
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

from indexer import Index
from indexer.encoding.features import Features
from indexer.errors import CorefeedError, NotFoundError, QueryTimeoutError, UsageError
from indexer.ingest.inbox import Inbox, Lane
from indexer.reading import read_objects
from jobs.service.watched_folder import WatchedFolder
from storage.encodings import StoredEncodings
from storage.rejects import add_rejects
from storage.schema import private_tables
from storage.scrubbing import remember_snapshot_folder
from storage.store import Store
from tests.live_service import eventually
from tests.rows import column, events_of_mentions, files_with, value

SECRET = {
    "id": "s",
    "title": "Police raid office",
    "text": "Officers arrested Zyxwv Qponm in Port Averly.",
    "by": "Zyxwv",
}


def tables_with(index, word):
    with index.local() as workspace, workspace.store.read() as session:
        return [
            table
            for table in set(private_tables(session)) - {"model_files", "features", "signatures"}
            if session.value(f"SELECT count(*) FROM _store.{table} t WHERE contains(t::VARCHAR, ?)", [word])
        ]


@pytest.mark.parametrize("text_only", [False, True])
def test_forgetting_leaves_the_text_nowhere(sample_index, tmp_path, text_only):
    before = events_of_mentions(sample_index)
    sample_index.add([SECRET])
    with_secret = events_of_mentions(sample_index)
    assert "articles" in tables_with(sample_index, "Zyxwv") and files_with(tmp_path, "Zyxwv")
    assert sample_index.forget("s", text_only=text_only)["articles"] == 1
    assert tables_with(sample_index, "Zyxwv") == files_with(tmp_path, "Zyxwv") == []
    assert events_of_mentions(sample_index) == (with_secret if text_only else before)
    assert sample_index.add([SECRET]).added == (not text_only)
    assert sample_index.check() == []


def stored(index, what, *arguments):
    with index.local() as workspace:
        return getattr(StoredEncodings(workspace.store), what)(*arguments)


def test_the_vectors_of_a_forgotten_text_do_not_spell_it_and_its_events_stay_whole(sample_index):
    def words(article_id, section="content_words"):
        blobs = stored(sample_index, "features", np.array([article_id]))["features"].to_pylist()
        return getattr(Features.from_blobs(blobs), section)["slot"]

    first, last, events = words(1), words(60), events_of_mentions(sample_index)
    keys = words(1, "key_words")
    sample_index.forget(list(range(1, 60)), text_only=True)
    assert sorted(words(1)) == sorted(first) and (words(1) == first).mean() < 0.3 and (words(60) == last).all()
    assert sorted(words(1, "key_words")) == sorted(keys) and (words(1, "key_words") == keys).mean() < 0.6
    sample_index.forget([60], text_only=True)
    sample_index.recluster(full=True, graph=False)
    became = {(events[mention], event) for mention, event in events_of_mentions(sample_index).items()}
    assert len(became) == len(set(events.values())) and sample_index.check() == []


def test_no_key_that_a_forgotten_article_went_into_stays(sample_index):
    touched = set(column(sample_index, "SELECT event_id FROM mentions WHERE article_id = 1"))
    keyed = set(stored(sample_index, "event_keys")["event_id"].to_pylist())
    sample_index.forget(["article:1"], scrub=False)
    assert touched & keyed and set(stored(sample_index, "event_keys")["event_id"].to_pylist()) == keyed - touched


def test_forget_selects_by_source_and_age_and_never_by_default(sample_index):
    chosen = "SELECT count(*) FROM articles WHERE source = 'Harbour Herald' AND published < '2026-03-03'"
    expected, total = value(sample_index, chosen), sample_index.status()["articles"]
    with pytest.raises(UsageError):
        sample_index.forget()
    with pytest.raises(NotFoundError):
        sample_index.forget(["sample-001", "nope"])
    for dry_run in (True, False):
        assert (
            sample_index.forget(source="Harbour Herald", before="2026-03-03", dry_run=dry_run)["articles"] == expected
        )
    assert sample_index.status()["articles"] == total - expected < total
    sample_index.forget(before="2100-01-01")
    assert column(sample_index, "SELECT DISTINCT current_event(event_id) FROM changes") == [None]
    assert sample_index.check() == []


def test_a_number_that_names_two_articles_is_refused(sample_index):
    sample_index.add([{"id": "1", "title": "Ferry sinks"}])
    with pytest.raises(UsageError, match="article:1, article:"):
        sample_index.forget("1")
    sample_index.forget("id:1", scrub=False)
    assert sample_index.article(1)["external_id"] == "sample-001"


def put_in_inbox(index, *records):
    with index.local() as workspace:
        Inbox(workspace.store, 100, 10**6).put(list(read_objects(records)), Lane.PUSH)


@pytest.mark.parametrize("text_only", [False, True])
@pytest.mark.parametrize(
    "conditions",
    [
        {"articles": "s"},
        {"articles": "http://www.gazette.example/raid?utm_source=x"},
        {"source": "the gazette"},
        {"before": "2020-01-01"},
    ],
)
def test_articles_that_wait_in_the_inbox_are_forgotten_too(index, conditions, text_only):
    details = {"url": "https://gazette.example/raid", "source": "Gazette", "published": "2019-05-01"}
    put_in_inbox(index, SECRET | details, {"id": "other", "title": "Ferry sinks", "source": "Herald"})
    assert index.forget(**conditions, dry_run=True) == {"articles": 0, "waiting": 1}
    assert index.would_forget(**conditions)["url"].to_pylist() == [details["url"]]
    index.forget(**conditions, text_only=text_only, scrub=False)
    assert tables_with(index, "Zyxwv") == [] and index.status()["inbox_waiting"] == 1
    assert column(index, "SELECT title FROM articles") == [SECRET["title"]] * text_only


def test_waiting_edits_bad_versions_and_snapshots_go_with_the_article(index, tmp_path):
    broken, other = SECRET | {"published": "the other day"}, {"title": "Ferry sinks", "published": "some day"}
    assert index.add([SECRET, broken, other]).rejected == 2
    put_in_inbox(index, SECRET | {"title": "Office raided"}, broken, {"id": "s", "source": "Herald", "title": "Rain"})
    with index.local() as workspace:
        remember_snapshot_folder(workspace.store, tmp_path / "snapshots")
    index.export(tmp_path / "snapshots")
    assert index.forget(1)["waiting"] == 1
    assert tables_with(index, "Zyxwv") == [] and index.status()["inbox_waiting"] == 1
    assert value(index, "SELECT count(raw) FROM rejects") == 1
    assert files_with(tmp_path, "Zyxwv") == []


def test_ids_may_be_a_column_and_an_empty_one_names_nothing(sample_index):
    ids = sample_index.sql("SELECT article_id FROM articles ORDER BY 1 LIMIT 4")["article_id"]
    assert sample_index.forget(ids[:0], before="2100-01-01")["articles"] == 0
    for named, count in ((ids[:2], 2), (ids.to_numpy()[2], 1), (ids[3:].to_pandas(), 1)):
        assert sample_index.forget(named, scrub=False)["articles"] == count


@pytest.mark.parametrize("before", [pd.NaT, float("nan"), 2026, ""])
def test_what_is_no_time_forgets_nothing(index, before):
    with pytest.raises(UsageError, match="not a time"):
        index.forget(before=before)


def test_the_snapshots_of_a_stopped_service_are_rewritten_but_never_from_a_backup(index, tmp_path):
    snapshots = tmp_path / "snapshots"
    index.add([SECRET, {"id": "kept", "title": "Ferry sinks"}])
    with index.local() as workspace:
        remember_snapshot_folder(workspace.store, snapshots)
    index.export(snapshots)
    with Index(index.backup(tmp_path / "backup.duckdb")) as backup:
        backup.forget(["s", "kept"])
    assert pq.read_metadata(snapshots / "articles.parquet").num_rows == 2
    index.close()
    with Index(index.path) as reopened:
        reopened.forget("s")
        assert files_with(tmp_path, "Zyxwv") == []
    assert pq.read_table(snapshots / "articles.parquet")["external_id"].to_pylist() == ["kept"]


def test_a_rewrite_that_fails_says_so_and_is_done_at_the_next_opening(index, tmp_path, monkeypatch):
    def full_disk(*_, **__):
        raise OSError("No space left on device")

    index.add([SECRET])
    with monkeypatch.context() as patch, pytest.raises(CorefeedError, match="still on disk: No space"):
        patch.setattr("storage.store._take_place", full_disk)
        index.forget("s")
    assert index.add([{"title": "Ferry sinks"}]).added == 1
    index.close()
    with Index(index.path) as reopened:
        assert files_with(tmp_path, "Zyxwv") == [] and column(reopened, "SELECT title FROM articles") == ["Ferry sinks"]


def test_reading_and_writing_go_on_across_the_rewrite_and_an_endless_query_gives_way(sample_index, monkeypatch):
    monkeypatch.setattr("storage.rewriting.QUERY_PATIENCE_SECONDS", 0.2)
    done = threading.Event()

    def use(name):
        rounds = 0
        while not done.wait(0.02):
            rounds += 1
            sample_index.alias_outlet(f"{name} {rounds}")
            assert sample_index.article("sample-002")["mention_list"]
        return rounds

    with ThreadPoolExecutor() as pool, sample_index.local() as workspace:
        endless = pool.submit(sample_index.sql, "SELECT count(*) FROM range(1e12::BIGINT) WHERE hash(range) = 7")
        eventually(lambda: workspace.store.user_queries)
        users = [pool.submit(use, name) for name in ("Paper A", "Paper B")]
        try:
            sample_index.forget("sample-001")
        finally:
            done.set()
            workspace.store.interrupt_user_queries()
        rounds = sum(user.result() for user in users)
    assert isinstance(endless.exception(), QueryTimeoutError)
    assert value(sample_index, "SELECT count(*) FROM outlets WHERE outlet LIKE 'Paper %'") == rounds
    assert sample_index.check() == []


KILLED = """
import os, sys
from indexer import Index
from storage import backups, store
index = Index(sys.argv[1], workers=0)
{} = lambda *_, **__: os._exit(9)
index.{}
"""


def kill(index, at, during):
    index.close()
    assert subprocess.run([sys.executable, "-c", KILLED.format(at, during), index.path]).returncode == 9


@pytest.mark.parametrize("moment", ["store.Store.checkpoint", "store._take_place"])
def test_a_forget_that_is_killed_is_finished_by_the_next_opening(index, tmp_path, moment):
    index.add([SECRET, {"title": "Ferry sinks"}])
    kill(index, moment, "forget('s')")
    with Index(index.path) as reopened:
        assert files_with(tmp_path, "Zyxwv") == [] and reopened.check() == []
    assert [file.name for file in tmp_path.iterdir()] == [index.path.name]


@pytest.mark.parametrize(("moment", "job"), [("store.Store.checkpoint", "backup"), ("backups.Path.replace", "export")])
def test_a_copy_that_is_killed_is_private_and_gone_at_the_next_opening(index, tmp_path, moment, job):
    index.add([SECRET])
    (far := tmp_path / "far").mkdir()
    kill(index, moment, f"{job}({str(far / 'copy')!r})")
    assert {draft.stat().st_mode & 0o777 for draft in far.rglob(".*")} == {0o700}
    Index(index.path).close()
    assert [file for file in far.rglob("*") if file.is_file() and file.suffix != ".lock"] == []


def test_the_rewrite_writes_everything_once(sample_index, monkeypatch):
    checkpoint, logs = Store.checkpoint, []
    monkeypatch.setattr(Store, "checkpoint", lambda store: (logs.append(store.log_bytes()), checkpoint(store)))
    sample_index.forget("sample-001")
    assert set(logs) == {0}


def test_a_watched_file_brings_back_no_forgotten_article_and_loses_no_other(index, tmp_path):
    story = SECRET | {"id": "1", "url": "https://a.test/what-you-missed-today", "published": "2026-03-02T08:00Z"}
    others = [story | {"title": "Rain", "text": None, "published": "2026-03-03"}, {"id": "1", "title": "Ferry sinks"}]
    undated = SECRET | {"id": "a41f", "title": "Van seized"}
    index.add([story, undated])
    index.forget(before="2100-01-01")
    (folder := tmp_path / "watched").mkdir()
    records = [story, story | {"title": "Office raided"}, undated | {"text": "Zyxwv was set free."}, *others]
    (folder / "news.jsonl").write_text("\n".join(map(json.dumps, records)))
    with index.local() as workspace, ThreadPoolExecutor() as pool:
        stopping = threading.Event()
        pool.submit(WatchedFolder(folder, workspace.store, Inbox(workspace.store, 100, 10**6)).run, stopping)
        try:
            eventually(lambda: index.status()["inbox_waiting"])
        finally:
            stopping.set()
    assert index.would_forget(before="2100-01-01")["title"].to_pylist() == ["Rain", "Ferry sinks"]


@pytest.mark.parametrize("conditions", [{"articles": "s"}, {"source": "gazette.example"}, {"before": "2020-01-01"}])
def test_rejects_lose_the_text_however_it_was_written_and_do_not_get_it_again(index, tmp_path, conditions):
    text = (
        '"Zyxwv" & Zoë were held\nin Port Averly on Monday. The police said that Zyxwv had hidden in a van all night.'
    )
    index.add([{"id": "s", "text": text, "url": "https://gazette.example/raid", "published": "2019-05-01"}])
    quoting = [json.dumps({"body": text}), "7," + text.replace('"', '""'), html.escape(text), text[45:]]
    quoting.append("Zyxwv,http://www.gazette.example/raid?utm_source=x,soon")
    other = "Ferry sinks,https://notgazette.example/ferry,in Port Averly on Monday"
    rejects = [{"origin": "a", "reason": "'Zyxwv' is no date", "raw": raw} for raw in quoting]
    rejects.append({"origin": "a", "reason": "'soon' is no date", "raw": other})
    for again in (False, True):
        with index.local() as workspace, workspace.store.write() as transaction:
            add_rejects(transaction, rejects)
        if not again:
            index.forget(**conditions)
        assert column(index, "SELECT raw FROM rejects ORDER BY raw") == [other] + [None] * len(quoting)
        assert files_with(tmp_path, "Zyxwv") == []
