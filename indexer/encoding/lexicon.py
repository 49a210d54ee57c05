"""What a word says by itself: its term, how rare it is and its shape."""

import math
import re
import unicodedata
import zlib
from functools import cache, lru_cache
from itertools import pairwise

import numpy as np
import wordfreq
from tokenizers import Tokenizer

from indexer.encoding import times
from storage.tokenizer import WORD as WORD

CAPITAL, NUMBER, FUNCTION_WORD, TIME_WORD = 1, 2, 4, 8
FACTS = np.dtype([("term", "u4"), ("rarity", "f4"), ("shape", "u1")])

# Thai, Lao, Burmese, Khmer, Japanese and Chinese. Korean has spaces, and a stem takes off its particles.
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3041-\u30fa\u30fc\u3400-\u9fff]+")
_IDEOGRAPH = re.compile("[\u3400-\u9fff]")
_PIECE = re.compile(".+")
# Japanese writes its grammar in hiragana, which the tokenizer leaves on the words beside it.
_HIRAGANA = "".join(map(chr, range(0x3041, 0x3097)))
_HEAD_START = 12  # in log-likelihood
_WORD_LISTS = {"bs": "sh", "hr": "sh", "no": "nb", "nn": "nb", "tl": "fil"}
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

    # A headline alone is often nearer to some small language than to its own, whose word list it needs.
    return max(py3langid.rank(text[:1000].lower()), key=lambda found: found[1] + _HEAD_START * _is_listed(found[0]))[0]


@cache
def _is_listed(lang: str) -> bool:
    return _WORD_LISTS.get(lang, lang) in wordfreq.available_languages("small")


def words_in(text: str, start: int, end: int, tokenizer: Tokenizer | None) -> list[re.Match[str]]:
    words: list[re.Match[str]] = []
    if tokenizer and not text[start:end].isascii():
        for run in _UNSPACED.finditer(text, start, end):
            cuts = sorted({len(run[0]), *(first for first, _ in tokenizer.encode(run[0]).offsets)} | {0})
            words += WORD.finditer(text, start, run.start())
            for first, last in pairwise(cuts):
                words += _PIECE.finditer(text, run.start() + first, run.start() + last)
            start = run.end()
    return words + list(WORD.finditer(text, start, end))


@cache
def _frequencies(lang: str) -> dict[str, float]:
    return wordfreq.get_frequency_dict(_WORD_LISTS.get(lang, lang), "small") if _is_listed(lang) else {}


def is_common(word: str, lang: str) -> bool:
    return _frequencies(lang).get(word.lower(), 0) > 2e-6


def is_function_word(word: str, lang: str) -> bool:
    return _frequencies(lang).get(word.lower(), 0) > 7e-4


@lru_cache(maxsize=200_000)
def facts(word: str, lang: str) -> tuple[int, float, int]:
    """A row of FACTS. Rarity is minus the log of the share of articles expected to hold the word."""
    lower = word.lower().strip(_HIRAGANA) or word[0]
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
        is_letter = len(lower) == 1 and not _IDEOGRAPH.match(lower)
        shape += FUNCTION_WORD * (not is_acronym and (is_function_word(lower, lang) or is_letter))
    return zlib.crc32(stem.encode()), -math.log(-math.expm1(-frequency * _WORDS_PER_ARTICLE)), shape
