"""Gives one row to events that a reader would take for the same news."""

from collections import defaultdict
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from storage.coverage import reports_of
from storage.rows import rows_by_id
from storage.session import Session
from storage.shared_titles import telling_words
from storage.tokenizer import jaccard

_SAME_ARTICLES = 0.5
_SAME_WORDS = 0.5
_COLUMNS = """
    event_id, title, participants, story_id, if(happened <= last_seen, happened, NULL) AS day,
    reports >= 8 AND last_seen - first_seen > INTERVAL 7 DAYS AS is_lasting
"""


def folded(
    session: Session, ranked: list[int], limit: int, *, by_articles: bool, matches: pa.Table | None = None
) -> dict[int, int]:
    """The events to show, each with the number of lesser ones that it stands for.

    An event folds into a better one with the same title, or with much the same title and an article in common. With
    `by_articles` it also folds into one that has most of its articles, as the details of a day's news do, if that one
    has little more or is of its story: a pandemic that every article mentions stands for no other news. A single report
    keeps a row of its own. Given a search's `matches`, only those articles count.
    """
    rows = {row["event_id"]: row for row in rows_by_id(session, "events", "event_id", ranked, _COLUMNS).to_pylist()}
    words = {event_id: telling_words(row["title"], row["participants"]) for event_id, row in rows.items()}
    reports = _Reports(reports_of(session, ranked) if matches is None else matches, ranked)
    sizes = reports.counts

    def repeats(event_id: int, better: int, in_common: int) -> bool:
        if _have_other_figures(words[event_id], words[better]):
            return False
        if jaccard(words[event_id], words[better]) >= _SAME_WORDS:
            return True
        if not by_articles or sizes[event_id] == 1 < sizes[better] or _is_own_news(rows[event_id], rows[better]):
            return False
        sides = (event_id,) if rows[event_id]["story_id"] == rows[better]["story_id"] else (event_id, better)
        return in_common >= _SAME_ARTICLES * max(sizes[side] for side in sides)

    related: dict[int, int] = {}
    # The ranks of the shown events that have a title, and of those that have some of an event's reports.
    titled: dict[frozenset[str], list[int]] = defaultdict(list)
    shared: dict[int, dict[int, int]] = defaultdict(dict)
    for rank, event_id in enumerate(ranked):
        rivals = sorted((dict.fromkeys(titled[words[event_id]], 0) | shared[event_id]).items())
        if better := next((ranked[at] for at, in_common in rivals if repeats(event_id, ranked[at], in_common)), None):
            related[better] += 1
        elif len(related) < limit:
            related[event_id] = 0
            titled[words[event_id]].append(rank)
            for other, in_common in reports.shared_with(rank).items():
                shared[other][rank] = in_common
    return related


def _have_other_figures(words: frozenset[str], others: frozenset[str]) -> bool:
    """As the elections of two years do."""
    return all(any(map(str.isdigit, own)) for own in (words - others, others - words))


def _is_own_news(event: dict[str, Any], better: dict[str, Any]) -> bool:
    """It is no detail of the other if it followed days later, or is told for weeks and not dated to the same day."""
    if event["day"] and better["day"] and (days_later := (event["day"] - better["day"]).days) >= -1:
        return days_later > 1
    return bool(event["is_lasting"])


class _Reports:
    """The reports of ranked events, from rows of `id, report`. In arrays, as an event may span the index."""

    def __init__(self, told: pa.Table, ranked: list[int]) -> None:
        event_ids = pa.array(ranked, pa.int64())
        told = told.select(["id", "report"]).filter(pc.is_in(told["id"], event_ids))
        pairs = np.sort(told["report"].to_numpy() * len(ranked) + pc.index_in(told["id"], event_ids).to_numpy())
        reports, ranks = np.divmod(pairs[np.diff(pairs, prepend=-1) > 0], len(ranked))
        opens = np.diff(reports, prepend=-1) > 0
        counts = np.bincount(ranks, minlength=len(ranked))
        self.counts = dict(zip(ranked, counts.tolist(), strict=True))
        self._events_by_report = pa.ListArray.from_arrays(np.flatnonzero(np.r_[opens, True]), event_ids.take(ranks))
        self._reports_by_rank = np.split((opens.cumsum() - 1)[np.argsort(ranks)], counts.cumsum())

    def shared_with(self, rank: int) -> dict[int, int]:
        """How many of this one's reports each event has."""
        events, counts = self._events_by_report.take(self._reports_by_rank[rank]).flatten().value_counts().flatten()
        return dict(zip(events.to_pylist(), counts.to_pylist(), strict=True))
