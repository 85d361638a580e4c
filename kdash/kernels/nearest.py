"""Each row's nearest rows, by Euclidean distance."""

from collections.abc import Iterator

import numpy as np

from kdash.kernels.allocating import empty
from kdash.kernels.compiling import kernel
from kdash.kernels.descent import assign
from kdash.kernels.lanes import LANES, less_bits, load, lowest_bit, store
from kdash.kernels.tiles import four_distances, tiled

_PIVOTS = 64


def nearest_rows(X: np.ndarray, among: np.ndarray) -> np.ndarray:
    """For each row of X, the position of the nearest in `among`, to single precision.

    Rows are grouped around pivots taken from `among`. By the triangle inequality, the nearest to
    a row lies within twice its group's radius of the pivot, so only those are compared.
    """
    pivots = among[:: 1 + len(among) // _PIVOTS]
    nearest = np.empty(len(X), dtype=np.intp)
    for pivot, rows in groups_of(_nearest(X - pivots[0], pivots - pivots[0])):
        group, others = X[rows] - pivots[pivot], among - pivots[pivot]
        near = np.flatnonzero(_squares(others) <= 4 * _squares(group).max())
        nearest[rows] = near[_nearest(group, others[near])]
    return nearest


def groups_of(labels: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Each label that occurs, with its rows."""
    order = np.argsort(labels)
    found, starts = np.unique(labels[order], return_index=True)
    return zip(found, np.split(order, starts[1:]), strict=True)


def _squares(X: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", X, X)


def _nearest(X: np.ndarray, among: np.ndarray) -> np.ndarray:
    extent = max(X.max(), -X.min()) or 1.0
    tiles, points = tiled(X / extent, np.float32), np.zeros((len(among) + 3, X.shape[1]), "f4")
    points[: len(among)] = np.clip(among / extent, -1e15, 1e15)
    labels, squares = np.empty((2, tiles[:, 0].size), np.float32)
    assign(tiles, points, len(among), labels, squares)
    return labels[: len(X)].astype(np.intp)


def nearest_others(X: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Distances to each row's `count` nearest other rows, nearest first, and their positions."""
    tiles, rows = tiled(X, np.float64), np.zeros((len(X) + 3, X.shape[1]))
    rows[: len(X)] = X
    squares = np.full((len(tiles) * LANES, count), np.inf)
    found = np.zeros(squares.shape, np.intp)
    _keep_nearest(tiles, rows, squares, found)
    return np.sqrt(squares[: len(X)]), found[: len(X)]


@kernel
def _keep_nearest(
    tiles: np.ndarray, rows: np.ndarray, squares: np.ndarray, found: np.ndarray
) -> None:
    n, last = len(rows) - 3, squares.shape[1] - 1
    offered, farthest = empty(LANES), empty(LANES)
    for t in range(len(tiles)):
        store(farthest, (0,), np.inf)
        for first in range(0, n, 4):
            distances = four_distances(tiles, t, rows, first)
            for step in range(4):
                nearer = less_bits(distances[step], load(farthest, (0,)))
                while nearer:
                    store(offered, (0,), distances[step])
                    lane = lowest_bit(nearer)
                    nearer &= nearer - 1
                    i, other, place = t * LANES + lane, first + step, last
                    if other == i or other >= n:
                        continue
                    while place and squares[i, place - 1] > offered[lane]:
                        squares[i, place] = squares[i, place - 1]
                        found[i, place] = found[i, place - 1]
                        place -= 1
                    squares[i, place], found[i, place] = offered[lane], other
                    farthest[lane] = squares[i, last]
