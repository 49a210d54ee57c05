"""Tables of fixed-width rows, compressed without loss to about two thirds."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import pyarrow as pa

_VECTOR_BYTES = 32
_LENGTH_BYTES = 4


def compress(tables: Sequence[np.ndarray]) -> bytes:
    """Vectors stay in rows, where a repeated one is found. The other bytes go by column, where they are alike."""
    split = [(_bytes_of(table), _is_vector(table.dtype)) for table in tables]
    vectors = b"".join(rows.compress(is_vector, axis=1).tobytes() for rows, is_vector in split)
    others = b"".join(rows.T[~is_vector].tobytes() for rows, is_vector in split)
    first, second = (pa.compress(part, "zstd", asbytes=True) for part in (vectors, others))
    return len(first).to_bytes(_LENGTH_BYTES, "little") + first + second


def decompress(blobs: Sequence[bytes], dtypes: Sequence[np.dtype], counts: np.ndarray) -> list[np.ndarray]:
    """Each table, with the rows of all blobs end to end. `counts` says how many rows each blob has in each."""
    masks = [_is_vector(dtype) for dtype in dtypes]
    wide, narrow = ([int((mask == wanted).sum()) for mask in masks] for wanted in (True, False))
    vectors = [[np.zeros((0, width), np.uint8)] for width in wide]
    others = [[np.zeros((width, 0), np.uint8)] for width in narrow]
    for blob, own in zip(blobs, counts.tolist(), strict=True):
        cut = _LENGTH_BYTES + int.from_bytes(blob[:_LENGTH_BYTES], "little")
        for parts, piece in zip(vectors, _pieces(blob[_LENGTH_BYTES:cut], own, wide), strict=True):
            parts.append(piece)
        for parts, piece in zip(others, _pieces(blob[cut:], narrow, own), strict=True):
            parts.append(piece)
    tables = [np.empty(total, dtype) for total, dtype in zip(counts.sum(axis=0), dtypes, strict=True)]
    for table, is_vector, rows, columns in zip(tables, masks, vectors, others, strict=True):
        _fill(_bytes_of(table), is_vector, np.concatenate(rows))
        _fill(_bytes_of(table), ~is_vector, np.concatenate(columns, axis=1).T)
    return tables


def _fill(rows: np.ndarray, columns: np.ndarray, values: np.ndarray) -> None:
    """Run by run, which is several times as fast as through the mask."""
    done = 0
    for start, end in np.flatnonzero(np.diff(columns, prepend=False, append=False)).reshape(-1, 2).tolist():
        rows[:, start:end] = values[:, done : done + end - start]
        done += end - start


def _pieces(frame: bytes, heights: list[int], widths: list[int]) -> list[np.ndarray]:
    shapes = list(zip(heights, widths, strict=True))
    plain = pa.decompress(frame, sum(height * width for height, width in shapes), "zstd", asbytes=True)
    pieces, start = [], 0
    for height, width in shapes:
        pieces.append(np.ndarray((height, width), np.uint8, plain, start))
        start += height * width
    return pieces


def _bytes_of(table: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(table).view(np.uint8).reshape(len(table), table.itemsize)


@cache
def _is_vector(dtype: np.dtype) -> np.ndarray:
    """For each byte of a row."""
    sizes = np.array([dtype[name].itemsize for name in dtype.names or ()])
    return np.repeat(sizes >= _VECTOR_BYTES, sizes)
