"""Articles wait here, on disk, between their acknowledgement and their indexing."""

import json
import threading
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from enum import IntEnum
from typing import Any

from indexer.article import Article, Reject
from indexer.errors import CorefeedError
from indexer.ingest.admission import BATCH_ARTICLES, BATCH_CHARS, chunked
from indexer.ingest.identity import Trust, trust_in_id, trust_in_link, version_of
from indexer.web.urls import canonical_url
from storage.forgotten import forgotten_among
from storage.inbox import backlog, enqueue, next_waiting, waiting_records
from storage.session import Session, Transaction
from storage.store import Store

MOST_LIVE_ARTICLES = 50


class Lane(IntEnum):
    FEEDS = 0
    PUSH = 1
    BACKFILL = 2


def lane_for(articles: int) -> Lane:
    """News comes a few articles at a time; a delivery of more is an archive."""
    return Lane.PUSH if articles <= MOST_LIVE_ARTICLES else Lane.BACKFILL


class InboxFull(CorefeedError):
    """Nothing was stored; the same articles can be offered again later."""


@dataclass(slots=True, frozen=True)
class Waiting:
    seq: int
    record: Article | Reject


class Inbox:
    """A lane is full when it and those ahead of it reach the limit, so a backfill never shuts out live news."""

    def __init__(self, store: Store, max_articles: int, max_bytes: int) -> None:
        self._store, self._max_articles, self._max_bytes = store, max_articles, max_bytes
        self.arrived = threading.Event()

    def put(self, records: Sequence[Article | Reject], lane: Lane) -> None:
        """Store validated records, all or none."""
        names, encoded = _encode(records)
        with self._store.write() as transaction:
            self._require_room(transaction, lane)
            enqueue(transaction, lane, names, encoded)
        self.arrived.set()

    def put_unforgotten(self, records: Sequence[Article | Reject], lane: Lane) -> None:
        """For records that nobody sent on purpose, as when a watched file is read again."""
        articles = [record for record in records if isinstance(record, Article)]
        versions = [asdict(version_of(article)) | {"is_named": _has_own_name(article)} for article in articles]
        with self._store.write() as transaction:
            self._require_room(transaction, lane)
            forgotten = {id(articles[position]) for position in forgotten_among(transaction, versions)}
            self.put_within(transaction, [record for record in records if id(record) not in forgotten], lane)
        self.arrived.set()

    def put_within(self, transaction: Transaction, records: Sequence[Article | Reject], lane: Lane) -> None:
        """As part of the caller's transaction, who checks for room before it and sets `arrived` after it."""
        enqueue(transaction, lane, *_encode(records))

    def require_room(self, lane: Lane) -> None:
        with self._store.read() as session:
            self._require_room(session, lane)

    def backlog(self) -> dict[str, Any]:
        with self._store.read() as session:
            return backlog(session)

    def _require_room(self, session: Session, lane: Lane) -> None:
        ahead = backlog(session, lane)
        if ahead["waiting"] >= self._max_articles or ahead["bytes"] >= self._max_bytes:
            raise InboxFull(f"the inbox is full: {ahead['waiting']:,} articles are waiting; try again shortly")


def next_batch(store: Store, *, only: Sequence[int] | None = None, taken: Sequence[int] = ()) -> list[Waiting]:
    """The records whose turn it is, leaving out those that are `taken`: one batch of them."""
    with store.read() as session:
        # As JSON, a batch has more bytes than its titles and texts have characters.
        rows = next_waiting(session, BATCH_ARTICLES, 2 * BATCH_CHARS, only, taken).to_pylist()
    chunk = next(chunked(_decode(row["record"]) for row in rows), [])
    return [Waiting(row["seq"], record) for row, record in zip(rows, chunk, strict=False)]


def waiting_articles(session: Session, seqs: Sequence[int]) -> list[Article]:
    return [record for record in map(_decode, waiting_records(session, seqs)) if isinstance(record, Article)]


def _encode(records: Sequence[Article | Reject]) -> tuple[list[str | None], list[str]]:
    names = [_name(record) if isinstance(record, Article) else None for record in records]
    return names, [json.dumps(asdict(record), ensure_ascii=False, default=datetime.isoformat) for record in records]


def _name(article: Article) -> str | None:
    return article.id or (canonical_url(article.url) if article.url else None)


def _has_own_name(article: Article) -> bool:
    """Articles of one day may share a row number or a section's address, and undated ones that of a daily briefing."""
    has_own_link = article.published is not None and trust_in_link(article.url) >= Trust.FAIR
    return has_own_link or trust_in_id(article.id, article.url) == Trust.FIRM


def _decode(record: str) -> Article | Reject:
    fields = json.loads(record)
    if "reason" in fields:
        return Reject(**fields)
    published = fields.pop("published")
    return Article(**fields, published=published and datetime.fromisoformat(published))
