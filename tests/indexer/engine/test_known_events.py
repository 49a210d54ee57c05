"""Events remember: however large, however old, and whatever has been done to them."""

import random
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pytest

from indexer import Index
from indexer.engine import known_events
from indexer.errors import ConflictError, UsageError
from indexer.ingest import commit
from indexer.ingest.assigning import recalled_events
from indexer.linking import event_memory
from indexer.linking.search import KEY, keys_of
from indexer.recluster.job import update_keys
from storage.event_keys import drop_keys
from tests.news import event_of, report, reports
from tests.rows import column, events_of_mentions, marked, value

QUAKES = [
    "The [earthquake] that struck {place} on {day} damaged {number} homes, mayor {mayor} said.",
    "{mayor} said that {day}'s [earthquake] in {place} had closed {number} shops.",
    "About {number} people left {place} after the [earthquake] on {day}.",
    "{day}'s [quake] cut the power to {number} houses in {place}.",
]


def quake_report(chance, sentences, published="2026-03-02", **facts):
    facts = {"place": "Valdora", "day": "Monday", "mayor": "Inés Carrow"} | facts
    text = " ".join(chance.choice(QUAKES).format(number=chance.randrange(20, 900), **facts) for _ in range(sentences))
    return marked(text, published=published, lang="en", id=str(chance.random()))


def test_an_event_of_thousands_of_mentions_stays_one_and_attracts_no_look_alike(index):
    chance = random.Random(0)
    index.add([quake_report(chance, 25) for _ in range(80)])
    other = {"place": "Tromsø", "day": "Friday", "mayor": "Henrik Dahl", "published": "2026-03-20"}
    index.add([quake_report(chance, 2, **other)])
    index.add([quake_report(chance, 1, published="2026-03-03")])
    sizes = "SELECT mentions FROM events ORDER BY 1"
    assert column(index, sizes) == [2, 2001] and index.status()["copies"] == 0
    index.recluster()
    assert column(index, sizes) == [2, 2001]
    index.add([quake_report(chance, 1, published="2026-03-03"), quake_report(chance, 1, **other)])
    index.recluster()
    assert column(index, sizes) == [3, 2002] and index.check() == []


def test_an_event_is_found_again_after_a_restart_and_much_other_news(sample_db, monkeypatch):
    monkeypatch.setattr(event_memory, "CACHED_PROFILES", 4)
    with Index(sample_db, workers=0) as index:
        index.add(reports("bank", 3))
        with index.local() as workspace, workspace.store.write() as transaction:  # it is no longer the latest news
            transaction.new_ids("article", 50_000)
        index.add(reports("strike", 3, day=27))
    later = (
        "House prices fell again in March, and lenders are nervous. Marlow Savings Bank, which [dismissed] its chief"
        " executive Priya Nandakumar on 2 March over falsified mortgage accounts, declined to comment."
    )
    with Index(sample_db, workers=0) as index:
        index.add([marked(later, id="later", published="2026-03-30")])
        assert event_of(index, "later") == event_of(index, "bank0")


def test_keys_stay_few_and_a_dormant_event_wakes_when_its_story_goes_on(empty_db, sample_articles, monkeypatch):
    monkeypatch.setattr(known_events, "MOST_KEYS", 16)
    has_key = "SELECT count(*) FROM _store.event_keys WHERE event_id = ?"
    with Index(empty_db, workers=0) as index:
        index.add(reports("bank", 1))
        with index.local() as workspace, workspace.store.write() as transaction:
            transaction.new_ids("article", 50_000)
        index.add(sample_articles[:20])
        index.add([report("strike", 2)])  # the first has the same second sentence as the bank's, and would wake it
        assert value(index, "SELECT count(*) FROM _store.event_keys") <= 17 < index.status()["events"]
        assert not value(index, has_key, event_of(index, "bank0")) and index.check() == []
    with Index(empty_db, workers=0) as index:
        index.add([report("bank", 1)])
        assert event_of(index, "bank1") == event_of(index, "bank0") and index.check() == []


