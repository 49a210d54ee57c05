"""What linking needs to know of an article, and its stored form.

A stored article is its ARTICLE row, then its MENTION, WORD, TERM and KEY_WORD rows, compressed. Their layouts are part
of the file format.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from indexer.encoding.compression import compress, decompress

# A slot holds the number of one of its article's terms.
EMPTY_SLOT = 0xFFFF
NAME, PLACE, NUMBER = 1, 2, 4
COUNT_SHIFT = 3  # the higher bits of a term's kind count its uses
# `forename` is the slot of the name that the article puts before this one: "George" for "Floyd".
TERM = np.dtype([("hash", "<u4"), ("weight", "u1"), ("kind", "u1"), ("forename", "<u2")])
# The words that have a term, in reading order. `step` is how far one stands from the last.
WORD = np.dtype([("slot", "<u2"), ("step", "u1")])
# The words that say what an article is about: the first of its lead, then the most telling of the rest.
KEY_WORD = np.dtype(
    [
        ("slot", "<u2"),
        ("part", "u1"),
        ("rarity", "u1"),  # in general usage, as TERM.weight is before a stream has weighed it
        ("participant", "u1"),
        ("place", "u1"),
        ("event", "u1"),
        ("meaning", "u1", 64),
    ]
)
# The parts of an article. Without a title, the first sentence is the headline.
HEADLINE, LEAD, BODY = range(3)
_PERIOD = [("first_day", "<i4"), ("days", "<u2"), ("weekday", "u1")]
VECTORS = ("event", "kind", "participants", "sense", "sentence")
MENTION = np.dtype(
    [
        ("vectors", "u1", (len(VECTORS), 32)),
        ("trigger", "<u2", 2),
        ("who", "<u2", 6),
        ("who_chance", "u1", 6),
        ("where", "<u2", 3),
        ("where_chance", "u1", 3),
        *_PERIOD,
        ("when_chance", "u1"),
        ("sentence", "<u4"),
        ("position", "<u4"),  # in steps from the start of the article
        ("confidence", "u1"),
        ("salience", "u1"),
        ("uncertain", "u1"),
        ("future", "u1"),
        ("tone", "u1"),
    ]
)
ARTICLE = np.dtype(
    [
        ("mentions", "<u4"),
        ("content_words", "<u4"),
        ("terms", "<u4"),
        ("key_words", "u1"),
        ("lang", "S3"),
        ("day", "<i4"),  # of publication, as an ordinal; 0 if unknown
        *_PERIOD,  # the first time that the lead names
        ("meaning", "u1", 64),
        ("lead", "u1", 64),
    ]
)
_SECTIONS = {"mentions": MENTION, "content_words": WORD, "terms": TERM, "key_words": KEY_WORD}
_NIBBLES = np.stack([np.arange(256) >> 4, np.arange(256) & 15], axis=1).astype(np.float32) - 8


@dataclass(slots=True)
class Features:
    """Many articles' rows, section by section."""

    articles: np.ndarray
    mentions: np.ndarray
    content_words: np.ndarray
    terms: np.ndarray
    key_words: np.ndarray

    @classmethod
    def from_blobs(cls, blobs: Sequence[bytes]) -> "Features":
        articles = np.frombuffer(b"".join(blob[: ARTICLE.itemsize] for blob in blobs), ARTICLE)
        counts = np.stack([articles[name] for name in _SECTIONS], axis=1).astype(np.int64)
        compressed = [blob[ARTICLE.itemsize :] for blob in blobs]
        return cls(articles, *decompress(compressed, list(_SECTIONS.values()), counts))

    def to_blobs(self) -> list[bytes]:
        sections = [np.split(getattr(self, name), self.edges(name)[1:-1]) for name in _SECTIONS]
        return [row.tobytes() + compress(own) for row, *own in zip(self.articles, *sections, strict=False)]

    def edges(self, section: str) -> np.ndarray:
        """Where each article's rows start, and where the last one's end."""
        return np.concatenate([[0], np.cumsum(self.articles[section], dtype=np.int64)])

    def owners(self, section: str) -> np.ndarray:
        """The article of each row."""
        return np.repeat(np.arange(len(self.articles)), self.articles[section])


def pack(vectors: np.ndarray) -> np.ndarray:
    """Directions at four bits a dimension, which moves a cosine by about 0.02."""
    scale = 7 / np.maximum(np.abs(vectors).max(axis=1, keepdims=True), 1e-9)
    levels = (np.rint(vectors * scale) + 8).astype(np.uint8)
    return levels[:, ::2] << 4 | levels[:, 1::2]


def unpack(packed: np.ndarray) -> np.ndarray:
    """Unit vectors; a zero vector stays zero."""
    vectors = _NIBBLES.take(packed, axis=0).reshape(*packed.shape[:-1], 2 * packed.shape[-1])
    vectors /= np.sqrt(np.maximum(np.einsum("...j,...j->...", vectors, vectors), 1))[..., None]
    return vectors


def to_byte(share: np.ndarray) -> np.ndarray:
    return np.rint(np.clip(share, 0, 1) * 255).astype(np.uint8)
