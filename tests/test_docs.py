import re
from dataclasses import fields

import pytest

from jobs.cli.app import commands
from jobs.settings import IndexSettings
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
    assert [name for name in commands() if not re.search(rf"(corefeed |`){name}\b", MANUAL)] == []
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
