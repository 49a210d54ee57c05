"""What must be true of every index."""

import duckdb

from storage.errors import CorefeedError, first_line
from storage.event_keys import DORMANT_UNTIL
from storage.session import Session
from storage.store import Store
from storage.tables import LINK_TABLES, TABLES

_MENTIONS = "(SELECT mention_id FROM _store.mentions)"
_ARTICLES = "(SELECT article_id FROM _store.articles)"
_EVENTS = "(SELECT event_id FROM _store.events)"
_EVENTS_PER_PASS = 250_000


def _repeated(table: str, key: str) -> str:
    return f"SELECT {key.split(',')[0]} FROM _store.{table} GROUP BY {key} HAVING count(*) > 1"


def _dangling(table: str, known: str, *columns: str) -> str:
    return " UNION ALL ".join(
        f"SELECT {column} FROM _store.{table} WHERE {column} NOT IN {known}" for column in columns
    )


def _beyond(table: str, column: str, counter: str) -> str:
    last = f"(SELECT coalesce(max(value), 0) FROM _store.counters WHERE name = '{counter}')"
    return f"SELECT {column} FROM _store.{table} WHERE {column} > {last}"


# Each query gives the ids that break its rule.
_RULES = {
    "article ids are unique": _repeated("articles", "article_id"),
    "mention ids are unique": _repeated("mentions", "mention_id"),
    "event ids are unique": _repeated("events", "event_id"),
    "ids are below their counters": " UNION ALL ".join(
        _beyond(*names)
        for names in [
            ("articles", "article_id", "article"),
            ("mentions", "mention_id", "mention"),
            ("events", "event_id", "event"),
            ("changes", "seq", "change"),
        ]
    ),
    **{
        f"every row of {table.name} has its {owner}": _dangling(table.name, known, *columns)
        for table in TABLES
        for owner, known, columns in (("article", _ARTICLES, table.articles), ("mention", _MENTIONS, table.mentions))
        if columns and table.name != f"{owner}s"
    },
    **{f"a pair is in {table.name} once": _repeated(table.name, ", ".join(table.mentions)) for table in LINK_TABLES},
    "every mention has its event": _dangling("mentions", _EVENTS, "event_id"),
    "every event has a mention": _dangling("events", "(SELECT event_id FROM _store.mentions)", "event_id"),
    "every article has its vectors": """
        SELECT article_id FROM _store.articles WHERE text_status != 'forgotten' AND (
            article_id NOT IN (SELECT article_id FROM _store.signatures)
            OR article_id NOT IN (SELECT article_id FROM _store.features))""",
    "an event has one key at most, and a key has its event": " UNION ALL ".join(
        [_repeated("event_keys", "event_id"), _dangling("event_keys", _EVENTS, "event_id")]
    ),
    "an event that has vectors has its key, waits for one, or is old enough to lie dormant": f"""
        SELECT DISTINCT event_id FROM _store.mentions SEMI JOIN _store.signatures USING (article_id)
        WHERE event_id NOT IN (SELECT event_id FROM _store.event_keys UNION ALL FROM _store.stale_events)
        EXCEPT SELECT event_id FROM _store.mentions
        WHERE article_id <= (SELECT value FROM _store.counters WHERE name = '{DORMANT_UNTIL}')""",
    "every article has its words, once": " UNION ALL ".join(
        [
            _repeated("words", "article_id"),
            _dangling("articles", "(SELECT article_id FROM _store.words)", "article_id"),
        ]
    ),
    "every article has its revision": """
        SELECT article_id FROM _store.articles ANTI JOIN _store.revisions USING (article_id, revision)""",
    "a copy points at an original": _dangling(
        "articles", "(SELECT article_id FROM _store.articles WHERE duplicate_of IS NULL)", "duplicate_of"
    ),
    "an alias leads to an event": f"""
        SELECT alias_id FROM _store.event_aliases
        WHERE (target_id IS NOT NULL AND target_id NOT IN {_EVENTS}) OR alias_id IN {_EVENTS}""",
    "a phrase is what its offsets say": """
        SELECT mention_id FROM _store.mentions m JOIN _store.articles a USING (article_id)
        WHERE phrase IS DISTINCT FROM
              substring(CASE WHEN in_title THEN a.title ELSE a.text END, start_char + 1, end_char - start_char)""",
    "an article's main event is its main mention's": """
        SELECT a.article_id FROM _store.articles a LEFT JOIN _store.mentions m ON m.mention_id = a.main_mention_id
        WHERE a.main_event_id IS DISTINCT FROM m.event_id""",
    "the history ends at the current events": """
        SELECT mention_id FROM events_as_of('infinity') past FULL JOIN _store.mentions m USING (mention_id)
        WHERE past.event_id IS DISTINCT FROM m.event_id""",
    "replaying the changes gives the current events": """
        SELECT event_id FROM (
            SELECT event_id, sum(CASE kind WHEN 'created' THEN 1 ELSE -1 END) AS balance FROM _store.changes
            WHERE kind IN ('created', 'merged', 'removed') GROUP BY event_id
        ) FULL JOIN (SELECT event_id, 1 AS stored FROM _store.events) USING (event_id)
        WHERE balance IS DISTINCT FROM coalesce(stored, 0)""",
    "every article is in one story": " UNION ALL ".join(
        [
            _repeated("story_members", "article_id"),
            _dangling("articles", "(SELECT article_id FROM _store.story_members)", "article_id"),
            _beyond("story_members", "story_id", "story"),
        ]
    ),
    "a story's alias is no story": """
        SELECT alias_id FROM _store.story_aliases WHERE alias_id IN (SELECT story_id FROM _store.story_members)""",
    "corrections hold": """
        SELECT correction_id FROM _store.constraints
        JOIN _store.mentions a ON a.mention_id = mention_a JOIN _store.mentions b ON b.mention_id = mention_b
        WHERE must_link != (a.event_id = b.event_id)""",
}


