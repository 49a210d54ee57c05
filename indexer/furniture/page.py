"""An article as passages that can be compared with those of other articles."""

import re
from collections.abc import Collection, Iterator
from functools import cached_property
from typing import NamedTuple

import sentencex

from indexer.article import Article
from indexer.encoding import lexicon
from indexer.encoding.cleaning import is_hard_wrapped
from indexer.furniture.headlines import is_named, main_part, mark_of, parts_of, publisher_names
from indexer.outlets import publisher_of
from storage.markup import MARKUP, shown, stand_in
from storage.tokenizer import tokens, word_set

_HEADLINE = "\ue000"  # stands for each character of the headline where the text repeats it
# One language's rules for all, since an article must have the same passages before and after its own is known.
_SPLITTING = "en"
_LINE = re.compile(r"[^\n]+")
_WRAP = re.compile(r"(?<=[^\n])\n(?=\S)")
# Between the links of a row, and after a teaser that trails off.
_BULLETS = (" | ", " • ", " · ")
_TRAILING_OFF = re.compile(r"(…\]?|\.\.\.\]?) (?=[^a-z])")
_NUMBERED_LIST = re.compile(r"1[.)] [^\n]{10,200} 2[.)] [^\n]*")
_LIST_NUMBER = re.compile(r"(?<!\S)\d\d?[.)] ")
# "3." or "Related:" before a link.
_LABEL = re.compile(r"\W*\d\d?[.)]\s|[^:.\n]{2,24}:\s(?=\S+ \S+ \S+ )")
_CLOSED = re.compile(r"[.!?…。！？।؟][\"'”’»」)\]\s]*$")
# A hidden card of links, scraped into a sentence: "Mayor Ames Jo AmesAmes opens pier Vote is close MORE".
_CARD = re.compile(r"\b([A-Z][\w'’-]*[a-zà-ÿ])(?: [A-Z][\w.-]+){0,2}? (?:[A-Z(][\w.'’()-]* ){1,4}\1(?=[A-Z0-9'\"‘“])")
_GLUE = re.compile(r"[a-zà-ÿ][A-Z0-9'\"‘“]")  # far quicker to look for
_SHOUTED = re.compile(r" ([A-Z]{4,})\b")
_LONGEST_CARD = 600
_LEAD_CHARACTERS = 240
_RARE = 3.5
_LEAST_ECHO = 12


class Passage(NamedTuple):
    """A sentence, or a line or link that is none."""

    start: int
    end: int
    line: int
    text: str
    mark: int

    @property
    def is_prose(self) -> bool:
        return _CLOSED.search(self.text[-8:]) is not None


