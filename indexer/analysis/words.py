"""The search language: words, "phrases", prefix*, AND, OR, NOT, -word and brackets."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from indexer.errors import UsageError

MAX_CHARACTERS = 500
MAX_TERMS = 24
MAX_DEPTH = 12

_TOKEN = re.compile(r'"[^"]*"|[()]|(?<![^\s(])-(?=["(\w])|[^\s()"]+')
_MINUS = re.compile(r"(?<![^\s(])-(?![\"(\w])")  # a dash, which negates nothing
_QUOTES = str.maketrans("“”„«»", '"""""')
# What may not touch a word. RE2's \b knows ASCII alone, and scripts without spaces need no boundary.
_NOT_A_LETTER = "[^0-9A-Za-zÀ-ÖØ-öø-ɏͰ-ԯ]"
_ENDINGS = "(?:s|es|d|ed|ing|en)?"


@dataclass(slots=True, frozen=True)
class Words:
    """A parsed search. `logic` is SQL in which {0}, {1}… stand for "this one of `patterns` is found"."""

    patterns: list[str]
    logic: str

    def sql(self, found: Callable[[int], str]) -> str:
        return self.logic.format(*map(found, range(len(self.patterns))))


def parse_words(text: str) -> Words:
    if len(text) > MAX_CHARACTERS:
        raise UsageError(f"a search may be {MAX_CHARACTERS} characters long at most")
    tokens = _balanced(_TOKEN.findall(_MINUS.sub(" ", text.translate(_QUOTES))))[::-1]
    patterns: list[str] = []

    def take(*wanted: str) -> bool:
        return bool(tokens and tokens[-1] in wanted and tokens.pop())

    def either(depth: int) -> str:
        parts = [every(depth)]
        while take("OR"):
            parts.append(every(depth))
        return f"({' OR '.join(parts)})"

    def every(depth: int) -> str:
        parts = [one(depth)]
        while take("AND") or (tokens and tokens[-1] not in ("OR", ")")):
            parts.append(one(depth))
        return " AND ".join(parts)

    def one(depth: int) -> str:
        if depth > MAX_DEPTH:
            raise UsageError(f"the search is nested more than {MAX_DEPTH} deep")
        if take("NOT", "-"):
            return f"NOT {one(depth + 1)}"
        if take("("):
            inside = either(depth + 1)
            take(")")
            return inside
        if not tokens or tokens[-1] in ("AND", "OR", ")"):
            raise UsageError(f"the search lacks a word {f'before {tokens[-1]}' if tokens else 'at its end'}")
        term = tokens.pop()
        if not any(map(str.isalnum, term)):
            return "true"  # a dash or an ampersand, as in a pasted headline
        patterns.append(pattern_of(term.strip('"'), exact=term[0] == '"'))
        return f"{{{len(patterns) - 1}}}"

    logic = either(0)
    if len(patterns) > MAX_TERMS:
        raise UsageError(f"a search may have {MAX_TERMS} words or phrases at most")
    return Words(patterns, logic if patterns else "false")


def pattern_of(term: str, *, exact: bool = True) -> str:
    """A regular expression for these words in a row, whatever their case, accents and the punctuation between."""
    words = re.findall(r"[^\0\ud800-\udfff\s!-/:-@\[-`{-~‘’–—]+", unicodedata.normalize("NFC", term))
    if not words or len(term) > MAX_CHARACTERS:
        raise UsageError(f"a name in a search needs a letter or digit, and at most {MAX_CHARACTERS} characters")
    body = f"{_NOT_A_LETTER}+".join("".join(map(_any_accent, word)) for word in words)
    opening = f"(?:^|{_NOT_A_LETTER})" if words[0][0] < "\u0530" else ""
    if term.rstrip().endswith("*") or words[-1][-1] >= ("\u0530" if exact else "\u0370"):
        return f"(?i){opening}{body}"
    endings = "" if exact or not words[-1][-1].isalpha() else _ENDINGS if len(words[-1]) > 3 else "s?"
    return f"(?i){opening}{body}{endings}(?:$|{_NOT_A_LETTER})"


def literal(text: str) -> str:
    """As an SQL string. DuckDB compiles a pattern once only if it is a constant."""
    return "'" + text.replace("\0", "").encode(errors="replace").decode().replace("'", "''") + "'"


def _balanced(tokens: list[str]) -> list[str]:
    """Without the brackets that close nothing. Those left open close at the end."""
    kept, depth = [], 0
    for token in tokens:
        if token != ")" or depth:
            kept.append(token)
            depth += (token == "(") - (token == ")")
    return kept or ["&"]


def _any_accent(letter: str) -> str:
    return _accented().get(unicodedata.normalize("NFD", letter)[0].lower(), letter)


@cache
def _accented() -> dict[str, str]:
    forms: dict[str, str] = {}
    for letter in filter(str.islower, map(chr, range(0xE0, 0x17F))):
        if (plain := unicodedata.normalize("NFD", letter)[0]).isascii():
            forms[plain] = forms.get(plain, plain) + letter
    return {plain: f"[{letters}]" for plain, letters in forms.items()}
