"""Ranks the events or stories that meet a search's criteria, by how they were covered in its period."""

from itertools import pairwise
from typing import NamedTuple

import pyarrow as pa

from storage.criteria import EVERYTHING, Criteria
from storage.matching import (
    FEW_ARTICLES,
    event_matches,
    event_tellings,
    matching_articles,
    story_matches,
    story_tellings,
)
from storage.periods import ALL_TIME
from storage.session import Session

_MOST_ROWS = 2**40
_WIDELY_REPORTED = 8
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

    @property
    def has_stored_counts(self) -> bool:
        return self.takes_every_article and self.period == ALL_TIME


class Ranking(NamedTuple):
    rows: pa.Table  # in order: `id, relevance`, the number of `matches`, and the counts within the period
    matches: pa.Table  # see `storage.matching`
    period: str


def rank_stories(session: Session, wanted: Wanted, limit: int) -> Ranking:
    """Their other articles only break ties, and so are counted just for the stories that can reach the list."""
    limit = min(limit, _MOST_ROWS)
    articles = matching_articles(session, wanted.criteria, wanted.period, wanted.nearest)
    matches = story_matches(session, articles, wanted.criteria)
    leaders = session.table(
        f"""
        SELECT *, rank() OVER (ORDER BY relevance DESC, {_COVERAGE.format("m")}) AS place
        FROM _store.counts_of('matches') m
        JOIN (SELECT id, max(relevance) AS relevance, max(dated) AS latest FROM matches GROUP BY id) USING (id)
        WHERE reports >= {wanted.least_reports} QUALIFY place <= {limit}
        """,
        matches=matches,
    )
    rows = session.table(
        f"""
        SELECT id, relevance, m.articles AS matches, {_columns(_STORY_COUNTS)}
        FROM leaders m JOIN _store.counts_of('told') p USING (id)
        ORDER BY place, {_COVERAGE.format("p")}, latest DESC, id LIMIT {limit}
        """,
        leaders=leaders,
        told=story_tellings(session, leaders["id"].to_numpy(), wanted.period),
    )
    return Ranking(rows, matches, wanted.period)


def rank_events(session: Session, wanted: Wanted, limit: int) -> Ranking:
    """Events are read in tiers by their reports, until none with fewer could reach the list. Most have only one."""
    limit = min(limit, _MOST_ROWS)
    articles = matching_articles(session, wanted.criteria, wanted.period, wanted.nearest)
    floors = [1] if wanted.least_reports > 1 else [1, 0]
    if wanted.criteria.words and len(articles) > FEW_ARTICLES:
        floors.insert(0, _WIDELY_REPORTED)
    found = []
    for ceiling, floor in pairwise([_MOST_ROWS, *floors]):
        events = f"reports > {floor} AND reports <= {ceiling} AND lead_articles >= {int(wanted.leading)}"
        if wanted.has_stored_counts:
            order = f"{_COVERAGE.format('e')}, lead_articles DESC, mentions DESC, event_id"
            events = f"event_id IN (SELECT event_id FROM _store.events e WHERE {events} ORDER BY {order} LIMIT {limit})"
        found.append(event_matches(session, articles, wanted.criteria, events, wanted.nearest is not None))
        matches = pa.concat_tables(found)
        rows = _ranked_events(session, wanted, matches, limit)
        if sum(reports >= floor for reports in rows["outranks"].to_pylist()) == limit:
            break
    return Ranking(rows.drop_columns("outranks"), matches, wanted.period)


def _ranked_events(session: Session, wanted: Wanted, matches: pa.Table, limit: int) -> pa.Table:
    """A row `outranks` every unread event with at most that many reports, however well those match."""
    tables = {"matches": matches, "told": matches}
    in_period = "_store.counts_of('told')"
    if wanted.period == ALL_TIME:
        in_period = "(SELECT *, event_id AS id FROM _store.events)"
    elif not wanted.takes_every_article:
        tables["told"] = event_tellings(session, matches["id"].unique().to_numpy(), wanted.period)
    matching = in_period if wanted.has_stored_counts else "_store.counts_of('matches')"
    return session.table(
        f"""
        SELECT id, relevance, m.articles AS matches, {_columns(_EVENT_COUNTS)},
               CASE WHEN relevance != 1 THEN 0 WHEN m.sources > 1 THEN m.reports - 1 ELSE 1 END AS outranks
        FROM (SELECT id, max(relevance) AS relevance FROM matches GROUP BY id)
        JOIN {matching} m USING (id) JOIN {in_period} p USING (id) JOIN _store.events e ON e.event_id = id
        WHERE p.reports >= {wanted.least_reports} AND p.lead_articles >= {int(wanted.leading)}
        ORDER BY relevance DESC, m.sources > 1 DESC, m.reports DESC, e.reports > 1 DESC, m.sources DESC,
                 {_COVERAGE.format("p")}, p.lead_articles DESC, p.mentions DESC, id
        LIMIT {limit}
        """,
        **tables,
    )


def _columns(counts: tuple[str, ...]) -> str:
    return ", ".join(f"p.{name}" for name in counts)
