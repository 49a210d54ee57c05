"""The measure for a labelled stream: each named event against the found event that fits it best."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from statistics import fmean
from typing import NamedTuple

from jobs.evaluation.corpus import GoldMention

FEWEST_WORDS = 4


class EventScore(NamedTuple):
    f1: float
    precision: float
    recall: float


def gold_event(label: GoldMention) -> str | None:
    return None if label.labels.get("unnamed") else label.event


def event_scores(gold: Sequence[Hashable | None], found: Sequence[Hashable | None]) -> dict[Hashable, EventScore]:
    """For each named event that has FEWEST_WORDS. Both lists have an entry for every labelled word.

    None in `gold` is a word that means none of the named events, and None in `found` one that is in no mention.
    """
    sizes = Counter(found)
    spread: dict[Hashable, Counter[Hashable]] = defaultdict(Counter)
    for name, event in zip(gold, found, strict=True):
        spread[name][event] += 1

    def best(shared: Counter[Hashable]) -> EventScore:
        words = shared.total()
        fits = (
            EventScore(2 * count / (words + sizes[event]), count / sizes[event], count / words)
            for event, count in shared.items()
            if event is not None
        )
        # An event that was never found has nothing wrong in it.
        return max(fits, default=EventScore(0, 1, 0))

    return {name: best(own) for name, own in spread.items() if name is not None and own.total() >= FEWEST_WORDS}


def stream_score(gold: Sequence[Hashable | None], found: Sequence[Hashable | None]) -> EventScore:
    """The means of `event_scores`, which must not be empty."""
    return EventScore(*map(fmean, zip(*event_scores(gold, found).values(), strict=True)))
