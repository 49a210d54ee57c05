"""Finds and ranks the events or stories that a search asks for."""

import pyarrow as pa

from indexer.errors import UsageError
from indexer.search.filters import Search, criteria_of
from indexer.workspace import Workspace
from storage.ranking import Key, Scope, rank
from storage.session import Session

MAX_MEANING_CHARACTERS = 5000
_MEANING_ARTICLES = 200
# Every text has nearest neighbours. Those that are far off, or far behind the best, are no answer.
_LEAST_SIMILARITY, _SHARE_OF_BEST = 0.3, 0.65


def ranked_ids(workspace: Workspace, session: Session, search: Search, key: Key, limit: int) -> list[int]:
    """The events or stories that a search finds: the most relevant first, and of those the most covered."""
    if search.meaning and not search.words:
        raise UsageError("a search by meaning needs some words")
    words = None if search.meaning else search.words
    criteria = criteria_of(session, words, search.participant, search.place, search.source, search.lang)
    scope = Scope(search.since, search.until, search.is_news, search.all_time)
    return rank(session, key, criteria, scope, limit, _nearest(workspace, search.words) if search.meaning else None)


def _nearest(workspace: Workspace, text: str) -> pa.Table:
    if len(text) > MAX_MEANING_CHARACTERS:
        raise UsageError(f"a search by meaning may be {MAX_MEANING_CHARACTERS:,} characters long at most")
    hits = workspace.engine().search(text, _MEANING_ARTICLES)
    least = max([_LEAST_SIMILARITY, *(_SHARE_OF_BEST * similarity for _, similarity in hits)])
    rows = [{"article_id": article_id, "similarity": value} for article_id, value in hits if value >= least]
    return pa.Table.from_pylist(rows, pa.schema({"article_id": pa.int64(), "similarity": pa.float32()}))
