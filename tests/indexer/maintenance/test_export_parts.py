"""Exports of what changed."""

import json
import random
import shutil
import subprocess
import sys
from pathlib import Path

import duckdb
import pyarrow.parquet as pq
import pytest

from indexer import Index
from indexer.errors import CorefeedError
from jobs.cli import main
from tests.busy import Users, in_any_order
from tests.news import report, reports


def load_parts(warehouse, folder):
    """As the manual says. A part that was loaded is deleted."""
    for part in sorted(folder.glob("[0-9]*")):
        for deleted in part.glob("*.deleted.parquet"):
            view, [key] = deleted.name.split(".")[0], pq.read_schema(deleted).names
            rows = part / f"{view}.parquet"
            warehouse.execute(
                f"""
                CREATE TABLE IF NOT EXISTS {view} AS FROM '{rows}' LIMIT 0;
                DELETE FROM {view} WHERE {key} IN (SELECT {key} FROM '{rows}' UNION ALL FROM '{deleted}');
                INSERT INTO {view} FROM '{rows}'
                """
            )
        shutil.rmtree(part)


def assert_same_as_a_full_export(warehouse, index, folder):
    for view in index.export(folder):
        # Each export is a run itself.
        condition = "job != 'export'" if view == "runs" else "true"
        loaded, whole = (
            in_any_order(warehouse.sql(f"FROM {source} WHERE {condition}").to_arrow_table())
            for source in (view, f"'{folder / view}.parquet'")
        )
        assert loaded == whole, view


@pytest.mark.parametrize(("seed", "keep"), [(0, None), (1, "10d")])
def test_applying_the_parts_equals_a_full_export(empty_db, tmp_path, seed, keep):
    chance, warehouse, parts = random.Random(seed), duckdb.connect(), tmp_path / "parts"
    with Index(empty_db, workers=0, keep=keep) as index:
        users = Users(index, chance, hours=30)
        users.add(8)
        index.export_changes(parts)
        for _ in users.act(len(users.steps)):
            if chance.random() < 0.4:
                index.export_changes(parts)
                if chance.random() < 0.5:
                    load_parts(warehouse, parts)
                    assert_same_as_a_full_export(warehouse, index, tmp_path / "full")
        index.export_changes(parts)
        load_parts(warehouse, parts)
        assert_same_as_a_full_export(warehouse, index, tmp_path / "full")


def test_a_part_has_only_what_changed(sample_index, tmp_path, capsys):
    first = sample_index.export_changes(tmp_path / "parts")
    assert first["part"].name == "00000001" and first["views"]["articles"] == {"rows": 60, "deleted": 0}
    assert list(sample_index.export_changes(tmp_path / "parts")["views"]) == ["runs"]
    sample_index.forget(60, scrub=False)
    sample_index.add([report("bank", 0)])
    with pytest.raises(SystemExit):
        main(["export", str(tmp_path / "parts"), "--incremental", "--db", str(sample_index.path), "-f", "json"])
    printed = {Path(row.pop("file")): row for row in json.loads(capsys.readouterr().out)}
    assert printed[tmp_path / "parts/00000003/articles.parquet"] == {"rows": 1, "deleted": 1}
    assert pq.read_table(tmp_path / "parts/00000003/articles.deleted.parquet").to_pylist() == [{"article_id": 60}]


def test_parts_whose_state_is_lost_are_never_overwritten(index, tmp_path):
    index.export_changes(tmp_path)
    shutil.rmtree(tmp_path / ".state")
    with pytest.raises(CorefeedError, match="00000001 is not a part"):
        index.export_changes(tmp_path)


KILLED = """
import os, sys
from pathlib import Path
from indexer import Index
from storage import export_parts
step = {0}
{0} = lambda *arguments: (step(*arguments), os._exit(9))
Index(sys.argv[1]).export_changes(sys.argv[2])
"""


@pytest.mark.parametrize("after", ["export_parts._export_view", "Path.rename"])
def test_a_kill_in_mid_export_loses_no_change(index, tmp_path, after):
    warehouse, parts = duckdb.connect(), tmp_path / "parts"
    index.export_changes(parts)
    index.add(reports("quake", 2))
    index.close()
    assert subprocess.run([sys.executable, "-c", KILLED.format(after), index.path, parts]).returncode == 9
    assert [part.name for part in parts.glob("[0-9]*")] == ["00000001"]
    with Index(index.path) as reopened:
        reopened.forget("quake0", scrub=False)
        reopened.export_changes(parts)
        load_parts(warehouse, parts)
        assert_same_as_a_full_export(warehouse, reopened, tmp_path / "full")
    assert len(list((parts / ".state").iterdir())) == 1