class Page:
    def __init__(self, article: Article, characters: int) -> None:
        """Only so many `characters` of the text are looked at."""
        self.article = article
        self.title, self.text = article.title or "", (article.text or "")[:characters]
        publisher = publisher_of(article)
        self.site, self.names = mark_of(publisher.key), publisher_names(publisher)
        self.parts = parts_of(self.title)
        self.main = main_part(self.parts) if self.parts else -1
        self.headline = self.parts[self.main].text if self.parts else ""
        self.headline_mark = mark_of(self.headline)
        # Below zero, and so apart from passages that have the same words.
        self.side_marks = {place: ~mark_of(part.text) for place, part in enumerate(self.parts) if place != self.main}
        visible = _visible(self.text)
        self.cards = list(self._cards(visible))
        for start, end in self.cards:
            visible = f"{visible[:start]}{' ' * (end - start)}{visible[end:]}"
        self.passages = list(self._passages(visible))
        self._terms: dict[str, set[int | str]] = {}

    @cached_property
    def marks(self) -> list[int]:
        return sorted({*self.side_marks.values(), *(passage.mark for passage in self.passages)} - {0})

    @cached_property
    def place_of(self) -> dict[int, int]:
        """Where in `passages` each mark stands first."""
        return {passage.mark: place for place, passage in reversed(list(enumerate(self.passages)))}

    @cached_property
    def lang(self) -> str:
        return lexicon.language_of(self.article.lang, f"{self.title} {self.text[:1000]}")

    def signature(self, passage: Passage) -> str | None:
        """If the passage only echoes the headline, what it adds: nothing, or a name."""
        if _HEADLINE not in passage.text:
            cut = passage.text.rstrip(" .…[]")
            is_cut = passage.text.rstrip("]").endswith(("…", "...")) and len(cut) >= _LEAST_ECHO
            is_echo = len(cut) <= 2 * len(self.headline) and mark_of(cut) == self.headline_mark
            return "" if is_echo or (is_cut and self.headline.startswith(cut)) else None
        rest = " ".join(tokens(passage.text))
        sides = [part.text for place, part in enumerate(self.parts) if place != self.main]
        is_signed = is_named(rest, self.names) or mark_of(rest) in map(mark_of, [*sides, " ".join(sides)])
        return rest if not rest or is_signed else None

    def terms(self, words: str) -> set[int | str]:
        """The words that could tell what it is about, without the site's own name."""
        if words not in self._terms:
            found: set[int | str] = set()
            for word in word_set(words) - self._signing_words:
                term, _, shape = lexicon.facts(word, self.lang)
                if not shape & (lexicon.FUNCTION_WORD | lexicon.TIME_WORD | lexicon.NUMBER):
                    found.add(term)
            self._terms[words] = found
        return self._terms[words]

    def named_terms(self, words: str) -> set[int | str]:
        """Those that are rare and have a capital."""
        capitals = (word for word in tokens(words) if word[0].isupper())
        return self.terms(" ".join(word for word in capitals if lexicon.facts(word, self.lang)[1] > _RARE))

    def own_text(self, shared: Collection[int], *, only_prose: bool = False) -> str:
        own = (passage for passage in self.passages if passage.mark not in shared)
        return " ".join(passage.text for passage in own if passage.is_prose or not only_prose)

    def subject(self, shared: Collection[int]) -> set[int | str]:
        """The terms of the headline, and of the opening of what it does not share."""
        parts = (part.text for place, part in enumerate(self.parts) if self.side_marks.get(place) not in shared)
        return self.terms(" ".join([*parts, self.own_text(shared)[:_LEAD_CHARACTERS]]))

    @cached_property
    def _signing_words(self) -> set[str]:
        sides = (part.text for place, part in enumerate(self.parts) if place > self.main and part.looks_like_a_name)
        words = word_set(" ".join([self.article.source or "", *sides, *self.names]))
        ends = {end for name in self.names for size in range(5, len(name)) for end in (name[:size], name[-size:])}
        opening = self.text[:2000].casefold()
        return words | {end for end in ends if end in opening and re.search(rf"\b{re.escape(end)}\b", opening)}

    def _passages(self, text: str) -> Iterator[Passage]:
        text = _WRAP.sub(" ", text) if is_hard_wrapped(text) else text
        if len(self.headline) >= _LEAST_ECHO:
            part = self.parts[self.main]
            for echo in {self.headline, self.title[part.start : part.end]}:
                text = text.replace(echo, _HEADLINE * len(echo))
        rows, line, done = _in_rows(text), 0, 0
        for row in _LINE.finditer(rows):
            line, done = line + text.count("\n", done, row.start()), row.start()
            starts = [found["start_index"] for found in sentencex.get_sentence_boundaries(_SPLITTING, row[0])]
            for start, end in zip([0, *starts[1:]], [*starts[1:], None], strict=True):
                if words := row[0][start:end].strip():
                    start, plain = row.start() + row[0].index(words, start), shown(words, "")
                    label = _LABEL.match(plain)
                    yield Passage(
                        start, start + len(words), line, plain, mark_of(plain[label.end() :] if label else plain)
                    )

    def _cards(self, text: str) -> Iterator[tuple[int, int]]:
        """A card opens with the name before it, glued to its first link, and ends in a plain word in capitals."""
        done = 0
        for closing in _SHOUTED.finditer(text):
            reach = max(done, closing.start() - _LONGEST_CARD, text.rfind("\n", done, closing.start()))
            card = _GLUE.search(text, reach, closing.start()) and _CARD.search(text, reach, closing.start())
            if card and lexicon.is_function_word(closing[1], self.lang):
                done = closing.end()
                yield card.end(1), done


def _in_rows(text: str) -> str:
    """With a line for each item of a list, and every offset as it was."""
    for bullet in _BULLETS:
        text = text.replace(bullet, "\n" * len(bullet))
    if "…" in text or "..." in text:
        text = _TRAILING_OFF.sub("\\1\n", text)
    return _NUMBERED_LIST.sub(lambda items: _LIST_NUMBER.sub(lambda number: "\n" * len(number[0]), items[0]), text)


def _visible(text: str) -> str:
    """With white space for tags, so that every offset stays."""

    def spaces(markup: re.Match[str]) -> str:
        plain = stand_in(markup)
        return markup[0] if plain.strip() else (plain if plain == "\n" else " ") * len(markup[0])

    text = text.replace("\r", " ")
    return MARKUP.sub(spaces, text) if "<" in text or "&" in text else text
