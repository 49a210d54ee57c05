"""One outlet for each publisher, whatever its feeds call it. Only a person joins two sites."""

import itertools
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from indexer.article import Article
from indexer.web.domains import is_platform, site_of
from indexer.web.urls import host_of
from storage.outlets import Source, outlets_of_brands, outlets_with_key
from storage.session import Session, Transaction

_DOMAIN = re.compile(r"(https?://)?([\w-]+\.)+[a-z]{2,}/?", re.IGNORECASE)
_SHORTEST_BRAND = 3


@dataclass(slots=True, frozen=True)
class Publisher:
    """What an article says of its publisher. Either may be empty."""

    name: str
    host: str

    @classmethod
    def of(cls, source: str | None, url: str | None, source_url: object = None) -> "Publisher":
        """A link counts only if it looks like the name: it may be an aggregator's."""
        name = (source or "").strip()
        if host := _host_named(name):
            return cls("", host)
        if isinstance(source_url, str):
            return cls(name, host_of(source_url))
        host = host_of(url)
        return cls(name, host if host and (not name or _resembles(key_of(name), site_of(host))) else "")

    @property
    def site(self) -> str:
        return self.host and site_of(self.host)

    @property
    def key(self) -> str:
        """The key that decides its outlet."""
        return self.site or key_of(self.name)

    @property
    def aliases(self) -> dict[str, str]:
        """By their keys."""
        return {key: alias for key, alias in ((key_of(self.name), self.name), (self.site, self.site)) if key}


class Directory:
    """Keys and their outlets. It grows as publishers are placed."""

    def __init__(self, outlet_ids: dict[str, int], new_id: Callable[[], int]) -> None:
        self.new_names: dict[int, str] = {}
        self.new_aliases: list[dict] = []
        self._ids, self._new_id = outlet_ids, new_id

    def place(self, publisher: Publisher) -> int | None:
        if not publisher.key:
            return None
        unknown = {key: alias for key, alias in publisher.aliases.items() if key not in self._ids}
        outlet_id = self._ids.get(publisher.key) or self._relative(publisher)
        if outlet_id is None:
            outlet_id = self._new_id()
            self.new_names[outlet_id] = next(iter(unknown.values()))
        for key, alias in unknown.items():
            self._ids[key] = outlet_id
            self.new_aliases.append(alias_row(key, alias, outlet_id))
        return outlet_id

    def _relative(self, publisher: Publisher) -> int | None:
        """The outlet that a new name or site belongs to. A name alone stands for its .com, and for no other site."""
        name, site = key_of(publisher.name), publisher.site
        if not site:
            return self._ids.get(f"{name}.com") or self._ids.get(f"the{name}.com")
        outlet_id = self._ids.get(name)
        if outlet_id is None and site.partition(".")[2] == "com":
            outlet_id = self._ids.get(brand_of(site))
        if outlet_id is None:
            return None
        sites = [key for key, owner in self._ids.items() if owner == outlet_id and "." in key]
        # Many papers are called The Guardian. But a group may have titles that each have a site.
        is_namesake = not _resembles(name, site) or name not in self._ids or any(_resembles(name, s) for s in sites)
        return None if sites and is_namesake else outlet_id


def place_publishers(transaction: Transaction, articles: list[Article]) -> list[int | None]:
    """Each article's outlet, which is added if it is new."""
    publishers = [publisher_of(article) for article in articles]
    directory = Directory(_known(transaction, publishers), lambda: transaction.new_id("outlet"))
    outlet_ids = [directory.place(publisher) for publisher in publishers]
    transaction.insert("outlets", [{"outlet_id": new, "name": name} for new, name in directory.new_names.items()])
    transaction.insert("outlet_aliases", directory.new_aliases)
    return outlet_ids


def find_source(session: Session, name: str) -> Source:
    """What a user means by a source: an outlet, and for a domain also all that lies on it. A subdomain is no more."""
    host = _host_named(name)
    if not host:
        return Source(name, outlets_with_key(session, key_of(name)), None)
    subdomains = r"(?:www\.)?" if is_platform(host) else r"(?:[\w.-]+\.)?"
    pattern = rf"(?i)^(?:https?://)?{subdomains}{re.escape(host)}(?:[:/?#]|$)"
    return Source(name, outlets_with_key(session, host) if host == site_of(host) else [], pattern)


def published_by(session: Session, name: str, articles: Sequence[Article]) -> list[bool]:
    """Whether each of these articles, which are not stored yet, will be of this source."""
    source, publishers = find_source(session, name), [publisher_of(article) for article in articles]
    unstored_ids = itertools.count(-1, -1)
    outlet_id = source.outlet_ids[0] if source.outlet_ids else next(unstored_ids)
    known = _known(session, publishers) | {_host_named(name) or key_of(name): outlet_id}
    directory = Directory(known, unstored_ids.__next__)
    return [
        directory.place(publisher) == outlet_id or source.has_address(article.url) or source.has_address(article.source)
        for article, publisher in zip(articles, publishers, strict=True)
    ]


def key_of(name: str) -> str:
    """A site's domain, or a name's letters and digits. Only domains have a dot."""
    if host := _host_named(name):
        return site_of(host)
    letters = "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name.casefold())))
    return letters.removeprefix("the") or name.strip().casefold().replace(".", "")


def brand_of(key: str) -> str:
    return key if key[-1:].isdigit() else key.split(".")[0].replace("-", "").removeprefix("the")


def alias_row(key: str, alias: str, outlet_id: int) -> dict:
    return {"key": key, "brand": brand_of(key), "alias": alias, "outlet_id": outlet_id}


def publisher_of(article: Article) -> Publisher:
    return Publisher.of(article.source, article.url, article.extra.get("source_url"))


def _known(session: Session, publishers: Iterable[Publisher]) -> dict[str, int]:
    brands = sorted({brand_of(key) for publisher in publishers for key in publisher.aliases})
    return outlets_of_brands(session, brands) if brands else {}


def _host_named(name: str) -> str:
    name = name.strip()
    return host_of(name if "//" in name else f"//{name}") if _DOMAIN.fullmatch(name) else ""


def _resembles(name_key: str, site: str) -> bool:
    shorter, longer = sorted((name_key, brand_of(site)), key=len)
    return len(shorter) >= _SHORTEST_BRAND and longer.startswith(shorter)
