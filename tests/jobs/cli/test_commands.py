import json
import signal

import pyarrow.parquet as pq
import pytest

from jobs.cli import main
from jobs.cli.commands import COMMANDS


@pytest.fixture
def run(capsys, monkeypatch, sample_db):
    """The command, in this process, on the sample."""
    monkeypatch.chdir(sample_db.parent)
    monkeypatch.setenv("COREFEED_DB", str(sample_db))
    on_terminate = signal.getsignal(signal.SIGTERM)

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(list(map(str, arguments)))
        return stop.value.code, *capsys.readouterr()

    yield run
    signal.signal(signal.SIGTERM, on_terminate)


def test_ingest_from_a_folder_with_modules_of_the_same_names(corefeed, tmp_path):
    for name in ("storage", "jobs", "indexer"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('the wrong module')")
    lines = '{"title": "Quake hits Chile"}\nnot json\n{"text": "Rescuers searched the rubble."}\n'
    result = corefeed("ingest", "-", input=lines)
    assert (result.returncode, result.stdout) == (3, ""), result.stderr
    assert "Added 2 articles" in result.stderr and "1 rejected" in result.stderr
    assert corefeed("sql", "SELECT position FROM rejects", "--format", "csv").stdout == "position\n2\n"


def test_every_command_has_help(run):
    for name in COMMANDS:
        status, out, _ = run(name, "--help")
        assert status == 0 and f"corefeed {name}" in out and name in run("--help")[1]


@pytest.mark.parametrize(
    ("arguments", "status", "named"),
    [
        (["evnts"], 2, "events"),
        (["events", "--format", "xml"], 2, "xml"),
        (["events", "--since", "soon"], 2, "soon"),
        (["events", "--db", "absent.duckdb"], 1, "no index"),
        (["--db", "absent.duckdb", "status"], 1, "no index"),
        (["ingest", "absent.jsonl", "--db", "absent.duckdb"], 1, "absent.jsonl"),
        (["sql", "SELECT nope FROM events"], 1, "nope"),
        (["sql", "DROP VIEW events"], 1, "read-only"),
        (["sql", "SELECT 1", "--output", "sample.duckdb"], 2, "Parquet"),
        (["show", "999999"], 1, "no event"),
        (["forget"], 2, "which articles"),
        (["backup", "nowhere/copy.duckdb"], 2, "nowhere"),
    ],
)
def test_failures_take_one_line(run, tmp_path, arguments, status, named):
    found, out, err = run(*arguments)
    assert (found, out, err.count("\n")) == (status, "", 1) and named in err
    assert [path.name for path in tmp_path.iterdir()] == ["sample.duckdb"]


def test_reading_commands(run, sample_articles):
    top = json.loads(run("events", "--format", "json")[1])[0]
    assert top["title"] in run("events")[1]
    shown = run("show", top["event_id"])[1]
    assert shown.startswith(top["title"]) and shown.count("\n  ") == top["mentions"]
    assert sample_articles[0]["text"] in run("show", sample_articles[0]["url"])[1]
    assert run("sql", "FROM events", "--output", "events.parquet")[0] == 0
    assert len(pq.read_table("events.parquet")) == json.loads(run("status", "--format", "jsonl")[1])["events"]


def test_upkeep_commands(run, sample_articles):
    for arguments in (
        ["outlets", "alias", "Harbour Herald", "Northsea Wire"],
        ["forget", "sample-001"],
        ["recluster", "--no-graph"],
        ["backup", "copy.duckdb"],
        ["export", "out"],
        ["check", "--db", "copy.duckdb"],
    ):
        assert run(*arguments)[0] == 0
    outlets = {row["outlet"]: row for row in json.loads(run("outlets", "--format", "json")[1])}
    assert "Northsea Wire" in outlets["Harbour Herald"]["aliases"]
    assert len(pq.read_table("out/articles.parquet")) == len(sample_articles) - 1
    assert run("outlets", "unalias", "Northsea Wire")[0] == 0
    listed = json.loads(run("forget", "--source", "Northsea Wire", "--dry-run", "--format", "json")[1])
    assert {row["source"] for row in listed} == {"Northsea Wire"}


def test_a_dry_run_shows_the_mapping_and_stores_nothing(run, tmp_path):
    (tmp_path / "in.csv").write_text("Kop,Wanneer\nVeerboot zinkt,03/04/2026\n")
    options = "--map title=Kop --map published=Wanneer --date-order dmy --dry-run --db new.duckdb --format json"
    [row] = json.loads(run("ingest", "in.csv", *options.split())[1])
    assert (row["title"], row["published"][:10]) == ("Veerboot zinkt", "2026-04-03")
    assert not (tmp_path / "new.duckdb").exists()


def test_sql_output_replaces_nothing_but_parquet(corefeed_here, index):
    for name in (f"{index.path}.wal", "archive.jsonl.gz", "missing/rows.parquet"):
        assert corefeed_here("sql", "SELECT 1", "--db", index.path, "--output", name).returncode == 2
