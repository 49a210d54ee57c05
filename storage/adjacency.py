"""The mention graph as scipy matrices. Row and column i stand for `mention_ids[i]`, which must be sorted."""

import numpy as np
import pyarrow as pa
from scipy import sparse

from storage.session import Session, Transaction

_WITHIN = "mention_a IN (FROM nodes) AND mention_b IN (FROM nodes)"


def load_adjacency(session: Session, mention_ids: np.ndarray, table: str = "pairs") -> sparse.csr_array:
    """The upper triangle of scores among these mentions, from a table of pairs."""
    edges = session.table(
        f"SELECT mention_a, mention_b, max(score) AS score FROM _store.{table} WHERE {_WITHIN} GROUP BY ALL",
        nodes=mention_ids,
    )
    rows, columns = (np.searchsorted(mention_ids, edges[end].to_numpy()) for end in ("mention_a", "mention_b"))
    return sparse.csr_array((edges["score"].to_numpy(), (rows, columns)), shape=(len(mention_ids),) * 2)


def save_graph_links(transaction: Transaction, mention_ids: np.ndarray, links: sparse.csr_array) -> int:
    """Replace the graph links among these mentions. Returns how many there now are."""
    transaction.execute(f"DELETE FROM _store.graph_links WHERE {_WITHIN}", nodes=mention_ids)
    add_edges(transaction, "graph_links", mention_ids, links)
    return links.nnz


def add_edges(transaction: Transaction, table: str, mention_ids: np.ndarray, scores: sparse.csr_array) -> None:
    cells = scores.tocoo()
    transaction.insert(table, edge_table(mention_ids[cells.row], mention_ids[cells.col], cells.data))


def edge_table(one_end: np.ndarray, other_end: np.ndarray, scores: np.ndarray) -> pa.Table:
    # Three decimals compress to a third of a float's size.
    return pa.table(
        {
            "mention_a": np.minimum(one_end, other_end),
            "mention_b": np.maximum(one_end, other_end),
            "score": np.round(scores.astype(np.float64), 3),
        }
    )
