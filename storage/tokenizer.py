"""Splitting text into words. It is in storage because the stored word index depends on it."""

import re
import unicodedata
from collections.abc import Set

# Python's \w leaves out combining marks: decomposed accents, and the vowels of Hebrew, Arabic and Indian scripts.
_MARKS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0dff"
WORD = re.compile(rf"(?:[^\W\d]\.){{2,}}|\w[\w{_MARKS}]*(?:[.,]\d+)*")
# Thai, Japanese, Chinese and Korean: spaces do not mark where their words end.
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+")

# Latin, Greek and Cyrillic. Other scripts glue words together, so their runs of letters are searched inside too.
SPACED_LETTERS = "0-9A-Za-zÀ-ÖØ-öø-ɏͰ-ԯ"
FIRST_GLUED = "\u0530"

_SEARCH_TERM = re.compile(
    rf"[{SPACED_LETTERS}]+|(?:[^\W\0-\u052f]|[\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0966-\u0eff])+"
)
_ASCII_SPACING = bytes(code if chr(code).isalnum() else ord(" ") for code in range(256))
_ACCENT = re.compile("[\u0300-\u036f]")


def tokens(text: str) -> list[str]:
    """The words as they are written. Unspaced scripts give one for each character."""
    return WORD.findall(_UNSPACED.sub(lambda run: f" {' '.join(run[0])} ", text))


def word_set(text: str | None) -> set[str]:
    """For comparing texts: in lower case, and unspaced scripts as pairs of characters."""
    text = (text or "").casefold()
    pairs = {run[at : at + 2] for run in _UNSPACED.findall(text) for at in range(max(1, len(run) - 1))}
    return pairs.union(WORD.findall(_UNSPACED.sub(" ", text)))


def jaccard(one: Set[str], other: Set[str]) -> float:
    return len(one & other) / max(1, len(one | other))


def search_terms(text: str) -> list[str]:
    """In lower case, without accents, and cut at all punctuation, as the word index stores them."""
    if text.isascii():
        return text.lower().encode().translate(_ASCII_SPACING).decode().split()
    plain = _ACCENT.sub("", unicodedata.normalize("NFD", text.lower())).replace("ς", "σ")
    return _SEARCH_TERM.findall(unicodedata.normalize("NFC", plain))
