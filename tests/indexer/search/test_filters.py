import random
from datetime import date, timedelta

import pytest

from indexer.errors import UsageError
from tests.news import event_of, report, reports, story_of
from tests.rows import column, marked


def counts(rows):
    return [(row["articles"], row["sources"], row["total_articles"]) for row in rows.to_pylist()]


def test_a_period_ranks_and_counts_what_was_reported_in_it(index):
    index.add(
        [*reports("quake", 4), *reports("strike", 2, day=4), report("quake", 4, day=4), report("quake", 5, day=6)]
    )
    quake, strike = story_of(index, "quake0"), story_of(index, "strike0")
    assert index.stories(all_time=True)["story_id"].to_pylist() == [quake, strike]
    fourth = {"since": "2026-03-04", "until": "2026-03-04"}
    assert index.stories(**fourth)["story_id"].to_pylist() == [strike, quake]
    assert counts(index.stories(**fourth)) == counts(index.events(**fourth)) == [(2, 2, 2), (1, 1, 6)]
    assert index.stories(**fourth)["outlets"].to_pylist()[1] == ["Outlet E"]
    for listing in (index.events, index.stories):
        assert len(listing(since="2026-03-03", until="2026-03-03")) == 0
        assert counts(listing("valdora", source="Outlet A", until="2026-03-03")) == [(4, 4, 6)]


def test_lists_and_sql_agree_on_any_period(sample_index):
    draw = random.Random(0)
    for _ in range(4):
        since, until = sorted(date(2026, 3, 1) + timedelta(draw.randrange(4)) for _ in "ab")
        period = {"since": since, "until": until, "limit": 10_000}
        for listed, macro in [
            (sample_index.events(fold=False, **period), "events_between(?, ?) WHERE lead_articles > 0"),
            (sample_index.stories(**period), "stories_between(?, ?)"),
        ]:
            rows = sample_index.sql(f"FROM {macro} ORDER BY 1", [since, until])
            assert listed.select(rows.column_names).sort_by(rows.column_names[0]).to_pylist() == rows.to_pylist()
    assert len(sample_index.query("FROM events_between('2026-03-01', '2026-03-09')", untrusted=True).table)


def test_ages_and_the_default_window_count_back_from_the_latest_article(index):
    index.add([*reports("quake", 2), *reports("strike", 2, day=9), report("bank", 0, published="2026-03-08")])
    assert index.stories()["story_id"].to_pylist() == [story_of(index, "strike0")]
    assert [len(index.stories(since=age)) for age in ("1d", "48h", "2w", "99999y")] == [1, 2, 3, 3]
    assert index.stories(until="3d")["story_id"].to_pylist() == [story_of(index, "quake0")]


def test_days_are_those_of_the_zone_and_a_bare_date_is_the_same_in_each(index):
    index.add([report("quake", 0, published="2026-03-03T03:00Z"), report("bank", 0, published="2026-03-03")])

    def on(day, zone):
        return sorted(index.stories(since=day, until=day, timezone=zone)["story_id"].to_pylist())

    quake, bank = story_of(index, "quake0"), story_of(index, "bank0")
    assert (on("2026-03-02", "America/Chicago"), on("2026-03-03", "America/Chicago")) == ([quake], [bank])
    assert (on("2026-03-02", "Asia/Tokyo"), on("2026-03-03", "Asia/Tokyo")) == ([], [quake, bank])
    for wrong, told in [
        ({"timezone": "Mars/Olympus"}, "not a time zone"),
        ({"since": "2026-03-03", "until": "2026-03-02"}, "ends before"),
        ({"since": "1d", "until": "7d"}, "ends before"),
    ]:
        with pytest.raises(UsageError, match=told):
            index.events(**wrong)


def test_one_article_meets_all_filters_and_is_shown(index):
    def quoting(article):
        return article | {"text": article["text"] + " Dr Oduya agrees."}

    index.add([quoting(report("quake", 0)), report("quake", 1), quoting(report("bank", 1, title="Bank boss out"))])
    for name in ({"participant": "Dr Oduya"}, {"words": "oduya"}):
        [story] = index.stories(source="Outlet B", **name).to_pylist()
        assert [(row["title"], row["outlet"]) for row in story["matching_articles"]] == [("Bank boss out", "Outlet B")]
        assert len(index.stories(**name)) == 2
        assert len(index.stories(source="Outlet A", since="2026-03-02T08:30", **name)) == 0
    assert index.events("oduya", source="Outlet B")["event_id"].to_pylist() == [event_of(index, "bank1")]
    assert len(index.stories("oduya afternoon lighthouse")) == 0  # its two articles have these between them
    for listing in (index.events, index.stories):
        assert (len(listing()), len(listing(source="Outlet B")), len(listing(lang="en"))) == (1, 2, 2)


def test_an_outlet_is_found_by_its_short_name_or_suggested(index):
    names = ["CNN (Web News)", "CNN - Editorial", "NPR Online News", "The Daily Post", "Daily Star", "CNN Türk"]
    index.add([marked(f"Mill {number} [burned].", source=name) for number, name in enumerate(names)])

    def outlets(name):
        stories = index.stories(source=name).to_pylist()
        return sorted(article["outlet"] for story in stories for article in story["matching_articles"])

    assert outlets("cnn") == sorted(names[:2]) and outlets("CNN - Editorial") == ["CNN - Editorial"]
    assert outlets("NPR") + outlets("daily post") == ["NPR Online News", "The Daily Post"]
    assert [row["outlet"] for row in index.suggest_outlets("dai")] == ["Daily Star", "The Daily Post"]
    assert len(index.suggest_outlets()) == len(names) and index.suggest_outlets("'); --xyzzy") == []
    for name, advice in [
        ("Daily", "Daily Star or The Daily Post"),
        ("Dialy Star", "Daily Star"),
        ("Dayly", "Daily Star"),
        ("Le Monde", "lists"),
    ]:
        with pytest.raises(UsageError, match=f"no outlet called '{name}'.*{advice}"):
            index.events(source=name)


def test_a_domain_means_the_same_articles_to_a_search_a_watch_and_forget(index):
    watch = index.watch(source="nytimes.com")
    with pytest.raises(UsageError, match="no outlet called"):
        index.stories(source="nytimes.com")
    index.add([report("quake", 0, source="The New York Times", url="https://www.nytimes.com/2026/03/02/quake.html")])
    assert len(index.stories(source="nytimes.com")) == 1
    index.add([report("strike", 0, source=None, url="https://cooking.nytimes.com/strike")])
    index.add([report("bank", 0, source="Not the Times", url="https://notnytimes.com/bank?via=nytimes.com")])
    for domain, expected in [("nytimes.com", [1, 2]), ("cooking.nytimes.com", [2])]:
        assert index.would_forget(source=domain)["article_id"].to_pylist() == expected
        for listing in (index.stories, index.events):
            rows = listing(source=domain)["matching_articles"].to_pylist()
            assert sorted(article["article_id"] for row in rows for article in row) == expected
    assert column(index, "SELECT article_id FROM alerts WHERE watch_id = ? ORDER BY 1", watch["watch_id"]) == [1, 2]
