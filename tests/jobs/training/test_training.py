import json
import random
import re

import pytest

from indexer import Index
from indexer.engine.worker import Worker
from indexer.model.bundle import ENCODER, ModelBundle
from jobs.evaluation.labelled_stream import read_stream
from jobs.training.examples import examples_of
from jobs.training.look_alikes import look_alikes, with_stock_sentences
from jobs.training.recipe import LABELS, Source, is_held_out, news_sources, public_sources, stories
from jobs.training.rewording import with_synonyms
from jobs.training.sources import linkable
from jobs.training.story_markup import read_stories
from tests.news import mention_of, reports


def test_story_markup_becomes_mentions_with_their_labels(tmp_path):
    marked = (
        "# kind\n@ 2026-03-03 nl\n[Arrestatie|a !]\nDe {politie|W} [hield|a -] hem in {Gent|P} [aan|^], [zei|~] ze.\n"
    )
    (tmp_path / "one.txt").write_text(marked)
    (document,) = read_stories(tmp_path)
    noun, verb, said = document.mentions
    assert document.text == "Arrestatie\nDe politie hield hem in Gent aan, zei ze."
    assert [document.text[start:end] for start, end in verb.parts] == ["hield", "aan"]
    assert noun.event == verb.event != said.event
    assert (noun.labels["prominence"], verb.labels["sentiment"], said.labels["empty"]) == ("main", "negative", True)


def test_no_markup_is_left_in_the_stories_and_their_parts_share_none():
    assert not [document.id for document in read_stories() if re.search(r"[\[\]{}|]", document.text)]
    parts = [{document.story for document in stories(part)} for part in ("train", "dev", "test")]
    assert all(parts)
    assert sum(map(len, parts)) == len(set().union(*parts))


def test_nothing_that_is_reported_on_trains(shared):
    from jobs.evaluation.corpus import read_corpus

    corpora = shared / "data/corpora"
    sources = public_sources(corpora) + news_sources(shared / "data/news", shared / "data/streams")
    assert {source.name for source in sources if source.tunes} == {"ecbplus-dev", "summer2020", "dutch2019"}
    teaching = [source for source in sources if not source.tunes]
    trained = {d.id for source in teaching for d in source.documents if d.mentions or d.annotated != []}
    held_out = [
        document
        for name in ("ecbplus/dev", "ecbplus/test", "gvc/dev")
        for document in read_corpus(corpora / f"{name}.jsonl.gz")
    ]
    held_out += [
        d for lang in ("en", "nl") for d in read_corpus(corpora / f"meantime/{lang}.jsonl.gz") if d.topic == "airbus"
    ]
    held_out += filter(is_held_out, read_corpus(corpora / "wec/dev.jsonl.gz"))
    held_out += read_stream([LABELS / "june1987.jsonl.gz"], shared / "data/news")
    held_out += [document for source in sources if source.tunes for document in source.documents]
    assert not trained & {document.id for document in held_out}


def test_made_up_documents_keep_their_mentions_on_the_same_words():
    documents = stories("dev")[:80]
    names = {"participant": {"Halloran", "Veltrix"}, "place": {"Dunmarrow"}}
    made = look_alikes(documents, [names] * len(documents), 1, 0)
    made += with_stock_sentences(documents, 1, 0)

    def phrases(found):
        return {re.sub(r"\d", "0", d.text[m.start : m.end]) for d in found for m in linkable(d)}

    assert len(made) > len(documents)
    assert phrases(made) <= phrases(documents)


def test_a_synonym_takes_the_place_of_its_trigger_and_of_nothing_else():
    tokenizer = Worker(ModelBundle.default(), "cpu").runtime().tokenizer
    swaps = 0
    for example in examples_of(Source("stories", stories("dev")[:30]), tokenizer):
        varied = with_synonyms(example, 1, tokenizer, random.Random(0))
        new = {
            after.words[0]: after.phrase
            for before, after in zip(example.spans, varied.spans, strict=True)
            if before != after
        }
        for word, (was, now) in enumerate(zip(example.word_tokens, varied.word_tokens, strict=True)):
            expected = new.get(word) or tokenizer.decode(example.token_ids[slice(*was)])
            assert tokenizer.decode(varied.token_ids[slice(*now)]).lower() == expected.lower()
        assert len(varied.token_sources) == len(varied.token_ids)
        swaps += len(new)
    assert swaps > 20


@pytest.fixture
def corpus(tmp_path):
    path = tmp_path / "corpus.jsonl"
    records = (
        {
            "id": document.id,
            "lang": document.lang,
            "published": document.published,
            "story": document.story,
            "text": document.text,
            "mentions": [{"start": m.start, "end": m.end, "event": m.event} for m in linkable(document)],
        }
        for document in stories("dev")[:40]
    )
    path.write_text("\n".join(map(json.dumps, records)))
    return path


def test_a_model_trained_on_another_encoder_indexes_articles(corefeed_here, corpus, tmp_path, monkeypatch):
    monkeypatch.setenv("COREFEED_CACHE", str(tmp_path / "cache"))
    options = ["--no-stories", "--layers", 1, "--width", 64, "--epochs", 3, "--cross-encoder-pairs", 24]
    result = corefeed_here(
        "train", corpus, "--out", "model", "--encoder", "sentence-transformers/all-MiniLM-L6-v2", *options
    )
    assert result.returncode == 0, result.stderr
    assert not list((tmp_path / "model").glob("unfinished*"))
    article = json.loads(corpus.read_text().splitlines()[0])
    with Index(tmp_path / "news.duckdb", model=tmp_path / "model", workers=0) as index:
        assert index.add([{"text": article["text"], "lang": article["lang"]}]).mentions > 0
    assert "already holds a model" in corefeed_here("train", corpus, "--out", "model").stderr


def test_the_default_model_learns_from_corrections_and_keeps_its_encoder(corefeed_here, index, tmp_path):
    articles = [article for story in ("quake", "strike", "bank") for article in reports(story, 6)]
    index.add(articles)
    pair = mention_of(index, "quake0"), mention_of(index, "quake1")
    for name in (article["id"] for article in articles if article["id"][-1] != "0"):
        index.split([mention_of(index, name)])
    before = index.why(*pair)["score"]
    (tmp_path / "corrections.jsonl").write_text(corefeed_here("corrections", "export", "--db", "news.duckdb").stdout)

    result = corefeed_here("train", "corrections.jsonl", "--from", "default", "--out", "model")
    assert result.returncode == 0, result.stderr
    assert ModelBundle.from_folder(tmp_path / "model").files[ENCODER] == ModelBundle.default().files[ENCODER]
    index.reindex(tmp_path / "model")
    assert index.why(*pair)["score"] < before - 0.2
    assert (
        "keeps the model's encoder"
        in corefeed_here("train", "x", "--from", "default", "--out", "y", "--epochs", 1).stderr
    )


def test_an_unknown_encoder_is_named(corefeed_here, corpus):
    result = corefeed_here("train", corpus, "--out", "model", "--no-stories", "--encoder", "./no-such-folder")
    assert result.returncode == 1
    assert "no-such-folder" in result.stderr
    assert "Traceback" not in result.stderr
