import duckdb
import numpy as np
import pyarrow as pa
import pytest

from storage.adjacency import distinct_edges, edge_table, load_adjacency, replace_edges
from storage.encodings import StoredEncodings, save_encodings
from storage.errors import FormatError
from storage.schema import FORMAT_VERSION
from storage.store import Store


@pytest.fixture
def store(tmp_path):
    store = Store(tmp_path / "store.duckdb")
    yield store
    store.close()


def test_a_failed_transaction_leaves_nothing(store):
    with pytest.raises(ZeroDivisionError), store.write() as transaction:
        transaction.insert("outlets", [{"outlet_id": int(transaction.new_ids("outlet")[0]), "name": "Post"}])
        raise ZeroDivisionError
    with store.read() as session:
        assert (session.value("SELECT count(*) FROM _store.outlets"), session.counter("outlet")) == (0, 0)


def test_a_newer_format_is_refused_and_left_untouched(store):
    with store.write() as transaction:
        transaction.set_setting("format", str(FORMAT_VERSION + 1))
    store.close()
    before = store.path.read_bytes()
    with pytest.raises(FormatError, match="upgrade corefeed"):
        Store(store.path)
    assert store.path.read_bytes() == before


def test_other_files_are_refused_and_left_untouched(tmp_path):
    (tmp_path / "news.csv").write_text("title\nQuake\n")
    with duckdb.connect(tmp_path / "other.duckdb") as other:
        other.execute("CREATE TABLE mine AS SELECT 1")
    for path in list(tmp_path.iterdir()):
        before = path.read_bytes()
        with pytest.raises(FormatError, match=path.name):
            Store(path)
        assert path.read_bytes() == before


def test_any_duckdb_client_can_read_the_views(sample_db):
    with duckdb.connect(sample_db, read_only=True) as plain:
        assert (
            plain.sql("SELECT count(*) FROM mentions WHERE current_event(event_id) = event_id").fetchall()[0][0] > 100
        )


def test_features_of_any_length_come_back_whole(store):
    random = np.random.default_rng(0)
    blobs = {number: random.bytes(size) for number, size in enumerate([0, 1, 3999, 4000, 4001, 8000, 250_000], 1)}
    table = pa.table({"article_id": list(blobs), "signature": [b"s"] * len(blobs), "features": list(blobs.values())})
    with store.write() as transaction:
        save_encodings(transaction, table.slice(0, 2))
        save_encodings(transaction, table.slice(2))
    source = StoredEncodings(store)
    assert dict(zip(*source.features(np.arange(2500)).to_pydict().values(), strict=True)) == blobs
    assert len(source.features(np.array([], int))) == 0


def test_sentences_hold_their_mentions(sample_index):
    with sample_index.local() as workspace:
        found = StoredEncodings(workspace.store).sentences(np.array([2, 2, 2, 999]), np.array([0, 1, 1, 0]))
    rows = found.sort_by("ordinal").to_pylist()
    expected = sample_index.article(2)["mention_list"][:2]
    assert [row["sentence"][row["start"] : row["end"]] for row in rows] == [mention["phrase"] for mention in expected]


def test_edges_round_trip_and_replace_only_those_among_their_mentions(sample_index):
    ids, random = np.arange(1, 41), np.random.default_rng(1)
    ends = random.choice([*ids, 10**9], (2, 200))
    edges = distinct_edges([edge_table(*ends, random.random(200), linked=True)])
    expected = np.zeros((40, 40))
    for one, other, score, _ in zip(*edges.to_pydict().values(), strict=True):
        if 20 < other <= 40:
            expected[one - 1, other - 1] = score
    with sample_index.local() as workspace, workspace.store.write() as transaction:
        replace_edges(transaction, "pairs", ids, edges)
        replace_edges(transaction, "pairs", ids[:20], edges.slice(0, 0))
        assert np.allclose(load_adjacency(transaction, ids).toarray(), expected)
    assert sample_index.check() == []


@pytest.mark.parametrize("article_ids", [[], [5], [1, 2, 3, 30, 58, 59, 60, 999], list(range(1, 61))])
def test_texts_are_the_same_whether_fetched_one_by_one_or_by_the_block(sample_index, monkeypatch, article_ids):
    monkeypatch.setattr("storage.session._BLOCK_ROWS", 8)
    with sample_index.local() as workspace, workspace.store.write() as transaction:
        transaction.execute(
            "INSERT INTO _store.articles SELECT * REPLACE (999 AS article_id) FROM _store.articles LIMIT 1"
        )
        found = transaction.by_article("articles", "article_id, text", article_ids).sort_by("article_id")
        query = "SELECT article_id, text FROM _store.articles WHERE article_id IN (FROM wanted) ORDER BY 1"
        assert found.to_pylist() == transaction.rows(query, wanted=article_ids)
