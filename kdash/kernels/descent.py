"""The inner loops of k-means: choosing centres, and moving rows until W stops falling.

`centres` is padded like `Points.rows`, with three lines to spare after the k that count.
Labels are floats, so as to sit in lanes. `sizes` holds the weight of each of the k clusters.
"""

from typing import NamedTuple

import numpy as np

from kdash.kernels.allocating import empty
from kdash.kernels.compiling import kernel
from kdash.kernels.lanes import (
    LANES,
    filled,
    if_equal,
    if_less,
    less_bits,
    load,
    lowest_bit,
    store,
    total,
)
from kdash.kernels.tiles import four_distances

_MAX_PASSES = 300
# A trial is dropped if this many more passes like its last would not bring it level.
_HOPE = 4


class Points(NamedTuple):
    """The same n rows, tiled and padded. Weights are whole numbers, and 0 for the padding."""

    tiles: np.ndarray
    rows: np.ndarray
    weights: np.ndarray
    n: int


@kernel(inner=True, forceinline=True)
def copy_row(source: np.ndarray, i: int, target: np.ndarray, c: int) -> None:
    for j in range(0, source.shape[1], LANES):
        store(target, (c, j), load(source, (i, j)))


@kernel(inner=True)
def assign(
    tiles: np.ndarray, centres: np.ndarray, k: int, labels: np.ndarray, squares: np.ndarray
) -> None:
    """Write each row's nearest centre, and its squared distance from it."""
    for t in range(len(tiles)):
        least, label = filled(tiles, np.inf), filled(tiles, 0)
        for first in range(0, k, 4):
            distances = four_distances(tiles, t, centres, first)
            for c in range(4):
                if first + c < k:
                    label = if_less(distances[c], least, first + c, label)
                    least = if_less(distances[c], least, distances[c], least)
        store(labels, (t * LANES,), label)
        store(squares, (t * LANES,), least)


@kernel(inner=True)
def add_centres(
    points: Points,
    centres: np.ndarray,
    kept: int,
    chances: np.ndarray,
    labels: np.ndarray,
    squares: np.ndarray,
) -> None:
    """Greedy k-means++ after the first `kept` centres, whose assignment is given and kept current.

    Each line of `chances` adds one centre: the best of four rows drawn by squared distance.
    """
    tiles, rows, weights, n = points
    offers = empty((4, len(rows)), rows.dtype)
    candidates = empty((4, rows.shape[1]), rows.dtype)
    running, left = empty(len(tiles)), empty((4, LANES), rows.dtype)
    for new in range(len(chances)):
        within = 0.0
        for t in range(len(tiles)):
            running[t] = within
            within += total(load(squares, (t * LANES,)) * load(weights, (t * LANES,)))
        for c in range(4):
            reach, t, span = chances[new, c] * within, 0, len(tiles)
            while span > 1:  # bisect
                t += span // 2 * (running[t + span // 2] <= reach)
                span -= span // 2
            drawn, passed = t * LANES, running[t]
            for i in range(t * LANES, min(t * LANES + LANES, n) - 1):
                passed += squares[i] * weights[i]
                drawn += passed <= reach
            copy_row(rows, drawn, candidates, c)
            store(left, (c, 0), 0)
        for t in range(len(tiles)):
            i, distances = t * LANES, four_distances(tiles, t, candidates, 0)
            now, weight = load(squares, (i,)), load(weights, (i,))
            for c in range(4):
                store(offers, (c, i), distances[c])
                nearer = if_less(distances[c], now, distances[c], now)
                store(left, (c, 0), load(left, (c, 0)) + nearer * weight)
        best = 0
        for c in range(4):
            if total(load(left, (c, 0))) < total(load(left, (best, 0))):
                best = c
        copy_row(candidates, best, centres, kept + new)
        for i in range(0, n, LANES):
            offer, now = load(offers, (best, i)), load(squares, (i,))
            store(labels, (i,), if_less(offer, now, kept + new, load(labels, (i,))))
            store(squares, (i,), if_less(offer, now, offer, now))


@kernel(inner=True)
def recentre(points: Points, centres: np.ndarray, labels: np.ndarray, sizes: np.ndarray) -> tuple:
    """Move centres to their clusters' means and weigh them. Returns W before and after."""
    _, rows, weights, n = points
    # Offsets from the old centre are small, so their sums keep their digits.
    offsets = empty(centres.shape, rows.dtype)
    for c in range(len(sizes)):
        sizes[c] = 0
        for j in range(0, rows.shape[1], LANES):
            store(offsets, (c, j), 0)
    within = gained = 0.0
    for i in range(n):
        c, square = int(labels[i]), filled(rows, 0)
        sizes[c] += weights[i]
        for j in range(0, rows.shape[1], LANES):
            offset = load(rows, (i, j)) - load(centres, (c, j))
            store(offsets, (c, j), load(offsets, (c, j)) + offset * weights[i])
            square = square + offset * offset
        within += total(square) * weights[i]
    for c in range(len(sizes)):
        for j in range(0, rows.shape[1], LANES):
            shift = load(offsets, (c, j)) / max(sizes[c], 1.0)
            store(centres, (c, j), load(centres, (c, j)) + shift)
            gained += total(shift * shift) * sizes[c]
    return within, within - gained


