"""Raises alerts in the transaction that commits the articles, so that none is lost or raised twice.

Only an arriving article can raise one. Merges, reclustering and a new model therefore never do.
"""

import uuid
from datetime import timedelta
from typing import Any

from indexer.search.filters import article_conditions, mention_conditions
from indexer.search.syntax import parse_words
from storage.rows import id_list
from storage.session import Session, Transaction

# An article this much older than the latest one in the index is backfill, not news.
BACKFILL_AGE = timedelta(days=7)


def raise_alerts(transaction: Transaction, article_ids: list[int]) -> None:
    if not transaction.counter("watch"):
        return
    watches = transaction.rows(
        "SELECT * REPLACE (CASE WHEN event_id IS NOT NULL THEN coalesce(current_event(event_id), 0) END AS event_id)"
        " FROM _store.watches ORDER BY watch_id"
    )
    matches = _matches(transaction, watches, article_ids) if watches else []
    if not matches:
        return
    story_ids = [match["story_id"] for match in matches]
    counts = transaction.rows(
        f"SELECT story_id, sources FROM _store.story_counts WHERE story_id IN {id_list(story_ids)}"
    )
    sources = {row["story_id"]: row["sources"] for row in counts}
    told = _told(transaction, story_ids)
    developments = _developments(transaction, [match["article_id"] for match in matches])
    alerts = []
    for match in matches:
        story_id = match["story_id"]
        for watch in (watch for watch, hit in zip(watches, match["hits"], strict=True) if hit):
            key = watch["watch_id"], story_id
            is_news = key not in told or match["article_id"] in developments
            if is_news and max(sources[story_id], 1) >= watch["min_sources"]:
                alerts.append(_alert(transaction, watch, match, "event" if key in told else "story"))
                told.add(key)
    transaction.insert("alerts", alerts)


def _matches(session: Session, watches: list[dict[str, Any]], article_ids: list[int]) -> list[dict[str, Any]]:
    """The articles that match any watch, with a flag for each watch. Copies and backfill match none."""
    columns = "article_id, title, text, source, outlet_id, lang, dated, duplicate_of, main_event_id"
    tables = {"batch": session.by_article("articles", columns, article_ids)}
    if any(watch["participant"] or watch["place"] for watch in watches):
        tables["named"] = session.table(
            "SELECT article_id, mention_id, role, name FROM _store.arguments JOIN _store.mentions USING (mention_id)"
            " WHERE article_id IN (FROM chosen)",
            chosen=article_ids,
        )
    hits = ", ".join(f"coalesce({_condition(session, watch)}, false)" for watch in watches)
    return session.rows(
        f"""
        SELECT article_id, story_id, main_event_id, [{hits}] AS hits
        FROM (SELECT *, concat_ws(chr(10), title, text) AS everything FROM batch)
        JOIN _store.story_members USING (article_id)
        WHERE duplicate_of IS NULL AND list_contains(hits, true)
          AND coalesce(dated >= (SELECT max(dated) FROM _store.articles) - ?, true)
        ORDER BY article_id
        """,
        [BACKFILL_AGE],
        **tables,
    )


def _condition(session: Session, watch: dict[str, Any]) -> str:
    required = ["true", *article_conditions(session, watch["source"], watch["lang"])]
    if watch["words"]:
        words = parse_words(watch["words"])
        required.append(words.sql(lambda term: words.terms[term].found_in("everything")))
    required += [
        f"article_id IN (SELECT article_id FROM named WHERE {wanted})"
        for wanted in mention_conditions(watch["participant"], watch["place"], "named")
    ]
    if (event_id := watch["event_id"]) is not None:
        required.append(
            f"(story_id IN (SELECT story_id FROM events WHERE event_id = {event_id})"
            f" OR article_id IN (SELECT article_id FROM _store.mentions WHERE event_id = {event_id}))"
        )
    return " AND ".join(required)


def _told(session: Session, story_ids: list[int]) -> set[tuple[int, int]]:
    """The watches and stories that have had an alert. An alert follows its article from story to story."""
    rows = session.rows(
        "SELECT DISTINCT watch_id, coalesce(s.story_id, current_story(a.story_id)) AS story FROM _store.alerts a"
        " LEFT JOIN _store.story_members s USING (article_id) WHERE story IN (FROM chosen)",
        chosen=story_ids,
    )
    return {(row["watch_id"], row["story"]) for row in rows}


def _developments(session: Session, article_ids: list[int]) -> set[int]:
    """New articles, no older than the rest of their story, whose main event nobody had reported as a fact."""
    found = session.column(
        """
        WITH placed AS (FROM _store.articles JOIN _store.story_members USING (article_id)),
        arrived AS (FROM placed WHERE article_id IN (FROM chosen))
        SELECT article_id FROM arrived a
        WHERE revision = 1 AND main_event_id IS NOT NULL
          AND NOT EXISTS (FROM _store.mentions m WHERE m.event_id = a.main_event_id AND m.article_id < a.article_id
                          AND (m.realis IS DISTINCT FROM 'uncertain'
                               OR m.mention_id IN (SELECT main_mention_id FROM placed)))
          -- A mention may match an earlier one well, and still be refused by that one's event as a whole.
          AND main_mention_id NOT IN (SELECT mention_b FROM _store.pairs WHERE NOT linked AND score > 0.5
                                      AND mention_b IN (SELECT main_mention_id FROM arrived))
          AND NOT EXISTS (FROM placed b WHERE b.story_id = a.story_id AND b.article_id < a.article_id
                          AND b.dated::DATE > a.dated::DATE)
        """,
        chosen=article_ids,
    )
    return set(found.tolist())


def _alert(transaction: Transaction, watch: dict[str, Any], match: dict[str, Any], kind: str) -> dict[str, Any]:
    return {
        "alert_id": int(transaction.new_ids("alert")[0]),
        "uid": str(uuid.uuid4()),
        "watch_id": watch["watch_id"],
        "raised": transaction.now,
        "kind": kind,
        "story_id": match["story_id"],
        "event_id": match["main_event_id"],
        "article_id": match["article_id"],
        "delivery": "waiting" if watch["webhook_host"] else "none",
        "attempts": 0,
        "next_attempt": transaction.now if watch["webhook_host"] else None,
    }
