"""2-means, applied to its own halves until every row stands alone."""

import numpy as np

from kdash.kernels import kernel

_MAX_STEPS = 100


@kernel(inner=True)
def _second_start(rows: np.ndarray, first: int, chance: float) -> int:
    """A row drawn in proportion to its squared distance from the first; that one if all equal."""
    running, total = np.empty(len(rows)), 0.0
    for i in range(len(rows)):
        for j in range(rows.shape[1]):
            total += (rows[i, j] - rows[first, j]) ** 2
        running[i] = total
    for i in range(len(rows)):
        if running[i] > chance * total:
            return i
    return first


@kernel(inner=True, fastmath={"reassoc"})
def _two_means(rows: np.ndarray, first: int, second: int, side: np.ndarray) -> float:
    """Lloyd's iteration from two rows. Writes each row's side, and returns the fall in W."""
    m, p = rows.shape
    middle, direction = np.empty(p), np.empty(p)
    for j in range(p):
        direction[j] = rows[second, j] - rows[first, j]
        middle[j] = rows[first, j] + direction[j] / 2
    gain = 0.0
    for _ in range(_MAX_STEPS):
        offsets, count = np.zeros((2, p)), 0
        for i in range(m):
            along = 0.0
            for j in range(p):
                along += (rows[i, j] - middle[j]) * direction[j]
            side[i] = 1 if along > 0 else 0
            count += side[i]
            for j in range(p):
                offsets[side[i], j] += rows[i, j] - middle[j]
        if count == 0 or count == m:
            return 0.0
        before, gain = gain, 0.0
        for j in range(p):
            low, high = offsets[0, j] / (m - count), offsets[1, j] / count
            direction[j] = high - low
            middle[j] += (low + high) / 2
            gain += direction[j] ** 2 * count * (m - count) / m
        if gain <= before * (1 + 1e-12):
            break
    return gain


@kernel
def bisect(
    rows: np.ndarray, order: np.ndarray, chances: np.ndarray, parts: np.ndarray, gains: np.ndarray
) -> None:
    """Write the two `parts` of each of the n - 1 splits, and its fall in W. Split 0 is the root.

    A part is a row's number, or n plus the number of the split that divides it. `rows` and their
    numbers in `order` are shuffled in place. `chances` is (n - 1, starts, 2), uniform on [0, 1).
    """
    n = len(rows)
    spans, made = np.zeros((n - 1, 2), np.int64), 1
    spans[0, 1] = n
    side, best = np.zeros(n, np.int64), np.zeros(n, np.int64)
    for split in range(n - 1):
        start, stop = spans[split, 0], spans[split, 1]
        cluster, m = rows[start:stop], stop - start
        for i in range(m):
            best[i] = i % 2  # equal rows have no best split
        for attempt in range(chances.shape[1]):
            first = int(chances[split, attempt, 0] * m)
            second = _second_start(cluster, first, chances[split, attempt, 1])
            gain = _two_means(cluster, first, second, side)
            if gain > gains[split]:
                gains[split], side, best = gain, best, side
        cut = start
        for i in range(start, stop):
            if best[i - start] == 0:
                order[i], order[cut] = order[cut], order[i]
                for j in range(rows.shape[1]):
                    rows[i, j], rows[cut, j] = rows[cut, j], rows[i, j]
                cut += 1
        for half in range(2):
            low, high = (start, cut) if half == 0 else (cut, stop)
            if high - low == 1:
                parts[split, half] = order[low]
            else:
                parts[split, half], spans[made, 0], spans[made, 1] = n + made, low, high
                made += 1
