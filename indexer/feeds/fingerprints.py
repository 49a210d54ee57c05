"""Fingerprints of text, so that a feed's memory holds no text itself."""

import hashlib
import re
import zlib

_IDEOGRAPHS = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
# Scripts written without spaces are compared by pairs of characters.
_WORD = re.compile(f"(?=([{_IDEOGRAPHS}]{{2}}))|([^\\W{_IDEOGRAPHS}]+)")
SKETCH_SIZE = 24


def fingerprint(*parts: object) -> str:
    joined = "\x1f".join(" ".join(str(part).split()) for part in parts)
    return hashlib.blake2b(joined.encode(errors="replace"), digest_size=8).hexdigest()


def words(text: str) -> set[str]:
    return {pair or word for pair, word in _WORD.findall(text.casefold())}


def sketch(text: str) -> list[int]:
    """A sample of the text's words that is the same sample in every text."""
    return sorted({zlib.crc32(word.encode(errors="replace")) >> 8 for word in words(text)})[:SKETCH_SIZE]


def alike(a: list[int], b: list[int]) -> bool:
    """Whether two sketched texts share at least half of their words."""
    sample = sorted({*a, *b})[:SKETCH_SIZE]
    return bool(sample) and 2 * len(set(sample).intersection(a, b)) >= len(sample)
