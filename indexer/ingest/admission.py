"""Decides which records are new articles, which are edits, and which change nothing."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property
from typing import TYPE_CHECKING

from indexer.article import Article, Reject
from indexer.batches import Draft, Place
from indexer.ingest.history import History
from indexer.ingest.identity import Version, published_of, version_of
from indexer.ingest.versions import believed_date
from indexer.ingest.window import Window
from storage.furniture import blanked
from storage.session import Session
from storage.store import Store

if TYPE_CHECKING:
    from indexer.furniture.finding import Trace

MAX_TITLE_CHARS = 10_000
MAX_TEXT_CHARS = 1_000_000
# The model's time and memory grow with a text, and everything behind it waits. The rest is stored and searched.
READ_CHARS = 100_000
BATCH_ARTICLES = 128
BATCH_CHARS = 60_000
# A commit costs much the same whatever it holds, so a long job's batches grow, to this share of what it has read.
_SHARE_OF_THE_JOB, _LARGEST_BATCH_CHARS = 1 / 3, 400_000


@dataclass(slots=True, frozen=True)
class Entry:
    """An article on its way in."""

    article_id: int
    revision: int
    article: Article
    version: Version
    dated: datetime | None
    kept: tuple[Place, ...] = ()  # mentions that must not be lost
    furniture: tuple[Place, ...] = ()
    trace: "Trace | None" = None
    is_reread: bool = False  # the same revision once more, because it has furniture that was not known then

    @property
    def replaces(self) -> bool:
        return self.revision > 1 or self.is_reread

    def as_read(self) -> tuple[str, str]:
        """The title and the text, with spaces for their furniture."""
        title, text = self.article.title or "", self.article.text or ""
        return blanked(title, self.furniture, in_title=True), blanked(text, self.furniture, in_title=False)

    def draft(self) -> Draft:
        article = self.article
        spans = None if article.mentions is None else [(span["start"], span["end"]) for span in article.mentions]
        kept = self.kept if spans is None else ()
        title, text = self.as_read()
        text = text[: max([READ_CHARS, *(place[-1] for place in spans or kept)])]
        return Draft(self.article_id, title, text, article.lang, self.dated, spans, kept=kept)


@dataclass
class Batch:
    entries: list[Entry] = field(default_factory=list)
    rejects: list[Reject] = field(default_factory=list)
    unchanged: int = 0
    too_old: int = 0

    @property
    def arrivals(self) -> list[Entry]:
        return [entry for entry in self.entries if not entry.is_reread]

    @cached_property
    def ids_by_key(self) -> dict[int, list[int]]:
        """Asked for only once the batch is complete."""
        ids = defaultdict(list)
        for entry in self.arrivals:
            for key in entry.version.keys:
                ids[key].append(entry.article_id)
        return ids

    @cached_property
    def ids(self) -> set[int]:
        return {entry.article_id for entry in self.entries}


def chunked(records: Iterable[Article | Reject]) -> Iterator[list[Article | Reject]]:
    """Cut the input by its size alone, so that the same input always gives the same batches."""
    chunk, chars, read = [], 0, 0
    try:
        for record in records:
            if isinstance(record, Article):
                record = _within_limits(record)
            chunk.append(record)
            chars += len(record.title or "") + len(record.text or "") if isinstance(record, Article) else 0
            growth = max(1, min(_SHARE_OF_THE_JOB * read, _LARGEST_BATCH_CHARS) / BATCH_CHARS)
            if len(chunk) >= BATCH_ARTICLES * min(growth, 2) or chars >= BATCH_CHARS * growth:
                yield chunk
                chunk, chars, read = [], 0, read + chars
    except Exception:  # what was read before the input broke still goes in
        if chunk:
            yield chunk
        raise
    if chunk:
        yield chunk


def rejected(article: Article, reason: str) -> Reject:
    raw = " | ".join(part[:900] for part in (article.id, article.url, article.title, article.text) if part)
    return Reject(article.origin or "objects", article.position, reason, raw[:2000])


class Admission:
    """Lasts for one turn, during which nobody else adds or removes articles."""

    def __init__(self, store: Store, keep: timedelta | None = None) -> None:
        self._store = store
        self._window = Window(store, keep) if keep else None
        with store.read() as session:
            self._last_id = session.counter("article")

    def admit(self, chunk: Sequence[Article | Reject], in_flight: list[Batch]) -> list[Batch]:
        """Usually one batch; more if the chunk holds several versions of an article."""
        articles = [(record, version_of(record)) for record in chunk if isinstance(record, Article)]
        batch = Batch(rejects=[record for record in chunk if isinstance(record, Reject)])
        batches = [batch]
        too_old = self._window.too_old(articles) if self._window else ()
        with self._store.read() as session:
            history = _history(session, [version for _, version in articles], in_flight)
            for position, (record, version) in enumerate(articles):
                article_id = history.identify(record, version)
                if article_id is None and position in too_old:
                    batch.too_old += 1
                    continue
                article = record if article_id is None else history.revised(article_id, record, version)
                if article is None:
                    batch.unchanged += 1
                    continue
                if article_id is None:
                    article_id = self._last_id = self._last_id + 1
                elif any(entry.article_id == article_id for entry in batch.entries):
                    batches.append(batch := Batch())
                revision = history.revision(article_id) + 1
                batch.entries.append(
                    Entry(article_id, revision, article, version, believed_date(published_of(article)))
                )
                history.add(article_id, revision, article, version)
        return batches


def _history(session: Session, versions: list[Version], in_flight: list[Batch]) -> History:
    history = History(session, versions)
    # A large cluster has thousands of articles in flight, and few of them concern this chunk.
    wanted, concerned = {key for version in versions for key in version.keys}, history.article_ids
    for batch in in_flight:
        concerned.update(*(batch.ids_by_key[key] for key in wanted & batch.ids_by_key.keys()))
    for batch in in_flight:
        if not concerned.isdisjoint(batch.ids):
            for entry in batch.arrivals:
                history.add(entry.article_id, entry.revision, entry.article, entry.version)
    return history


def _within_limits(article: Article) -> Article | Reject:
    for name, value, limit in (("title", article.title, MAX_TITLE_CHARS), ("text", article.text, MAX_TEXT_CHARS)):
        if value and len(value) > limit:
            return rejected(article, f"the {name} has {len(value):,} characters, and the limit is {limit:,}")
    if any(span["end"] > READ_CHARS for span in article.mentions or []):
        return rejected(article, f"a mention lies past the first {READ_CHARS:,} characters, which are all that is read")
    return article
