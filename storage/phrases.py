"""The ways in which a mention's context can be cut to a noun phrase or a short clause, in English and Dutch.

Each word gets a letter for its class, from lists of the closed classes and from its shape. That cannot tell a noun from
a verb in the present tense, but such a verb is seldom shared by other reports, and so is not chosen.
"""

import calendar
import re
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import NamedTuple

from storage.tokenizer import search_terms

MARK, CUT = "|", "…"  # around the mention, and where a context was shortened
OPEN_CLASSES = "NOwv"

# d: article or passing adjective, h: his or her, p: preposition, t: "to", which a verb may follow, a: auxiliary,
# c: opens a clause, v: past tense, x: never in a title. Other words are O for an owner, N with a capital, and else w.
_CLOSED_CLASSES = {
    "en": {
        "d": "the a an former new mere recent latest ongoing upcoming current so-called",
        "h": "his her their its himself herself",
        "p": "of in at on over about against for with near into by from across under outside",
        "t": "to",
        "a": "was were has have had been",
        "c": "that after when while because but before since until as said says",
        "v": "knelt shot struck won lost sank fell broke threw took gave made quit led met held kept sent spoke told"
        " wrote began bought sold paid fled withdrew overthrew upheld rose caught found drew came went became saw",
        "x": "and or nor not no never if whether than then so also just only even still now already again once very i"
        " you he she it we they me him us them my your our this these those there here who whom whose which what"
        " where why how is are be being am will would can could may might must should do does did having any some"
        " all both each every other another such same many much more most less few several own nearly almost least"
        " last next during amid following including despite between among through throughout without within like"
        " around ahead recently earlier later ago today yesterday tomorrow tonight week weeks month months year"
        " years day days week's month's year's it's that's he's there's one",
    },
    "nl": {
        "d": "de het een huidige recente laatste",
        "h": "haar hun",
        "p": "van in op over tegen voor met bij naar aan om rond uit",
        "x": "en of maar niet geen nooit als dan dus ook al nog nu weer toch wel zo er hier daar ik je jij u hij zij"
        " ze we wij hem hen zich elkaar mijn ons onze die dat deze dit wie wat waar hoe is zijn was waren wordt"
        " worden werd werden heeft hebben had hadden zal zou zouden kan kunnen moet moeten wil gaat gaan komt te"
        " door na tijdens sinds tot tussen zonder volgens omdat nadat terwijl toen alle veel meer andere eigen"
        " elke zo'n vorige vorig afgelopen komende volgende vandaag gisteren morgen vanavond gisteravond week"
        " maand jaar dag dagen maandag dinsdag woensdag donderdag vrijdag zaterdag zondag",
    },
}
LANGUAGES = tuple(_CLOSED_CLASSES)
_CLASS_OF = {
    lang: {word: letter for letter, words in classes.items() for word in words.split()}
    for lang, classes in _CLOSED_CLASSES.items()
}
_MONTHS = frozenset(calendar.month_name) - {"May"}
_PAST = re.compile(r"[a-z-]{2,}(?<!e)ed|agreed|freed")
_NOUN_ENDINGS = ("tion", "sion", "ment", "ance", "ence", "tions", "ments")
_OF = ("of", "van", "voor")
_STEM = 5

# Patterns over the letters of a context.
_MODIFIERS = re.compile(r"[NOw]*$")
_SUBJECT = re.compile(r"(?:^|c)d*(?P<subject>[NOw]*[Nw])a*$")
_GOVERNOR = re.compile(r"(?P<noun>[NOw]*w)p[Nw]*$")
_NOUN = re.compile(r"(?:[dhO]|pd*[NOw]*)\*|[dhO][NOw]*\*(?:[avc]|$)")  # the star is the mention
_COMPLEMENT = re.compile(r"[NOwdhpt]*")
_LONG_NAME = re.compile(r"Npd?N")
_PAIR = re.compile(r"w(?=[NOw])|N(?=w)")


@dataclass(slots=True, frozen=True)
class Phrase:
    words: tuple[str, ...] = ()
    classes: str = ""

    def __add__(self, other: "Phrase") -> "Phrase":
        return Phrase(self.words + other.words, self.classes + other.classes)

    def __getitem__(self, part: slice) -> "Phrase":
        return Phrase(self.words[part], self.classes[part])

    def stems(self, classes: str = OPEN_CLASSES) -> list[str]:
        return [stem_of(word) for word, letter in zip(self.words, self.classes, strict=True) if letter in classes]

    def pairs(self) -> list[str]:
        """The stems of neighbours in a noun phrase, unless both are of one name or the first is an owner."""
        return [
            " ".join(map(stem_of, self.words[pair.start() : pair.end() + 1])) for pair in _PAIR.finditer(self.classes)
        ]


