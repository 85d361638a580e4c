"""What `kernels/lanes.py` gains over loops that numba vectorises by itself.

The plain loops get every usual help: the same precision, columns stored apart, blocks that stay in
the nearest cache, four columns to a pass, indices without a sign, and reordered sums.
"""

from unittest.mock import patch

import numpy as np
from numba import njit

from benchmarks.speed.measuring import Bench, clusters, seconds, times
from kdash.kernels import descent, linkages, nearest, sums
from kdash.kernels.tiles import aligned_zeros, padded, tiled

Index = np.uintp
_BLOCK, _K, _NEIGHBOURS = 512, 10, 10
plain = njit(fastmath={"reassoc", "contract", "nsz"}, error_model="numpy")


def _columns(X, dtype=np.float64):
    """(p, n), with columns of zeros up to a multiple of four."""
    columns = aligned_zeros((X.shape[1] + -X.shape[1] % 4, len(X)), dtype)
    columns[: X.shape[1]] = X.T
    return columns


@njit(fastmath={"contract"}, error_model="numpy", forceinline=True)
def _squares(columns, at, size, points, c, out):
    """From a block of rows to column c of `points`."""
    for j in range(0, len(columns), 4):
        a, b, d, e = points[j, c], points[j + 1, c], points[j + 2, c], points[j + 3, c]
        for i in range(size):
            w, x = columns[j, at + i] - a, columns[j + 1, at + i] - b
            y, z = columns[j + 2, at + i] - d, columns[j + 3, at + i] - e
            square = w * w + x * x + y * y + z * z
            out[i] = out[i] + square if j else square


@plain
def _assign(columns, centres, labels, least):
    squares = np.empty(_BLOCK, columns.dtype)
    least[:] = np.inf
    for start in range(0, len(labels), _BLOCK):
        at, size = Index(start), Index(min(_BLOCK, len(labels) - start))
        for c in range(centres.shape[1]):
            _squares(columns, at, size, centres, c, squares)
            for i in range(size):
                square, before, label = squares[i], least[at + i], labels[at + i]
                labels[at + i] = np.float32(c) if square < before else label
                least[at + i] = square if square < before else before


@plain
def _recentre(rows, weights, centres, labels, sizes):
    offsets, within = np.zeros(centres.shape, rows.dtype), 0.0
    sizes[:] = 0
    for i in range(len(rows)):
        c, weight, square = Index(labels[i]), weights[i], np.float32(0)
        sizes[c] += weight
        for j in range(rows.shape[1]):
            offset = rows[i, j] - centres[c, j]
            offsets[c, j] += offset * weight
            square += offset * offset
        within += square * weight
    for c in range(len(sizes)):
        for j in range(rows.shape[1]):
            centres[c, j] += offsets[c, j] / max(sizes[c], 1.0)
    return within


@plain
def _keep_nearest(X, columns, bounds, extent, slack, margin, kept, found):
    n, last, rough = len(X), kept.shape[1] - 1, np.empty(_BLOCK, np.float32)
    for start in range(0, n, _BLOCK):
        at, size = Index(start), Index(min(_BLOCK, n - start))
        for row in range(n):
            _squares(columns, at, size, columns, row, rough)
            bound, nearer = bounds[row], 0
            for i in range(size):
                nearer += rough[i] < bound
            for i in range(size if nearer else Index(0)):
                if rough[i] < bounds[row] and at + i != row:
                    square, place = 0.0, last
                    for j in range(X.shape[1]):
                        square += (X[row, j] - X[at + i, j]) ** 2
                    if square >= kept[row, last]:
                        continue
                    while place and kept[row, place - 1] > square:
                        kept[row, place] = kept[row, place - 1]
                        found[row, place] = found[row, place - 1]
                        place -= 1
                    kept[row, place], found[row, place] = square, at + i
                    reach = np.sqrt(kept[row, last]) / extent + slack[row]
                    bounds[row] = min(bounds[row], margin * reach * reach)


@plain
def _add_distance_sums(columns, cells, totals):
    n, squares = len(cells), np.empty(_BLOCK)
    for start in range(0, n, _BLOCK):
        at, size = Index(start), Index(min(_BLOCK, n - start))
        for row in range(n):
            _squares(columns, at, size, columns, row, squares)
            cell = cells[row]
            for i in range(size):
                totals[cell, at + i] += np.sqrt(squares[i])


