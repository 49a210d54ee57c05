"""Connected components."""

import numpy as np


def components(size: int, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """A label for each node, counted from 0 in the order in which they first appear."""
    # Here, so that commands which only read the index never load it.
    from scipy import sparse
    from scipy.sparse.csgraph import connected_components

    graph = sparse.csr_array((np.ones(len(a), bool), (a, b)), shape=(size, size))
    return connected_components(graph, directed=False)[1].astype(np.int64)
