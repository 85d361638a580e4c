"""Step 3: ways to cut rows into pieces, none of which should straddle two clusters."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial import KDTree

from kdash.algorithms.calibration import CALIBRATION as C
from kdash.algorithms.leiden import communities, shared_neighbours
from kdash.algorithms.linkage import build_tree, cut_tree
from kdash.algorithms.mixture import mixture
from kdash.core.labels import by_size
from kdash.core.space import Space
from kdash.kernels.kmeans import kmeans_at
from kdash.kernels.nearest import nearest_others


@dataclass(frozen=True, eq=False)
class Neighbours:
    rows: np.ndarray  # (n, neighbours), nearest first
    distances: np.ndarray

    @property
    def core_distance(self) -> np.ndarray:
        """How sparse the surroundings of each row are."""
        return self.distances[:, : C.core_neighbours].mean(axis=1)


def neighbours_of(X: np.ndarray) -> Neighbours:
    count = min(C.neighbours, len(X) - 1)
    if X.shape[1] > C.tree_axes:
        distances, rows = nearest_others(X, count)
    else:
        distances, rows = KDTree(X).query(X, count + 1)
        others = rows != np.arange(len(X))[:, None]
        others[others.all(axis=1), 0] = False  # among many copies, a row may not find itself
        distances, rows = (each[others].reshape(len(X), count) for each in (distances, rows))
    return Neighbours(rows, distances)


def chains(near: Neighbours, size: int) -> np.ndarray:
    """Single linkage, crowded rows first, that never joins two pieces of `size` rows or more.

    Such pieces follow a ring or a strip without jumping to the next one.
    """
    n, count = near.rows.shape
    core = near.core_distance
    length = near.distances + core[:, None] + core[near.rows] + np.finfo(float).tiny
    graph = csr_array((length.ravel(), near.rows.flatten(), np.arange(n + 1) * count), (n, n))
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


def cut(
    X: np.ndarray, near: Neighbours, name: str, ks: tuple[int, ...], seed: int
) -> dict[int, np.ndarray]:
    """The algorithm's partitions into about k pieces, at those k that the rows allow."""
    space, fewest = Space(X), fewest_rows(len(X))
    ks = tuple(k for k in ks if k <= min(space.distinct, max(2, space.n // (fewest + 1))))
    if name == "kmeans":
        return {k: kmeans_at(X, k, seed).labels for k in ks}
    if name == "single":
        return {k: chains(near, max(fewest, space.n // (2 * k))) for k in ks}
    if name == "leiden":
        graph = shared_neighbours(near.rows)
        return {k: communities(graph, (k / C.usual_communities) ** 2, seed) for k in ks}
    if not ks:
        return {}
    if name == "ward":
        labels = cut_tree(build_tree(space, "ward"), max(ks))
    else:
        labels = mixture(space, max(ks), seed, covariance="full").labels
    return {k: labels[k] for k in ks if k in labels}


def fewest_rows(n: int) -> int:
    """The smallest group that is called a cluster."""
    return int(np.clip(round(n ** (1 / 3)), *C.cluster_rows))