@plain
def _cheapest(columns, sizes, tip):
    costs, best, least, own = np.empty(_BLOCK), -1, np.inf, sizes[tip]
    for start in range(0, len(sizes), _BLOCK):
        at, size, cheaper = Index(start), Index(min(_BLOCK, len(sizes) - start)), 0
        _squares(columns, at, size, columns, tip, costs)
        for i in range(size):
            costs[i] *= sizes[at + i] * own / (sizes[at + i] + own)
            cheaper += costs[i] < least
        for i in range(size if cheaper else Index(0)):
            if costs[i] < least and at + i != tip:
                best, least = np.intp(at + i), costs[i]
    return best, least


@plain
def _plain_scans(columns, sizes):
    return np.array([_cheapest(columns, sizes, tip)[0] for tip in range(len(sizes))])


@plain
def _lanes_scans(tiles, sizes):
    n = len(sizes)
    return np.array([linkages._cheapest(tiles, sizes, n, tip, -1, np.inf)[0] for tip in range(n)])


def _nearest_centres(X):
    tiles, columns = tiled(X, np.float32), _columns(X, np.float32)
    centres, turned = padded(X[:_K], np.float32), _columns(X[:_K], np.float32)
    ours, theirs, squares = aligned_zeros((3, len(X)), np.float32)
    yield lambda: [descent.assign(tiles, centres, _K, ours, squares) for _ in range(200)] and ours
    yield lambda: [_assign(columns, turned, theirs, squares) for _ in range(200)] and theirs


def _means(X):
    weights, labels = np.ones(len(X), np.float32), np.arange(len(X), dtype=np.float32) % _K
    points = descent.Points(tiled(X, np.float32), padded(X, np.float32), weights, len(X))
    rows, sizes = X.astype(np.float32), np.empty(_K)
    ours, theirs = padded(X[:_K], np.float32), rows[:_K].copy()
    yield lambda: [descent.recentre(points, ours, labels, sizes)[0] for _ in range(200)][-1]
    yield lambda: [_recentre(rows, weights, theirs, labels, sizes) for _ in range(200)][-1]


def _neighbours(X):
    def keep(X, tiles, rows, *rest):
        _keep_nearest(X, _columns(rows[: len(X)], np.float32), *rest)

    def by_plain_loops():
        with patch.object(nearest, "_keep_nearest", keep):
            return nearest.nearest_others(X, _NEIGHBOURS)[1]

    yield lambda: nearest.nearest_others(X, _NEIGHBOURS)[1]
    yield by_plain_loops


def _distance_sums(X):
    cells, rows = np.arange(len(X)) * _K // len(X), np.vstack([X, X[:3]])

    def by_lanes():
        tiles = tiled(X, np.float64)
        totals = aligned_zeros((len(tiles), _K, tiles.shape[2]), np.float64)
        sums.add_distance_sums(tiles, rows, cells, np.arange(_K).reshape(_K, 1), totals)
        return totals.transpose(1, 0, 2).reshape(_K, -1)

    def by_plain_loops():
        totals = aligned_zeros((_K, len(X)), np.float64)
        _add_distance_sums(_columns(X), cells, totals)
        return totals

    yield by_lanes
    yield by_plain_loops


def _cheapest_mergers(X):
    sizes = np.ones(len(X))
    yield lambda: _lanes_scans(tiled(X, np.float64), sizes)
    yield lambda: _plain_scans(_columns(X), sizes)


def lanes(bench: Bench):
    jobs = {
        "k-means: nearest centres, 200 times": _nearest_centres,
        "k-means: means, 200 times": _means,
        "Nearest neighbours": _neighbours,
        "Silhouettes: sums of distances": _distance_sums,
        "Ward: each row's cheapest merger": _cheapest_mergers,
    }
    for name, job in jobs.items():
        for n, p in ((1_600, 4), (4_800, 8), (4_800, 20), (1_600, 100)):
            pair = list(job(clusters(n, p)[0]))
            np.testing.assert_allclose(*(run() for run in pair), rtol=1e-4)  # and compile
            ours, theirs = (Bench(1).time(run, 5)[0] for run in pair)
            yield {
                "Job": name,
                "Table": f"{n:,} × {p}",
                "Lanes": seconds(ours),
                "Plain numba": seconds(theirs),
                "Ratio": times(theirs / ours),
            }
