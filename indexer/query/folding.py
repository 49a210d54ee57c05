"""Gives one row to events that a reader would take for the same news."""

import pyarrow as pa
import pyarrow.compute as pc

from storage.coverage import reports_of
from storage.rows import rows_by_id
from storage.session import Session
from storage.shared_titles import telling_words
from storage.tokenizer import jaccard

_SAME_ARTICLES = 0.5
_SAME_WORDS = 0.5


def folded(
    session: Session, ranked: list[int], limit: int, *, by_articles: bool, matches: pa.Table | None = None
) -> dict[int, int]:
    """The events to show, each with the number of lesser ones that it stands for.

    An event folds into a better one with the same title, or with much the same title and an article in common. With
    `by_articles` it also folds into one that has most of its articles, as the details of a day's news do, if that one
    has little more or is of its story: a pandemic that every article mentions stands for no other news. A single report
    keeps a row of its own. Given a search's `matches`, only those articles count.
    """
    summaries = rows_by_id(session, "events", "event_id", ranked, "event_id, title, participants, story_id").to_pylist()
    stories = {row["event_id"]: row["story_id"] for row in summaries}
    words = {row["event_id"]: telling_words(row["title"], row["participants"]) for row in summaries}
    reports = reports_of(session, ranked) if matches is None else _matching_reports(matches, ranked)

    def repeats(event_id: int, better: int) -> bool:
        if jaccard(words[event_id], words[better]) >= _SAME_WORDS:
            return True
        if not by_articles or len(reports[event_id]) == 1 < len(reports[better]):
            return False
        sides = (event_id,) if stories[event_id] == stories[better] else (event_id, better)
        return len(reports[event_id] & reports[better]) >= _SAME_ARTICLES * max(len(reports[side]) for side in sides)

    related: dict[int, int] = {}
    shown_with: dict[int | frozenset[str], list[tuple[int, int]]] = {}
    for rank, event_id in enumerate(ranked):
        ties: list[int | frozenset[str]] = [*reports[event_id], words[event_id]]
        rivals = sorted({shown for tie in ties for shown in shown_with.get(tie, [])})
        if better := next((rival for _, rival in rivals if repeats(event_id, rival)), None):
            related[better] += 1
        elif len(related) < limit:
            related[event_id] = 0
            for tie in ties:
                shown_with.setdefault(tie, []).append((rank, event_id))
    return related


def _matching_reports(matches: pa.Table, event_ids: list[int]) -> dict[int, set[int]]:
    listed = matches.filter(pc.is_in(matches["id"], pa.array(event_ids, pa.int64())))
    rows = listed.group_by("id").aggregate([("report", "list")]).to_pylist()
    return {row["id"]: set(row["report_list"]) for row in rows}
