"""Deleting articles wherever they are: in the index, the inbox, the rejects, the memory of feeds, and on disk."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from indexer.article import Article
from indexer.errors import NotFoundError, UsageError
from indexer.ingest.identity import url_key_of, version_of
from indexer.outlets import find_outlets, published_by
from indexer.query.events import ambiguity, find_articles
from indexer.workspace import Workspace
from storage.articles import articles_meeting, delete_articles, delete_text, known_names
from storage.feeds import item_names, mark_items_forgotten
from storage.inbox import dequeue, waiting_headers
from storage.rejects import blank_rejects, count_kept_rejects
from storage.runs import recorded_run
from storage.scrubbing import ask_for_scrub, scrub_if_due
from storage.session import Session, Transaction

# Words that are this long point at one article.
_TELLING_CHARS = (16, 40)


@dataclass(slots=True, frozen=True)
class Conditions:
    """An article must meet all that are not None."""

    named: Sequence[int | str] | None
    source: str | None
    before: datetime | None


@dataclass(slots=True, frozen=True)
class _Selection:
    article_ids: np.ndarray
    waiting: dict[int, Article]  # by their place in the inbox
    waiting_rejects: list[int]
    quotes: list[str]  # a reject that holds one of these is about a chosen article


def forget(workspace: Workspace, conditions: Conditions, text_only: bool, dry_run: bool) -> dict[str, int]:
    if conditions.named is None and not (conditions.source or conditions.before):
        raise UsageError("say which articles to forget: by id or URL, by source, or by age")
    store = workspace.store
    if dry_run:
        with store.read() as session:
            chosen = _select(session, conditions)
        return {"articles": len(chosen.article_ids), "waiting": len(chosen.waiting)}
    with workspace.article_turns, recorded_run(store, "forget") as counts:
        with store.read() as session:
            chosen = _select(session, conditions)
        # Articles can keep their events only if they have been read.
        if unread := chosen.waiting_rejects + (list(chosen.waiting) if text_only else []):
            from indexer.ingest.loop import consume_inbox

            consume_inbox(workspace, only=unread)
        with store.write() as transaction:
            chosen = _select(transaction, conditions)
            counts.update(_delete(transaction, chosen, conditions, text_only))
        if workspace.loaded_engine and not text_only:
            workspace.loaded_engine.forget(chosen.article_ids)
        workspace.sandbox.discard()
        with workspace.exporting:
            scrub_if_due(store)
    return counts


def _delete(transaction: Transaction, chosen: _Selection, conditions: Conditions, text_only: bool) -> dict[str, int]:
    counts = {"articles": len(chosen.article_ids), "waiting": len(chosen.waiting)}
    kept_rejects = count_kept_rejects(transaction)
    blank_rejects(transaction, chosen.quotes, conditions.before if conditions.named is None else None)
    if any(counts.values()) or count_kept_rejects(transaction) < kept_rejects:
        ask_for_scrub(transaction)
    _keep_feeds_from_restoring(transaction, chosen)
    dequeue(transaction, list(chosen.waiting))
    if text_only:
        delete_text(transaction, chosen.article_ids)
        return counts
    return counts | delete_articles(transaction, chosen.article_ids)


def _keep_feeds_from_restoring(transaction: Transaction, chosen: _Selection) -> None:
    """A feed that still lists a forgotten article would hand it on again with its next edit."""
    stored = known_names(transaction, chosen.article_ids)
    names = {*stored["external_id"].to_pylist(), *stored["url_key"].to_pylist()}
    names |= {article.id or version_of(article).url_key for article in chosen.waiting.values()}
    names.discard(None)
    items = item_names(transaction)
    named = zip(items["external_id"].to_pylist(), items["url"].to_pylist(), strict=True)
    doomed = [(external_id or (url and url_key_of(url))) in names for external_id, url in named]
    mark_items_forgotten(transaction, items.filter(np.array(doomed, bool)))


def _select(session: Session, conditions: Conditions) -> _Selection:
    headers = waiting_headers(session)
    waiting = {row["seq"]: _described(row) for row in headers if not row["is_reject"]}
    named_ids = None
    if conditions.named is not None:
        named_ids, named_seqs = _resolve(session, conditions, waiting)
        waiting = {seq: waiting[seq] for seq in named_seqs}
    if conditions.source is not None:
        is_theirs = published_by(session, conditions.source)
        waiting = {seq: article for seq, article in waiting.items() if is_theirs(article)}
    if conditions.before:
        old = {row["seq"] for row in headers if row["dated"] < conditions.before}
        waiting = {seq: article for seq, article in waiting.items() if seq in old}
    outlet_ids = find_outlets(session, conditions.source) if conditions.source else []
    article_ids = articles_meeting(session, named_ids, conditions.source, outlet_ids, conditions.before)
    rejects = [row["seq"] for row in headers if row["is_reject"]]
    return _Selection(article_ids, waiting, rejects, _quotes(session, conditions, article_ids))


def _described(header: dict) -> Article:
    extra = {"source_url": header["source_url"]} if header["source_url"] else {}
    return Article(id=header["id"], url=header["url"], source=header["source"], extra=extra)


def _resolve(session: Session, conditions: Conditions, waiting: dict[int, Article]) -> tuple[list[int], set[int]]:
    """The stored articles that are named, and the waiting records that are named or are versions of those."""
    versions = {seq: version_of(article) for seq, article in waiting.items()}
    article_ids: list[int] = []
    seqs: set[int] = set()
    for reference in conditions.named or []:
        text, found = str(reference), find_articles(session, reference)
        if "://" in text:
            url_key = url_key_of(text)
            theirs = {seq for seq, version in versions.items() if version.url_key == url_key}
        elif len(found) > 1 and (text.isdigit() or not conditions.source):
            raise ambiguity(reference, found)
        elif isinstance(reference, str) and (conditions.source or not found):
            theirs = {seq for seq, article in waiting.items() if article.id in (text, text.removeprefix("id:"))}
            if not conditions.source and len({versions[seq].id_key for seq in theirs}) > 1:
                raise UsageError(f"{text} names waiting articles of several sources: give the source too")
        else:
            theirs = set()
        if not (found or theirs or ("://" in text and count_kept_rejects(session, text))):
            raise NotFoundError(f"there is no article {reference}: nothing was forgotten")
        article_ids += found
        seqs |= theirs
    if waiting:
        keys = known_names(session, article_ids)
        known = {*keys["id_key"].to_pylist(), *keys["url_key"].to_pylist()} - {None}
        seqs |= {seq for seq, version in versions.items() if (version.id_key or version.url_key) in known}
    return article_ids, seqs


def _quotes(session: Session, conditions: Conditions, article_ids: np.ndarray) -> list[str]:
    """A reject is kept as it was written, which is mostly as JSON."""
    if conditions.named is None:
        source = conditions.source
        return [json.dumps(source), f'"{source}"', f"{source}/"] if source is not None else []
    least, most = _TELLING_CHARS
    quotes = [name for name in conditions.named if isinstance(name, str) and "://" in name]
    for row in session.by_article("articles", "url, title, text", article_ids).to_pylist():
        starts = [row["url"], (row["title"] or "")[:most], (row["text"] or "")[:most]]
        quotes += [start for start in starts if start and len(start) >= least]
    return sorted({form for quote in quotes for form in (quote, json.dumps(quote)[1:-1])})
