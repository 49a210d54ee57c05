from datetime import UTC, datetime

import pytest

from indexer.article import Article, Reject
from indexer.ingest.inbox import Inbox, InboxFull, Lane, next_batch
from storage.store import Store
from tests.rows import take_waiting


@pytest.fixture
def store(tmp_path):
    store = Store(tmp_path / "news.duckdb")
    yield store
    store.close()


def drain(store):
    return [[each.record.title for each in waiting] for waiting in iter(lambda: take_waiting(store), [])]


def test_records_come_back_as_they_went_in_after_a_restart(store):
    when = datetime(2026, 3, 3, 8, tzinfo=UTC)
    records = [
        Article(title="Één 🌍", text="a\nb", published=when, mentions=[{"start": 0, "end": 1}], extra={"reason": [1]}),
        Reject("push", 2, "no text", "{}"),
    ]
    Inbox(store, 10, 10**6).put(records, Lane.PUSH)
    store.close()
    reopened = Store(store.path)
    assert [each.record for each in next_batch(reopened)] == records
    reopened.close()


def test_live_news_goes_first_and_takes_its_earlier_versions_along(store):
    inbox = Inbox(store, 10, 10**6)
    inbox.put([Article(title="old"), Article(title="draft", url="https://a.test/1?utm_source=x")], Lane.BACKFILL)
    inbox.put([Article(title="pushed")], Lane.PUSH)
    inbox.put([Article(title="final", url="https://a.test/1")], Lane.FEEDS)
    assert drain(store) == [["draft", "final"], ["pushed"], ["old"]]


def test_a_full_backfill_refuses_more_but_not_live_news(store):
    inbox = Inbox(store, 2, 10**6)
    inbox.put([Article(title="a"), Article(title="b")], Lane.BACKFILL)
    with pytest.raises(InboxFull):
        inbox.put([Article(title="refused")], Lane.BACKFILL)
    inbox.put([Article(title="live")], Lane.FEEDS)
    assert inbox.backlog()["waiting"] == 3
    assert drain(store) == [["live"], ["a", "b"]]
    assert inbox.backlog() == {"waiting": 0, "bytes": 0, "lag_seconds": 0}


def test_batches_are_bounded_by_size_but_never_empty(store):
    inbox = Inbox(store, 10, 10**8)
    inbox.put([Article(title=title, text="x" * 500_000) for title in "ab"], Lane.PUSH)
    assert drain(store) == [["a"], ["b"]]
