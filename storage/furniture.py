"""What sites repeat: the hashes by which it is found, and its places in an article."""

import json
import re
from collections.abc import Iterable
from typing import Any

from storage.session import Ids, Session, Transaction

# What is remembered: each site's latest articles, the latest of all, and none that came before the oldest.
PER_SITE, LATEST, OLDEST = 48, 128, 50_000
_VISIBLE = re.compile(r"[^\n]+")


def remembered_passages(session: Session, sites: Ids) -> list[dict[str, Any]]:
    return session.rows(
        f"""
        FROM _store.passages WHERE site IN (FROM sites)
            OR article_id > (SELECT max(article_id) - {LATEST} FROM _store.passages)
        """,
        sites=sites,
    )


def remember_passages(transaction: Transaction, rows: list[dict[str, Any]]) -> None:
    transaction.insert("passages", rows)
    transaction.execute(
        f"""
        DELETE FROM _store.passages WHERE article_id <= $1 - {OLDEST} OR article_id <= $1 - {LATEST} AND article_id IN (
            SELECT article_id FROM _store.passages WHERE site IN (FROM sites)
            QUALIFY row_number() OVER (PARTITION BY site ORDER BY article_id DESC) > {PER_SITE})
        """,
        [max(row["article_id"] for row in rows)],
        sites=[row["site"] for row in rows],
    )


def articles_headlined(session: Session, keys: Ids, limit: int) -> dict[int, int]:
    """The latest articles with each of these headline keys, and their keys."""
    rows = session.rows(
        f"""
        SELECT article_id, headline_key FROM _store.articles WHERE headline_key IN (FROM keys)
        QUALIFY row_number() OVER (PARTITION BY headline_key ORDER BY article_id DESC) <= {limit}
        """,
        keys=keys,
    )
    return {row["article_id"]: row["headline_key"] for row in rows}


def blanked(field: str, places: Iterable[Iterable[int]], *, in_title: bool) -> str:
    """The title or text with spaces in these places, so that every offset stays."""
    parts, done = [], 0
    for is_title, start, end in places:
        if is_title == in_title:
            parts += [field[done:start], _VISIBLE.sub(lambda line: " " * len(line[0]), field[start:end])]
            done = end
    return "".join([*parts, field[done:]]) if parts else field


def as_read(row: dict[str, Any], name: str) -> str:
    """The `title` or `text` of a stored article, without its `furniture`."""
    return blanked(row[name] or "", json.loads(row["furniture"] or "[]"), in_title=name == "title")
