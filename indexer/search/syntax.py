"""The search language: words, "phrases", prefix*, AND, OR, NOT, -word and brackets."""

import re

from indexer.errors import UsageError
from storage.criteria import Term, Words
from storage.tokenizer import FIRST_GLUED, search_terms

MAX_CHARACTERS = 500
MAX_TERMS = 24
MAX_WORDS = 48
MAX_DEPTH = 12

_TOKEN = re.compile(r'"[^"]*"|[()]|(?<![^\s(])-(?=["(\w])|[^\s()"]+')
_MINUS = re.compile(r"(?<![^\s(])-(?![\"(\w])")  # a dash, which negates nothing
_QUOTES = str.maketrans("“”„«»", '"""""')
_ENDINGS = "(?:s|es|d|ed|ing|en)?"


def parse_words(text: str) -> Words:
    if len(text) > MAX_CHARACTERS:
        raise UsageError(f"a search may be {MAX_CHARACTERS} characters long at most")
    tokens = _balanced(_TOKEN.findall(_MINUS.sub(" ", text.translate(_QUOTES))))[::-1]
    terms: list[Term] = []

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
        if not search_terms(term):
            return "true"  # a dash or an ampersand, as in a pasted headline
        terms.append(term_of(term.strip('"'), exact=term[0] == '"'))
        return f"{{{len(terms) - 1}}}"

    logic = either(0)
    if len(terms) > MAX_TERMS or sum(len(term.words) for term in terms) > MAX_WORDS:
        raise UsageError(f"a search may have {MAX_TERMS} words or phrases at most, with {MAX_WORDS} words in all")
    return Words(terms, logic if terms else "false")


def term_of(text: str, *, exact: bool = True) -> Term:
    words = search_terms(text)
    if not words or len(text) > MAX_CHARACTERS:
        raise UsageError(f"a name in a search needs a letter or digit, and at most {MAX_CHARACTERS} characters")
    last = words[-1]
    # Greek and Cyrillic words take too many endings to list.
    if text.rstrip().endswith("*") or last >= (FIRST_GLUED if exact else "\u0370"):
        return Term(words, None)
    return Term(words, "" if exact or not last[-1].isalpha() else _ENDINGS if len(last) > 3 else "s?")


def _balanced(tokens: list[str]) -> list[str]:
    """Without the brackets that close nothing. Those left open close at the end."""
    kept, depth = [], 0
    for token in tokens:
        if token != ")" or depth:
            kept.append(token)
            depth += (token == "(") - (token == ")")
    return kept or ["&"]
