"""The link stage: search for each article's neighbours, then score its mentions against theirs."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from indexer import batches
from indexer.batches import EncodingSource, LinkedBatch
from indexer.encoding.encoder import Encoded
from indexer.engine.futures import then
from indexer.engine.pool import Pool
from indexer.engine.worker import Worker
from indexer.linking import shards
from indexer.linking.memory import Memory, stored_blobs
from indexer.linking.shards import Shard
from indexer.linking.signatures import sign


@dataclass(slots=True)
class Signed:
    """An encoded batch whose terms have their final weights."""

    encoded: Encoded
    signatures: np.ndarray
    blobs: dict[int, bytes]

    @classmethod
    def of(cls, encoded: Encoded, memory: Memory) -> "Signed":
        memory.term_counts.weigh(encoded.features)
        blobs = dict(zip(encoded.article_ids.tolist(), encoded.features.to_blobs(), strict=True))
        return cls(encoded, sign(encoded.features), blobs)

    @property
    def shard(self) -> Shard:
        return Shard.of(self.encoded.article_ids, self.signatures)

    def linked(self, pairs: pa.Table, neighbours: pa.Table) -> LinkedBatch:
        encoded = self.encoded
        columns = [
            encoded.article_ids,
            encoded.langs,
            [row.tobytes() for row in self.signatures],
            list(self.blobs.values()),
        ]
        encodings = pa.table(columns, schema=batches.ENCODINGS)
        return LinkedBatch(encodings, encoded.mentions, encoded.arguments, pairs, neighbours)


@dataclass(slots=True, frozen=True)
class Linking:
    """A batch that the workers are linking. `result` waits for it; call it once all earlier batches are committed."""

    blobs: dict[int, bytes]
    result: Callable[[], LinkedBatch]


def remember(encoded: Encoded, memory: Memory) -> tuple[Signed, list[Shard]]:
    """Add a batch to the memory. Returns it, and the shards of everything before it."""
    memory.term_counts.add(encoded.features)
    signed = Signed.of(encoded, memory)
    earlier = shards.without(memory.shards, encoded.article_ids)
    memory.shards = shards.with_added(earlier, signed.shard)
    return signed, earlier


def search_and_score(
    pool: Pool, source: EncodingSource, signed: Signed, earlier: list[Shard], uncommitted: Sequence[Linking]
) -> Future[tuple[pa.Table, pa.Table]]:
    """Neither step reads events, so the result is the same however many batches are uncommitted."""
    latest_first = [signed.blobs, *(linking.blobs for linking in reversed(uncommitted))]

    def score(nearest: np.ndarray) -> Future[tuple[pa.Table, pa.Table]]:
        needed = {*nearest[:, 0].tolist(), *signed.blobs}
        blobs: dict[int, bytes] = {}
        for batch in latest_first:
            blobs |= {article_id: batch[article_id] for article_id in batch.keys() & needed}
            needed -= batch.keys()
        blobs |= stored_blobs(source, np.array(sorted(needed), np.int64))
        return pool.submit(Worker.score, blobs, signed.encoded.article_ids, nearest)

    return then(pool.submit(Worker.search, signed.shard, *earlier), score)
