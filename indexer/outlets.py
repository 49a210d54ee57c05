"""One outlet for each publisher, whatever its feeds and domains call it."""

import re
import unicodedata
from collections.abc import Callable
from typing import TYPE_CHECKING

from indexer.article import Article
from indexer.errors import UsageError
from indexer.web.urls import host_of
from storage.events import events_of_articles
from storage.outlets import keys_of_outlets, merge_outlets, outlets_of_brands, outlets_with_key
from storage.session import Session, Transaction
from storage.summaries import summarise

if TYPE_CHECKING:
    from indexer.workspace import Workspace

_DOMAIN = re.compile(r"(https?://)?([\w-]+\.)+[a-z]{2,}/?", re.IGNORECASE)
_COUNTRY_SUFFIXES = {"co", "com", "org", "net", "gov", "ac", "edu", "or", "ne", "gob"}
# Each subdomain of these is a publisher of its own.
_PLATFORMS = {"blogspot", "wordpress", "substack", "medium", "github", "tumblr", "ghost", "go", "example"}


class Outlets:
    """Finds or adds the outlets of one transaction's articles."""

    def __init__(self, transaction: Transaction) -> None:
        self._transaction = transaction
        self._ids: dict[str, int] = {}
        self._new_outlets: list[dict] = []
        self._new_aliases: list[dict] = []

    def resolve(self, articles: list[Article]) -> list[int | None]:
        names = [_names(article) for article in articles]
        brands = sorted({_brand(_key(name)) for found in names for name in found})
        if brands:
            self._ids = outlets_of_brands(self._transaction, brands)
        outlet_ids = [self._outlet(found) if found else None for found in names]
        self._transaction.insert("outlets", self._new_outlets)
        self._transaction.insert("outlet_aliases", self._new_aliases)
        return outlet_ids

    def _outlet(self, names: list[str]) -> int:
        keys = [_key(name) for name in names]
        outlet_id = next((self._ids[key] for key in keys if key in self._ids), None) or next(
            (found for key in keys for known, found in self._ids.items() if _same_brand(key, known)), None
        )
        if outlet_id is None:
            outlet_id = int(self._transaction.new_ids("outlet")[0])
            self._new_outlets.append({"outlet_id": outlet_id, "name": names[0]})
        for key, name in zip(keys, names, strict=True):
            if key not in self._ids:
                self._ids[key] = outlet_id
                self._new_aliases.append(_alias_row(name, outlet_id))
        return outlet_id


def find_outlets(session: Session, name: str) -> list[int]:
    return outlets_with_key(session, _key(name))


def published_by(session: Session, name: str) -> Callable[[Article], bool]:
    """A test of whether an article that is not stored yet is this outlet's."""
    keys = {_key(name), *keys_of_outlets(session, find_outlets(session, name))}
    return lambda article: any(
        own == key or _same_brand(own, key) for own in map(_key, _names(article)) for key in keys
    )


def alias_outlet(workspace: "Workspace", outlet: str, aliases: list[str]) -> int:
    """Make these names and domains mean `outlet`, in past articles too. Returns how many articles moved."""
    names = {_key(name): name.strip() for name in (*aliases, outlet)}
    if "" in names:
        raise UsageError("an outlet's name cannot be empty")
    with workspace.store.write() as transaction:
        known = {key: find_outlets(transaction, name) for key, name in names.items()}
        outlet_id = (known[_key(outlet)] or transaction.new_ids("outlet").tolist())[0]
        absorbed = sorted({found for ids in known.values() for found in ids} - {outlet_id})
        moved = merge_outlets(transaction, outlet_id, outlet.strip(), absorbed)
        transaction.insert("outlet_aliases", [_alias_row(names[key], outlet_id) for key in names if not known[key]])
        summarise(transaction, events_of_articles(transaction, moved))
    return len(moved)


def _alias_row(name: str, outlet_id: int) -> dict:
    return {"key": _key(name), "brand": _brand(_key(name)), "alias": name, "outlet_id": outlet_id}


def _names(article: Article) -> list[str]:
    """What an article calls its publisher. A link counts only if it looks like the name: it may be an aggregator's."""
    source = (article.source or "").strip()
    stated = article.extra.get("source_url")
    domain = _site(host_of(stated if isinstance(stated, str) else article.url))
    if not source:
        return [domain] if domain else []
    name, brand = _key(source), _brand(domain)
    alike = len(brand) >= 3 and brand not in _PLATFORMS and "." not in name and name.startswith(brand)
    return [source, domain] if domain and name != domain and (stated or alike) else [source]


def _key(name: str) -> str:
    """A site's domain, or a name's letters and digits. Only domains have a dot."""
    name = name.strip()
    if _DOMAIN.fullmatch(name):
        return _site(host_of(name if "//" in name else f"//{name}"))
    letters = "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name.casefold())))
    return letters.removeprefix("the") or name.casefold().replace(".", "")


def _site(host: str) -> str:
    labels = host.split(".")
    if labels[-1].isdigit():
        return host
    length = 3 if len(labels) > 2 and len(labels[-1]) == 2 and labels[-2] in _COUNTRY_SUFFIXES else 2
    if len(labels) > length and labels[-length] in _PLATFORMS:
        length += 1
    return ".".join(labels[-length:])


def _brand(key: str) -> str:
    return key if key[-1:].isdigit() else key.split(".")[0].replace("-", "").removeprefix("the")


def _same_brand(one: str, other: str) -> bool:
    """BBC, bbc.com and bbc.co.uk are one publisher; abc.es and abc.net.au are not."""
    suffixes = [key.partition(".")[2] for key in (one, other)]
    return _brand(one) == _brand(other) and any(suffix in ("", "com") for suffix in suffixes)
