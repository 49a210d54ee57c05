"""Fingerprints of text, so that a feed's memory holds no text itself."""

import hashlib

from indexer.ingest.wording import hashed
from storage.tokenizer import word_set

SKETCH_SIZE = 24


def fingerprint(*parts: object) -> str:
    joined = "\x1f".join(" ".join(str(part).split()) for part in parts)
    return hashlib.blake2b(joined.encode(errors="replace"), digest_size=8).hexdigest()


def sketch(text: str) -> list[int]:
    """A sample of the text's words that is the same sample in every text."""
    return hashed(word_set(text))[:SKETCH_SIZE]


def alike(a: list[int], b: list[int]) -> bool:
    """Whether two sketched texts share at least half of their words."""
    sample = sorted({*a, *b})[:SKETCH_SIZE]
    return bool(sample) and 2 * len(set(sample).intersection(a, b)) >= len(sample)
