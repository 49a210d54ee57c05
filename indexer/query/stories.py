"""Top and trending stories, and single stories with their timelines."""

from typing import Any

import pyarrow as pa

from indexer.errors import UsageError
from indexer.query.results import as_found
from indexer.query.summary import READ_CHARACTERS, summary_of
from indexer.search.filters import Search
from indexer.search.ranking import wanted_by
from indexer.workspace import Workspace
from storage.articles import openings
from storage.periods import ALL_TIME
from storage.ranking import rank_stories
from storage.rows import rows_by_id
from storage.session import Ids, Session
from storage.story_cards import (
    existing_story,
    story_activity,
    story_articles,
    story_cards,
    story_outlets,
    timeline_events,
    trending_stories,
)

MAX_TRENDING_HOURS = 24 * 366
MAX_TIMELINE = 200
_ACTIVITY_SLICES = 12


def list_stories(workspace: Workspace, search: Search, limit: int) -> pa.Table:
    with workspace.store.read() as session:
        ranking = rank_stories(session, wanted_by(workspace, session, search), limit)
        return as_found(session, _cards(session, ranking.rows["id"].to_pylist(), ranking.period), "story_id", ranking)


def trending(workspace: Workspace, hours: float, limit: int) -> pa.Table:
    if not 0 < hours <= MAX_TRENDING_HOURS:
        raise UsageError(f"the window must be more than 0 hours and at most {MAX_TRENDING_HOURS:,}")
    with workspace.store.read() as session:
        ranks = trending_stories(session, hours, limit)
        story_ids = ranks["story_id"].to_pylist()
        activity = story_activity(session, story_ids, 2 * hours, _ACTIVITY_SLICES)
        cards = _cards(session, story_ids)
    for name in ranks.column_names[1:]:
        cards = cards.append_column(name, ranks[name])
    return cards.append_column("activity", pa.array(list(activity.values()), pa.list_(pa.int32())))


def get_story(workspace: Workspace, story_id: int, article_limit: int | None) -> dict[str, Any]:
    with workspace.store.read() as session:
        story = existing_story(session, story_id)
        current = story["story_id"]
        return story | {
            "timeline": _timeline(session, current),
            "article_list": story_articles(session, current, article_limit),
            "outlets": story_outlets(session, current),
        }


def _timeline(session: Session, story_id: int) -> list[dict[str, Any]]:
    """In the order in which things happened, and then the background."""
    key_events = {row["event_id"]: row for row in timeline_events(session, story_id, MAX_TIMELINE)}
    events = rows_by_id(session, "events", "event_id", list(key_events)).to_pylist()
    return sorted(
        (event | key_events[event["event_id"]] for event in events),
        key=lambda row: (row["background"], not row["day"], str(row["day"]), str(row["first_report"]), row["event_id"]),
    )


def _cards(session: Session, story_ids: Ids, period: str = ALL_TIME) -> pa.Table:
    """Rows of `stories`, with the first outlets to report each and the opening of the article that names it."""
    stories = story_cards(session, story_ids, period)
    named_by = stories["title_article_id"].to_pylist()
    texts = openings(session, named_by, READ_CHARACTERS)
    return stories.append_column("summary", pa.array([summary_of(texts[one]) for one in named_by], pa.string()))
