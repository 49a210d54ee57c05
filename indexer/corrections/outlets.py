"""Joining outlets by hand, and parting them again."""

import itertools
from collections import defaultdict
from dataclasses import dataclass, field

from indexer.errors import NotFoundError, UsageError
from indexer.outlets import Directory, Publisher, alias_row, brand_of, key_of
from indexer.workspace import Workspace
from storage.events import events_of_articles
from storage.outlets import (
    LOOK_ALIKES,
    aliases_of,
    drop_aliases,
    merge_outlets,
    move_articles,
    name_outlet,
    outlets_with_key,
    publishers_of,
    shown_names,
)
from storage.session import Session, Transaction
from storage.store import Store
from storage.summaries import summarise


@dataclass(slots=True)
class _Part:
    """Names and a site that would be one outlet if nobody had joined any."""

    aliases: dict[str, str] = field(default_factory=dict)  # by key
    articles: dict[Publisher, list[int]] = field(default_factory=dict)


def alias_outlet(workspace: Workspace, outlet: str, aliases: list[str]) -> int:
    """Make these names and domains mean `outlet`, in past articles too. Returns how many articles moved."""
    names = {key_of(name): name.strip() for name in (*aliases, outlet)}
    if "" in names:
        raise UsageError("an outlet's name cannot be empty")
    with workspace.store.write() as transaction:
        known = {key: outlets_with_key(transaction, key) for key in names}
        outlet_id = (known[key_of(outlet)] or transaction.new_ids("outlet").tolist())[0]
        absorbed = sorted({found for ids in known.values() for found in ids} - {outlet_id})
        moved = merge_outlets(transaction, outlet_id, outlet.strip(), absorbed)
        transaction.insert("outlet_aliases", [alias_row(key, names[key], outlet_id) for key in names if not known[key]])
        summarise(transaction, events_of_articles(transaction, moved))
    return len(moved)


def unalias_outlet(workspace: Workspace, alias: str) -> int:
    """Make a name or domain an outlet of its own again. Returns how many articles moved."""
    key = key_of(alias)
    with workspace.store.write() as transaction:
        if not (found := outlets_with_key(transaction, key)):
            raise NotFoundError(f"no outlet has the name or domain {alias}")
        outlet_id = found[0]
        aliases = aliases_of(transaction, [outlet_id])[outlet_id]
        if len(aliases) == 1:
            raise UsageError(f"{alias} is an outlet of its own already")
        parts = _parts(transaction, [outlet_id])[outlet_id]
        part = next((part for part in parts if key in part.aliases), _Part())
        part.aliases = {own: aliases[own] for own in part.aliases if own in aliases}
        if len(part.aliases) in (0, len(aliases)):  # then it leaves alone
            part = _Part({key: aliases[key]}, {one: ids for one, ids in part.articles.items() if one.key == key})
        moved = _detach(transaction, outlet_id, part)
        if key_of(shown_names(transaction)[outlet_id]) in part.aliases:
            name_outlet(transaction, outlet_id, next(name for own, name in aliases.items() if own not in part.aliases))
        summarise(transaction, events_of_articles(transaction, moved))
    return len(moved)


def part_look_alikes(store: Store) -> None:
    """Once, for an index of release 0.1.0: part what its rules joined, and keep what only a person could have."""
    with store.read() as session:
        if store.read_only or not session.setting(LOOK_ALIKES):
            return
    with store.write() as transaction:
        names = shown_names(transaction)
        aliases, moved = aliases_of(transaction, list(names)), []
        for outlet_id, parts in _parts(transaction, list(names)).items():
            moved += _part_outlet(transaction, outlet_id, names[outlet_id], aliases[outlet_id], parts)
        summarise(transaction, events_of_articles(transaction, moved))
        transaction.delete_setting(LOOK_ALIKES)


def _part_outlet(
    transaction: Transaction, outlet_id: int, name: str, aliases: dict[str, str], parts: list[_Part]
) -> list[int]:
    """The old rules joined the parts whose stored keys share a brand. The first of each brand stays."""
    brands: set[str] = set()
    kept: dict[str, str] = {}
    moved, too_wide = [], set()
    for part in sorted(parts, key=lambda part: key_of(name) not in part.aliases):
        platforms = {key for one in part.articles for key in aliases if one.site.endswith(f".{key}")}
        stored = platforms | {key for one in part.articles for key in one.aliases if key in aliases}
        if brands.isdisjoint(map(brand_of, stored)):
            kept |= part.aliases
        else:
            moved += _detach(transaction, outlet_id, part)
        brands.update(map(brand_of, stored))
        too_wide |= platforms
    if too_wide := too_wide - kept.keys():  # a platform's domain had stood for all its blogs
        drop_aliases(transaction, outlet_id, list(too_wide))
        _add_aliases(transaction, outlet_id, kept)
        if key_of(name) in too_wide:
            name_outlet(transaction, outlet_id, next(iter(kept.values())))
    return moved


def _parts(session: Session, outlet_ids: list[int]) -> dict[int, list[_Part]]:
    """Of each outlet, in the order of their first articles."""
    directories: dict[int, Directory] = defaultdict(lambda: Directory({}, itertools.count(1).__next__))
    parts: dict[int, dict[int, _Part]] = defaultdict(lambda: defaultdict(_Part))
    for row in publishers_of(session, outlet_ids):
        publisher = Publisher.of(row["source"], row["origin"], row["source_url"])
        if number := directories[row["outlet_id"]].place(publisher):
            parts[row["outlet_id"]][number].articles.setdefault(publisher, []).extend(row["article_ids"])
    for outlet_id, directory in directories.items():
        for alias in directory.new_aliases:
            parts[outlet_id][alias["outlet_id"]].aliases[alias["key"]] = alias["alias"]
    return defaultdict(list, {outlet_id: list(numbered.values()) for outlet_id, numbered in parts.items()})


def _detach(transaction: Transaction, outlet_id: int, part: _Part) -> list[int]:
    """Returns the articles that moved. They go to a new outlet, unless another has their site already."""
    drop_aliases(transaction, outlet_id, list(part.aliases))
    article_ids = [article_id for ids in part.articles.values() for article_id in ids]
    if article_ids:
        owners = [owner for one in part.articles for owner in outlets_with_key(transaction, one.key)]
        target = owners[0] if owners else transaction.new_id("outlet")
        added = _add_aliases(transaction, target, part.aliases)
        if not owners:
            name_outlet(transaction, target, added[0])
        move_articles(transaction, article_ids, target)
    return article_ids


def _add_aliases(transaction: Transaction, outlet_id: int, aliases: dict[str, str]) -> list[str]:
    free = {key: alias for key, alias in aliases.items() if not outlets_with_key(transaction, key)}
    transaction.insert("outlet_aliases", [alias_row(key, alias, outlet_id) for key, alias in free.items()])
    return list(free.values())
