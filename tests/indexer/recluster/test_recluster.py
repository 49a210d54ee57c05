import numpy as np
import pytest

from indexer.batches import Repair
from indexer.errors import BusyError
from indexer.recluster import job
from indexer.recluster.job import apply_repair, read_region
from storage.adjacency import edge_table
from storage.corrections import add_constraints
from storage.events import Moves, move_mentions
from storage.expiry import drop_articles
from storage.mentions import events_to_recluster
from tests.news import event_of, mention_of, report, reports, set_apart
from tests.rows import column, contents, events_of_mentions, value

NOBODY = np.zeros(0, np.int64)


def snapshot(index, after_seq=0):
    with index.local() as workspace, workspace.store.read() as session:
        due = events_to_recluster(session, after_seq)["event_id"].to_numpy()
        return read_region(session, due), session.counter("change")


def apply(index, region, seq, labels):
    no_edges = edge_table(NOBODY, NOBODY, 0.5)
    repair = Repair(labels, {}, edge_table(NOBODY, NOBODY, 0.5, linked=True), no_edges, no_edges, {})
    with index.local() as workspace, workspace.store.write() as transaction:
        summary = apply_repair(transaction, region, repair, seq)
    assert index.check() == []
    return summary


def merging(region, one, other):
    events = region.mentions["event_id"].to_numpy()
    return np.where(events == other, one, events)


def largest_events(index):
    return column(index, "SELECT event_id FROM events ORDER BY mentions DESC, event_id LIMIT 4")


def split_off(index, event_id):
    """As a person would: the event's first mention gets an event of its own, for good."""
    first, *others = column(index, "SELECT mention_id FROM mentions WHERE event_id = ? ORDER BY 1", event_id)
    with index.local() as workspace, workspace.store.write() as transaction:
        add_constraints(transaction, 1, np.array([[first, other] for other in others]), must_link=False)
        move_mentions(transaction, Moves(*np.array([[first], [event_id], [transaction.counter("event") + 1]])), "user")
    return first, others


def test_recluster_honours_corrections_and_a_second_run_changes_nothing(sample_index):
    first, others = split_off(sample_index, largest_events(sample_index)[0])
    assert sample_index.recluster().mentions == sample_index.status()["mentions"]
    events = events_of_mentions(sample_index)
    assert events[first] not in {events[other] for other in others}
    before = contents(sample_index)
    assert sample_index.recluster().mentions == 0
    assert contents(sample_index) == before and sample_index.check() == []


def test_a_run_examines_only_what_changed(sample_index, sample_articles):
    whole = sample_index.recluster(graph=False)
    sample_index.add([sample_articles[0] | {"id": "again", "url": None}])
    changed = {mention["event_id"] for mention in sample_index.article("again")["mention_list"]}
    region, _ = snapshot(sample_index, value(sample_index, "SELECT max(seq) FROM changes") - len(changed))
    assert set(region.mentions["event_id"].to_pylist()) == changed
    assert len(region.mentions) <= sample_index.recluster(graph=False).mentions < whole.mentions / 2


@pytest.mark.parametrize("graph", [False, True])
def test_a_new_piece_is_merged_with_an_old_event_that_did_not_change(index, graph):
    index.add(reports("quake", 4) + reports("strike", 2))
    index.recluster(graph=graph)
    old = event_of(index, "quake0")
    set_apart(index, [report("quake", 4), report("quake", 5)])
    summary = index.recluster(graph=graph)
    assert (summary.merged, event_of(index, "quake4"), event_of(index, "quake5")) == (1, old, old)
    rules = {step["rule"] for step in index.why(mention_of(index, "quake0"), mention_of(index, "quake5"))["path"]}
    assert ("graph" if graph else "event") in rules and index.check() == []


@pytest.mark.parametrize("graph", [False, True])
def test_a_split_holds_between_a_changed_event_and_one_that_did_not_change(index, graph):
    index.add(reports("quake", 4))
    index.split([mention_of(index, "quake2"), mention_of(index, "quake3")])
    index.recluster(graph=graph)
    sides = {event_of(index, "quake0"), event_of(index, "quake3")}
    index.add([report("quake", 4)])
    summary = index.recluster(graph=graph)
    assert (summary.events, summary.merged) == (1, 0)
    assert set(events_of_mentions(index).values()) == sides and len(sides) == 2
    assert value(index, "SELECT count(*) FROM changes WHERE cause = 'user' AND kind = 'split'") == 1


