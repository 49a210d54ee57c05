"""The phrase by which an event's reports name it: their usual word, with the words that most of them put around it."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import lru_cache
from itertools import chain
from math import log, sqrt
from operator import attrgetter
from typing import NamedTuple

from storage.phrases import OPEN_CLASSES, Phrase, Reading, read, stem_of

Names = tuple[tuple[str, ...], ...]

# "The court's decision" says who, and not what.
_VAGUE = frozenset(
    "decision ruling opinion order remark comment statement announcement move action case speech response reaction"  # noqa: SIM905
    " effort plan post tweet letter bill claim threat proposal report incident event process legislation op-ed book"
    " besluit uitspraak voorstel actie".split()
)
_ALLEGING = frozenset(map(stem_of, ("alleged", "accused", "claimed", "vermeende", "beschuldigd")))
# Merit is counted in words that every report has.
_OWN_NAME, _OTHER_NAME, _ANY_NAME, _SAME_WORDING, _USUAL_HEAD = 0.35, 0.2, 0.1, 0.5, 0.25
_FIRST_WORD, _EACH_FURTHER_WORD, _SMALL_WORD = 0.0, 0.09, 0.02
_PRONOUN, _CLAUSE, _FURTHER_COMPLEMENT, _VAGUENESS, _OWN_WORDING = 0.6, 0.4, 0.4, 0.4, 0.45
# Of the reports, beside the two that anything needs.
_SHARE_FOR_DETAIL, _SHARE_FOR_COMPOUND, _SHARE_FOR_ALLEGED = 0.075, 0.25, 0.3
YEAR = re.compile(r"\b(?:1[89]|20)\d\d\b")
_RIVALS, _LONGEST, _QUOTED = 4, 80, 60


class Naming(NamedTuple):
    opening: Phrase
    head: Phrase
    closing: Phrase
    merit: float
    is_alleged: bool = False

    @property
    def whole(self) -> Phrase:
        return self.opening + self.head + self.closing


@lru_cache(maxsize=1_000)
def best_naming(contexts: tuple[tuple[int, str], ...], lang: str, names: Names) -> Naming | None:
    """`contexts` come with their report. `names` are the participants and the places of the event's card."""
    # A caption or a quotation that many reports carry is one writer's wording.
    once = {(context, report * (len(context) < _QUOTED)): report for report, context in contexts}
    consensus = _Consensus([(report, read(context, lang)) for (context, _), report in once.items()], names)
    best = max(consensus.namings(), key=lambda naming: naming.merit, default=None)
    if not best:
        return None
    is_alleged = consensus.is_alleged() and _ALLEGING.isdisjoint(best.whole.stems())
    return best._replace(is_alleged=is_alleged)


def vagueness(opening: Phrase, head: Phrase, closing: Phrase) -> int:
    """2 for a noun alone or an active verb without an object, and 1 for a phrase that ends in a vague noun."""
    if not closing.words and (not opening.words or (head.classes == "v" and "a" not in opening.classes)):
        return 2
    return is_vague((head + closing).words[-1])


def is_vague(noun: str) -> bool:
    return noun.lower().removesuffix("s") in _VAGUE


