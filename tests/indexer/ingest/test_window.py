"""The `keep` setting."""

import json
import random
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest

from indexer import Article, Index
from indexer.errors import NotFoundError, UsageError
from indexer.ingest import dropping, loop
from indexer.ingest.versions import EDIT_SEEN
from jobs.cli.common import open_index
from storage.changes import changes_after
from storage.errors import TrimmedError
from storage.tables import TABLES, count_rows
from tests.busy import Users
from tests.feed_site import Site, item, rss
from tests.live_service import LiveService, eventually
from tests.news import event_of, mention_of, report, reports, story_of
from tests.rows import column, value


@pytest.fixture
def rolling(empty_db):
    with Index(empty_db, workers=0, keep="10d") as index:
        yield index


def kept(index):
    return set(column(index, "SELECT external_id FROM articles"))


def note(name, published=None, **fields):
    return Article(id=name, title=f"Ferry {name} sinks", published=published, **fields)


def fetched(name, published=None, **fields):
    return note(name, published, origin="https://gazette.example/rss", **fields)


def let_pass(index, days):
    with index.local() as workspace, workspace.store.write() as transaction:
        for table, name in (("articles", "updated"), ("expired", "seen")):
            transaction.execute(f"UPDATE _store.{table} SET {name} = {name} - INTERVAL {days} DAY")


def test_nothing_is_dropped_unless_asked_nor_by_reading(index):
    index.add([note("old", "1990-01-01"), note("new", "2026-03-02")])
    index.close()
    with Index(index.path, keep="1d") as reader:
        assert kept(reader) == {"old", "new"} and reader.status()["keep_days"] == 1


@pytest.mark.parametrize("keep", ["", "0d", "90", 90, "-3d", "3m", "2026-03-02", timedelta(minutes=5)])
def test_what_is_no_length_is_refused(tmp_path, keep):
    with pytest.raises(UsageError, match="keep must be"):
        Index(tmp_path / "news.duckdb", keep=keep)


def test_the_setting_of_one_index_does_not_reach_another(tmp_path, monkeypatch):
    def days(db, **flags):
        with open_index(db and tmp_path / db, create=True, **flags) as index:
            return index.status()["keep_days"]

    monkeypatch.chdir(tmp_path)
    (tmp_path / "corefeed.toml").write_text('[index]\ndb = "news.duckdb"\nkeep = "2w"')
    assert (days(None), days("news.duckdb"), days(None, keep="all")) == (14, 14, None)
    assert (days("archive.duckdb"), days("archive.duckdb", keep="1y")) == (None, 365)


def test_only_a_date_that_can_be_believed_ends_an_article_early(rolling):
    safe = [note("undated"), note("future", "2199-01-01"), note("month", "2026-03"), note("edge", "2026-03-10")]
    assert rolling.add([note("old", "2026-03-09T12:00Z"), note("year", "2025"), *safe]).dropped == 1
    summary = rolling.add([note("new", "2026-03-20T12:00Z"), fetched("misdated", "1971-01-01")])
    assert kept(rolling) == {"new", "misdated", *(article.id for article in safe)} and summary.dropped == 1
    rolling.add([note("newer", "2026-04-15")])
    assert kept(rolling) == {"newer", "undated", "future"}
    let_pass(rolling, 11)
    assert rolling.add([note("undated")]).dropped == 0  # time has passed, but no news
    rolling.add([note("today")])
    assert kept(rolling) == {"today"} and rolling.check() == []


def test_what_was_dropped_stays_out_while_it_is_offered_and_is_then_forgotten(rolling):
    offered = [note("filed", "2026-03-01"), fetched("listed", "2026-03-01"), note("undated")]
    rolling.add(offered)
    let_pass(rolling, 11)
    assert rolling.add([note("new", "2026-03-20")]).dropped == 3
    edit = fetched("listed", "2026-03-01", text="More.", extra={EDIT_SEEN: "2026-03-20T12:00Z"})
    for day in (21, 22):
        let_pass(rolling, 6)
        summary = rolling.add([*offered, edit, note(f"day {day}", f"2026-03-{day}")])
        assert (summary.too_old, summary.added, summary.records) == (4, 1, 5)
    assert rolling.add([fetched("listed", "2026-03-22", text="It sank again.")]).added == 1
    let_pass(rolling, 11)
    rolling.add([note("later", "2026-03-23")])
    assert value(rolling, "SELECT count(*) FROM _store.expired") == 1


