"""Floors for the default model, on bundled model-labelled data that it was not trained on. Figures are percent."""

from dataclasses import replace
from functools import partial

import pytest

from indexer import Index
from jobs.evaluation.labelled_stream import read_stream
from jobs.evaluation.metrics import score_labels
from jobs.evaluation.runs import Protocol, run_stages
from jobs.evaluation.stream_runs import stream_figures
from jobs.training.recipe import stories
from jobs.training.sources import linkable
from tests.conftest import SAMPLE

CONLL_FLOORS = {"streamed": 47, "reclustered": 52}
STREAM_FLOORS = {
    "streamed": {"f1": 85, "precision": 90, "words_found": 90},
    "reclustered": {"f1": 85, "precision": 90},
}
open_index = partial(Index, workers=0)


@pytest.fixture(scope="module")
def conll():
    """With given mentions, and without singletons, which linking nothing would get right."""
    documents = [replace(document, mentions=linkable(document)) for document in stories("test")]
    stages = run_stages(documents, Protocol(), open_index)
    return {name: 100 * score_labels(run.key, run.response, singletons=False).conll for name, (run,) in stages.items()}


@pytest.fixture(scope="module")
def stream():
    rows = stream_figures(read_stream([SAMPLE.with_name("labels.jsonl")]), Protocol(), open_index=open_index)
    return {row["stage"]: row for row in rows}


@pytest.mark.parametrize("stage", CONLL_FLOORS)
def test_the_held_out_stories_are_linked(conll, stage):
    assert conll[stage] >= CONLL_FLOORS[stage]


@pytest.mark.parametrize(("stage", "figure"), [(stage, name) for stage, own in STREAM_FLOORS.items() for name in own])
def test_the_sample_is_linked_from_raw_text(stream, stage, figure):
    assert stream[stage][figure] >= STREAM_FLOORS[stage][figure]
