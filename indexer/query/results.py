"""What a list adds to the rows of its events or stories."""

import pyarrow as pa
import pyarrow.compute as pc

from storage.matching import best_matches
from storage.ranking import Ranking
from storage.session import Session

ARTICLES_SHOWN = 5


def as_found(session: Session, rows: pa.Table, key: str, ranking: Ranking) -> pa.Table:
    """The rows with their counts within the period, `total_articles`, `matches` and `matching_articles`."""
    rows = rows.append_column("total_articles", rows["articles"])
    best = best_matches(session, ranking.matches, rows[key].to_pylist(), ARTICLES_SHOWN)
    for found in (ranking.rows.drop_columns("relevance"), best):
        aligned = found.take(pc.index_in(rows[key], value_set=found["id"].combine_chunks())).drop_columns("id")
        for name in aligned.column_names:
            place = rows.schema.get_field_index(name)
            rows = rows.append_column(name, aligned[name]) if place < 0 else rows.set_column(place, name, aligned[name])
    return rows
