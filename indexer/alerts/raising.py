"""Raises alerts in the transaction that commits the articles, so that none is lost or raised twice.

Only an arriving article can raise one. Merges, reclustering and a new model therefore never do.
"""

import uuid
from itertools import chain
from typing import Any

from indexer.alerts.watches import watch_criteria
from storage.alerts import (
    current_watches,
    developing_articles,
    earlier_stories,
    story_sources,
    told_stories,
    watched_articles,
)
from storage.session import Transaction


def raise_alerts(transaction: Transaction, article_ids: list[int], listed: list[int]) -> None:
    """The `listed` ones are copies by their headline alone, and may say more than their original."""
    if not transaction.counter("watch"):
        return
    watches = current_watches(transaction)
    wanted = [(watch_criteria(transaction, watch), watch) for watch in watches]
    matches = watched_articles(transaction, wanted, article_ids, listed) if watches else []
    if not matches:
        return
    story_ids, matched = ([match[key] for match in matches] for key in ("story_id", "article_id"))
    sources = story_sources(transaction, story_ids)
    developments, earlier = developing_articles(transaction, matched), earlier_stories(transaction, matched)
    told = told_stories(transaction, [*story_ids, *chain(*earlier.values())])
    alerts = []
    for match in matches:
        story_id, article_id = match["story_id"], match["article_id"]
        for watch in (watch for watch, hit in zip(watches, match["hits"], strict=True) if hit):
            # Whoever watches an event knows its story. A retelling that missed its story is still no news.
            is_told = watch["event_id"] is not None or any(
                (watch["watch_id"], story) in told for story in (story_id, *earlier.get(article_id, []))
            )
            if (article_id in developments or not is_told) and max(sources[story_id], 1) >= watch["min_sources"]:
                alerts.append(_alert(transaction, watch, match, "event" if is_told else "story"))
                told.add((watch["watch_id"], story_id))
    transaction.insert("alerts", alerts)


def _alert(transaction: Transaction, watch: dict[str, Any], match: dict[str, Any], kind: str) -> dict[str, Any]:
    return {
        "alert_id": transaction.new_id("alert"),
        "uid": str(uuid.uuid4()),
        "watch_id": watch["watch_id"],
        "raised": transaction.now,
        "kind": kind,
        "story_id": match["story_id"],
        "event_id": match["main_event_id"],
        "article_id": match["article_id"],
        "delivery": "waiting" if watch["webhook_host"] else "none",
        "attempts": 0,
        "next_attempt": transaction.now if watch["webhook_host"] else None,
    }
