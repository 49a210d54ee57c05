"""The headline or clause of a mention, which is its event's title unless the reports share a phrase for it."""

import re
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from storage.markup import shown

# A mention's sentence and own offsets, whether it is its article's main one, and whether it is in the title.
Place = tuple[int, int, int, int, bool, bool]

_BRIEF, _LENGTH = 90, 140
_SUBJECT, _BEFORE, _AFTER = 50, 35, 45
_DATELINE = re.compile(
    r"[A-Z][A-Z .,'/-]{2,}[\w .,]{0,24}(\([\w ./]+\))? ?(—|–|--| - ) *|([A-Z]\w+ )?\((CNN|AP|AFP|ANP|Reuters)\)[ —–-]*"
)
_SITE_NAME = re.compile(r"\s(?:\|\s|[-–]\s(?=.*(?:\.com\b|\bNews\b|\bChannel \d)))")
# Where a sentence turns to another event. Before a participle ("after failing") it keeps its subject, and goes on.
_TURN = re.compile(
    r"\s(?:(?<=;\s)|[—–|]\s|(?i:after|before|while|when|amid|because|but|nadat|terwijl|omdat|toen|maar"
    r"|(?:said|says|confirmed|announced) that)\s)\s*+(?!\w+(?i:ing)\b)"
)
# "Two days after the crash" tells a time, and is no turn.
_SPANS_OF_TIME = ("hours", "days", " day", "weeks", "months", "years", "shortly")
_UNTIDY = re.compile(r"[<&]|\s{8}")  # markup, or the gap that furniture leaves
_SPACES = re.compile(r"\s+")
_LEAST_WORDS = 5
_NEWS_OF_A_HEADLINE = 0.75
_OPENING_ASIDE = re.compile(
    r"(?:(?:For|A little|In|On|At|As|After|Before|While|When|Since|With|But|And|This|Last|Earlier"
    r"|Later|During|Meanwhile|However)\b"
    r"[^,]*(?:, \d{4})?, )+(?!(?:who|which|and|but|as)\b)(?=\S+ )"
)
_AFTERTHOUGHT = re.compile(
    r",\s(?!\d)|\s(?:who|(?:(?:of|from|to|by) )?which|that|as|over|during|following"
    r"|in|on|at|for(?! [A-Z])|with|and|nadat|die)\s"
)
# What keeps words from standing alone as a title, with what each costs.
_FLAWS = [
    (re.compile(r"\b(photos?|image|file|foto|getty|videos|replay|must watch|read more)\b", re.IGNORECASE), 3.0),
    (re.compile(r"day, [A-Z]\w+\.? \d+, \d{4}|, (left|right|center),"), 3.0),
    (re.compile(r"\?|^\W*(Why|How|What|Opinion|Watch|Video|Live|Which)\b| \| "), 2.0),
    (re.compile(r"^\W*(He|She|It|They|We|I|You|This|That|But|And|Was|Hij|Zij|Ze|Dat|Maar)\b|^[a-z]"), 2.0),
    (re.compile(r"^[\"'“‘]|[\"”],? \w+ (said|says)$"), 1.5),
    (re.compile(r"…|\b(I|[Ww]e|[Oo]ur|could|would|should)\b"), 1.5),
]


@dataclass(slots=True, frozen=True)
class Candidate:
    """A headline or a clause, with its mention's claim to give the title."""

    title: str | None
    claim: float
    is_headline: bool


def best_candidate(candidates: list[Candidate], names: list[str]) -> int:
    """Its place. `names` are the event's first participant and first place."""
    surnames = [name.rpartition(" ")[2] for name in names]

    def merit(place: int) -> float:
        title = candidates[place].title or ""
        flaws = sum(cost for flaw, cost in _FLAWS if flaw.search(title)) + max(len(title) - _BRIEF, 0) / 40
        return candidates[place].claim + 0.75 * sum(name in title for name in surnames) - flaws

    return max(range(len(candidates)), key=merit) if len(candidates) > 1 else 0


def is_sound_headline(candidate: Candidate) -> bool:
    return candidate.is_headline and not any(flaw.search(candidate.title or "") for flaw, _ in _FLAWS)


def candidate_of(field: str | None, place: Place, claim: float) -> Candidate:
    """`field` is the mention's headline or text, if that was read."""
    if not field:
        return Candidate(None, claim, is_headline=False)
    _, sentence_end, start, _, main, in_title = place
    # What a headline ends in is mostly the occasion of its news: "Twitter labels the mayor's tweets".
    is_headline = main and in_title and start < _NEWS_OF_A_HEADLINE * sentence_end
    return Candidate(event_title(field, *place), claim, is_headline)


