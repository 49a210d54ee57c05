from datetime import UTC, datetime

from tests.news import event_of, report, reports, story_of
from tests.rows import marked


def test_an_outlet_with_any_sign_of_coverage_is_not_called_silent(index):
    def other(source, text="The chess club [elected] a treasurer.", day=3):
        return marked(f"{text} So says {source}.", source=source, published=f"2026-03-{day:02}T10:00Z")

    index.add([*reports("bank", 2), other("Unlinked", "Savers [queued] at dawn.") | {"id": "unlinked"}])
    index.move_articles(index.article("unlinked")["article_id"], story_of(index, "bank0"))
    index.add([other("Silent"), other("Gone", day=1), other("Late"), other("Outlet A - Opinion")])
    index.add([other("Late", "A sailing regatta [opened], watched by Nandakumar and Marlow Savings Bank.", 20)])
    coverage = index.coverage(event_of(index, "bank0"))
    assert [row["outlet"] for row in coverage["silent"]] == ["Silent"]


def test_a_bare_date_shifts_no_delay_and_every_view_names_the_same_first(index):
    def delays():
        return [(row["outlet"], row["delay_seconds"]) for row in index.coverage(event_id)["reported"]]

    index.add([report("quake", 2), report("quake", 1)])
    event_id, timed = event_of(index, "quake1"), [("Outlet B", 0), ("Outlet C", 3600)]
    assert delays() == timed
    index.add([report("quake", 0, published="2026-03-02"), report("quake", 3, published="2026-03-03")])
    index.add([report("quake", 4, source="Outlet C", published="2026-03-02")])
    assert delays() == [*timed, ("Outlet A", 0), ("Outlet D", 86400)]

    event, story = index.event(event_id), index.story(story_of(index, "quake1"))
    lists = [event["mention_list"], index.link_graph(event_id)["nodes"], story["article_list"], story["outlets"]]
    firsts = {event["first_outlet"], index.stories()["outlets"][0][0].as_py(), *(rows[0]["outlet"] for rows in lists)}
    assert firsts == {"Outlet B"}
    first = index.coverage(event_id)["over_time"][0]
    assert first == {"time": datetime(2026, 3, 2, 9, tzinfo=UTC), "articles": 1, "sources": 1}
