"""Measures taken of each partition of a sweep, as tasks, with noise left out."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain

import numpy as np
from scipy.spatial.distance import cdist

from kdash.core.labels import by_size, cluster_sizes, count_clusters
from kdash.core.records import NOISE, Curve
from kdash.core.space import Space
from kdash.core.study import Sweep
from kdash.kernels.sums import centroids

BLOCK_ROWS = 1_000
_BLOCK_VALUES = 2**18  # distances that stay in the cache while they are read four times


@dataclass(frozen=True, eq=False)
class Pairs:
    """Dissimilarities by pair of clusters. `sums[r, r]` counts each pair of rows twice."""

    sizes: np.ndarray
    sums: np.ndarray
    longest: float
    longest_within: float
    shortest_between: float
    sum_of_squares: float  # of all dissimilarities, each pair of rows twice

    @property
    def counts(self) -> np.ndarray:
        return np.outer(self.sizes, self.sizes) - np.diag(self.sizes)

    @property
    def mean_within(self) -> float:
        return self.sums.trace() / self.counts.trace()

    @property
    def mean_between(self) -> float:
        return np.triu(self.sums, 1).sum() / np.triu(self.counts, 1).sum()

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
    squares = 0.0
    for r, (start, size) in enumerate(zip(starts, sizes, strict=True)):
        edges = starts[r:] - start
        blocks = min(size, 1 + size * (space.n - start) // _BLOCK_VALUES)
        for block in np.array_split(order[start : start + size], blocks):
            d = space.distances(block, order[start:])
            sums[r, r:] += np.add.reduceat(d.sum(axis=0), edges)
            squares += 2 * np.vdot(d, d) - np.einsum("ij,ij->", d[:, :size], d[:, :size])
            longest[r, r:] = np.maximum(longest[r, r:], np.maximum.reduceat(d.max(axis=0), edges))
            shortest[r, r:] = np.minimum(shortest[r, r:], np.minimum.reduceat(d.min(axis=0), edges))
    return Pairs(
        sizes,
        sums + np.triu(sums, 1).T,
        float(longest.max()),
        float(longest.diagonal().max()),
        float(shortest[np.triu_indices(k, 1)].min(initial=np.inf)),
        float(squares),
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


def _clustered(space: Space, labels: np.ndarray) -> Space:
    rows = np.flatnonzero(labels != NOISE)
    return space if len(rows) == space.n else space.take(rows)


def _without_noise[T](
    measure: Callable[[Space, np.ndarray], T], space: Space, labels: np.ndarray
) -> T:
    with np.errstate(divide="ignore", invalid="ignore"):
        return measure(_clustered(space, labels), by_size(labels[labels != NOISE]))


def _all_without_noise[T](
    measure: Callable[[Space, list[np.ndarray]], list[T]], space: Space, group: list[np.ndarray]
) -> list[T]:
    with np.errstate(divide="ignore", invalid="ignore"):
        return measure(_clustered(space, group[0]), [by_size(g[g != NOISE]) for g in group])


def _measurable(sweep: Sweep, k_from: int, beyond: int) -> list[int]:
    labels = sweep.fit.labels
    ks = [k for k in sorted(labels) if k_from <= k <= sweep.study.k_max + beyond]
    return [k for k in ks if k < np.sum(labels[k] != NOISE)]


def measured[T](
    sweep: Sweep, measure: Callable[[Space, np.ndarray], T], k_from: int = 2, beyond: int = 0
) -> dict[int, T]:
    """`measure(space, labels)` at each k, short of every row standing alone.

    `beyond` is 1 for a rule that looks at k + 1.
    """
    ks = _measurable(sweep, k_from, beyond)
    calls = [(measure, sweep.space, sweep.fit.labels[k]) for k in ks]
    return dict(
        zip(ks, sweep.tasks.map("Measuring partitions", _without_noise, calls), strict=True)
    )


def measured_together[T](
    sweep: Sweep,
    measure: Callable[[Space, list[np.ndarray]], list[T]],
    k_from: int = 2,
    beyond: int = 0,
) -> dict[int, T]:
    """As `measured`, where the dear step depends on the rows alone.

    Partitions that have the same noise, as most do, are measured in one task.
    """
    labels, groups = sweep.fit.labels, defaultdict(list)
    for k in _measurable(sweep, k_from, beyond):
        groups[(labels[k] == NOISE).tobytes()].append(k)
    calls = [(measure, sweep.space, [labels[k] for k in ks]) for ks in groups.values()]
    results = sweep.tasks.map("Measuring partitions", _all_without_noise, calls)
    return dict(sorted(zip(chain(*groups.values()), chain(*results), strict=True)))


def index_curve[T](measures: dict[int, T], index: Callable[[T], float]) -> Curve:
    values = [index(measure) for measure in measures.values()]
    return Curve(np.array(list(measures), dtype=int), np.array(values, dtype=float))