def event_title(
    field: str, sentence_start: int, sentence_end: int, start: int, end: int, main: bool, in_title: bool
) -> str:
    """The whole headline for an article's main event; else the clause in which the mention stands."""
    if in_title and main and len(field) <= 2 * _LENGTH:
        site = _SITE_NAME.search(field, end)
        return " ".join(shown(field[: site.start() if site else None], field).split())
    if _UNTIDY.search(field, sentence_start, sentence_end):
        edges = pairwise((sentence_start, start, end, sentence_end))
        before, phrase, after = (_SPACES.sub(" ", shown(field[left:right], field)) for left, right in edges)
        field, start, end = before + phrase + after, len(before), len(before + phrase)
        sentence_start, sentence_end = 0, len(field)
    if dateline := _DATELINE.match(field, sentence_start, start):
        sentence_start = dateline.end()
    left, right = _clause(field, sentence_start, sentence_end, start, end)
    left, right = _core(field, left, right, start, end)
    title = _shortened(field, left, right, start, end)
    return title[:1].upper() + title[1:] if left > sentence_start and title.split(" ")[0].islower() else title


def loses_words(lengths: np.ndarray, mention_ends: np.ndarray) -> np.ndarray:
    """How badly sentences would be cut: 0 if they fit, 1 if they lose their end, and 3 if their middle too."""
    return (lengths > _LENGTH) * (1 + 2 * (mention_ends + _AFTER / 2 > _LENGTH))


def _clause(field: str, left: int, right: int, start: int, end: int) -> tuple[int, int]:
    """The part of a sentence that is about the mention, if that is long enough to stand alone."""
    turns = [
        (turn.start() - (field[turn.start() - 1] in ",;"), turn.end())
        for turn in _TURN.finditer(field, max(left, start - _LENGTH), min(right, end + _LENGTH))
        if not field[max(turn.start() - 7, 0) : turn.start()].lower().endswith(_SPANS_OF_TIME)
    ]
    if turns:
        own_left = max((after for _, after in turns if after <= start), default=left)
        own_right = min((before for before, _ in turns if before >= end), default=right)
        for first, last in ((own_left, own_right), (own_left, right), (left, own_right)):
            if len(field[first : min(last, first + _LENGTH)].split()) >= _LEAST_WORDS:
                return first, last
    return left, right


def _core(field: str, left: int, right: int, start: int, end: int) -> tuple[int, int]:
    """A long clause without the aside that opens it, and ended at a joint."""
    if right - left > _BRIEF and (aside := _OPENING_ASIDE.match(field, left, start)):
        left = aside.end()
    if right - left > _BRIEF:
        joints = [joint.start() for joint in _AFTERTHOUGHT.finditer(field, end, min(right, left + _LENGTH))]
        joints = [joint for joint in joints if joint >= max(left + _BRIEF / 2, end + (field[joint] != ","))]
        right = max((joint for joint in joints if joint <= left + _BRIEF), default=min(joints, default=right))
    return left, right


def _shortened(field: str, sentence_start: int, sentence_end: int, start: int, end: int) -> str:
    """A long sentence keeps its opening, which usually says who, and the words around the mention."""
    if sentence_end - sentence_start <= _LENGTH or end + _AFTER / 2 <= sentence_start + _LENGTH:
        return _up_to(field, sentence_start, end, sentence_start + _LENGTH, sentence_end)
    subject = field[sentence_start : min(sentence_start + _SUBJECT, start)].rsplit(" ", 1)[0].split(", ")[0]
    resumed = max(sentence_start + len(subject), start - _BEFORE)
    resumed = max(field.find(" ", resumed, start), resumed)
    return " ".join(subject.split()) + " … " + _up_to(field, resumed, end, end + _AFTER, sentence_end)


def _up_to(field: str, start: int, earliest: int, latest: int, sentence_end: int) -> str:
    """The text from `start`, cut between words if the sentence runs past `latest`."""
    if sentence_end <= latest:
        return " ".join(field[start:sentence_end].split()).rstrip(".")
    space = field.rfind(" ", earliest, latest + 1)
    return " ".join(field[start : space if space >= 0 else latest].split()).rstrip(",;:") + "…"
