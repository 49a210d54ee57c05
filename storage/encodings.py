"""What the model made of each article, as opaque bytes, and the model's own files."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa

from storage.event_keys import stale_events, telling_members
from storage.session import Session, Transaction
from storage.store import Store
from storage.tables import RESCORED_PAIRS, empty_table, read_table

_PART_BYTES = 4000


class StoredEncodings:
    """The committed encodings, for any thread."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def signatures(self) -> pa.Table:
        with self._store.read() as session:
            return read_table(session, "signatures")

    def features(self, article_ids: np.ndarray) -> pa.Table:
        with self._store.read() as session:
            return features_of(session, article_ids)

    def rescored_pairs(self) -> pa.Table:
        with self._store.read() as session:
            return read_table(session, RESCORED_PAIRS)

    def event_keys(self) -> pa.Table:
        with self._store.read() as session:
            return read_table(session, "event_keys")

    def stale_events(self) -> np.ndarray:
        with self._store.read() as session:
            return stale_events(session)

    def members(self, event_ids: np.ndarray) -> pa.Table:
        with self._store.read() as session:
            return telling_members(session, event_ids)

    def sentences(self, article_ids: np.ndarray, ordinals: np.ndarray) -> pa.Table:
        """`start` and `end` count from the start of the sentence. Forgotten text gives no row."""
        wanted = pa.table({"article_id": np.asarray(article_ids, np.int64), "ordinal": np.asarray(ordinals, np.int32)})
        with self._store.read() as session:
            return session.table(
                """
                SELECT article_id, ordinal,
                       substring(CASE WHEN in_title THEN title ELSE text END, sentence_start + 1,
                                 sentence_end - sentence_start) AS sentence,
                       start_char - sentence_start AS start, end_char - sentence_start AS "end"
                FROM texts JOIN (FROM _store.mentions SEMI JOIN wanted USING (article_id, ordinal)) USING (article_id)
                WHERE phrase IS NOT NULL
                """,
                wanted=wanted,
                texts=session.by_article("articles", "article_id, title, text", article_ids),
            )


def features_of(session: Session, article_ids: np.ndarray) -> pa.Table:
    parts = session.by_article("features", "article_id, part, content", article_ids)
    parts = parts.sort_by([("article_id", "ascending"), ("part", "ascending")])
    firsts = np.flatnonzero(parts["part"].to_numpy() == 0)
    offsets, content = _buffers(parts["content"])
    joined = _binary(np.append(offsets[firsts], offsets[-1]), content)
    return pa.table({"article_id": parts["article_id"].take(firsts), "features": joined})


def save_encodings(transaction: Transaction, encodings: pa.Table) -> None:
    transaction.insert("signatures", encodings.select(["article_id", "signature"]))
    save_features(transaction, encodings)


def save_features(transaction: Transaction, encodings: pa.Table) -> None:
    offsets, content = _buffers(encodings["features"])
    counts = np.maximum(1, -(-np.diff(offsets) // _PART_BYTES))
    rows = np.repeat(np.arange(len(counts)), counts)
    part = np.arange(len(rows)) - (np.cumsum(counts) - counts)[rows]
    pieces = _binary(np.append(offsets[rows] + part * _PART_BYTES, offsets[-1]), content)
    transaction.insert(
        "features", pa.table({"article_id": encodings["article_id"].take(rows), "part": part, "content": pieces})
    )


def save_model(transaction: Transaction, files: Mapping[str, bytes], name: str, digest: str) -> None:
    empty_table(transaction, "model_files")
    transaction.insert("model_files", [{"name": file, "content": content} for file, content in files.items()])
    transaction.set_setting("model_name", name)
    transaction.set_setting("model_digest", digest)


def model_file(session: Session, name: str) -> bytes | None:
    return session.value("SELECT content FROM _store.model_files WHERE name = ?", [name])


def load_model(session: Session) -> dict[str, bytes]:
    return session.mapping("SELECT name, content FROM _store.model_files")


def _buffers(column: pa.ChunkedArray) -> tuple[np.ndarray, pa.Buffer]:
    array = column.combine_chunks().cast(pa.binary())
    if not len(array):
        return np.zeros(1, np.int32), pa.py_buffer(b"")
    _, offsets, content = array.buffers()
    return np.frombuffer(offsets, np.int32)[array.offset : array.offset + len(array) + 1], content


def _binary(offsets: np.ndarray, content: pa.Buffer) -> pa.Array:
    """The same bytes, cut at other places."""
    return pa.Array.from_buffers(pa.binary(), len(offsets) - 1, [None, pa.py_buffer(offsets.astype(np.int32)), content])