class Reading(NamedTuple):
    """Any of the `openings` may go before `head`, and any of the `closings` after it."""

    head: Phrase
    stems_before: list[str]
    next_words: tuple[str, ...]  # one, if there is any
    terms: frozenset[str]  # the stems and pairs of the whole context
    openings: list[Phrase]
    closings: list[Phrase]
    is_surely_noun: bool = False


@lru_cache(maxsize=50_000)
def stem_of(word: str) -> str:
    return "".join(search_terms(word.removesuffix("'s")))[:_STEM]


@lru_cache(maxsize=5_000)
def read(context: str, lang: str) -> Reading:
    words = context.replace(MARK, "").split() or [CUT]
    at = min(len((context.partition(MARK)[0] + MARK).split()), len(words)) - 1
    whole = Phrase(tuple(words), _classes(words, lang))
    left, head, right = whole[:at], whole[at : at + 1], whole[at + 1 :]
    reading = partial(Reading, head, left.stems(), right.words[:1], frozenset(whole.stems() + whole.pairs()))
    if head.classes == "v":
        subject = _SUBJECT.search(left.classes)
        closings = _closings(right, lang, ends_before="ptcx")
        if not right.words or left.words[-1:] in (("was",), ("were",), ("been",)):
            closings.append(Phrase())
        return reading(_openings(left, *subject.span("subject")) if subject else [], closings)
    modifiers = _MODIFIERS.search(left.classes)
    if _class_of(words[at], lang) not in "Nw" or not modifiers or left.classes.endswith("t"):
        return reading([], [])
    openings, closings = _openings(left, *modifiers.span()), _closings(right, lang, ends_before="ptcxav")
    # In "a death in police custody of a man", what follows belongs to the first noun.
    if (governor := _GOVERNOR.search(left.classes)) and words[governor.end("noun")] in ("in", *_OF):
        openings, closings = openings + _openings(left, *governor.span("noun")), closings[: head.classes == "N"]
    for parts, neighbour in ((openings, left.classes[-1:]), (closings, right.classes[:1])):
        if head.classes + neighbour != "NN":  # else its name goes on
            parts.append(Phrase())
    is_noun = head.classes == "N" or head.words[0].endswith(_NOUN_ENDINGS) or "".join(right.words[:1]) in _OF
    return reading(openings, closings, is_noun or bool(_NOUN.search(f"{left.classes}*{right.classes}")))


@lru_cache(maxsize=50_000)
def _class_of(word: str, lang: str) -> str:
    if word in _MONTHS or word.endswith("day's") or not (word[0].isalnum() or word[0] in "$€£"):
        return "x"
    is_name = word in ("May", "New") or (len(word) > 1 and word.isupper())
    if not is_name and (letter := _CLASS_OF[lang].get(word.lower())):
        return letter
    if word.endswith(("'s", "s'")):
        return "O"
    return "N" if not word.islower() and word[0].isalpha() else "v" if lang == "en" and _PAST.fullmatch(word) else "w"


def _classes(words: list[str], lang: str) -> str:
    classes = [_class_of(word, lang) for word in words]
    for at in range(1, len(words)):
        if classes[at] == "v" and classes[at - 1] in "dhOp":  # "an armed man"
            classes[at] = "w"
        elif words[at] in _OF and (name := _LONG_NAME.match("".join(classes), at - 1)):  # "Bank of the Isles"
            classes[at - 1 : name.end()] = "N" * len(name[0])
    return "".join(classes)


def _openings(left: Phrase, first: int, end: int) -> list[Phrase]:
    """From the start of a noun phrase, which lies from `first` to `end`, or from a name in it."""
    follows = left.classes[:first][-1:]
    starts = [at for at in range(first + 1, end) if left.classes[at - 1 : at + 1] in ("wN", "wO")]
    may_be_verb = follows in ("t", "x") and left.classes[first:end].startswith("w")
    if first < end and not may_be_verb and left.words[:first] != (CUT,):
        starts.append(first)
    return [left[at:] for at in starts]


def _closings(right: Phrase, lang: str, ends_before: str) -> list[Phrase]:
    """Up to the end of each noun phrase."""
    complement = _COMPLEMENT.match(right.classes)
    closings: list[Phrase] = []
    for end in range(1, (complement.end() if complement else 0) + 1):
        last, following, word = (
            right.classes[end - 1],
            right.classes[end : end + 1],
            "".join(right.words[end : end + 1]),
        )
        if last not in "Nw" or right.classes[:end].endswith("tw"):
            continue
        # Dutch writes compounds as one word, so what follows a noun is the rest of the clause.
        if lang == "nl" and following in ("w", "d") and (last == "N" or not right.words[end - 1].endswith("e")):
            return [*closings, right[:end]]
        if following in ends_before and word != CUT and not (word in _OF and last == "w"):
            closings.append(right[:end])
    return closings
