"""What an edited article's new mentions inherit from the ones that they replace."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa

from indexer.batches import Place
from indexer.corrections.anchors import (
    anchors_by_article,
    match_reworded,
    match_unchanged,
    places_of,
    stored_anchors,
    without,
)
from indexer.ingest.admission import Entry
from storage.articles import copies_of, delete_content
from storage.events import NO_EVENT
from storage.links import delete_links
from storage.mentions import mentions_of_articles
from storage.session import Transaction
from storage.store import Store


@dataclass(slots=True)
class Inheritance:
    """The arrays have a row for each mention of the batch."""

    mention_ids: np.ndarray  # 0 for a new mention
    old_events: np.ndarray
    settled: np.ndarray  # it keeps its event and its links
    gone: dict[int, int] = field(default_factory=dict)  # the events of mentions that are no more
    replaced: dict[int, dict[str, Any]] = field(default_factory=dict)  # the old rows, by article id
    copies: list[int] = field(default_factory=list)  # articles that were copies of the old rows
    touches_corrections: bool = False


def with_kept_mentions(store: Store, entries: list[Entry]) -> list[Entry]:
    """An edit keeps the mentions of its unchanged sentences, though the detector may miss a doubtful one this time."""
    edited = [entry.article_id for entry in entries if entry.revision > 1]
    if not edited:
        return entries
    with store.read() as session:
        corrected = stored_anchors(session, edited)
        rows = mentions_of_articles(session, edited).to_pylist()
        stored = session.by_article("articles", "article_id, title, text, spans", edited).to_pylist()
    detected = {row["article_id"]: (row["title"], row["text"]) for row in stored if row["text"] and not row["spans"]}
    old = anchors_by_article(((row["mention_id"], row) for row in rows), detected)

    def kept(entry: Entry) -> tuple[Place, ...]:
        anchors = corrected[entry.article_id] | old[entry.article_id]
        return places_of(anchors.values(), entry.article.title, entry.article.text)

    return [replace(entry, kept=kept(entry)) for entry in entries]


def retire_old_revisions(transaction: Transaction, entries: list[Entry], mentions: pa.Table) -> Inheritance:
    """Delete what the batch's edits replace, and say which of its mentions are old ones."""
    count = len(mentions)
    inherited = Inheritance(np.zeros(count, np.int64), np.full(count, NO_EVENT, np.int64), np.zeros(count, bool))
    edits = {entry.article_id: entry.article for entry in entries if entry.replaces}
    if not edits:
        return inherited
    stored = transaction.by_article("articles", "article_id, title, text, ingested, duplicate_of", list(edits))
    inherited.replaced = {row["article_id"]: row for row in stored.to_pylist()}
    rows = mentions_of_articles(transaction, list(edits)).to_pylist()
    inherited.gone = {row["mention_id"]: row["event_id"] for row in rows}
    old_texts = {article_id: (row["title"], row["text"]) for article_id, row in inherited.replaced.items()}
    old = anchors_by_article(zip(inherited.gone, rows, strict=True), old_texts)
    new_texts = {article_id: (article.title, article.text) for article_id, article in edits.items()}
    new = anchors_by_article(enumerate(mentions.to_pylist()), new_texts)
    corrected = stored_anchors(transaction, list(edits))
    inherited.touches_corrections = bool(corrected)

    old_ids = list(inherited.gone)
    misread = {entry.article_id for entry in entries if entry.is_reread}  # furniture had a say in their links
    for article_id, anchors in new.items():
        unchanged = match_unchanged(old[article_id], anchors)
        sought = without(corrected[article_id] | old[article_id], unchanged.values())
        for position, mention_id in (unchanged | match_reworded(sought, without(anchors, unchanged))).items():
            inherited.mention_ids[position] = mention_id
            inherited.old_events[position] = event_id = inherited.gone.pop(mention_id, NO_EVENT)
            pinned = mention_id in corrected[article_id] and event_id != NO_EVENT
            inherited.settled[position] = (position in unchanged and article_id not in misread) or pinned

    inherited.copies = copies_of(transaction, list(edits)).tolist()
    delete_content(transaction, list(edits), old_ids)
    delete_links(transaction, np.setdiff1d(old_ids, inherited.mention_ids[inherited.settled]))
    return inherited
