import json
import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

from indexer import Index
from indexer.engine import worker
from indexer.model import runtime
from indexer.model.bundle import DEFAULT_FOLDER
from jobs.cli.startup import collect_less_garbage
from tests.commands import run_here

ROOT = Path(__file__).parents[1]
SAMPLE = ROOT / "jobs/sample/articles.jsonl"
known_fault = pytest.mark.xfail(reason="the default model gets this wrong: see its card")


def pytest_configure():
    collect_less_garbage()


def missing(what):
    """Skip the test, except in CI, where that would pass for success."""
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(what)


@pytest.fixture(autouse=True)
def _no_settings_from_outside(monkeypatch):
    for name in list(os.environ):
        if name.startswith("COREFEED_"):
            monkeypatch.delenv(name)


@pytest.fixture(scope="session", autouse=True)
def _one_runtime_for_each_network():
    """Loading and freeing the tokenizer takes over a second, which is more than most tests need for all else."""
    loaded = {}

    def load_once(shape, weights, device):
        if device != "cpu":
            return runtime.load_runtime(shape, weights, device)
        if (folder := runtime.exported(shape, weights)) not in loaded:
            loaded[folder] = runtime.load_runtime(shape, weights, device)
        return loaded[folder]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(worker, "load_runtime", load_once)
        yield


@pytest.fixture(scope="session")
def shared():
    """The folder of corpora and real news that lies beside the checkout."""
    folder = ROOT.parent / "shared"
    if not folder.exists():
        missing(f"{folder} is absent")
    return folder


@pytest.fixture(scope="session")
def sample_articles():
    return [json.loads(line) for line in SAMPLE.read_text(encoding="utf-8").splitlines()]


@pytest.fixture(scope="session")
def _sample_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("sample") / "sample.duckdb"
    with Index(path, workers=0) as index:
        index.ingest(SAMPLE)
    return path


@pytest.fixture
def sample_db(_sample_file, tmp_path):
    """The path of a fresh copy of the indexed sample, not reclustered."""
    return Path(shutil.copy(_sample_file, tmp_path / "sample.duckdb"))


@pytest.fixture
def sample_index(sample_db):
    with Index(sample_db, workers=0) as index:
        yield index


@pytest.fixture(scope="session")
def _empty_file(tmp_path_factory):
    """Making an index and storing its model takes longer than most tests use it."""
    with Index(tmp_path_factory.mktemp("empty") / "empty.duckdb", workers=0, model=DEFAULT_FOLDER) as index:
        index.add_records([], job=None)
    return index.path


@pytest.fixture
def empty_db(_empty_file, tmp_path):
    """The path of an index without articles."""
    return Path(shutil.copy(_empty_file, tmp_path / "news.duckdb"))


@pytest.fixture
def index(empty_db):
    with Index(empty_db, workers=0) as index:
        yield index


@pytest.fixture
def corefeed_here(tmp_path):
    """`corefeed` in this process, for tests that are not about the process."""
    return partial(run_here, cwd=tmp_path)


@pytest.fixture
def corefeed(tmp_path):
    """Runs the installed command in a folder of its own."""

    def run(*arguments, **options):
        command = [Path(sys.executable).with_name("corefeed"), *map(str, arguments)]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300, **options)

    return run
