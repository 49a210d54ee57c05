"""Every released format opens whole, goes on working, and can be migrated."""

import duckdb
import pytest

from indexer import Index
from indexer.ingest.loop import consume_inbox
from storage import schema
from storage.errors import FormatError
from storage.store import Store
from tests.conftest import ROOT
from tests.rows import column, value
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


@pytest.fixture(params=formats())
def version(request):
    return request.param


@pytest.fixture
def path(version, tmp_path):
    return unpacked(version, tmp_path)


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


def test_work_goes_on_under_the_stored_model(path, sample_articles):
    with Index(path, workers=0) as index:
        before, alerts = index.status(), len(index.alerts())
        assert index.add([sample_articles[0], sample_articles[1], sample_articles[-2]]).unchanged == 3

        watch = index.watch("Iquique")["watch_id"]
        with index.local() as workspace, workspace.article_turns:
            consume_inbox(workspace)
        assert index.status()["articles"] == before["articles"] + before["inbox_waiting"] > before["articles"]
        assert (len(index.alerts(watch)), len(index.alerts())) == (1, alerts + 1)

        # The stored vectors and the stored model still fit this release's linking.
        old, new = index.article(sample_articles[0]["id"]), index.article(WAITING["id"])
        assert {m["event_id"] for m in old["mention_list"]} & {m["event_id"] for m in new["mention_list"]}
        assert old["story_id"] == new["story_id"]

        assert index.recluster(full=True, accurate=True).mentions == index.status()["mentions"]
        assert index.check() == []
        index.undo(value(index, "SELECT max(correction_id) FROM corrections WHERE undone IS NULL"))
        assert (index.status()["model"], index.check()) == ("tiny", [])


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


def test_an_older_format_that_cannot_be_written_says_what_to_do(path, next_release):
    next_release(MIGRATION)
    with pytest.raises(FormatError, match="a copy"):
        Store(path, read_only=True)
