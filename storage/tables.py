"""The one list of tables. Edits, `forget`, `reindex`, `check` and the sandbox all read what to do from it."""

from dataclasses import dataclass

import pyarrow as pa

from storage.session import Session, Transaction


@dataclass(slots=True, frozen=True)
class Table:
    """A row goes with every article and mention that its `articles` and `mentions` columns name.

    Of two columns, the last names the later one, which wrote the row.
    """

    name: str
    articles: tuple[str, ...] = ()
    mentions: tuple[str, ...] = ()
    from_model: bool = False  # a new revision or a new model writes its rows anew
    hidden: bool = False  # no view reads it, so the sandbox's copy leaves it out

    @property
    def holds_links(self) -> bool:
        return len(self.mentions) == 2


_ARTICLE, _PAIR = ("article_id",), ("mention_a", "mention_b")
RESCORED_PAIRS = "rereadings"  # the cross-encoder's scores, under their name in format 1

TABLES = (
    Table("articles", _ARTICLE),
    Table("revisions", _ARTICLE, hidden=True),
    Table("words", _ARTICLE, hidden=True),
    Table("fetched", _ARTICLE, hidden=True),
    Table("story_members", _ARTICLE),
    Table("anchors", _ARTICLE, hidden=True),
    Table("correction_mentions", _ARTICLE),
    Table("correction_articles", _ARTICLE),
    Table("signatures", _ARTICLE, from_model=True, hidden=True),
    Table("features", _ARTICLE, from_model=True, hidden=True),
    Table("passages", _ARTICLE, from_model=True, hidden=True),
    Table("neighbours", ("article_a", "article_b"), from_model=True),
    Table("mentions", _ARTICLE, ("mention_id",), from_model=True),
    Table("arguments", mentions=("mention_id",), from_model=True),
    Table("pairs", mentions=_PAIR, from_model=True),
    Table(RESCORED_PAIRS, mentions=_PAIR, from_model=True),
    Table("graph_links", mentions=_PAIR, from_model=True),
    # These outlive the articles and mentions that they name.
    *map(Table, ("events", "memberships", "event_aliases", "changes", "story_aliases", "corrections", "constraints")),
    *map(Table, ("settings", "counters", "outlets", "outlet_aliases", "rejects", "runs", "watches", "alerts", "feeds")),
    *(Table(name, hidden=True) for name in ("event_keys", "stale_events", "forgotten", "expired")),
    *(Table(name, hidden=True) for name in ("model_files", "webhooks", "inbox", "feed_items", "watched_files")),
)
LINK_TABLES = [table for table in TABLES if table.holds_links]


def read_table(session: Session, name: str) -> pa.Table:
    return session.table(f"FROM _store.{name}")


def count_rows(session: Session, name: str) -> int:
    return session.value(f"SELECT count(*) FROM _store.{name}")


def empty_table(transaction: Transaction, name: str) -> None:
    transaction.execute(f"DELETE FROM _store.{name}")
