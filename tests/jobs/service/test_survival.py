"""Kills, overload and a full disk, with real processes."""

import random
import resource
import signal

import psutil
import pyarrow.parquet as pq
import pytest

from tests.feed_site import STORIES
from tests.live_service import LiveService, eventually
from tests.soak.kills_during_push import kill_rounds

WORDS = sorted({word for _, text in STORIES.values() for word in text.split()})


def invented(seed, words=40):
    chance = random.Random(seed)
    for number in range(10**9):
        yield {"id": f"{seed}-{number}", "text": " ".join(chance.choices(WORDS, k=words))}


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    """Each test stops it in its own way, and leaves it running."""
    folder = tmp_path_factory.mktemp("survival")
    snapshots = {"snapshot_folder": folder / "parquet", "snapshot_schedule": "*/2 * * * * *"}
    with LiveService(folder, inbox_articles=150, **snapshots) as service:
        yield service


def stored_ids(service, seed):
    query = "SELECT coalesce(list(external_id ORDER BY external_id), []) FROM articles WHERE external_id ^@ ?"
    return service.value(query, f"{seed}-")


def test_sigkills_lose_and_double_nothing(service):
    assert kill_rounds(service, invented(0), rounds=2, seed=1, longest_seconds=0.6)["acknowledged"] > 0


def test_a_full_inbox_answers_429_and_sigterm_keeps_what_waits(service):
    articles, accepted = invented(1, words=8), []
    for _ in range(50):
        page = [next(articles) for _ in range(150)]
        answer = service.http.post("/api/articles", json=page)
        if answer.status_code != 202:
            break
        accepted += [article["id"] for article in page]
    assert (answer.status_code, answer.headers["Retry-After"]) == (429, "5")
    with service.client(service.token).stream("GET", "/api/changes", headers={"Accept": "text/event-stream"}):
        assert service.stop() == 0
    assert not service.db.with_name("news.duckdb.wal").exists()
    service.start()
    eventually(lambda: not service.waiting())
    assert stored_ids(service, 1) == sorted(accepted)
    snapshot, total = service.db.parent / "parquet" / "articles.parquet", service.value("SELECT count(*) FROM articles")
    eventually(lambda: snapshot.exists() and pq.read_metadata(snapshot).num_rows == total)


def test_a_full_disk_is_said_plainly_and_loses_nothing(service):
    articles = invented(2, words=300)
    service.index([next(articles)])
    accepted, log_bytes = ["2-0"], service.db.with_name("news.duckdb.wal").stat().st_size
    psutil.Process(service.process.pid).rlimit(resource.RLIMIT_FSIZE, (log_bytes + 30_000, resource.RLIM_INFINITY))
    for _ in range(100):
        article = next(articles)
        answer = service.http.post("/api/articles", json=article)
        if answer.status_code != 202:
            break
        accepted.append(article["id"])
    assert (answer.status_code, "File too large" in answer.text) == (503, True), answer.text
    assert len(accepted) > 1
    service.stop(signal.SIGKILL)
    assert "Traceback" not in service.log()
    service.start()
    eventually(lambda: not service.waiting())
    assert stored_ids(service, 2) == sorted(accepted)
    assert service.broken() == []
