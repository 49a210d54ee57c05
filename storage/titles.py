"""An event's title: the headline, or the stretch of a sentence, in which its best mention stands."""

import re

_LENGTH = 140
_SUBJECT, _BEFORE, _AFTER = 50, 35, 45
_DATELINE = re.compile(r"[A-Z][A-Z .,'/-]{2,}[\w .,]{0,24}(\([\w ./]+\))? ?(—|–|--| - ) *")


def event_title(field: str, sentence_start: int, sentence_end: int, start: int, end: int, in_title: bool) -> str:
    """A long sentence keeps its opening, which usually says who, and the words around the mention."""
    if in_title and len(field) <= 2 * _LENGTH:
        return " ".join(field.split())
    if dateline := _DATELINE.match(field, sentence_start, start):
        sentence_start = dateline.end()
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
