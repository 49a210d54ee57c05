import duckdb
import pyarrow.parquet as pq
import pytest

from indexer.feeds.subscriptions import add_feeds
from storage.credentials import hiding_macro, without_credentials
from storage.feeds import update_feed

HARMLESS = "https://a.test/@desk/rss?keyword=turkey&author=a@b.test&article_key=7&design=2#key=1"


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        ("https://desk:p@ss@a.test/rss", "https://a.test/rss"),
        ("https://a.test/rss?apikey=1&q=x&API-Key=2#top", "https://a.test/rss?apikey=…&q=x&API-Key=…#top"),
        ("http://a.test/?access_token=1&X-Amz-Signature=2", "http://a.test/?access_token=…&X-Amz-Signature=…"),
        ("see http://u:p@a.test/?auth=1 or http://b.test/?key=2", "see http://a.test/?auth=… or http://b.test/?key=…"),
        (HARMLESS, HARMLESS),
    ],
)
def test_python_and_sql_hide_the_same(given, shown):
    with duckdb.connect() as database:
        database.execute(f"CREATE SCHEMA _store; {hiding_macro()}")
        assert database.execute("SELECT _store.without_credentials(?)", [given]).fetchall() == [(shown,)]
    assert without_credentials(given) == shown


def test_a_feeds_key_is_in_no_view_or_export(index, tmp_path):
    address = "https://a.test/rss?apikey=s3cret"
    index.call(add_feeds, [{"url": address}])
    with index.local() as workspace, workspace.store.write() as transaction:
        update_feed(transaction, 1, dict.fromkeys(["moved_to", "error", "page_error"], address))
    index.export(tmp_path / "out")
    shown = [index.query("FROM feeds", untrusted=True).table, pq.read_table(tmp_path / "out/feeds.parquet")]
    assert all("apikey=…" in str(rows) and "s3cret" not in str(rows) for rows in (t.to_pylist() for t in shown))
    assert index.path.stat().st_mode & 0o077 == 0
