import pyarrow.parquet as pq
import pytest

from indexer import Index
from indexer.errors import NotFoundError, UsageError
from storage.schema import private_tables
from tests.rows import VIEWS, column, contents, events_of_mentions, value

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
    assert "articles" in tables_with(sample_index, "Zyxwv")
    assert sample_index.forget("s", text_only=text_only)["articles"] == 1
    assert tables_with(sample_index, "Zyxwv") == []
    assert events_of_mentions(sample_index) == (with_secret if text_only else before)
    assert b"Zyxwv" not in sample_index.backup(tmp_path / "copy.duckdb").read_bytes()
    assert sample_index.add([SECRET]).added == (not text_only)
    assert sample_index.check() == []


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
    sample_index.forget("id:1")
    assert sample_index.article(1)["external_id"] == "sample-001"


def test_a_backup_is_an_index_that_goes_on(sample_index, tmp_path):
    target = sample_index.backup(tmp_path / "copy.duckdb")
    for path in (target, sample_index.path):
        with pytest.raises(UsageError):
            sample_index.backup(path)
    with Index(target, workers=0) as copy:
        assert contents(copy) == contents(sample_index)
        assert copy.add([SECRET]).added == 1 and copy.check() == []


def test_export_writes_every_view(sample_index, tmp_path):
    counts = sample_index.export(tmp_path / "out")
    assert (
        set(counts) == set(column(sample_index, "SHOW TABLES")) == {path.stem for path in (tmp_path / "out").iterdir()}
    )
    for view in VIEWS:
        assert len(pq.read_table(tmp_path / f"out/{view}.parquet")) == value(
            sample_index, f"SELECT count(*) FROM {view}"
        )


@pytest.mark.parametrize(
    ("damage", "named"),
    [
        ("DELETE FROM _store.articles WHERE article_id = 2", "every mention has its article"),
        ("DELETE FROM _store.features WHERE article_id = 2", "vectors"),
        ("UPDATE _store.events SET sources = 9 WHERE event_id = 1", "summaries"),
        ("UPDATE _store.mentions SET start_char = start_char + 1 WHERE mention_id = 1", "offsets"),
        ("DELETE FROM _store.changes WHERE seq = 1", "replaying"),
    ],
)
def test_check_names_the_damage(sample_index, damage, named):
    with sample_index.local() as workspace, workspace.store.write() as transaction:
        transaction.execute(damage)
    assert any(named in line for line in sample_index.check())
