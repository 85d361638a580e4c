"""Labels numbered from 0: counting them, matching them, and how far two partitions agree.

Clusters keep their numbers and colours as k moves. Noise in either partition is not compared.
"""

import math
from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

from kdash.core.records import NOISE

Counts = float | np.ndarray
Partitions = dict[int, np.ndarray]  # labels by k


def count_clusters(labels: np.ndarray) -> int:
    """The k of labels numbered from 0."""
    return int(labels.max(initial=NOISE)) + 1


def cluster_sizes(labels: np.ndarray) -> np.ndarray:
    return np.bincount(labels[labels != NOISE])


def one_cluster(n: int) -> np.ndarray:
    return np.zeros(n, dtype=np.int32)


def present(labels: np.ndarray) -> np.ndarray:
    """The clusters in order, and then NOISE if there is any."""
    clusters = np.arange(count_clusters(labels))
    return np.append(clusters, NOISE) if np.any(labels == NOISE) else clusters


def contingency(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Rows shared by each pair of clusters; rows that are noise in either are left out."""
    rows, columns = count_clusters(first), count_clusters(second)
    both = (first != NOISE) & (second != NOISE)
    cells = first[both].astype(np.int64) * columns + second[both]
    return np.bincount(cells, minlength=rows * columns).reshape(rows, columns)


def by_size(labels: np.ndarray) -> np.ndarray:
    """Number clusters from 0, largest first, then by first row. Negative labels become NOISE."""
    clustered = labels >= 0
    codes = pd.factorize(labels[clustered])[0]  # by first row, and without sorting
    numbered = np.full(len(labels), NOISE, dtype=np.int32)
    numbered[clustered] = np.argsort(np.argsort(-np.bincount(codes), kind="stable"))[codes]
    return numbered


def matched(labels: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """Number clusters 0..k-1 so that as many rows as possible keep their number in `reference`."""
    labels = by_size(labels)
    k = count_clusters(labels)
    shared = contingency(labels, reference)[:, :k]
    overlap = np.zeros((k, k))
    overlap[:, : shared.shape[1]] = shared
    numbers = linear_sum_assignment(overlap, maximize=True)[1]
    return np.append(numbers, NOISE).astype(np.int32)[labels]


def chained(
    partitions: dict[int, np.ndarray], guide: dict[int, np.ndarray] | None = None
) -> dict[int, np.ndarray]:
    """Number each partition after the guide's at the same k, or else after the one before it."""
    numbered: dict[int, np.ndarray] = {}
    previous = None
    for k in sorted(partitions):
        reference = (guide or {}).get(k, previous)
        labels = partitions[k]
        previous = numbered[k] = (
            by_size(labels) if reference is None else matched(labels, reference)
        )
    return numbered


def _pair_counts(first: np.ndarray, second: np.ndarray) -> tuple[int, int, int, int]:
    """Pairs together in both, in the first, in the second, and all pairs.

    Python integers, because their products overflow int64 near 80,000 rows.
    """
    table = contingency(first, second)

    def pairs(sizes: np.ndarray) -> int:
        return int(np.sum(sizes * (sizes - 1) // 2))

    return pairs(table), pairs(table.sum(axis=1)), pairs(table.sum(axis=0)), pairs(table.sum())


def rand(first: np.ndarray, second: np.ndarray) -> float:
    both, p, q, total = _pair_counts(first, second)
    return (total - p - q + 2 * both) / total if total else 1.0


def adjusted_rand(first: np.ndarray, second: np.ndarray) -> float:
    return float(adjusted(*map(float, _pair_counts(first, second))))


def adjusted(both: Counts, p: Counts, q: Counts, total: float) -> np.ndarray:
    """The adjusted Rand index from counts of pairs, for one pair of partitions or for many."""
    room = p * (total - q) + q * (total - p)
    return np.where(room, 2 * (both * total - p * q) / np.where(room, room, 1), 1.0)


def jaccard(first: np.ndarray, second: np.ndarray) -> float:
    both, p, q, _ = _pair_counts(first, second)
    return both / (p + q - both) if p + q else 1.0


def fowlkes_mallows(first: np.ndarray, second: np.ndarray) -> float:
    both, p, q, _ = _pair_counts(first, second)
    return both / math.sqrt(p * q) if p * q else float(p == q)


def error_rate(first: np.ndarray, second: np.ndarray) -> float:
    """The share of rows off the best one-to-one matching of clusters to classes."""
    table = contingency(first, second)
    agreeing = table[linear_sum_assignment(table, maximize=True)].sum()
    return float(1 - agreeing / table.sum()) if table.any() else 0.0


MEASURES: dict[str, Callable[[np.ndarray, np.ndarray], float]] = {
    measure.__name__: measure
    for measure in (rand, adjusted_rand, jaccard, fowlkes_mallows, error_rate)
}
