import numpy as np
import pyarrow as pa
import pytest
from indexer.graph.rereading import doubtful
from jobs.training.rehearsal import Rehearsal, encode_labelled
from scipy import sparse

from indexer.batches import Compute, Region
from indexer.engine import repair
from indexer.engine.engine import Engine
from indexer.engine.worker import Worker
from indexer.model.bundle import ModelBundle
from jobs.evaluation.corpus import Document, GoldMention

TEXTS = [
    "An earthquake struck Valdora on Tuesday, killing twelve people.",
    "An earthquake hit Valdora on Tuesday and killed twelve.",
    "An earthquake shook the port of Valdora on Tuesday, leaving twelve dead.",
    "An election was held in Norvia on Sunday.",
]
NONE = np.zeros((0, 2), np.int64)


class Stored:
    def __init__(self, blobs):
        self.blobs = blobs

    def features(self, article_ids):
        held = [int(number) for number in article_ids if number in self.blobs]
        return pa.table({"article_id": held, "features": [self.blobs[number] for number in held]})


@pytest.fixture(scope="module")
def blobs():
    documents = [
        Document(
            id=text, text=text, lang="en", published="2026-03-03", mentions=[GoldMention(3, text.index(" ", 3), text)]
        )
        for text in TEXTS
    ]
    return Rehearsal(encode_labelled(Worker(ModelBundle.default(), "cpu"), documents)).blobs


def repaired(blobs, score=0.95, **options):
    mentions = pa.table({"mention_id": range(4), "article_id": range(4), "ordinal": [0] * 4, "event_id": range(4)})
    chain = sparse.csr_array(([score, score], ([0, 1], [1, 2])), shape=(4, 4), dtype=np.float32)
    engine = Engine(ModelBundle.default(), Stored(blobs), Compute(workers=0))
    try:
        return engine.repair(Region(mentions, chain, NONE, NONE), **options)
    finally:
        engine.close()


@pytest.mark.parametrize("part_size", [100, 2, 1], ids=["whole", "cut once", "cut everywhere"])
def test_a_missing_link_is_filled_even_across_a_cut(blobs, part_size, monkeypatch):
    monkeypatch.setattr(repair, "PART_MENTIONS", part_size)
    result = repaired(blobs)
    assert np.transpose(result.graph_links.nonzero()).tolist() == [[0, 2]]
    assert result.clusters[0] == result.clusters[1] == result.clusters[2] != result.clusters[3]


def test_middling_pairs_alone_make_no_event(blobs):
    assert len(set(repaired(blobs, 0.39, graph=False).clusters)) == 4


def test_without_the_graph_nothing_is_filled(blobs):
    assert repaired(blobs, graph=False).graph_links.nnz == 0


def test_a_mention_whose_text_was_forgotten_keeps_its_links(blobs):
    clusters = repaired({number: blob for number, blob in blobs.items() if number != 1}).clusters
    assert clusters[0] == clusters[1] == clusters[2]


def test_the_budget_goes_to_the_most_doubtful_pairs():
    assert doubtful(np.array([0.99, 0.3, 0.52, 0.01, 0.45, np.nan]), 2).tolist() == [2, 4]


@pytest.mark.parametrize("budget", [0, 25])
def test_accurate_reclustering_rereads_within_its_budget(sample_index, budget):
    assert sample_index.recluster(accurate=True, budget=budget).counts()["reread"] == budget
    assert sample_index.check() == []


def test_what_was_read_again_holds_through_a_plain_run_and_is_not_read_twice(sample_index):
    assert sample_index.recluster(accurate=True).counts()["reread"] > 0
    assert sample_index.recluster(full=True).moved == 0
    again = sample_index.recluster(accurate=True, full=True)
    assert (again.counts()["reread"], again.moved) == (0, 0)
