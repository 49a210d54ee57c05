"""Each system through training, `evaluate` and a real index."""

import json
import re

import pytest

from indexer import Article, Index
from indexer.errors import CorefeedError, UsageError
from jobs.cli.evaluate import evaluate
from jobs.evaluation.corpus import read_corpus
from jobs.research.detectors.parsing import NoParserError, parser_name
from jobs.research.systems import System, train_system

REPORT = "A strong earthquake struck Padang on Tuesday and killed twelve people, officials said."


@pytest.fixture
def train(corpus, encoder, tmp_path):
    def run(name, encoder=encoder):
        train_system(name, [corpus], tmp_path / name, encoder, 1, "cpu", layers=1, examples=64, batch=32)
        return tmp_path / name

    return run


def conll(rows):
    return {row["stage"]: row["conll"] for row in rows if row["singletons"]}


@pytest.mark.parametrize("name", ["bert", "crf+clauses", "yao+yao", ""])
def test_an_unknown_system_lists_the_known_ones(name):
    with pytest.raises(UsageError, match="cross-encoder"):
        System.named(name)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--cut", "0.3"], "needs --system"),
        (["--system", "lemma", "--accurate"], "does not go with"),
        (["--system", "lemma", "--raw"], "with a detector"),
        (["--system", "lemma", "--cut", "7"], "between 0 and 1"),
        (["--system", "crf", "--prune", "nouns"], "single-token"),
        (["--system", "yao"], "train --system yao"),
    ],
)
def test_evaluate_refuses_options_that_cannot_work(command, corpus, options, message):
    with pytest.raises(UsageError, match=message):
        command(evaluate, corpus, *options)


def test_lemma_baselines_need_no_training_and_write_scorer_files(command, corpus, tmp_path):
    everywhere = conll(command(evaluate, corpus, "--system", "lemma", "--conll", tmp_path))["lemma"]
    within = conll(command(evaluate, corpus, "--system", "topic-lemma"))["topic-lemma"]
    assert 40 < everywhere <= within < 100
    assert len(list(tmp_path.glob("*.conll"))) == 4


def test_the_product_serves_as_a_pair_model(command, corpus):
    assert conll(command(evaluate, corpus, "--system", "corefeed"))["corefeed"] > 70


def test_crf_and_xgboost_learn_their_corpus_and_run_in_an_index(train, command, corpus, tmp_path):
    model = tmp_path / "model"
    train_system("crf+xgboost", [corpus], model, device="cpu")
    (row, _) = command(evaluate, corpus, "--system", "crf+xgboost", "--model", model)
    assert (row["mentions"], row["mention"] > 90, row["conll"] > 70) == ("detected", True, True)
    (fewer, _) = command(evaluate, corpus, "--system", "crf+xgboost", "--model", model, "--prune", "background")
    assert fewer["mention_recall"] < row["mention_recall"]

    with Index(tmp_path / "news.duckdb", model=model, workers=0) as index:
        index.ingest(corpus_without_labels(corpus, tmp_path))
        index.recluster(graph=False)
        assert index.check() == []
        assert index.sql("FROM links").num_rows


def corpus_without_labels(corpus, folder):
    lines = (json.dumps({"id": one.id, "lang": one.lang, "text": one.text}) for one in read_corpus(corpus))
    (folder / "news.jsonl").write_text("\n".join(lines))
    return folder / "news.jsonl"


def test_the_index_uses_the_plugged_in_scores_also_after_the_folder_is_gone(train, tmp_path):
    model = train("lemma")

    def article(name, text, word):
        start = text.index(word)
        return Article(id=name, text=text, lang="en", mentions=[{"start": start, "end": start + len(word)}])

    with Index(tmp_path / "news.duckdb", model=model, workers=0) as index:
        index.add([article("a", REPORT, "earthquake")])
    (model / "model.json").unlink()
    with Index(tmp_path / "news.duckdb", workers=0) as index:
        index.add([article("b", "Today: " + REPORT.replace("earthquake", "quake"), "quake")])
        index.add([article("c", "Update: " + REPORT.replace("earthquake", "earthquakes"), "earthquakes")])
        assert index.sql("SELECT mention_a, mention_b, score FROM links").to_pylist() == [
            {"mention_a": 1, "mention_b": 3, "score": pytest.approx(0.999)}
        ]


