"""An event that goes on for months is counted in full, but only its first and latest articles give it a card."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from storage.session import Session

LARGE_MENTIONS = 3_000
TELLING_ARTICLES = 200  # at each end


def large_among(session: Session, event_ids: np.ndarray) -> np.ndarray:
    """By their last summaries."""
    large = session.column(f"SELECT event_id FROM _store.events WHERE mentions > {LARGE_MENTIONS}")
    return np.intersect1d(large, event_ids)


def counted(session: Session, event_ids: np.ndarray) -> tuple[pa.Table, pa.Table]:
    """The counts and times of those that have mentions, in order, and `event_id, article_id` of their two ends."""
    rows = session.table(
        f"""
        WITH told AS MATERIALIZED (
            SELECT event_id AS id, article_id, mentions, leads, outlet_id, dated, ingested,
                   coalesce(duplicate_of, article_id) AS report, _store.report_time(dated, published_precision) AS time
            FROM (SELECT event_id, article_id, count(*) AS mentions, bool_or(leads) AS leads FROM _store.mentions
                  WHERE event_id IN (FROM large) GROUP BY ALL)
            JOIN _store.articles USING (article_id)
        )
        SELECT id AS event_id, * EXCLUDE (id) FROM _store.counts_of('told') JOIN (
            SELECT id, min(dated) AS first_seen, max(dated) AS last_seen, max(ingested) AS last_ingested,
                   min_by(article_id, time::HUGEINT * (1::BIGINT << 40) + article_id, {TELLING_ARTICLES})
                   || max(article_id, {TELLING_ARTICLES}) AS ends
            FROM told GROUP BY id
        ) USING (id) ORDER BY id
        """,
        large=event_ids,
    )
    ends = rows["ends"].combine_chunks()
    pairs = pa.table({"event_id": rows["event_id"].take(pc.list_parent_indices(ends)), "article_id": ends.flatten()})
    return rows.drop_columns("ends"), pairs
