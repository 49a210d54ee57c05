"""Who reported an event, when, and who did not."""

from datetime import timedelta
from typing import Any

from storage.session import Ids, Session

# An outlet counts as silent only if it published something else this near to the event's first report.
SILENCE_WINDOW = timedelta(days=2)
_MAX_SILENT = 200


def reporting_outlets(session: Session, event_id: int) -> list[dict[str, Any]]:
    return session.rows(
        f"""
        SELECT c.* EXCLUDE (event_id), url, published_precision
        FROM coverage c JOIN _store.articles a ON a.article_id = first_article_id
        JOIN _store.report_order r ON r.article_id = first_article_id WHERE event_id = {event_id} ORDER BY turn
        """
    )


def silent_outlets(session: Session, event_id: int) -> list[dict[str, Any]]:
    reports = _articles_of(event_id)
    return session.rows(
        f"""
        SELECT name AS outlet, count(*) AS articles FROM _store.articles JOIN _store.outlets USING (outlet_id),
             (SELECT first_seen FROM _store.events WHERE event_id = {event_id})
        WHERE (first_seen IS NULL OR dated BETWEEN first_seen - $window AND first_seen + $window)
          AND outlet_id NOT IN (SELECT outlet_id FROM {reports} WHERE outlet_id IS NOT NULL)
        GROUP BY ALL ORDER BY articles DESC, outlet LIMIT {_MAX_SILENT}
        """,
        {"window": SILENCE_WINDOW},
    )


def coverage_over_time(session: Session, event_id: int) -> list[dict[str, Any]]:
    reports = _articles_of(event_id)
    return session.rows(
        f"""
        SELECT dated AS time, (sum(count(*)) OVER so_far)::INT AS articles,
               (sum(count(*) FILTER (opens)) OVER so_far)::INT AS sources
        FROM (SELECT dated, duplicate_of IS NULL AND outlet_id IS NOT NULL AND 1 = row_number() OVER (
                  PARTITION BY outlet_id ORDER BY duplicate_of IS NOT NULL, dated) AS opens FROM {reports})
        WHERE dated IS NOT NULL GROUP BY dated WINDOW so_far AS (ORDER BY dated) ORDER BY dated
        """
    )


def reports_of(session: Session, event_ids: Ids) -> dict[int, set[int]]:
    """For each event, the original articles that mention it, or whose copies do."""
    found = session.table(
        """
        SELECT event_id, list(DISTINCT coalesce(duplicate_of, article_id))
        FROM _store.mentions JOIN _store.articles USING (article_id) WHERE event_id IN (FROM listed) GROUP BY ALL
        """,
        listed=event_ids,
    )
    return dict(zip(found[0].to_pylist(), map(set, found[1].to_pylist()), strict=True))


def _articles_of(event_id: int) -> str:
    mentioning = f"SELECT article_id FROM _store.mentions WHERE event_id = {event_id}"
    return f"(FROM _store.articles WHERE article_id IN ({mentioning}))"
