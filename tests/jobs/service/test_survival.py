"""Kills, overload and a full disk, with real processes."""

import random
import resource
import signal

import psutil
import pyarrow.parquet as pq

from tests.feed_site import STORIES
from tests.live_service import LiveService, eventually
from tests.soak.kills_during_push import kill_rounds

WORDS = sorted({word for _, text in STORIES.values() for word in text.split()})


def invented(seed=0, words=40):
    chance = random.Random(seed)
    for number in range(10**9):
        yield {"id": f"{seed}-{number}", "text": " ".join(chance.choices(WORDS, k=words))}


def stored_ids(service):
    return service.value("SELECT coalesce(list(external_id ORDER BY external_id), []) FROM articles")


def test_sigkills_lose_and_double_nothing(tmp_path):
    with LiveService(tmp_path) as service:
        assert kill_rounds(service, invented(), rounds=2, seed=1, longest_seconds=0.6)["acknowledged"] > 0


def test_a_full_inbox_answers_429_and_sigterm_keeps_what_waits(tmp_path):
    articles, accepted = invented(), []
    schedule = {"snapshot_folder": tmp_path / "parquet", "snapshot_schedule": "*/2 * * * * *"}
    with LiveService(tmp_path, inbox_articles=60, **schedule) as service:
        for _ in range(50):
            page = [next(articles) for _ in range(60)]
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
        assert stored_ids(service) == sorted(accepted)
        snapshot = tmp_path / "parquet" / "articles.parquet"
        eventually(lambda: snapshot.exists() and pq.read_metadata(snapshot).num_rows == len(accepted))


def test_a_full_disk_is_said_plainly_and_loses_nothing(tmp_path):
    articles, accepted = invented(words=300), []
    with LiveService(tmp_path) as service:
        service.index([next(invented(1))])
        log_bytes = service.db.with_name("news.duckdb.wal").stat().st_size
        psutil.Process(service.process.pid).rlimit(resource.RLIMIT_FSIZE, (log_bytes + 30_000, resource.RLIM_INFINITY))
        for _ in range(100):
            article = next(articles)
            answer = service.http.post("/api/articles", json=article)
            if answer.status_code != 202:
                break
            accepted.append(article["id"])
        assert (answer.status_code, "File too large" in answer.text) == (503, True), answer.text
        assert accepted
        service.stop(signal.SIGKILL)
        assert "Traceback" not in service.log()
        service.start()
        eventually(lambda: not service.waiting())
        assert stored_ids(service) == sorted([*accepted, "1-0"])
        assert service.run("check").returncode == 0
