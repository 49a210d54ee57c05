"""Outlets, and the names and domains that stand for them."""

import numpy as np

from storage.session import Ids, Session, Transaction


def outlets_of_brands(session: Session, brands: list[str]) -> dict[str, int]:
    """By the key of each alias."""
    rows = session.rows(
        "SELECT key, outlet_id FROM _store.outlet_aliases WHERE brand IN (SELECT unnest(?)) ORDER BY ALL", [brands]
    )
    return {row["key"]: row["outlet_id"] for row in rows}


def outlets_with_key(session: Session, key: str) -> list[int]:
    return session.column("SELECT outlet_id FROM _store.outlet_aliases WHERE key = ?", [key]).tolist()


def keys_of_outlets(session: Session, outlet_ids: Ids) -> list[str]:
    return session.column(
        "SELECT key FROM _store.outlet_aliases WHERE outlet_id IN (FROM named)", named=outlet_ids
    ).tolist()


def merge_outlets(transaction: Transaction, outlet_id: int, name: str, absorbed: list[int]) -> np.ndarray:
    """Give an outlet this name, and the articles and aliases of others. Returns the articles that moved."""
    moved = transaction.column(
        "SELECT article_id FROM _store.articles WHERE outlet_id IN (FROM absorbed)", absorbed=absorbed
    )
    for table in ("articles", "outlet_aliases"):
        transaction.execute(
            f"UPDATE _store.{table} SET outlet_id = ? WHERE outlet_id IN (FROM absorbed)",
            [outlet_id],
            absorbed=absorbed,
        )
    transaction.delete("outlets", [outlet_id, *absorbed], "outlet_id")
    transaction.insert("outlets", [{"outlet_id": outlet_id, "name": name}])
    return moved
