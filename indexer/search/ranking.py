"""Turns a search into what the store is to rank."""

from datetime import datetime, timedelta

import pyarrow as pa

from indexer.errors import UsageError
from indexer.search.filters import Search, criteria_of
from indexer.search.outlet_names import require_known
from indexer.workspace import Workspace
from storage.periods import Edge, edge_at, edge_before_latest, period_between
from storage.ranking import Wanted
from storage.session import Session

NEWS_WINDOW = timedelta(hours=48)
MAX_MEANING_CHARACTERS = 5000
_MEANING_ARTICLES = 200
# Every text has nearest neighbours. Those that are far off, or far behind the best, are no answer.
_LEAST_SIMILARITY, _SHARE_OF_BEST = 0.3, 0.65


def wanted_by(workspace: Workspace, session: Session, search: Search) -> Wanted:
    """Only the unfiltered news leaves out what has a single report."""
    if search.meaning and not search.words:
        raise UsageError("a search by meaning needs some words")
    words = None if search.meaning else search.words
    criteria = criteria_of(session, words, search.participant, search.place, search.source, search.lang)
    if criteria.source:
        require_known(session, criteria.source)
    period = _period(session, search)
    nearest = _nearest(workspace, search.words) if search.meaning else None
    return Wanted(criteria, period, nearest, leading=search.is_news, least_reports=1 if search.is_filtered else 2)


def _period(session: Session, search: Search) -> str:
    is_latest = search.is_news and not (search.all_time or search.has_period)
    since, until = _edge(session, NEWS_WINDOW if is_latest else search.since), _edge(session, search.until)
    if since and until and since.timed > until.timed:
        raise UsageError("the period ends before it begins")
    return period_between(since, until)


def _edge(session: Session, limit: datetime | timedelta | None) -> Edge | None:
    if limit is None:
        return None
    return edge_before_latest(session, limit) if isinstance(limit, timedelta) else edge_at(limit)


def _nearest(workspace: Workspace, text: str) -> pa.Table:
    if len(text) > MAX_MEANING_CHARACTERS:
        raise UsageError(f"a search by meaning may be {MAX_MEANING_CHARACTERS:,} characters long at most")
    hits = workspace.engine().search(text, _MEANING_ARTICLES)
    least = max([_LEAST_SIMILARITY, *(_SHARE_OF_BEST * similarity for _, similarity in hits)])
    rows = [{"article_id": article_id, "relevance": value} for article_id, value in hits if value >= least]
    return pa.Table.from_pylist(rows, pa.schema({"article_id": pa.int64(), "relevance": pa.float32()}))
