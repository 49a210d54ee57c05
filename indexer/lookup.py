"""The news, and single events and articles."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

import pyarrow as pa

from indexer.errors import NotFoundError, UsageError
from indexer.ingest.identity import url_key_of, words_of
from indexer.outlets import find_outlets
from indexer.workspace import Workspace
from storage.session import Session

NEWS_WINDOW = timedelta(hours=48)
MAX_ID = 2**63 - 1
# Rows are folded into better ones, so more are read than will be shown.
_CANDIDATES_PER_ROW = 15
_SAME_ARTICLES = 0.5
_SAME_WORDS = 0.5


@dataclass(slots=True, frozen=True)
class EventFilter:
    words: str | None = None
    since: datetime | None = None
    until: datetime | None = None
    source: str | None = None
    lang: str | None = None
    all_time: bool = False


def list_events(workspace: Workspace, wanted: EventFilter, limit: int, fold: bool) -> pa.Table:
    with workspace.store.read() as session:
        conditions, params = event_conditions(session, wanted)
        count = min(int(limit) * (_CANDIDATES_PER_ROW if fold else 1), MAX_ID)
        # Nearly all events have one report and rank last, so their titles are searched only if rows are short.
        for tier in ("reports >= 2", "true"):
            ranked = session.column(
                f"""
                SELECT event_id FROM _store.events WHERE {tier} AND {" AND ".join(conditions)}
                ORDER BY reports DESC, sources DESC, lead_articles DESC, mentions DESC, event_id LIMIT {count}
                """,
                params,
            )
            if len(ranked) >= min(count, 3 * limit) or not wanted.words:
                break
        rows = session.table(
            "SELECT e.* FROM events e JOIN ranked USING (event_id) ORDER BY place",
            ranked=pa.table({"event_id": ranked, "place": pa.arange(0, len(ranked))}),
        )
        related = _fold(session, rows, limit) if fold else dict.fromkeys(range(len(rows)), 0)
    shown = rows.take(pa.array(list(related), pa.int64()))
    return shown.append_column("related", pa.array(list(related.values()), pa.int32()))


def event_conditions(session: Session, wanted: EventFilter) -> tuple[list[str], list[Any]]:
    """SQL conditions on `_store.events`, and their parameters."""
    terms = [phrase or word for phrase, word in re.findall(r'"([^"]+)"|(\S+)', wanted.words or "")]
    conditions: list[str] = ["true"] if terms else ["reports >= 2", "lead_articles >= 1"]
    params: list[Any] = []

    def require(condition: str, *values: Any) -> None:
        conditions.append(condition)
        params.extend(values)

    if wanted.since:
        require("last_seen >= ?", wanted.since)
    if wanted.until:
        require("first_seen <= ?", wanted.until)
    if not (terms or wanted.all_time or wanted.since or wanted.until):
        [latest] = session.rows("SELECT max(dated) AS dated, max(ingested) AS ingested FROM _store.articles")
        if latest["dated"]:
            starts = (latest["dated"] - NEWS_WINDOW, latest["ingested"] - NEWS_WINDOW)
            require("coalesce(last_seen >= ?, last_ingested >= ?)", *starts)
    reported = "event_id IN (SELECT event_id FROM _store.mentions JOIN _store.articles a USING (article_id) WHERE {})"
    if wanted.source:
        require(
            reported.format("lower(source) = lower(?) OR list_contains(?::BIGINT[], outlet_id)"),
            wanted.source,
            find_outlets(session, wanted.source),
        )
    if wanted.lang:
        require(reported.format("lang = lower(?)"), wanted.lang)
    if terms:
        # An event matches by its own title, or by the headline of an article that is mainly about it.
        matches = " AND ".join(["regexp_matches(title, ?, 'i')"] * len(terms))
        patterns = [_word_start(term) for term in terms]
        headlines = f"SELECT main_event_id FROM _store.articles WHERE main_event_id IS NOT NULL AND {matches}"
        require(f"({matches} OR event_id IN ({headlines}))", *patterns, *patterns)
    return conditions, params


def _word_start(term: str) -> str:
    return (r"\b" if term[0].isascii() and term[0].isalnum() else "") + re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", term)


def _fold(session: Session, events: pa.Table, limit: int) -> dict[int, int]:
    """The rows to show, each with the number of lesser rows that tell the same news."""
    reports = session.table(
        """
        SELECT event_id, list(DISTINCT coalesce(duplicate_of, article_id)) AS reports
        FROM _store.mentions JOIN _store.articles USING (article_id) WHERE event_id IN (FROM listed) GROUP BY ALL
        """,
        listed=events["event_id"].to_numpy(),
    ).to_pydict()
    reports_of = dict(zip(reports["event_id"], map(set, reports["reports"]), strict=True))
    rows = [
        (reports_of[event_id], {word for word in words_of(title) if len(word) > 3 or word.isdigit()})
        for event_id, title in zip(events["event_id"].to_pylist(), events["title"].to_pylist(), strict=True)
    ]
    related: dict[int, int] = {}
    shown_with: dict[int | frozenset[str], list[int]] = {}
    for row, (articles, words) in enumerate(rows):
        ties = [*articles, frozenset(words)]
        for better in sorted({shown for tie in ties for shown in shown_with.get(tie, [])}):
            their_articles, their_words = rows[better]
            same_words = len(words & their_words) >= _SAME_WORDS * max(1, len(words | their_words))
            if same_words or len(articles & their_articles) >= _SAME_ARTICLES * len(articles):
                related[better] += 1
                break
        else:
            if len(related) < limit:
                related[row] = 0
                for tie in ties:
                    shown_with.setdefault(tie, []).append(row)
    return related


def get_event(workspace: Workspace, event_id: int, mention_limit: int | None) -> dict[str, Any]:
    with workspace.store.read() as session:
        current = session.value("SELECT current_event(?::BIGINT)", [event_id]) if abs(event_id) <= MAX_ID else 0
        if current is None:
            raise NotFoundError(f"event {event_id} is gone: its mentions were edited away or forgotten")
        found = session.rows(f"FROM events WHERE event_id = {current}")
        if not found:
            raise NotFoundError(f"there is no event {event_id}")
        mentions = session.table(
            f"""
            SELECT m.* FROM _store.mentions m JOIN _store.articles USING (article_id) WHERE event_id = {current}
            ORDER BY dated, article_id, ordinal LIMIT {"ALL" if mention_limit is None else int(mention_limit)}
            """
        )
        return found[0] | {"mention_list": _in_context(session, mentions)}


def get_article(workspace: Workspace, reference: int | str) -> dict[str, Any]:
    with workspace.store.read() as session:
        article_ids = find_articles(session, reference)
        if not article_ids:
            raise NotFoundError(f"there is no article {reference}")
        if len(article_ids) > 1:
            raise ambiguity(reference, article_ids)
        [article] = session.rows(f"FROM articles WHERE article_id = {article_ids[0]}")
        mentions = session.table(f"FROM _store.mentions WHERE article_id = {article_ids[0]} ORDER BY ordinal")
        return article | {"mention_list": _in_context(session, mentions)}


def find_articles(session: Session, reference: int | str) -> list[int]:
    """An integer is an `article_id`. A string may also be the input's id or a URL: `article:7`, `id:7`."""
    text = str(reference)
    number = re.fullmatch(r"(?:article:)?([0-9]{1,18})", text)
    found = session.by_article("articles", "article_id", [int(number[1])] if number else [])["article_id"].to_pylist()
    if isinstance(reference, str):
        found += session.column(
            "SELECT article_id FROM _store.articles WHERE external_id IN (?, ?)"
            " UNION SELECT article_id FROM _store.revisions WHERE url_key = ?",
            [text, text.removeprefix("id:"), url_key_of(text)],
        ).tolist()
    return sorted(set(found))


