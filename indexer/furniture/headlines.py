"""A title's parts: the headline, and the names of sites and sections that stand beside it."""

import hashlib
import re
from collections.abc import Collection
from dataclasses import dataclass

from indexer.outlets import Publisher, brand_of, key_of
from storage.markup import shown
from storage.tokenizer import tokens

_SEPARATOR = re.compile(
    r"(?<!\s)\s+(?:[-–—·•»«/~]|--|::|&(?:[nm]dash|raquo|middot|#821[12]);)\s+|(?<!\s)\s*[|｜]\s*"
    r"|(?<=[^\0-\u2e7f])[_－-](?=[^\0-\u2e7f])"
)
_ADDRESS = re.compile(r"[\w-]{2,}(?:\.[a-z]{2,})+\b")
_ASIDE = re.compile(r"\s*\(.*\)")
# As UTF-8, which is several times as fast: ASCII's marks, then dashes, curly quotes, CJK stops and fixed spaces.
_PUNCTUATION = bytes(code for code in range(128) if not chr(code).isalnum())
_WIDE_PUNCTUATION = re.compile(rb"\xe2\x80.|\xe3\x80.|\xc2[\xa0\xab\xbb]|\xee\x80\x80")
_LONGEST_NAME = 6
_LEAST_HEADLINE, _LEAST_BEFORE_ADDRESS = 4, 3


@dataclass(slots=True, frozen=True)
class Part:
    start: int
    end: int
    text: str

    @property
    def has_plain_word(self) -> bool:
        return any(word.islower() and len(word) > 3 and "." not in word[:-1] for word in self.text.split())

    @property
    def looks_like_a_name(self) -> bool:
        words = self.text.split()
        is_figure = self.text[:1].isdigit() and not words[0][1:].isalnum()
        is_plain = self.has_plain_word or (self.text.islower() and len(words) > 1)
        return len(words) <= _LONGEST_NAME and not (is_plain or is_figure)


def parts_of(title: str) -> list[Part]:
    edges = [0, *(edge for gap in _SEPARATOR.finditer(title) for edge in gap.span()), len(title)]
    spans = zip(edges[::2], edges[1::2], strict=True)
    return [Part(start, end, text) for start, end in spans if (text := shown(title[start:end], title).strip())]


def main_part(parts: list[Part]) -> int:
    """The longest before the site's name, since that or the slogan after it can be longer than the headline."""
    words = len(parts[0].text.split())
    is_sentence = words >= _LEAST_HEADLINE and parts[0].has_plain_word
    names = (
        place
        for place, part in enumerate(parts[1:], start=1)
        if (is_sentence and not part.has_plain_word) or (words >= _LEAST_BEFORE_ADDRESS and _ADDRESS.match(part.text))
    )
    return max(range(next(names, len(parts))), key=lambda place: len(parts[place].text))


def publisher_names(publisher: Publisher) -> set[str]:
    """The keys of the names by which a site may sign an article."""
    names = [publisher.name, _ASIDE.sub("", publisher.name), *(part.text for part in parts_of(publisher.name)[:1])]
    return {name_key(name) for name in (*names, publisher.site) if name}


def name_key(name: str) -> str:
    return brand_of(key_of(name))


def is_named(words: str, names: Collection[str]) -> bool:
    """Whether the words are one of these names, or hardly more: "BBC News" for bbc.com."""
    key, first = name_key(words), name_key(words.rpartition(" ")[0] or words)
    return key in names or (first in names and Part(0, 0, words).looks_like_a_name)


def headline_span(parts: list[Part], doomed: Collection[int]) -> tuple[int, int]:
    """What is left without the `doomed` parts at either end. What follows a site's name is its slogan."""
    main = main_part(parts)
    if main in doomed:
        main = next((place for place in range(len(parts)) if place not in doomed), main)
    first = max((place + 1 for place in doomed if place < main), default=0)
    last = min((place - 1 for place in doomed if place > main), default=len(parts) - 1)
    return parts[first].start, parts[last].end


def headline_of(title: str | None, read: str) -> str | None:
    """The title as it is shown, if that differs. `read` has spaces for its furniture."""
    plain = shown(read, title or "")
    return None if plain == (title or "") else " ".join(plain.split()) or None


def headline_key(title: str | None) -> int | None:
    """The same with and without a site's name. A column's short name has none."""
    parts = parts_of(title or "")
    if not parts or len(tokens(words := parts[main_part(parts)].text)) < _LEAST_HEADLINE:
        return None
    return mark_of(words)


def mark_of(words: str) -> int:
    """A hash that ignores case, spacing and punctuation."""
    letters = _WIDE_PUNCTUATION.sub(b"", words.lower().encode(errors="replace")).translate(None, _PUNCTUATION)
    return int.from_bytes(hashlib.blake2b(letters, digest_size=7).digest()) if letters else 0
