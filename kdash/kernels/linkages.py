"""Single, centroid, average and complete linkage without a copy of all distances.

Each function gives SciPy's linkage matrix. SciPy holds every distance, and for all but single
linkage a second copy: 800 MB at 10,000 rows.
"""

import numpy as np

from kdash.kernels.allocating import empty, zeros
from kdash.kernels.compiling import kernel
from kdash.kernels.lanes import LANES, filled, less_bits, load, lowest_bit, spread, store
from kdash.kernels.tiles import tiled


def single_tree(X: np.ndarray) -> np.ndarray:
    """From a minimum spanning tree (Gower & Ross, 1969), in memory linear in the rows."""
    return _by_height(*_spanning_order(np.array(X.T, np.float64, order="C")))


def centroid_tree(X: np.ndarray) -> np.ndarray:
    """In memory linear in the rows. Tied merges may be taken in another order than SciPy's."""
    return _merge_means(np.array((X - np.median(X, axis=0)).T, np.float64, order="C"))


def stored_tree(condensed: np.ndarray, n: int, complete: bool) -> np.ndarray:
    """Complete or else average linkage of n rows. Their `condensed` distances are used up."""
    return _by_height(*_mutual_neighbours(np.asarray(condensed, np.float64), n, complete))


def _by_height(pairs: np.ndarray, heights: np.ndarray) -> np.ndarray:
    """The tree of merges found in any order, each given by one row from either side."""
    order = np.argsort(heights, kind="stable")
    named = _name_clusters(pairs[order])
    return np.column_stack([named[:, :2], heights[order], named[:, 2]])


@kernel
def _name_clusters(pairs: np.ndarray) -> np.ndarray:
    """Per merge: the clusters that hold its two rows by then, and their joint size."""
    n = len(pairs) + 1
    above, sizes = np.arange(2 * n - 1), np.ones(2 * n - 1, np.int64)
    named = empty((n - 1, 3), np.int64)
    for merge in range(n - 1):
        a, b = pairs[merge, 0], pairs[merge, 1]
        while above[a] != a or above[b] != b:
            above[a], above[b] = above[above[a]], above[above[b]]
            a, b = above[a], above[b]
        above[a] = above[b] = n + merge
        sizes[n + merge] = sizes[a] + sizes[b]
        named[merge, 0], named[merge, 1], named[merge, 2] = min(a, b), max(a, b), sizes[n + merge]
    return named


@kernel(inner=True)
def _squares_from(columns: np.ndarray, seat: int, live: int, squares: np.ndarray) -> None:
    """Squared distances from the point at `seat` to the first `live` points of (p, n) columns."""
    for i in range(live):
        squares[i] = 0.0
    for j in range(len(columns)):
        column, own = columns[j], columns[j, seat]
        for i in range(live):
            squares[i] += (column[i] - own) * (column[i] - own)


