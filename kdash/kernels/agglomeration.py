"""Agglomeration by the classification likelihood of normal clusters with free covariances."""

import numpy as np

from kdash.kernels import kernel


@kernel(inner=True, fastmath={"reassoc", "contract"})
def _log_determinant(matrix: np.ndarray) -> float:
    """From the lower triangle, which is used up. −∞ if the matrix is singular."""
    total, product = 0.0, 1.0
    for i in range(len(matrix)):
        diagonal = matrix[i, i]
        for j in range(i + 1):
            entry = matrix[i, j]
            for m in range(j):
                entry -= matrix[i, m] * matrix[j, m]
            if j < i:
                matrix[i, j] = entry * matrix[j, j]
            elif entry <= 1e-12 * diagonal:
                return -np.inf
            else:
                matrix[i, i] = 1 / np.sqrt(entry)
                product *= entry
        if not 1e-100 < product < 1e100:
            total, product = total + np.log(product), 1.0
    return total + np.log(product)


@kernel(inner=True, fastmath={"reassoc", "contract"})
def _join(
    sizes: np.ndarray, means: np.ndarray, scatters: np.ndarray, a: int, b: int, out: np.ndarray
) -> None:
    """Write the lower triangle of the scatter matrix of two clusters together."""
    weight = sizes[a] * sizes[b] / (sizes[a] + sizes[b])
    for i in range(len(out)):
        step = weight * (means[a, i] - means[b, i])
        for j in range(i + 1):
            out[i, j] = scatters[a, i, j] + scatters[b, i, j] + step * (means[a, j] - means[b, j])


@kernel(fastmath={"reassoc", "contract"})
def model_based_merges(means: np.ndarray, floor: float) -> np.ndarray:
    """A linkage matrix whose heights are the rises in Σ n ln(|W/n| + (tr W + floor)/n).

    `means` holds the rows, and is used up. Each cluster knows its cheapest partner among the older
    ones. If that is merged away the cost remains as a lower bound, until it is the lowest of all.
    """
    n, p = means.shape
    sizes, traces, terms = np.ones(n), np.zeros(n), np.full(n, np.log(floor))
    scatters, joint = np.zeros((n, p, p)), np.empty((p, p))
    names, seats, live = np.arange(n), np.arange(2 * n), np.arange(n)  # `live`: the oldest first
    partners, costs = np.full(n, -1), np.full(n, -np.inf)
    seats[-1], tree = -1, np.empty((n - 1, 4))
    joint_traces, place = np.empty(n), 0
    for merge in range(n - 1):
        count = n - merge
        while True:
            for i in range(count):
                place = i if i == 0 or costs[live[i]] < costs[live[place]] else place
            a = live[place]
            if seats[partners[a]] >= 0:
                break
            costs[a] = np.inf
            for i in range(place):
                b, square = live[i], 0.0
                for j in range(p):
                    square += (means[a, j] - means[b, j]) ** 2
                size = sizes[a] + sizes[b]
                trace = traces[a] + traces[b] + square * sizes[a] * sizes[b] / size
                log_volume, parts = np.log((trace + floor) / size), terms[a] + terms[b]
                # The determinant only adds to the cost, so most pairs are out without it.
                if size > p and size * log_volume - parts < costs[a]:
                    _join(sizes, means, scatters, a, b, joint)
                    log_determinant = _log_determinant(joint) - p * np.log(size)
                    log_volume = np.logaddexp(log_volume, log_determinant)
                if size * log_volume - parts < costs[a]:
                    partners[a], costs[a], joint_traces[a] = (
                        names[b],
                        size * log_volume - parts,
                        trace,
                    )
        b = seats[partners[a]]
        size = sizes[a] + sizes[b]
        tree[merge, 0], tree[merge, 1] = names[b], names[a]
        tree[merge, 2], tree[merge, 3] = costs[a], size
        _join(sizes, means, scatters, a, b, scatters[a])
        for j in range(p):
            means[a, j] += (means[b, j] - means[a, j]) * sizes[b] / size
        sizes[a], traces[a], terms[a] = size, joint_traces[a], terms[a] + terms[b] + costs[a]
        seats[names[a]], seats[names[b]], seats[n + merge] = -1, -1, a
        names[a], partners[a], costs[a] = n + merge, -1, -np.inf
        kept = 0
        for i in range(count):
            if live[i] != a and live[i] != b:
                live[kept] = live[i]
                kept += 1
        live[kept] = a
    return tree
