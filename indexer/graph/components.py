"""Connected components."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components


def components(size: int, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """A label for each node, counted from 0 in the order in which they first appear."""
    graph = sparse.csr_array((np.ones(len(a), bool), (a, b)), shape=(size, size))
    return connected_components(graph, directed=False)[1].astype(np.int64)
