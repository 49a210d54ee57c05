"""The title of an event whose reports share a phrase for it, with what tells it from its like: names and a month."""

import calendar
import re
from collections import Counter
from datetime import date
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from storage.namings import YEAR, Naming, best_naming, is_vague, vagueness
from storage.phrases import Phrase
from storage.tokenizer import search_terms

_MANY_REPORTS = 8
_MOST_CONTEXTS, _ROOM_FOR_DATE = 80, 60
# The merit that a phrase needs. Most that is written of a large event, headlines too, is about what followed.
_TO_BEAT_CLAUSE, _TO_BEAT_HEADLINE, _TO_BEAT_HEADLINE_OF_MANY = 1.0, 1.8, 0.0
_SHARE_FOR_FIRST_NAME, _SHARE_FOR_FURTHER_NAME = 0.1, 0.3
# The share of its articles that lead with an event of their own time, and with one that they were written for.
_LEADS_OF_NEWS, _LEADS_OF_MAIN_NEWS = 0.1, 0.3
_MONTHS = {
    "en": list(calendar.month_name)[1:],
    "nl": "januari februari maart april mei juni juli augustus september oktober november december".split(),  # noqa: SIM905
}
_ALLEGED = {"en": "alleged", "nl": "vermeend"}
_OFFICE = re.compile(r"^(?:President|Judge|Justice|Officer|Senator|Sen\.|Gov\.|Rep\.|Premier) ")
_DATE = re.compile(r"(\w+ )?\d{4}\)$")


class Card(NamedTuple):
    participants: list[str]
    places: list[str]
    happened: date | None
    shares_of_names: dict[str, float]
    reports: int
    share_of_leads: float
    first_year: int | None


class SharedTitle(NamedTuple):
    words: str
    beats_headline: bool


def shared_titles(members: pa.Table, event: np.ndarray, cards: list[Card]) -> list[SharedTitle | None]:
    """For each of the `cards`. `event` numbers each mention's event, in order, from 0."""
    rows = np.flatnonzero(members["naming"].is_valid().to_numpy())
    rows = rows[_sample(event[rows])]
    reports, contexts, langs = (members[name].take(rows).to_pylist() for name in ("report", "naming", "lang"))
    owners, starts, sizes = np.unique(event[rows], return_index=True, return_counts=True)
    titles: list[SharedTitle | None] = [None] * len(cards)
    for owner, start, end in zip(owners.tolist(), starts.tolist(), (starts + sizes).tolist(), strict=True):
        card = cards[owner]
        if card.reports > 2 or _has_own_name(" ".join(contexts[start:end]), card):
            [(lang, _)] = Counter(langs[start:end]).most_common(1)
            own = [(reports[at], contexts[at]) for at in range(start, end) if langs[at] == lang]
            titles[owner] = shared_title(own, lang, card)
    return titles


def _sample(event: np.ndarray) -> np.ndarray:
    """Which contexts to read: an even spread, which changes only when their event has grown by a step.

    Between the steps a title stays as it is, and `best_naming` has it cached.
    """
    place, size = np.arange(len(event)) - np.searchsorted(event, event), np.bincount(event)[event]
    step = 2 ** np.maximum(np.log2(size).astype(int) - 2, 0)
    size -= size % step
    return (place < size) & (place * _MOST_CONTEXTS % size < _MOST_CONTEXTS)


def shared_title(contexts: list[tuple[int, str]], lang: str, card: Card) -> SharedTitle | None:
    """None if the clause of one mention would say more."""
    naming = best_naming(tuple(contexts), lang, (tuple(card.participants), tuple(card.places)))
    if not naming:
        return None
    words = _with_full_names(naming.whole, card.participants)
    is_clear = naming.merit >= _TO_BEAT_CLAUSE and not vagueness(naming.opening, naming.head, naming.closing)
    if card.reports < _MANY_REPORTS and not (is_clear and (card.reports > 2 or _has_own_name(words, card))):
        return None
    qualifiers = [_ALLEGED[lang]] * naming.is_alleged
    if card.reports > 2:
        qualifiers += _qualifiers(naming, words, card, lang)
    title = words[0].upper() + words[1:] + f" ({', '.join(qualifiers)})" * bool(qualifiers)
    needed = _TO_BEAT_HEADLINE if card.reports < _MANY_REPORTS else _TO_BEAT_HEADLINE_OF_MANY
    yields = card.share_of_leads >= _LEADS_OF_MAIN_NEWS and _says_little(naming, words, card)
    return SharedTitle(title, card.reports > 2 and naming.merit >= needed and not yields)


def telling_words(title: str | None, participants: list[str]) -> frozenset[str]:
    """For comparing titles. To share a month does not make two events alike, and a full name counts once."""
    forenames = {word for name in participants for word in search_terms(name)[:-1]}
    words = search_terms(_DATE.sub("", title or ""))
    return frozenset(word for word in words if len(word) > 3 or word.isdigit()) - forenames


def _says_little(naming: Naming, words: str, card: Card) -> bool:
    """As "ship hit the bridge" and "court's ruling" do, and "jobs report" does not."""
    if naming.head.classes == "v" and not _has_own_name(words, card):
        return True
    return is_vague(naming.whole.words[-1]) and not naming.whole.classes.endswith("ww")


def _has_own_name(words: str, card: Card) -> bool:
    return any(name.rpartition(" ")[2] in words for name in card.participants[:1] + card.places[:1])


def _with_full_names(phrase: Phrase, participants: list[str]) -> str:
    """A surname gets its forename, and a full name loses the office before it."""
    words, done = [], 0
    for run in re.finditer("N*[NO]", phrase.classes):
        written = " ".join(phrase.words[run.start() : run.end()])
        bare = written.removesuffix("'s")
        full = next((name for name in participants if " " in name and _is_same(bare, name)), bare)
        words += [*phrase.words[done : run.start()], full + written[len(bare) :]]
        done = run.end()
    return " ".join([*words, *phrase.words[done:]])


def _is_same(written: str, name: str) -> bool:
    return written.endswith(f" {name}") or name.endswith(f" {_OFFICE.sub('', written)}")


def _qualifiers(naming: Naming, words: str, card: Card, lang: str) -> list[str]:
    """Who or where, and when, unless the phrase is a name."""
    if naming.head.classes == "N" and " " in words:
        return []
    qualifiers = _missing_names(naming, words, card)
    if len(words) <= _ROOM_FOR_DATE and not YEAR.search(words):
        if card.happened:
            qualifiers.append(f"{_MONTHS[lang][card.happened.month - 1]} {card.happened.year}")
        elif card.first_year and card.share_of_leads >= _LEADS_OF_NEWS and not any(map(words.count, card.participants)):
            qualifiers.append(str(card.first_year))
    return qualifiers


def _missing_names(naming: Naming, words: str, card: Card) -> list[str]:
    """The less a phrase says, the rarer a name may be that it takes."""
    told = set(search_terms(words))
    missing = {name: share for name, share in card.shares_of_names.items() if told.isdisjoint(search_terms(name))}
    if " " not in words:
        return list(missing)[:2]
    if "N" in naming.closing.classes or "O" in naming.closing.classes or YEAR.search(words):
        return [name for name in card.participants[:1] if missing.get(name, 0) >= _SHARE_FOR_FURTHER_NAME]
    lacks_name = len(missing) == len(card.shares_of_names) or "h" in naming.closing.classes
    needed = _SHARE_FOR_FIRST_NAME if lacks_name else _SHARE_FOR_FURTHER_NAME
    return [name for name, share in missing.items() if share >= needed][:1]