def test_an_event_a_story_and_a_watch_go_on_through_newer_reports(rolling):
    rolling.watch("Valdora")
    rolling.add([report("quake", 0), report("strike", 0)])
    rolling.add([report("quake", 0, day=4, id="copy", source="Wire"), report("quake", 1, day=4)])
    assert value(rolling, "SELECT count(duplicate_of) FROM articles") == 1
    quake, strike, story = event_of(rolling, "quake0"), event_of(rolling, "strike0"), story_of(rolling, "quake0")
    rolling.add([note("a", "2026-03-13")])
    assert kept(rolling) == {"copy", "quake1", "a"} and value(rolling, "SELECT count(duplicate_of) FROM articles") == 0
    rolling.add([report("quake", 2, day=6)])
    assert (event_of(rolling, "quake2"), story_of(rolling, "quake2")) == (quake, story)
    assert (rolling.event(quake)["reports"], len(rolling.alerts())) == (3, 1)
    for day in (24, 25, 31):
        rolling.add([note(f"day {day}", f"2026-03-{day}")])
    rolling.add([note("april", "2026-04-06")])
    assert value(rolling, "SELECT count(*) FROM _store.event_aliases WHERE alias_id = ?", strike) == 0
    assert len(rolling.alerts()) == 0 and rolling.check() == []
    with pytest.raises(NotFoundError, match="is gone"):
        rolling.event(strike)


def test_a_split_holds_after_the_mentions_that_it_named_have_gone(rolling):
    rolling.add(reports("quake", 2))
    split = rolling.split(mention_of(rolling, "quake1"))
    rolling.add([report("quake", n, day=4, id=f"copy{n}", source="Wire") for n in range(2)])
    events = [event_of(rolling, f"copy{n}") for n in range(2)]
    assert rolling.add([note("a", "2026-03-13")]).dropped == 2
    rolling.recluster(full=True, graph=False)
    assert [event_of(rolling, f"copy{n}") for n in range(2)] == events and len(set(events)) == 2
    rolling.undo(split["correction_id"])
    assert event_of(rolling, "copy0") == event_of(rolling, "copy1") and rolling.check() == []


def test_an_article_waits_for_its_alert_to_be_delivered(rolling):
    watch = rolling.watch("Valdora", webhook="https://desk.example/hook")
    rolling.add([report("quake", 0)])
    assert rolling.add([note("a", "2026-03-20")]).dropped == 0
    rolling.unwatch(watch["watch_id"])
    assert rolling.add([note("b", "2026-03-20")]).dropped == 1


def replayed(index, events, seq):
    """Follows `changes` in small pages, and returns how far it came."""
    with index.local() as workspace, workspace.store.read() as session:
        while page := changes_after(session, seq, 5):
            for change in page:
                if change["kind"] == "created":
                    events.add(change["event_id"])
                elif change["kind"] in ("merged", "removed"):
                    events.remove(change["event_id"])
            seq = page[-1]["seq"]
    return seq


@pytest.mark.parametrize("seed", [0, 1])
def test_whatever_is_done_the_index_stays_sound_and_its_changes_can_be_followed(rolling, monkeypatch, seed):
    monkeypatch.setattr(dropping, "STEP_ARTICLES", 3)
    users, followed, seq = Users(rolling, random.Random(seed), hours=30), set(), 0
    users.add(8)
    for _ in users.act(len(users.steps)):
        users.add(2)
        seq = replayed(rolling, followed, seq)
        replayed(rolling, afresh := set(), 0)
        assert followed == afresh == set(column(rolling, "SELECT event_id FROM events"))
    assert rolling.check() == [] and rolling.status()["articles"] <= 9
    ended = "SELECT count(*) FROM range(1, ?) WHERE current_event(range) NOT IN (SELECT event_id FROM events)"
    assert value(rolling, ended, value(rolling, "SELECT max(event_id) FROM events")) == 0
    with pytest.raises(TrimmedError):
        replayed(rolling, set(), 1)


def test_no_table_grows_from_one_turn_of_the_window_to_the_next(rolling):
    def rows_after(turns):
        for turn in turns:
            day = datetime(2020, 1, 1, tzinfo=UTC) + timedelta(days=100 * turn)
            kind = ("quake", "strike")[turn % 2]  # a story that went on would rightly keep its old ids
            rolling.add([report(kind, n, id=f"q{turn}-{n}", published=day) for n in range(3)] + [{"id": turn}])
            rolling.split(value(rolling, "SELECT max(mention_id) FROM mentions"))
            rolling.undo(turn + 1)
        with rolling.local() as workspace, workspace.store.read() as session:
            return {table.name: count_rows(session, table.name) for table in TABLES if table.name != "corrections"}

    rolling.watch("Valdora")
    early, late = rows_after(range(3)), rows_after(range(3, 7))
    assert {name: (early[name], count) for name, count in late.items() if count > early[name]} == {}


