from datetime import UTC, datetime

import pytest

from indexer import Article
from indexer.errors import CorefeedError
from indexer.ingest.admission import chunked
from indexer.web.urls import canonical_url
from tests.rows import column, contents, value

FIRE = "A fire destroyed the old mill in Harwick on Monday night, police said. Nobody was hurt."
VOTE = "Parliament approved next year's budget after a long debate about pensions."


def outcome(summary):
    return summary.added, summary.updated, summary.unchanged


def test_adding_again_changes_nothing(sample_index, sample_articles):
    records = [
        *sample_articles,
        {"id": "empty"},
        {"text": FIRE},
        {"id": "v", "text": VOTE},
        {"id": "v", "text": VOTE * 2},
    ]
    assert outcome(sample_index.add(records)) == (2, 1, len(sample_articles))
    before = contents(sample_index)
    again = sample_index.add(records)
    assert (*outcome(again), again.rejected) == (0, 0, len(records) - 1, 1)
    assert contents(sample_index) == before and sample_index.check() == []


def test_what_counts_as_one_article(index):
    day, next_day = {"published": "2026-03-02"}, {"published": "2026-03-03"}
    edit, same, new = (0, 1, 0), (0, 0, 1), (1, 0, 0)
    cases = [
        ({"id": "1", "text": FIRE}, {"id": "1", "text": FIRE + " More soon."}, edit),
        ({"id": "1", "text": FIRE, **day}, {"id": "1", "text": FIRE, **next_day}, edit),
        ({"id": "1", "text": FIRE}, {"id": "2", "text": FIRE}, new),
        ({"id": "1", "text": FIRE}, {"id": "1", "text": FIRE, "source": "Elsewhere"}, new),
        ({"id": "1", "text": FIRE, **day}, {"id": "1", "text": VOTE, **next_day}, new),
        ({"id": "1", "url": "/a", "text": FIRE}, {"id": "1", "url": "/b", "text": VOTE}, new),
        ({"url": "/a?utm_source=x", "text": FIRE}, {"url": "/a/#top", "text": FIRE + " More."}, edit),
        ({"url": "/a?page=1", "text": FIRE}, {"url": "/a?page=2", "text": VOTE}, new),
        ({"id": "1", "url": "/a", "text": FIRE, **day}, {"id": "2", "url": "/b", "text": FIRE, **day}, same),
        ({"text": FIRE, **day}, {"text": FIRE, **next_day}, new),
    ]
    for number, (*records, expected) in enumerate(cases):
        site = f"https://site{number}.example"
        first, second = (
            {"source": f"Paper {number}"} | record | ({"url": site + record["url"]} if "url" in record else {})
            for record in records
        )
        assert outcome(index.add([first])) == new
        assert outcome(index.add([second])) == expected, records
    assert index.check() == []


def test_a_teaser_never_replaces_the_whole_text(index):
    teaser = Article(id="1", text=FIRE[:40], text_status="teaser")
    index.add([teaser, Article(id="1", text=FIRE), Article(id="1", text=FIRE[:50], text_status="teaser"), teaser])
    assert index.sql("SELECT text, text_status FROM articles").to_pylist() == [{"text": FIRE, "text_status": "whole"}]


def test_urls_are_compared_without_their_decoration():
    plain = canonical_url("https://news.example/a?id=7")
    assert canonical_url("HTTP://www.News.example:80/a/?fbclid=1&id=7&utm_medium=rss#comments") == plain
    assert canonical_url("https://news.example/a?id=8") != plain != canonical_url("https://news.example/A?id=7")
    ends = ["", "?ref=101", "?ref=102", "#post-1", "#post-2", "#/fire"]
    assert len({canonical_url(f"https://news.example/a{end}") for end in ends}) == len(ends)
    assert {canonical_url(f"https://news.example/a{end}") for end in ("?ref=rss", "#xtor=RSS-3208")} == {
        "news.example/a"
    }
    assert canonical_url("http://[broken") == "http://[broken"


def test_future_and_missing_dates_do_not_move_the_news(sample_index):
    before = sample_index.events()["event_id"].to_pylist()
    latest = sample_index.status()["latest"]
    sample_index.add([{"text": "Quantum llamas compiled a sonnet.", "published": "2090-01-01"}, {"text": "Ice melts."}])
    assert sample_index.status()["latest"] == latest
    assert sample_index.events()["event_id"].to_pylist() == before
    assert value(sample_index, "SELECT max(published) FROM articles") == datetime(2090, 1, 1, tzinfo=UTC)


def test_an_oversized_article_is_rejected_and_the_rest_goes_in(index):
    summary = index.add([{"text": "word " * 300_000}, {"title": "Quake hits Chile"}])
    assert (summary.added, summary.rejected) == (1, 1)
    assert "1,000,000" in value(index, "SELECT reason FROM rejects")


def test_the_model_reads_only_the_start_of_a_very_long_text(index, monkeypatch):
    monkeypatch.setattr("indexer.ingest.admission.READ_CHARS", 200)
    text = f"{FIRE} {VOTE} " * 5 + "Zebras escaped."
    summary = index.add([{"text": text}, {"text": text, "mentions": [{"start": len(text) - 8, "end": len(text) - 1}]}])
    assert (summary.added, summary.rejected) == (1, 1) and "first 200 characters" in summary.first_rejects[0].reason
    assert value(index, "SELECT text FROM articles") == text
    assert 0 < value(index, "SELECT max(end_char) FROM _store.mentions") <= 200 and index.check() == []


def test_what_was_read_before_the_input_broke_is_kept(index, monkeypatch):
    monkeypatch.setattr("indexer.ingest.admission.BATCH_ARTICLES", 2)

    def records():
        yield from (Article(id=str(number), title=f"Storm {number} hits") for number in range(5))
        raise CorefeedError("the file is cut short")

    with pytest.raises(CorefeedError, match="cut short"):
        index.add_records(records())
    assert column(index, "SELECT external_id FROM articles ORDER BY 1") == list("01234")
    assert column(index, "SELECT outcome FROM runs") == ["failed"]


@pytest.mark.parametrize(
    ("shared", "articles"),
    [
        ({"id": 1}, 2),
        ({"id": 1, "published": "2026-03-02"}, 2),
        ({"url": "https://herald.example/"}, 2),
        ({"id": 1, "published": "2026-03-02T08:15Z"}, 2),
        ({"id": "a1"}, 1),
    ],
)
def test_a_row_number_or_front_page_alone_overwrites_nothing(index, shared, articles):
    index.add([shared | {"title": "Ferry sinks off Skerrow"}, shared | {"title": "Bank dismisses its chief"}])
    assert index.add([shared | {"title": "Bank dismisses its chief executive"}]).updated == 1
    assert index.status()["articles"] == articles


def test_the_batches_of_a_long_job_start_small_and_grow_to_a_limit():
    sizes = [len(chunk) for chunk in chunked(Article(text="x" * 10_000) for _ in range(600))][:-1]
    assert sizes == sorted(sizes) and (sizes[0], sizes[-1]) == (6, 40)
