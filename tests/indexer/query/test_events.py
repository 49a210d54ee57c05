from functools import partial
from itertools import chain

import pytest

from indexer.errors import NotFoundError, UsageError
from indexer.query.folding import folded
from storage import ranking
from tests.news import event_of, join_unasked, reports
from tests.rows import column, value


def test_the_news_is_the_top_events_most_covered_first(sample_index):
    everything = sample_index.events(all_time=True, fold=False, limit=1000)
    assert set(everything["event_id"].to_pylist()) == set(column(sample_index, "SELECT event_id FROM top_events"))
    news = sample_index.events(all_time=True, limit=1000)
    coverage = [(event["sources"] > 1, event["reports"]) for event in news.to_pylist()]
    assert coverage == sorted(coverage, reverse=True)
    assert len(set(news["title"].to_pylist())) == len(news) < len(everything)
    assert len(news) + sum(news["related"].to_pylist()) == len(everything)


@pytest.mark.parametrize("words", [None, "bridge", "the", "-bridge"])
def test_a_short_list_is_the_top_of_the_long_one(sample_index, monkeypatch, words):
    listings = (
        partial(sample_index.events, words, all_time=True, fold=False),
        partial(sample_index.stories, words, all_time=True),
    )
    in_full = [listing(limit=1000).to_pylist() for listing in listings]
    monkeypatch.setattr(ranking, "FEW_ARTICLES", 0)
    monkeypatch.setattr(ranking, "_WIDELY_REPORTED", 2)
    for listing, rows in zip(listings, in_full, strict=True):
        for limit in (1, 4):
            assert listing(limit=limit).to_pylist() == rows[:limit] != []


def test_a_lesser_event_with_more_matching_reports_comes_first(index, monkeypatch):
    quake, strike = reports("quake", 5), reports("strike", 3)
    for article in quake[:2] + strike:
        article["title"] = "News from Zembla"
    index.add(quake + strike)
    monkeypatch.setattr(ranking, "FEW_ARTICLES", 0)
    monkeypatch.setattr(ranking, "_WIDELY_REPORTED", 3)
    assert index.events("zembla", fold=False, limit=1)["event_id"].to_pylist() == [event_of(index, "strike0")]


def test_an_event_that_most_articles_mention_stands_for_no_other_story(index):
    stories = {"quake": reports("quake", 5), "strike": reports("strike", 2), "bank": reports("bank", 2)}
    for article in stories["strike"] + stories["bank"]:
        start = len(article["text"]) + len(" It is the ")
        article["text"] += " It is the quake."
        article["mentions"].append({"start": start, "end": start + len("quake")})
    index.add(chain(*stories.values()))
    quake = event_of(index, "quake0")
    for aside in set(column(index, "SELECT event_id FROM mentions WHERE phrase = 'quake'")) - {quake}:
        join_unasked(index, aside, quake)
    assert value(index, "SELECT articles FROM events WHERE event_id = ?", quake) == 9
    assert set(index.events()["event_id"].to_pylist()) == {event_of(index, f"{story}0") for story in stories}


def test_the_window_follows_the_articles_not_the_clock(sample_index):
    assert len(sample_index.events()) > 0
    sample_index.add([{"text": "Quantum llamas compiled a sonnet.", "published": "2026-06-01"}])
    assert len(sample_index.events()) == 0 < len(sample_index.events(all_time=True))


def test_filters(sample_index):
    def ids(*words, **filters):
        return set(sample_index.events(*words, fold=False, limit=1000, **filters)["event_id"].to_pylist())

    reported = "SELECT event_id FROM events JOIN mentions USING (event_id) JOIN articles USING (article_id)"
    reported += " WHERE lead_articles > 0 AND "
    assert ids(all_time=True, lang="NL") == set(column(sample_index, reported + "lang = 'nl'")) != set()
    assert ids(all_time=True, source="harbour herald") == set(
        column(sample_index, reported + "source = 'Harbour Herald'")
    )
    assert (
        ids(until="2026-03-02") == set(column(sample_index, reported + "leads AND published < '2026-03-03'")) != set()
    )
    assert ids(since="2030-01-01") == ids("bridge zebra") == ids("(.* [%") == ids("ridge") == set()
    assert ids('"swing BRIDGE"') and ids('"swing BRIDGE"') <= ids("bridge")
    with pytest.raises(UsageError, match="yesterday-ish"):
        ids(since="yesterday-ish")


def test_events_and_articles_come_with_their_mentions(sample_index, sample_articles):
    event = sample_index.event(value(sample_index, "SELECT arg_max(event_id, mentions) FROM events"))
    assert len(event["mention_list"]) == event["mentions"]
    assert all(mention["phrase"] in mention["sentence"] for mention in event["mention_list"])
    first = sample_articles[0]
    for reference in (1, "1", "article:1", first["id"], first["url"] + "?utm_source=mail"):
        assert sample_index.article(reference)["text"] == first["text"]
    for lookup, reference in [
        (sample_index.event, 10**6),
        (sample_index.event, 10**30),
        (sample_index.article, "nope"),
    ]:
        with pytest.raises(NotFoundError):
            lookup(reference)


@pytest.mark.parametrize(
    ("changes", "rows"),
    [
        ("happened = '2026-03-03'", 1),
        ("happened = '2026-02-20'", 1),
        ("happened = '2026-04-01'", 1),
        ("happened = '2026-03-05'", 2),
        ("happened = NULL, reports = 8, first_seen = '2026-02-01'", 2),
        ("reports = 8, first_seen = '2026-02-01'", 1),
        ("title = '2020 presidential election'", 2),
    ],
    ids=["next day", "background", "scheduled", "sequel", "lasting", "lasting detail", "other year"],
)
def test_only_a_detail_is_folded_into_the_news(sample_index, changes, rows):
    first, *rest = sample_index.events(all_time=True, fold=False, limit=1000).to_pylist()
    detail = next(row["event_id"] for row in rest if row["story_id"] == first["story_id"])
    pair = [first["event_id"], detail]
    with sample_index.local() as workspace, workspace.store.write() as transaction:
        for event_id, own in (
            *((one, "happened = '2026-03-02', last_seen = '2026-03-08'") for one in pair),
            (pair[0], "title = '2016 presidential election'"),
            (detail, changes),
        ):
            transaction.execute(f"UPDATE _store.events SET {own} WHERE event_id = {event_id}")
        assert len(folded(transaction, pair, 10, by_articles=True)) == rows
