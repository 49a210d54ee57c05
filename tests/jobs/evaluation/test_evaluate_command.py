import json

import pytest

from tests.commands import run_here

REPORTS = {
    "quake": ("earthquake", "A strong earthquake struck the port of Valdora on Monday, killing twelve people"),
    "merger": ("acquisition", "Norvik Bank announced its acquisition of the insurer Halden for two billion euros"),
}


@pytest.fixture
def corpus(tmp_path):
    documents = [
        {"id": f"{topic}-{n}", "lang": "en", "text": sentence + ending, "topic": topic, "published": "2026-03-02"}
        | {"annotated": [[start := sentence.index(word), start + len(word)]]}
        | {"mentions": [{"start": start, "end": start + len(word), "event": topic, "realis": "actual"}]}
        for topic, (word, sentence) in REPORTS.items()
        for n, ending in enumerate([".", ", officials said.", ", according to local media."])
    ]
    path = tmp_path / "corpus.jsonl"
    path.write_text("\n".join(map(json.dumps, documents)))
    return path


def evaluate(corpus, *arguments):
    return run_here("evaluate", corpus, "--db", corpus.with_suffix(".duckdb"), *arguments)


def test_plain_cases_score_full_marks_at_every_stage(corpus, tmp_path):
    others = tmp_path / "others.csv"
    others.write_text("title,date\nCouncil opens new library,2026-03-02\nStriker signs for three years,2026-03-03\n")
    result = evaluate(corpus, "--without-graph", "--distractors", others, "--conll", tmp_path / "out", "-f", "json")
    assert result.returncode == 0, result.stderr
    rows = json.loads(result.stdout)
    assert [row["stage"] for row in rows if row["singletons"]] == ["streamed", "reclustered, no graph", "reclustered"]
    assert {(row["conll"], row["cases_right"], row["distractors"], row["order"]) for row in rows} == {
        (100, 2, 2, "date")
    }
    assert len(list((tmp_path / "out").iterdir())) == 12
    assert not corpus.with_suffix(".duckdb").exists()


def test_the_setting_keep_drops_no_document(corpus, monkeypatch):
    monkeypatch.setenv("COREFEED_KEEP", "1d")
    corpus.write_text(corpus.read_text().replace("2026-03-02", "2026-02-20", 3))
    assert json.loads(evaluate(corpus, "--no-recluster", "-f", "json").stdout)[0]["mention_recall"] == 100


def test_the_table_reports_detection_and_names_mistakes(corpus):
    corpus.write_text(corpus.read_text().replace('"event": "quake"', '"event": "another"', 1))
    result = evaluate(corpus, "--raw", "--no-recluster", "--topic", "quake", "--order", "shuffled", "--runs", "2")
    assert "3 documents, detected mentions, shuffled, 2 runs" in result.stdout, result.stderr
    assert "recall 100.0" in result.stdout and "Realis: accuracy" in result.stdout
    assert "Wrong merge (streamed): 2 pairs" in result.stdout and "A strong [earthquake] struck" in result.stdout


def test_a_wrong_topic_lists_the_right_ones(corpus):
    result = evaluate(corpus, "--topic", "flood")
    assert result.returncode == 2 and "merger, quake" in result.stderr
