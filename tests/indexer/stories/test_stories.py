import pytest

from indexer.errors import NotFoundError, UsageError
from indexer.query.summary import summary_of
from tests.news import event_of, report, reports, story_of
from tests.rows import column, marked, value


def members(index):
    return index.sql("SELECT article_id, story_id FROM articles ORDER BY 1").to_pylist()


def trend(index):
    return {row["story_id"]: row for row in index.trending().to_pylist()}


def test_stories_are_streamed_and_keep_their_ids(index):
    index.add(reports("quake", 3) + reports("strike", 2))
    index.add([report("quake", 3), report("quake", 0, id="copy", source="Outlet F")])
    quake, strike = story_of(index, "quake0"), story_of(index, "strike0")
    listed = index.stories().select(["story_id", "articles", "sources"]).to_pylist()
    assert [tuple(row.values()) for row in listed] == [(quake, 5, 4), (strike, 2, 2)]
    before = members(index)
    index.recluster(graph=False)
    index.add([report("quake", 1, title="Valdora lighthouse damaged")])
    index.reindex()
    assert members(index) == before and index.check() == []

    story = index.story(quake)
    assert event_of(index, "quake0") in [event["event_id"] for event in story["timeline"]]
    [told_in] = index.event(event_of(index, "quake0"))["story_list"]
    assert told_in == {"story_id": quake, "articles": 5, "title": story["title"]}
    assert story["events"] == value(index, "SELECT count(*) FROM events WHERE story_id = ?", quake)
    assert [outlet["outlet"] for outlet in story["outlets"]][0] == "Outlet A"
    for missing in (99, 10**30, -1):
        with pytest.raises(NotFoundError):
            index.story(missing)


@pytest.mark.parametrize("first", [True, False])
def test_a_round_up_does_not_join_its_stories(index, first):
    text = " ".join(report(story, 0)["text"].split(". ")[0] + "." for story in ("quake", "strike", "bank"))
    round_up = [{"title": "Monday in brief", "text": text, "published": "2026-03-02T19:00Z"}]
    news = [*reports("quake", 2), report("strike", 2), report("bank", 3), report("bank", 4), report("bank", 5)]
    index.add(round_up + news if first else news + round_up)
    for _ in range(2):
        assert len({story_of(index, name) for name in ("quake0", "strike2", "bank3")}) == 3
        index.recluster(graph=False)


def test_an_article_that_is_rewritten_or_forgotten_leaves_its_story(index):
    index.add(reports("quake", 3, url=None) + reports("strike", 2))
    index.add([report("strike", 2, id="quake2")])
    index.forget("quake0")
    index.recluster(graph=False)
    assert story_of(index, "quake2") == story_of(index, "strike0") != story_of(index, "quake1")
    assert index.check() == []


def test_a_merged_story_answers_to_its_old_id(index):
    index.add(reports("quake", 3) + reports("strike", 2))
    quake, strike = story_of(index, "quake0"), story_of(index, "strike0")
    merge = index.merge(event_of(index, "quake0"), event_of(index, "strike0"))
    index.recluster(graph=False, full=True)
    assert index.story(strike)["story_id"] == value(index, "SELECT current_story(?)", strike) == quake
    index.undo(merge["correction_id"])
    assert story_of(index, "strike0") == story_of(index, "strike1") != story_of(index, "quake0") == quake


def test_trending_counts_sources_that_are_new_and_independent(index):
    copies = [report("bank", 0, day=4, id=f"copy{number}", source=f"Copier {number}") for number in range(6)]
    index.add(reports("quake", 4) + reports("bank", 2, day=4) + copies + reports("strike", 3, day=4))
    strike, bank = story_of(index, "strike0"), story_of(index, "bank0")
    assert [(row["story_id"], row["new_sources"], row["is_new"]) for row in trend(index).values()] == [
        (strike, 3, True),
        (bank, 2, True),
    ]
    assert sum(trend(index)[bank]["activity"]) == 8
    assert column(index, "SELECT story_id FROM trending") == [strike, bank]

    # The same outlets had reported the old story, and the fresh one stays on top; together they are not new.
    index.merge(event_of(index, "quake0"), event_of(index, "strike0"))
    merged = trend(index)[story_of(index, "strike0")]
    assert (merged["rank"], merged["new_sources"], merged["is_new"]) == (1, 3, False)
    with pytest.raises(UsageError):
        index.trending(float("nan"))


