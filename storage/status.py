"""What an index holds, in figures."""

from typing import Any

from storage.session import Session


def totals(session: Session) -> dict[str, Any]:
    [counts] = session.rows(
        """
        SELECT count(*) AS articles, count(duplicate_of) AS copies,
               (SELECT count(*) FROM _store.mentions) AS mentions, (SELECT count(*) FROM _store.events) AS events,
               (SELECT count(*) FROM top_events) AS top_events, count(DISTINCT outlet_id) AS outlets,
               (SELECT count(*) FROM _store.rejects) AS rejects,
               min(dated) AS earliest, max(dated) AS latest, max(updated) AS last_ingested,
               (SELECT max(ended) FROM _store.runs WHERE job = 'recluster' AND outcome = 'done') AS last_recluster,
               (SELECT coalesce(list(job), []) FROM _store.runs WHERE outcome = 'running') AS running
        FROM _store.articles
        """
    )
    return counts | {"changes_trimmed_to": session.counter("trimmed_change")}
