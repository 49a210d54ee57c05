"""Ranks the events or stories that meet a search's criteria."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa

from storage.criteria import Criteria, Words
from storage.session import Session

NEWS_WINDOW = timedelta(hours=48)
_FIRST_TITLES_PER_ROW, _MOST_ROWS = 4, 2**40

Key = Literal["event_id", "story_id"]
# What one outlet alone reports comes last, or its teasers and standing notices would pass for big news.
_COVERAGE = "sources > 1 DESC, reports DESC, sources DESC"
_ORDERS = {
    "event_id": f"{_COVERAGE}, lead_articles DESC, mentions DESC, event_id",
    "story_id": f"{_COVERAGE}, last_seen DESC, story_id",
}
_ROWS = {"event_id": "_store.events", "story_id": "_store.story_counts"}
_OF_ARTICLES = {
    "event_id": "(SELECT article_id, main_event_id AS event_id FROM _store.articles)",
    "story_id": "_store.story_members",
}


class Scope(NamedTuple):
    """The news is what several reports cover, in the latest hours unless other times are asked for."""

    since: datetime | None
    until: datetime | None
    is_news: bool
    all_time: bool


def rank(
    session: Session, key: Key, criteria: Criteria, scope: Scope, limit: int, nearest: pa.Table | None
) -> list[int]:
    """`nearest` holds the `article_id, similarity` that a search by meaning found."""
    limit, conditions = min(limit, _MOST_ROWS), _conditions(session, criteria, scope, key)
    if nearest is not None:
        hits = nearest
        found = f"SELECT {key}, max(similarity) AS relevance FROM {_OF_ARTICLES[key]} JOIN hits USING (article_id)"
        found += f" GROUP BY {key}"
    elif words := criteria.words:
        if not words.terms:
            return []
        hits = _articles_with(session, words)
        if key == "event_id":
            return _events_with(session, words, hits, conditions, limit)
        found = f"SELECT story_id, {_holds(words, 2)} AS relevance FROM ({_strengths(words, key)})"
        found += f" WHERE {_holds(words, 1)}"
    else:
        query = f"SELECT {key} FROM {_ROWS[key]} WHERE {conditions} ORDER BY {_ORDERS[key]} LIMIT {limit}"
        return session.column(query).tolist()
    return session.column(
        f"SELECT {key} FROM {_ROWS[key]} JOIN ({found}) USING ({key}) WHERE {conditions}"
        f" ORDER BY relevance DESC, {_ORDERS[key]} LIMIT {limit}",
        hits=hits,
    ).tolist()


def _articles_with(session: Session, words: Words) -> pa.Table:
    """Each term's strength in the articles that hold any; in all, if a search such as `NOT oil` needs none."""
    terms = ", ".join(f"({term.strength()})::TINYINT AS term{number}" for number, term in enumerate(words.terms))
    found = session.table(f"SELECT article_id, {terms} FROM _store.words")
    if session.value(f"SELECT {words.sql(lambda _: 'false')}"):
        return found
    return found.filter(np.any([column.to_numpy() > 0 for column in found.columns[1:]], axis=0))


def _strengths(words: Words, key: Key) -> str:
    """Each term's strength in a story's articles, or in the articles that are mainly about an event."""
    terms = ", ".join(f"max(term{number}) AS term{number}" for number in range(len(words.terms)))
    return f"SELECT {key}, {terms} FROM {_OF_ARTICLES[key]} JOIN hits USING (article_id) GROUP BY {key}"


def _holds(words: Words, least: int) -> str:
    return f"({words.sql(lambda term: f'(term{term} >= {least})')})"


def _events_with(session: Session, words: Words, hits: pa.Table, conditions: str, limit: int) -> list[int]:
    """An event's own title counts as a headline. Titles are many, so they are read by rank, as far as needed."""
    best: list[int] = []
    lesser: list[int] = []
    strengths = ", ".join(
        f"greatest(own{number}, 2 * coalesce({term.found_in('title')}, false)::INT) AS term{number}"
        for number, term in enumerate(words.terms)
    )
    for ranked in _candidate_events(session, words, hits, conditions, _FIRST_TITLES_PER_ROW * limit):
        ranked = ranked.filter(ranked["promising"]) if len(lesser) >= limit else ranked
        found = session.table(
            f"""
            SELECT event_id, {_holds(words, 2)} AS in_headline
            FROM (SELECT event_id, place, {strengths} FROM ranked JOIN _store.events USING (event_id))
            WHERE {_holds(words, 1)} ORDER BY place
            """,
            ranked=ranked.append_column("place", [np.arange(len(ranked))]),
        )
        event_ids, in_headline = (column.to_numpy() for column in found.columns)
        best += event_ids[in_headline].tolist()
        lesser += event_ids[~in_headline].tolist()
        if len(best) >= limit:
            break
    return (best + lesser)[:limit]


def _candidate_events(session: Session, words: Words, hits: pa.Table, conditions: str, size: int) -> Iterator[pa.Table]:
    """The events that might match, by rank, in ever larger parts. `promising` ones might match in a headline.

    A title is cut from one article, and so can hold a term only if that article does.
    """

    def might_hold(least: int) -> str:
        return words.sql(
            lambda term: f"(own{term} >= {least}" + (")" if term in words.negated else f" OR told.term{term} > 0)")
        )

    own = ", ".join(f"coalesce(own.term{term}, 0) AS own{term}" for term in range(len(words.terms)))
    main_events = session.table(_strengths(words, "event_id"), hits=hits)
    for tier in ("reports > 1", "reports = 1"):  # the few that rank first, and the many
        ranked = session.table(
            f"""
            SELECT event_id, {own}, coalesce({might_hold(2)}, false) AS promising
            FROM (FROM _store.events WHERE {tier} AND {conditions}) LEFT JOIN own USING (event_id)
            LEFT JOIN hits told ON told.article_id = title_article_id
            WHERE {might_hold(1)} ORDER BY {_ORDERS["event_id"]}
            """,
            own=main_events,
            hits=hits,
        )
        while size and len(ranked):
            yield ranked.slice(0, size)
            ranked, size = ranked.slice(size), min(8 * size, _MOST_ROWS)


def _conditions(session: Session, criteria: Criteria, scope: Scope, key: Key) -> str:
    required = ["true"]
    if scope.is_news:
        required.append("reports >= 2" + (" AND lead_articles >= 1" if key == "event_id" else ""))
    if scope.since:
        required.append(f"last_seen >= '{scope.since}'")
    if scope.until:
        required.append(f"first_seen <= '{scope.until}'")
    if scope.is_news and not (scope.all_time or scope.since or scope.until):
        [latest] = session.rows("SELECT max(dated) AS dated, max(ingested) AS ingested FROM _store.articles")
        if latest["dated"]:
            dated, ingested = (latest[name] - NEWS_WINDOW for name in ("dated", "ingested"))
            required.append(f"coalesce(last_seen >= '{dated}', last_ingested >= '{ingested}')")
    reporting = "_store.mentions" if key == "event_id" else "_store.story_members"
    for wanted in criteria.on_articles():
        required.append(
            f"{key} IN (SELECT {key} FROM {reporting} JOIN _store.articles USING (article_id) WHERE {wanted})"
        )
    mentions = "_store.mentions" + (" JOIN _store.story_members USING (article_id)" if key == "story_id" else "")
    for wanted in criteria.on_mentions():
        required.append(f"{key} IN (SELECT {key} FROM {mentions} WHERE {wanted})")
    return " AND ".join(required)
