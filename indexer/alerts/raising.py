"""Raises alerts in the transaction that commits the articles, so that none is lost or raised twice.

Only an arriving article can raise one. Merges, reclustering and a new model therefore never do.
"""

import uuid
from typing import Any

from indexer.alerts.watches import watch_criteria
from storage.alerts import current_watches, developing_articles, story_sources, told_stories, watched_articles
from storage.session import Transaction


def raise_alerts(transaction: Transaction, article_ids: list[int]) -> None:
    if not transaction.counter("watch"):
        return
    watches = current_watches(transaction)
    wanted = [(watch_criteria(transaction, watch), watch["event_id"]) for watch in watches]
    matches = watched_articles(transaction, wanted, article_ids) if watches else []
    if not matches:
        return
    story_ids = [match["story_id"] for match in matches]
    sources = story_sources(transaction, story_ids)
    told = told_stories(transaction, story_ids)
    developments = developing_articles(transaction, [match["article_id"] for match in matches])
    alerts = []
    for match in matches:
        story_id = match["story_id"]
        for watch in (watch for watch, hit in zip(watches, match["hits"], strict=True) if hit):
            key = watch["watch_id"], story_id
            is_news = key not in told or match["article_id"] in developments
            if is_news and max(sources[story_id], 1) >= watch["min_sources"]:
                alerts.append(_alert(transaction, watch, match, "event" if key in told else "story"))
                told.add(key)
    transaction.insert("alerts", alerts)


def _alert(transaction: Transaction, watch: dict[str, Any], match: dict[str, Any], kind: str) -> dict[str, Any]:
    return {
        "alert_id": int(transaction.new_ids("alert")[0]),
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
