"""Decides which records are new articles, which are edits, and which change nothing."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import cached_property

from indexer.article import Article, Reject
from indexer.batches import Draft
from indexer.ingest.identity import Version, could_be_revision, version_of
from storage.articles import revisions_with_keys
from storage.session import Session
from storage.store import Store

MAX_TITLE_CHARS = 10_000
MAX_TEXT_CHARS = 1_000_000
BATCH_ARTICLES = 128
BATCH_CHARS = 60_000
# A clock in another time zone can run this far ahead. Such a date counts as now; a later one as unknown.
_CLOCK_SLACK = timedelta(hours=14)
_MAX_NAMESAKES = 5


@dataclass(slots=True, frozen=True)
class Entry:
    """An article on its way in."""

    article_id: int
    revision: int
    article: Article
    version: Version
    dated: datetime | None

    def draft(self) -> Draft:
        article = self.article
        spans = None if article.mentions is None else [(span["start"], span["end"]) for span in article.mentions]
        return Draft(self.article_id, article.title or "", article.text or "", article.lang, self.dated, spans)


@dataclass
class Batch:
    entries: list[Entry] = field(default_factory=list)
    rejects: list[Reject] = field(default_factory=list)
    unchanged: int = 0

    @cached_property
    def ids_by_key(self) -> dict[int, list[int]]:
        """Asked for only once the batch is complete."""
        ids = defaultdict(list)
        for entry in self.entries:
            for key in _keys(entry.version):
                ids[key].append(entry.article_id)
        return ids

    @cached_property
    def ids(self) -> set[int]:
        return {entry.article_id for entry in self.entries}


@dataclass(slots=True, frozen=True)
class _Known:
    article_id: int
    revision: int
    version: Version


def chunked(records: Iterable[Article | Reject]) -> Iterator[list[Article | Reject]]:
    """Cut the input by its size alone, so that the same input always gives the same batches."""
    chunk, chars = [], 0
    try:
        for record in records:
            if isinstance(record, Article):
                record = _within_limits(record)
            chunk.append(record)
            chars += len(record.title or "") + len(record.text or "") if isinstance(record, Article) else 0
            if len(chunk) >= BATCH_ARTICLES or chars >= BATCH_CHARS:
                yield chunk
                chunk, chars = [], 0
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

    def __init__(self, store: Store) -> None:
        self._store = store
        with store.read() as session:
            self._last_id = session.counter("article")

    def admit(self, chunk: Sequence[Article | Reject], in_flight: list[Batch]) -> list[Batch]:
        """Usually one batch; more if the chunk holds several versions of an article."""
        articles = [(record, version_of(record)) for record in chunk if isinstance(record, Article)]
        batch = Batch(rejects=[record for record in chunk if isinstance(record, Reject)])
        batches = [batch]
        with self._store.read() as session:
            history = _History(session, [version for _, version in articles], in_flight)
            for article, version in articles:
                article_id = history.identify(article, version)
                if article_id is not None and not history.is_changed_by(article_id, article, version):
                    batch.unchanged += 1
                    continue
                if article_id is None:
                    article_id = self._last_id = self._last_id + 1
                elif any(entry.article_id == article_id for entry in batch.entries):
                    batches.append(batch := Batch())
                entry = Entry(article_id, history.revision(article_id) + 1, article, version, _dated(version.published))
                batch.entries.append(entry)
                history.add(entry)
        return batches


class _History:
    """The stored and in-flight versions of the articles that a chunk might refer to."""

    def __init__(self, session: Session, versions: list[Version], in_flight: list[Batch]) -> None:
        self._session = session
        self._by_key: dict[int, list[_Known]] = defaultdict(list)
        self._by_article: dict[int, list[_Known]] = defaultdict(list)
        self._latest: dict[int, Article] = {}
        keys = [key for version in versions for key in _keys(version)]
        for row in revisions_with_keys(session, keys):
            self._remember(_Known(row.pop("article_id"), row.pop("revision"), Version(**row)))
        # A large cluster has thousands of articles in flight, and few of them concern this chunk.
        wanted, concerned = set(keys), set(self._by_article)
        for batch in in_flight:
            concerned.update(*(batch.ids_by_key[key] for key in wanted & batch.ids_by_key.keys()))
        for batch in in_flight:
            if not concerned.isdisjoint(batch.ids):
                for entry in batch.entries:
                    self.add(entry)

    def add(self, entry: Entry) -> None:
        self._remember(_Known(entry.article_id, entry.revision, entry.version))
        self._latest[entry.article_id] = entry.article

    def revision(self, article_id: int) -> int:
        return max((known.revision for known in self._by_article[article_id]), default=0)

    def identify(self, article: Article, version: Version) -> int | None:
        namesakes = self._with(version.id_key) or [
            known for known in self._with(version.url_key) if None in (known.version.id_key, version.id_key)
        ]
        for known in self._with(version.content_key):
            if _is_repeat(known.version, version):
                return known.article_id
        latest_first = list(dict.fromkeys(known.article_id for known in reversed(namesakes)))[:_MAX_NAMESAKES]
        return next((found for found in latest_first if could_be_revision(self._article(found), article)), None)

    def is_changed_by(self, article_id: int, article: Article, version: Version) -> bool:
        """A version that was seen before is never applied again, so files and feeds can be read in any order."""
        same_content = [
            known.version for known in self._by_article[article_id] if known.version.content_key == version.content_key
        ]
        if same_content:
            # Only a record that names the article by its id may correct its details.
            named = version.id_key is not None and any(seen.id_key == version.id_key for seen in same_content)
            if not named or any(seen.details_key == version.details_key for seen in same_content):
                return False
        status = self._article(article_id).text_status
        if status == "forgotten":
            return False
        return article.text_status == "whole" or status != "whole"

    def _with(self, key: int | None) -> list[_Known]:
        return [] if key is None else self._by_key.get(key, [])

    def _remember(self, known: _Known) -> None:
        self._by_article[known.article_id].append(known)
        for key in _keys(known.version):
            self._by_key[key].append(known)

    def _article(self, article_id: int) -> Article:
        if article_id not in self._latest:
            stored = self._session.by_article("articles", "title, text, url, published, text_status", [article_id])
            self._latest[article_id] = Article(**stored.to_pylist()[0])
        return self._latest[article_id]


def _is_repeat(seen: Version, new: Version) -> bool:
    """Whether a record with the same publisher and words as one seen before is that same article."""
    if new.id_key is not None and new.id_key == seen.id_key:
        return True
    if new.url_key is not None and new.url_key == seen.url_key:
        return True
    nameless = new.id_key is None and new.url_key is None
    relinked = new.url_key is not None and seen.url_key is not None  # as aggregators do on every poll
    return (nameless or relinked) and new.published == seen.published


def _keys(version: Version) -> list[int]:
    return [key for key in (version.id_key, version.url_key, version.content_key) if key is not None]


def _within_limits(article: Article) -> Article | Reject:
    for name, value, limit in (("title", article.title, MAX_TITLE_CHARS), ("text", article.text, MAX_TEXT_CHARS)):
        if value and len(value) > limit:
            return rejected(article, f"the {name} has {len(value):,} characters, and the limit is {limit:,}")
    return article


def _dated(published: datetime | None) -> datetime | None:
    now = datetime.now(UTC)
    return min(published, now) if published and published <= now + _CLOCK_SLACK else None
