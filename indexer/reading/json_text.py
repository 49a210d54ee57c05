"""JSON text of any size, a value at a time. Python's parser takes the NaN, half emoji and raw tabs of real files."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from indexer.reading.values import LONGEST_RECORD, TOO_LONG

# An empty object takes three characters in a file and some seventy bytes in memory.
MOST_PARTS = 500_000
_FIRST_TRY = 1 << 14
_READ_AT_ONCE = 1 << 18
# No token but a string is this long, so a fault further from the end of what was read is not for lack of more.
_LONGEST_TOKEN = 400
_DECODER = json.JSONDecoder(strict=False)
_CONTENT = re.compile(r"[^\s\ufeff]")
_STRUCTURE = re.compile(r'\\.|["\[\]{}]', re.DOTALL)


class InvalidJson(ValueError):
    """Nothing after this point can be read."""


class TooLarge(ValueError):
    """The next value is not parsed whole. It can still be entered or skipped."""


class JsonText:
    """A cursor. `more` returns up to so many further characters."""

    def __init__(self, text: str = "", more: Callable[[int], str] | None = None) -> None:
        self._text, self._more, self._at = _mended(text), more, 0
        self._line, self._column = 1, 0  # where `_text` starts

    def peek(self) -> str:
        """The next character that is not white space, or nothing at the end."""
        while not (found := _CONTENT.search(self._text, self._at)):
            self._at = len(self._text)
            if not self._read_on():
                return ""
        self._at = found.start()
        return found[0]

    def documents(self) -> Iterator[None]:
        """Stop before each value. Saved replies are often joined end to end, or by commas."""
        while first := self.peek():
            if first == ",":
                self._at += 1
            elif first in "[{":
                yield
            else:
                raise InvalidJson(f"it has {self._text[self._at :][:120].strip()!r} where JSON should be")

    def items(self) -> Iterator[None]:
        """Enter the next list, and stop before each item."""
        return self._parts("]")

    def members(self) -> Iterator[str]:
        """Enter the next object, and stop before the value of each name."""
        for _ in self._parts("}"):
            name = self.value()
            self._expect(":")
            yield str(name)

    def value(self) -> Any:
        """Parses ever longer pieces, so that the work depends on the value and not on what follows it."""
        self.peek()
        size = LONGEST_RECORD if self._more is None else _FIRST_TRY
        while True:
            while len(self._text) - self._at < size and self._read_on(size):
                pass
            piece = self._text[self._at : self._at + size]
            if len(piece) > MOST_PARTS and piece.count("{") + piece.count("[") > MOST_PARTS:
                raise TooLarge(f"the record has more than the limit of {MOST_PARTS:,} lists and objects")
            try:
                value, end = _DECODER.raw_decode(piece)
            except json.JSONDecodeError as error:
                if len(piece) < size or not (error.msg.startswith("Unterminated") or error.pos > size - _LONGEST_TOKEN):
                    fault = error.msg.removesuffix(" at").removesuffix(" starting")
                    raise self._invalid(fault, self._at + error.pos) from None
            except RecursionError:
                raise InvalidJson("the JSON is nested too deeply") from None
            except ValueError:
                raise self._invalid("A number is too long", self._at) from None
            else:
                self._at += end
                return value
            if size == LONGEST_RECORD:
                raise TooLarge(TOO_LONG)
            size = min(4 * size, LONGEST_RECORD)

    def skip(self) -> bool:
        """Pass over a value that is too large. False if its end is not soon found."""
        depth, is_quoted = 0, False
        for _ in range(MOST_PARTS):
            while not (mark := _STRUCTURE.search(self._text, self._at)):
                self._at = max(self._at, len(self._text) - 1)
                if not self._read_on():
                    return False
            self._at = mark.end()
            is_quoted ^= mark[0] == '"'
            if not is_quoted:
                depth += (mark[0] in "[{") - (mark[0] in "]}")
                if not depth:
                    return True
        return False

    def _parts(self, closing: str) -> Iterator[None]:
        self._at += 1
        while self.peek() != closing:
            yield
            if self.peek() != closing:
                self._expect(",")
        self._at += 1

    def _expect(self, mark: str) -> None:
        if self.peek() != mark:
            raise self._invalid(f"Expecting {mark!r}", self._at)
        self._at += 1

    def _read_on(self, size: int = 0) -> bool:
        """Drop what was used, and add to what is left."""
        piece = self._more(max(_READ_AT_ONCE, size)) if self._more else ""
        if piece:
            self._line, self._column = self._place(self._at)
            self._text, self._at = _mended(self._text[self._at :] + piece), 0
        return bool(piece)

    def _place(self, at: int) -> tuple[int, int]:
        lines = self._text.count("\n", 0, at)
        return self._line + lines, at - self._text.rfind("\n", 0, at) - 1 if lines else self._column + at

    def _invalid(self, fault: str, at: int) -> InvalidJson:
        line, column = self._place(at)
        place = f"column {at + 1}" if self._more is None else f"line {line}, column {column + 1}"
        return InvalidJson(f"not valid JSON at {place}: {fault}")


def _mended(text: str) -> str:
    """GDELT escapes apostrophes, which JSON does not allow."""
    return re.sub(r"(\\\\)|\\(?=')", r"\1", text) if "\\'" in text else text
