"""The news, and single events and articles."""

import re
from typing import Any

import pyarrow as pa

from indexer.errors import NotFoundError, UsageError
from indexer.ingest.identity import url_key_of
from indexer.query.folding import folded
from indexer.search.filters import Search
from indexer.search.ranking import ranked_ids
from indexer.workspace import Workspace
from storage.rows import existing_event, id_list, rows_by_id
from storage.session import Session

# Rows are folded into better ones, so more are read than will be shown. The news folds most.
_NEWS_PER_ROW, _MATCHES_PER_ROW = 15, 5
_MOST_STORIES = 8


def list_events(workspace: Workspace, search: Search, limit: int, fold: bool) -> pa.Table:
    per_row = 1 if not fold else _NEWS_PER_ROW if search.is_news else _MATCHES_PER_ROW
    with workspace.store.read() as session:
        ranked = ranked_ids(workspace, session, search, "event_id", limit * per_row)
        related = folded(session, ranked, limit, by_articles=search.is_news) if fold else dict.fromkeys(ranked, 0)
        shown = rows_by_id(session, "events", "event_id", list(related))
    return shown.append_column("related", pa.array(list(related.values()), pa.int32()))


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
        lists = {"mention_list": mentions_in_context(session, mentions), "story_list": _stories_of(session, current)}
        return event | _story_title(session, event) | lists


def _stories_of(session: Session, event_id: int) -> list[dict[str, Any]]:
    """The stories in which most articles mention an event."""
    counts = session.rows(
        f"""
        SELECT story_id, count(DISTINCT article_id) AS articles
        FROM _store.mentions JOIN _store.story_members USING (article_id) WHERE event_id = {event_id}
        GROUP BY ALL ORDER BY articles DESC, story_id LIMIT {_MOST_STORIES}
        """
    )
    story_ids = id_list([row["story_id"] for row in counts])
    titles = session.rows(f"SELECT story_id, title FROM _store.story_titles WHERE story_id IN {story_ids}")
    title_of = {row["story_id"]: row["title"] for row in titles}
    return [row | {"title": title_of[row["story_id"]]} for row in counts]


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
