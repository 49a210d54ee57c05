"""Every article's signature, in shards by arrival. A shard never changes, so workers can keep a copy."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from indexer.linking.signatures import SIGNATURE

SHARD_SIZE = 16_384


@dataclass(frozen=True, eq=False)
class Shard:
    article_ids: np.ndarray
    words: np.ndarray
    meaning: np.ndarray
    day: np.ndarray
    lang: np.ndarray
    terms: np.ndarray

    @classmethod
    def of(cls, article_ids: np.ndarray, signatures: np.ndarray) -> "Shard":
        return cls(article_ids, *(np.ascontiguousarray(signatures[name]) for name in SIGNATURE.names or ()))

    def __len__(self) -> int:
        return len(self.article_ids)

    def __getitem__(self, rows: np.ndarray | slice) -> "Shard":
        return Shard(*(column[rows] for column in self._columns()))

    def __add__(self, other: "Shard") -> "Shard":
        return Shard(*map(np.concatenate, zip(self._columns(), other._columns(), strict=True)))

    def _columns(self) -> tuple[np.ndarray, ...]:
        return self.article_ids, self.words, self.meaning, self.day, self.lang, self.terms

    @cached_property
    def id_range(self) -> tuple[int, int]:
        return self.article_ids.min(), self.article_ids.max()

    @cached_property
    def usual_day(self) -> float:
        return float(np.median(self.day))

    @cached_property
    def term_lists(self) -> tuple[np.ndarray, np.ndarray]:
        """All its terms in order, and the row that has each."""
        entries = np.sort(self.terms.astype(np.int64) << 16 | np.arange(len(self))[:, None], axis=None)
        return (entries >> 16).astype(np.uint32), entries.astype(np.uint16)


def with_added(shards: list[Shard], added: Shard) -> list[Shard]:
    if shards and len(shards[-1]) < SHARD_SIZE:
        shards, added = shards[:-1], shards[-1] + added
    return shards + [added[start : start + SHARD_SIZE] for start in range(0, len(added), SHARD_SIZE)]


def without(shards: list[Shard], article_ids: np.ndarray) -> list[Shard]:
    kept = []
    for shard in shards:
        lowest, highest = shard.id_range
        within = article_ids[(article_ids >= lowest) & (article_ids <= highest)]
        if len(within) and (gone := np.isin(shard.article_ids, within)).any():
            shard = shard[~gone]
        if len(shard):
            kept.append(shard)
    return kept
