"""The index's mentions set against a corpus's, one to one."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from jobs.evaluation.corpus import Document, GoldMention
from jobs.evaluation.metrics import ABSENT


@dataclass(frozen=True, slots=True)
class Found:
    """A mention as the index stored it."""

    start: int
    end: int
    event_id: int
    mention_id: int = 0
    sentence: str = ""
    sentence_start: int = 0
    attributes: dict[str, str | None] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Pairing:
    """A gold mention, a stored one, or both."""

    place: int
    document: Document
    gold: GoldMention | None
    found: Found | None


class Alignment:
    """`key` and `response` give each pairing's cluster, ready for the metrics."""

    def __init__(self, documents: Sequence[Document], found: Iterable[tuple[int, Found]], *, raw: bool) -> None:
        """`found` pairs each stored mention with the place of its document."""
        by_document = defaultdict(list)
        for place, mention in found:
            by_document[place].append(mention)
        self.pairings = [
            Pairing(place, document, gold, stored)
            for place, document in enumerate(documents)
            for gold, stored in _pair_up(document, by_document[place], raw)
        ]
        chains: dict[str, int] = {}
        key = [chains.setdefault(pair.gold.event, len(chains)) if pair.gold else ABSENT for pair in self.pairings]
        self.key = np.array(key, dtype=np.int64)
        self.response = np.array([pair.found.event_id if pair.found else ABSENT for pair in self.pairings], np.int64)
        self.places = np.array([pair.place for pair in self.pairings], dtype=np.int64)


def _pair_up(document: Document, found: list[Found], raw: bool) -> Iterator[tuple[GoldMention | None, Found | None]]:
    gold = document.mentions
    if raw:
        gold = [mention for mention in gold if document.is_annotated(mention.start, mention.end)]
        found = [mention for mention in found if document.is_annotated(mention.start, mention.end)]
    candidates = [
        (fit, gold_at, found_at)
        for gold_at, expected in enumerate(gold)
        for found_at, stored in enumerate(found)
        if stored.start < expected.end and expected.start < stored.end and (fit := _fit(expected, stored))[1]
    ]
    partners: dict[int, int] = {}
    taken = set()
    for _, gold_at, found_at in sorted(candidates, key=lambda candidate: candidate[0], reverse=True):
        if gold_at not in partners and found_at not in taken:
            partners[gold_at] = found_at
            taken.add(found_at)
    yield from ((expected, found[partners[at]] if at in partners else None) for at, expected in enumerate(gold))
    yield from ((None, stored) for at, stored in enumerate(found) if at not in taken)


def _fit(gold: GoldMention, found: Found) -> tuple[bool, int, int]:
    """The same span first, then the most characters shared, then the fewest to spare. A gap is not shared."""
    pieces = gold.parts or [(gold.start, gold.end)]
    shared = sum(max(0, min(end, found.end) - max(start, found.start)) for start, end in pieces)
    spare = abs(gold.start - found.start) + abs(gold.end - found.end)
    return spare == 0, shared, -spare
