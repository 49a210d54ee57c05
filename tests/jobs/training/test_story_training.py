from dataclasses import replace

import numpy as np
import safetensors.numpy

from indexer.engine.worker import Worker
from indexer.model.bundle import ModelBundle
from indexer.stories.grouping import Rules
from jobs.evaluation.short_forms import shortened
from jobs.evaluation.story_split import held_out_incidents, read_news
from jobs.training import story_sources, train_story_model
from jobs.training.story_sources import StorySource, read_headlines


def test_a_story_model_is_fitted_and_tuned_in_one_call(monkeypatch):
    monkeypatch.setattr(train_story_model, "_STEPS", 30)
    documents, bundle = read_headlines(), ModelBundle.default()
    loose = [replace(document, topic=None) for document in documents[:60]]
    sources = [
        StorySource("loose", loose, 1, forms=("whole", "teaser", "headline"), is_sparse=True, in_two_scripts=True),
        StorySource("sets", documents[60:100], 1, ("whole",), tunes=True, topics_overlap=True),
    ]
    weights, thresholds = train_story_model.fit_story_model(Worker(bundle, "cpu"), sources)
    trained = safetensors.numpy.load(weights)
    assert {name: part.shape for name, part in trained.items()} == {
        name: part.shape for name, part in bundle.story_network.weights.items()
    }
    assert all(np.isfinite(part).all() for part in trained.values())
    assert thresholds.keys() == Rules().thresholds().keys() <= bundle.thresholds.keys()


def test_no_reported_or_reserved_article_teaches_or_tunes_stories(shared):
    used = [document for source in story_sources.from_news(shared / "data/news") for document in source.documents]
    incidents = read_news(shared / "data/news/gunviolence.jsonl.gz")
    kept = [*held_out_incidents(shared / "data"), *(a for a in incidents if "2016-10" <= a["published"] < "2017")]
    assert not {document.id for document in used} & {article["id"] for article in kept}
    assert not [document for document in used if "2019-07" <= document.published < "2019-11"]


def test_a_teaser_is_the_first_real_sentence():
    lead = "Rescuers searched the rubble of the old harbour district all night."
    text = f"By Ann Aldous\n\n{lead} They found nobody."
    assert shortened("Quake", text, "teaser") == ("Quake", lead)
    assert shortened("Quake", text, "headline") == ("Quake", "")
    assert shortened("", text, "headline") == ("", lead)
