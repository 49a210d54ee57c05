"""Undo what hurts the encoder (hard wraps, HTML entities, capitals) and keep the way back to the given text."""

import html
import re
from dataclasses import dataclass

import numpy as np
import sentencex

from indexer.encoding.lexicon import WORD, is_common

LONGEST_SENTENCE = 1000
_ENTITY = re.compile(r"&(?:#\d{1,6}|#[xX][0-9a-fA-F]{1,5}|[a-zA-Z]{2,8});")
_BREAK_INSIDE_SENTENCE = re.compile(r"[\w,] ?\r?\n[a-zà-ÿ]")
_LINE = re.compile(r"[^\n]+")
_PIECE = re.compile(rf"\S(?:.{{0,{LONGEST_SENTENCE - 2}}}\S)?(?=\s|$)|\S{{1,{LONGEST_SENTENCE}}}", re.DOTALL)


@dataclass(slots=True)
class CleanText:
    text: str
    sentences: list[tuple[int, int]]
    given_offsets: np.ndarray | None  # for each offset here, the one in the given text; None where they agree


def clean(given: str, lang: str, *, is_title: bool = False, cased_by: str = "") -> CleanText:
    text, offsets = _unescape(given)
    text = text.replace("\r", " ")
    text = text.replace("\n", " ") if is_title else _unwrap(text)
    sentences = [piece.span() for piece in _PIECE.finditer(text)] if is_title else _sentences(text, lang)
    return CleanText(_recase(text, sentences, lang, cased_by or text), sentences, offsets)


def _unescape(given: str) -> tuple[str, np.ndarray | None]:
    dropped: list[int] = []

    def character(entity: re.Match[str]) -> str:
        plain = html.unescape(entity[0])
        dropped.extend(range(entity.start() + len(plain), entity.end()))
        return plain

    text = _ENTITY.sub(character, given)
    return text, np.delete(np.arange(len(given) + 1), dropped) if dropped else None


def _unwrap(text: str) -> str:
    """A break is a hard wrap if the next line's first word would not have fitted, or plainly continues the line."""
    lines = text.split("\n")
    width = max(map(len, lines))
    wrapped = width <= 135 and _BREAK_INSIDE_SENTENCE.search(text) is not None
    parts = [lines[0]]
    for line, following in zip(lines, lines[1:], strict=False):
        continues = following[:1].islower() and line.rstrip()[-1:] not in ".!?"
        full = wrapped and following[:1].strip() and len(line) + len(following.partition(" ")[0]) >= 0.8 * width
        parts += [" " if continues or full else "\n", following]
    return "".join(parts)


def _sentences(text: str, lang: str) -> list[tuple[int, int]]:
    sentences = []
    for line in _LINE.finditer(text):
        starts = [line.start() + found["start_index"] for found in sentencex.get_sentence_boundaries(lang, line[0])]
        edges = [line.start(), *starts[1:], line.end()]
        for start, end in zip(edges, edges[1:], strict=False):
            sentences += [piece.span() for piece in _PIECE.finditer(text, start, end)]
    return sentences


def _recase(text: str, sentences: list[tuple[int, int]], lang: str, cased_by: str) -> str:
    """Spell the words of an all-capitals sentence as the article spells them elsewhere."""
    shouted = [(start, end) for start, end in sentences if text[start:end].isupper()]
    if not shouted:
        return text
    spellings: dict[str, str] = {}
    for line in cased_by.splitlines():
        if not line.isupper():
            for word in WORD.findall(line):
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
