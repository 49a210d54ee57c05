"""The names of an article's participants and places, from the spans that the model marked.

A span is often part of a name ("Rico"), or a name with its office ("President Trump"), or the short form of a name
that the article has given in full.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from operator import itemgetter

# The span's role, whether it is in the title, and its offsets.
Span = tuple[str, bool, int, int]

_REACH = 50
_CAPITALISED = r"(?:[A-ZÀ-Þ][a-zß-ɏ][^\W\d_]*|[A-Z]\.(?= ?[A-Z]))"
CALENDAR = (
    r"(?:(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day|January|February|March|April|June|July|August"
    r"|(?:Septem|Octo|Novem|Decem)ber|Jan|Feb|Aug|Sept?|Oct|Nov|Dec)\b"
)
_OPENERS = r"(?:The|An?|If|In|On|At|As|But|And|When|That|This|He|She|De|Het|Een|Als|Hij|Zij|Nadat) "
_PREFIX = re.compile(r"\b(?:New |North |South |San |Los |Den |Hong |[SM]t\. |O['’])$")
# The word before a name belongs to it only if it does not owe its capital to opening a sentence.
_BEFORE = re.compile(rf"(?<=[\w,] )(?:(?!{CALENDAR}|{_OPENERS}){_CAPITALISED}[ -])+$")
_AFTER = re.compile(rf"(?:[ -](?=[A-ZÀ-Þ])(?!{CALENDAR}){_CAPITALISED}|(?<= [A-Z])\. (?!{_OPENERS}){_CAPITALISED})+")
# Names that go on after a small word, and of which the model marks either side.
_BODY = re.compile(
    r"\b(?:Cent(?:er|re)s?|Chamber|Department|Institutes?|University|Ministry|Council|Board|Bureau|Office|Bank|Fourth"
    r"|District|Forum|Partij|Raad|Kamer) (?:of|for|voor|van)(?: de)?(?: [A-Z][a-zß-ɏ]+)+"
)
_CAPITALISED_WORD = re.compile(r"(?:St\. )?[A-ZÀ-Þ][\w.-]*(?<![.-])")
_LOWER_CASE, _COMMON_WORD = re.compile(r" [a-zß-ÿ]"), re.compile(r"\b[a-zß-ÿ]{4}")
_PROSE = 400  # characters, in which a text would use the names of its headline
# What has a capital, and is neither somebody nor somewhere.
_NO_NAME = re.compile(
    r"(?i:covid(?:-19)?|corona(?:virus)?|sars(?:-cov-2)?|ebola|brexit|christmas|easter|thanksgiving|juneteenth"
    r"|fourth of july|.*verkiezingen)|.* (?:Day|Act|Amendment|War(?: I+)?)"
    r"|Black|White|Latino|Hispanic|Democratic|Republican|Conservative|Liberal|Muslim|Jewish|Christian|Catholic"
    r"|(?:Americ|Europe|Afric|Asi|Russi|Germ|Itali|Indi|Irani|Syri|Ukraini|Canadi|Mexic|Australi|Brazili|Palestini"
    r"|Egypti|Belgi|Cub|Venezuel|(?:North |South )?Kore)an|(?:Chin|Japan|Taiwan|Leban)ese|(?:Brit|Turk|Span|Pol|Swed"
    r"|Ir|Scott|Engl|Kurd)ish|(?:Israel|Iraq|Pakistan|Saud)i|French|Dutch|Greek|Swiss|Afghan"
    r"|[\w-]+(?:aanse|ische|[dkmt]se|ese)(?<!Reese)(?<!Therese)|Franse"
)
_OFFICES = (
    r"(?:mrs?|ms|dr|prof|sir|sen|rep|gov|lt|gen|sgt|rev|president|premier|minister|chancellor|secretary"
    r"|senator|governor|mayor|judge|justice(?! department)|speaker|leader|chair(?:man|woman)?|director|chief|ceo"
    r"|officer|sheriff|spokesman|spokeswoman|adviser|attorney general|counsel"
    r"|(?:district|county) attorney|special agent|staatssecretaris|burgemeester"
    r"|bondskanselier|voorzitter|woordvoerder|trainer|coach)(?: of (?-i:[A-Z])\w+)?"
)
_OFFICE = re.compile(rf".*(?<!\w){_OFFICES}(?:\.? (?=(?-i:[A-ZÀ-Þ]))|\.?$)", re.IGNORECASE)
_MIDDLE_INITIAL = re.compile(r"(?<=[a-z]) [A-Z]\.(?= [A-Z])")
_INITIALS = re.compile(r"[A-Z]{2,6}")
_SPELLED_OUT = re.compile(r"(?:\b[A-Z][\w'’-]+ (?:(?:of|for|and|the|on|voor|van|en) ){0,2}){1,7}[A-Z]\w+$")
_FORENAME = re.compile(rf"(?<![\w-])(?!{CALENDAR}|{_OPENERS})[A-ZÀ-Þ][a-zß-ɏ]+ (?:[A-Z]\. )?$")
_MID_SENTENCE = re.compile(r"(?:[\w,]|\b(?:Mrs?|Ms|Dr|Sen|Rep|Gov|Gen|Rev)\.) $")
# Bodies that the news names by their initials without ever spelling them out, with their Dutch names.
_USUAL_NAMES = {
    "European Union": ("EU", "Europese Unie"),
    "United Nations": ("UN", "VN", "Verenigde Naties"),
    "United States": ("US", "USA", "America", "VS", "Verenigde Staten"),
    "United Kingdom": ("UK", "Britain", "Verenigd Koninkrijk"),
    "World Health Organization": ("WHO", "World Health Organisation", "Wereldgezondheidsorganisatie"),
    "World Trade Organization": ("WTO",),
    "International Monetary Fund": ("IMF",),
    "European Central Bank": ("ECB", "Europese Centrale Bank"),
    "European Commission": ("Europese Commissie",),
    "NATO": ("NAVO", "North Atlantic Treaty Organization"),
    "FBI": ("Federal Bureau of Investigation",),
    "CIA": ("Central Intelligence Agency",),
    "Justice Department": ("DOJ", "Department of Justice"),
    "Supreme Court": ("SCOTUS", "US Supreme Court"),
    "Federal Reserve": ("Fed",),
    "Republican Party": ("GOP",),
}
_USUAL_NAME = {other.lower(): name for name, others in _USUAL_NAMES.items() for other in others}
_TRIMMINGS = re.compile(
    r"^(?:(?:in|at|on|near|bij|op|te) )?(?:(?:the|an?|The(?! Hague)|An?|de|het|een|Het|Een) )?|'s?$"
    r"|(?i:(?:(?:^|,? )(?:inc|corp|co|plc|ltd|llc|nv|bv|ag)\.?)+$)"
)
_WHERE = re.compile(r"\b(?:in|at|near|to|from|across|outside|bij|te|naar|uit|à|en) (?:the |de |het )?$", re.IGNORECASE)
_PRONOUNS = {"it", "It", "us", "who", "St", "St.", "Mt", "Mt."}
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
    body = text.replace(title, "") if title else text
    found = {span: _read(title if span[1] else text, span, body) for span in sorted(set(spans), key=itemgetter(2))}
    names: dict[Span, str | None] = {}
    introduced: dict[tuple[bool, str], str] = {}  # participants' full names, by each way of naming them
    for span, (name, _) in found.items():
        if name and span[0] == "participant":
            if (span[1], name) not in introduced:
                introduced[span[1], name] = usual_name(name if span[1] else _in_full(text, name))
            full = names[span] = introduced[span[1], name]
            if surname := surname_of(full):
                introduced.setdefault((span[1], surname), full)
    for span, (name, located) in found.items():
        if name and span[0] == "place" and (located or (span[1], name) not in introduced):
            names[span] = name
    return [names.get(span) for span in spans]


@lru_cache(maxsize=50_000)
def bare_name(words: str) -> str | None:
    """Without office, article, possessive or legal form. None for a pronoun, or an office alone."""
    name = _MIDDLE_INITIAL.sub("", _TRIMMINGS.sub("", " ".join(words.replace("’", "'").split())))
    if office := _OFFICE.match(name):
        name = name[office.end() :]
    return name if len(name) > 1 and name not in _PRONOUNS and name.lower() not in _PRONOUNS_IN_ANY_CASE else None


@lru_cache(maxsize=50_000)
def surname_of(name: str) -> str | None:
    """The last word of a full name, if that word alone would mean the same person or body."""
    first, _, last = name.rpartition(" ")
    return last if first and last[0].isupper() and name.count(" ") < 4 and not _SOMEONE_ELSE.match(name) else None


def usual_name(name: str) -> str:
    """The one name under which a well-known body is stored."""
    return _USUAL_NAME.get(name.replace(".", "").lower(), name)


def usual_names_of(name: str) -> tuple[str, ...]:
    """Its other names, but for those that a text has as common words."""
    return tuple(other for other in _USUAL_NAMES.get(name, ()) if other not in ("US", "VS", "WHO", "Fed"))


def short_form(written: str, name: str) -> str | None:
    """The surname or initials that a span gives for a name, if it does."""
    short = (bare_name(written) or "").replace(".", "")
    is_initials = _INITIALS.fullmatch(short) and short.lower() not in name.lower().split()
    return short if is_initials or short == surname_of(name) else None


def is_title_case(text: str, start: int, end: int) -> bool:
    """Whether any word here may have a capital, as in many headlines."""
    return not _COMMON_WORD.search(text, start, end)


def whole_words(text: str, word: str) -> Iterator[tuple[int, int]]:
    """Where a word stands in a text. A pattern would have to be compiled for each word."""
    end = 0
    while (start := text.find(word, end)) >= 0:
        end = start + len(word)
        if not text[start - 1 : start].isalpha() and not text[end : end + 1].isalpha():
            yield start, end


def _in_full(text: str, name: str) -> str:
    """A surname with the forename that the text first gives it, or initials with the name that they stand for."""
    if _INITIALS.fullmatch(name):
        at = text.find(f" ({name})")
        spelled = at > 0 and _SPELLED_OUT.search(text, max(at - 2 * _REACH, 0), at)
        words = spelled[0].split() if spelled else []
        starts = [place for place, word in enumerate(words[:-1]) if word[0] == name[0] and word != "The"]
        return " ".join(words[starts[0] :]) if starts else name
    start, end = next(whole_words(text, name), (0, 0)) if " " not in name else (0, 0)
    forename = _FORENAME.search(text, max(start - _REACH // 2, 0), start)
    if not forename or _AFTER.match(text, end):
        return name
    # The word may owe its capital to opening a sentence.
    if not _MID_SENTENCE.search(text, max(forename.start() - 12, 0), forename.start()):
        return name
    if prefix := _PREFIX.search(text, max(forename.start() - 8, 0), forename.start()):
        return prefix[0] + forename[0] + name
    full = bare_name(forename[0] + name) or name
    return full if surname_of(full) else name


def _read(field: str, span: Span, body: str) -> tuple[str | None, bool]:
    """The whole name around a span, and whether the words before it say that it is a place."""
    role, _, start, end = span
    opening, closing = field.rfind("\n", 0, start) + 1, field.find("\n", end) % (len(field) + 1)
    if not is_title_case(field, opening, closing):
        start, end = _whole_name(field, start, end, body)
    elif len(prose := body.replace(field[opening:closing], "")) >= _PROSE:
        words = [word.span() for word in _CAPITALISED_WORD.finditer(field, opening, closing)]
        start, end = _used_in(prose, field, words, start, end)
    if prefix := _PREFIX.search(field, max(start - 8, 0), start):
        start = prefix.start()
    name = bare_name(field[start:end])
    if not name or _NO_NAME.fullmatch(name) or _is_common_word(name, body):
        return None, False
    if role == "participant":
        return name, False
    located = bool(_WHERE.search(field, max(start - 14, 0), start)) and not field.startswith(("'s", "’s"), end)
    return name.title() if name.isupper() and len(name.replace(".", "")) > 4 else name, located


def _whole_name(field: str, start: int, end: int, body: str) -> tuple[int, int]:
    reach, words = max(start - _REACH, 0), field[start:end]
    if field[end - 1 : end].isalpha() and (more := _AFTER.match(field, end, end + _REACH)):
        end = more.end()
    previous = field[reach : max(start - 1, 0)].rpartition(" ")[2]
    # What stands before a full name mostly describes it, unless the text never has the one without the other.
    more = None if previous.islower() else _BEFORE.search(field, reach, start)
    if more and (" " not in words or body.count(more[0] + words) == body.count(words) > 1):
        start = more.start()
    for long_name in _BODY.finditer(field, reach, end + _REACH):
        if long_name.start() < end and start < long_name.end():
            return min(start, long_name.start()), max(end, long_name.end())
    return start, end


def _used_in(body: str, title: str, words: list[tuple[int, int]], start: int, end: int) -> tuple[int, int]:
    """The longest run of a headline's words that touches a span, and that the text has with the same capitals."""
    runs = [
        (left, right)
        for at, (left, _) in enumerate(words)
        for _, right in words[at : at + 4]
        if left < end and start < right and title[left:right] in body and not _LOWER_CASE.search(title, left, right)
    ]
    return max(runs, key=lambda run: run[1] - run[0], default=(start, start))


def _is_common_word(name: str, body: str) -> bool:
    """Whether it owes its capital to its position, as "Protesters" does at the start of a sentence."""
    if " " in name or name.isupper():
        return False
    if any(_MID_SENTENCE.search(body, max(at - 6, 0), at) for at, _ in whole_words(body, name)):
        return False
    return any(whole_words(body, name.lower())) or (len(body) >= _PROSE and name.endswith(("ers", "ors", "ists")))
