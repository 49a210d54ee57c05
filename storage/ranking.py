"""Ranks the events or stories that meet a search's criteria, by how they were covered in its period."""

from typing import NamedTuple

import pyarrow as pa

from storage.criteria import EVERYTHING, Criteria
from storage.matching import event_matches, event_tellings, matching_articles, story_matches
from storage.periods import ALL_TIME
from storage.session import Session

_MOST_ROWS = 2**40
# What one outlet alone reports comes last, or its teasers and standing notices would pass for big news.
_COVERAGE = "{0}.sources > 1 DESC, {0}.reports DESC, {0}.sources DESC"
_EVENT_COUNTS = ("mentions", "articles", "reports", "lead_articles", "sources")
_STORY_COUNTS = ("articles", "reports", "sources")


class Wanted(NamedTuple):
    criteria: Criteria
    period: str  # see `storage.periods`
    nearest: pa.Table | None  # `article_id, relevance`, from a search by meaning
    leading: bool  # only events that an article of the period leads with
    least_reports: int

    @property
    def takes_every_article(self) -> bool:
        return self.criteria == EVERYTHING and self.nearest is None


class Ranking(NamedTuple):
    rows: pa.Table  # in order: `id, relevance`, the number of `matches`, and the counts within the period
    matches: pa.Table  # see `storage.matching`
    period: str


def rank_stories(session: Session, wanted: Wanted, limit: int) -> Ranking:
    articles = matching_articles(session, wanted.criteria, wanted.period, wanted.nearest)
    matches = told = story_matches(session, articles, wanted.criteria)
    if not wanted.takes_every_article:
        told = story_matches(session, matching_articles(session, EVERYTHING, wanted.period, None), EVERYTHING)
    rows = session.table(
        f"""
        SELECT id, relevance, m.articles AS matches, {_columns(_STORY_COUNTS)}
        FROM _store.counts_of('matches') m JOIN _store.counts_of('told') p USING (id)
        JOIN (SELECT id, max(relevance) AS relevance, max(dated) AS latest FROM matches GROUP BY id) USING (id)
        WHERE p.reports >= {wanted.least_reports}
        ORDER BY relevance DESC, {_COVERAGE.format("m")}, {_COVERAGE.format("p")}, latest DESC, id
        LIMIT {min(limit, _MOST_ROWS)}
        """,
        matches=matches,
        told=told,
    )
    return Ranking(rows, matches, wanted.period)


def rank_events(session: Session, wanted: Wanted, limit: int) -> Ranking:
    """Most events have one report. They rank last, and so are read only if the others do not fill the list."""
    limit = min(limit, _MOST_ROWS)
    articles = matching_articles(session, wanted.criteria, wanted.period, wanted.nearest)
    found = []
    for tier in ("reports > 1", "reports = 1")[: 1 if wanted.least_reports > 1 else 2]:
        events = f"{tier} AND lead_articles >= {int(wanted.leading)}"
        if wanted.takes_every_article and wanted.period == ALL_TIME:  # the stored counts settle it
            order = f"{_COVERAGE.format('e')}, lead_articles DESC, mentions DESC, event_id"
            events = f"event_id IN (SELECT event_id FROM _store.events e WHERE {events} ORDER BY {order} LIMIT {limit})"
        found.append(event_matches(session, articles, wanted.criteria, events, wanted.nearest is not None))
        matches = pa.concat_tables(found)
        rows = _ranked_events(session, wanted, matches, limit)
        if rows["relevance"].to_pylist().count(1) == limit:
            break
    return Ranking(rows, matches, wanted.period)


def _ranked_events(session: Session, wanted: Wanted, matches: pa.Table, limit: int) -> pa.Table:
    tables = {"matches": matches, "told": matches}
    in_period = "_store.counts_of('told')"
    if wanted.period == ALL_TIME:
        in_period = "(SELECT *, event_id AS id FROM _store.events)"
    elif not wanted.takes_every_article:
        tables["told"] = event_tellings(session, matches["id"].unique().to_numpy(), wanted.period)
    return session.table(
        f"""
        SELECT id, relevance, m.articles AS matches, {_columns(_EVENT_COUNTS)}
        FROM _store.counts_of('matches') m JOIN {in_period} p USING (id)
        JOIN (SELECT id, max(relevance) AS relevance FROM matches GROUP BY id) USING (id)
        JOIN _store.events e ON e.event_id = id
        WHERE p.reports >= {wanted.least_reports} AND p.lead_articles >= {int(wanted.leading)}
        ORDER BY relevance DESC, m.sources > 1 DESC, m.reports DESC, e.reports > 1 DESC, m.sources DESC,
                 {_COVERAGE.format("p")}, p.lead_articles DESC, p.mentions DESC, id
        LIMIT {limit}
        """,
        **tables,
    )


def _columns(counts: tuple[str, ...]) -> str:
    return ", ".join(f"p.{name}" for name in counts)
