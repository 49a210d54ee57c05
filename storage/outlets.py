"""Outlets, and the names and domains that stand for them."""

import re
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np

from storage.quoting import literal
from storage.rows import id_list
from storage.session import Ids, Session, Transaction

LOOK_ALIKES = "holds_look_alike_outlets"


@dataclass(slots=True, frozen=True)
class Source:
    """A name or domain as a user gave it, and what it stands for."""

    name: str
    outlet_ids: list[int]
    address_pattern: str | None  # in the syntax that Python and DuckDB share

    def sql(self) -> str:
        """Whether a row of `_store.articles` is of this source."""
        ways = [f"lower(source) = lower({literal(self.name)})", f"outlet_id IN {id_list(self.outlet_ids)}"]
        if self.address_pattern:
            ways += [f"regexp_matches({column}, {literal(self.address_pattern)})" for column in ("url", "source")]
        return f"({' OR '.join(ways)})"

    def has_address(self, address: str | None) -> bool:
        return bool(self.address_pattern and address and re.match(self.address_pattern, address))


def outlets_of_brands(session: Session, brands: list[str]) -> dict[str, int]:
    """The outlets that have an alias of one of these brands, by each of their keys."""
    return session.mapping(
        """
        SELECT key, outlet_id FROM _store.outlet_aliases
        WHERE outlet_id IN (SELECT outlet_id FROM _store.outlet_aliases WHERE brand IN (SELECT unnest(?))) ORDER BY ALL
        """,
        [brands],
    )


def outlets_with_key(session: Session, key: str) -> list[int]:
    return session.column("SELECT outlet_id FROM _store.outlet_aliases WHERE key = ?", [key]).tolist()


def shown_names(session: Session) -> dict[int, str]:
    return session.mapping("SELECT outlet_id, name FROM _store.outlets")


def aliases_of(session: Session, outlet_ids: Ids) -> dict[int, dict[str, str]]:
    """By outlet and key, oldest first."""
    aliases: dict[int, dict[str, str]] = defaultdict(dict)
    query = "FROM _store.outlet_aliases WHERE outlet_id IN (FROM named) ORDER BY rowid"
    for row in session.rows(query, named=outlet_ids):
        aliases[row["outlet_id"]][row["key"]] = row["alias"]
    return aliases


def publishers_of(session: Session, outlet_ids: Ids) -> list[dict[str, Any]]:
    """Each way in which these outlets' articles name their publisher, with its `article_ids`, oldest first."""
    return session.rows(
        """
        SELECT outlet_id, source, regexp_extract(url, '^[^/]*//[^/?#]*') AS origin,
               extra->>'source_url' AS source_url, list(article_id ORDER BY article_id) AS article_ids
        FROM _store.articles WHERE outlet_id IN (FROM named) GROUP BY ALL ORDER BY article_ids[1]
        """,
        named=outlet_ids,
    )


def name_outlet(transaction: Transaction, outlet_id: int, name: str) -> None:
    transaction.delete("outlets", [outlet_id], "outlet_id")
    transaction.insert("outlets", [{"outlet_id": outlet_id, "name": name}])


def drop_aliases(transaction: Transaction, outlet_id: int, keys: list[str]) -> None:
    transaction.execute(
        "DELETE FROM _store.outlet_aliases WHERE outlet_id = ? AND key IN (SELECT unnest(?))", [outlet_id, keys]
    )


def move_articles(transaction: Transaction, article_ids: Ids, outlet_id: int) -> None:
    transaction.execute(
        "UPDATE _store.articles SET outlet_id = ? WHERE article_id IN (FROM moved)", [outlet_id], moved=article_ids
    )


def merge_outlets(transaction: Transaction, outlet_id: int, name: str, absorbed: list[int]) -> np.ndarray:
    """Give an outlet this name, and the articles and aliases of others. Returns the articles that moved."""
    moved = transaction.column(
        "SELECT article_id FROM _store.articles WHERE outlet_id IN (FROM absorbed)", absorbed=absorbed
    )
    move_articles(transaction, moved, outlet_id)
    transaction.execute(
        "UPDATE _store.outlet_aliases SET outlet_id = ? WHERE outlet_id IN (FROM absorbed)",
        [outlet_id],
        absorbed=absorbed,
    )
    transaction.delete("outlets", absorbed, "outlet_id")
    name_outlet(transaction, outlet_id, name)
    return moved
