"""Deleting articles wherever they are: in the index, the inbox, the rejects and the memory of feeds."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from itertools import chain, compress

import numpy as np
import pyarrow as pa

from indexer.article import Article
from indexer.errors import NotFoundError, UsageError
from indexer.ingest.identity import url_key_of, version_of
from indexer.maintenance.quotations import Quotations, addresses_in, unescaped
from indexer.maintenance.word_order import forget_word_order
from indexer.outlets import find_source, published_by
from indexer.query.events import ambiguity, find_articles
from indexer.workspace import Workspace
from storage.articles import articles_meeting, articles_with_text, delete_articles, delete_text, known_names
from storage.feeds import item_names, mark_items_forgotten
from storage.forgotten import remember_forgotten
from storage.inbox import dequeue, waiting_headers
from storage.outlets import Source
from storage.rejects import blank_rejects, count_kept_rejects, kept_rejects
from storage.rows import rows_by_id
from storage.runs import recorded_run
from storage.scrubbing import ask_for_scrub
from storage.session import Session, Transaction

_LISTED = "article_id, published, source, url, title"
_ARTICLES_PER_PASS = 20_000


@dataclass(slots=True, frozen=True)
class Conditions:
    """An article must meet all that are not None."""

    named: Sequence[int | str] | None
    source: str | None
    before: datetime | None

    def __post_init__(self) -> None:
        if self.named is None and not (self.source or self.before):
            raise UsageError("say which articles to forget: by id or URL, by source, or by age")


@dataclass(slots=True, frozen=True)
class _Selection:
    article_ids: np.ndarray
    waiting: dict[int, Article]  # by their place in the inbox
    waiting_rejects: list[int]
    source: Source | None

    def waiting_in_full(self, session: Session) -> list[Article]:
        from indexer.ingest.inbox import waiting_articles  # it loads the readers, which queries do not need

        return waiting_articles(session, list(self.waiting))


def forget(workspace: Workspace, conditions: Conditions, text_only: bool, dry_run: bool) -> dict[str, int]:
    """Nothing shows them afterwards, but their bytes stay on disk until `scrub`."""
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
            # The features of an outdated model hold no order of words.
            if text_only and not workspace.is_outdated:
                forget_word_order(transaction, np.intersect1d(chosen.article_ids, articles_with_text(transaction)))
            counts.update(_delete(transaction, chosen, conditions, text_only))
        if workspace.loaded_engine and not text_only:
            workspace.loaded_engine.forget(chosen.article_ids)
    workspace.sandbox.discard()
    return counts


def would_forget(workspace: Workspace, conditions: Conditions) -> pa.Table:
    with workspace.store.read() as session:
        chosen = _select(session, conditions)
        stored = rows_by_id(session, "articles", "article_id", chosen.article_ids, _LISTED)
        waiting = [asdict(article) for article in chosen.waiting_in_full(session)]
    return pa.concat_tables([stored, pa.Table.from_pylist(waiting, stored.schema)])


def _delete(transaction: Transaction, chosen: _Selection, conditions: Conditions, text_only: bool) -> dict[str, int]:
    counts = {"articles": len(chosen.article_ids), "waiting": len(chosen.waiting)}
    waiting = chosen.waiting_in_full(transaction)
    rejects = _rejects_about(transaction, conditions, chosen, waiting)
    blank_rejects(transaction, rejects)
    if any(counts.values()) or rejects:
        ask_for_scrub(transaction)
    _keep_feeds_from_restoring(transaction, chosen)
    remember_forgotten(transaction, chosen.article_ids, [asdict(version_of(article)) for article in waiting])
    dequeue(transaction, list(chosen.waiting))
    if text_only:
        delete_text(transaction, chosen.article_ids)
        return counts
    return counts | delete_articles(transaction, chosen.article_ids)


def _rejects_about(session: Session, conditions: Conditions, chosen: _Selection, waiting: list[Article]) -> list[str]:
    """Those that meet the conditions themselves, or quote an article that does."""
    kept = kept_rejects(session)
    if not kept:
        return []
    source, article_ids = chosen.source, chosen.article_ids

    def meets(reject: dict) -> bool:
        raw = unescaped(reject["raw"])
        if conditions.named is not None:
            return any(name in raw for name in map(str, conditions.named) if "://" in name)
        is_theirs = (
            not source or f'"{source.name}"'.lower() in raw.lower() or any(map(source.has_address, addresses_in(raw)))
        )
        return is_theirs and not (conditions.before and reject["rejected"] >= conditions.before)

    doomed = {reject["raw"] for reject in kept if meets(reject)}
    groups = (
        article_ids[start : start + _ARTICLES_PER_PASS] for start in range(0, len(article_ids), _ARTICLES_PER_PASS)
    )
    stored = (session.by_article("articles", "url, title, text", group).to_pylist() for group in groups)
    for articles in chain([waiting], ([Article(**row) for row in rows] for rows in stored)):
        if articles:
            quotations = Quotations(articles)
            doomed.update(reject["raw"] for reject in kept if quotations.found_in(reject["raw"]))
    return sorted(doomed)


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
        waiting = dict(compress(waiting.items(), published_by(session, conditions.source, list(waiting.values()))))
    if conditions.before:
        old = {row["seq"] for row in headers if row["dated"] < conditions.before}
        waiting = {seq: article for seq, article in waiting.items() if seq in old}
    source = find_source(session, conditions.source) if conditions.source is not None else None
    article_ids = articles_meeting(session, named_ids, source, conditions.before)
    rejects = [row["seq"] for row in headers if row["is_reject"]]
    return _Selection(article_ids, waiting, rejects, source)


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
