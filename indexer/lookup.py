"""The news, and single events and articles."""

import re
from typing import Any

import pyarrow as pa

from indexer.analysis.filters import Search
from indexer.analysis.rows import existing_event, rows_by_id
from indexer.analysis.search import ranked_ids
from indexer.errors import NotFoundError, UsageError
from indexer.ingest.identity import url_key_of, words_of
from indexer.workspace import Workspace
from storage.session import Session

# Rows are folded into better ones, so more are read than will be shown.
_CANDIDATES_PER_ROW = 15
_SAME_ARTICLES = 0.5
_SAME_WORDS = 0.5


def list_events(workspace: Workspace, search: Search, limit: int, fold: bool) -> pa.Table:
    with workspace.store.read() as session:
        ranked = ranked_ids(workspace, session, search, "event_id", limit * (_CANDIDATES_PER_ROW if fold else 1))
        related = dict.fromkeys(range(len(ranked)), 0)
        if fold:
            related = _fold(session, rows_by_id(session, "_store.events", "event_id", ranked, "event_id, title"), limit)
        shown = rows_by_id(session, "events", "event_id", [ranked[row] for row in related])
    return shown.append_column("related", pa.array(list(related.values()), pa.int32()))


def _fold(session: Session, events: pa.Table, limit: int) -> dict[int, int]:
    """The rows to show, each with the number of lesser rows that tell the same news."""
    reports = session.table(
        """
        SELECT event_id, list(DISTINCT coalesce(duplicate_of, article_id)) AS reports
        FROM _store.mentions JOIN _store.articles USING (article_id) WHERE event_id IN (FROM listed) GROUP BY ALL
        """,
        listed=events["event_id"].to_numpy(),
    ).to_pydict()
    reports_of = dict(zip(reports["event_id"], map(set, reports["reports"]), strict=True))
    rows = [
        (reports_of[event_id], {word for word in words_of(title) if len(word) > 3 or word.isdigit()})
        for event_id, title in zip(events["event_id"].to_pylist(), events["title"].to_pylist(), strict=True)
    ]
    related: dict[int, int] = {}
    shown_with: dict[int | frozenset[str], list[int]] = {}
    for row, (articles, words) in enumerate(rows):
        ties = [*articles, frozenset(words)]
        for better in sorted({shown for tie in ties for shown in shown_with.get(tie, [])}):
            their_articles, their_words = rows[better]
            same_words = len(words & their_words) >= _SAME_WORDS * max(1, len(words | their_words))
            if same_words or len(articles & their_articles) >= _SAME_ARTICLES * len(articles):
                related[better] += 1
                break
        else:
            if len(related) < limit:
                related[row] = 0
                for tie in ties:
                    shown_with.setdefault(tie, []).append(row)
    return related


def get_event(workspace: Workspace, event_id: int, mention_limit: int | None) -> dict[str, Any]:
    with workspace.store.read() as session:
        current = existing_event(session, event_id)
        [event] = session.rows(f"FROM events WHERE event_id = {current}")
        mentions = session.table(
            f"""
            SELECT m.* FROM _store.mentions m JOIN _store.articles USING (article_id) WHERE event_id = {current}
            ORDER BY dated, article_id, ordinal LIMIT {"ALL" if mention_limit is None else int(mention_limit)}
            """
        )
        return event | _story_title(session, event) | {"mention_list": mentions_in_context(session, mentions)}


def get_article(workspace: Workspace, reference: int | str) -> dict[str, Any]:
    with workspace.store.read() as session:
        article_ids = find_articles(session, reference)
        if not article_ids:
            raise NotFoundError(f"there is no article {reference}")
        if len(article_ids) > 1:
            raise ambiguity(reference, article_ids)
        [article] = session.rows(f"FROM articles WHERE article_id = {article_ids[0]}")
        mentions = session.table(f"FROM _store.mentions WHERE article_id = {article_ids[0]} ORDER BY ordinal")
        columns = "event_id, title AS event_title, articles AS event_articles"
        events = rows_by_id(session, "_store.events", "event_id", mentions["event_id"].to_pylist(), columns)
        listed = [
            row | event for row, event in zip(mentions_in_context(session, mentions), events.to_pylist(), strict=True)
        ]
        return article | _story_title(session, article) | {"mention_list": listed}


def _story_title(session: Session, row: dict[str, Any]) -> dict[str, Any]:
    query = f"SELECT title FROM _store.story_titles WHERE story_id = {row['story_id'] or 0}"
    return {"story_title": session.value(query)}


def find_articles(session: Session, reference: int | str) -> list[int]:
    """An integer is an `article_id`. A string may also be the input's id or a URL: `article:7`, `id:7`."""
    text = str(reference)
    number = re.fullmatch(r"(?:article:)?([0-9]{1,18})", text)
    found = session.by_article("articles", "article_id", [int(number[1])] if number else [])["article_id"].to_pylist()
    if isinstance(reference, str):
        found += session.column(
            "SELECT article_id FROM _store.articles WHERE external_id IN (?, ?)"
            " UNION SELECT article_id FROM _store.revisions WHERE url_key = ?",
            [text, text.removeprefix("id:"), url_key_of(text)],
        ).tolist()
    return sorted(set(found))


def ambiguity(reference: int | str, article_ids: list[int]) -> UsageError:
    choices = ", ".join(f"article:{article_id}" for article_id in article_ids[:10])
    return UsageError(f"{reference} names {len(article_ids)} articles: choose from {choices}")


def mentions_in_context(session: Session, mentions: pa.Table) -> list[dict[str, Any]]:
    columns = "article_id, title, text, url, source, outlet_id, lang, published, published_precision, duplicate_of"
    found = session.by_article("articles", columns, mentions["article_id"].to_numpy()).to_pylist()
    articles = {article["article_id"]: article for article in found}
    outlet_ids = [article["outlet_id"] for article in found if article["outlet_id"]]
    outlets = rows_by_id(session, "_store.outlets", "outlet_id", outlet_ids).to_pydict()
    names = dict(zip(outlets["outlet_id"], outlets["name"], strict=True))
    rows = mentions.drop_columns("ordinal").to_pylist()
    for row in rows:
        article = articles[row["article_id"]]
        row["field"] = "title" if row.pop("in_title") else "text"
        field, end = article[row["field"]], row.pop("sentence_end")
        row["sentence"] = field and field[row["sentence_start"] : end]
        row["outlet"] = names.get(article["outlet_id"])
        row |= {name: value for name, value in article.items() if name not in ("text", "outlet_id")}
    return rows
