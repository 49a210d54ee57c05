from datetime import date

import pytest

from storage.titles import event_title
from tests.news import event_of, report, reports
from tests.rows import column, marked


def test_a_card_says_who_where_when_and_who_was_first(index):
    late_arrival = report("quake", 2, published="2026-03-02T07:30Z")
    copy = report("quake", 0, id="copy", source="Copier", published="2026-03-02T12:00Z")
    hourless = report("quake", 3, published="2026-03-02")
    index.add([*reports("quake", 2), late_arrival, copy, hourless, report("strike", 4), report("bank", 5, day=20)])
    card = index.event(event_of(index, "quake0"))
    assert (card["articles"], card["sources"], card["first_outlet"]) == (5, 4, "Outlet C")
    assert card["happened"] == date(2026, 3, 2)
    assert any("Valdora" in place for place in card["places"])
    names = column(index, "SELECT name FROM entities WHERE event_id = ?", card["event_id"])
    assert set(card["participants"] + card["places"]) <= set(names)

    coverage = index.coverage(card["event_id"])
    assert [(row["outlet"], row["independent"]) for row in coverage["reported"]] == [
        ("Outlet C", True),
        ("Outlet A", True),
        ("Outlet B", True),
        ("Copier", False),
        ("Outlet D", True),
    ]
    assert [row["outlet"] for row in coverage["silent"]] == ["Outlet E"]
    assert (coverage["over_time"][-1]["articles"], coverage["over_time"][-1]["sources"]) == (5, 4)
    graph = index.link_graph(card["event_id"], limit=3)
    shown = {node["mention_id"] for node in graph["nodes"]}
    assert graph["truncated"] and {edge["mention_b"] for edge in graph["edges"]} < shown


@pytest.mark.parametrize(
    ("sentence", "title"),
    [
        ("A man was [arrested] on Friday after a lorry hit the town hall.", "A man was arrested on Friday"),
        ("A man was arrested on Friday after a lorry [hit] the town hall.", "A lorry hit the town hall"),
        ("The minister resigned on Friday after [losing] a vote of confidence.", None),
        ("The minister resigned on Friday after the [vote].", None),
    ],
)
def test_a_title_is_the_clause_about_its_event(sentence, title):
    article = marked(sentence)
    text, [span] = article["text"], article["mentions"]
    assert event_title(text, 0, len(text), span["start"], span["end"], False, False) == (title or text.rstrip("."))
