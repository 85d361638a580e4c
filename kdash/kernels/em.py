"""EM for Gaussian mixtures.

Data is (p, n) and responsibilities are (k, n), so that inner loops run over rows and vectorise.
Covariances are (k, p, p), or (k, 1, p) for the forms that have only variances.
The products with matrices take a block of rows at a time, which stays in the nearest cache, and
index it without a sign, since a test for negative indices would stop them vectorising.
"""

import math

import numpy as np

from kdash.kernels.allocating import empty, zeros
from kdash.kernels.compiling import kernel

Index = np.uintp
FULL, TIED, DIAG, SPHERICAL = range(4)
# The data has unit variance, so a component this thin lies on tied or coplanar rows.
COLLAPSED = 1e-10
_LOG_2PI = float(np.log(2 * np.pi))
_BLOCK = 512
_SERIES = np.array([1 / math.factorial(term) for term in range(10)])
_REORDER = {"reassoc", "contract"}  # lets sums vectorise, and keeps NaN meaningful


@kernel(inner=True, fastmath=_REORDER)
def _invert_root(covariance: np.ndarray, inverse: np.ndarray) -> float:
    """Write the inverse Cholesky factor; return half the log-determinant, or NaN if collapsed."""
    p = len(covariance)
    row = empty(p)
    half_log_det = 0.0
    for i in range(p):
        pivot = covariance[i, i]
        for j in range(i):
            entry = 0.0
            for m in range(j + 1):
                entry += inverse[j, m] * covariance[i, m]
            row[j] = entry
            pivot -= entry * entry
        if pivot < COLLAPSED:
            return np.nan
        root = np.sqrt(pivot)
        half_log_det += np.log(root)
        for m in range(p):
            entry = 1.0 if m == i else 0.0
            for j in range(m, i):
                entry -= row[j] * inverse[j, m]
            inverse[i, m] = entry / root
    return half_log_det


@kernel(inner=True, fastmath=_REORDER)
def _turn(lower: np.ndarray, data: np.ndarray, at: Index, size: Index, turned: np.ndarray) -> None:
    """A lower triangular matrix times a block, two of its rows and four of its columns at a time.

    `lower` is padded with zeros for that, and `turned` has a spare row.
    """
    p = len(data)
    for j in range(0, p, 2):
        for i in range(size):
            turned[j, i] = turned[j + 1, i] = 0.0
        for m in range(0, min(j + 2, p), 4):
            m1, m2, m3 = min(m + 1, p - 1), min(m + 2, p - 1), min(m + 3, p - 1)
            a0, a1, a2, a3 = lower[j, m], lower[j, m + 1], lower[j, m + 2], lower[j, m + 3]
            h = j + 1
            b0, b1, b2, b3 = lower[h, m], lower[h, m + 1], lower[h, m + 2], lower[h, m + 3]
            for i in range(size):
                x0, x1 = data[m, at + i], data[m1, at + i]
                x2, x3 = data[m2, at + i], data[m3, at + i]
                turned[j, i] += a0 * x0 + a1 * x1 + a2 * x2 + a3 * x3
                turned[h, i] += b0 * x0 + b1 * x1 + b2 * x2 + b3 * x3


@kernel(fastmath=_REORDER)
def log_joint(
    data: np.ndarray,
    weights: np.ndarray,
    means: np.ndarray,
    covariances: np.ndarray,
    out: np.ndarray,
) -> bool:
    """Write ln(π_r · N(x_i; μ_r, Σ_r)). False if a component has collapsed."""
    (p, n), k = data.shape, len(weights)
    dense = covariances.shape[1] > 1
    height = p + 1 if dense else 0
    inverse, turned = zeros((height, p + 3)), empty((height, _BLOCK))
    levels, centres, factors = empty(k), empty((k, p)), empty((k, p))
    tied = True  # and so the components share the work
    for r in range(1, k if dense else 0):
        for j in range(p):
            for m in range(p):
                tied &= covariances[r, j, m] == covariances[0, j, m]
    for first in range(1 if tied else k):
        last = k if tied else first + 1
        half_log_det = _invert_root(covariances[first], inverse) if dense else 0.0
        if np.isnan(half_log_det):
            return False
        for r in range(first, last):
            levels[r] = np.log(weights[r]) - 0.5 * p * _LOG_2PI - half_log_det
            for j in range(p):
                if dense:
                    centres[r, j], factors[r, j] = 0.0, 0.5
                    for m in range(j + 1):
                        centres[r, j] += inverse[j, m] * means[r, m]
                elif covariances[r, 0, j] < COLLAPSED:
                    return False
                else:
                    centres[r, j], factors[r, j] = means[r, j], 0.5 / covariances[r, 0, j]
                    levels[r] -= 0.5 * np.log(covariances[r, 0, j])
        for start in range(0, n, _BLOCK):
            at, size = Index(start), Index(min(_BLOCK, n - start))
            if dense:
                _turn(inverse, data, at, size, turned)
            source, offset = (turned, Index(0)) if dense else (data, at)
            for r in range(first, last):
                level = levels[r]
                for i in range(size):
                    out[r, at + i] = level
                for j in range(0, p, 2):
                    h = min(j + 1, p - 1)
                    a, b, u, v = (
                        centres[r, j],
                        centres[r, h],
                        factors[r, j],
                        factors[r, h] * (h - j),
                    )
                    for i in range(size):
                        x, y = source[j, offset + i] - a, source[h, offset + i] - b
                        out[r, at + i] -= u * x * x + v * y * y
    return True


