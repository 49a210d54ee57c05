import json
import shutil

import numpy as np
import pytest
from scipy import sparse

from indexer import Index
from indexer.batches import Repair
from indexer.errors import BusyError, UsageError
from indexer.recluster.job import apply_repair, read_region
from storage.corrections import add_constraints
from storage.events import Moves, move_mentions
from tests.conftest import ROOT
from tests.news import mention_of, reports
from tests.rows import column, contents, events_of_mentions, value


def snapshot(index, after_seq=0):
    with index.local() as workspace, workspace.store.read() as session:
        return read_region(session, after_seq), session.counter("change")


def apply(index, region, seq, labels):
    with index.local() as workspace, workspace.store.write() as transaction:
        summary = apply_repair(transaction, region, Repair(labels, sparse.csr_array(region.scores.shape), {}), seq)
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


def test_the_region_is_what_changed_and_its_neighbours(sample_index, sample_articles):
    whole, seq = snapshot(sample_index)
    sample_index.add([sample_articles[0] | {"id": "again", "url": None}])
    region, _ = snapshot(sample_index, seq)
    ids = set(region.mentions["mention_id"].to_pylist())
    expected = column(
        sample_index,
        """
        WITH changed AS (SELECT mention_id FROM mentions WHERE event_id IN (SELECT event_id FROM changes WHERE seq > ?))
        SELECT mention_id FROM mentions WHERE event_id IN (SELECT event_id FROM mentions WHERE mention_id IN (
            FROM changed UNION SELECT unnest([mention_a, mention_b]) FROM _store.pairs
            WHERE mention_a IN (FROM changed) OR mention_b IN (FROM changed)))
        """,
        seq,
    )
    assert ids == set(expected) and 0 < len(ids) < len(whole.mentions) / 2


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


def test_runs_never_overlap(sample_index):
    with sample_index.local() as workspace, workspace.reclustering, pytest.raises(BusyError):
        sample_index.recluster(wait=False)


def test_reindex_with_another_model_keeps_ids_and_takes_in_what_changed_meanwhile(sample_db, sample_articles, tmp_path):
    model = shutil.copytree(ROOT / "indexer/model/default", tmp_path / "model")
    settings = json.loads((model / "model.json").read_text())
    settings["name"] = "stricter"
    settings["thresholds"]["detect"] += 0.2
    (model / "model.json").write_text(json.dumps(settings))
    with Index(sample_db, workers=0, model=model) as index, pytest.raises(UsageError, match="reindex"):
        index.add([{"title": "Ferry sinks"}])

    with Index(sample_db, workers=0) as index:
        index.forget("sample-003", text_only=True)
        before, news = events_of_mentions(index), largest_events(index)
        carried = [mention["mention_id"] for mention in index.article("sample-003")["mention_list"]]

        def meanwhile(_):
            if index.status()["articles"] == len(sample_articles):
                index.add([{"id": name, "title": f"Ferry {name} sinks"} for name in "ab"])
                index.add([sample_articles[4] | {"text": "The report was withdrawn."}])
                index.forget("sample-002")

        assert index.reindex(model, progress=meanwhile)["articles"] == len(sample_articles)
        after = events_of_mentions(index)
        kept = [mention for mention in after if before.get(mention) == after[mention]]
        assert len(before) > len(after) > len(kept) > 0.7 * len(after)
        assert set(carried) <= set(after) and all(index.event(event_id) for event_id in news)
        assert index.status()["model"] == "stricter" and index.check() == []
        assert index.add([{"title": "Cargo ship rams bridge"}]).added == 1
        index.recluster()
        assert index.check() == []


def test_articles_without_text_keep_their_events_through_reindex_and_recluster(index):
    index.add([*reports("quake", 3), *reports("strike", 3)])
    index.recluster()
    before = events_of_mentions(index)
    assert len(set(before.values())) == 2
    index.forget(["quake0", "quake1", "quake2", "strike0"], text_only=True)
    index.reindex()
    with index.local() as workspace, workspace.store.write() as transaction:  # as if only the graph had joined them
        transaction.delete("pairs", [mention_of(index, "quake2")], "mention_b")
    index.recluster(full=True, accurate=True)
    assert events_of_mentions(index) == before and index.check() == []
    assert index.why(mention_of(index, "strike0"), mention_of(index, "strike1"))["path"]


def test_a_plain_run_does_not_undo_an_accurate_one(sample_index):
    sample_index.recluster(accurate=True, budget=50)
    before = contents(sample_index)
    assert sample_index.recluster().mentions == sample_index.recluster(graph=False).mentions == 0
    assert contents(sample_index) == before
