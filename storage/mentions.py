"""Stored mentions, by id, article or event."""

from typing import Any

import numpy as np
import pyarrow as pa

from storage.errors import NotFoundError
from storage.rows import id_list
from storage.session import Ids, Session


def mentions_by_id(session: Session, mention_ids: Ids) -> pa.Table:
    return session.table(f"FROM _store.mentions WHERE mention_id IN {id_list(mention_ids)}")


def existing_mentions(session: Session, mention_ids: Ids) -> list[dict[str, Any]]:
    """Stored rows, in the order given."""
    rows = {row["mention_id"]: row for row in mentions_by_id(session, mention_ids).to_pylist()}
    if missing := [mention_id for mention_id in mention_ids if mention_id not in rows]:
        raise NotFoundError(f"there is no mention {missing[0]}: `corefeed show EVENT` lists an event's mentions")
    return [rows[mention_id] for mention_id in mention_ids]


def mentions_of_articles(session: Session, article_ids: Ids) -> pa.Table:
    """In reading order."""
    found = session.table("FROM _store.mentions WHERE article_id IN (FROM chosen)", chosen=article_ids)
    return found.sort_by([("article_id", "ascending"), ("ordinal", "ascending")])


def mentions_of_event(session: Session, event_id: int, limit: int | None) -> pa.Table:
    """In the order of publication."""
    return session.table(
        f"""
        SELECT m.* FROM _store.mentions m JOIN (
            SELECT mention_id, turn FROM _store.mentions JOIN _store.report_order USING (article_id)
            WHERE event_id = {event_id} ORDER BY turn, ordinal LIMIT {"ALL" if limit is None else int(limit)}
        ) USING (mention_id) ORDER BY turn, ordinal
        """
    )


def members_of(session: Session, event_ids: Ids) -> tuple[np.ndarray, np.ndarray]:
    """The sorted ids of these events' mentions, and the event of each."""
    found = mentions_of_events(session, event_ids)
    return found["mention_id"].to_numpy(), found["event_id"].to_numpy()


def events_to_recluster(session: Session, after_seq: int) -> pa.Table:
    """`event_id, mentions` of the events that changed after this point of `changes`, oldest first."""
    if after_seq == 0:
        return session.table("SELECT event_id, mentions FROM _store.events ORDER BY 1")
    return session.table(
        """
        WITH named AS (
            SELECT current_event(event_id) AS id FROM _store.changes
            WHERE seq > $1 AND cause NOT IN ('recluster', 'keep'))
        SELECT event_id, mentions FROM _store.events WHERE event_id IN (
            FROM named
            -- What arrived during the last run may have gone along with a part that it split off.
            UNION SELECT current_event(other_event_id) FROM _store.changes
            WHERE seq > $1 AND kind = 'split' AND current_event(event_id) IN (FROM named))
        ORDER BY 1
        """,
        [after_seq],
    )


def mentions_of_events(session: Session, event_ids: Ids) -> pa.Table:
    return ordered_mentions(session, "WHERE event_id IN (FROM chosen)", event_ids)


def ordered_mentions(session: Session, clauses: str, chosen: Ids) -> pa.Table:
    """The mentions that these SQL clauses pick with the ids in `chosen`, by id."""
    query = f"SELECT mention_id, article_id, ordinal, event_id FROM _store.mentions {clauses}"
    found = session.table(query, chosen=chosen)
    # They come nearly in order, which NumPy's stable sort makes use of and DuckDB's does not.
    return found.take(np.argsort(found["mention_id"].to_numpy(), kind="stable"))


def mentions_in_context(session: Session, mentions: pa.Table) -> list[dict[str, Any]]:
    columns = """article_id, title, headline, text, url, source, outlet_id, lang, published, published_precision,
        duplicate_of"""
    found = session.by_article("articles", columns, mentions["article_id"].to_numpy()).to_pylist()
    articles = {article["article_id"]: article for article in found}
    outlet_ids = [article["outlet_id"] for article in found if article["outlet_id"]]
    names = session.mapping("SELECT outlet_id, name FROM _store.outlets WHERE outlet_id IN (FROM ids)", ids=outlet_ids)
    rows = mentions.drop_columns(["ordinal", "naming", "hinted"]).to_pylist()
    for row in rows:
        article = articles[row["article_id"]]
        row["field"] = "title" if row.pop("in_title") else "text"
        field, end = article[row["field"]], row.pop("sentence_end")
        row["sentence"] = field and field[row["sentence_start"] : end]
        row["outlet"] = names.get(article["outlet_id"])
        row |= {name: value for name, value in article.items() if name not in ("text", "outlet_id", "headline")}
        row["title"] = article["headline"] or article["title"]
    return rows


def first_mentions(session: Session, event_id: int, limit: int) -> list[dict[str, Any]]:
    return session.rows(
        f"""
        SELECT mention_id, article_id, phrase, outlet, published, headline AS title FROM _store.mentions JOIN articles
        USING (article_id) JOIN _store.report_order USING (article_id)
        WHERE event_id = {event_id} ORDER BY turn, ordinal LIMIT {limit}
        """
    )
