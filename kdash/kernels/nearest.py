"""Each row's nearest rows, by Euclidean distance."""

from collections.abc import Iterator

import numpy as np

from kdash.kernels.compiling import kernel
from kdash.kernels.descent import assign
from kdash.kernels.lanes import LANES, less_bits, load, lowest_bit
from kdash.kernels.tiles import four_distances, tiled

_PIVOTS = 64
_ROUNDING = 2.0**-22  # four times that of single precision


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
    """Distances to each row's `count` nearest other rows, nearest first, and their positions.

    Single precision, with an allowance for its rounding, rules most pairs out. The rest are
    measured exactly, and the earlier row wins a tie.
    """
    X, (n, p) = np.array(X, np.float64, order="C"), X.shape
    unit = X - np.median(X[:: 1 + n // _PIVOTS], axis=0)
    extent = max(unit.max(), -unit.min()) or 1.0
    unit /= extent
    # Any `count` rows give a first bound. In a sorted table, those next to a row give a good one.
    beside = [_squares(unit - np.roll(unit, step, axis=0)) for step in range(count + 1)]
    reach = np.sqrt(np.max(beside, axis=0))
    # Rounding moves a row by a share of its length, and a sum of squares by a share for each term.
    slack, margin = _ROUNDING * np.sqrt(_squares(unit)) + 1e-18, 1 + _ROUNDING * (p + 8)
    bounds = np.append(margin * (reach + slack) ** 2, np.zeros(-n % LANES)).astype(np.float32)
    rough = tiled(unit, np.float32), np.vstack([unit, np.zeros((3, p))], dtype=np.float32)
    squares, found = np.full((n, count), np.inf), np.zeros((n, count), np.intp)
    _keep_nearest(X, *rough, bounds, extent, slack, margin, squares, found)
    return np.sqrt(squares), found


@kernel(fastmath={"contract"})
def _keep_nearest(
    X: np.ndarray,
    tiles: np.ndarray,
    rows: np.ndarray,
    bounds: np.ndarray,
    extent: float,
    slack: np.ndarray,
    margin: float,
    squares: np.ndarray,
    found: np.ndarray,
) -> None:
    """Row i is measured against those whose rough square is under `bounds[i]`, which tightens."""
    n, last = len(X), squares.shape[1] - 1
    for t in range(len(tiles)):
        for first in range(0, n, 4):
            distances, nearer = four_distances(tiles, t, rows, first), 0
            for step in range(4):
                nearer |= less_bits(distances[step], load(bounds, (t * LANES,))) << step * LANES
            while nearer:
                bit = lowest_bit(nearer)
                nearer ^= 1 << bit
                i, other, place, square = t * LANES + bit % LANES, first + bit // LANES, last, 0.0
                if other == i or other >= n:
                    continue
                for j in range(X.shape[1]):
                    square += (X[i, j] - X[other, j]) * (X[i, j] - X[other, j])
                if square >= squares[i, last]:
                    continue
                while place and squares[i, place - 1] > square:
                    squares[i, place] = squares[i, place - 1]
                    found[i, place] = found[i, place - 1]
                    place -= 1
                squares[i, place], found[i, place] = square, other
                reach = np.sqrt(squares[i, last]) / extent + slack[i]
                bounds[i] = min(bounds[i], margin * reach * reach) if squares[i, last] else 0.0
