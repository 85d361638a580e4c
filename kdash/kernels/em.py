"""EM for Gaussian mixtures.

Data is (p, n) and responsibilities are (k, n), so that inner loops run over rows and vectorise.
Covariances are (k, p, p), or (k, 1, p) for the forms that have only variances.
"""

import math

import numpy as np

from kdash.kernels import kernel

FULL, TIED, DIAG, SPHERICAL = range(4)
# The data has unit variance, so a component this thin lies on tied or coplanar rows.
COLLAPSED = 1e-10
_LOG_2PI = float(np.log(2 * np.pi))
_SERIES = np.array([1 / math.factorial(term) for term in range(10)])
_REORDER = {"reassoc", "contract"}  # lets sums vectorise, and keeps NaN meaningful


@kernel(fastmath=_REORDER)
def _invert_root(covariance: np.ndarray, inverse: np.ndarray) -> float:
    """Write the inverse Cholesky factor; return half the log-determinant, or NaN if collapsed."""
    p = len(covariance)
    row = np.empty(p)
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


@kernel(fastmath=_REORDER)
def log_joint(
    data: np.ndarray,
    weights: np.ndarray,
    means: np.ndarray,
    covariances: np.ndarray,
    out: np.ndarray,
) -> bool:
    """Write ln(π_r · N(x_i; μ_r, Σ_r)). False if a component has collapsed."""
    p, n = data.shape
    dense = covariances.shape[1] > 1
    inverse = np.empty((p if dense else 0, p))
    turned, half_log_det = np.empty((p if dense else 0, n)), 0.0
    for r in range(len(weights)):
        level = np.log(weights[r]) - 0.5 * p * _LOG_2PI
        if dense:
            anew = r == 0  # tied ones share the work
            for j in range(p if r else 0):
                for m in range(j + 1):
                    anew |= covariances[r, j, m] != covariances[r - 1, j, m]
            if anew:
                half_log_det = _invert_root(covariances[r], inverse)
                if np.isnan(half_log_det):
                    return False
                np.dot(inverse, data, turned)
            level -= half_log_det
        else:
            for j in range(p):
                if covariances[r, 0, j] < COLLAPSED:
                    return False
                level -= 0.5 * np.log(covariances[r, 0, j])
        joint = out[r]
        for i in range(n):
            joint[i] = level
        for j in range(p):
            if dense:
                column, centre, factor = turned[j], 0.0, 0.5
                for m in range(j + 1):
                    centre += inverse[j, m] * means[r, m]
            else:
                column, centre, factor = data[j], means[r, j], 0.5 / covariances[r, 0, j]
            for i in range(n):
                joint[i] -= factor * (column[i] - centre) * (column[i] - centre)
    return True


@kernel(fastmath=_REORDER)
def normalise(joint: np.ndarray) -> float:
    """Turn log joint densities into responsibilities, in place; return the log-likelihood."""
    k, n = joint.shape
    top, total = np.empty(n), np.empty(n)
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
    weighted = np.empty((p if form == FULL else 0, n))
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
            if form == FULL:
                row, scale = weighted[j], 1.0 / size
                for i in range(n):
                    row[i] = scale * share[i] * (column[i] - mean)
            elif not dense:
                scatter = 0.0
                for i in range(n):
                    scatter += share[i] * (column[i] - mean) * (column[i] - mean)
                covariances[r, 0, j] = scatter / size
        if form == FULL:
            np.dot(weighted, data.T, covariances[r])  # one centred factor is enough
        if form == SPHERICAL:
            variance = 0.0
            for j in range(p):
                variance += covariances[r, 0, j] / p
            for j in range(p):
                covariances[r, 0, j] = variance
    if form == TIED:  # the total scatter, less that between the means
        total = np.empty((p, p))
        np.dot(data, data.T, total)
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
