"""The stored and in-flight versions of the articles that some records might be."""

import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from indexer.article import Article
from indexer.ingest.identity import (
    Sighting,
    Version,
    is_repeat,
    is_same_article,
    published_of,
    time_between,
    trust_in_id,
    trust_in_link,
)
from indexer.ingest.versions import EDIT_SEEN, revised
from indexer.ingest.wording import Wording
from storage.articles import revisions_with_keys
from storage.session import Session

_MAX_NAMESAKES = 20
_MAX_COMPARED = 5
STORED_COLUMNS = """article_id, external_id AS id, url, source, lang, title, text, text_status, published,
    published_precision, spans AS mentions, extra"""


@dataclass(slots=True, frozen=True)
class _Known:
    article_id: int
    revision: int
    version: Version


class History:
    def __init__(self, session: Session, versions: list[Version]) -> None:
        self._session = session
        self._by_key: dict[int, list[_Known]] = defaultdict(list)
        self._by_article: dict[int, list[_Known]] = {}
        self._latest: dict[int, Article] = {}
        self._wordings: dict[int, Wording] = {}
        for row in revisions_with_keys(session, [key for version in versions for key in version.keys]):
            self._remember(_Known(row.pop("article_id"), row.pop("revision"), Version(**row)))
        unseen = [version for version in versions if version.content_key not in self._by_key]
        self._load({article_id for version in unseen for article_id in self._namesakes(version)})

    @property
    def article_ids(self) -> set[int]:
        return set(self._by_article)

    def add(self, article_id: int, revision: int, article: Article, version: Version) -> None:
        self._remember(_Known(article_id, revision, version))
        self._latest[article_id] = article
        self._wordings.pop(article_id, None)

    def revision(self, article_id: int) -> int:
        return max((known.revision for known in self._by_article.get(article_id, [])), default=0)

    def identify(self, article: Article, version: Version) -> int | None:
        for known in self._by_key.get(version.content_key, []):
            if is_repeat(known.version, version):
                return known.article_id
        if not (namesakes := self._namesakes(version)):
            return None
        namesakes.sort(key=lambda found: self._article(found).title != article.title)
        del namesakes[_MAX_COMPARED:]
        new = Sighting(version.id_key, version.url_key, version.published, Wording.of(article))
        trust = trust_in_id(article.id, article.url), trust_in_link(article.url)
        same = (found for found in namesakes if is_same_article(self._sighting(found, version), new, *trust))
        return next(same, None) or next((found for found in namesakes if self._is_taken_on_trust(found, article)), None)

    def revised(self, article_id: int, article: Article, version: Version) -> Article | None:
        """What the article becomes with this record, or None if it stays as it is."""
        versions = [known.version for known in self._by_article[article_id]]
        if version == versions[-1]:
            return None
        same_words = [seen for seen in versions if seen.content_key == version.content_key]
        details_seen = any(seen.details_key == version.details_key for seen in same_words)
        return revised(self._article(article_id), article, words_seen=bool(same_words), details_seen=details_seen)

    def _namesakes(self, version: Version) -> list[int]:
        """Articles with this id, or with this URL and no other id: the nearest in time first, and then the latest."""
        sharing = [
            known
            for key in (version.id_key, version.url_key)
            for known in reversed(self._by_key.get(key, []) if key else [])
            if key == version.id_key or version.id_key is None or not self._has_id(known.article_id)
        ]
        sharing.sort(key=lambda known: time_between(known.version.published, version.published))
        return list(dict.fromkeys(known.article_id for known in sharing))[:_MAX_NAMESAKES]

    def _has_id(self, article_id: int) -> bool:
        return any(known.version.id_key is not None for known in self._by_article[article_id])

    def _sighting(self, article_id: int, asked: Version) -> Sighting:
        """An article answers to every name that it has had."""
        article, versions = self._article(article_id), [known.version for known in self._by_article[article_id]]
        if article_id not in self._wordings:
            self._wordings[article_id] = Wording.of(article)
        links = [version.url_key for version in versions if version.url_key is not None]
        return Sighting(
            id=asked.id_key if any(version.id_key == asked.id_key for version in versions) else None,
            link=asked.url_key if asked.url_key in links else next(reversed(links), None),
            published=published_of(article),
            wording=self._wordings[article_id],
        )

    def _is_taken_on_trust(self, article_id: int, new: Article) -> bool:
        """A feed's poller has compared the two already, or a forgotten text left nothing to compare."""
        old = self._article(article_id)
        if EDIT_SEEN in new.extra:
            return new.id == old.id if new.id else new.extra.get("guid") == old.extra.get("guid")
        has_own_link = new.url == old.url and bool(trust_in_link(new.url))
        return old.text_status == "forgotten" and has_own_link and not time_between(*map(published_of, (old, new)))

    def _remember(self, known: _Known) -> None:
        self._by_article.setdefault(known.article_id, []).append(known)
        for key in known.version.keys:
            self._by_key[key].append(known)

    def _article(self, article_id: int) -> Article:
        self._load([article_id])
        return self._latest[article_id]

    def _load(self, article_ids: Iterable[int]) -> None:
        if missing := [article_id for article_id in article_ids if article_id not in self._latest]:
            for row in self._session.by_article("articles", STORED_COLUMNS, missing).to_pylist():
                article_id = row.pop("article_id")
                self._latest[article_id] = stored_article(row)


def stored_article(row: dict[str, Any]) -> Article:
    """From the STORED_COLUMNS without `article_id`."""
    return Article(
        **row | {"mentions": json.loads(row["mentions"] or "null"), "extra": json.loads(row["extra"] or "{}")}
    )
