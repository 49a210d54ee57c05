"""The few words around a mention, which are stored so that titles need not read old texts."""

import re

from indexer.search.names import CALENDAR, is_title_case
from storage.markup import shown
from storage.phrases import CUT, MARK

_REACH = 70
_PUNCTUATION = re.compile(
    r"[;:!?()\[\]\"“”‘—–|…•]|,(?!\d)| --? | '|(?<!s)['’](?!\w)|(?<![A-Z])\.$|(?<=[a-z]{3})\.(?!\w)"
)
_APPOSITION = re.compile(r"(?<=[a-z]), [^,]{2,60},(?=(?: (?:was|were|has|have|had|been))* $)")
_ASIDE = re.compile(
    rf" (?:(?:on|last|late|early) )*(?:{CALENDAR}\.? \d\d?\b(?:, \d{{4}})?|May \d\d?\b|[A-Z][a-z]{{2,5}}day\b)"
    r"(?: (?:night|morning|afternoon|evening))?(?!['’])|\b(?:Mrs?|Ms|Dr)\.? "
)
# A mention may be only a part of "op-ed".
_REST_OF_WORD = re.compile(r"(?:-\w+)*")


def context_of(text: str, sentence_start: int, sentence_end: int, start: int, end: int) -> str | None:
    """As "Carrow's |rally| in Orrin drew crowds": up to the nearest punctuation, and without the day."""
    if is_title_case(text, sentence_start, sentence_end):
        return None
    if rest := _REST_OF_WORD.match(text, end, sentence_end):
        end = rest.end()
    first, last = max(sentence_start, start - 2 * _REACH), min(sentence_end, end + _REACH)
    before = shown(text[first:start], text)
    opening, space, others = before.partition(" ")
    if first == sentence_start and f" {opening.lower()} " in text:  # it owes its capital to its position
        before = opening.lower() + space + others
    before = _PUNCTUATION.split(_APPOSITION.sub("", _ASIDE.sub("", before)))[-1]
    if len(before) > _REACH:
        before = f"{CUT} {before[-_REACH:].partition(' ')[2]}"
    after, *beyond = _PUNCTUATION.split(_ASIDE.sub("", shown(text[end:last], text)), 1)
    if last < sentence_end and not beyond:
        after = f"{after.rpartition(' ')[0]} {CUT}"
    phrase = text[start:end].replace(MARK, " ")
    if start == sentence_start and f" {phrase.lower()}" in text:
        phrase = phrase.lower()
    return " ".join(MARK.join((before, phrase, after)).replace("’", "'").split())
