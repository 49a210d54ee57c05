import numpy as np
import pytest

from indexer import Index
from indexer.encoding.features import Features
from indexer.linking.article_memory import stored_blobs
from indexer.linking.corpus import Corpus
from indexer.linking.evidence import NAMES, Measured, evidence
from indexer.linking.profiles import profiles_of
from indexer.linking.signatures import cosines, sign
from jobs.benchmark import large_index
from jobs.benchmark.perturbation import Perturbation
from jobs.benchmark.recall import recall
from storage.encodings import StoredEncodings
from tests.conftest import SAMPLE

# Not the weakest terms: of equals, a profile keeps those whose hashes come first.
COMPARED = ["trigger.word", "participants.who", "place.where", "context.nearby", "trigger.event", "article.lead"]
SIZES = "SELECT count(*) AS mentions, count(DISTINCT event_id) AS events, count(DISTINCT article_id) FROM mentions"


def test_a_large_index_is_sound_and_goes_on_from_the_real_articles(sample_db, sample_articles, tmp_path):
    with Index(sample_db) as real:
        (sizes,) = real.sql(SIZES).to_pylist()
    built = large_index.build(sample_db, tmp_path / "large.duckdb", 3 * len(sample_articles))
    assert (built.articles, built.mentions) == (3 * len(sample_articles), 3 * sizes["mentions"])
    assert 1000 < large_index.bytes_per_article(built.path) < built.path.stat().st_size / built.articles
    spanning = sizes["events"] // 100
    with Index(built.path, workers=0) as index:
        assert index.check() == []
        assert index.sql(SIZES).to_pylist() == [
            {name: 3 * size - 2 * spanning * (name == "events") for name, size in sizes.items()}
        ]
        assert spanning
        assert index.add(sample_articles).unchanged == len(sample_articles)
        assert index.add(sample_articles[0] | {"id": "again", "url": None, "source": "Elsewhere"}).copies == 1
        assert index.article("again")["duplicate_of"] == 2 * len(sample_articles) + 1
        assert index.check() == []


@pytest.mark.parametrize("number", [1, 77])
def test_a_perturbed_copy_differs_from_the_original_but_keeps_its_own_relations(sample_index, number):
    with sample_index.local() as workspace:
        original = Corpus(stored_blobs(StoredEncodings(workspace.store), np.arange(1, 21)))
    blobs = Perturbation(number, -7).apply(original.features).to_blobs()
    copy = Corpus(dict(enumerate(blobs)))

    articles = original.features.owners("mentions")
    later, earlier = np.tril_indices(len(articles), -1)

    def relations(corpus):
        mentions = profiles_of(corpus.features, corpus.article_ids)
        inputs = evidence(Measured.of(mentions), later, earlier)
        return inputs[:, [NAMES.index(f"{name}.cosine") for name in COMPARED]]

    is_kept = np.abs(relations(original) - relations(copy)) < 0.02
    assert is_kept[articles[later] == articles[earlier]].all()
    # A word that is a name in only one of two articles is replaced only there.
    assert is_kept.mean() > 0.99
    assert copy.bags.has_sorted_indices
    dated = original.articles["day"] > 0
    assert set((copy.articles["day"] - original.articles["day"])[dated]) == {-7}
    first, second = sign(original.features), sign(Features.from_blobs(blobs))
    assert 0.1 < cosines(first["words"], second["words"]).mean() < 0.7
    assert 0.5 < cosines(first["meaning"], second["meaning"]).mean() < 0.95


def test_the_events_of_the_oldest_copy_are_found_like_those_of_the_newest(sample_db, tmp_path):
    built = large_index.build(sample_db, tmp_path / "large.duckdb", 180)
    (following := tmp_path / "again.jsonl").write_bytes(b"".join(SAMPLE.read_bytes().splitlines(True)[:32]))
    for name, (found, total) in recall(built, following).items():
        assert total > (100 if name.endswith("joins") else 30)
        assert 0.9 < found / total <= 1
