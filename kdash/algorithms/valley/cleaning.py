"""Copied rows, rounded values and far rows would pass for peaks and valleys."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from kdash.algorithms.calibration import CALIBRATION as C
from kdash.algorithms.valley.pieces import Neighbours, neighbours_of
from kdash.algorithms.valley.representations import components
from kdash.core.keys import generator
from kdash.core.labels import count_clusters
from kdash.core.records import INLINE, NOISE, Tasks
from kdash.core.space import row_codes
from kdash.kernels.sums import centroids


@dataclass(frozen=True, eq=False)
class Cleaned:
    X: np.ndarray
    spread: np.ndarray  # the same rows, with rounding and piles undone
    place: np.ndarray  # of each given row in X: a copy has its original's, and a far row NOISE
    copies: int


def clean(X: np.ndarray, seed: int, tasks: Tasks = INLINE) -> Cleaned:
    """The rows without copies and far rows, in an order that depends on the seed alone.

    Where no row is far, the searches find their components and neighbours among these tasks.
    """
    every = tasks.call("Ties and outliers", _shuffled_and_spread, X, seed)
    scores = tasks.call("Components", components, every.spread)[0]
    near = ~far_rows(scores, tasks.call("Neighbours", neighbours_of, scores))
    if near.all():
        return every
    place = np.where(near, np.cumsum(near) - 1, NOISE)[every.place]
    return Cleaned(every.X[near], every.spread[near], place, every.copies)


def _shuffled_and_spread(X: np.ndarray, seed: int) -> Cleaned:
    rows, place = _without_copies(X)
    order = generator(seed, "order").permutation(len(rows))
    X = X[rows[order]]
    return Cleaned(X, spread_ties(X, seed), np.argsort(order)[place], len(place) - len(rows))


def are_stacks(X: np.ndarray) -> bool:
    """Whether the table is a few points, each much repeated, and not just a coarse scale."""
    if len(np.unique(X[:, 0])) > C.most_stacks:  # the usual case, and many times quicker
        return False
    counts = np.bincount(row_codes(X))
    if len(counts) > C.most_stacks or counts.min() < C.stack_rows:
        return False
    gaps = [gap for column in X.T if len(gap := np.diff(np.unique(column)))]
    even = all(round(gap.max() / gap.min()) == 1 for gap in gaps)
    cells = math.prod(len(gap) + 1 for gap in gaps)
    corners = len(gaps) <= 2 and cells == 2 ** len(gaps)
    return not even or 2 * len(counts) <= cells or corners


def _without_copies(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows that count, in sorted order, and the place of each given row among them.

    In a coarse table rows agree by chance, so there only copies of the whole table are undone.
    """
    if len(np.unique(X[:, 0])) == len(X):  # the first column alone sorts the rows
        first = np.argsort(X[:, 0])
        return first, np.argsort(first)
    _, first, code, counts = np.unique(
        X, axis=0, return_index=True, return_inverse=True, return_counts=True
    )
    kept = counts // np.gcd.reduce(counts)
    if kept.max() > 1 and chance_twins(X[first]) < C.chance_twins:
        kept[:] = 1
    turn = np.empty(len(X), dtype=np.intp)  # of a row among those equal to it
    turn[np.argsort(code, kind="stable")] = np.arange(len(X)) - np.repeat(_starts(counts), counts)
    return np.repeat(first, kept), _starts(kept)[code] + turn % kept[code]


def _starts(counts: np.ndarray) -> np.ndarray:
    return np.cumsum(counts) - counts


def chance_twins(X: np.ndarray) -> float:
    """How many equal rows chance would give a row, judged from these different ones.

    Rows that differ in one column only would have been equal, had that column agreed too.
    """
    codes = np.array([np.unique(column, return_inverse=True)[1] for column in X.T], np.uint64)
    parts = codes * generator(0, "hash").integers(2**63, size=(len(codes), 1), dtype=np.uint64)
    whole, twins = parts.sum(axis=0), []
    for code, part in zip(codes, parts, strict=True):
        agreeing = np.sum((np.bincount(code.astype(np.intp)) / len(X)) ** 2)
        counts = np.unique(whole - part, return_counts=True)[1]
        twins.append(counts @ (counts - 1) / len(X) * agreeing / max(1 - agreeing, 1e-12))
    return float(max(twins))


def spread_ties(X: np.ndarray, seed: int) -> np.ndarray:
    """Scatter each repeated value evenly over its step, and level any pile.

    A pile is blurred over the stretch that as many other rows take up beside it. At a cap or a
    floor it also becomes the tail that was cut off. Among many columns no pile matters.
    """
    spread, draws = X.copy(), generator(seed, "ties")
    for j in np.flatnonzero(np.any(np.diff(np.sort(X, axis=0), axis=0) == 0, axis=0)):
        values, code, counts = np.unique(X[:, j], return_inverse=True, return_counts=True)
        if len(values) == 1:
            continue
        gaps = np.diff(values)
        steps = np.array([np.r_[gaps[0], gaps], np.r_[gaps, gaps[-1]]])
        reach = np.minimum(steps, 2 * steps.min(axis=0)) / 2  # a wider gap is real, and stays open
        noise = draws.random(len(X)) * reach.sum(axis=0)[code] - reach[0, code]
        if X.shape[1] <= C.wide:
            below, above = _beside(-values[::-1], counts[::-1])[::-1], _beside(values, counts)
            inner, tail = np.minimum(below, above), np.zeros(len(values))
            tail[[0, -1]] = -2 * above[0], 2 * below[-1]
            inner[[0, -1]] = above[0], below[-1]
            blur = (inner + (inner > 0) * reach.mean(axis=0))[code] * draws.normal(size=len(X))
            noise += blur + tail[code] * draws.exponential(size=len(X))
        spread[:, j] += noise * (counts > 1)[code]
    return spread


def unshaken(labels: np.ndarray, X: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """Returns a row to its own cluster, if spreading its ties has carried it into another.

    That takes a move beyond its neighbours, most of whom are in a cluster with a nearer centre.
    """
    moved = np.linalg.norm(spread - X, axis=1)
    if count_clusters(labels) < 2 or not moved.any():
        return labels
    near, centres = neighbours_of(X), centroids(X[labels != NOISE], labels[labels != NOISE])
    nearest = cdist(X, centres).argmin(axis=1)
    backed = np.mean(labels[near.rows] == nearest[:, None], axis=1) > 1 / 2
    settled = np.where(backed & (moved > near.core_distance) & (labels != NOISE), nearest, labels)
    return settled.astype(labels.dtype) if set(settled) == set(labels) else labels


def _beside(values: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """For each value, the span of the next higher ones that together have half as many rows."""
    ends = np.cumsum(counts)
    last = np.searchsorted(ends, ends + np.minimum(counts, ends[-1] - ends) / 2)
    return (values[last] - np.r_[values[1:], values[-1]]).clip(0)


def far_rows(X: np.ndarray, near: Neighbours) -> np.ndarray:
    """Rows so far from all others that they would decide the axes and the first splits.

    That is twice as far as an outlier of a cluster.
    """
    away = near.distances[:, min(C.far_neighbour, len(X) // C.neighbours)]
    usual = np.maximum(np.quantile(away, C.outlier_quantile), np.median(away[near.rows], axis=1))
    radius = np.median(np.linalg.norm(X - np.median(X, axis=0), axis=1))
    return (away > 2 * C.outlier_distances * usual) & (away > 2 * radius) & (usual > 0)
