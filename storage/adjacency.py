"""The edges of the mention graph. In a matrix, row i stands for `mention_ids[i]`, which must be sorted."""

from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from storage.session import Ids, Session, Transaction

if TYPE_CHECKING:
    from scipy import sparse

# The score of a link that no model made: the same sentence in a copy. A model's stays below it.
CERTAIN = 1.0
_WITHIN = "mention_a IN (FROM nodes) AND mention_b IN (FROM nodes)"


def load_adjacency(session: Session, mention_ids: np.ndarray) -> "sparse.csr_array":
    """The upper triangle of scores among these mentions: links and near misses."""
    from scipy import sparse

    edges = session.table(f"SELECT mention_a, mention_b, score FROM _store.pairs WHERE {_WITHIN}", nodes=mention_ids)
    rows, columns = (np.searchsorted(mention_ids, edges[end].to_numpy()) for end in ("mention_a", "mention_b"))
    return sparse.csr_array((edges["score"].to_numpy(), (rows, columns)), shape=(len(mention_ids),) * 2)


def replace_edges(transaction: Transaction, table: str, loose: Ids, edges: pa.Table) -> None:
    """Make `edges` all that there are among the `loose` mentions."""
    transaction.execute(f"DELETE FROM _store.{table} WHERE {_WITHIN}", nodes=loose)
    add_edges(transaction, table, edges)


def add_edges(transaction: Transaction, table: str, edges: pa.Table) -> None:
    """Each replaces any other of its pair. One whose end has gone meanwhile is left out."""
    if not len(edges):
        return
    transaction.execute(
        f"DELETE FROM _store.{table} t USING edges e WHERE (t.mention_a, t.mention_b) = (e.mention_a, e.mention_b)",
        edges=edges,
    )
    transaction.execute(
        f"""
        INSERT INTO _store.{table} BY NAME FROM edges
        WHERE mention_a IN (SELECT mention_id FROM _store.mentions)
          AND mention_b IN (SELECT mention_id FROM _store.mentions) ORDER BY mention_b, mention_a
        """,
        edges=edges,
    )


def edge_table(one_end: np.ndarray, other_end: np.ndarray, scores: np.ndarray | float, **flags: bool) -> pa.Table:
    """A model's scores are an array. Three decimals compress to a third of a float's size."""
    rounded = np.round(scores.astype(float), 3).clip(0.001, 0.999) if isinstance(scores, np.ndarray) else scores
    columns = {"mention_a": np.minimum(one_end, other_end), "mention_b": np.maximum(one_end, other_end)}
    return pa.table(columns | {name: np.full(len(one_end), v) for name, v in {"score": rounded, **flags}.items()})


def distinct_edges(tables: list[pa.Table], without: Ids = ()) -> pa.Table:
    """The first row of each pair, in order of their later ends, unless it names one of the mentions `without`."""
    edges = pa.concat_tables(tables)
    ends = np.stack([edges["mention_b"].to_numpy(), edges["mention_a"].to_numpy()], axis=1)
    order = np.lexsort(ends.T[::-1])
    ends = ends[order]
    is_first = np.diff(ends, axis=0, prepend=[[-1, -1]]).any(axis=1)
    return edges.take(order[is_first & (ends[:, 0] != ends[:, 1]) & ~np.isin(ends, without).any(axis=1)])
