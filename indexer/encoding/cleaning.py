"""Undo what hurts the encoder (hard wraps, markup, capitals) and keep the way back to the given text."""

import re
from dataclasses import dataclass

import numpy as np
import sentencex

from indexer.encoding.lexicon import WORD, is_common, is_function_word
from storage.markup import MARKUP, stand_in

LONGEST_SENTENCE = 1000
_WIDEST_WRAP = 135
_MARKUP = re.compile(rf"{MARKUP.pattern}|(?P<link>https?://[^\s<>]+)")
_BREAK_INSIDE_SENTENCE = re.compile(r"[\w,] ?\r?\n[a-zà-ÿ]")
_LINE = re.compile(r"[^\n]+")
_PIECE = re.compile(rf"\S(?:.{{0,{LONGEST_SENTENCE - 2}}}\S)?(?=\s|$)|\S{{1,{LONGEST_SENTENCE}}}", re.DOTALL)


@dataclass(slots=True)
class CleanText:
    text: str
    sentences: list[tuple[int, int]]
    shouted: set[tuple[int, int]]  # the sentences that were all capitals
    # Where each character starts and ends in the given text; None where no markup was taken out.
    given_starts: np.ndarray | None
    given_ends: np.ndarray | None


def clean(given: str, lang: str, *, is_title: bool = False, cased_by: str = "") -> CleanText:
    text, starts, ends = _without_markup(given)
    text = text.replace("\r", " ")
    text = text.replace("\n", " ") if is_title else _unwrap(text, lang)
    sentences = [piece.span() for piece in _PIECE.finditer(text)] if is_title else _sentences(text, lang)
    shouted = [(start, end) for start, end in sentences if text[start:end].isupper()]
    if shouted:
        text = _recase(text, shouted, lang, cased_by or text)
    return CleanText(text, sentences, set(shouted), starts, ends)


def is_hard_wrapped(text: str) -> bool:
    return max(map(len, text.split("\n"))) <= _WIDEST_WRAP and _BREAK_INSIDE_SENTENCE.search(text) is not None


def _without_markup(given: str) -> tuple[str, np.ndarray | None, np.ndarray | None]:
    found = list(_MARKUP.finditer(given)) if "&" in given or "<" in given or "://" in given else []
    if not found:
        return given, None, None
    kept, ends = np.ones(len(given), bool), np.arange(1, len(given) + 1)
    parts, done = [], 0
    for markup in found:
        plain = "" if markup["link"] else stand_in(markup)
        parts += [given[done : markup.start()], plain]
        done = markup.end()
        kept[markup.start() + len(plain) : done] = False
        ends[markup.start() + max(len(plain) - 1, 0)] = done
    return "".join([*parts, given[done:]]), np.flatnonzero(kept), ends[kept]


def _unwrap(text: str, lang: str) -> str:
    """A break is a hard wrap if the next line's first word would not have fitted, or plainly continues the line."""
    lines = text.split("\n")
    width = max(map(len, lines))
    wrapped = is_hard_wrapped(text)
    parts = [lines[0]]
    for number, (line, following) in enumerate(zip(lines, lines[1:], strict=False)):
        last_word = line.rstrip().rpartition(" ")[2]
        continues = following[:1].islower() and last_word[-1:] not in ".!?"
        if width <= _WIDEST_WRAP and following[:1].strip() and not continues:
            # The first line is short where a date line has been cut from it.
            full = number == 0 or len(line) + len(following.partition(" ")[0]) >= 0.8 * width
            continues = (wrapped and full) or (last_word.islower() and is_function_word(last_word, lang))
        parts += [" " if continues else "\n", following]
    return "".join(parts)


def _sentences(text: str, lang: str) -> list[tuple[int, int]]:
    sentences = []
    for line in _LINE.finditer(text):
        starts = [line.start() + found["start_index"] for found in sentencex.get_sentence_boundaries(lang, line[0])]
        edges = [line.start(), *starts[1:], line.end()]
        for start, end in zip(edges, edges[1:], strict=False):
            sentences += [piece.span() for piece in _PIECE.finditer(text, start, end)]
    return sentences


def _recase(text: str, shouted: list[tuple[int, int]], lang: str, cased_by: str) -> str:
    """Spell the words of an all-capitals sentence as the article spells them elsewhere."""
    spellings: dict[str, str] = {}
    for word in dict.fromkeys(WORD.findall("\n".join(line for line in cased_by.splitlines() if not line.isupper()))):
        if word.islower() or word.upper() not in spellings:
            spellings[word.upper()] = word

    def spelling(match: re.Match[str]) -> str:
        word = match[0]
        usual = word if "." in word else word.lower() if is_common(word, lang) else word.capitalize()
        usual = spellings.get(word, usual)
        return usual if len(usual) == len(word) else word

    parts, done = [], 0
    for start, end in shouted:
        parts += [text[done:start], text[start], WORD.sub(spelling, text[start:end])[1:]]
        done = end
    return "".join([*parts, text[done:]])
