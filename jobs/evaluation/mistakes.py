"""The wrong merges and missed links that cost the most, with their sentences."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from operator import attrgetter
from typing import Literal, NamedTuple

from jobs.evaluation.alignment import Alignment, Found

Kind = Literal["wrong merge", "missed link"]
_Side = Callable[["Placed"], Hashable]
_EXAMPLES = 3
_CONTEXT_CHARS = 110


class Placed(NamedTuple):
    """A labelled mention that the index has. Without an `event`, it is none of a stream's named ones."""

    event: str | None
    found: Found
    document: str


@dataclass(frozen=True, slots=True)
class Example:
    """One mention, standing for `mentions` that are rightly together."""

    mentions: int
    event: str | None
    document: str
    sentence: str


@dataclass(frozen=True, slots=True)
class Mistake:
    kind: Kind
    # How many pairs of mentions it gets wrong.
    pairs: int
    parts: int
    examples: list[Example]


def worst_mistakes(alignment: Alignment, count: int) -> list[Mistake]:
    matched = [Placed(p.gold.event, p.found, p.document.id) for p in alignment.pairings if p.gold and p.found]
    return worst_of(matched, count)


def worst_of(placed: list[Placed], count: int) -> list[Mistake]:
    """The `count` worst of each kind."""
    labelled, found = attrgetter("event"), attrgetter("found.event_id")
    merges = _mistakes("wrong merge", placed, found, labelled)
    splits = _mistakes("missed link", [one for one in placed if one.event is not None], labelled, found)
    return [mistake for kind in (merges, splits) for mistake in sorted(kind, key=lambda one: -one.pairs)[:count]]


def _mistakes(kind: Kind, placed: list[Placed], cluster_of: _Side, part_of: _Side) -> Iterator[Mistake]:
    """Each cluster of one side that the other side cuts into parts."""
    clusters: dict[Hashable, dict[Hashable, list[Placed]]] = defaultdict(lambda: defaultdict(list))
    for one in placed:
        clusters[cluster_of(one)][part_of(one)].append(one)
    for by_part in clusters.values():
        parts = sorted(by_part.values(), key=len, reverse=True)
        if len(parts) > 1:
            pairs = (sum(map(len, parts)) ** 2 - sum(len(part) ** 2 for part in parts)) // 2
            yield Mistake(kind, pairs, len(parts), list(map(_example, parts[:_EXAMPLES])))


def _example(part: list[Placed]) -> Example:
    return Example(len(part), part[0].event, part[0].document, _in_context(part[0].found))


def _in_context(found: Found) -> str:
    sentence, start, end = found.sentence, found.start - found.sentence_start, found.end - found.sentence_start
    before = "…" * (start > _CONTEXT_CHARS) + sentence[max(0, start - _CONTEXT_CHARS) : start]
    after = sentence[end : end + _CONTEXT_CHARS] + "…" * (len(sentence) > end + _CONTEXT_CHARS)
    return " ".join(f"{before}[{sentence[start:end]}]{after}".split())
