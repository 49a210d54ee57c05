"""Stories as readers see them."""

from typing import Any

import pyarrow as pa

from storage.rows import MAX_ID, existing_row, id_list, rows_by_id
from storage.session import Ids, Session


def existing_story(session: Session, story_id: int) -> dict[str, Any]:
    """The row of the story that this id now stands for."""
    current = session.value("SELECT current_story(?::BIGINT)", [story_id]) if abs(story_id) <= MAX_ID else story_id
    return existing_row(session, "story", current)


def story_title(session: Session, story_id: int | None) -> str | None:
    return session.value(f"SELECT title FROM _store.story_titles WHERE story_id = {story_id or 0}")


def story_cards(session: Session, story_ids: Ids, period: str) -> pa.Table:
    """Rows of `stories`, with the first `outlets` to report each in a period."""
    stories = rows_by_id(session, f"_store.stories_among({[*map(int, story_ids), 0]})", "story_id", story_ids)
    outlets = session.mapping(
        f"""
        SELECT story_id, min_by(name, turn, 5) FROM (
            SELECT story_id, name, min(turn) AS turn FROM _store.story_members
            JOIN _store.report_order USING (article_id) JOIN _store.outlets USING (outlet_id)
            WHERE story_id IN {id_list(story_ids)} AND {period} GROUP BY ALL
        ) GROUP BY story_id
        """
    )
    names = [outlets.get(story_id, []) for story_id in stories["story_id"].to_pylist()]
    return stories.append_column("outlets", pa.array(names, pa.list_(pa.string())))


def story_articles(session: Session, story_id: int, limit: int | None) -> list[dict[str, Any]]:
    return session.rows(
        f"""
        SELECT article_id, headline AS title, url, outlet, lang, published, published_precision, duplicate_of,
               main_event_id
        FROM articles JOIN (SELECT article_id, turn FROM _store.report_order) USING (article_id)
        WHERE story_id = {story_id} ORDER BY turn LIMIT {"ALL" if limit is None else limit}
        """
    )


def story_outlets(session: Session, story_id: int) -> list[dict[str, Any]]:
    return session.rows(
        f"""
        SELECT name AS outlet, arg_min(dated, turn) AS first_report, count(*) AS articles,
               arg_min_null(published_precision, turn) AS published_precision
        FROM _store.story_members JOIN _store.report_order USING (article_id) JOIN _store.outlets USING (outlet_id)
        WHERE story_id = {story_id} GROUP BY ALL ORDER BY min(turn)
        """
    )


def timeline_events(session: Session, story_id: int, limit: int) -> list[dict[str, Any]]:
    return session.rows(
        f"SELECT * EXCLUDE (story_id, repeats) FROM _store.timeline_of({story_id}) WHERE repeats IS NULL"
        f" ORDER BY story_articles DESC, event_id LIMIT {limit}"
    )


def stories_of_event(session: Session, event_id: int, limit: int) -> list[dict[str, Any]]:
    """The stories in which most articles mention an event."""
    counts = session.rows(
        f"""
        SELECT story_id, count(DISTINCT article_id) AS articles
        FROM _store.mentions JOIN _store.story_members USING (article_id) WHERE event_id = {event_id}
        GROUP BY ALL ORDER BY articles DESC, story_id LIMIT {limit}
        """
    )
    story_ids = id_list([row["story_id"] for row in counts])
    title_of = session.mapping(f"SELECT story_id, title FROM _store.story_titles WHERE story_id IN {story_ids}")
    return [row | {"title": title_of[row["story_id"]]} for row in counts]


def trending_stories(session: Session, hours: float, limit: int) -> pa.Table:
    return session.table(f"FROM _store.trending({float(hours)}) ORDER BY rank LIMIT {limit}")


def story_activity(session: Session, story_ids: list[int], hours: float, slices: int) -> dict[int, list[int]]:
    """Each story's number of articles in equal slices of the index's latest hours, oldest first."""
    activity = {story_id: [0] * slices for story_id in story_ids}
    for row in session.rows(
        f"SELECT story_id, floor(hours_old * ?)::BIGINT AS back, count(*) AS articles FROM _store.article_ages"
        f" WHERE story_id IN {id_list(story_ids)} AND back < {slices} GROUP BY ALL",
        [slices / hours],
    ):
        activity[row["story_id"]][-1 - row["back"]] = row["articles"]
    return activity
