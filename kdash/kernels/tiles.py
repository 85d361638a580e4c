"""Rows laid out so that one instruction works on sixteen of them."""

import math

import numpy as np

from kdash.kernels.compiling import kernel
from kdash.kernels.lanes import LANES, filled, load, spread

_CACHE_LINE = 64


def aligned_zeros(shape: tuple[int, ...], dtype: type) -> np.ndarray:
    """Zeros that start on a cache line, so that no load of lanes straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.zeros(size + _CACHE_LINE, dtype=np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE
    return memory[start : start + size].view(dtype).reshape(shape)


def padded(X: np.ndarray, dtype: type) -> np.ndarray:
    """X with zeros added, up to whole lanes in both directions."""
    rows = aligned_zeros(tuple(side + -side % LANES for side in X.shape), dtype)
    rows[: len(X), : X.shape[1]] = X
    return rows


def tiled(X: np.ndarray, dtype: type) -> np.ndarray:
    """`tiles[t, j, lane]` is `X[16 * t + lane, j]`, and zero past the last row."""
    (full, rest), p = divmod(len(X), LANES), X.shape[1]
    tiles = aligned_zeros((full + bool(rest), p, LANES), dtype)
    tiles[:full] = X[: full * LANES].reshape(full, LANES, p).transpose(0, 2, 1)
    tiles[full:, :, :rest] = X[full * LANES :].T
    return tiles


@kernel(inner=True, forceinline=True)
def four_distances(tiles: np.ndarray, t: int, points: np.ndarray, first: int) -> tuple:
    """Squared distances from the rows of tile t to each of `points[first : first + 4]`.

    Summed from differences: the shortcut through dot products cancels far from the origin.
    """
    a = b = c = d = filled(tiles, 0)
    for j in range(tiles.shape[1]):
        x = load(tiles, (t, j, 0))
        to_a, to_b = x - spread(points, (first, j)), x - spread(points, (first + 1, j))
        to_c, to_d = x - spread(points, (first + 2, j)), x - spread(points, (first + 3, j))
        a, b, c, d = a + to_a * to_a, b + to_b * to_b, c + to_c * to_c, d + to_d * to_d
    return a, b, c, d


@kernel(inner=True, forceinline=True)
def two_distances(tiles: np.ndarray, t: int, points: np.ndarray, first: int) -> tuple:
    """As `four_distances`, for double precision, where four sums would not fit the registers."""
    a = b = filled(tiles, 0)
    for j in range(tiles.shape[1]):
        x = load(tiles, (t, j, 0))
        to_a, to_b = x - spread(points, (first, j)), x - spread(points, (first + 1, j))
        a, b = a + to_a * to_a, b + to_b * to_b
    return a, b
