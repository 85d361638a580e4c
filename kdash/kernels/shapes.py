"""Small measurements on groups of rows, which a verdict takes by the ten thousand."""

import numpy as np

from kdash.kernels.allocating import empty, zeros
from kdash.kernels.compiling import kernel


@kernel(fastmath=True)
def discriminant_positions(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """All rows on a ridge regression of their side, each from the fit that leaves it out."""
    n, p = len(first) + len(second), first.shape[1]
    columns, side = empty((p, n)), empty(n)
    for i in range(n):
        row = first[i] if i < len(first) else second[i - len(first)]
        side[i] = -len(second) / n if i < len(first) else len(first) / n
        for j in range(p):
            columns[j, i] = row[j]
    total = between = 0.0
    for j in range(p):
        _centre(columns[j])
        total += _dot(columns[j], columns[j])
        between += _dot(columns[j], side) ** 2 / (len(first) * len(second) / n)
    ridge = max(total - between, 0.0) / n + 1e-9 * total + 1e-300
    # Gram-Schmidt on the columns with the ridge as p further rows leaves the hat matrix's root.
    tails, position, leverage = zeros((p, p)), zeros(n), zeros(n)
    for j in range(p):
        column, tail = columns[j], tails[j]
        tail[j] = np.sqrt(ridge)
        for other in range(j):
            share = _dot(column, columns[other]) + _dot(tail, tails[other])
            _add(column, -share, columns[other])
            _add(tail, -share, tails[other])
        length = np.sqrt(_dot(column, column) + _dot(tail, tail))
        _scale(column, 1 / length)
        _scale(tail, 1 / length)
        _add(position, _dot(column, side), column)
        for i in range(n):
            leverage[i] += column[i] ** 2
    for i in range(n):
        own = min(leverage[i], 1 - 1e-9)
        position[i] = (position[i] - own * side[i]) / (1 - own)
    return position


@kernel(fastmath=True)
def curved_share(columns: np.ndarray) -> float:
    """The share of the scatter about the long axis that a cubic along it explains.

    `columns` has the shape (p, n), and is overwritten.
    """
    p, n = columns.shape
    for j in range(p):
        _centre(columns[j])
    along, powers = _on_long_axis(columns), empty((4, n))
    for degree in range(4):
        for i in range(n):
            powers[degree, i] = powers[degree - 1, i] * along[i] if degree else 1.0
        for lower in range(degree):
            _add(powers[degree], -_dot(powers[degree], powers[lower]), powers[lower])
        _scale(powers[degree], 1 / np.sqrt(_dot(powers[degree], powers[degree]) + 1e-24))
    left = zeros((2, n))  # by a line, and by the cubic
    for j in range(p):
        for degree in range(1, 4):
            _add(columns[j], -_dot(columns[j], powers[degree]), powers[degree])
            for i in range(n * (degree % 2)):
                left[degree // 2, i] += columns[j, i] ** 2
    by_line = by_cubic = 1e-300
    for i in range(n):
        # A far row bends any fit towards itself, so the rows of great leverage do not count.
        if powers[0, i] ** 2 + powers[1, i] ** 2 + powers[2, i] ** 2 + powers[3, i] ** 2 < 0.5:
            by_line += left[0, i]
            by_cubic += left[1, i]
    return 1 - by_cubic / by_line


@kernel(fastmath=True)
def hollow_share(columns: np.ndarray, chords: int, rank: int, ratio: float) -> float:
    """How often the `rank`-th nearest row is `ratio` times as far midway between two rows."""
    chords = min(chords, columns.shape[1] - 1)
    hollow, before = 0, _radius(columns, 0, 0, rank)
    for i in range(chords):
        after = _radius(columns, i + 1, i + 1, rank)
        hollow += _radius(columns, i, i + 1, rank) > ratio * max(before, after)
        before = after
    return hollow / chords


@kernel(inner=True, fastmath=True)
def _radius(columns: np.ndarray, first: int, second: int, rank: int) -> float:
    """From midway between two rows to the row that is `rank`-th nearest, counting from 0."""
    p, n = columns.shape
    squares, nearest = zeros(n), empty(rank + 1)
    for place in range(rank + 1):
        nearest[place] = 1e300
    for j in range(p):
        middle = (columns[j, first] + columns[j, second]) / 2
        for i in range(n):
            squares[i] += (columns[j, i] - middle) ** 2
    for square in squares:
        if square < nearest[rank]:
            place = rank
            while place and nearest[place - 1] > square:
                nearest[place] = nearest[place - 1]
                place -= 1
            nearest[place] = square
    return np.sqrt(nearest[rank])


@kernel(inner=True, fastmath=True)
def _on_long_axis(columns: np.ndarray) -> np.ndarray:
    """Scores of unit length on the first principal component, by power iteration."""
    p, n = columns.shape
    along = zeros(n)
    for j in range(p):
        _add(along, 1 / (j + 1), columns[j])
    for _ in range(12):
        _scale(along, 1 / np.sqrt(_dot(along, along) + 1e-300))
        before, along = along, zeros(n)
        for j in range(p):
            _add(along, _dot(columns[j], before), columns[j])
    _scale(along, 1 / np.sqrt(_dot(along, along) + 1e-300))
    return along


@kernel(inner=True, fastmath=True)
def _dot(first: np.ndarray, second: np.ndarray) -> float:
    total = 0.0
    for i in range(len(first)):
        total += first[i] * second[i]
    return total


@kernel(inner=True, fastmath=True)
def _add(target: np.ndarray, factor: float, values: np.ndarray) -> None:
    for i in range(len(target)):
        target[i] += factor * values[i]


@kernel(inner=True, fastmath=True)
def _scale(values: np.ndarray, factor: float) -> None:
    for i in range(len(values)):
        values[i] *= factor


@kernel(inner=True, fastmath=True)
def _centre(values: np.ndarray) -> None:
    total = 0.0
    for i in range(len(values)):
        total += values[i]
    for i in range(len(values)):
        values[i] -= total / len(values)