class _Consensus:
    def __init__(self, readings: list[tuple[int, Reading]], names: Names) -> None:
        self._readings = [reading for _, reading in readings]
        by_report: dict[int, list[Reading]] = defaultdict(list)
        for report, reading in readings:
            by_report[report].append(reading)
        self._reports = len(by_report)

        def reports_with(found: Callable[[Reading], Iterable[Hashable]]) -> Counter[Hashable]:
            return Counter(chain.from_iterable(set().union(*map(found, own)) for own in by_report.values()))

        self._users = reports_with(attrgetter("terms"))
        self._users_before = reports_with(attrgetter("stems_before"))
        self._users_next = reports_with(attrgetter("next_words"))
        self._users_of_part = reports_with(lambda reading: reading.openings + reading.closings)
        self._needed = max(2, _SHARE_FOR_DETAIL * self._reports)
        self._needed_for_other_noun = max(2, _SHARE_FOR_COMPOUND * self._reports)
        self._names = {
            stem_of(name.rpartition(" ")[2]): _OTHER_NAME if place else _OWN_NAME
            for listed in names
            for place, name in reversed(list(enumerate(listed)))
        }

    def namings(self) -> Iterator[Naming]:
        """A noun takes its opening and its closing from any two reports. A clause must be one report's own."""
        uses = Counter(reading.head.words for reading in self._readings)
        nouns = {reading.head.words[0].lower() for reading in self._readings if reading.is_surely_noun}
        groups: dict[Phrase | int, list[Reading]] = defaultdict(list)
        for at, reading in enumerate(self._readings):
            if reading.openings and reading.closings:
                if reading.head.classes == "v":
                    groups[at].append(reading)
                elif reading.head.words[0].lower() in nouns:
                    groups[reading.head].append(reading)
        for readings in groups.values():
            head = readings[0].head
            usage = _USUAL_HEAD * log(uses[head.words] / max(uses.values()))
            openings = dict.fromkeys(part for reading in readings for part in reading.openings)
            closings = dict.fromkeys(part for reading in readings for part in reading.closings)
            best_closings = self._best([part for part in closings if self._may_follow(head, part)], 0)
            for opening in self._best([part for part in openings if self._may_precede(part, head)], _LONGEST):
                for closing in best_closings:
                    if self._go_together(opening, head, closing):
                        yield Naming(opening, head, closing, usage + self._merit_of_all(opening, head, closing))

    def is_alleged(self) -> bool:
        return sum(self._users_before[stem] for stem in _ALLEGING) >= _SHARE_FOR_ALLEGED * self._reports

    def _best(self, parts: list[Phrase], before: int) -> list[Phrase]:
        """With no words at all, if those are among them."""
        if len(parts) <= _RIVALS:
            return parts
        return sorted(parts, key=lambda part: -self._merit(part, before) - self._echo(part) if part.words else -9)[
            :_RIVALS
        ]

    def _are_usual(self, terms: list[str]) -> bool:
        """Neighbours that no other report has together are a noun and a verb, or one writer's opinion."""
        return all(self._users[term] >= max(2, self._needed / 2) for term in terms)

    def _may_precede(self, opening: Phrase, head: Phrase) -> bool:
        governor = opening[: max(opening.classes.find("p"), 0)]
        if governor.words and self._users_before[stem_of(governor.words[-1])] < self._needed_for_other_noun:
            return False
        if opening.classes.endswith(("N", "O")) and stem_of(opening.words[-1]) in self._names:
            return self._are_usual(opening.pairs())
        return self._are_usual((opening + head).pairs() + opening[-1:].stems())

    def _may_follow(self, head: Phrase, closing: Phrase) -> bool:
        if not closing.words:
            return True
        # A noun that follows makes another thing of it, as in "election campaign", so it must be the rule.
        needed = self._needed if closing.classes[0] in "pt" else self._needed_for_other_noun
        if head.classes != "v" and self._reports > 2 and self._users_next[closing.words[0]] < needed:
            return False
        details = [stem for stem in closing.stems("w") + closing.stems()[-1:] if stem not in self._names]
        is_backed = all(self._users[stem] >= self._needed for stem in details)
        return self._are_usual(closing.pairs()) and (is_backed or (head.classes == "v" and self._reports < 3))

    def _go_together(self, opening: Phrase, head: Phrase, closing: Phrase) -> bool:
        """They must not repeat each other, and one report must tell both: an event may hold stray mentions."""
        whole = opening + head + closing
        stems, ends = whole.stems(), opening.stems()[-1:] + closing.stems()[-1:]
        if len(set(stems)) < len(stems) or len(" ".join(whole.words)) > _LONGEST:
            return False
        has_two_owners = "O" in opening.classes and closing.words[:1] == ("of",)
        return not has_two_owners and any(reading.terms.issuperset(ends) for reading in self._readings)

    def _merit_of_all(self, opening: Phrase, head: Phrase, closing: Phrase) -> float:
        merit = self._merit(opening + head + closing, len(opening.words)) + self._echo(opening) + self._echo(closing)
        return merit - _VAGUENESS * vagueness(opening, head, closing) - _CLAUSE * (head.classes == "v")

    def _echo(self, part: Phrase) -> float:
        if not part.words:
            return 0
        others = self._users_of_part[part] - 1
        return _SAME_WORDING * sqrt(others / self._reports) if others else -_OWN_WORDING * min(self._reports / 20, 1)

    def _merit(self, phrase: Phrase, before: int) -> float:
        """Each further word costs more, so a short title takes even a rare detail, and a long one must earn it."""
        merit, cost, name, previous = 0.0, _FIRST_WORD, 0.0, ""
        for at, (word, letter) in enumerate(zip(phrase.words, phrase.classes, strict=True)):
            if letter in OPEN_CLASSES:
                stem = stem_of(word)
                users = self._users_before if at < before and letter != "O" else self._users
                support = sqrt((users[stem] - 0.75) / self._reports)
                is_year = YEAR.fullmatch(word)
                name = max(name, self._names.get(stem, _OWN_NAME if is_year else _ANY_NAME * (letter == "N")))
                if previous == "N" and letter in "NO":  # a name counts as one word
                    merit += support / 8
                else:
                    merit, cost = merit + support - cost, cost + _EACH_FURTHER_WORD
            else:
                merit -= _PRONOUN if letter == "h" else _SMALL_WORD
            previous = letter
        complements = phrase.classes.count("p") + phrase.classes.count("t")
        return merit + name - _FURTHER_COMPLEMENT * max(complements - 1, 0)
