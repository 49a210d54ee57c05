import random
from collections import Counter

import pytest

from storage import event_keys, large_events, summaries
from storage.mentions import mentions_of_events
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


@pytest.mark.parametrize("seed", range(3))
def test_adding_to_a_large_events_counts_gives_what_counting_anew_does(index, monkeypatch, seed):
    monkeypatch.setattr(large_events, "LARGE_MENTIONS", 1)
    monkeypatch.setattr(large_events, "STEP", 1e6)
    monkeypatch.setattr(event_keys, "thinned_members", mentions_of_events)
    recounts, chance = [], random.Random(seed)
    monkeypatch.setattr(summaries, "counted", lambda *given: recounts.append(1) or large_events.counted(*given))

    def any_report():
        """It may be a copy, an edit, undated, of no outlet, or earlier than all before it."""
        day = chance.choice([None, *range(1, 29)])
        fields = {"id": f"r{chance.randrange(60)}", "source": chance.choice([None, *"ABCDEF"]), "url": None}
        return report("quake", chance.randrange(6), **fields, published=day and f"2025-03-{day:02}")

    for _ in range(10):
        index.add([any_report() for _ in range(chance.randint(1, 2))])
        assert index.check() == []
    assert 0 < len(recounts) < 9
    first = "SELECT event_id, first_article_id FROM events ORDER BY 1"
    added_up = index.sql(first)
    with index.local() as workspace, workspace.store.write() as transaction:
        summaries.summarise(transaction, added_up["event_id"].to_pylist())
    assert index.sql(first) == added_up


def test_a_large_event_is_recalled_from_a_part_of_its_mentions_and_a_small_one_whole(sample_index, monkeypatch):
    monkeypatch.setattr(large_events, "LARGE_MENTIONS", 4)
    sizes = dict(zip(*sample_index.sql("SELECT event_id, mentions FROM events").to_pydict().values(), strict=True))
    with sample_index.local() as workspace, workspace.store.read() as session:
        found = Counter(large_events.thinned_members(session, list(sizes))["event_id"].to_pylist())
    large = [event_id for event_id, size in sizes.items() if size >= 8]
    assert all(found[event_id] == size for event_id, size in sizes.items() if size < 8)
    assert 3 < sum(found[event_id] for event_id in large) / len(large) < 7


def test_copies_do_not_thin_out_the_original_by_which_an_event_is_recalled(index, monkeypatch):
    monkeypatch.setattr(large_events, "LARGE_MENTIONS", 4)
    index.add([report("quake", 0, id=f"copy{number}", source=f"Paper {number}", url=None) for number in range(30)])
    in_originals = column(
        index, "SELECT mention_id FROM mentions JOIN articles USING (article_id) WHERE duplicate_of IS NULL ORDER BY 1"
    )
    event_ids = column(index, "SELECT event_id FROM events WHERE articles = 30 AND reports = 1")
    with index.local() as workspace, workspace.store.read() as session:
        assert event_keys.telling_members(session, event_ids)["mention_id"].to_pylist() == in_originals != []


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
