import getpass
import json
import re

import pytest

from jobs.cli import main
from tests.conftest import ROOT
from tests.news import event_of, mention_of, report, reports, story_of

COOKBOOK = re.findall(r"## (.*?)\n.*?```sql\n(.*?)```", (ROOT / "docs/cookbook.md").read_text("utf-8"), re.DOTALL)


@pytest.fixture
def run(index, capsys, monkeypatch):
    monkeypatch.setenv("COREFEED_DB", str(index.path))
    monkeypatch.setattr("signal.signal", lambda *_: None)

    def command(*arguments, status=0):
        with pytest.raises(SystemExit) as stop:
            main(list(map(str, arguments)))
        printed = capsys.readouterr()
        assert (stop.value.code or 0) == status, printed.err
        return printed.err if status else printed.out

    return command


def test_reading_commands(index, run):
    assert run("stories") == run("trending") == ""
    index.add(reports("quake", 3) + [report("strike", 4, title="\x1b[2J Trams")])
    event, story = event_of(index, "quake0"), story_of(index, "quake0")
    assert [row["story_id"] for row in json.loads(run("stories", "--format", "json"))] == [story]
    assert "Valdora" in run("trending") and "\x1b" not in run("stories", "tram", "OR", "bus")
    assert "Outlet C" in run("show", f"story:{story}") == run("show", "--story", story)
    assert re.search(rf"First: +Outlet A.*\b{mention_of(index, 'quake2')} +A strong", run("show", event), re.DOTALL)
    assert "Not reported by 1 outlet: Outlet E" in run("coverage", event)
    assert "Outlet E,false" in run("coverage", event, "--format", "csv")
    assert "Valdora" in run("match", report("quake", 4)["text"], "--published", "2026-03-02")
    assert re.search(r"↳ article:2 · 2026-03-02 09:00 · Outlet B\s*$", run("stories", "--source", "outlet b"))
    assert "no outlet called 'Otlet'" in run("events", "--source", "Otlet", status=2)
    assert "ends before it begins" in run("events", "--since", "2026-03-05", "--until", "2026-03-01", status=2)
    assert run("events", "--until", "2026-03-01") == "" != run("events", "--until", "2026-03-01", "--timezone", "-10")
    assert "no story 99" in run("show", "story:99", status=1)


def test_sql_writes_csv_for_a_spreadsheet(run, tmp_path):
    run("sql", "SELECT 'Inés, \"x\"' AS name, '=1+1' AS formula", "--output", tmp_path / "rows.CSV")
    assert (tmp_path / "rows.CSV").read_bytes() == b'\xef\xbb\xbfname,formula\n"In\xc3\xa9s, ""x""",\'=1+1\n'
    assert ".parquet or .csv" in run("sql", "SELECT 1", "--output", tmp_path / "rows.xlsx", status=2)


def test_correcting_commands(index, run):
    index.add(reports("quake", 3))
    one, two = mention_of(index, "quake0"), mention_of(index, "quake1")
    assert re.search(r"Both are in event.*\[struck\].*\[struck\].*For:.*rule.*event", run("why", one, two), re.DOTALL)
    split = json.loads(run("split", two, "--note", "an aftershock", "--format", "json"))[0]
    assert "an aftershock" in run("why", one, two) and "an aftershock" in run("corrections")
    assert "contradicts correction 1" in run("merge", split["event_id"], split["other_event_id"], status=1)
    assert len(run("corrections", "export").splitlines()) == 3
    run("corrections", "undo", 1)
    assert "merged" in run("history", split["other_event_id"])
    index.add(reports("bank", 1))
    assert "Moved 1 mention" in run("move", two, "--to", index.article("bank0")["main_event_id"])


def test_commands_that_correct_stories(index, run):
    index.add([*reports("quake", 2), report("bank", 0)])
    assert run("move-articles", "quake1") == "Moved 1 article from story 1 to story 3.\n"
    assert run("merge-stories", 3, 2) == "Story 3 is now part of story 2.\n"
    run("corrections", "undo", 2)
    assert re.search(r"merge_stories.*story 3 +story 2.*move_articles.*story 1 +story 3", run("corrections"), re.DOTALL)
    assert index.corrections()["undone_by"].to_pylist() == [getpass.getuser(), None]


def test_watch_commands(index, run):
    assert run("watch", "valdora") == "Watch 1: valdora\n"
    assert json.loads(run("watch", "add", "--place", "Kestrelby", "-f", "json"))[0]["secret"] is None
    index.add(reports("quake", 2))
    assert "Valdora" in run("watch", "alerts", 1) and "<entry>" in run("watch", "atom", 1)
    run("watch", "send")
    run("watch", "remove", 1)
    assert "Kestrelby" in run("watch", "list") and "valdora" not in run("watch", "list")
    assert "say what to watch" in run("watch", "add", status=2)


def test_every_cookbook_question_has_an_answer_on_the_sample(sample_index):
    assert len(COOKBOOK) >= 10
    top = sample_index.events(all_time=True)["event_id"][0].as_py()
    sample_index.split(sample_index.event(top)["mention_list"][-1]["mention_id"])
    for question, query in COOKBOOK:
        rows = sample_index.sql(query)
        assert len(rows), question
        assert all(column.null_count < len(rows) for column in rows.columns), question
