import csv
import io
import json

import duckdb
import pytest

from jobs.cli.output import print_rows

NASTY = '=cmd() \x1b[2J\x9b\u202e "quoted",\nline\rtwo [red]'


@pytest.fixture
def printed(capsys):
    def printed(rows, format):
        print_rows(rows, format)
        return capsys.readouterr().out

    return printed


def test_text_stays_text(printed):
    rows = [{"title": NASTY, "change": -3}]
    assert json.loads(printed(rows, "json")) == rows == [json.loads(printed(rows, "jsonl"))]
    assert list(csv.reader(io.StringIO(printed(rows, "csv"), newline=""))) == [["title", "change"], [f"'{NASTY}", "-3"]]
    for format in ("table", "json"):
        assert not set(printed(rows, format)) & set("\x1b\x9b\u202e\r")
    assert len(printed(rows, "table").splitlines()) == 3 and "[red]" in printed(rows, "table")


def test_every_sql_type_prints(printed):
    query = """SELECT 0.9::FLOAT a, 'nan'::DOUBLE b, 2::HUGEINT c, DATE '2026-03-02' d, [1, 2] e, {'x': 1.5} f,
               INTERVAL 90 SECOND g, 'a'::BLOB h, 1 AS i, 2 AS j"""
    table = duckdb.sql(query).to_arrow_table().rename_columns(list("abcdefghii"))
    expected = [0.9, None, 2, "2026-03-02", [1, 2], {"x": 1.5}, "P0M0DT90S", "61", 1, 2]
    assert list(json.loads(printed(table, "json"))[0].values()) == expected
    assert all("2026-03-02" in printed(table, format) for format in ("table", "csv"))
    assert printed(table.slice(0, 0), "json") == "[]\n" and printed(table.slice(0, 0), "csv") == "a,b,c,d,e,f,g,h,i,i\n"
