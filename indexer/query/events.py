"""The news, and single events and articles."""

import re
from typing import Any

import pyarrow as pa

from indexer.errors import NotFoundError, UsageError
from indexer.ingest.identity import url_key_of
from indexer.query.folding import folded
from indexer.query.results import as_found
from indexer.search.filters import Search
from indexer.search.ranking import wanted_by
from indexer.workspace import Workspace
from storage.articles import articles_named
from storage.events import event_summaries, existing_event
from storage.mentions import mentions_in_context, mentions_of_articles, mentions_of_event
from storage.ranking import rank_events
from storage.rows import existing_row, rows_by_id
from storage.session import Session
from storage.story_cards import stories_of_event, story_title

# Rows are folded into better ones, so more are read than will be shown. The news folds most.
_NEWS_PER_ROW, _MATCHES_PER_ROW = 15, 5
_MOST_STORIES = 8


def list_events(workspace: Workspace, search: Search, limit: int, fold: bool) -> pa.Table:
    per_row = 1 if not fold else _NEWS_PER_ROW if search.is_news else _MATCHES_PER_ROW
    with workspace.store.read() as session:
        ranking = rank_events(session, wanted_by(workspace, session, search), limit * per_row)
        ranked = ranking.rows["id"].to_pylist()
        related = dict.fromkeys(ranked, 0)
        if fold:
            matches = ranking.matches if search.is_news else None
            related = folded(session, ranked, limit, by_articles=search.is_news, matches=matches)
        shown = rows_by_id(session, "events", "event_id", list(related))
        shown = shown.append_column("related", pa.array(list(related.values()), pa.int32()))
        return as_found(session, shown, "event_id", ranking)


def get_event(workspace: Workspace, event_id: int, mention_limit: int | None) -> dict[str, Any]:
    with workspace.store.read() as session:
        current = existing_event(session, event_id)
        event = existing_row(session, "event", current)
        mentions = mentions_in_context(session, mentions_of_event(session, current, mention_limit))
        stories = stories_of_event(session, current, _MOST_STORIES)
        titles = {story["story_id"]: story["title"] for story in stories}
        title = titles.get(event["story_id"]) or story_title(session, event["story_id"])
        return event | {"story_title": title, "mention_list": mentions, "story_list": stories}


def get_article(workspace: Workspace, reference: int | str) -> dict[str, Any]:
    with workspace.store.read() as session:
        article_ids = find_articles(session, reference)
        if not article_ids:
            raise NotFoundError(f"there is no article {reference}")
        if len(article_ids) > 1:
            raise ambiguity(reference, article_ids)
        article = existing_row(session, "article", article_ids[0])
        mentions = mentions_of_articles(session, article_ids)
        columns = "event_id, title AS event_title, articles AS event_articles"
        events = event_summaries(session, mentions["event_id"].to_pylist(), columns)
        listed = [
            row | event for row, event in zip(mentions_in_context(session, mentions), events.to_pylist(), strict=True)
        ]
        return article | {"story_title": story_title(session, article["story_id"]), "mention_list": listed}


def find_articles(session: Session, reference: int | str) -> list[int]:
    """An integer is an `article_id`. A string may also be the input's id or a URL: `article:7`, `id:7`."""
    text = str(reference)
    number = re.fullmatch(r"(?:article:)?([0-9]{1,18})", text)
    found = session.by_article("articles", "article_id", [int(number[1])] if number else [])["article_id"].to_pylist()
    if isinstance(reference, str):
        found += articles_named(session, (text, text.removeprefix("id:")), url_key_of(text))
    return sorted(set(found))


def ambiguity(reference: int | str, article_ids: list[int]) -> UsageError:
    choices = ", ".join(f"article:{article_id}" for article_id in article_ids[:10])
    return UsageError(f"{reference} names {len(article_ids)} articles: choose from {choices}")