@kernel(fastmath=_REORDER)
def normalise(joint: np.ndarray) -> float:
    """Turn log joint densities into responsibilities, in place; return the log-likelihood."""
    k, n = joint.shape
    top, total = empty(n), empty(n)
    for i in range(n):
        top[i], total[i] = joint[0, i], 0.0
    for r in range(1, k):
        row = joint[r]
        for i in range(n):
            top[i] = row[i] if row[i] > top[i] else top[i]
    for r in range(k):
        row = joint[r]
        # exp(x) as a series in x / 256, squared 8 times: good to 1e-12, and it vectorises.
        # The processor overlaps the rows of two short loops better than those of a long one.
        for i in range(n):
            x = (row[i] - top[i]) / 256
            even, odd = _SERIES[8], _SERIES[9]
            for term in range(6, -1, -2):
                even, odd = even * (x * x) + _SERIES[term], odd * (x * x) + _SERIES[term + 1]
            row[i] = even + odd * x if x > -40 / 256 else 0.0
        for i in range(n):
            power = row[i]
            for _ in range(8):
                power *= power
            row[i] = power
            total[i] += power
    log_likelihood = 0.0
    for start in range(0, n, 32):  # each total is from 1 to k, so many can share one logarithm
        product = 1.0
        for i in range(np.uintp(start), np.uintp(min(start + 32, n))):
            product *= total[i]
            log_likelihood += top[i]
            total[i] = 1.0 / total[i]
        log_likelihood += np.log(product)
    for r in range(k):
        row = joint[r]
        for i in range(n):
            row[i] *= total[i]
    return log_likelihood


@kernel
def draw_indicators(shares: np.ndarray, chances: np.ndarray) -> None:
    """Give each row wholly to the component on which its uniform chance falls, in place."""
    k, n = shares.shape
    passed, left = np.zeros(n), np.ones(n)
    for r in range(k):
        row = shares[r]
        for i in range(n):
            passed[i] += row[i]
            row[i] = left[i] if passed[i] >= chances[i] or r == k - 1 else 0.0
            left[i] -= row[i]


@kernel(inner=True, fastmath=_REORDER)
def _covariance(data: np.ndarray, share: np.ndarray, mean: np.ndarray, out: np.ndarray) -> None:
    """Write the weighted covariance, two rows and two columns of its lower half at a time."""
    p, n = data.shape
    sums, weighted = zeros((p + 1, p + 1)), empty((2, _BLOCK))
    for start in range(0, n, _BLOCK):
        at, size = Index(start), Index(min(_BLOCK, n - start))
        for j in range(0, p, 2):
            for side in range(2):  # one centred factor is enough
                column = min(j + side, p - 1)
                centre = mean[column]
                for i in range(size):
                    weighted[side, i] = share[at + i] * (data[column, at + i] - centre)
            for m in range(0, j + 1, 2):
                h, ux, uy, vx, vy = min(m + 1, p - 1), 0.0, 0.0, 0.0, 0.0
                for i in range(size):
                    u, v, x, y = weighted[0, i], weighted[1, i], data[m, at + i], data[h, at + i]
                    ux, uy, vx, vy = ux + u * x, uy + u * y, vx + v * x, vy + v * y
                sums[j, m] += ux
                sums[j, m + 1] += uy
                sums[j + 1, m] += vx
                sums[j + 1, m + 1] += vy
    total = 1e-300
    for i in range(n):
        total += share[i]
    for j in range(p):
        for m in range(j + 1):
            out[j, m] = out[m, j] = sums[j, m] / total


@kernel(fastmath=_REORDER)
def maximise(
    data: np.ndarray,
    shares: np.ndarray,
    form: int,
    weights: np.ndarray,
    means: np.ndarray,
    covariances: np.ndarray,
) -> None:
    """Write the weights, means and covariances that the responsibilities imply."""
    p, n = data.shape
    dense = covariances.shape[1] > 1
    for r in range(len(weights)):
        share = shares[r]
        size = 1e-300
        for i in range(n):
            size += share[i]
        weights[r] = size / n
        for j in range(p):
            column = data[j]
            mean = 0.0
            for i in range(n):
                mean += share[i] * column[i]
            mean /= size
            means[r, j] = mean
            if not dense:
                scatter = 0.0
                for i in range(n):
                    scatter += share[i] * (column[i] - mean) * (column[i] - mean)
                covariances[r, 0, j] = scatter / size
        if form == FULL:
            _covariance(data, share, means[r], covariances[r])
        if form == SPHERICAL:
            variance = 0.0
            for j in range(p):
                variance += covariances[r, 0, j] / p
            for j in range(p):
                covariances[r, 0, j] = variance
    if form == TIED:  # the total scatter, less that between the means
        total = np.dot(data, data.T, empty((p, p)))
        for j in range(p):
            for m in range(p):
                pooled = total[j, m] / n
                for r in range(len(weights)):
                    pooled -= weights[r] * means[r, j] * means[r, m]
                for r in range(len(weights)):
                    covariances[r, j, m] = pooled


@kernel(fastmath=_REORDER)
def iterate(
    data: np.ndarray,
    shares: np.ndarray,
    form: int,
    weights: np.ndarray,
    means: np.ndarray,
    covariances: np.ndarray,
    tolerance: float,
    steps: int,
    log_likelihood: float,
) -> tuple[float, bool]:
    """Run EM from the responsibilities, in place, until a step gains under `tolerance`.

    Takes the log-likelihood so far, which is minus infinity at first. Returns the new one, or NaN
    if a component collapses, and whether EM has ended.
    """
    for _ in range(steps):
        maximise(data, shares, form, weights, means, covariances)
        if not log_joint(data, weights, means, covariances, shares):
            return np.nan, True
        before, log_likelihood = log_likelihood, normalise(shares)
        if log_likelihood - before < tolerance:
            return log_likelihood, True
    return log_likelihood, False
