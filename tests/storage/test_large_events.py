from storage import large_events, summaries
from tests.news import event_of, report
from tests.rows import column, value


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


def test_old_titles_are_kept_without_their_texts_being_read_until_those_are_forgotten(sample_index, monkeypatch):
    titles = "SELECT title FROM events ORDER BY event_id"
    before, fetched, field = column(sample_index, titles), [], summaries._field

    def watched(transaction, name, article_ids):
        fetched.extend(article_ids if name == "text" else [])
        return field(transaction, name, article_ids)

    monkeypatch.setattr(summaries, "_RECENT_ARTICLES", -1)
    monkeypatch.setattr(summaries, "_field", watched)
    event_ids = column(sample_index, "SELECT event_id FROM events")
    with sample_index.local() as workspace, workspace.store.write() as transaction:
        summaries.summarise(transaction, event_ids, intact=event_ids)
    assert column(sample_index, titles) == before and len(fetched) < len(event_ids) / 20
    sample_index.forget(column(sample_index, "SELECT article_id FROM articles"), text_only=True, scrub=False)
    in_text_only = "SELECT event_id FROM mentions GROUP BY ALL HAVING bool_and(field = 'text')"
    assert column(sample_index, f"SELECT DISTINCT title FROM events WHERE event_id IN ({in_text_only})") == [None]
