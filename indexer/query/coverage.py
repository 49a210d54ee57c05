"""Who reported an event and who did not, how its mentions are linked, and what has happened to it."""

from datetime import timedelta
from typing import Any

import pyarrow as pa

from indexer.workspace import Workspace
from storage.rows import existing_event, id_list

# An outlet counts as silent only if it published something else this near to the event's first report.
SILENCE_WINDOW = timedelta(days=2)
_MAX_SILENT = 200
_MAX_POINTS = 300


def coverage(workspace: Workspace, event_id: int) -> dict[str, Any]:
    with workspace.store.read() as session:
        event_id = existing_event(session, event_id)
        reported = session.rows(
            f"""
            SELECT c.* EXCLUDE (event_id), url, published_precision
            FROM coverage c JOIN _store.articles a ON a.article_id = first_article_id
            JOIN _store.report_order r ON r.article_id = first_article_id WHERE event_id = {event_id} ORDER BY turn
            """
        )
        reports = f"""(FROM _store.articles
                       WHERE article_id IN (SELECT article_id FROM _store.mentions WHERE event_id = {event_id}))"""
        silent = session.rows(
            f"""
            SELECT name AS outlet, count(*) AS articles FROM _store.articles JOIN _store.outlets USING (outlet_id),
                 (SELECT first_seen FROM _store.events WHERE event_id = {event_id})
            WHERE (first_seen IS NULL OR dated BETWEEN first_seen - $window AND first_seen + $window)
              AND outlet_id NOT IN (SELECT outlet_id FROM {reports} WHERE outlet_id IS NOT NULL)
            GROUP BY ALL ORDER BY articles DESC, outlet LIMIT {_MAX_SILENT}
            """,
            {"window": SILENCE_WINDOW},
        )
        over_time = session.rows(
            f"""
            SELECT dated AS time, (sum(count(*)) OVER so_far)::INT AS articles,
                   (sum(count(*) FILTER (opens)) OVER so_far)::INT AS sources
            FROM (SELECT dated, duplicate_of IS NULL AND outlet_id IS NOT NULL AND 1 = row_number() OVER (
                      PARTITION BY outlet_id ORDER BY duplicate_of IS NOT NULL, dated) AS opens FROM {reports})
            WHERE dated IS NOT NULL GROUP BY dated WINDOW so_far AS (ORDER BY dated) ORDER BY dated
            """
        )
    step = len(over_time) // _MAX_POINTS + 1
    thinned = over_time[:-1:step] + over_time[-1:]
    return {"event_id": event_id, "reported": reported, "silent": silent, "over_time": thinned}


def link_graph(workspace: Workspace, event_id: int, limit: int) -> dict[str, Any]:
    """The event's first mentions, and one link for each linked pair of them."""
    with workspace.store.read() as session:
        event_id = existing_event(session, event_id)
        nodes = session.rows(
            f"""
            SELECT mention_id, article_id, phrase, outlet, published, title FROM _store.mentions JOIN articles
            USING (article_id) WHERE event_id = {event_id} ORDER BY mention_id LIMIT {limit + 1}
            """
        )
        shown = id_list([node["mention_id"] for node in nodes[:limit]])
        edges = session.rows(
            f"""
            FROM links WHERE mention_a IN {shown} AND mention_b IN {shown}
            QUALIFY 1 = row_number() OVER (PARTITION BY mention_a, mention_b ORDER BY origin DESC) ORDER BY 1, 2
            """
        )
    return {"event_id": event_id, "nodes": nodes[:limit], "edges": edges, "truncated": len(nodes) > limit}


def history(workspace: Workspace, event_id: int, limit: int) -> pa.Table:
    """The creation, merges and splits of an event and of the events that it absorbed, newest first."""
    with workspace.store.read() as session:
        event_id = existing_event(session, event_id)
        absorbed = session.column(f"SELECT alias_id FROM _store.event_aliases WHERE target_id = {event_id}")
        ids = id_list([event_id, *absorbed])
        return session.table(
            f"""
            FROM changes WHERE (event_id IN {ids} OR other_event_id IN {ids})
            AND (kind IN ('merged', 'split') OR (event_id = {event_id} AND kind = 'created'))
            ORDER BY seq DESC LIMIT {limit}
            """
        )
