"""An aggregator lists an article by its headline, with an echo or a snippet for a text. The two are one report."""

import json
from dataclasses import dataclass
from datetime import datetime
from typing import Self

from indexer.article import Article
from indexer.furniture.headlines import headline_key, is_named, mark_of, name_key, parts_of, publisher_names
from indexer.ingest.admission import Entry
from indexer.ingest.identity import NEXT_EDITION, time_between
from indexer.outlets import publisher_of
from indexer.web.domains import site_of
from indexer.web.urls import host_of
from storage.furniture import articles_headlined, as_read
from storage.session import Session
from storage.tokenizer import tokens

_NAMESAKES = 20
_SNIPPET_TOKENS = 80
_COLUMNS = "article_id, title, text, furniture, url, source, extra, dated"


@dataclass(slots=True, frozen=True)
class _Listing:
    parts: list[str]  # of the title as given
    headline: list[str]  # those that were read
    names: set[str]
    site: str
    words: int
    dated: datetime | None

    @classmethod
    def of(cls, article: Article, title: str, text: str, dated: datetime | None) -> Self:
        """`title` and `text` are as they were read."""
        parts, headline = ([part.text for part in parts_of(each)] for each in (article.title or "", title))
        words = len(tokens(text.strip()[: 10 * _SNIPPET_TOKENS]))
        names = publisher_names(publisher_of(article))
        return cls(parts, headline, names, site_of(host_of(article.url)), words, dated)

    def names_publisher_of(self, other: "_Listing") -> bool:
        is_signed = any(is_named(part, other.names) or name_key(part) in other.signatures for part in self.parts[1:])
        return is_signed or not (self.signatures | self.names).isdisjoint(other.names)

    @property
    def signatures(self) -> set[str]:
        return {name_key(part) for part in self.parts if part not in self.headline}


def find_listed(session: Session, entries: list[Entry]) -> dict[int, int]:
    """For each entry that lists an earlier article or is listed by it, that article."""
    keys = {entry.article_id: key for entry in entries if (key := headline_key(entry.article.title))}
    namesakes = articles_headlined(session, list(keys.values()), _NAMESAKES) if keys else {}
    by_key: dict[int, list[int]] = {}
    for article_id, key in sorted((namesakes | keys).items()):
        by_key.setdefault(key, []).append(article_id)
    involved = {article_id for group in by_key.values() if len(group) > 1 for article_id in group}
    if not involved:
        return {}
    listings = {}
    for row in session.by_article("articles", _COLUMNS, list(involved - keys.keys())).to_pylist():
        extra = json.loads(row["extra"] or "{}")
        article = Article(title=row["title"], url=row["url"], source=row["source"], extra=extra)
        if row["extra"] is not None:  # else its text is forgotten, and it only seems to have none
            listings[row["article_id"]] = _Listing.of(
                article, as_read(row, "title"), as_read(row, "text"), row["dated"]
            )
    for entry in entries:
        if entry.article_id in involved:
            listings[entry.article_id] = _Listing.of(entry.article, *entry.as_read(), entry.dated)
    found = {}
    for later in involved & keys.keys():
        earlier = [each for each in by_key[keys[later]] if each < later and each in listings][-_NAMESAKES:]
        if first := next((each for each in earlier if _is_one_report(listings[each], listings[later])), None):
            found[later] = first
    return found


def _is_one_report(one: _Listing, other: _Listing) -> bool:
    if time_between(one.dated, other.dated) >= NEXT_EDITION:
        return False
    names = one.names | other.names | one.signatures | other.signatures
    ours, theirs = ([mark_of(part) for part in each.headline if not is_named(part, names)] for each in (one, other))
    is_elsewhere = one.site != other.site
    is_same_publisher = one.names_publisher_of(other) or other.names_publisher_of(one)
    words = min(one.words, other.words)
    return ours == theirs and is_same_publisher and (words == 0 or (is_elsewhere and words <= _SNIPPET_TOKENS))
