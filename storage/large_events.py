"""An event that goes on for months keeps exact counts without being read in full for each batch.

Only its first and latest articles give it a card. New articles are added to its counts, and it is read again only when
it has grown by a step or has changed in another way.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from storage.mentions import ordered_mentions
from storage.session import Ids, Session, Transaction

LARGE_MENTIONS = 3_000
TELLING_ARTICLES = 200  # at each end
STEP = 1.02

# Each report that has a new article, with what those add to an event. A report speaks for its first outlet.
_GAINS = """
WITH reporting AS MATERIALIZED (
    SELECT article_id, outlet_id, dated, ingested, coalesce(duplicate_of, article_id) AS report,
           article_id > {known} AS is_new
    FROM _store.articles
    WHERE report IN (SELECT coalesce(duplicate_of, article_id) FROM _store.articles WHERE article_id > {known})
)
SELECT event_id, count(*) FILTER (is_new) AS mentions, count(DISTINCT article_id) FILTER (is_new) AS articles,
       count(DISTINCT article_id) FILTER (is_new AND leads) AS lead_articles, bool_and(is_new)::INT AS reports,
       arg_min(outlet_id, article_id) AS voice, min(dated) FILTER (is_new) AS first_seen, max(dated) AS last_seen,
       max(ingested) AS last_ingested
FROM (SELECT event_id, article_id, leads FROM _store.mentions
      WHERE article_id IN (SELECT article_id FROM reporting) OFFSET 0)
JOIN reporting USING (article_id) WHERE event_id IN (SELECT event_id FROM large) GROUP BY event_id, report
"""


def large_among(session: Session, event_ids: np.ndarray) -> np.ndarray:
    """By their last summaries."""
    large = session.column(f"SELECT event_id FROM _store.events WHERE mentions > {LARGE_MENTIONS}")
    return np.intersect1d(large, event_ids)


def add_to_counts(transaction: Transaction, event_ids: np.ndarray, known_articles: int) -> np.ndarray:
    """These events have only gained articles after `known_articles`. Returns those whose rows now need nothing more."""
    large = transaction.table(f"FROM _store.events WHERE mentions > {LARGE_MENTIONS} AND voices IS NOT NULL")
    large = large.filter(np.isin(large["event_id"].to_numpy(), event_ids))
    if not len(large):
        return event_ids[:0]
    sums = ", ".join(f"e.{name} + g.{name} AS {name}" for name in ("mentions", "articles", "lead_articles", "reports"))
    rows = transaction.table(
        f"""
        SELECT e.* REPLACE (
            {sums}, greatest(e.last_seen, g.last_seen) AS last_seen,
            greatest(e.last_ingested, g.last_ingested) AS last_ingested,
            list_sort(list_distinct(e.voices || g.voices)) AS voices, list_unique(e.voices || g.voices) AS sources)
        FROM large e JOIN (
            SELECT event_id, sum(COLUMNS('mentions|articles|reports'))::INT, list(voice) AS voices,
                   min(first_seen) AS first_seen, max(last_seen) AS last_seen, max(last_ingested) AS last_ingested
            FROM ({_GAINS.format(known=known_articles)}) GROUP BY event_id
        ) g USING (event_id)
        WHERE floor(log({STEP}, e.articles + g.articles)) = floor(log({STEP}, e.articles))
          -- An earlier report, or one of the same day, may be its first.
          AND (g.first_seen IS NULL OR g.first_seen > e.first_seen + INTERVAL 24 HOURS)
        ORDER BY event_id
        """,
        large=large,
    )
    transaction.delete("events", rows["event_id"].to_numpy(), "event_id")
    transaction.insert("events", rows)
    return rows["event_id"].to_numpy()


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
        ) USING (id) JOIN (
            SELECT id, list_sort(list_distinct(list(voice))) AS voices
            FROM (SELECT id, arg_min(outlet_id, article_id) AS voice FROM told GROUP BY id, report) GROUP BY id
        ) USING (id) ORDER BY id
        """,
        large=event_ids,
    )
    ends = rows["ends"].combine_chunks()
    pairs = pa.table({"event_id": rows["event_id"].take(pc.list_parent_indices(ends)), "article_id": ends.flatten()})
    return rows.drop_columns("ends"), pairs


def thinned_members(session: Session, event_ids: Ids) -> pa.Table:
    """`mention_id, article_id, ordinal, event_id`, in order.

    A large event gives an evenly spread part, in which some thousands are from articles that are not copies.
    """
    at_stride = f"""
        JOIN (
            SELECT id AS event_id, greatest(in_originals // {LARGE_MENTIONS}, 1) AS stride FROM chosen LEFT JOIN (
                SELECT event_id AS id, mentions::BIGINT * reports // articles AS in_originals
                FROM _store.events WHERE mentions > {LARGE_MENTIONS}
            ) USING (id)
        ) USING (event_id) WHERE hash(mention_id) % stride = 0
        """
    return ordered_mentions(session, at_stride, np.unique(event_ids))
