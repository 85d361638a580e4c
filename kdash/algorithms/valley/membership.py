"""Step 8: how near each row lies to each cluster, and so which are outliers or in doubt."""

import numpy as np

from kdash.algorithms.calibration import CALIBRATION as C
from kdash.algorithms.valley.cleaning import spread_ties
from kdash.algorithms.valley.representations import components
from kdash.core.labels import count_clusters
from kdash.core.records import NOISE
from kdash.core.space import Space


def distances_to_clusters(X: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """(n, k): the mean distance from each row to the nearest other rows of each cluster.

    It is measured to a sample of landmarks, so that the time is linear in the rows.
    """
    n, X = len(X), X - X.mean(axis=0)
    share = min(1, (C.landmarks if n <= C.landmark_rows else C.fewer_landmarks) / n)
    order, squares = np.random.default_rng(0).permutation(n), np.einsum("ij,ij->i", X, X)
    distances = np.zeros((n, count_clusters(labels)))
    for c in range(distances.shape[1]):
        members = order[labels[order] == c]
        marks = members[: max(C.cluster_landmarks, round(share * len(members)))]
        count = min(C.core_neighbours + 1, len(marks))
        for rows in _batches(n):
            block = X[rows] @ (-2 * X[marks].T)
            block += squares[marks]
            block.partition(count - 1, axis=1)
            nearest = np.sqrt(np.maximum(np.sort(block[:, :count]) + squares[rows, None], 0))
            distances[rows, c] = nearest[:, : C.core_neighbours].mean(axis=1)
            # A landmark is its own nearest row.
            own = marks[(marks >= rows.start) & (marks < rows.stop)]
            distances[own, c] = nearest[own - rows.start].sum(axis=1) / max(count - 1, 1)
    return distances


def _batches(n: int) -> list[slice]:
    return [slice(start, start + C.batch_rows) for start in range(0, n, C.batch_rows)]


def confidence_in(space: Space, labels: np.ndarray) -> np.ndarray:
    """How surely each row belongs to its cluster, from 0 to 1, for any partition."""
    if count_clusters(labels) < 2 or space.distinct < 2:
        return (labels != NOISE).astype(float)
    return own_share(components(space.X)[0], labels)


def own_share(X: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The share of the density at each row that comes from its own cluster; 0 for an outlier."""
    shares = density_shares(distances_to_clusters(X, labels), X.shape[1])
    return np.where(labels == NOISE, 0.0, shares[np.arange(len(labels)), labels])


def density_shares(distances: np.ndarray, axes: int) -> np.ndarray:
    """From (n, k) distances to the clusters: density falls with distance to the power `axes`."""
    distances = distances + 1e-300
    density = (distances.min(axis=1, keepdims=True) / distances) ** max(2, axes)
    return density / density.sum(axis=1, keepdims=True)


def without_outliers(X: np.ndarray, labels: np.ndarray, slack: float = 1) -> np.ndarray:
    """Set apart rows that are far from their cluster, both for its density and for its size."""
    distances = distances_to_clusters(X, labels)
    own = distances[np.arange(len(labels)), labels]
    return np.where(own > slack * fences(X, labels, distances)[labels], NOISE, labels).astype(
        labels.dtype
    )


def fences(X: np.ndarray, labels: np.ndarray, distances: np.ndarray) -> np.ndarray:
    """For each cluster, how far from its nearest rows an outlier lies."""
    found = np.zeros(distances.shape[1])
    for c in range(len(found)):
        rows = np.flatnonzero(labels == c)
        usual = np.quantile(distances[rows, c], C.outlier_quantile, method="higher")
        radius = np.median(np.linalg.norm(X[rows] - np.median(X[rows], axis=0), axis=1))
        found[c] = C.outlier_distances * usual + (1 + C.outlier_tail / X.shape[1] ** 2) * radius
    return np.where(found > 0, found, np.inf)


def fences_around(X: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """For each row, the fence of its cluster; infinite for an outlier, which has none."""
    X = spread_ties(X, 0)  # or the next step of a coarse scale would be too far
    return np.append(fences(X, labels, distances_to_clusters(X, labels)), np.inf)[labels]


def beyond(
    new: np.ndarray, known: np.ndarray, nearest: np.ndarray, limits: np.ndarray
) -> np.ndarray:
    """Which new rows are farther from their nearest known row than that row's limit."""
    far = np.zeros(len(new), dtype=bool)
    for rows in _batches(len(new)):
        near = nearest[rows]
        far[rows] = np.linalg.norm(new[rows] - known[near], axis=1) > limits[near]
    return far
