"""What people who work in pandas, NumPy and Arrow hand to an Index."""

from datetime import datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from indexer import Index
from indexer.errors import QueryError, UsageError
from indexer.reading import read_objects

COLUMNS = {"title": ["Storm hits", "Bank fails"], "year": [1, 2]}


@pytest.mark.parametrize(
    ("objects", "count"),
    [
        (COLUMNS, 2),
        ({name: np.array(values) for name, values in COLUMNS.items()}, 2),
        (pd.DataFrame(COLUMNS).iloc[0], 1),
        (pd.Series(pd.DataFrame(COLUMNS).to_dict("records")), 2),
        ({"title": "Storm hits", "text": ["One paragraph.", "Another."]}, 1),
    ],
)
def test_columns_and_rows_give_an_article_each(objects, count):
    assert [article.title for article in read_objects(objects)] == COLUMNS["title"][:count]


def test_values_from_an_earlier_result_serve_as_parameters(index):
    given = [np.int64(3), pa.scalar(3), np.array([3]), pd.Series([3]), pa.chunked_array([[3]]), [np.int32(3)]]
    given.append(np.datetime64("2026-03-02T08:15", "ns"))
    [row] = index.sql("SELECT ?, ?, ?, ?, ?, ?, ?", given).to_pylist()
    assert list(row.values()) == [3, 3, [3], [3], [3], [3], datetime.fromisoformat("2026-03-02T08:15")]
    assert index.sql("SELECT ? + ? AS n", np.array([1, 2])) == index.sql("SELECT $n AS n", {"n": np.int64(3)})
    for single in (3, "abc"):
        with pytest.raises(QueryError, match="brackets"):
            index.sql("SELECT ?", single)


def test_paths_may_come_in_a_list(index, tmp_path):
    (tmp_path / "a.jsonl").write_text('{"title": "Storm hits", "published": "some day"}')
    assert index.ingest(tmp_path.glob("*.jsonl")).rejected == 1


def test_options_that_would_be_ignored_are_refused(index):
    for wrong in (lambda: Index(":memory:"), lambda: index.recluster(budget=5)):
        with pytest.raises(UsageError):
            wrong()