def test_undated_articles_without_mentions_or_titles_have_stories(index):
    assert len(index.stories()) == len(index.trending()) == 0
    index.add([*reports("quake", 2, published=None, source=None), marked("Nothing at all.")])
    [story] = index.stories().to_pylist()
    assert "Valdora" in story["title"] and story["first_seen"] is None
    assert list(trend(index)) == [story["story_id"]]
    assert value(index, "SELECT count(*) FROM stories") == 2


@pytest.mark.parametrize(
    "above",
    [
        "",
        "Ann Aldous\n\nHARBOUR HERALD\n\n",
        "Mayor Carrow inspects the damage at the port on Monday. (Photo: Tom Aldous/Herald)\n\n",
        "Corrections & clarifications: An earlier version misspelled the name of the mayor.\n    ",
    ],
)
def test_a_summary_starts_at_the_prose(above):
    lead = "A strong earthquake struck the port of\nValdora on Monday, the mayor said."
    assert summary_of(above + lead) == lead.replace("\n", " ")
    assert summary_of("No full stop") == "No full stop" and summary_of(None) is None


def test_a_teaser_that_one_outlet_repeats_stays_off_the_timeline(index):
    index.add(reports("quake", 2, source="Repeater") + [report("quake", 2)])
    with index.local() as workspace, workspace.store.write() as transaction:
        transaction.execute(
            "INSERT INTO _store.mentions SELECT * REPLACE (mention_id + 90 AS mention_id, 99 AS event_id)"
            " FROM _store.mentions WHERE article_id <= 2"
        )
    assert column(index, "SELECT event_id FROM timelines") == [event_of(index, "quake0")]
    index.forget("quake2", scrub=False)
    assert 99 in column(index, "SELECT event_id FROM timelines")


def test_a_large_story_leaves_out_what_one_old_article_alone_tells(index):
    index.add([report("quake", number % 6, id=f"r{number}", day=2 + number // 6 * 3) for number in range(7)])
    quake = event_of(index, "r0")
    with index.local() as workspace, workspace.store.write() as transaction:
        for article_id in (2, 7):
            transaction.execute(
                f"""
                INSERT INTO _store.mentions
                SELECT * REPLACE (90 + article_id AS mention_id, 90 + article_id AS event_id, true AS in_title)
                FROM _store.mentions WHERE article_id = {article_id} LIMIT 1;
                UPDATE _store.articles SET main_event_id = 90 + article_id WHERE article_id = {article_id}
                """
            )
    assert column(index, "SELECT event_id FROM timelines ORDER BY 1") == [quake, 97]


def test_a_timeline_has_each_happening_once_and_its_background_apart(index):
    index.add(reports("quake", 3))
    quake = event_of(index, "quake0")
    others = {
        91: ("title", "2026-03-02"),
        92: ("'Lighthouse is built'", "1901-05-01"),
        93: ("'Aid lands'", "2026-03-04"),
        94: ("'Incident (March 2026)'", "2026-03-05"),
        95: (
            "title || ' and frightened hundreds of sleeping fishermen, their wives, children, parents, cousins'"
            " || ', neighbours, customers, suppliers, bankers, lawyers, doctors and teachers'",
            "2026-03-02",
        ),
    }
    with index.local() as workspace, workspace.store.write() as transaction:
        for event_id, (title, day) in others.items():
            transaction.execute(
                f"""
                INSERT INTO _store.mentions
                SELECT * REPLACE (mention_id + 10 * {event_id} AS mention_id, {event_id} AS event_id,
                                  '{event_id}' AS phrase)
                FROM _store.mentions WHERE event_id = {quake} AND article_id <= 2;
                INSERT INTO _store.events
                SELECT * REPLACE ({event_id} AS event_id, {title} AS title, '{day}' AS happened)
                FROM _store.events WHERE event_id = {quake}
                """
            )
    story = index.story(story_of(index, "quake0"))
    assert [(row["event_id"], str(row["day"]), row["major"], row["background"]) for row in story["timeline"]] == [
        (quake, "2026-03-02", True, False),
        (93, "2026-03-04", True, False),
        (94, "2026-03-05", False, False),
        (92, "1901-05-01", False, True),
    ]
    assert column(index, "SELECT repeats FROM timelines WHERE event_id IN (91, 95)") == [quake, quake]
    assert (story["main_event_id"], str(story["happened"])) == (quake, "2026-03-02")
