"""EM for latent classes, within which all columns are independent.

`design` has a column for each pattern of answers, which `counts` rows share. Its terms are an
indicator for each answer of each item, and then for each measured
column three terms: whether it is known, its z-score, and the square. Missing cells are zero.
"""

import numpy as np

from kdash.kernels import kernel
from kdash.kernels.em import normalise


@kernel
def iterate(
    design: np.ndarray,
    item_ends: np.ndarray,
    counts: np.ndarray,
    shares: np.ndarray,
    least_variance: float,
    tolerance: float,
    steps: int,
    log_likelihood: float,
) -> tuple[float, bool]:
    """Run EM from the (k, n) responsibilities, in place, as `em.iterate` does."""
    k, n = shares.shape
    weighted, masses, rows = np.empty((k, n)), np.empty(k), 0.0
    for i in range(n):
        rows += counts[i]
    for _ in range(steps):
        for r in range(k):
            mass = 0.0
            for i in range(n):
                weighted[r, i] = shares[r, i] * counts[i]
                mass += weighted[r, i]
            masses[r] = mass
        sums = np.dot(weighted, design.T) + 1e-100
        terms = np.empty_like(sums)  # of the log-density, which is linear in the design
        for r in range(k):
            start = 0
            for end in item_ends:
                total = sums[r, start:end].sum()
                for j in range(start, end):
                    terms[r, j] = np.log(sums[r, j] / total)
                start = end
            for j in range(start, len(design), 3):
                mean = sums[r, j + 1] / sums[r, j]
                variance = max(sums[r, j + 2] / sums[r, j] - mean * mean, least_variance)
                terms[r, j] = -0.5 * (np.log(2 * np.pi * variance) + mean * mean / variance)
                terms[r, j + 1], terms[r, j + 2] = mean / variance, -0.5 / variance
        joint = np.dot(terms, design)
        for r in range(k):
            level = np.log(masses[r] / rows + 1e-100)
            for i in range(n):
                joint[r, i] += level
                shares[r, i] = joint[r, i]
        normalise(shares)
        before, log_likelihood = log_likelihood, 0.0
        for i in range(n):
            best = 0
            for r in range(1, k):
                best = r if shares[r, i] > shares[best, i] else best
            log_likelihood += counts[i] * (joint[best, i] - np.log(shares[best, i]))
        if log_likelihood - before < tolerance:
            return log_likelihood, True
    return log_likelihood, False
