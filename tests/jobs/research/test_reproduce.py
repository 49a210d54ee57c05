"""Every experiment at the quick size, on bundled stories laid out like the public corpora."""

import csv

import pytest

from indexer.errors import CorefeedError, UsageError
from jobs.cli.reproduce import reproduce
from jobs.research.experiments import EXPERIMENTS, study


@pytest.fixture
def data(tmp_path, story_groups, write_corpus):
    folder, english, dutch = tmp_path / "data", story_groups["en"], story_groups["nl"]
    for number, split in enumerate(("train", "dev", "test")):
        write_corpus(folder / f"corpora/ecbplus/{split}.jsonl.gz", [english[number][:2], english[number + 3][:2]])
    for number, topic in enumerate(("apple", "airbus")):
        write_corpus(folder / "corpora/meantime/nl.jsonl.gz", [dutch[number][:3]], topic=topic)
    write_corpus(folder / "news/wikinews.jsonl.gz", english[:1], mentions=None)
    return folder


def test_all_experiments_run_and_resume_after_an_interruption(command, data, tmp_path, monkeypatch):
    out = tmp_path / "out"
    arguments = (reproduce, "all", "--quick", "--data", data, "--out", out, "--device", "cpu")
    trained, train_on = [], study.train_on

    def interrupted_once(system, documents, recipe, folder):
        if len(trained) == 2:
            trained.append("interruption")
            raise InterruptedError
        trained.append(folder)
        return train_on(system, documents, recipe, folder)

    monkeypatch.setattr(study, "train_on", interrupted_once)
    with pytest.raises(InterruptedError):
        command(*arguments)
    rows = command(*arguments)
    assert len(set(trained)) == len(trained)

    for name in EXPERIMENTS:
        with (out / f"{name}.csv").open(encoding="utf-8") as file:
            assert len(list(csv.DictReader(file))) == sum(row["experiment"] == name for row in rows) > 0
        assert "quick size" in (out / f"{name}.md").read_text("utf-8")
    assert {path.stem for path in out.glob("*.png")} == {"threshold", "false-links", "true-links", "similarity"}
    assert sum(row["experiment"] == "pipelines" for row in rows) == 6
    assert {row["link precision"] for row in rows if row["experiment"] == "true-links"} <= {100.0, None}

    saved = {path: path.stat().st_mtime_ns for path in (out / "work").iterdir()}
    assert command(*arguments) == rows
    assert {path: path.stat().st_mtime_ns for path in (out / "work").iterdir()} == saved


def test_wrong_requests_are_named(command, tmp_path):
    with pytest.raises(UsageError, match="pipelines"):
        command(reproduce, "table9", "--data", tmp_path, "--out", tmp_path)
    with pytest.raises(CorefeedError, match="corpora"):
        command(reproduce, "graph", "--data", tmp_path, "--out", tmp_path)
