import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from indexer import Index
from indexer.errors import BusyError, CorefeedError, UsageError
from storage import store
from tests.rows import VIEWS, column, contents, value


def test_a_backup_is_an_index_that_goes_on(sample_index, tmp_path):
    target = sample_index.backup(tmp_path / "copy.duckdb")
    for path in (target, sample_index.path):
        with pytest.raises(UsageError):
            sample_index.backup(path)
    with Index(target, workers=0) as copy:
        with pytest.raises(BusyError, match="in use"):
            sample_index.backup(target, overwrite=True)
        assert contents(copy) == contents(sample_index)
        assert copy.add([{"title": "Ferry sinks"}]).added == 1 and copy.check() == []


def test_export_writes_every_view(sample_index, tmp_path):
    counts = sample_index.export(tmp_path / "out")
    assert (
        set(counts) == set(column(sample_index, "SHOW TABLES")) == {path.stem for path in (tmp_path / "out").iterdir()}
    )
    for view in VIEWS:
        assert len(pq.read_table(tmp_path / f"out/{view}.parquet")) == value(
            sample_index, f"SELECT count(*) FROM {view}"
        )


def test_export_replaces_its_own_files_and_no_others(index, tmp_path):
    assert index.export(tmp_path) == index.export(tmp_path) | {"runs": 1}
    archive = pa.table({"title": ["Ferry sinks"]})
    pq.write_table(archive, tmp_path / "articles.parquet")
    with pytest.raises(CorefeedError, match="not from an earlier export"):
        index.export(tmp_path)
    assert pq.read_table(tmp_path / "articles.parquet") == archive


@pytest.mark.parametrize(
    ("damage", "named"),
    [
        ("DELETE FROM _store.articles WHERE article_id = 2", "every row of mentions has its article"),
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


@pytest.mark.parametrize(
    "store_secret",
    [
        lambda index: index.watch("bridge", webhook="https://example.org/hook"),
        lambda index: index.add_feeds([{"url": "https://desk:password@example.org/rss"}]),
    ],
    ids=["webhook", "password"],
)
def test_a_file_that_holds_a_secret_is_for_its_owner_alone(index, tmp_path, store_secret):
    index.path.chmod(0o644)
    index.watch("ferry")
    index.add_feeds([{"url": "https://example.org/@desk/rss"}])
    assert index.path.stat().st_mode & 0o777 == 0o644
    store_secret(index)
    files = [index.path, index.path.with_suffix(".duckdb.wal"), index.backup(tmp_path / "copy.duckdb")]
    assert [file.stat().st_mode & 0o777 for file in files] == [0o600] * 3
    with index.local() as workspace:
        workspace.store.checkpoint()  # which deletes the log
    index.watch("tram")
    assert files[1].stat().st_size and files[1].stat().st_mode & 0o777 == 0o600
    assert index.path.with_suffix(".duckdb.tmp").stat().st_mode & 0o777 == 0o700
    index.close()
    assert sorted(file.name for file in tmp_path.iterdir()) == ["copy.duckdb", "news.duckdb"]


@pytest.mark.parametrize(("table", "name"), [("features", "content"), ("model_files", "content")])
def test_check_finds_a_block_that_was_overwritten_while_the_index_is_open(sample_index, table, name):
    assert sample_index.check() == []
    with sample_index.local() as workspace, workspace.store.read() as session:
        block = session.value(
            f"SELECT max(list_max([block_id] || additional_block_ids)) FROM pragma_storage_info('_store.{table}')"
            f" WHERE column_name = '{name}' AND segment_type != 'VALIDITY'"
        )
    with sample_index.path.open("r+b") as file:
        file.seek(3 * 4096 + block * 65536 + 1000)
        file.write(b"overwritten")
    assert any(f"table {table} cannot be read" in line for line in sample_index.check())


def test_an_emptied_file_is_no_sound_index(sample_db):
    sample_db.write_bytes(b"")
    with pytest.raises(CorefeedError, match="is empty"):
        Index(sample_db, create=False)
    assert sample_db.stat().st_size == 0


def test_copies_and_a_reindex_keep_to_the_memory_limit(tmp_path, monkeypatch):
    connect, limits = store._connect, set()

    def noting(path, options, limit):
        if "BLOCK_SIZE" not in options:  # an empty file is being made
            limits.add(limit)
        return connect(path, options, limit)

    monkeypatch.setattr(store, "_connect", noting)
    with Index(tmp_path / "news.duckdb", workers=0, memory_limit="400MB") as index:
        index.add([{"title": "Ferry sinks"}])
        index.backup(tmp_path / "copy.duckdb")
        index.reindex()
    assert limits == {"400MB"}
