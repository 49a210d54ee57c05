"""Each page's commands, in the page's order, on the index that `make demo` leaves."""

import gzip
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack
from importlib.util import find_spec
from itertools import groupby
from pathlib import Path

import pytest

from indexer import Index
from indexer.model.bundle import DEFAULT_FOLDER
from tests.commands import run_here
from tests.conftest import ROOT, SAMPLE
from tests.feed_site import STORIES, Site, item, rss
from tests.live_service import LiveService, eventually
from tests.manual import PAGES
from tests.news import reports

# As shown, these take minutes or several machines. Here they are parsed, and the file named runs a small case.
RUN_SMALLER_IN = {
    r" --system (?!lemma)| --model baseline": "jobs/research/test_systems.py",
    r"^train ": "jobs/training/test_training.py",
    r" --model rebuilt$": "jobs/evaluation/test_streams.py",
    r"^reproduce ": "jobs/research/test_reproduce.py",
    r"^bench ": "jobs/benchmark/test_bench.py",
    r"^node | --ray ": "indexer/engine/test_local_ray.py",
    r"^serve$": "test_manual_commands.py",  # once, with the service's page
    r"^serve --keep ": "indexer/ingest/test_window.py",
}
OTHERS_PROGRAMS = {"docker", "duckdb", "export", "kubectl", "npx", "pip", "sudo"}
MUST_FIND_SOMETHING = {"events", "show", "sql", "stories"}


def commands_of(text):
    """The words of each command in a page's shell blocks, fenced or indented."""
    blocks = re.findall(r"(?s:```(?:sh|console)\n.*?```)|^ {4}(?:corefeed|make|pip|python) .*", text, re.MULTILINE)
    lines = re.sub(r"```\w*|\\\n|^\$ ", "", "\n".join(blocks), flags=re.MULTILINE).splitlines()
    runs = (run for line in lines for run in groupby(shlex.split(line, comments=True), "&&".__eq__))
    return [list(words) for is_separator, words in runs if not is_separator]


@pytest.fixture(scope="module")
def demo(_sample_file, tmp_path_factory):
    path = shutil.copy(_sample_file, tmp_path_factory.mktemp("demo") / "demo.duckdb")
    with Index(path, workers=0) as index:
        index.recluster()
    return path


@pytest.fixture
def readers_folder(demo, tmp_path, monkeypatch):
    """The files that the examples name."""
    monkeypatch.chdir(tmp_path)
    for name, value in {"DB": tmp_path / "news.duckdb", "WORKERS": 0}.items():
        monkeypatch.setenv(f"COREFEED_{name}", str(value))
    shutil.copy(demo, "news.duckdb")
    links = {"articles.jsonl": SAMPLE, "jobs": ROOT / "jobs", "my-model": DEFAULT_FOLDER, "ours": DEFAULT_FOLDER}
    for name, target in links.items():
        Path(name).symlink_to(target)
    Path("archive.csv").write_text("headline,date\nStorm closes the port,2026-03-02\n")

    quakes = [
        one | {"mentions": [span | {"event": "quake"} for span in one["mentions"]]} for one in reports("quake", 4)
    ]
    corpus = json_lines(quakes)
    for name in ("test.jsonl", "first.jsonl", "en.jsonl", "nl.jsonl"):
        Path(name).write_text(corpus)
    Path("test.jsonl.gz").write_bytes(gzip.compress(corpus.encode()))
    Path("data/news").mkdir(parents=True)
    Path("data/news/quakes.jsonl").write_text(corpus)
    period = {"news": "quakes.jsonl", "from": "2026-03-01", "to": "2026-03-31"}
    Path("summer.jsonl").write_text(json_lines([period, *({"id": one["id"]} | one["mentions"][0] for one in quakes)]))


def json_lines(records):
    return "".join(json.dumps(record, default=str) + "\n" for record in records)


@pytest.mark.parametrize(
    "page", [page for page, text in PAGES.items() if commands_of(text)], ids=lambda page: page.name
)
def test_the_commands_of_a_page_run(page, readers_folder, tmp_path, monkeypatch):
    with Site() as site, ExitStack() as running:
        site["/rss"] = rss(item(*STORIES["fire"]))
        for program, *words in commands_of(PAGES[page].replace("https://example.org", site.url(""))):
            if words == ["serve"] and page.name == "service.md":
                service = running.enter_context(LiveService(tmp_path))
                eventually(lambda live=service: live.value("SELECT count(*) FROM articles WHERE title LIKE '%Lyon'"))
            elif program == "corefeed":
                run_or_parse(words, monkeypatch)
            elif program == "curl":
                line = " ".join(f'"{word}"' for word in words).replace("http://127.0.0.1:8765", service.url)
                path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
                assert json.loads(subprocess.check_output(f"curl {line}", shell=True, env=os.environ | path))[
                    "accepted"
                ]
            else:
                assert_what_it_names_exists(Path(program).name, words)


def run_or_parse(words, monkeypatch):
    words, output = (words[:-2], words[-1]) if ">" in words else (words, None)
    with monkeypatch.context() as patch:
        for pattern, file in RUN_SMALLER_IN.items():
            if re.search(pattern, " ".join(words)):
                assert (ROOT / "tests" / file).exists()
                patch.setattr("typer.core.TyperCommand.invoke", lambda *_: None)
        result = run_here(*words)
    assert result.returncode == 0, (words, result.stderr)
    assert result.stdout or words[0] not in MUST_FIND_SOMETHING, (words, result.stderr)
    if output:
        Path(output).write_text(result.stdout)


def assert_what_it_names_exists(program, words):
    if program == "make":
        assert subprocess.run(["make", "--dry-run", *words], cwd=ROOT, capture_output=True).returncode == 0
    elif program == "python":
        assert words[0] == "-m" and find_spec(words[1])
    else:
        assert program in {"pytest", *OTHERS_PROGRAMS}
        assert all((ROOT / word).exists() for word in words if word.startswith(("deploy/", "jobs/", "tests/")))