@kernel
def _spanning_order(columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Prim's algorithm: each row taken with the one before it, and its gap to all before it.

    The rows not yet taken stay packed at the front of `columns`, which is used up.
    """
    n = columns.shape[1]
    rows, gaps, squares = np.arange(n), np.full(n, np.inf), empty(n)
    pairs, heights = empty((n - 1, 2), np.int64), empty(n - 1)
    seat = 0
    for step in range(n - 1):
        live = n - 1 - step
        _squares_from(columns, seat, live + 1, squares)
        pairs[step, 0] = rows[seat]
        rows[seat], gaps[seat], squares[seat] = rows[live], gaps[live], squares[live]
        for j in range(len(columns)):
            columns[j, seat] = columns[j, live]
        for i in range(live):
            gaps[i] = min(gaps[i], np.sqrt(squares[i]))
        seat, least = 0, gaps[0]
        for i in range(live):
            if gaps[i] <= least and (gaps[i] < least or rows[i] < rows[seat]):
                seat, least = i, gaps[i]
        pairs[step, 1], heights[step] = rows[seat], least
    return pairs, heights


@kernel(inner=True)
def _lowest(values: np.ndarray, live: int) -> int:
    seat, least = 0, values[0]
    for i in range(live):
        if values[i] < least:
            seat, least = i, values[i]
    return seat


@kernel
def _merge_means(columns: np.ndarray) -> np.ndarray:
    """Keeps each cluster's nearest. The live means stay packed at the front of `columns`.

    When a cluster's nearest is merged away, the gap to it remains as a lower bound, and a new
    nearest is looked for only once that bound is the lowest of all.
    """
    n = columns.shape[1]
    names, sizes, squares = np.arange(n), np.ones(n), empty(n)
    seats, nearest, gaps = np.full(2 * n, -1), np.full(n, 2 * n - 1), np.full(n, np.inf)
    # A pair is found from either end, so at first each row looks only at those before it.
    for i in range(n):
        seats[i] = i
        if i:
            _squares_from(columns, i, i, squares)
            nearest[i] = _lowest(squares, i)
            gaps[i] = squares[nearest[i]]
    tree = empty((n - 1, 4))
    for merge in range(n - 1):
        live, last = n - merge, n - merge - 1
        tip = _lowest(gaps, live)
        while seats[nearest[tip]] < 0:
            _squares_from(columns, tip, live, squares)
            squares[tip] = np.inf
            other = _lowest(squares, live)
            other = other if other != tip else last  # every square overflowed
            nearest[tip], gaps[tip] = names[other], squares[other]
            tip = _lowest(gaps, live)
        other = seats[nearest[tip]]
        kept, gone = min(tip, other), max(tip, other)
        a, b, size = names[kept], names[gone], sizes[kept] + sizes[gone]
        tree[merge, 0], tree[merge, 1] = min(a, b), max(a, b)
        tree[merge, 2], tree[merge, 3] = np.sqrt(gaps[tip]), size
        for j in range(len(columns)):
            columns[j, kept] += (columns[j, gone] - columns[j, kept]) * sizes[gone] / size
            columns[j, gone] = columns[j, last]
        seats[names[last]] = gone
        names[gone], sizes[gone] = names[last], sizes[last]
        nearest[gone], gaps[gone] = nearest[last], gaps[last]
        seats[a], seats[b], seats[n + merge] = -1, -1, kept
        # The new cluster's pairs are all its own to find: a bound of zero has it look next.
        names[kept], sizes[kept], nearest[kept], gaps[kept] = n + merge, size, a, 0.0
    return tree


@kernel
def _mutual_neighbours(
    condensed: np.ndarray, n: int, complete: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The nearest-neighbour chain (Murtagh, 1983). A cluster goes by the last of its rows."""
    rows, sizes, chain = np.arange(n), np.ones(n), empty(n, np.int64)
    start = empty(n, np.int64)  # the distance of rows i < j is at start[i] + j
    for i in range(n):
        start[i] = i * (2 * n - i - 3) // 2 - 1
    pairs, heights, length = empty((n - 1, 2), np.int64), empty(n - 1), 0
    for merge in range(n - 1):
        live = n - merge
        if length == 0:
            chain[0], length = rows[0], 1
        while True:
            tip = chain[length - 1]
            # The one before wins a tie, or the chain could run in a circle.
            first = chain[length - 2] if length > 1 else rows[1 if rows[0] == tip else 0]
            nearest, least = first, condensed[start[min(tip, first)] + max(tip, first)]
            for i in range(live):
                row = rows[i]
                if row != tip:
                    apart = condensed[start[min(tip, row)] + max(tip, row)]
                    if apart < least:
                        nearest, least = row, apart
            if length > 1 and nearest == first:
                break
            chain[length], length = nearest, length + 1
        length -= 2
        gone, kept = min(tip, nearest), max(tip, nearest)
        pairs[merge, 0], pairs[merge, 1], heights[merge] = gone, kept, least
        size, seat = sizes[gone] + sizes[kept], 0
        for i in range(live):
            row = rows[i]
            if row == gone:
                continue
            rows[seat], seat = row, seat + 1
            if row != kept:
                at = start[min(kept, row)] + max(kept, row)
                a, b = condensed[start[min(gone, row)] + max(gone, row)], condensed[at]
                if complete:
                    condensed[at] = max(a, b)
                else:
                    condensed[at] = (sizes[gone] * a + sizes[kept] * b) / size
        sizes[kept] = size
    return pairs, heights


def ward_tree(X: np.ndarray) -> np.ndarray:
    """SciPy's linkage matrix. Tied merges may be taken in another order than SciPy's."""
    tiles = tiled(X - np.median(X, axis=0), np.float64)
    pairs, costs = _merges(tiles, np.ones(len(tiles) * LANES), np.arange(len(X)))
    order = np.argsort(costs, kind="stable")
    # Clusters are named in the order of their merges, which is now that of the heights.
    names = np.append(np.arange(len(X)), len(X) + np.argsort(order))
    children = np.sort(names[pairs[order, :2]], axis=1)
    return np.column_stack([children, np.sqrt(2 * costs[order]), pairs[order, 2]])


@kernel(inner=True)
def _cheapest(
    tiles: np.ndarray, sizes: np.ndarray, live: int, tip: int, best: int, least: float
) -> tuple[int, float]:
    """The cluster whose merger with `tip` raises W least, if that is less than `least`."""
    costs, home, seat = empty(LANES), tip // LANES, tip % LANES
    for t in range((live + LANES - 1) // LANES):
        square = filled(tiles, 0)
        for j in range(tiles.shape[1]):
            apart = load(tiles, (t, j, 0)) - spread(tiles, (home, j, seat))
            square = square + apart * apart
        size = load(sizes, (t * LANES,))
        cost = square * (size * sizes[tip] / (size + sizes[tip]))
        cheaper = less_bits(cost, least)
        store(costs, (0,), cost)
        while cheaper:
            lane = lowest_bit(cheaper)
            cheaper &= cheaper - 1
            other = t * LANES + lane
            if other != tip and other < live and costs[lane] < least:
                best, least = other, costs[lane]
    return best, least


@kernel
def _merges(
    tiles: np.ndarray, sizes: np.ndarray, names: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Per merge: the two clusters and their joint size, and the rise in W. Uses up its arguments.

    The means of the live clusters stay packed at the front, so that the scans get shorter.
    """
    n = len(names)
    pairs, heights = empty((n - 1, 3), np.int64), zeros(2 * n)
    chain, links, length = empty(n, np.int64), empty(n), 0
    for merge in range(n - 1):
        live = n - merge
        if length == 0:
            chain[0], links[0], length = 0, np.inf, 1
        while True:
            tip, before = chain[length - 1], chain[length - 2] if length > 1 else -1
            nearest, cost = _cheapest(tiles, sizes, live, tip, before, links[length - 1])
            # Rounding can make a merged cluster seem nearer to one further up the chain.
            for i in range(length - 2):
                if chain[i] == nearest:
                    nearest, cost = before, links[length - 1]
            if nearest == before:
                break
            chain[length], links[length], length = nearest, cost, length + 1
        length -= 2
        kept, gone, last = min(tip, before), max(tip, before), live - 1
        size = sizes[kept] + sizes[gone]
        pairs[merge, 0], pairs[merge, 1], pairs[merge, 2] = names[kept], names[gone], size
        heights[n + merge] = max(cost, heights[names[kept]], heights[names[gone]])
        for j in range(tiles.shape[1]):
            apart = tiles[gone // LANES, j, gone % LANES] - tiles[kept // LANES, j, kept % LANES]
            tiles[kept // LANES, j, kept % LANES] += apart * sizes[gone] / size
            tiles[gone // LANES, j, gone % LANES] = tiles[last // LANES, j, last % LANES]
        sizes[kept], names[kept] = size, n + merge
        sizes[gone], names[gone] = sizes[last], names[last]
        for i in range(length):
            if chain[i] == last:
                chain[i] = gone
    return pairs, heights[n : 2 * n - 1]
