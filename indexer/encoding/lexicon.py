"""What a word says by itself: its term, how rare it is and its shape."""

import math
import re
import unicodedata
import zlib
from functools import cache, lru_cache

import numpy as np
import wordfreq

from indexer.encoding import times
from storage.tokenizer import WORD as WORD

CAPITAL, NUMBER, FUNCTION_WORD, TIME_WORD = 1, 2, 4, 8
FACTS = np.dtype([("term", "u4"), ("rarity", "f4"), ("shape", "u1")])

_STEM_LENGTH = 6
_ENDING = re.compile(r"(?<=...)(ing|ed|es|en|e|s)$|(?<=^.ie)d$")
_WORDS_PER_ARTICLE = 300
_UNLISTED_FREQUENCY = 3e-7
_NUMERALS = {
    word: str(value)
    for words in (
        "two three four five six seven eight nine ten eleven twelve",
        "twee drie vier vijf zes zeven acht negen tien elf twaalf",
    )
    for value, word in enumerate(words.split(), start=2)
}


def language_of(given: str | None, text: str) -> str:
    if given:
        return re.split("[-_]", given.lower())[0]
    import py3langid

    return py3langid.classify(text[:1000].lower())[0]


@cache
def _frequencies(lang: str) -> dict[str, float]:
    return wordfreq.get_frequency_dict(lang, "small") if lang in wordfreq.available_languages("small") else {}


def is_common(word: str, lang: str) -> bool:
    return _frequencies(lang).get(word.lower(), 0) > 2e-6


def is_function_word(word: str, lang: str) -> bool:
    return _frequencies(lang).get(word.lower(), 0) > 7e-4


@lru_cache(maxsize=200_000)
def facts(word: str, lang: str) -> tuple[int, float, int]:
    """A row of FACTS. Rarity is minus the log of the share of articles expected to hold the word."""
    lower = word.lower()
    frequency = _frequencies(lang).get(lower, _UNLISTED_FREQUENCY)
    shape = CAPITAL * word[0].isupper() + TIME_WORD * times.is_time_word(word, lang)
    if word[0].isdigit() or lower in _NUMERALS:
        stem = _NUMERALS.get(lower) or re.sub("[.,]", "", lower)
        frequency = max(10.0 ** (-2 - len(stem.rstrip("0"))), _UNLISTED_FREQUENCY)
        shape += NUMBER
    else:
        plain = "".join(c for c in unicodedata.normalize("NFKD", lower) if c.isalnum())
        # A short prefix also joins "Indonesia", "Indonesian" and "Indonesië".
        stem = _ENDING.sub("", plain)[:_STEM_LENGTH]
        is_acronym = len(word) > 1 and word.isupper()
        shape += FUNCTION_WORD * (not is_acronym and (is_function_word(word, lang) or len(word) == 1))
    return zlib.crc32(stem.encode()), -math.log(-math.expm1(-frequency * _WORDS_PER_ARTICLE)), shape
