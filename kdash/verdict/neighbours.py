"""Each row's nearest rows, and the pieces that chains of them form."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import minimum_spanning_tree
from sklearn.neighbors import NearestNeighbors

from kdash.core.numbering import by_size
from kdash.kernels.nearest import nearest_others

_NEIGHBOURS = 10


@dataclass(frozen=True, eq=False)
class Neighbours:
    rows: np.ndarray  # (n, 10), nearest first
    distances: np.ndarray

    @property
    def reach(self) -> np.ndarray:
        """How sparse the surroundings of each row are."""
        return self.distances[:, :5].mean(axis=1)


def neighbours_of(X: np.ndarray) -> Neighbours:
    count = min(_NEIGHBOURS, len(X) - 1)
    if X.shape[1] > 3:
        distances, rows = nearest_others(X, count)
    else:
        distances, rows = NearestNeighbors(n_neighbors=count).fit(X).kneighbors()
    return Neighbours(rows, distances)


def chains(near: Neighbours, size: int) -> np.ndarray:
    """Single linkage, crowded rows first, that never joins two pieces of `size` rows or more.

    Such pieces follow a ring or a strip without jumping to the next one.
    """
    n, count = near.rows.shape
    reach = near.reach
    length = near.distances + reach[:, None] + reach[near.rows] + np.finfo(float).tiny
    # Before SciPy 1.17.1 the spanning tree takes 32-bit indices only.
    ends, starts = near.rows.ravel().astype(np.int32), np.arange(n + 1, dtype=np.int32) * count
    graph = csr_array((length.ravel(), ends, starts), (n, n))
    tree = minimum_spanning_tree(graph).tocoo()
    order = np.argsort(tree.data, kind="stable")
    parent, rows = list(range(n)), [1] * n

    def root(row: int) -> int:
        while parent[row] != row:
            parent[row] = row = parent[parent[row]]
        return row

    for first, second in zip(tree.row[order].tolist(), tree.col[order].tolist(), strict=True):
        a, b = root(first), root(second)
        if min(rows[a], rows[b]) < size:
            parent[b] = a
            rows[a] += rows[b]
    return by_size(np.array([root(row) for row in range(n)]))


def far_rows(X: np.ndarray) -> np.ndarray:
    """Rows so far from all others that they would decide the axes and the first splits."""
    near = neighbours_of(X)
    reach = near.distances[:, min(3, len(X) // 10)]
    usual = np.maximum(np.quantile(reach, 0.9), np.median(reach[near.rows], axis=1))
    radius = np.median(np.linalg.norm(X - np.median(X, axis=0), axis=1))
    return (reach > 6 * usual) & (reach > 2 * radius) & (usual > 0)
