"""Who reported an event, when, and who did not."""

from datetime import timedelta
from typing import Any

import pyarrow as pa

from storage.session import Ids, Session

# An outlet counts as silent only if it published something else this soon after the event's first report.
SILENCE_WINDOW = timedelta(days=2)


def reporting_outlets(session: Session, event_id: int) -> list[dict[str, Any]]:
    return session.rows(
        f"""
        SELECT c.* EXCLUDE (event_id), url
        FROM coverage c JOIN _store.articles a ON a.article_id = first_article_id
        JOIN _store.report_order r ON r.article_id = first_article_id WHERE event_id = {event_id} ORDER BY turn
        """
    )


def active_outlets(session: Session, event_id: int) -> list[dict[str, Any]]:
    """`outlet, articles` of those that published as the event broke, the busiest first."""
    return session.rows(
        f"""
        SELECT name AS outlet, count(*) AS articles FROM _store.articles JOIN _store.outlets USING (outlet_id),
             (SELECT first_seen FROM _store.events WHERE event_id = {event_id})
        WHERE first_seen IS NULL OR (
            _store.report_time(dated, published_precision) >= epoch_us(first_seen) AND dated <= first_seen + $window)
        GROUP BY ALL ORDER BY articles DESC, outlet
        """,
        {"window": SILENCE_WINDOW},
    )


def covering_outlets(session: Session, event_id: int, naming: Ids) -> list[str]:
    """Those with an article in a story that mentions the event, or with one of the articles in `naming`."""
    return session.column(
        f"""
        SELECT DISTINCT name FROM _store.articles JOIN _store.story_members USING (article_id)
        JOIN _store.outlets USING (outlet_id)
        WHERE article_id IN (FROM naming) OR story_id IN (
            SELECT story_id FROM _store.story_members WHERE article_id IN {_articles_of(event_id)})
        """,
        naming=naming,
    ).tolist()


def usual_phrases(session: Session, event_id: int, most: int) -> list[str]:
    return session.column(
        f"SELECT lower(phrase) FROM _store.mentions WHERE event_id = {event_id} AND phrase IS NOT NULL"
        f" GROUP BY ALL ORDER BY count(*) DESC, 1 LIMIT {most}"
    ).tolist()


def split_at_event(session: Session, event_id: int, article_ids: Ids) -> tuple[list[int], list[int]]:
    """These articles as those from before the event's first report, and the rest."""
    rows = session.table(
        f"""
        SELECT article_id, coalesce(_store.report_time(dated, published_precision) < epoch_us(first_seen), false)
        FROM _store.articles, (SELECT first_seen FROM _store.events WHERE event_id = {event_id})
        WHERE article_id IN (FROM chosen)
        """,
        chosen=article_ids,
    )
    ids, earlier = (column.to_numpy() for column in rows.columns)
    return ids[earlier].tolist(), ids[~earlier].tolist()


def coverage_over_time(session: Session, event_id: int) -> list[dict[str, Any]]:
    """A report with only a date is drawn after the others of its day."""
    return session.rows(
        f"""
        SELECT time, (sum(count(*)) OVER so_far)::INT AS articles,
               (sum(count(*) FILTER (opens)) OVER so_far)::INT AS sources
        FROM (
            SELECT max(dated) OVER (ORDER BY turn) AS time,
                   duplicate_of IS NULL AND outlet_id IS NOT NULL AND 1 = row_number() OVER (
                       PARTITION BY outlet_id ORDER BY duplicate_of IS NOT NULL, turn) AS opens
            FROM _store.report_order WHERE dated IS NOT NULL AND article_id IN {_articles_of(event_id)}
        )
        GROUP BY time WINDOW so_far AS (ORDER BY time) ORDER BY time
        """
    )


def reports_of(session: Session, event_ids: Ids) -> pa.Table:
    """`id, report`: each event with the original articles that mention it, or whose copies do."""
    return session.table(
        """
        SELECT DISTINCT event_id AS id, coalesce(duplicate_of, article_id) AS report
        FROM _store.mentions JOIN _store.articles USING (article_id) WHERE event_id IN (FROM listed)
        """,
        listed=event_ids,
    )


def _articles_of(event_id: int) -> str:
    return f"(SELECT article_id FROM _store.mentions WHERE event_id = {event_id})"
