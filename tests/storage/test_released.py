"""Every released format opens whole, goes on working, and can be migrated."""

import os
import shutil
import signal
import subprocess
import sys
import threading

import duckdb
import pytest

from indexer import Index
from indexer.errors import BusyError, CorefeedError
from indexer.ingest.inbox import Inbox, Lane
from indexer.ingest.loop import consume_inbox
from indexer.model.bundle import DEFAULT_FOLDER, ModelBundle
from indexer.model.version import FORMER_DEFAULTS
from indexer.reading import read_objects
from jobs.service.indexing import Indexing
from storage import schema
from storage.errors import FormatError
from storage.store import Store
from tests.conftest import ROOT
from tests.live_service import LiveService, eventually
from tests.rows import column, events_of_mentions, files_with, value
from tests.storage.released import WAITING, formats, recorded, shown, unpacked

NEXT = schema.FORMAT_VERSION + 1
# What later formats will need: a new table, a filled column in a table with an index, and a change of type.
MIGRATION = """
CREATE TABLE _store.labels AS SELECT article_id, lang AS label FROM _store.articles;
ALTER TABLE _store.articles ADD COLUMN letters INTEGER;
UPDATE _store.articles SET letters = length(title);
ALTER TABLE _store.mentions ALTER COLUMN ordinal TYPE BIGINT;
"""
LAYOUT = """
SELECT table_name, column_name, data_type, is_nullable FROM duckdb_columns() WHERE schema_name = '_store'
UNION ALL SELECT table_name, index_name, expressions::VARCHAR, is_unique FROM duckdb_indexes() ORDER BY ALL
"""
PLACES = "SELECT mention_id, article_id, field, start_char, end_char FROM mentions"
CORRECTED = f"""
{PLACES} WHERE mention_id IN (
    SELECT mention_id FROM _store.correction_mentions JOIN corrections USING (correction_id) WHERE undone IS NULL)
ORDER BY 1
"""
KILLED_UPGRADE = """
import os, signal, sys
from indexer import Index
from indexer.ingest import admission
admission.BATCH_ARTICLES = 20
Index(sys.argv[1], workers=0).upgrade(progress=lambda _: os.kill(os.getpid(), signal.SIGKILL))
"""


@pytest.fixture(params=formats())
def version(request):
    return request.param


@pytest.fixture
def path(version, tmp_path):
    return unpacked(version, tmp_path)


@pytest.fixture
def own_model(tmp_path):
    """An index of release 0.1.0, whose user had trained its model."""
    return unpacked(1, tmp_path).rename(tmp_path / "news.duckdb")


@pytest.fixture
def outdated(own_model):
    """The same, as if its model were the one that came with 0.1.0."""
    return as_if_bundled(own_model)


def as_if_bundled(path):
    with duckdb.connect(path) as plain:
        plain.execute("UPDATE _store.settings SET value = ? WHERE name = 'model_digest'", [min(FORMER_DEFAULTS)])
    return path


@pytest.fixture
def next_release(monkeypatch, tmp_path):
    """Makes this release one with a further migration."""

    def add(sql):
        (tmp_path / "next.sql").write_text(sql)
        monkeypatch.setattr(schema, "_MIGRATIONS", [*schema._MIGRATIONS, (NEXT, tmp_path / "next.sql")])
        monkeypatch.setattr(schema, "FORMAT_VERSION", NEXT)

    return add


def assert_whole(index, version):
    """A view may have gained columns since."""
    for relation, rows in recorded(version).items():
        assert rows, relation
        assert shown(index, relation, list(rows[0])) == rows, relation
    assert index.check() == []


def layout(path):
    with duckdb.connect(path, read_only=True) as plain:
        return plain.sql(LAYOUT).fetchall()


def test_every_released_format_is_frozen():
    """Only the newest may wait, and only until the changelog gives it a release."""
    every = list(range(1, schema.FORMAT_VERSION + 1))
    unreleased = "\n## Unreleased\n" in (ROOT / "CHANGELOG.md").read_text(encoding="utf-8")
    assert formats() == every or (unreleased and formats() == every[:-1]), "run `make freeze`"


def test_it_opens_whole_and_so_does_its_backup(path, version, tmp_path):
    with Index(path) as index:
        assert_whole(index, version)
        assert len(index.stories('"swing bridge"')) > 0
        index.backup(tmp_path / "copy.duckdb")
    with Index(tmp_path / "copy.duckdb") as copy:
        assert shown(copy, "mentions", list((rows := recorded(version)["mentions"])[0])) == rows


def test_its_tables_become_those_of_a_new_index(path, tmp_path):
    """This fails when a released migration is edited instead of followed by another."""
    for each in (path, tmp_path / "new.duckdb"):
        Store(each).close()
    assert layout(path) == layout(tmp_path / "new.duckdb")


