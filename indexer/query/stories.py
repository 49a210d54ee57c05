"""Top and trending stories, and single stories with their timelines."""

from typing import Any

import pyarrow as pa

from indexer.errors import NotFoundError, UsageError
from indexer.query.folding import folded
from indexer.query.summary import READ_CHARACTERS, summary_of
from indexer.search.filters import Search
from indexer.search.ranking import ranked_ids
from indexer.workspace import Workspace
from storage.rows import MAX_ID, id_list, rows_by_id
from storage.session import Ids, Session

MAX_TRENDING_HOURS = 24 * 366
MAX_TIMELINE = 200
_ACTIVITY_SLICES = 12


def list_stories(workspace: Workspace, search: Search, limit: int) -> pa.Table:
    with workspace.store.read() as session:
        return _cards(session, ranked_ids(workspace, session, search, "story_id", limit))


def trending(workspace: Workspace, hours: float, limit: int) -> pa.Table:
    if not 0 < hours <= MAX_TRENDING_HOURS:
        raise UsageError(f"the window must be more than 0 hours and at most {MAX_TRENDING_HOURS:,}")
    with workspace.store.read() as session:
        ranks = session.table(f"FROM _store.trending({float(hours)}) ORDER BY rank LIMIT {limit}")
        story_ids = ranks["story_id"].to_pylist()
        activity = {story_id: [0] * _ACTIVITY_SLICES for story_id in story_ids}
        for row in session.rows(
            f"SELECT story_id, floor(hours_old * ?)::BIGINT AS back, count(*) AS articles FROM _store.article_ages"
            f" WHERE story_id IN {id_list(story_ids)} AND back < {_ACTIVITY_SLICES} GROUP BY ALL",
            [_ACTIVITY_SLICES / (2 * hours)],
        ):
            activity[row["story_id"]][-1 - row["back"]] = row["articles"]
        cards = _cards(session, story_ids)
    for name in ranks.column_names[1:]:
        cards = cards.append_column(name, ranks[name])
    return cards.append_column("activity", pa.array(list(activity.values()), pa.list_(pa.int32())))


def get_story(workspace: Workspace, story_id: int, article_limit: int | None) -> dict[str, Any]:
    with workspace.store.read() as session:
        current = session.value("SELECT current_story(?::BIGINT)", [story_id]) if abs(story_id) <= MAX_ID else 0
        found = session.rows(f"FROM stories WHERE story_id = {current}")
        if not found:
            raise NotFoundError(f"there is no story {story_id}")
        members = f"(FROM articles WHERE story_id = {current})"
        articles = session.rows(
            f"""
            SELECT article_id, title, url, outlet, lang, published, published_precision, duplicate_of, main_event_id
            FROM {members} ORDER BY published, article_id LIMIT {"ALL" if article_limit is None else article_limit}
            """
        )
        outlets = session.rows(
            f"SELECT outlet, min(published) AS first_report, count(*) AS articles FROM {members}"
            " WHERE outlet IS NOT NULL GROUP BY ALL ORDER BY first_report, outlet"
        )
        timeline = _timeline(session, current)
    return found[0] | {"timeline": timeline, "article_list": articles, "outlets": outlets}


def _timeline(session: Session, story_id: int) -> list[dict[str, Any]]:
    ranked = session.rows(
        f"FROM timelines WHERE story_id = {story_id} ORDER BY story_articles DESC, event_id LIMIT {MAX_TIMELINE}"
    )
    key_events = {row.pop("event_id"): row for row in sorted(ranked, key=lambda row: not row["main"])}
    # Side events of one sentence would repeat its words. What an article is mainly about always has its line.
    distinct = folded(session, list(key_events), MAX_TIMELINE, by_articles=False)
    shown = [event_id for event_id, row in key_events.items() if row["main"] or event_id in distinct]
    events = rows_by_id(session, "events", "event_id", shown).to_pylist()
    for event in events:
        key = key_events[event["event_id"]]
        event["day"] = event["happened"] or (key["first_report"] and key["first_report"].date())
        event |= {name: key[name] for name in ("story_articles", "main", "first_report")}
    return sorted(
        events, key=lambda event: (not event["day"], str(event["day"]), str(event["first_report"]), event["event_id"])
    )


def _cards(session: Session, story_ids: Ids) -> pa.Table:
    """Rows of `stories`, with the first outlets to report each and the opening of the article that names it."""
    stories = rows_by_id(session, f"_store.stories_among({[*map(int, story_ids), 0]})", "story_id", story_ids)
    outlets = dict(
        session.cursor.execute(
            f"""
            SELECT story_id, min_by(name, turn, 5) FROM (
                SELECT story_id, name, min(turn) AS turn FROM _store.story_members
                JOIN _store.report_order USING (article_id) JOIN _store.outlets USING (outlet_id)
                WHERE story_id IN {id_list(story_ids)} GROUP BY ALL
            ) GROUP BY story_id
            """
        ).fetchall()
    )
    named_by = stories["title_article_id"].to_pylist()
    texts = session.by_article("articles", f"article_id, left(text, {READ_CHARACTERS}) AS text", named_by)
    openings = {row["article_id"]: summary_of(row["text"]) for row in texts.to_pylist()}
    names = [outlets.get(story_id, []) for story_id in stories["story_id"].to_pylist()]
    return stories.append_column("outlets", pa.array(names, pa.list_(pa.string()))).append_column(
        "summary", pa.array([openings[article_id] for article_id in named_by], pa.string())
    )