def ambiguity(reference: int | str, article_ids: list[int]) -> UsageError:
    choices = ", ".join(f"article:{article_id}" for article_id in article_ids[:10])
    return UsageError(f"{reference} names {len(article_ids)} articles: choose from {choices}")


def _in_context(session: Session, mentions: pa.Table) -> list[dict[str, Any]]:
    columns = "article_id, title, text, url, source, outlet_id, lang, published, published_precision, duplicate_of"
    found = session.by_article("articles", columns, mentions["article_id"].to_numpy()).to_pylist()
    articles = {article["article_id"]: article for article in found}
    outlet_ids = [article["outlet_id"] for article in found if article["outlet_id"]]
    outlets = session.table("FROM _store.outlets WHERE outlet_id IN (FROM named)", named=outlet_ids).to_pydict()
    names = dict(zip(outlets["outlet_id"], outlets["name"], strict=True))
    rows = mentions.drop_columns("ordinal").to_pylist()
    for row in rows:
        article = articles[row["article_id"]]
        row["field"] = "title" if row.pop("in_title") else "text"
        field, end = article[row["field"]], row.pop("sentence_end")
        row["sentence"] = field and field[row["sentence_start"] : end]
        row["outlet"] = names.get(article["outlet_id"])
        row |= {name: value for name, value in article.items() if name not in ("text", "outlet_id")}
    return rows
