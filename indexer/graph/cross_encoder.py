"""The cross-encoder reads both sentences of a doubtful pair together, and corrects the event model's log-odds."""

from typing import Any, NamedTuple

import numpy as np
from tokenizers import Tokenizer

from indexer.model.runtime import Runtime

# The output's columns: a correction, how much the two mentions' likeness counts, then their vectors.
SHIFT, GAIN, VECTOR = 0, 1, slice(2, None)
DOUBTFUL = (0.15, 0.85)
DEFAULT_BUDGET = 20_000
_CONTEXT_CHARACTERS = 110


class Passage(NamedTuple):
    """A mention in its sentence."""

    article_id: int
    sentence: str
    start: int
    end: int

    @property
    def phrase(self) -> str:
        return self.sentence[self.start : self.end]


def doubtful(scores: np.ndarray, budget: int) -> np.ndarray:
    """The positions of the scores nearest to a toss-up."""
    unsure = np.flatnonzero((scores > DOUBTFUL[0]) & (scores < DOUBTFUL[1]))
    return np.sort(unsure[np.argsort(np.abs(scores[unsure] - 0.5), kind="stable")[:budget]])


def corrections(runtime: Runtime, pairs: list[tuple[Passage, Passage]]) -> np.ndarray:
    sequences, ranges = joint_tokens(runtime.tokenizer, pairs)
    mentions = runtime.outputs(sequences, ranges)
    return correction(mentions[0::2], mentions[1::2])


def correction(first: Any, second: Any) -> Any:
    """For NumPy arrays and torch tensors alike."""
    one, other = first[:, VECTOR], second[:, VECTOR]
    cosine = (one * other).sum(1) / ((one**2).sum(1) * (other**2).sum(1) + 1e-9) ** 0.5
    both = (first + second) / 2
    return both[:, SHIFT] + 4 * both[:, GAIN] * (cosine - 0.6)


def joint_tokens(tokenizer: Tokenizer, pairs: list[tuple[Passage, Passage]]) -> tuple[list[np.ndarray], np.ndarray]:
    """Each pair's token ids, and each mention's range in all those tokens laid end to end."""
    marked = [(_marked(first), _marked(second)) for first, second in pairs]
    sequences, ranges, offset = [], [], 0
    for pair, encoded in zip(
        marked, tokenizer.encode_batch([(a.sentence, b.sentence) for a, b in marked]), strict=True
    ):
        starts, ends = np.array(encoded.offsets).T
        sides = np.array(encoded.sequence_ids)
        for side, passage in enumerate(pair):
            own = np.flatnonzero((sides == side) & (ends > passage.start) & (starts < passage.end))
            ranges.append((offset + own[0], offset + own[-1] + 1))
        sequences.append(np.array(encoded.ids))
        offset += len(encoded)
    return sequences, np.array(ranges)


def _marked(passage: Passage) -> Passage:
    article_id, text, start, end = passage
    before, after = text[:start], text[end:]
    if len(before) > _CONTEXT_CHARACTERS:
        before = before[-_CONTEXT_CHARACTERS:].partition(" ")[2]
    if len(after) > _CONTEXT_CHARACTERS:
        after = after[:_CONTEXT_CHARACTERS].rpartition(" ")[0]
    parts = [" ".join(part.split()) for part in (before, text[start:end][:_CONTEXT_CHARACTERS], after)]
    before, phrase, after = (part.lower() if text.isupper() else part for part in parts)
    phrase = phrase if any(character.isalnum() for character in phrase) else "it"
    return Passage(article_id, f"{before} « {phrase} » {after}", len(before) + 3, len(before) + 3 + len(phrase))
