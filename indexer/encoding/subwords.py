"""Cut sentences into the encoder's tokens. Few runs of characters between spaces are new, so their tokens are kept."""

from functools import lru_cache
from struct import Struct

import numpy as np
from tokenizers import Tokenizer

_LONGEST_KEPT = 32
_TOKEN = np.dtype([("id", "i4"), ("start", "i4"), ("end", "i4")])
_pack = Struct("3i").pack


def tokenize(tokenizer: Tokenizer, sentences: list[str]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The ids of all tokens end to end, their spans in their sentences, and how many each sentence has."""
    opening, closing = _special_tokens(tokenizer)
    packed: list[bytes] = []
    widths, firsts = [], []
    for sentence in sentences:
        # Some tokenizers make the space a part of the next token.
        runs = sentence.replace(" ", "\n ").split("\n")
        firsts.append(len(packed))
        packed += [opening, *[(_kept if len(run) <= _LONGEST_KEPT else _cut)(tokenizer, run) for run in runs], closing]
        widths += [0, *map(len, runs), 0]
    counts = np.fromiter(map(len, packed), np.int64, len(packed)) // _TOKEN.itemsize
    starts = np.cumsum(widths) - widths
    starts -= np.repeat(starts[firsts], np.diff(firsts, append=len(packed)))
    tokens = np.frombuffer(b"".join(packed), _TOKEN)
    spans = np.stack([tokens["start"], tokens["end"]], axis=1) + np.repeat(starts, counts)[:, None]
    return tokens["id"].astype(np.int64), spans, np.add.reduceat(counts, firsts)


def _cut(tokenizer: Tokenizer, run: str) -> bytes:
    found = tokenizer.encode(run, add_special_tokens=False)
    return b"".join([_pack(id_, *span) for id_, span in zip(found.ids, found.offsets, strict=True)])


_kept = lru_cache(maxsize=100_000)(_cut)


def _special_tokens(tokenizer: Tokenizer) -> tuple[bytes, bytes]:
    """Those that stand before and after every sentence."""
    found = tokenizer.encode("a")
    own = np.flatnonzero(np.array(found.special_tokens_mask) == 0)
    tokens = np.array([(id_, 0, 0) for id_ in found.ids], _TOKEN)
    return tokens[: own[0]].tobytes(), tokens[own[-1] + 1 :].tobytes()