def test_pieces_of_an_event_are_merged_across_slices(index, monkeypatch):
    for number in range(0, 6, 2):
        set_apart(index, [report(story, number + step) for story in ("quake", "strike") for step in (0, 1)])
    assert index.status()["events"] == 6
    monkeypatch.setattr(job, "SLICE_MENTIONS", 3)
    index.recluster()
    assert column(index, "SELECT mentions FROM events") == [6, 6] and index.check() == []


def test_slices_give_much_the_same_events_as_one_go(sample_index, monkeypatch):
    sample_index.recluster(graph=False)
    whole = events_of_mentions(sample_index)
    monkeypatch.setattr(job, "SLICE_MENTIONS", len(whole) // 4)
    sample_index.recluster(graph=False, full=True)
    sliced = events_of_mentions(sample_index)
    assert sum(sliced[mention] == event for mention, event in whole.items()) > 0.95 * len(whole)
    assert sample_index.check() == []


def test_a_merge_takes_along_what_arrived_meanwhile(sample_index, sample_articles):
    large, *_, small = largest_events(sample_index)
    region, seq = snapshot(sample_index)
    sizes = "SELECT sum(mentions)::INT FROM events WHERE event_id IN (?, ?)"
    at_snapshot = value(sample_index, sizes, large, small)
    sample_index.add([article | {"id": f"late-{article['id']}", "url": None} for article in sample_articles])
    grown = value(sample_index, sizes, large, small)
    assert apply(sample_index, region, seq, merging(region, small, large)).merged == 1
    assert sample_index.event(small)["event_id"] == sample_index.event(large)["event_id"]
    assert sample_index.event(small)["mentions"] == grown > at_snapshot


@pytest.mark.parametrize("meanwhile", ["forget", "split"])
def test_events_that_were_changed_meanwhile_wait_for_the_next_run(sample_index, meanwhile):
    first, second, third, fourth = largest_events(sample_index)
    region, seq = snapshot(sample_index)
    if meanwhile == "split":
        split_off(sample_index, first)
    else:
        only_here = "SELECT article_id FROM mentions WHERE event_id = ? EXCEPT SELECT article_id FROM mentions"
        sample_index.forget(column(sample_index, f"{only_here} WHERE event_id IN (?, ?)", first, third, fourth)[:1])
    labels = merging(region, first, second)
    summary = apply(sample_index, region, seq, np.where(labels == fourth, third, labels))
    resolved = [sample_index.event(event_id)["event_id"] for event_id in (first, second, third, fourth)]
    assert resolved == [first, second, third, third] and summary.deferred >= 2
    assert first in snapshot(sample_index, seq)[0].mentions["event_id"].to_pylist()


def test_an_event_that_lost_old_mentions_to_the_window_meanwhile_does_not_wait(sample_index):
    first, second, *_ = largest_events(sample_index)
    region, seq = snapshot(sample_index)
    oldest = column(sample_index, "SELECT min(article_id) FROM mentions WHERE event_id = ?", first)
    with sample_index.local() as workspace, workspace.store.write() as transaction:
        drop_articles(transaction, oldest)
    summary = apply(sample_index, region, seq, merging(region, first, second))
    assert (summary.merged, summary.deferred, sample_index.check()) == (1, 0, [])
    assert not len(snapshot(sample_index, seq)[0].mentions)


def test_runs_never_overlap(sample_index):
    with sample_index.local() as workspace, workspace.reclustering, pytest.raises(BusyError):
        sample_index.recluster(wait=False)


def test_a_plain_run_does_not_undo_an_accurate_one(sample_index):
    sample_index.recluster(accurate=True, budget=50)
    before = contents(sample_index)
    assert sample_index.recluster().mentions == sample_index.recluster(graph=False).mentions == 0
    assert contents(sample_index) == before
