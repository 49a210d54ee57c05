"""Outlets by the names that readers use: "CNN" for both "CNN (Web News)" and "CNN - Editorial"."""

import re
from dataclasses import replace
from difflib import get_close_matches
from typing import Any

from indexer.errors import UsageError
from indexer.outlets import find_source
from indexer.workspace import Workspace
from storage.criteria import Term
from storage.outlet_search import aliases_holding, has_articles, outlet_sizes
from storage.outlets import Source
from storage.session import Session
from storage.tokenizer import search_terms

_SECTION = re.compile(r"\s*\(.*|\s+[-–—|]\s.*|:\s.*|\.(?:com|org|net)$")
_SECTION_WORDS = {"news", "online", "web", "digital", "opinion", "editorial", "blog", "nieuws"}
_LONGEST_NAME = 200
_SUGGESTED_IN_ERRORS = 5


def source_called(session: Session, name: str) -> Source:
    """What this name or domain means to `forget`, and the outlets that add only a section to it."""
    source = find_source(session, name)
    found = set(source.outlet_ids)
    if words := _words(name[:_LONGEST_NAME]):
        rows = aliases_holding(session, Term(words, ""))
        found |= {row["outlet_id"] for row in rows if tuple(words) in _short_names(row["alias"])}
    return replace(source, outlet_ids=sorted(found))


def publisher_of(name: str) -> tuple[str, ...]:
    """What the sections of one publisher have in common."""
    return _short_names(name)[-1] or (name,)


def suggest_outlets(workspace: Workspace, typed: str, limit: int) -> list[dict[str, Any]]:
    with workspace.store.read() as session:
        return _suggestions(session, typed)[:limit]


def require_known(session: Session, source: Source) -> None:
    if source.outlet_ids or has_articles(session, source):
        return
    alike = [row["outlet"] for row in _suggestions(session, source.name)[:_SUGGESTED_IN_ERRORS]]
    advice = f"did you mean {' or '.join(alike)}?" if alike else "`corefeed outlets` lists them"
    raise UsageError(f"the index has no outlet called {source.name[:_LONGEST_NAME]!r}: {advice}")


def _suggestions(session: Session, typed: str) -> list[dict[str, Any]]:
    """Those with words that begin so, the busiest first; failing that, those that are spelled nearly so."""
    words, sizes = _words(typed[:_LONGEST_NAME]), outlet_sizes(session)
    rows = aliases_holding(session, Term(words, None) if words else None)
    if not rows:
        spellings = [(" ".join(_words(row["alias"])[: len(words)]), row) for row in aliases_holding(session, None)]
        close = get_close_matches(" ".join(words), {spelling for spelling, _ in spellings}, cutoff=0.7)
        rows = [row for spelling, row in spellings if spelling in close]
    outlets = {(-sizes[row["outlet_id"]], row["outlet"]) for row in rows if row["outlet_id"] in sizes}
    return [{"outlet": name, "articles": -size} for size, name in sorted(outlets)]


def _short_names(name: str) -> list[tuple[str, ...]]:
    """A name's words, and then fewer and fewer, down to those that name the publisher."""
    words = _words(_SECTION.sub("", name))
    names = [tuple(_words(name)), tuple(words)]
    while len(words) > 1 and words.pop() in _SECTION_WORDS:
        names.append(tuple(words))
    return names


def _words(name: str) -> list[str]:
    words = search_terms(name)
    return words[1:] if len(words) > 1 and words[0] == "the" else words
