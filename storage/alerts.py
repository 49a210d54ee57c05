"""Watches, the articles that match them, and their alerts."""

from datetime import datetime, timedelta
from typing import Any

import pyarrow as pa

from storage.criteria import Criteria
from storage.rows import id_list
from storage.session import Ids, Session, Transaction

# An article this much older than the latest one in the index is backfill, not news.
BACKFILL_AGE = timedelta(days=7)
# An edit this soon may be the whole text after a teaser. A later one is no news, whatever it says.
EDIT_AGE = timedelta(days=1)


def current_watches(session: Session) -> list[dict[str, Any]]:
    """Each with the event that its `event_id` now stands for; 0 if that is gone."""
    return session.rows(
        "SELECT * REPLACE (CASE WHEN event_id IS NOT NULL THEN coalesce(current_event(event_id), 0) END AS event_id)"
        " FROM _store.watches WHERE removed IS NULL ORDER BY watch_id"
    )


def webhook_of(session: Session, watch_id: int) -> dict[str, Any]:
    """Its `url` and `secret`, which are None if the watch has no webhook."""
    rows = session.rows("SELECT url, secret FROM _store.webhooks WHERE watch_id = ?", [watch_id])
    return rows[0] if rows else {"url": None, "secret": None}


def watch_uid(session: Session, watch_id: int) -> str:
    return session.value("SELECT uid FROM _store.watches WHERE watch_id = ?", [watch_id])


def retire_watch(transaction: Transaction, watch_id: int) -> None:
    """Its alerts stay, and those that were not delivered never will be."""
    transaction.execute("UPDATE _store.watches SET removed = ? WHERE watch_id = ?", [transaction.now, watch_id])
    transaction.delete("webhooks", [watch_id], "watch_id")
    transaction.execute(
        "UPDATE _store.alerts SET delivery = 'cancelled', next_attempt = NULL"
        " WHERE watch_id = ? AND delivery IN ('waiting', 'failed')",
        [watch_id],
    )


def watched_articles(
    session: Session, watches: list[tuple[Criteria, dict[str, Any]]], article_ids: list[int], listed: list[int]
) -> list[dict[str, Any]]:
    """With a flag for each watch, which is its criteria and its row. Backfill and late edits match none, nor do
    copies that are not `listed`."""
    columns = """article_id, title, text, url, source, outlet_id, lang, dated, ingested, updated, revision,
        duplicate_of, main_event_id"""
    tables = {"batch": session.by_article("articles", columns, article_ids)}
    if any(criteria.names for criteria, _ in watches):
        tables["named"] = session.table(
            "SELECT article_id, mention_id, role, name, surname FROM _store.arguments"
            " JOIN _store.mentions USING (mention_id) WHERE article_id IN (FROM chosen)",
            chosen=article_ids,
        )
    hits = ", ".join(f"coalesce({_condition(*watch)}, false)" for watch in watches)
    return session.rows(
        f"""
        SELECT article_id, story_id, main_event_id, [{hits}] AS hits
        FROM (SELECT *, concat_ws(chr(10), title, text) AS everything FROM batch)
        JOIN _store.story_members USING (article_id)
        WHERE (duplicate_of IS NULL OR article_id IN (FROM listed)) AND list_contains(hits, true)
          AND coalesce(dated >= (SELECT max(dated) FROM _store.articles) - if(revision = 1, $backfill, $edit), true)
          AND ingested >= updated - $edit
        ORDER BY article_id
        """,
        {"backfill": BACKFILL_AGE, "edit": EDIT_AGE},
        listed=listed,
        **tables,
    )


def _condition(criteria: Criteria, watch: dict[str, Any]) -> str:
    required = [f"ingested >= '{watch['created']}'", *criteria.on_articles()]
    if words := criteria.words:
        required.append(words.sql(lambda term: words.terms[term].found_in("everything")))
    for (role, name), wanted in zip(criteria.names.items(), criteria.on_mentions("named"), strict=True):
        in_text = "false"
        if role == "participant":  # as a search for stories has it
            in_text = name.named_in(lambda term: term.found_in("everything"), "named", "named")
        required.append(f"(article_id IN (SELECT article_id FROM named WHERE {wanted}) OR {in_text})")
    if (event_id := watch["event_id"]) is not None:
        required.append(
            f"(story_id IN (SELECT story_id FROM events WHERE event_id = {event_id})"
            f" OR article_id IN (SELECT article_id FROM _store.mentions WHERE event_id = {event_id} AND leads))"
        )
    return " AND ".join(required)


def story_sources(session: Session, story_ids: Ids) -> dict[int, int]:
    return session.mapping(f"SELECT story_id, sources FROM _store.story_counts WHERE story_id IN {id_list(story_ids)}")