def broken_invariants(session: Session) -> list[str]:
    """A line for each rule that is broken."""
    offenders = {rule: session.column(query).tolist() for rule, query in _RULES.items()}
    offenders["event summaries agree with their mentions"] = _stale_summaries(session)
    return [
        f"{rule}: broken in {len(ids):,} {'row' if len(ids) == 1 else 'rows'}, such as id {ids[0]}"
        for rule, ids in offenders.items()
        if ids
    ]


def _stale_summaries(session: Session) -> list[int]:
    event_ids = session.column("SELECT event_id FROM _store.events ORDER BY 1")
    query = """
        WITH members AS (
            SELECT event_id, article_id, leads, dated, outlet_id, coalesce(duplicate_of, article_id) AS report
            FROM _store.mentions JOIN _store.articles USING (article_id) WHERE event_id IN (FROM touched)
        ), credited AS (
            SELECT *, arg_min(outlet_id, article_id) OVER (PARTITION BY event_id, report) AS voice FROM members
        )
        SELECT event_id, first_seen, last_seen, mentions, articles, reports, lead_articles, sources
        FROM _store.events WHERE event_id IN (FROM touched)
        EXCEPT
        SELECT event_id, min(dated), max(dated), count(*), count(DISTINCT article_id), count(DISTINCT report),
               count(DISTINCT article_id) FILTER (leads), count(DISTINCT voice)
        FROM credited GROUP BY event_id"""
    return [
        event_id
        for start in range(0, len(event_ids), _EVENTS_PER_PASS)
        for event_id in session.column(query, touched=event_ids[start : start + _EVENTS_PER_PASS]).tolist()
    ]


def unreadable_tables(store: Store) -> list[str]:
    """A line for each table that has a damaged block. DuckDB verifies a block's checksum when it reads it."""
    store.drop_cache()
    damage = []
    for table in TABLES:
        try:
            with store.read() as session:
                session.value(f"SELECT max(hash(COLUMNS(*))) FROM _store.{table.name}")
                if table.name in ("articles", "features"):  # their indexes have blocks too
                    ids = session.column(f"SELECT article_id FROM _store.{table.name}")
                    session.by_article(table.name, "count(*)", ids)
        except (CorefeedError, duckdb.Error) as error:
            damage.append(f"the table {table.name} cannot be read: {first_line(error)}")
    return damage