def test_a_plugged_in_scorer_also_decides_within_an_article(train, tmp_path):
    text = "The earthquake struck Padang on Tuesday. The quake killed twelve people, and a second earthquake followed."
    mentions = [{"start": word.start(), "end": word.end()} for word in re.finditer(r"\w*quake", text)]
    with Index(tmp_path / "news.duckdb", model=train("lemma"), workers=0) as index:
        index.add([Article(text=text, lang="en", mentions=mentions)])
        first, second, third = index.sql("SELECT event_id FROM mentions ORDER BY start_char")["event_id"].to_pylist()
    assert first == third != second


def test_a_plugged_in_detector_reads_titles_and_leaves_given_mentions_alone(tmp_path, write_corpus):
    record = {"id": "1", "lang": "en", "text": "The blue car", "mentions": [{"start": 4, "end": 8, "event": "e"}]}
    taught = write_corpus(tmp_path / "blue.jsonl.gz", [[record | {"id": str(number)} for number in range(9)]])
    train_system("crf", [taught], tmp_path / "model", device="cpu")
    with Index(tmp_path / "news.duckdb", model=tmp_path / "model", workers=0) as index:
        index.add([Article(title="The blue car", lang="en"), Article(text="Odd. The blue car", lang="en")])
        index.add([Article(text="The blue bus crashed", lang="en", mentions=[{"start": 13, "end": 20}])])
        found = index.sql("SELECT field, phrase FROM mentions ORDER BY mention_id").to_pylist()
    assert [tuple(row.values()) for row in found] == [("title", "blue"), ("text", "blue"), ("text", "crashed")]


@pytest.mark.parametrize("name", ["cross-encoder", "clauses+yao"])
def test_neural_systems_run_in_an_index(train, tmp_path, name):
    if "clauses" in name:
        try:
            parser_name("en")
        except NoParserError as error:
            pytest.skip(str(error))
    with Index(tmp_path / "news.duckdb", model=train(name), workers=0) as index:
        for number in range(2):
            index.add([Article(id=str(number), title="Quake hits Padang", text=f"{REPORT} Part {number}.", lang="en")])
        assert index.sql("FROM mentions").num_rows
        assert index.check() == []


def test_an_adapted_encoder_serves_a_graph_model_whose_cut_is_tuned(train, command, corpus):
    model = train("topic-lemma+vgae", encoder=str(train("adapted-encoder")))
    scores = conll(command(evaluate, corpus, "--system", "topic-lemma+vgae", "--model", model))
    assert list(scores) == ["topic-lemma", "topic-lemma+vgae", "topic-lemma+vgae, tuned cut"]
    assert not list(model.glob("unfinished-*"))


def test_a_corpus_without_chains_is_refused(tmp_path, write_corpus):
    record = {"id": "1", "text": "It fell and broke.", "mentions": [{"start": 3, "end": 7, "event": "fall"}]}
    with pytest.raises(CorefeedError, match="share an event"):
        train_system("xgboost", [write_corpus(tmp_path / "one.jsonl.gz", [[record]])], tmp_path / "model")
    assert not any((tmp_path / "model").iterdir())


def test_a_model_cannot_name_code_that_is_not_registered(train, tmp_path):
    model = train("lemma")
    settings = json.loads((model / "model.json").read_text())
    (model / "model.json").write_text(json.dumps(settings | {"detector": {"system": "json:loads"}}))
    with pytest.raises(CorefeedError, match="no installed package"), Index(tmp_path / "n.duckdb", model=model) as index:
        index.add([Article(text=REPORT)])
