"""Turns the spans that the model marked into rows of named participants and located places."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from indexer.search.gazetteer import Place
from indexer.search.names import names_of, short_form, surname_of
from indexer.search.places import Surroundings

Row = dict[str, Any]

_NEAR_DEGREES = 0.3
_SITE = re.compile(r"(?:Mount|Mt\.|Lake) .*|.* (?:Park|Square|Garden|Street|Avenue|Room|Balcony|Airport)")
_IN = re.compile(r"\b(?:in|inside|across|throughout|around|within|into|naar|binnen) (?:the |de |het )?$", re.IGNORECASE)
_DETERMINED = re.compile(r"\b(?:[Tt]he|[Aa]n?) $")
_NO_VERB = re.compile(
    r"\.? (?!(?:is|was|has|had|will|would|could|may|can|did|said|and|or|to|in|on|of|for|with|as)\b)"
    r"[a-z]+\b(?<!ed)(?<!s)(?<!ly)"
)


def named_arguments(title: str, text: str, spans: list[Row], main_mentions: list[int]) -> Iterator[Row]:
    """`spans` have `mention_id, role, in_title, start_char, end_char`.

    The first of `main_mentions`, the article's mentions of its main event, also takes the town in which the article
    is set, unless they name one that lies elsewhere. That row has no span.
    """
    surroundings = Surroundings(title, text)
    is_only_a_place = cache(surroundings.is_only_a_place)
    names = names_of(title, text, [(s["role"], s["in_title"], s["start_char"], s["end_char"]) for s in spans])
    towns = []
    for span, name in zip(spans, names, strict=True):
        if name and not (span["in_title"] and span["role"] == "place" and surroundings.is_forename(name)):
            field = title if span["in_title"] else text
            is_place = span["role"] == "place" or is_only_a_place(name) or bool(_SITE.fullmatch(name))
            if not is_place and surroundings.is_country(name):
                before = field[max(span["start_char"] - 16, 0) : span["start_char"]]
                # A country takes part as its government. In "the Russia inquiry" it only describes something.
                if _DETERMINED.search(before) and _NO_VERB.match(field, span["end_char"]):
                    continue
                is_place = bool(_IN.search(before))
            place = surroundings.locate(name) if is_place else None
            if place and place.town and span["mention_id"] in main_mentions:
                towns.append(place)
            written = field[span["start_char"] : span["end_char"]]
            yield _row(span, "place" if is_place else "participant", name, place, written)
    if main_mentions and (setting := surroundings.setting()):
        place = surroundings.locate(setting)
        if not towns or (place and place not in towns and _is_near(place, towns[0])):
            yield _row({"mention_id": main_mentions[0], "start_char": 0, "end_char": 0}, "place", setting, place, "")


def _is_near(one: Place, other: Place) -> bool:
    return abs(one.latitude - other.latitude) + abs(one.longitude - other.longitude) < _NEAR_DEGREES


def _row(span: Row, role: str, name: str, place: Place | None, written: str) -> Row:
    name = place.name if place else name
    return {
        **{key: span[key] for key in ("mention_id", "start_char", "end_char")},
        "role": role,
        "name": name,
        "surname": surname_of(name) if role == "participant" else None,
        "short": short_form(written, name) if role == "participant" and written != name else None,
        "location": place and place._asdict(),
    }
