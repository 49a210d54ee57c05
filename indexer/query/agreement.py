"""The event model's evidence in plain words: the people, places and figures on which two sides agree or clash."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np

from indexer.encoding import features, lexicon
from indexer.linking import profiles
from storage.mentions import mentions_in_context, mentions_of_event
from storage.session import Session

EVIDENCE_NAMES = {
    "trigger": "the words for the event",
    "context": "the sentences around them",
    "article": "the articles as wholes",
    "participants": "the participants",
    "place": "the places",
    "figures": "the figures",
    "time": "the dates",
    "attributes": "prominence and certainty",
}
NAMED_KINDS = {"participants": features.NAME, "place": features.PLACE, "figures": features.NUMBER}
_IN_SENTENCE = [profiles.WHO, profiles.WHERE, profiles.NEAR]
# Shares of a side's mentions: a term is known to it above the first, and is its own above the second.
_KNOWN, _OWN = 0.02, 0.12
_MOST_NAMED, _MENTIONS_QUOTED = 4, 20


@dataclass(slots=True, frozen=True)
class Side:
    """A profile, and texts with their languages. It holds only hashes of words, and the texts spell those."""

    profile: np.ndarray
    texts: list[tuple[str, str]]

    def own(self, kind: str) -> set[int]:
        terms, shares = self.profile["terms"][0], profiles.SHARES[self.profile["term_shares"][0]]
        if kind == "trigger":
            return set((terms[shares[:, profiles.TRIGGER] > _OWN] >> 8).tolist())
        of_kind = terms & 3 == profiles.KINDS.index(NAMED_KINDS[kind])
        return set((terms[of_kind & (shares[:, _IN_SENTENCE].max(axis=1) > _OWN)] >> 8).tolist())

    def known(self) -> set[int]:
        shares = profiles.SHARES[self.profile["term_shares"][0]]
        return set((self.profile["terms"][0][shares.max(axis=1) > _KNOWN] >> 8).tolist())

    def spelled(self, terms: set[int]) -> list[str]:
        """The longest runs of words that have these terms: "George Floyd", and not "Floyd" as well."""
        runs = [(text[start:end], held) for text, lang in self.texts for start, end, held in runs_of(text, lang, terms)]
        chosen: dict[str, set[int]] = {}
        for words, held in sorted(runs, key=lambda run: -len(run[1])):
            if not any(held <= other for other in chosen.values()):
                chosen[words] = held
        return list(chosen)[:_MOST_NAMED]

    def day(self) -> str | None:
        """The day that its mentions name, if they agree on one."""
        times, shares = self.profile["times"][0], profiles.SHARES[self.profile["time_shares"][0, :, profiles.NAMED]]
        shares = shares * (times & 255 == profiles.DAY)
        if shares.max() <= max(_KNOWN, shares.sum() / 2):
            return None
        return str(date.fromordinal(int(times[shares.argmax()] >> 11) - 1))


def quotations(session: Session, event_id: int) -> list[dict[str, Any]]:
    return mentions_in_context(session, mentions_of_event(session, event_id, _MENTIONS_QUOTED))


def side_of(profile: np.ndarray, mentions: list[dict[str, Any]]) -> Side:
    """`mentions` are stored ones, in their context."""
    return Side(profile, [(row[part] or "", row["lang"] or "") for row in mentions for part in ("sentence", "title")])


def runs_of(text: str, lang: str, terms: set[int]) -> Iterator[tuple[int, int, set[int]]]:
    """The offsets of each run of words that have these terms, and the terms that it holds."""
    start, end, held = 0, 0, set[int]()
    for word in lexicon.WORD.finditer(text if terms else ""):
        if (term := lexicon.facts(word[0], lang)[0] >> 8) in terms:
            if held and text[end : word.start()] not in (" ", "-"):
                yield start, end, held
                held = set()
            start, end, held = start if held else word.start(), word.end(), held | {term}
    if held:
        yield start, end, held


def shared_terms(one: Side, other: Side, kind: str) -> set[int]:
    if kind == "trigger":
        return one.own(kind) & other.own(kind)
    return one.own(kind) & other.known() | other.own(kind) & one.known()


def evidence_rows(weights: dict[str, float], one: Side, other: Side) -> list[dict[str, Any]]:
    """For each kind of evidence, strongest first: its weight, what agreed, what clashed, and those as a `reason`."""
    rows = []
    for kind, weight in sorted(weights.items(), key=lambda item: -abs(item[1])):
        agreed, clashed = _compared(kind, one, other)
        reasons = [f"both have {', '.join(agreed)}"] if agreed else []
        if clashed:
            reasons.append("one has {} where the other has {}".format(*map(", ".join, clashed)))
        told = {"agreed": agreed, "clashed": clashed, "reason": "; ".join(reasons) or None}
        rows.append({"kind": kind, "name": EVIDENCE_NAMES.get(kind, kind), "weight": round(weight, 2)} | told)
    return rows


def _compared(kind: str, one: Side, other: Side) -> tuple[list[str], list[list[str]]]:
    """What both have; and, if each has something of the kind that the other lacks, a list for each."""
    if kind == "time":
        days = [day for side in (one, other) if (day := side.day())]
        if len(days) < 2:
            return [], []
        return (days[:1], []) if days[0] == days[1] else ([], [days[:1], days[1:]])
    if kind != "trigger" and kind not in NAMED_KINDS:
        return [], []
    shared = shared_terms(one, other, kind)
    if kind == "participants":  # articles differ on whether a name is a place
        shared -= shared_terms(one, other, "place")
    apart = [side.spelled(side.own(kind) - rival.known()) for side, rival in ((one, other), (other, one))]
    agreed = Side(one.profile, one.texts + other.texts).spelled(shared)
    return agreed, apart if all(apart) and kind != "trigger" else []
