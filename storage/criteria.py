"""What a search or a watch asks for, as SQL conditions."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, reduce
from itertools import pairwise

from storage.outlets import Source
from storage.quoting import literal
from storage.tokenizer import FIRST_GLUED, SPACED_LETTERS, search_terms
from storage.words import column_of

# What may not touch a word. RE2's \b knows ASCII alone.
_NOT_A_LETTER = f"[^{SPACED_LETTERS}]"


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

    def sql(self, found: Callable[[int], str]) -> str:
        return self.logic.format(*map(found, range(len(self.terms))))


@dataclass(slots=True, frozen=True)
class Name:
    """A participant or a place, under each of its names. Others may share the `surname`, though few do."""

    terms: list[Term]
    surname: str | None = None

    def named_by(self, arguments: str) -> str:
        """SQL that says whether a row of this table of arguments names it."""
        found = " OR ".join(term.found_in("name") for term in self.terms)
        if self.surname:
            found += f" OR name = {literal(self.surname)}"
        # OFFSET keeps DuckDB from running the pattern on every row, when few names are distinct.
        return f"name IN (SELECT name FROM (SELECT DISTINCT name FROM {arguments} OFFSET 0) WHERE {found})"

    def named_in(self, holds: Callable[[Term], str], arguments: str, mentions: str) -> str:
        """SQL that says whether an article's text names it. A surname does not count beside a namesake."""
        found = list(map(holds, self.terms))
        if self.surname:
            namesakes = (
                f"SELECT article_id FROM {mentions} WHERE mention_id IN"
                f" (SELECT mention_id FROM {arguments} WHERE surname = {literal(self.surname)})"
            )
            found.append(f"({holds(Term(search_terms(self.surname), ''))} AND article_id NOT IN ({namesakes}))")
        return f"({' OR '.join(found)})"


@dataclass(slots=True, frozen=True)
class Criteria:
    """An article or mention must meet all that are given."""

    words: Words | None
    names: dict[str, Name]  # by role
    lang: str | None
    source: Source | None

    def on_articles(self) -> list[str]:
        required = [f"lang = {literal(self.lang)}"] if self.lang else []
        if self.source:
            required.append(self.source.sql())
        return required

    def on_mentions(self, arguments: str = "_store.arguments") -> list[str]:
        return [
            f"mention_id IN (SELECT mention_id FROM {arguments} WHERE role = '{role}' AND {name.named_by(arguments)})"
            for role, name in self.names.items()
        ]


EVERYTHING = Criteria(None, {}, None, None)


def _any_accent(letter: str) -> str:
    return _accented().get(letter, letter)


@cache
def _accented() -> dict[str, str]:
    """For each plain letter, a pattern for it and all that `search_terms` reduces to it."""
    forms: dict[str, str] = {}
    for letter in filter(str.islower, map(chr, [*range(0xE0, ord(FIRST_GLUED)), *range(0x1E00, 0x1F00)])):
        if (plain := "".join(search_terms(letter))) and plain != letter:
            forms[plain] = forms.get(plain, plain) + letter
    return {plain: f"[{letters}]" for plain, letters in forms.items()}
