import numpy as np
import pytest

from indexer.encoding.compression import compress, decompress
from indexer.encoding.features import MENTION, TERM, WORD


@pytest.mark.parametrize("seed", range(4))
def test_any_bytes_come_back_whether_or_not_a_table_is_empty(seed):
    random, dtypes = np.random.default_rng(seed), [MENTION, WORD, TERM]
    counts = random.integers(40, size=(6, 3)) * (random.random((6, 3)) < 0.6) * (np.arange(6) != seed)[:, None]
    tables = [
        [np.frombuffer(random.bytes(count * dtype.itemsize), dtype) for count, dtype in zip(own, dtypes, strict=True)]
        for own in counts
    ]
    found = decompress(list(map(compress, tables)), dtypes, counts)
    assert [table.tobytes() for table in found] == [b"".join(own) for own in zip(*tables, strict=True)]


def test_a_repeated_vector_is_stored_once():
    mentions = np.zeros(50, MENTION)
    mentions["vectors"] = np.random.default_rng(0).integers(256, size=mentions["vectors"].shape[1:])
    assert len(compress([mentions])) < 2 * MENTION.itemsize