def test_the_linker_lets_go_of_the_events_that_left(rolling, monkeypatch):
    monkeypatch.setattr("indexer.engine.known_events.SPARE_KEYS", 0)
    for month in range(1, 7):
        story = ("quake", "strike", "bank")[month % 3]
        rolling.add([report(story, 0, id=f"month {month}", published=f"2026-{month:02}-01")])
    rolling.add([report("quake", 1, published="2026-06-01")])
    with rolling.local() as workspace:
        engine = workspace.engine()
        memory = engine.events._memory
        assert memory.key_count <= 3 and len(memory._event_ids) <= 3 and sum(map(len, engine._memory().shards)) == 2
    assert event_of(rolling, "quake1") == event_of(rolling, "month 6") and rolling.check() == []


def test_a_long_ingest_drops_as_it_goes(rolling, monkeypatch):
    monkeypatch.setattr(loop, "_CHUNKS_BETWEEN_DROPS", 2)
    monkeypatch.setattr("indexer.ingest.admission.BATCH_ARTICLES", 1)
    held = []
    articles = [note(f"month {month}", f"2026-{month:02}-01") for month in range(1, 7)]
    summary = rolling.add(articles, progress=lambda so_far: held.append(so_far.added - so_far.dropped))
    assert (summary.added, summary.dropped, max(held)) == (6, 5, 3)


KILLED = """
import os, sys
from indexer import Index
from indexer.ingest import dropping
dropping.STEP_ARTICLES, step, calls = 2, dropping.trim_expired, []
dropping.trim_expired = lambda *arguments: os._exit(9) if calls else calls.append(step(*arguments))
Index(sys.argv[1], keep="10d").call(dropping.drop_expired)
"""


def test_a_kill_in_mid_step_loses_that_step_and_nothing_else(index):
    index.add(reports("quake", 5) + reports("strike", 2, day=20))
    index.close()
    assert subprocess.run([sys.executable, "-c", KILLED, index.path]).returncode == 9
    with Index(index.path, keep="10d") as reopened:
        assert kept(reopened) == {"quake2", "quake3", "quake4", "strike0", "strike1"} and reopened.check() == []
        assert reopened.call(dropping.drop_expired) == 3 and reopened.check() == []
    with Index(index.path) as reopened:
        assert reopened.article("strike1")["mention_list"] and kept(reopened) == {"strike0", "strike1"}


def test_the_space_of_dropped_articles_is_used_again(tmp_path):
    chance, sizes = random.Random(0), []
    with Index(tmp_path / "news.duckdb", workers=0, keep="1h") as index:
        for day in range(1, 9):
            bulky = {"padding": chance.randbytes(1_000_000).hex()}
            index.add([note(f"day {day}", f"2026-03-{day:02}T12:00Z", extra=bulky)])
            index.call(lambda workspace: workspace.store.checkpoint())
            sizes.append(index.status()["bytes"])
    assert max(sizes[5:]) < max(sizes[:4]) + 1_000_000


def test_the_service_drops_by_itself_and_tells_a_reader_who_fell_behind(index, tmp_path):
    for day in (1, 2, 20):
        index.add(reports("quake" if day > 1 else "strike", 2, day=day, source=f"Paper {day}"))
    index.close()
    with LiveService(tmp_path, keep="10d") as service, Site() as site:
        eventually(lambda: "'dropped': 4" in service.log())
        trimmed = service.http.get("/api/status").json()["changes_trimmed_to"]
        for headers in ({}, {"Accept": "text/event-stream"}):
            assert service.http.get("/api/changes?after=1", headers=headers).status_code == 410
        assert service.http.get("/api/changes?limit=1").json()[-1]["seq"] == trimmed + 1
        site["/rss"] = rss(item("Ferry sinks", "A ferry sank off Skerrow.", date="Fri, 01 Jan 1971 08:00:00 GMT"))
        service.http.post("/api/feeds", json={"url": site.url("/rss")})
        eventually(lambda: service.value("SELECT count(*) FROM articles") == 3)
        (tmp_path / "old.json").write_text(json.dumps(report("bank", 0)))
        assert "1 too old to keep" in service.run("ingest", tmp_path / "old.json").stderr
        assert service.value("SELECT count(*) FROM articles") == 3
