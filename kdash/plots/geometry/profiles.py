"""What each cluster is like: its size, its scatter, and rows that stand for it."""

from dataclasses import dataclass

import numpy as np

from kdash.core.numbering import count_clusters
from kdash.core.records import NOISE
from kdash.core.study import Tasks
from kdash.engine.result import Result
from kdash.evidence.scatter import centroids, cluster_sizes
from kdash.verdict.membership import confidence_in


@dataclass(frozen=True, eq=False)
class Shares:
    """Per cluster. `explained` and `within` are shares of the total scatter, and sum to 1.

    A cluster explains its size times its squared distance from the centre (Mirkin 2005).
    """

    sizes: np.ndarray  # in the whole table
    unclustered: int
    explained: np.ndarray
    within: np.ndarray


@dataclass(frozen=True, eq=False)
class Examples:
    """Rows of one cluster: those nearest its centre, and those that belong to it least surely."""

    typical: np.ndarray
    borderline: np.ndarray


def row_confidence(result: Result, tasks: Tasks, labels: np.ndarray) -> np.ndarray:
    """How surely each studied row belongs to its cluster in this partition."""
    if np.array_equal(labels, result.verdict.answer.labels):
        return result.verdict.row_confidence
    return tasks.call("Row confidence", confidence_in, result.space, labels)


def shares_of(result: Result, labels: np.ndarray) -> Shares:
    """Over the whole table: a sample holds more than their share of the rare groups."""
    everyone = result.on_table(labels, NOISE)
    usable = everyone[result.dataset.rows].astype(np.int32)
    X, own = result.dataset.space.X[usable != NOISE], usable[usable != NOISE]
    centres = centroids(X, own)
    explained = cluster_sizes(own) * np.sum((centres - X.mean(axis=0)) ** 2, axis=1)
    within = np.bincount(own, np.sum((X - centres[own]) ** 2, axis=1))
    total = explained.sum() + within.sum() or 1.0
    unclustered = int(np.sum(everyone == NOISE))
    return Shares(cluster_sizes(everyone), unclustered, explained / total, within / total)


def examples_of(
    X: np.ndarray, labels: np.ndarray, confidence: np.ndarray, count: int
) -> list[Examples]:
    """Up to `count` rows of each kind per cluster. No row is of both."""
    found = []
    for cluster in range(count_clusters(labels)):
        rows = np.flatnonzero(labels == cluster)
        offsets = np.sum((X[rows] - X[rows].mean(axis=0)) ** 2, axis=1)
        inward = rows[np.argsort(offsets, kind="stable")]
        typical, rest = np.split(inward, [min(count, (len(rows) + 1) // 2)])
        rest = rest[::-1]  # among equally sure rows, the outermost
        found.append(Examples(typical, rest[np.argsort(confidence[rest], kind="stable")[:count]]))
    return found
