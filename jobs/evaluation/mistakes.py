"""The wrong merges and missed links that cost the most, with their sentences."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Literal

from jobs.evaluation.alignment import Alignment, Found

Kind = Literal["wrong merge", "missed link"]
_EXAMPLES = 3
_CONTEXT_CHARS = 110


@dataclass(frozen=True, slots=True)
class Example:
    """One mention, standing for `mentions` that are rightly together."""

    mentions: int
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
    """The `count` worst of each kind."""
    matched = [(p.gold.event, p.found, p.document.id) for p in alignment.pairings if p.gold and p.found]
    merges = _mistakes("wrong merge", [(found.event_id, chain, found, name) for chain, found, name in matched])
    splits = _mistakes("missed link", [(chain, found.event_id, found, name) for chain, found, name in matched])
    return [mistake for kind in (merges, splits) for mistake in sorted(kind, key=lambda one: -one.pairs)[:count]]


def _mistakes(kind: Kind, members: list[tuple[Hashable, Hashable, Found, str]]) -> Iterator[Mistake]:
    """Each cluster of one side that the other side cuts into parts."""
    clusters: dict[Hashable, dict[Hashable, list[tuple[Found, str]]]] = defaultdict(lambda: defaultdict(list))
    for cluster, part, found, document in members:
        clusters[cluster][part].append((found, document))
    for by_part in clusters.values():
        parts = sorted(by_part.values(), key=len, reverse=True)
        if len(parts) > 1:
            pairs = (sum(map(len, parts)) ** 2 - sum(len(part) ** 2 for part in parts)) // 2
            examples = [Example(len(part), part[0][1], _in_context(part[0][0])) for part in parts[:_EXAMPLES]]
            yield Mistake(kind, pairs, len(parts), examples)


def _in_context(found: Found) -> str:
    sentence, start, end = found.sentence, found.start - found.sentence_start, found.end - found.sentence_start
    before = "…" * (start > _CONTEXT_CHARS) + sentence[max(0, start - _CONTEXT_CHARS) : start]
    after = sentence[end : end + _CONTEXT_CHARS] + "…" * (len(sentence) > end + _CONTEXT_CHARS)
    return " ".join(f"{before}[{sentence[start:end]}]{after}".split())
