"""An event's title: the headline or the stretch of a sentence in which its best mention stands."""

import re

_BEFORE, _LENGTH = 70, 130
_DATELINE = re.compile(r"[A-Z][A-Z .,'/-]{2,}[\w .,]{0,24}(\([\w ./]+\))? ?(—|–|--| - ) *")
_CLAUSE_BREAK = re.compile(r"[,;:—–]\s")


def event_title(field: str, sentence_start: int, sentence_end: int, start: int, end: int, in_title: bool) -> str:
    if in_title and len(field) <= 2 * _LENGTH:
        return " ".join(field.split())
    if dateline := _DATELINE.match(field, sentence_start, start):
        sentence_start = dateline.end()
    left, right, opening, closing = sentence_start, sentence_end, "", ""
    if right - left > _LENGTH and start - left > _BEFORE:
        earliest = max(left, min(start - _BEFORE, right - _LENGTH))
        if earliest > left:
            clause = _CLAUSE_BREAK.search(field, earliest, max(earliest, start - 15))
            left, opening = clause.end() if clause else max(field.find(" ", earliest, start), earliest), "…"
    if right - left > _LENGTH:
        latest = max(left + _LENGTH, end)
        space = field.rfind(" ", end, latest + 1)
        right, closing = space if space >= 0 else latest, "…"
    return opening + " ".join(field[left:right].split()).rstrip(",;:" if closing else ".") + closing
