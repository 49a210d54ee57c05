"""The day that an article's opening names. It is a hint for its main event, whose own mentions often name none."""

import re
from datetime import date
from functools import lru_cache

from indexer.encoding.times import is_time_word, resolve
from storage.tokenizer import WORD

_OPENING_CHARACTERS = 1200
_TODAY = re.compile(r"[Tt]his (?:morning|afternoon|evening)")
# When someone spoke, or when the page was made, is not when it happened.
_OTHER_TIME = re.compile(
    r"(?i:(?:said|told \w+|confirmed|announced|identified|released|statement|conference|as of|until|zei|meldt|meldde)"
    r"(?: on| late| early)? |(?:posted|updated?|published|modified)\b.{0,40})$"
)
_LEAST_WORDS = 9  # of a paragraph that is prose, and no date line or menu
_is_time_word = lru_cache(maxsize=50_000)(is_time_word)


def opening_day(text: str, lang: str, published: date) -> date | None:
    """The first day in its prose that is not after its publication."""
    for paragraph in text[:_OPENING_CHARACTERS].splitlines():
        found = list(WORD.finditer(paragraph))
        words = [word[0] for word in found]
        for at, word in enumerate(found if len(found) >= _LEAST_WORDS else []):
            if word[0] in ("This", "this") and _TODAY.match(paragraph, word.start()):
                return published
            if _is_time_word(word[0], lang) and not _OTHER_TIME.search(
                paragraph, max(word.start() - 50, 0), word.start()
            ):
                period = resolve(words, at, lang, published)
                if period and period.days == 1 and period.first <= published.toordinal():
                    return date.fromordinal(period.first)
    return None
