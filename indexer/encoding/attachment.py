"""Which words of its sentence are a mention's own who, where and when."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from indexer.encoding.detection import Mentions
from indexer.encoding.layout import Layout
from indexer.model import heads
from indexer.ragged import ranks, spread

_REACH = 60  # words


@dataclass(slots=True)
class Attachments:
    """A row for each mention and each word of its sentence, with a chance for each of `heads.ARGUMENTS`."""

    count: int
    owners: np.ndarray
    words: np.ndarray
    chances: np.ndarray

    @classmethod
    def of(cls, layout: Layout, outputs: np.ndarray, mentions: Mentions) -> "Attachments":
        sentences = layout.sentences[layout.words["sentence"][mentions.head]]
        owners, words = spread(
            np.maximum(sentences["first_word"], mentions.head - _REACH),
            np.minimum(sentences["end_word"], mentions.head + _REACH),
        )
        logits = heads.attachment_logits(mentions.outputs, owners, outputs, words, words - mentions.head[owners])
        return cls(len(mentions.head), owners, words, expit(logits))

    def likeliest(
        self, role: int, eligible: np.ndarray, size: int, least: float = 0.1
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each mention's best eligible words for a role, padded with -1, and their chances."""
        rows = np.flatnonzero((self.chances[:, role] > least) & eligible[self.words])
        rank = ranks(self.owners[rows], self.chances[rows, role])
        rows, rank = rows[rank < size], rank[rank < size]
        words, chances = np.full((self.count, size), -1), np.zeros((self.count, size), np.float32)
        words[self.owners[rows], rank], chances[self.owners[rows], rank] = self.words[rows], self.chances[rows, role]
        return words, chances
