"""Clusters of any shape as local means of their rows, and how far from those a row may lie."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from kdash.algorithms.valley.membership import fences_around
from kdash.core.labels import cluster_sizes
from kdash.core.records import NOISE
from kdash.kernels.descent import assign
from kdash.kernels.kmeans import local_means
from kdash.kernels.tiles import tiled

_MOST_POINTS, _MOST_VALUES = 600, 7_000  # budgets: time, and the size of a saved model
_FEW_POINTS = 20  # that a small cluster may have in any case, if the budget allows
_COARSER = 3  # where they only tell what is unlike the rows
_PASSES, _STEP = 40, 0.1
_SLACK = 1e-6


@dataclass(frozen=True, eq=False)
class Prototypes:
    points: list[np.ndarray]  # of each cluster; none for a single row, which its mean would reveal
    fences: np.ndarray  # for each cluster, the distance beyond which a row is unlike its rows

    def distances(self, X: np.ndarray) -> np.ndarray:
        """(n, k): to the nearest point of each cluster."""
        return _distances(X, self.points)

    def beyond(self, distances: np.ndarray) -> np.ndarray:
        return np.all(distances > self.fences, axis=1)

    def unlike(self, X: np.ndarray, likely: np.ndarray) -> np.ndarray:
        """`beyond`, for rows of which most lie within the fence of their `likely` cluster."""
        far = np.zeros(len(X), dtype=bool)
        for cluster, points in enumerate(self.points):
            rows = np.flatnonzero(likely == cluster)
            far[rows] = _distances(X.take(rows, axis=0), [points])[:, 0] > self.fences[cluster]
        far[far] = self.beyond(self.distances(X[far]))
        return far


def _distances(X: np.ndarray, groups: list[np.ndarray]) -> np.ndarray:
    """To the nearest point of each group, by columns, so that it is quick to reduce each row."""
    tiles = tiled(X, np.float64)
    nearest, *_ = squares = np.empty((1 + len(groups), tiles[:, 0].size))
    for points, own in zip(groups, squares[1:], strict=True):
        spare = np.zeros((3, X.shape[1]))  # the kernel reads four points at a time
        assign(tiles, np.ascontiguousarray(np.vstack([points, spare])), len(points), nearest, own)
    return np.sqrt(squares[1:, : len(X)]).T


def fit_prototypes(X: np.ndarray, labels: np.ndarray, deciding: bool) -> Prototypes:
    """If they are `deciding` the cluster, they are moved until they give the rows their labels."""
    sizes, budget = cluster_sizes(labels), min(_MOST_POINTS, _MOST_VALUES // X.shape[1])
    budget //= 1 if deciding else _COARSER
    counts = np.maximum(budget * sizes // sizes.sum(), min(_FEW_POINTS, budget // len(sizes)))
    points = [
        local_means(X[labels == cluster], count) if sizes[cluster] > 1 else X[:0]
        for cluster, count in enumerate(counts)
    ]
    if deciding and sum(len(each) > 0 for each in points) > 1:
        taught = np.append(sizes > 1, False)[labels]
        points = _corrected(points, X[taught], labels[taught])
    limits = fences_around(X, labels)
    usual = np.array([limits[labels == c][0] for c in range(len(sizes))])
    return Prototypes(points, np.where(np.isinf(usual), 0.0, usual))


def fenced(found: Prototypes, X: np.ndarray, labels: np.ndarray) -> Prototypes:
    """With fences that take in all rows of the clusters and, where they can, no outlier."""
    fences, slack = found.fences.copy(), _SLACK * X.std()
    for cluster, column in enumerate(found.distances(X[labels == NOISE]).T):
        if len(points := found.points[cluster]):
            own = _distances(X.compress(labels == cluster, axis=0), [points])
            farthest = own.max() * (1 + _SLACK) + slack
            outliers = column[column > farthest]
            nearest = outliers.min(initial=np.inf) * (1 - _SLACK)
            fences[cluster] = max(farthest, min(fences[cluster], nearest))
    return Prototypes(found.points, fences)


def _corrected(points: list[np.ndarray], X: np.ndarray, labels: np.ndarray) -> list[np.ndarray]:
    """Learning vector quantisation (Kohonen, 1990), in batches.

    A row that is nearer to another cluster's point draws its own nearer and pushes that one away.
    """
    from sklearn.metrics import pairwise_distances_argmin  # a saved model needs no scikit-learn

    owners = np.repeat(np.arange(len(points)), list(map(len, points)))
    moving = np.vstack(points)
    best, fewest = moving, len(X) + 1
    for _ in range(_PASSES):
        nearest = pairwise_distances_argmin(X, moving)
        wrong = np.flatnonzero(owners[nearest] != labels)
        if len(wrong) < fewest:
            best, fewest = moving, len(wrong)
        if not len(wrong):
            break
        rows, rival = X[wrong], nearest[wrong]
        distances = cdist(rows, moving)
        own = np.where(owners == labels[wrong, None], distances, np.inf).argmin(axis=1)
        moves = np.zeros_like(moving)
        np.add.at(moves, own, rows - moving[own])
        np.add.at(moves, rival, moving[rival] - rows)
        counts = np.bincount(np.r_[own, rival], minlength=len(moving)).clip(1)
        moving = moving + _STEP * moves / counts[:, None]
    return [best[owners == cluster] for cluster in range(len(points))]
