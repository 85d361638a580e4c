"""Partitions at the other k: the clusters joined, nearest first, or halved in turn."""

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import squareform

from kdash.algorithms.calibration import CALIBRATION as C
from kdash.algorithms.linkage import cut_tree
from kdash.algorithms.valley.membership import distances_to_clusters
from kdash.core.labels import by_size, cluster_sizes, count_clusters
from kdash.core.records import NOISE
from kdash.core.space import Space
from kdash.kernels.kmeans import kmeans_at, kmeans_sweep
from kdash.kernels.sums import centroids


def coarser_levels(X: np.ndarray, labels: np.ndarray) -> tuple[dict[int, np.ndarray], list[int]]:
    """The clusters joined by average linkage, and the k at which that is natural, best first."""
    k, distances = count_clusters(labels), distances_to_clusters(X, labels)
    gaps = np.array([np.median(distances[labels == c], axis=0) for c in range(k)])
    tree = linkage(squareform((gaps + gaps.T) / 2, checks=False), "average")
    levels = {j: by_size(np.append(cut, NOISE)[labels]) for j, cut in cut_tree(tree, k).items()}
    jumps = {k - 1 - i: tree[i + 1, 2] / max(tree[i, 2], 1e-300) for i in range(k - 2)}
    natural = sorted((j for j in jumps if jumps[j] > C.nested_ratio), key=lambda j: -jumps[j])
    return levels, natural


def finer_levels(X: np.ndarray, labels: np.ndarray, k_max: int, seed: int) -> dict[int, np.ndarray]:
    """The clusters halved in turn, the one that gains most first; k-means, from one cluster."""
    k, rows = count_clusters(labels), np.flatnonzero(labels != NOISE)
    k_max = min(k_max, Space(X[rows]).distinct)
    if k == 1:
        levels = {j: labels.copy() for j in range(2, k_max + 1)}
        for j, cut in kmeans_sweep(X[rows], k_max, seed).items() if levels else ():
            if j > 1:
                levels[j][rows] = cut
        return levels
    levels, halves = {}, [_halved(X, labels == c, seed) for c in range(k)]
    for j in range(k + 1, k_max + 1):
        c = int(np.argmax([gain for gain, _ in halves]))
        labels = levels[j] = labels.copy()
        labels[halves[c][1]] = j - 1
        halves[c] = _halved(X, labels == c, seed)
        halves.append(_halved(X, labels == j - 1, seed))
    return levels


def _halved(X: np.ndarray, inside: np.ndarray, seed: int) -> tuple[float, np.ndarray]:
    """The scatter that halving a cluster removes, and the rows that leave it."""
    rows = np.flatnonzero(inside)
    if not np.ptp(X[rows], axis=0).any():
        return -1.0, rows[:0]
    side = by_size(kmeans_at(X[rows], 2, seed).labels)
    centres = centroids(X[rows] - X[rows].mean(axis=0), side)
    return float(cluster_sizes(side) @ np.sum(centres**2, axis=1)), rows[side == 1]
