"""The workers' part of linking: find each article's neighbours, and group its mentions into chains."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from indexer import batches
from indexer.batches import Draft, EncodingSource
from indexer.encoding.encoder import Encoded
from indexer.engine.futures import then
from indexer.engine.pool import Pool
from indexer.engine.worker import Worker
from indexer.linking import shards
from indexer.linking.article_memory import ArticleMemory, stored_blobs
from indexer.linking.linker import Chains
from indexer.linking.shards import Shard
from indexer.linking.signatures import sign


@dataclass(slots=True)
class ChainedBatch:
    """A batch of drafts with all that can be known of them before their commit. Only their events are missing."""

    drafts: list[Draft]
    encodings: pa.Table
    mentions: pa.Table
    arguments: pa.Table
    chains: Chains  # these name a mention by its row of `mentions`
    neighbours: pa.Table


@dataclass(slots=True)
class Signed:
    """An encoded batch whose terms have their final weights."""

    encoded: Encoded
    signatures: np.ndarray
    blobs: dict[int, bytes]

    @classmethod
    def of(cls, encoded: Encoded, memory: ArticleMemory) -> "Signed":
        memory.term_counts.weigh(encoded.features)
        blobs = dict(zip(encoded.article_ids.tolist(), encoded.features.to_blobs(), strict=True))
        return cls(encoded, sign(encoded.features), blobs)

    @property
    def shard(self) -> Shard:
        return Shard.of(self.encoded.article_ids, self.signatures)

    def chained(self, drafts: list[Draft], chains: Chains, neighbours: pa.Table) -> ChainedBatch:
        encoded = self.encoded
        columns = [
            encoded.article_ids,
            encoded.langs,
            [row.tobytes() for row in self.signatures],
            list(self.blobs.values()),
        ]
        encodings = pa.table(columns, schema=batches.ENCODINGS)
        return ChainedBatch(drafts, encodings, encoded.mentions, encoded.arguments, chains, neighbours)


@dataclass(slots=True, frozen=True)
class Chaining:
    """A batch that the workers are chaining. `result` waits for it."""

    blobs: dict[int, bytes]
    result: Callable[[], ChainedBatch]


def remember(encoded: Encoded, memory: ArticleMemory) -> tuple[Signed, list[Shard]]:
    """Add a batch to the memory. Returns it, and the shards of everything before it."""
    memory.term_counts.add(encoded.features)
    signed = Signed.of(encoded, memory)
    earlier = shards.without(memory.shards, encoded.article_ids)
    memory.shards = shards.with_added(earlier, signed.shard)
    return signed, earlier


def search_and_compare(
    pool: Pool, source: EncodingSource, signed: Signed, earlier: list[Shard], uncommitted: Sequence[Chaining]
) -> Future[tuple[Chains, pa.Table]]:
    """Neither step reads events, so the result is the same however many batches are uncommitted."""
    latest_first = [signed.blobs, *(chaining.blobs for chaining in reversed(uncommitted))]

    def compare(nearest: np.ndarray) -> Future[tuple[Chains, pa.Table]]:
        needed = {*nearest[:, 0].tolist(), *signed.blobs}
        blobs: dict[int, bytes] = {}
        for batch in latest_first:
            blobs |= {article_id: batch[article_id] for article_id in batch.keys() & needed}
            needed -= batch.keys()
        blobs |= stored_blobs(source, np.array(sorted(needed), np.int64))
        return pool.submit(Worker.compare, blobs, signed.encoded.article_ids, nearest)

    return then(pool.submit(Worker.search, signed.shard, *earlier), compare)
