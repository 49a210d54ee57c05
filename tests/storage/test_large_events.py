from storage import large_events
from tests.news import event_of, report
from tests.rows import value


def test_a_large_event_is_counted_in_full_though_its_card_is_made_from_its_ends(index, monkeypatch):
    monkeypatch.setattr(large_events, "LARGE_MENTIONS", 1)
    monkeypatch.setattr(large_events, "TELLING_ARTICLES", 1)
    index.add([report("quake", number) for number in (3, 0, 4)])
    index.add([report("quake", 1), report("quake", 4, id="copy", source="Elsewhere"), report("quake", 5)])
    event = index.event(event_of(index, "quake0"))
    assert (event["articles"], event["reports"], event["sources"], event["first_outlet"]) == (6, 5, 5, "Outlet A")
    assert event["places"] == ["Valdora"] and index.check() == []
    index.forget(["quake0"])
    assert value(index, "SELECT first_outlet FROM events") == "Outlet B" and index.check() == []
    index.forget(["quake1", "quake3", "quake4", "quake5", "copy"])
    assert index.status()["events"] == 0 and index.check() == []
