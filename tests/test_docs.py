import re
import shlex
import tomllib
from dataclasses import fields
from itertools import takewhile

import pytest

from jobs.cli import main
from jobs.cli.commands import COMMANDS
from jobs.service.settings import ServiceSettings
from jobs.settings import IndexSettings, load_section
from tests.conftest import ROOT
from tests.rows import column

PAGES = {path: path.read_text(encoding="utf-8") for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
MANUAL = "\n".join(PAGES.values())


def examples(page, language):
    found = re.findall(rf"```{language}\n(.*?)```", PAGES[ROOT / page], re.DOTALL)
    assert found
    return found


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    links = {page: re.findall(r"\]\((?!https?:|#)([^)#]+)", text) for page, text in PAGES.items()}
    assert [(page.name, link) for page in PAGES for link in links[page] if not (page.parent / link).exists()] == []
    assert set(PAGES) - {ROOT / link for link in links[ROOT / "README.md"]} == {ROOT / "README.md"}


def test_every_command_setting_and_view_is_documented(index):
    assert [name for name in COMMANDS if not re.search(rf"(corefeed |`){name}\b", MANUAL)] == []
    names = [setting.name for setting in fields(IndexSettings)] + column(index, "SHOW TABLES")
    assert [name for name in names if f"`{name}`" not in MANUAL] == []


def test_the_sql_examples_give_rows(sample_index):
    assert all(len(sample_index.sql(query)) for query in examples("docs/sql.md", "sql"))


@pytest.mark.parametrize("page", ["README.md", "docs/usage.md"])
def test_the_python_examples_run(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for example in examples(page, "python"):
        exec(example, {})
    assert capsys.readouterr().out.strip() not in ("", "[]")


def test_every_command_line_in_the_manual_parses(monkeypatch, capsys):
    """Up to the point at which the command would run."""
    lines = re.findall(r"^(?: {4}|\$ )?corefeed ([a-z]+(?: .*)?)$", "\n".join(shell_blocks()), re.MULTILINE)
    assert len(lines) > 40
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.setattr("typer.core.TyperCommand.invoke", lambda *_: None)
    for line in lines:
        with pytest.raises(SystemExit) as stop:
            main(list(takewhile(lambda word: word not in (">", "&&", "|"), shlex.split(line, comments=True))))
        assert stop.value.code == 0, (line, capsys.readouterr().err)


def shell_blocks():
    return re.findall(r"```(?:sh|console)\n(.*?)```", MANUAL, re.DOTALL) + re.findall(r"^ {4}corefeed .*", MANUAL, re.M)


def test_the_settings_examples_load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for page, name, section in [("usage", "index", IndexSettings), ("service", "service", ServiceSettings)]:
        [example] = examples(f"docs/{page}.md", "toml")
        (tmp_path / "corefeed.toml").write_text(example)
        assert load_section(name, section) != section()


def test_the_release_has_one_version():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["version"]
    deployed = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob("deploy/**/*") if path.is_file())
    assert set(re.findall(r"corefeed:(\S*?)-?(?:cpu|cuda)\b", deployed)) == {version}
    assert re.findall(r"^## (\d\S+)", (ROOT / "CHANGELOG.md").read_text(encoding="utf-8"), re.MULTILINE)[0] == version