def test_work_goes_on(path, sample_articles):
    with Index(as_if_bundled(path), workers=0) as index:
        before, alerts = index.status(), len(index.alerts())
        assert index.add([sample_articles[0], sample_articles[1], sample_articles[-2]]).unchanged == 3

        watch = index.watch("Iquique")["watch_id"]
        with index.local() as workspace, workspace.article_turns:
            consume_inbox(workspace)
        assert index.status()["articles"] == before["articles"] + before["inbox_waiting"] > before["articles"]
        assert (len(index.alerts(watch)), len(index.alerts())) == (1, alerts + 1)

        old, new = index.article(sample_articles[0]["id"]), index.article(WAITING["id"])
        assert {m["event_id"] for m in old["mention_list"]} & {m["event_id"] for m in new["mention_list"]}
        assert old["story_id"] == new["story_id"]

        assert index.recluster(full=True).mentions == index.status()["mentions"]
        assert index.check() == []
        index.undo(value(index, "SELECT max(correction_id) FROM corrections WHERE undone IS NULL"))
        assert (index.status()["needs_upgrade"], index.check()) == (False, [])


def test_a_migration_keeps_everything(path, version, next_release, tmp_path):
    next_release(MIGRATION)
    for _ in range(2):
        with Index(path) as index:
            assert index.status()["format"] == NEXT
            assert_whole(index, version)
            assert column(index, "SELECT DISTINCT letters = length(title) FROM _store.articles") == [True]
    Store(tmp_path / "new.duckdb").close()
    assert layout(path) == layout(tmp_path / "new.duckdb")


def test_a_failed_migration_changes_nothing(path, version, next_release, monkeypatch):
    before = layout(path)
    next_release(f"{MIGRATION} DELETE FROM _store.mentions; SELECT error('the last step failed');")
    with pytest.raises(FormatError, match=f"from format {version}.*as it was.*the last step failed"):
        Index(path)
    assert layout(path) == before
    monkeypatch.undo()
    with Index(path) as index:
        assert_whole(index, version)


def test_this_release_refuses_the_migrated_file_and_leaves_it_untouched(path, next_release, monkeypatch):
    next_release(MIGRATION)
    Store(path).close()
    monkeypatch.undo()
    before = path.read_bytes()
    with pytest.raises(FormatError, match=f"has format {NEXT}.*upgrade corefeed"):
        Index(path)
    assert path.read_bytes() == before


def test_a_file_that_cannot_be_written_is_read_whole_and_left_untouched(path, version, next_release, monkeypatch):
    next_release(MIGRATION)
    before, spare = path.read_bytes(), path.parent / "temporary"
    spare.mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(spare))
    monkeypatch.setattr(os, "access", lambda *_: False)  # root may write anything
    with Index(path) as index:
        assert_whole(index, version)
        assert list(spare.iterdir()) == []
    assert path.read_bytes() == before


def test_an_outdated_index_is_read_and_corrected_without_a_model(outdated, tmp_path):
    with Index(outdated, workers=0) as index:
        event = index.event(index.events(all_time=True)["event_id"][0].as_py())
        [linked] = index.sql("FROM links WHERE origin = 'pair' ORDER BY score DESC LIMIT 1").to_pylist()
        why = index.why(linked["mention_a"], linked["mention_b"])
        assert (why["score"], [step["rule"] for step in why["path"]]) == (None, ["earlier"])
        for needs_model in (lambda: index.match("A ship rams a bridge."), lambda: index.events("ship", meaning=True)):
            with pytest.raises(CorefeedError, match="earlier release: run `corefeed reindex` first"):
                needs_model()

        one, other = column(index, "SELECT event_id FROM events WHERE mentions = 1 ORDER BY 1 LIMIT 2")
        index.undo(index.merge(one, other)["correction_id"])
        assert index.forget(event["first_article_id"])["articles"] == index.forget([7], text_only=True)["articles"] == 1
        assert index.export(tmp_path / "out")["articles"] == index.status()["articles"]
        assert (index.status()["needs_upgrade"], index.check()) == (True, [])