def test_an_article_that_is_much_like_an_old_one_recalls_its_events_though_their_stories_differ(index):
    index.add([report("bank", 0), report("strike", 0)])
    neighbours = {"article_a": [1, 2], "article_b": [3, 3], "story_chance": [0.0, 0.0], "similarity": [0.05, 0.4]}
    with index.local() as workspace:
        with workspace.store.write() as transaction:
            drop_keys(transaction, np.zeros(0, np.int64), last_article_id=2)
        with workspace.store.read() as session:
            recalled = recalled_events(session, pa.table(neighbours))
    assert recalled.tolist() == [event_of(index, "strike0")]


def assert_keys_are_right(index, was):
    """Every event that has vectors is found by its profile, and is known by a mention of its own. Nothing else is."""
    assert index.check() == []
    events = events_of_mentions(index)
    readable = column(
        index, "SELECT DISTINCT event_id FROM mentions SEMI JOIN _store.signatures USING (article_id) ORDER BY 1"
    )
    with index.local() as workspace:
        update_keys(workspace)
        known = workspace.engine().events
        profiles = np.concatenate([known.profile(event_id) for event_id in readable])
        found, remembered, _ = known.near(profiles, 10, but=np.zeros(0, np.int64))
    assert found.tolist() == [events[mention_id] for mention_id in remembered["mention"].tolist()] == readable
    stored = index.sql("FROM _store.event_keys ORDER BY 1")
    assert stored["event_id"].to_pylist() == readable and value(index, "SELECT count(*) FROM _store.stale_events") == 0
    shrunk = np.isin(readable, [event for mention_id, event in was.items() if events.get(mention_id) != event])
    keys = np.frombuffer(b"".join(stored["key"].to_pylist()), KEY)
    assert np.array_equal(keys["code"][shrunk], keys_of(profiles)["code"][shrunk])


@pytest.mark.parametrize("seed", [0, 1])
def test_keys_stay_right_whatever_is_done(empty_db, monkeypatch, seed):
    chance = random.Random(seed)

    def some_reports(count):
        return [report(chance.choice(["quake", "strike", "bank"]), chance.randrange(6)) for _ in range(count)]

    def some_article():
        return chance.choice(column(index, "SELECT external_id FROM articles WHERE text IS NOT NULL ORDER BY 1"))

    def edit():
        old = index.article(some_article())
        text = f"{old['text']} Late on, a fire [broke out] in hall {chance.randrange(99)}."
        index.add([marked(text, id=old["external_id"], source=old["source"], published=old["published"])])

    def fail_in_commit():
        def raise_alerts(transaction, article_ids, _listed):
            if "Bad" in transaction.by_article("articles", "title", article_ids)["title"].to_pylist():
                raise KeyError("a bug")

        with monkeypatch.context() as patch:
            patch.setattr(commit, "raise_alerts", raise_alerts)
            assert index.add([*some_reports(2), report("quake", 5, id="bad", title="Bad")]).rejected == 1

    def undo():
        for correction_id in column(index, "SELECT correction_id FROM corrections WHERE undone IS NULL")[-1:]:
            index.undo(correction_id)

    steps = [
        lambda: index.add(some_reports(3)),
        lambda: index.forget([some_article()]),
        lambda: index.forget([some_article()], text_only=True),
        lambda: index.merge(*chance.sample(sorted(set(events_of_mentions(index).values())), 2)),
        lambda: index.split(chance.choice(sorted(events_of_mentions(index)))),
        lambda: index.recluster(graph=False),
        lambda: index.reindex(),
        lambda: index.call(lambda workspace: workspace.close_engine()),
        *(edit, fail_in_commit, undo),
    ]
    with Index(empty_db, workers=0) as index:
        index.add([report(story, number) for story in ("quake", "strike", "bank") for number in range(4)])
        for step in chance.sample(steps, len(steps)) + chance.choices(steps, k=6):
            was = events_of_mentions(index)
            with suppress(ConflictError, UsageError):
                step()
            # Otherwise the next step meets events that wait for their keys.
            if chance.random() < 0.6:
                assert_keys_are_right(index, was)
        assert_keys_are_right(index, {})
