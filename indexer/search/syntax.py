"""The search language: words, "phrases", prefix*, AND, OR, NOT, -word and brackets."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, reduce
from itertools import pairwise

from indexer.errors import UsageError
from storage.words import FIRST_GLUED, SPACED_LETTERS, column_of, words_in

MAX_CHARACTERS = 500
MAX_TERMS = 24
MAX_WORDS = 48
MAX_DEPTH = 12

_TOKEN = re.compile(r'"[^"]*"|[()]|(?<![^\s(])-(?=["(\w])|[^\s()"]+')
_MINUS = re.compile(r"(?<![^\s(])-(?![\"(\w])")  # a dash, which negates nothing
_QUOTES = str.maketrans("“”„«»", '"""""')
# What may not touch a word. RE2's \b knows ASCII alone.
_NOT_A_LETTER = f"[^{SPACED_LETTERS}]"
_ENDINGS = "(?:s|es|d|ed|ing|en)?"


@dataclass(slots=True, frozen=True)
class Term:
    """Words in a row, whatever their case, accents and the punctuation between."""

    words: list[str]
    ending: str | None  # a regular expression for what may follow the last word; None for anything

    def found_in(self, column: str) -> str:
        """SQL that says whether a text holds it."""
        body = "".join(map(_any_accent, self.words[0]))
        for previous, word in pairwise(self.words):
            body += _NOT_A_LETTER + ("+" if max(previous, word) < FIRST_GLUED else "*")
            body += "".join(map(_any_accent, word))
        opening = f"(?:^|{_NOT_A_LETTER})" if self.words[0] < FIRST_GLUED else ""
        closing = "" if self.ending is None else f"{self.ending}(?:$|{_NOT_A_LETTER})"
        return f"regexp_matches({column}, {literal(f'(?i){opening}{body}{closing}')})"

    def strength(self) -> str:
        """SQL over `_store.words`: 2 if an article's headline holds it, 1 if only its text does, and else 0."""
        lookups = [(column_of(word), word, entry) for word, entry in zip(self.words, self._entries(), strict=True)]
        may_hold = " AND ".join(
            f"contains({column}, {literal(f' {word}' if word < FIRST_GLUED else word)})" for column, word, _ in lookups
        )
        if len(lookups) == 1:
            [(column, _, entry)] = lookups
            in_headline, anywhere = (f"regexp_matches({column}, {literal(entry + mark)})" for mark in (":-", ":"))
            return f"CASE WHEN {may_hold} THEN {anywhere}::INT + {in_headline}::INT ELSE 0 END"
        starts = reduce(
            "list_intersect({}, {})".format,
            (
                f"[p::INT - {back} FOR p IN flatten([split(e, ':') FOR e IN"
                f" regexp_extract_all({column}, {literal(entry + ':([^ ]+)')}, 1)])]"
                for back, (column, _, entry) in enumerate(lookups)
            ),
        )
        return f"CASE WHEN {may_hold} THEN coalesce(1 + (list_min({starts}) < 0)::INT, 0) ELSE 0 END"

    def _entries(self) -> list[str]:
        endings = [""] * (len(self.words) - 1) + ["[^ :]*" if self.ending is None else self.ending]
        return [
            f" {word}{ending}" if word < FIRST_GLUED else f"{word}[^ :]*"
            for word, ending in zip(self.words, endings, strict=True)
        ]


@dataclass(slots=True, frozen=True)
class Words:
    """A parsed search. `logic` is SQL in which {0}, {1}… stand for "this one of `terms` is found"."""

    terms: list[Term]
    logic: str
    negated: frozenset[int]  # the terms that count against a match

    def sql(self, found: Callable[[int], str]) -> str:
        return self.logic.format(*map(found, range(len(self.terms))))


def parse_words(text: str) -> Words:
    if len(text) > MAX_CHARACTERS:
        raise UsageError(f"a search may be {MAX_CHARACTERS} characters long at most")
    tokens = _balanced(_TOKEN.findall(_MINUS.sub(" ", text.translate(_QUOTES))))[::-1]
    terms: list[Term] = []
    negated: set[int] = set()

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
            first, inside = len(terms), one(depth + 1)
            negated.symmetric_difference_update(range(first, len(terms)))
            return f"NOT {inside}"
        if take("("):
            inside = either(depth + 1)
            take(")")
            return inside
        if not tokens or tokens[-1] in ("AND", "OR", ")"):
            raise UsageError(f"the search lacks a word {f'before {tokens[-1]}' if tokens else 'at its end'}")
        term = tokens.pop()
        if not words_in(term):
            return "true"  # a dash or an ampersand, as in a pasted headline
        terms.append(term_of(term.strip('"'), exact=term[0] == '"'))
        return f"{{{len(terms) - 1}}}"

    logic = either(0)
    if len(terms) > MAX_TERMS or sum(len(term.words) for term in terms) > MAX_WORDS:
        raise UsageError(f"a search may have {MAX_TERMS} words or phrases at most, with {MAX_WORDS} words in all")
    return Words(terms, logic if terms else "false", frozenset(negated))


def term_of(text: str, *, exact: bool = True) -> Term:
    words = words_in(text)
    if not words or len(text) > MAX_CHARACTERS:
        raise UsageError(f"a name in a search needs a letter or digit, and at most {MAX_CHARACTERS} characters")
    last = words[-1]
    # Greek and Cyrillic words take too many endings to list.
    if text.rstrip().endswith("*") or last >= (FIRST_GLUED if exact else "\u0370"):
        return Term(words, None)
    return Term(words, "" if exact or not last[-1].isalpha() else _ENDINGS if len(last) > 3 else "s?")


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
    return _accented().get(letter, letter)


@cache
def _accented() -> dict[str, str]:
    """For each plain letter, a pattern for it and all that `words_in` reduces to it."""
    forms: dict[str, str] = {}
    for letter in filter(str.islower, map(chr, [*range(0xE0, ord(FIRST_GLUED)), *range(0x1E00, 0x1F00)])):
        if (plain := "".join(words_in(letter))) and plain != letter:
            forms[plain] = forms.get(plain, plain) + letter
    return {plain: f"[{letters}]" for plain, letters in forms.items()}
