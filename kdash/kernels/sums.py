"""Sums over clusters and over pairs of rows, exact to double precision."""

import numpy as np

from kdash.kernels.allocating import zeros
from kdash.kernels.compiling import kernel
from kdash.kernels.lanes import filled, load, root, store
from kdash.kernels.tiles import two_distances


@kernel(fastmath={"reassoc", "contract"})
def means_and_scatter(X: np.ndarray, labels: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """Each cluster's mean, and its rows' squared distances from it. Negative labels are skipped."""
    n, p = X.shape
    means, sizes, scatter = zeros((k, p)), zeros(k), zeros(k)
    for i in range(n):
        c = labels[i]
        if c >= 0:
            sizes[c] += 1
            for j in range(p):
                means[c, j] += X[i, j]
    for c in range(k):
        for j in range(p):
            means[c, j] /= max(sizes[c], 1.0)
    for i in range(n):
        c = labels[i]
        if c >= 0:
            square = 0.0
            for j in range(p):
                square += (X[i, j] - means[c, j]) ** 2
            scatter[c] += square
    return means, scatter


@kernel
def add_distance_sums(
    tiles: np.ndarray, rows: np.ndarray, cells: np.ndarray, clusters: np.ndarray, sums: np.ndarray
) -> None:
    """Add to `sums[t, c]` the distances from the rows of tile t to all `rows` in cluster c.

    `rows` is sorted by `cells`, and has three lines to spare. Cell g lies in each cluster listed
    in `clusters[g]`, so one pass over the distances serves every partition.
    """
    n = len(cells)
    for t in range(len(tiles)):
        running = filled(tiles, 0)
        for first in range(0, n, 2):
            squares = two_distances(tiles, t, rows, first)
            for step in range(2):
                i = first + step
                if i < n:
                    running = running + root(squares[step])
                    if i + 1 == n or cells[i + 1] != cells[i]:
                        for partition in range(clusters.shape[1]):
                            at = (t, clusters[cells[i], partition], 0)
                            store(sums, at, load(sums, at) + running)
                        running = filled(tiles, 0)


@kernel
def pair_counts(labels: np.ndarray, absent: int) -> tuple[np.ndarray, np.ndarray]:
    """For rows j <= i, over the lines of `labels`: times in one cluster, and times both present."""
    n = labels.shape[1]
    together, both = zeros((n, n), np.int16), zeros((n, n), np.int16)
    for i in range(n):
        for line in range(len(labels)):
            own = labels[line, i]
            if own != absent:
                for j in range(i + 1):
                    both[i, j] += labels[line, j] != absent
            if own >= 0:
                for j in range(i + 1):
                    together[i, j] += labels[line, j] == own
    return together, both


@kernel
def share_histogram(parts: np.ndarray, wholes: np.ndarray, bins: int) -> tuple[np.ndarray, float]:
    """Of the defined shares below the diagonal: counts by ceil(share * bins), and their sum."""
    counts, summed = zeros(bins + 1), 0.0
    for i in range(len(parts)):
        for j in range(i):
            if wholes[i, j] > 0:
                counts[(parts[i, j] * bins + wholes[i, j] - 1) // wholes[i, j]] += 1
                summed += parts[i, j] / wholes[i, j]
    return counts, summed


def cluster_moments(X: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each cluster's mean and scatter. Rows with a negative label are left out."""
    # One set of types, so that the kernel is compiled once.
    X, labels = np.ascontiguousarray(X, dtype=float), np.array(labels, dtype=np.int32)
    return means_and_scatter(X, labels, int(labels.max(initial=-1)) + 1)


def centroids(X: np.ndarray, labels: np.ndarray) -> np.ndarray:
    return cluster_moments(X, labels)[0]


def pairs_together(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """For each partition in `first` and each in `second`, the pairs of rows that both join."""
    width = int(second.max()) + 1
    starts = first.astype(np.intp) * width  # of each row's line in a contingency table
    used = starts.max(axis=1) + width
    return _pairs_together(starts, second, used, np.empty(used.max(), np.int32))


@kernel
def _pairs_together(
    starts: np.ndarray, second: np.ndarray, used: np.ndarray, cells: np.ndarray
) -> np.ndarray:
    together = zeros((len(starts), len(second)))
    for i in range(len(starts)):
        for j in range(len(second)):
            count = 0
            for place in range(used[i]):
                cells[place] = 0
            for row in range(starts.shape[1]):
                cell = np.uintp(starts[i, row] + second[j, row])
                count += cells[cell]
                cells[cell] += 1
            together[i, j] = count
    return together
