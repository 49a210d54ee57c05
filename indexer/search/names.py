"""The names of an article's participants and places, from the spans that the model marked.

A span is often part of a name ("Rico"), or a name with its office ("President Trump"), or the short form of a name
that the article has given in full.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from operator import itemgetter

# The span's role, whether it is in the title, and its offsets.
Span = tuple[str, bool, int, int]

_REACH = 50
_CAPITALISED = r"(?:[A-ZÀ-Þ][a-zß-ɏ][^\W\d_]*|[A-Z]\.(?= ?[A-Z]))"
_CALENDAR = (
    r"(?:(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day|January|February|March|April|June|July|August"
    r"|(?:Septem|Octo|Novem|Decem)ber|Jan|Feb|Aug|Sept?|Oct|Nov|Dec)\b"
)
_OPENERS = r"(?:The|An?|If|In|On|At|As|But|And|When|That|This|De|Het|Een|Als) "
_PREFIXES = "New |North |South |San |Los |Den |O['’]"
# The word before a name belongs to it only if it does not owe its capital to opening a sentence.
_BEFORE = re.compile(rf"(?<=[\w,] )(?:(?!{_CALENDAR}|{_OPENERS}){_CAPITALISED}[ -])+$|\b(?:{_PREFIXES})$")
_AFTER = re.compile(rf"(?:[ -](?=[A-ZÀ-Þ])(?!{_CALENDAR}){_CAPITALISED})+")
_OFFICE = re.compile(
    r".*(?<!\w)(?:mrs?|ms|dr|prof|sir|sen|rep|gov|lt|gen|sgt|rev|president|premier|minister|chancellor|secretary"
    r"|senator|governor|mayor|judge|justice(?! department)|speaker|leader|chair(?:man|woman)?|director|chief|ceo"
    r"|officer|sheriff|spokesman|spokeswoman|adviser|attorney general|counsel|staatssecretaris|burgemeester"
    r"|bondskanselier|voorzitter|woordvoerder|trainer|coach)(?: of (?-i:[A-Z])\w+)?(?:\.? (?=(?-i:[A-ZÀ-Þ]))|\.?$)",
    re.IGNORECASE,
)
_TRIMMINGS = re.compile(
    r"^(?:(?:in|at|on|near|bij|op|te) )?(?:(?:the|an?|The(?! Hague)|An?|de|het|een|Het|Een) )?|'s?$"
    r"|(?i:(?:(?:^|,? )(?:inc|corp|co|plc|ltd|llc|nv|bv|ag)\.?)+$)"
)
_WHERE = re.compile(r"\b(?:in|at|near|to|from|across|outside|bij|te|naar|uit|à|en) (?:the |de |het )?$", re.IGNORECASE)
_PRONOUNS = {"it", "It", "us", "who"}
_PRONOUNS_IN_ANY_CASE = set(
    "he she they we you him her them his its their our my me your himself herself themselves that which there here"  # noqa: SIM905
    " hij zij ze wij ik je hem haar hun hen zijn die dat er daar hier".split()
)
# "Mexico" is not short for "New Mexico", nor "Japan" for "Bank of Japan".
_SOMEONE_ELSE = re.compile(
    r"(?i:new|north|south|east|west|central|noord|zuid|oost)|.* (?:of|for|and|en|in|voor) |[a-z]"
)


def names_of(title: str, text: str, spans: Sequence[Span]) -> list[str | None]:
    """A name for each span, or None if it is no name or no place. Nothing of the text passes to the title's spans."""
    found = {span: _read(title if span[1] else text, span) for span in sorted(set(spans), key=itemgetter(2))}
    names: dict[Span, str | None] = {}
    introduced: dict[tuple[bool, str], str] = {}  # participants' full names, by each way of naming them
    for span, (name, _) in found.items():
        if name and span[0] == "participant":
            names[span] = introduced.setdefault((span[1], name), name)
            if surname := surname_of(name):
                introduced.setdefault((span[1], surname), name)
    for span, (name, located) in found.items():
        if name and span[0] == "place" and (located or (span[1], name) not in introduced):
            names[span] = name
    return [names.get(span) for span in spans]


@lru_cache(maxsize=50_000)
def bare_name(words: str) -> str | None:
    """Without office, article, possessive or legal form. None for a pronoun, or an office alone."""
    name = _TRIMMINGS.sub("", " ".join(words.replace("’", "'").split()))
    if office := _OFFICE.match(name):
        name = name[office.end() :]
    return name if len(name) > 1 and name not in _PRONOUNS and name.lower() not in _PRONOUNS_IN_ANY_CASE else None


@lru_cache(maxsize=50_000)
def surname_of(name: str) -> str | None:
    """The last word of a full name, if that word alone would mean the same person or body."""
    first, _, last = name.rpartition(" ")
    return last if first and last[0].isupper() and name.count(" ") < 4 and not _SOMEONE_ELSE.match(name) else None


def _read(field: str, span: Span) -> tuple[str | None, bool]:
    """The whole name around a span, and whether the words before it say that it is a place."""
    role, in_title, start, end = span
    if not in_title:  # where any word may have a capital
        is_one_word, reach = " " not in field[start:end], max(start - _REACH, 0)
        if field[end - 1 : end].isalpha() and (more := _AFTER.match(field, end, end + _REACH)):
            end = more.end()
        previous = field[reach : max(start - 1, 0)].rpartition(" ")[2]
        if is_one_word and not previous.islower() and (more := _BEFORE.search(field, reach, start)):
            start = more.start()
    name = bare_name(field[start:end])
    if role == "participant" or not name:
        return name, False
    located = bool(_WHERE.search(field, max(start - 14, 0), start)) and not field.startswith(("'s", "’s"), end)
    return name.title() if name.isupper() and len(name.replace(".", "")) > 4 else name, located
