"""What is remembered of articles between batches. All of it can be rebuilt from the store."""

import numpy as np
import pyarrow as pa

from indexer.batches import EncodingSource
from indexer.encoding.features import Features
from indexer.linking import shards
from indexer.linking.shards import Shard
from indexer.linking.signatures import SIGNATURE
from indexer.linking.weighting import WINDOW, TermCounts


class ArticleMemory:
    def __init__(self, source: EncodingSource) -> None:
        stored = source.signatures().select(["article_id", "signature"]).sort_by("article_id")
        article_ids = stored["article_id"].to_numpy()
        signatures = records(stored["signature"], SIGNATURE)
        self.shards = shards.with_added([], Shard.of(article_ids, signatures))
        self.term_counts = TermCounts()
        latest = stored_blobs(source, article_ids[-WINDOW:])
        self.term_counts.add(Features.from_blobs([latest[article_id] for article_id in sorted(latest)]))


def records(column: pa.ChunkedArray, dtype: np.dtype) -> np.ndarray:
    """From a column of blobs that are one record each."""
    fixed = column.cast(pa.binary(dtype.itemsize)).combine_chunks()
    return np.frombuffer(fixed.buffers()[1] or b"", dtype, len(fixed), fixed.offset * dtype.itemsize)


def stored_blobs(source: EncodingSource, article_ids: np.ndarray) -> dict[int, bytes]:
    if not len(article_ids):
        return {}
    table = source.features(article_ids)
    return dict(zip(table["article_id"].to_pylist(), table["features"].to_pylist(), strict=True))
