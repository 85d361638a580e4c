"""A multiscale scan for a dip in the density of positions on a line."""

import math

import numpy as np

from kdash.kernels.allocating import empty, zeros
from kdash.kernels.compiling import kernel


def deepest_valley(
    first: np.ndarray, second: np.ndarray, n: int, bins: int, widths: tuple[int, ...]
) -> tuple[float, float, float, float]:
    """Scan for the window between the two medians that is emptiest beside its two flanks.

    Gives its z, its density as a share of the lower flank's, the share of rows on the wrong side,
    and its position. `widths` are those of the windows compared, in bins.
    """
    return _scan(first, second, n, bins, np.array(widths))


@kernel
def _scan(
    first: np.ndarray, second: np.ndarray, n: int, bins: int, widths: np.ndarray
) -> tuple[float, float, float, float]:
    left, right = _median(first), _median(second)
    if right <= left:
        return 0.0, 1.0, 0.5, left
    step = (right - left) / bins
    # Each flank may reach as far again beyond its median; below[i] rows lie before edge i.
    below = zeros(3 * bins + 1)
    for positions in (first, second):
        for position in positions:
            edge = (position - left) / step + bins + 1
            if 1 <= edge < 3 * bins + 1:
                below[int(edge)] += 1
    for i in range(3 * bins):
        below[i + 1] += below[i]
    before = zeros((len(widths), len(below)))
    after = zeros((len(widths), len(below)))
    for w, width in enumerate(widths):
        for i in range(width, len(below)):
            j = len(below) - 1 - i
            before[w, i] = max(before[w, i - 1], below[i] - below[i - width])
            after[w, j] = max(after[w, j + 1], below[j + width] - below[j])
    best, floor, cut = 0.0, 1.0, (left + right) / 2
    for width in widths:
        for start in range(bins, 2 * bins - width + 1):
            count = below[start + width] - below[start]
            # A window that gets emptier when it is moved inwards is not the deepest.
            if start > bins and below[start + width - 1] - below[start - 1] < count:
                continue
            if start + width < 2 * bins and below[start + width + 1] - below[start + 1] < count:
                continue
            z, peak = _best_flank(before[:, start], count, width, n, widths)
            if z > best:
                other_z, other_peak = _best_flank(after[:, start + width], count, width, n, widths)
                if other_z > best:
                    best, floor = min(z, other_z), count / width / min(peak, other_peak)
                    cut = left + (start + width / 2 - bins) * step
    astray = 0
    for position in first:
        astray += position > cut
    for position in second:
        astray += position < cut
    return best, floor, astray / (len(first) + len(second)), cut


@kernel(inner=True)
def _median(values: np.ndarray) -> float:
    """By selection. numba takes a second to compile `np.median`."""
    n, rank = len(values), len(values) // 2
    room, side = empty((2, n)), 0
    for i in range(n):
        room[0, i] = values[i]
    low, high, below = 0, n - 1, 0.0
    while True:
        pivot, first, last = room[side, (low + high) // 2], low, high
        for i in range(low, high + 1):  # written to both ends, which spares a branch
            value = room[side, np.uintp(i)]
            room[1 - side, np.uintp(first)] = room[1 - side, np.uintp(last)] = value
            first, last = first + (value < pivot), last - (value > pivot)
        side = 1 - side
        if rank < first:
            high = first - 1
        elif rank > last:
            low, below = last + 1, pivot
        else:
            break
    if n % 2 or rank > first:
        return pivot
    for i in range(low, first):
        below = room[side, i] if i == low else max(below, room[side, i])
    return (below + pivot) / 2


@kernel(inner=True)
def _best_flank(
    fullest: np.ndarray, count: float, width: int, n: int, widths: np.ndarray
) -> tuple[float, float]:
    """The largest root deviance of a flank against equal density, and that flank's density."""
    best, peak = 0.0, 0.0
    for w, flank_width in enumerate(widths):
        flank = fullest[w]
        if flank * width > count * flank_width:
            level = (flank + count) / (flank_width + width)
            deviance = flank * math.log(flank / flank_width / level)
            if count:
                deviance += count * math.log(count / width / level)
            # A large table has many places for a small gap (Dümbgen & Spokoiny, 2001).
            places = n / (level * width)
            z = math.sqrt(2 * deviance) - math.sqrt(2 + 2 * math.log(places)) + math.sqrt(2)
            if z > best:
                best, peak = z, flank / flank_width
    return best, peak
