import numpy as np
import pytest

from indexer.graph.cross_encoder import doubtful
from tests.news import event_of, join_unasked, mention_of, report, reports, set_apart
from tests.rows import column, value


@pytest.fixture
def pieces(index):
    """One quake in two events that no stored pair connects."""
    index.add(reports("quake", 2) + reports("strike", 2))
    set_apart(index, [report("quake", 2), report("quake", 3)])
    assert index.status()["events"] == 3
    return index


@pytest.mark.parametrize("graph", [False, True])
def test_the_pieces_of_an_event_are_merged_and_linked(pieces, graph):
    assert pieces.recluster(graph=graph).merged == 1
    assert sorted(column(pieces, "SELECT mentions FROM events")) == [2, 4]
    assert pieces.why(mention_of(pieces, "quake0"), mention_of(pieces, "quake3"))["path"]
    assert graph or value(pieces, "SELECT count(*) FROM links WHERE origin = 'graph'") == 0


def test_happenings_that_were_wrongly_joined_come_apart(index):
    index.add(reports("quake", 3) + reports("strike", 2))
    quake = event_of(index, "quake0")
    join_unasked(index, event_of(index, "strike0"), quake)
    assert index.recluster().split == 1
    assert event_of(index, "quake0") == quake != event_of(index, "strike0") == event_of(index, "strike1")


def test_a_mention_whose_text_was_forgotten_is_merged_along(pieces):
    pieces.forget(["quake1", "quake3"], text_only=True)
    pieces.recluster()
    assert sorted(column(pieces, "SELECT mentions FROM events")) == [2, 4]


def test_an_empty_index_and_one_without_mentions_can_be_reclustered(index):
    assert index.recluster().mentions == 0
    index.add([{"title": "Weather", "text": "Sunny.", "mentions": []}])
    assert index.recluster(full=True).mentions == 0
    index.add([report("quake", 0)])
    assert (index.recluster().mentions, index.check()) == (1, [])


def test_the_budget_goes_to_the_most_doubtful_pairs():
    assert doubtful(np.array([0.99, 0.3, 0.52, 0.01, 0.45, np.nan]), 2).tolist() == [2, 4]


@pytest.mark.parametrize("budget", [0, 25])
def test_accurate_reclustering_rescores_within_its_budget(sample_index, budget):
    assert sample_index.recluster(accurate=True, budget=budget).counts()["reread"] == budget
    assert sample_index.check() == []


def test_no_pair_is_read_twice(sample_index):
    read = [sample_index.recluster(accurate=True, full=True, budget=10).counts()["reread"] for _ in range(2)]
    assert value(sample_index, "SELECT count(*) FROM _store.rereadings") == sum(read) > 10


def test_a_plain_run_goes_by_what_was_read(index):
    index.add(reports("quake", 2))
    with index.local() as workspace, workspace.store.write() as transaction:
        transaction.insert("rereadings", [{"mention_a": 1, "mention_b": 2, "score": 1e-9}])
    assert index.recluster(graph=False).split == 1
    assert index.recluster(full=True).moved == 0
