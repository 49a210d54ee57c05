"""An event's title: the headline, or the stretch of a sentence, in which its best mention stands."""

import re

import numpy as np

_LENGTH = 140
_SUBJECT, _BEFORE, _AFTER = 50, 35, 45
_DATELINE = re.compile(
    r"[A-Z][A-Z .,'/-]{2,}[\w .,]{0,24}(\([\w ./]+\))? ?(—|–|--| - ) *|([A-Z]\w+ )?\((CNN|AP|AFP|ANP|Reuters)\)[ —–-]*"
)
# Where a sentence turns to another event. Before a participle ("after failing") it keeps its subject, and goes on.
_TURN = re.compile(
    r"\s(?:(?<=;\s)|[—–|]\s|(?i:after|before|while|when|amid|because|but|nadat|terwijl|omdat|toen|maar"
    r"|(?:said|says|confirmed|announced) that)\s)\s*+(?!\w+(?i:ing)\b)"
)
# "Two days after the crash" tells a time, and is no turn.
_SPANS_OF_TIME = ("hours", "days", " day", "weeks", "months", "years", "shortly")
_LEAST_WORDS = 5


def event_title(
    field: str, sentence_start: int, sentence_end: int, start: int, end: int, main: bool, in_title: bool
) -> str:
    """The whole headline for an article's main event; else the clause in which the mention stands."""
    if in_title and main and len(field) <= 2 * _LENGTH:
        return " ".join(field.split())
    if dateline := _DATELINE.match(field, sentence_start, start):
        sentence_start = dateline.end()
    left, right = _clause(field, sentence_start, sentence_end, start, end)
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
