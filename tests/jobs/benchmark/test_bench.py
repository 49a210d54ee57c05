import json

import pytest


def test_bench_reports_the_chosen_parts_and_leaves_nothing(corefeed, tmp_path):
    parts = "recall,speed,stages,sizing"
    result = corefeed(
        "bench", "--parts", parts, "--articles", 9, "--mentions", 500, "--baseline-share", 0.5, "-f", "json"
    )
    assert result.returncode == 0, result.stderr
    rows = json.loads(result.stdout)
    assert list(dict.fromkeys(row["part"] for row in rows)) == ["speed", "stages", "sizing", "recall"]
    assert all(row["value"] >= 0 for row in rows)
    values = {row["measure"]: row["value"] for row in rows}
    assert values["articles"] == 9
    ratio = values["stock baseline, from 50% of its batches"] / values["whole ingest, start-up included"]
    assert values["whole ingest against the stock baseline"] == pytest.approx(ratio, rel=0.02)
    assert values["encoder"] > 0
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [(["--parts", "sped"], 2, "no part 'sped'"), (["absent.jsonl"], 1, "absent.jsonl"), (["one.jsonl"], 1, "too few")],
)
def test_wrong_input_gets_one_line(corefeed_here, tmp_path, arguments, status, cause):
    (tmp_path / "one.jsonl").write_text('{"title": "Storm closes the port"}')
    result = corefeed_here("bench", *arguments)
    assert (result.returncode, result.stderr.count("\n")) == (status, 1)
    assert cause in result.stderr