def told_stories(session: Session, story_ids: list[int]) -> set[tuple[int, int]]:
    """The watches and stories that have had an alert. An alert follows its article from story to story."""
    rows = session.rows(
        "SELECT DISTINCT watch_id, coalesce(s.story_id, current_story(a.story_id)) AS story FROM _store.alerts a"
        " LEFT JOIN _store.story_members s USING (article_id) WHERE story IN (FROM chosen)",
        chosen=story_ids,
    )
    return {(row["watch_id"], row["story"]) for row in rows}


def note_stories_of_alerts(transaction: Transaction, article_ids: Ids) -> None:
    """For alerts that are about to lose these articles, which they have followed until now."""
    transaction.execute(
        "UPDATE _store.alerts a SET story_id = s.story_id FROM _store.story_members s"
        " WHERE a.article_id = s.article_id AND s.article_id IN (FROM doomed)",
        doomed=article_ids,
    )


def earlier_stories(session: Session, article_ids: list[int]) -> dict[int, list[int]]:
    """For each article, the stories in which an earlier one was mainly about the same event."""
    return session.mapping(
        """
        SELECT a.article_id, list(DISTINCT story_id) AS story_ids
        FROM (FROM _store.articles WHERE article_id IN (FROM chosen)) a
        JOIN _store.articles b ON b.main_event_id = a.main_event_id AND b.article_id < a.article_id
        JOIN _store.story_members s ON s.article_id = b.article_id GROUP BY ALL
        """,
        chosen=article_ids,
    )


def developing_articles(session: Session, article_ids: list[int]) -> set[int]:
    """New articles, no older than the rest of their story, whose subject nobody had reported as a fact.

    The subject is the main mention, and the most salient one of both the headline and the first sentence. Any of
    them may be reworded past recognition, so one that is known makes the article a retelling.
    """
    found = session.column(
        """
        WITH placed AS (FROM _store.articles JOIN _store.story_members USING (article_id)),
        arrived AS (FROM placed WHERE article_id IN (FROM chosen)),
        subjects AS (
            SELECT article_id, main_event_id AS event_id FROM arrived
            UNION SELECT article_id, arg_max(event_id, (salience, -ordinal)) FROM _store.mentions
                  WHERE leads AND article_id IN (FROM chosen) GROUP BY article_id, in_title
        ), retellings AS (
            SELECT s.article_id FROM subjects s JOIN _store.mentions m USING (event_id)
            WHERE m.article_id < s.article_id
              AND (m.realis IS DISTINCT FROM 'uncertain' OR m.mention_id IN (SELECT main_mention_id FROM placed))
        )
        SELECT article_id FROM arrived a
        WHERE revision = 1 AND main_event_id IS NOT NULL AND article_id NOT IN (FROM retellings)
          -- A mention may match an earlier one well, and still be refused by that one's event as a whole.
          AND main_mention_id NOT IN (SELECT mention_b FROM _store.pairs WHERE NOT linked AND score > 0.5
                                      AND mention_b IN (SELECT main_mention_id FROM arrived))
          AND NOT EXISTS (FROM placed b WHERE b.story_id = a.story_id AND b.article_id < a.article_id
                          AND b.dated::DATE > a.dated::DATE)
        """,
        chosen=article_ids,
    )
    return set(found.tolist())


def latest_alerts(session: Session, watch_id: int | None, limit: int, before: int) -> pa.Table:
    wanted = "true" if watch_id is None else f"watch_id = {watch_id}"
    return session.table(f"FROM alerts WHERE {wanted} AND alert_id < {before} ORDER BY alert_id DESC LIMIT {limit}")


def alerts_to_send(session: Session, now: datetime, per_watch: int) -> list[dict[str, Any]]:
    """Each with its `webhook` and `secret`."""
    if not session.value("SELECT count(*) FROM _store.alerts WHERE next_attempt <= ?", [now]):
        return []
    return session.rows(
        f"""
        SELECT a.*, w.url AS webhook, secret FROM alerts a JOIN _store.webhooks w USING (watch_id)
        WHERE next_attempt <= ?
        QUALIFY row_number() OVER (PARTITION BY watch_id ORDER BY attempts, alert_id) <= {per_watch}
        ORDER BY attempts, alert_id
        """,
        [now],
    )


def retry_undelivered(transaction: Transaction) -> None:
    transaction.execute(
        "UPDATE _store.alerts SET delivery = 'waiting', next_attempt = ? WHERE delivery IN ('waiting', 'failed')",
        [transaction.now],
    )


def record_attempt(
    transaction: Transaction,
    alert_id: int,
    delivery: str,
    attempts: int,
    next_attempt: datetime | None,
    error: str | None,
) -> None:
    transaction.execute(
        "UPDATE _store.alerts SET delivery = ?, attempts = ?, next_attempt = ?, last_error = ?"
        " WHERE alert_id = ? AND delivery = 'waiting'",
        [delivery, attempts, next_attempt, error, alert_id],
    )
