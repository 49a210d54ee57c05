"""Whether a day that a text names is an event's own, and the day that an article's opening hints at."""

import re
from collections.abc import Iterator
from datetime import date, timedelta
from functools import lru_cache

from indexer.encoding.times import is_time_word, resolve
from storage.tokenizer import WORD

_OPENING_CHARACTERS, _REACH = 1200, 60
_LONG_AGO = timedelta(days=150)
_TODAY = re.compile(r"[Tt]his (?:morning|afternoon|evening)")
# What follows a happening, and has a day of its own: statements, the work of police and courts, and how things stand.
_AFTERMATH = (
    r"(?P<verb>said|told|confirmed|announced|identified|released|statement|conference|arrested|charged|arraigned"
    r"|indicted|sentenced|booked|appeared|custody|in court|a judge|searching|looking|underway|ongoing"
    r"|condition|recovering|hospitalized|mourned|zei|meldt|meldde|aangehouden|opgepakt|veroordeeld)"
)
_BEFORE_DAY = re.compile(rf"\b{_AFTERMATH}(?:(?<=told) \w+| [A-Z]\w+){{0,3}}(?:, \d+,)?(?: on| late| early| last)? $")
_AFTER_DAY = re.compile(rf"(?: (?:morning|afternoon|evening|night))? {_AFTERMATH}\b")
_PAGE_TIME = re.compile(r"^[A-Z ]+ \($|(?i:as of |until |(?:posted|updated?|published|modified)\b.{0,40})$")
_LAST = re.compile(r"(?i:last|past|vorige|afgelopen) $")
_CAPTION = re.compile(r"\((?:Photo|Image|Source|Foto)|(?:Photo|Foto):")
_LEAST_WORDS = 9  # of a paragraph that is prose, and no date line or menu
_is_time_word = lru_cache(maxsize=50_000)(is_time_word)


def opening_day(text: str, lang: str, published: date, phrases: list[str]) -> date | None:
    """The first day in its prose that is not after its publication, and may be that of the event in these `phrases`."""
    for paragraph in text[:_OPENING_CHARACTERS].splitlines():
        if paragraph.count(" ") >= _LEAST_WORDS - 1 and not _CAPTION.search(paragraph):
            for day, is_own in _days_in(paragraph, lang, published, phrases):
                if is_own and day <= published:
                    return day
    return None


def is_own_day(day: date, sentence: str, lang: str, published: date, phrase: str) -> bool:
    """False if the sentence gives the day only to something else, as "Two were hurt, police said Monday" does."""
    verdicts = [is_own for named, is_own in _days_in(sentence, lang, published, [phrase]) if named == day]
    return any(verdicts) or not verdicts


def _days_in(text: str, lang: str, published: date, phrases: list[str]) -> Iterator[tuple[date, bool]]:
    found = list(WORD.finditer(text))
    words = [word[0] for word in found]
    for at, word in enumerate(found):
        if word[0] in ("This", "this") and (today := _TODAY.match(text, word.start())):
            yield published, _is_own(text, *today.span(), phrases)
        elif _is_time_word(word[0], lang) and (period := resolve(words, at, lang, published)) and period.days == 1:
            # Tomorrow's weekday is seldom that of six days ago: more often, the page was updated a day after its date.
            is_unclear = published.toordinal() - period.first == 6 and word[0].endswith(("day", "dag"))
            is_unclear = is_unclear and not _LAST.search(text, max(word.start() - _REACH, 0), word.start())
            day = date.fromordinal(period.first)
            # A day of last year that lies months back would have its year. "The Nov. 3 vote" is more often to come.
            is_unclear |= day.year < published.year and published - day > _LONG_AGO and str(day.year) not in text
            yield day, not is_unclear and _is_own(text, *word.span(), phrases)


def _is_own(text: str, start: int, end: int, phrases: list[str]) -> bool:
    reach = max(start - _REACH, 0)
    other = _BEFORE_DAY.search(text, reach, start) or (text.endswith("on ", 0, start) and _AFTER_DAY.match(text, end))
    if other and not any(other["verb"][:5] in phrase.lower() for phrase in phrases):
        return False
    return not _PAGE_TIME.search(text, reach, start)
