import pytest

from indexer import Article, Index
from indexer.engine.engine import Engine
from indexer.engine.pool import Pool
from indexer.engine.worker import Worker
from indexer.ingest import admission, loop
from indexer.ingest.inbox import Inbox, Lane
from tests.rows import column

REPORTS = [Article(id=f"report-{n}", title=f"Storm {n % 3} hits Port Averly on day {n}") for n in range(12)]


@pytest.fixture(autouse=True)
def _small_batches(monkeypatch):
    monkeypatch.setattr(admission, "BATCH_ARTICLES", 3)


def with_workers(monkeypatch, count):
    monkeypatch.setattr(Pool, "width", count)


STAGES = {
    "admit": (admission.Admission, "admit", lambda _, records, *rest: any(r.id == "report-4" for r in records)),
    "encode": (Worker, "encode", lambda _, drafts: any(draft.title == REPORTS[4].title for draft in drafts)),
    "chain": (Engine, "chain", lambda _, drafts, *rest: any(draft.title == REPORTS[4].title for draft in drafts)),
    "commit": (loop, "commit_batch", lambda _, entries, *rest: any(e.article.id == "report-4" for e in entries)),
}


@pytest.mark.parametrize("stage", STAGES)
def test_an_article_that_fails_at_any_stage_is_rejected_alone_however_many_workers_run(stage, tmp_path, monkeypatch):
    owner, name, is_bad = STAGES[stage]
    sound = getattr(owner, name)

    def faulty(*arguments):
        if is_bad(*arguments):
            raise KeyError("a bug")
        return sound(*arguments)

    monkeypatch.setattr(owner, name, faulty)
    results = []
    for count in (1, 8):
        with_workers(monkeypatch, count)
        with Index(tmp_path / f"{count}.duckdb", workers=0) as index:
            summary = index.add(REPORTS)
            assert (summary.added, summary.rejected, index.check()) == (11, 1, [])
            [reject] = index.sql("FROM rejects").to_pylist()
            assert "a bug" in reject["reason"] and "report-4" in reject["raw"]
            assert column(index, "SELECT count(*) FROM outlets") == [0]
            results.append([index.sql(f"FROM {view} ORDER BY ALL") for view in ("mentions", "links")])
    assert results[0] == results[1]


def test_the_inbox_gives_every_worker_a_batch_and_live_news_overtakes_a_backfill(index, monkeypatch):
    monkeypatch.setattr(admission, "BATCH_ARTICLES", 1)
    with_workers(monkeypatch, 10)
    encode, started, at_each_commit = Worker.encode, [], []
    monkeypatch.setattr(Worker, "encode", lambda worker, drafts: started.append(1) or encode(worker, drafts))
    with index.local() as workspace, workspace.article_turns:
        inbox = Inbox(workspace.store, 100, 10**6)
        inbox.put([Article(title=f"Archive item {number}") for number in range(30)], Lane.BACKFILL)

        def committed(_):
            if not at_each_commit:
                inbox.put([Article(title="Ferry sinks")], Lane.FEEDS)
            at_each_commit.append(len(started))

        loop.consume_inbox(workspace, report=committed)
        assert inbox.backlog()["waiting"] == 0
    titles = column(index, "SELECT title FROM articles ORDER BY article_id")
    assert at_each_commit[0] > 10 and len(titles) == 31 and titles.index("Ferry sinks") < 25


def test_a_progress_callback_that_raises_stops_the_run_and_blames_no_article(index):
    def stop(_):
        raise ValueError("enough")

    with pytest.raises(ValueError, match="enough"):
        index.add(REPORTS, progress=stop)
    summary = index.add(REPORTS)
    assert (summary.unchanged, summary.added, index.status()["rejects"], index.check()) == (3, 9, 0, [])
