"""Measures taken of each partition of a sweep, one task a partition, with noise left out."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from kdash.core.labels import by_size, cluster_sizes, count_clusters
from kdash.core.records import NOISE, Curve, T
from kdash.core.space import Space
from kdash.core.study import Sweep
from kdash.kernels.sums import centroids

BLOCK_ROWS = 1_000


@dataclass(frozen=True, eq=False)
class Pairs:
    """Dissimilarities by pair of clusters. `sums[r, r]` counts each pair of rows twice."""

    sizes: np.ndarray
    sums: np.ndarray
    longest: float
    longest_within: float
    shortest_between: float

    @property
    def counts(self) -> np.ndarray:
        return np.outer(self.sizes, self.sizes) - np.diag(self.sizes)

    @property
    def similarities(self) -> np.ndarray:
        """Sums of 1 - d / max d, without the diagonal."""
        return self.counts - self.sums / self.longest


@dataclass(frozen=True, eq=False)
class Spreads:
    """Distances of rows to their centroid, by cluster, and between centroids."""

    sizes: np.ndarray
    mean: np.ndarray
    root_mean_square: np.ndarray
    apart: np.ndarray  # (k, k), NaN on the diagonal
    mean_to_grand_mean: float


def pairs_of(space: Space, labels: np.ndarray) -> Pairs:
    k, sizes = count_clusters(labels), cluster_sizes(labels)
    order = np.argsort(labels, kind="stable")
    starts = np.cumsum(sizes) - sizes
    sums, longest, shortest = np.zeros((k, k)), np.zeros((k, k)), np.full((k, k), np.inf)
    for r, (start, size) in enumerate(zip(starts, sizes, strict=True)):
        edges = starts[r:] - start
        for block in np.array_split(order[start : start + size], 1 + size // BLOCK_ROWS):
            d = space.distances(block, order[start:])
            sums[r, r:] += np.add.reduceat(d.sum(axis=0), edges)
            longest[r, r:] = np.maximum(longest[r, r:], np.maximum.reduceat(d.max(axis=0), edges))
            shortest[r, r:] = np.minimum(shortest[r, r:], np.minimum.reduceat(d.min(axis=0), edges))
    return Pairs(
        sizes,
        sums + np.triu(sums, 1).T,
        float(longest.max()),
        float(longest.diagonal().max()),
        float(shortest[np.triu_indices(k, 1)].min(initial=np.inf)),
    )


def spreads_of(space: Space, labels: np.ndarray) -> Spreads:
    centres, sizes = centroids(space.X, labels), cluster_sizes(labels)
    distance = np.linalg.norm(space.X - centres[labels], axis=1)
    apart = cdist(centres, centres)
    np.fill_diagonal(apart, np.nan)
    return Spreads(
        sizes,
        np.bincount(labels, distance) / sizes,
        np.sqrt(np.bincount(labels, distance**2) / sizes),
        apart,
        float(np.linalg.norm(space.X - space.X.mean(axis=0), axis=1).mean()),
    )


def _without_noise(
    measure: Callable[[Space, np.ndarray], T], space: Space, labels: np.ndarray
) -> T:
    clustered = np.flatnonzero(labels != NOISE)
    kept = space if len(clustered) == space.n else space.take(clustered)
    with np.errstate(divide="ignore", invalid="ignore"):
        return measure(kept, by_size(labels[clustered]))


def measured(
    sweep: Sweep, measure: Callable[[Space, np.ndarray], T], k_from: int = 2
) -> dict[int, T]:
    """`measure(space, labels)` at each k, short of every row standing alone."""
    labels = sweep.fit.labels
    ks = [k for k in sorted(labels) if k_from <= k <= sweep.study.k_max]
    ks = [k for k in ks if k < np.sum(labels[k] != NOISE)]
    calls = [(measure, sweep.space, labels[k]) for k in ks]
    return dict(
        zip(ks, sweep.tasks.map("Measuring partitions", _without_noise, calls), strict=True)
    )


def index_curve(measures: dict[int, T], index: Callable[[T], float]) -> Curve:
    values = [index(measure) for measure in measures.values()]
    return Curve(np.array(list(measures), dtype=int), np.array(values, dtype=float))