@kernel
def descend(
    points: Points,
    centres: np.ndarray,
    labels: np.ndarray,
    sizes: np.ndarray,
    tolerance: float,
    rival: float,
) -> float:
    """Hartigan's method, until a pass gains at most `tolerance` of W or the rival is out of reach.

    A row moves if that lowers W, counting the shift of both means. This escapes many partitions
    at which Lloyd's iteration stops, and never empties a cluster. Returns W.
    """
    tiles, rows, weights, _ = points
    k, width = len(sizes), rows.shape[1]
    before, within = recentre(points, centres, labels, sizes)
    targets = empty(LANES, rows.dtype)
    for _ in range(_MAX_PASSES):
        gained = 0.0
        for t in range(len(tiles)):
            own, weight = load(labels, (t * LANES,)), load(weights, (t * LANES,))
            own_square = own_size = target = filled(rows, 0)
            price = filled(rows, np.inf)
            for first in range(0, k, 4):
                distances = four_distances(tiles, t, centres, first)
                for step in range(4):
                    c, square = first + step, distances[step]
                    if c < k:
                        size = filled(rows, sizes[c])
                        own_square = if_equal(own, c, square, own_square)
                        own_size = if_equal(own, c, size, own_size)
                        cost = if_equal(own, c, np.inf, square * size / (size + weight))
                        target = if_less(cost, price, c, target)
                        price = if_less(cost, price, cost, price)
            movers = less_bits(price * (own_size - weight) * weight, own_square * own_size * weight)
            store(targets, (0,), target)
            while movers:
                lane = lowest_bit(movers)
                movers &= movers - 1
                i = t * LANES + lane
                old, new, w = int(labels[i]), int(targets[lane]), weights[i]
                if sizes[old] <= w:
                    continue
                # Earlier moves in this tile have shifted the means, so measure again.
                leaving, joining = w / (sizes[old] - w), w / (sizes[new] + w)
                saved = spent = filled(rows, 0)
                for j in range(0, width, LANES):
                    out = load(rows, (i, j)) - load(centres, (old, j))
                    into = load(rows, (i, j)) - load(centres, (new, j))
                    saved, spent = saved + out * out, spent + into * into
                gain = total(saved * (leaving * sizes[old]) - spent * (joining * sizes[new]))
                if gain <= 0:
                    continue
                for j in range(0, width, LANES):
                    row = load(rows, (i, j))
                    source, goal = load(centres, (old, j)), load(centres, (new, j))
                    store(centres, (old, j), source - (row - source) * leaving)
                    store(centres, (new, j), goal + (row - goal) * joining)
                gained += gain
                labels[i] = new
                sizes[old] -= w
                sizes[new] += w
        within -= gained
        if gained <= tolerance * abs(within) or within - _HOPE * gained > rival:
            break
    if within < before / 100:  # the subtractions have left too few digits
        within = recentre(points, centres, labels, sizes)[1]
    return within


@kernel(inner=True, forceinline=True)
def _merge_with_nearest(centres: np.ndarray, sizes: np.ndarray, gone: int) -> None:
    """Merge a cluster into the one that raises W least, and close the gap in `centres`."""
    heir, least = gone, np.inf
    for c in range(len(sizes)):
        square = filled(centres, 0)
        for j in range(0, centres.shape[1], LANES):
            apart = load(centres, (c, j)) - load(centres, (gone, j))
            square = square + apart * apart
        cost = total(square) * sizes[c] / (sizes[c] + sizes[gone])
        if c != gone and cost < least:
            heir, least = c, cost
    share = sizes[gone] / max(sizes[gone] + sizes[heir], 1.0)
    for j in range(0, centres.shape[1], LANES):
        mean = load(centres, (heir, j))
        store(centres, (heir, j), mean + (load(centres, (gone, j)) - mean) * share)
    copy_row(centres, len(sizes) - 1, centres, gone)


@kernel
def search(
    points: Points,
    room: np.ndarray,
    k: int,
    kept: int,
    starts: int,
    chances: np.ndarray,
    tolerance: float,
    rival: float,
) -> tuple[np.ndarray, np.ndarray, float]:
    """One descent for each (k + 1, 4) block of chances; the winner's labels, sizes and W.

    The first adds to the `kept` centres in `room[0]`, and the winner's are left in `room[1]`.
    Up to `starts`, the next begin afresh. The rest merge two of the leader's clusters and start
    one elsewhere.
    """
    rows = points.rows
    centres, best, squares = room[0], room[1], empty(len(rows), rows.dtype)
    labels, best_labels = empty(len(rows), rows.dtype), empty(len(rows), rows.dtype)
    sizes, best_sizes, least = empty(k), empty(k), np.inf
    for trial in range(len(chances)):
        chance = chances[trial, k, 0]
        if trial >= starts:
            for c in range(k):
                copy_row(best, c, centres, c)
            _merge_with_nearest(centres, best_sizes, int(chance * k))
            kept = k - 1
        elif trial > 0 or kept == 0:
            copy_row(rows, int(chance * points.n), centres, 0)
            kept = 1
        assign(points.tiles, centres, kept, labels, squares)
        add_centres(points, centres, kept, chances[trial, kept:k], labels, squares)
        within = descend(points, centres, labels, sizes, tolerance, min(least, rival))
        if within < least:
            least, labels, best_labels = within, best_labels, labels
            sizes, best_sizes = best_sizes, sizes
            for c in range(k):
                copy_row(centres, c, best, c)
    return best_labels, best_sizes, least
