"""How much of one record's words another has."""

import re
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

from indexer.article import Article
from storage.tokenizer import tokens, word_set

SAMPLE_SIZE = 32
_FIGURE = re.compile(
    r".*\d.*|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|(?:twen|thir|for|fif)ty|dozens"
    r"|twee|drie|vier|vijf|zes|zeven|acht|negen|\w*tien|elf|twaalf|(?:twin|der|veer|vijf)tig|tientallen"
)
# Two wire items from one template can share fewer pairs of words than this.
_TELLING_PAIRS = 30
_LEAST_CUT = 20
# A toll of dead and injured. More new figures may be another period's in the same template.
_RETOUCHED_FIGURES = 2


@dataclass(slots=True, frozen=True)
class Wording:
    """Sorted hashes. A sample keeps the lowest of each kind, which are the same ones in every text."""

    headline: list[int]  # without its figures
    figures: list[int]
    words: list[int]  # the text's longer words
    pairs: list[int]  # of adjacent words in the text
    is_whole: bool
    text: str | None = None  # a sample has none

    @classmethod
    def of(cls, article: Article, *, sample: bool = False) -> Self:
        text = (article.text or "").casefold()
        headline, words, in_order = word_set(article.title), word_set(text), tokens(text)
        figures = set(filter(_FIGURE.fullmatch, headline | words))
        longer = (word for word in words - figures if len(word) > 3 or not word.isascii())
        pairs = map(" ".join, pairwise(in_order)) if len(in_order) > 1 else filter(None, [text.strip()])
        size = SAMPLE_SIZE if sample else None
        return cls(
            headline=hashed(headline - figures)[:size],
            figures=hashed(figures)[:size],
            words=hashed(longer)[:size],
            pairs=hashed(pairs)[:size],
            is_whole=article.text_status == "whole",
            text=None if sample else text,
        )


class Likeness:
    """Two wordings side by side. The shares are of the shorter one, because articles grow."""

    def __init__(self, one: Wording, other: Wording) -> None:
        self._one, self._other = one, other
        self._has_headlines = bool(one.headline and other.headline)
        self._has_texts = bool(one.pairs and other.pairs)
        self.is_headline_and_text = bool(one.pairs) != bool(other.pairs)
        # A summary need not repeat the text that it stands for.
        self._has_like_texts = self._has_texts and one.is_whole == other.is_whole
        self._is_long = min(len(one.pairs), len(other.pairs)) >= _TELLING_PAIRS
        self._headline, self._pairs = self._share(one.headline, other.headline), self._share(one.pairs, other.pairs)
        self._words = self._share(one.words, other.words)
        self._keeps_figures = not (one.figures and other.figures) or self._share(one.figures, other.figures) == 1

    def is_contained(self, *, telling: bool = False) -> bool:
        """The fuller one says all that the other does. A `telling` headline is more than a column's name."""
        if self._has_texts:
            is_cut = is_start_of(*sorted((self._one.text or "", self._other.text or ""), key=len))
            return (is_cut or (self._keeps_figures and self._pairs == 1)) and (
                self._headline == 1 or not self._has_headlines
            )
        is_enough = not telling or min(len(self._one.headline), len(self._other.headline)) >= 4
        return self._keeps_figures and self._headline == 1 and is_enough

    def is_corrected(self) -> bool:
        return self._is_long and self._pairs >= 0.9 and self._keeps_figures

    def is_retouched(self, *, redated: bool) -> bool:
        """It was edited, but neither reworded nor given a new set of figures."""
        one, other = set(self._one.figures), set(self._other.figures)
        least_pairs = 0.7 if self._headline == 1 else 0.9
        keeps_wording = self._pairs >= least_pairs or self._words == 1 or not self._has_like_texts
        replaced_figures = min(len(one - other), len(other - one))
        return keeps_wording and replaced_figures <= _RETOUCHED_FIGURES and self.is_edited(redated=redated)

    def is_edited(self, *, redated: bool = False) -> bool:
        """Most of a long text stands, or the headline does but for its figures."""
        if self._is_long and self._pairs >= (0.7 if self._keeps_figures else 0.9):
            return True
        if not self._has_headlines:
            return self._words == 1 and self._pairs >= 0.5
        texts_agree = self._pairs >= 0.5 or (not redated and (self._words >= 0.5 or not self._has_like_texts))
        return self._headline == 1 and (texts_agree or not self._has_texts)

    def is_related(self) -> bool:
        """They are about the same thing."""
        if self._has_like_texts:
            return self._words >= (0.2 if self._headline >= 0.5 else 0.5)
        everything = (sorted({*each.headline, *each.words}) for each in (self._one, self._other))
        return self._headline >= 0.6 or self._share(*everything) >= 0.5

    def _share(self, first: list[int], second: list[int]) -> float:
        if self._one.text is None and (ends := [each[-1] for each in (first, second) if len(each) >= SAMPLE_SIZE]):
            first, second = ([value for value in each if value <= min(ends)] for each in (first, second))
        return len(set(first).intersection(second)) / max(1, min(len(first), len(second)))


def hashed(words: Iterable[str]) -> list[int]:
    return sorted({zlib.crc32(word.encode(errors="replace")) >> 8 for word in words})


def is_start_of(short: str | None, long: str | None) -> bool:
    """Whether it was cut from the longer text. A text that lost only a last word or figure was edited."""
    if not (short and long):
        return False
    start = short.rstrip(" .…[]\n")
    least_cut = 0 if "…" in short[-4:] or "..." in short[-6:] else _LEAST_CUT
    return long.startswith(start) and len(long) > len(short) + least_cut
