"""What a search asks for, as SQL conditions on events or stories."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

import pyarrow as pa

from indexer.analysis.rows import MAX_ID
from indexer.analysis.words import literal, parse_words, pattern_of
from indexer.errors import UsageError
from indexer.outlets import find_outlets
from indexer.workspace import Workspace
from storage.session import Session

NEWS_WINDOW = timedelta(hours=48)
MAX_MEANING_CHARACTERS = 5000
_MEANING_ARTICLES = 200
# Every text has nearest neighbours. Those that are far off, or far behind the best, are no answer.
_LEAST_SIMILARITY, _SHARE_OF_BEST = 0.3, 0.65

Key = Literal["event_id", "story_id"]
_TABLES = {
    "event_id": ("_store.events", "reports DESC, sources DESC, lead_articles DESC, mentions DESC"),
    "story_id": ("_store.story_counts", "reports DESC, sources DESC, last_seen DESC"),
}


@dataclass(slots=True, frozen=True)
class Search:
    words: str | None = None
    since: datetime | None = None
    until: datetime | None = None
    source: str | None = None
    lang: str | None = None
    all_time: bool = False
    participant: str | None = None
    place: str | None = None
    meaning: bool = False

    @property
    def text(self) -> str:
        return (self.words or "").strip()

    @property
    def is_news(self) -> bool:
        """With nothing to look for, the answer is what is most covered."""
        return not (self.text or self.participant or self.place)


def ranked_ids(workspace: Workspace, session: Session, search: Search, key: Key, limit: int) -> list[int]:
    """The events or stories that a search finds: the most relevant first, and of those the most covered."""
    rows, order = _TABLES[key]
    if search.meaning and not search.text:
        raise UsageError("a search by meaning needs some words")
    found = {"found": _matches(workspace, session, search, key)} if search.text else {}
    if found:
        rows, order = f"{rows} JOIN found USING ({key})", f"relevance DESC, {order}"
    query = f"SELECT {key} FROM {rows} WHERE {_conditions(session, search, key)} ORDER BY {order}, {key}"
    return session.column(f"{query} LIMIT {min(limit, MAX_ID)}", None, **found).tolist()


def _matches(workspace: Workspace, session: Session, search: Search, key: Key) -> pa.Table:
    """`key, relevance` of what the search's words find."""
    articles = "(SELECT *, main_event_id AS event_id FROM _store.articles) JOIN _store.story_members USING (article_id)"
    if search.meaning:
        return session.table(
            f"SELECT {key}, max(similarity) AS relevance FROM {articles} JOIN hits USING (article_id) GROUP BY ALL",
            hits=_nearest(workspace, search.text),
        )
    words = parse_words(search.text)
    if not words.patterns:
        return pa.schema({key: pa.int64(), "relevance": pa.float32()}).empty_table()
    # Per term: 2 if a headline has it, 1 if only a text does. An event goes by the articles mainly about it.
    in_title = [f"regexp_matches(title, {literal(pattern)})" for pattern in words.patterns]
    in_text = [f"regexp_matches(text, {literal(pattern)})" for pattern in words.patterns]
    strengths = ", ".join(
        f"CASE WHEN {title} THEN 2 WHEN {text} THEN 1 ELSE 0 END AS term{number}"
        for number, (title, text) in enumerate(zip(in_title, in_text, strict=True))
    )
    found = f"SELECT {key}, {strengths} FROM {articles}"
    if key == "event_id":
        own = ", ".join(f"2 * {title}::INT" for title in in_title)
        found += f" UNION ALL SELECT event_id, {own} FROM _store.events WHERE {' OR '.join(in_title)}"
    anywhere, headline = (words.sql(f"(max(term{{}}) >= {least})".format) for least in (1, 2))
    return session.table(f"SELECT {key}, ({headline})::FLOAT AS relevance FROM ({found}) GROUP BY 1 HAVING {anywhere}")


def _conditions(session: Session, search: Search, key: Key) -> str:
    required = ["true"]
    if search.is_news:
        required.append("reports >= 2" + (" AND lead_articles >= 1" if key == "event_id" else ""))
    if search.since:
        required.append(f"last_seen >= '{search.since}'")
    if search.until:
        required.append(f"first_seen <= '{search.until}'")
    if search.is_news and not (search.all_time or search.since or search.until):
        [latest] = session.rows("SELECT max(dated) AS dated, max(ingested) AS ingested FROM _store.articles")
        if latest["dated"]:
            dated, ingested = (latest[name] - NEWS_WINDOW for name in ("dated", "ingested"))
            required.append(f"coalesce(last_seen >= '{dated}', last_ingested >= '{ingested}')")
    reporting = "_store.mentions" if key == "event_id" else "_store.story_members"
    for wanted in article_conditions(session, search.source, search.lang):
        required.append(
            f"{key} IN (SELECT {key} FROM {reporting} JOIN _store.articles USING (article_id) WHERE {wanted})"
        )
    mentions = "_store.mentions" + (" JOIN _store.story_members USING (article_id)" if key == "story_id" else "")
    for wanted in mention_conditions(search.participant, search.place):
        required.append(f"{key} IN (SELECT {key} FROM {mentions} WHERE {wanted})")
    return " AND ".join(required)


def article_conditions(session: Session, source: str | None, lang: str | None) -> list[str]:
    required = [f"lang = lower({literal(lang)})"] if lang else []
    if source:
        outlet_ids = ", ".join(map(str, [0, *find_outlets(session, source)]))
        required.append(f"(lower(source) = lower({literal(source)}) OR outlet_id IN ({outlet_ids}))")
    return required


def mention_conditions(participant: str | None, place: str | None, arguments: str = "_store.arguments") -> list[str]:
    return [
        f"mention_id IN (SELECT mention_id FROM {arguments}"
        f" WHERE role = '{role}' AND regexp_matches(name, {literal(pattern_of(name))}))"
        for role, name in (("participant", participant), ("place", place))
        if name
    ]


def _nearest(workspace: Workspace, text: str) -> pa.Table:
    if len(text) > MAX_MEANING_CHARACTERS:
        raise UsageError(f"a search by meaning may be {MAX_MEANING_CHARACTERS:,} characters long at most")
    hits = workspace.engine().search(text, _MEANING_ARTICLES)
    least = max([_LEAST_SIMILARITY, *(_SHARE_OF_BEST * similarity for _, similarity in hits)])
    rows = [{"article_id": article_id, "similarity": value} for article_id, value in hits if value >= least]
    return pa.Table.from_pylist(rows, pa.schema({"article_id": pa.int64(), "similarity": pa.float32()}))
