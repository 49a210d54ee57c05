"""An article's signature: bits whose Hamming distance follows the angle between articles' words, or meanings.

It also names the article's most telling terms, by which an old one is found without a scan.
"""

import hashlib
from functools import cache

import numpy as np
from scipy import sparse

from indexer.encoding.features import Features, unpack
from indexer.linking.weighting import term_importance
from indexer.ragged import ranks

NO_TERM, _TERMS = 0, 16
SIGNATURE = np.dtype(
    [("words", "u1", 128), ("meaning", "u1", 32), ("day", "<i4"), ("lang", "S4"), ("terms", "<u4", _TERMS)]
)
_TERM_PLANES = 8192


@cache
def planes(rows: int, bits: int) -> np.ndarray:
    # Stored signatures depend on these, and a hash never changes as a random generator may.
    noise = np.frombuffer(hashlib.shake_128(b"corefeed").digest(rows * bits // 8), np.uint8)
    return np.unpackbits(noise).reshape(rows, bits).astype(np.float32) * 2 - 1


def word_sketches(features: Features, width: int) -> np.ndarray:
    """Each article's weighted words, projected at random onto a unit vector."""
    bags = sparse.csr_array(
        (term_importance(features.terms), features.terms["hash"] % _TERM_PLANES, features.edges("terms")),
        shape=(len(features.articles), _TERM_PLANES),
    )
    sketches = bags @ planes(_TERM_PLANES, width)
    return sketches / (np.linalg.norm(sketches, axis=1, keepdims=True) + 1e-9)


def sign(features: Features) -> np.ndarray:
    articles = features.articles
    meanings = unpack(articles["meaning"]) + unpack(articles["lead"])
    signatures = np.zeros(len(articles), SIGNATURE)
    signatures["words"] = np.packbits(word_sketches(features, 1024) > 0, axis=1)
    signatures["meaning"] = np.packbits(meanings @ planes(meanings.shape[1], 256) > 0, axis=1)
    signatures["day"], signatures["lang"] = articles["day"], articles["lang"]
    owners = features.owners("terms")
    rank = ranks(owners, term_importance(features.terms))
    telling = rank < _TERMS
    signatures["terms"][owners[telling], rank[telling]] = features.terms["hash"][telling]
    return signatures


def cosines(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Estimated from rows of bits, which broadcast."""
    first, second = (np.ascontiguousarray(bits).view(np.uint64) for bits in (first, second))
    differing = np.bitwise_count(first ^ second).sum(axis=-1, dtype=np.float32)
    return np.cos(differing * np.float32(np.pi / 64 / first.shape[-1]))
