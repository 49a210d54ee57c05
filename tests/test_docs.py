import re
import tomllib
from dataclasses import fields

import duckdb
import pytest

from jobs.cli.commands import COMMANDS
from jobs.service.settings import ServiceSettings
from jobs.settings import IndexSettings, load_section
from tests.conftest import ROOT
from tests.manual import PAGES, examples
from tests.news import reports
from tests.rows import column

MANUAL = "\n".join(PAGES.values())


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    links = {page: re.findall(r"\]\((?!https?:|#)([^)#]+)", text) for page, text in PAGES.items()}
    assert [(page.name, link) for page in PAGES for link in links[page] if not (page.parent / link).exists()] == []
    assert set(PAGES) - {ROOT / link for link in links[ROOT / "README.md"]} == {ROOT / "README.md"}


def test_links_to_a_heading_find_it():
    def headings(page):
        titles = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}

    links = [(page, *link) for page, text in PAGES.items() for link in re.findall(r"\]\(([^):#]*)#(.*?)\)", text)]
    assert [link for link in links if link[2] not in headings(link[0].parent / (link[1] or link[0].name))] == []


def test_the_manual_names_only_what_comes_with_the_project():
    assert "../shared" not in MANUAL
    soaks = {path.stem for path in ROOT.glob("tests/soak/*.py")}
    assert set(re.findall(r"make soak-([a-z_]+)", MANUAL)) <= soaks


def test_every_command_setting_and_view_is_documented(index):
    assert [name for name in COMMANDS if not re.search(rf"(corefeed |`){name}\b", MANUAL)] == []
    names = [setting.name for setting in fields(IndexSettings)] + column(index, "SHOW TABLES")
    assert [name for name in names if f"`{name}`" not in MANUAL] == []


def test_the_sql_examples_give_rows(sample_index):
    assert all(len(sample_index.sql(query)) for query in examples("docs/sql.md", "sql"))


def test_the_example_of_an_incremental_export_brings_a_table_up_to_date(index, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for story in ("quake", "bank"):
        index.add(reports(story, 1))
        index.export_changes("parts")
    warehouse = duckdb.connect()
    warehouse.execute("CREATE TABLE events AS FROM 'parts/00000001/events.parquet'")
    warehouse.execute(*examples("docs/retention.md", "sql"))
    assert warehouse.sql("SELECT event_id FROM events ORDER BY 1").fetchall() == [(1,), (2,)]


@pytest.mark.parametrize("page", ["README.md", "docs/usage.md"])
def test_the_python_examples_run(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for example in examples(page, "python"):
        exec(example, {})
    assert capsys.readouterr().out.strip() not in ("", "[]")


def test_the_settings_examples_load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for page, name in {"usage": "index", "retention": "index", "service": "service"}.items():
        section = {"index": IndexSettings, "service": ServiceSettings}[name]
        [example] = examples(f"docs/{page}.md", "toml")
        (tmp_path / "corefeed.toml").write_text(example)
        assert load_section(name, section) != section()


def test_the_release_has_one_version():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["version"]
    deployed = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob("deploy/**/*") if path.is_file())
    assert set(re.findall(r"corefeed:(\S*?)-?(?:cpu|cuda)\b", deployed)) == {version}
    assert re.findall(r"^## (\d\S+)", (ROOT / "CHANGELOG.md").read_text(encoding="utf-8"), re.MULTILINE)[0] == version
