import gzip
import json
from dataclasses import asdict

import pytest

from jobs.training.story_markup import read_stories

# Small, so that a test that loads it stays quick.
ENCODER = "cross-encoder/ms-marco-MiniLM-L6-v2"


@pytest.fixture(scope="session")
def encoder():
    return ENCODER


@pytest.fixture(scope="session")
def story_groups():
    """Bundled stories as corpus records: per language, a list of stories with chains across their articles."""
    groups = {"en": {}, "nl": {}}
    for document in read_stories():
        if document.lang in groups:
            record = {"id": document.id, "lang": document.lang, "text": document.text, "topic": document.story}
            mentions = [asdict(mention) | mention.labels for mention in document.mentions]
            groups[document.lang].setdefault(document.story, []).append(record | {"mentions": mentions})
    return {lang: [story for story in stories.values() if len(story) > 1] for lang, stories in groups.items()}


@pytest.fixture(scope="session")
def write_corpus():
    def write(path, stories, **fields):
        path.parent.mkdir(parents=True, exist_ok=True)
        with gzip.open(path, "at", encoding="utf-8") as file:
            file.writelines(json.dumps(record | fields) + "\n" for story in stories for record in story)
        return path

    return write


@pytest.fixture(scope="session")
def corpus(tmp_path_factory, story_groups, write_corpus):
    return write_corpus(tmp_path_factory.mktemp("corpus") / "stories.jsonl.gz", story_groups["en"][:4])


@pytest.fixture
def command(capsys):
    """Run a command in this process, where torch is loaded already, and give the rows that it prints."""
    import typer

    def run(function, *arguments):
        app = typer.Typer()
        app.command()(function)
        capsys.readouterr()
        typer.main.get_command(app).main([*map(str, arguments), "--format", "json"], standalone_mode=False)
        return json.loads(capsys.readouterr().out)

    return run