def test_an_upgrade_keeps_ids_corrections_and_the_events_of_forgotten_text(outdated, caplog):
    with Index(outdated, workers=0) as index:
        # No detector takes "the" for an event, so only its correction can keep it.
        with index.local() as workspace, workspace.store.write() as transaction:
            transaction.execute(
                """
                UPDATE _store.mentions m SET phrase = 'the', in_title = false, start_char = at_, end_char = at_ + 3,
                                             sentence_start = at_, sentence_end = at_ + 3
                FROM (SELECT article_id, instr(text, ' the ') AS at_ FROM articles) a
                WHERE a.article_id = m.article_id AND mention_id = (SELECT moved_mentions[1] FROM corrections LIMIT 1)
                """
            )
        views = ["watches", "feeds", "outlets", "(SELECT * EXCLUDE (story_id, event_id) FROM alerts)"]
        views.append("(SELECT * EXCLUDE (title, other_title) FROM corrections)")
        kept = {view: shown(index, view) for view in views}
        corrected, user_links = index.sql(CORRECTED), index.sql("FROM links WHERE origin = 'user' ORDER BY ALL")
        before, top = events_of_mentions(index), index.events(all_time=True, limit=5)["event_id"].to_pylist()
        then, places = value(index, "SELECT max(changed) FROM changes"), index.sql(PLACES)
        [textless] = index.sql("FROM articles WHERE text_status = 'forgotten'").to_pylist()
        carried = column(index, "SELECT mention_id FROM mentions WHERE article_id = ?", textless["article_id"])

        index.recluster()

        assert "upgrading the index" in caplog.text and index.check() == []
        assert index.status()["model"] == ModelBundle.default().name and index.upgrade() is None
        assert {view: shown(index, view) for view in kept} == kept
        assert index.sql(CORRECTED) == corrected and len(corrected) > 3
        assert index.sql("FROM links WHERE origin = 'user' ORDER BY ALL") == user_links
        after = events_of_mentions(index)
        assert carried and set(carried) <= set(after)
        same_words = index.sql(PLACES).join(
            places, ["article_id", "field", "start_char", "end_char"], right_suffix="_was"
        )
        ids = [(row["mention_id"], row["mention_id_was"]) for row in same_words.to_pylist() if row["mention_id_was"]]
        assert len(ids) > 100 and all(new == old for new, old in ids)
        assert all(index.event(event_id)["mentions"] for event_id in [*top, *(before[one] for one in carried)])
        assert dict(zip(*index.sql("FROM events_as_of(?)", [then]).to_pydict().values(), strict=True)) == before
        assert index.match(WAITING["text"], published=WAITING["published"])["events"]
    assert sorted(file.name for file in outdated.parent.iterdir()) == [outdated.name]


def test_a_killed_upgrade_goes_on_where_it_was_and_keeps_no_forgotten_text(outdated, corefeed_here):
    assert subprocess.run([sys.executable, "-c", KILLED_UPGRADE, outdated]).returncode == -signal.SIGKILL
    with Index(outdated, workers=0) as index:
        assert (index.status()["needs_upgrade"], index.check()) == (True, [])
        corrected = set(index.sql(CORRECTED)["article_id"].to_pylist())
        doomed = index.article(max(set(range(1, 21)) - corrected))
        words = doomed["text"][-60:]
        assert any(".reindex" in str(file) for file in files_with(outdated.parent, words))
        index.forget([doomed["article_id"]], text_only=True)
        assert files_with(outdated.parent, words) == []

    result = corefeed_here("recluster", "--no-graph", "--db", outdated, "--workers", 0)
    assert result.returncode == 0 and "(19 of them in an earlier run)" in result.stderr, result.stderr
    with Index(outdated) as index:
        assert (index.status()["needs_upgrade"], index.check()) == (False, [])
        assert column(index, "SELECT outcome FROM runs WHERE job = 'reindex' ORDER BY run_id") == [
            "interrupted",
            "done",
        ]
    assert not list(outdated.parent.glob("*.reindex*"))


def test_a_model_of_the_users_own_is_replaced_only_when_they_say_so(own_model, tmp_path):
    with Index(own_model, workers=0) as index:
        for work in (lambda: index.add([WAITING]), index.recluster, lambda: index.match("A ship sank.")):
            with pytest.raises(CorefeedError, match=r"your own model \(tiny\).*`corefeed reindex --model FOLDER`"):
                work()
        assert_whole(index, 1)

    old = shutil.copytree(DEFAULT_FOLDER, tmp_path / "old", copy_function=os.symlink)
    (old / "model.json").unlink()
    (old / "model.json").write_text('{"name": "tiny"}')
    with Index(own_model, model=old) as index, pytest.raises(CorefeedError, match="version 1.*`corefeed train`"):
        index.add([WAITING])
    with Index(own_model, model=DEFAULT_FOLDER, workers=0) as index:
        assert (index.add([WAITING]).added, index.check()) == (1, [])


def test_pushes_wait_for_an_upgrade_and_a_stop_interrupts_it(outdated, monkeypatch):
    monkeypatch.setattr("indexer.ingest.admission.BATCH_ARTICLES", 10)
    with Index(outdated, workers=0) as index, index.local() as workspace:
        inbox, stopping, waiting = (
            Inbox(workspace.store, 100, 10**6),
            threading.Event(),
            index.status()["inbox_waiting"],
        )

        def meanwhile(_articles):
            inbox.put(list(read_objects([{"id": "pushed", "title": "Ferry sinks"}])), Lane.PUSH)
            for work in (lambda: index.recluster(wait=False), lambda: index.match("A ship sank.")):
                with pytest.raises(BusyError, match="upgrade"):
                    work()
            stopping.set()

        monkeypatch.setattr("jobs.service.indexing.logged_progress", lambda _: meanwhile)
        Indexing(workspace, inbox).run(stopping)
        assert (index.status()["needs_upgrade"], index.status()["inbox_waiting"]) == (True, waiting + 1)

    with LiveService(outdated.parent) as service:
        service.index([{"id": "later", "title": "Mayor resigns"}])
        assert service.value("SELECT count(*) FROM articles WHERE external_id IN ('pushed', 'later', 'waiting')") == 3
        assert eventually(lambda: "upgraded: {'resumed': 20," in service.log()) and service.broken() == []
