"""Null data sets without clusters, and how tightly an algorithm partitions them."""

from dataclasses import replace

import numpy as np

from kdash.core.algorithm import Algorithm
from kdash.core.keys import derive_seed, generator
from kdash.core.labels import cluster_sizes
from kdash.core.pca import principal_scores
from kdash.core.records import NOISE
from kdash.core.space import Space
from kdash.core.study import Sweep
from kdash.errors import NotApplicable
from kdash.evidence.scatter import NEGLIGIBLE, scatters


def box_sides(X: np.ndarray, box: str) -> np.ndarray:
    """The side lengths of the box around X, along its columns or its principal axes."""
    return np.ptp(principal_scores(X)[0] if box == "pca" else X, axis=0)


def reference_space(sides: np.ndarray, n: int, seed: int, replicate: int) -> Space:
    """Uniform rows in the box. Distances ignore its position, so it is not rotated back."""
    return Space(generator(seed, "reference", replicate).random((n, len(sides))) * sides)


def for_references(algorithm: Algorithm) -> Algorithm:
    return replace(algorithm, settings={**algorithm.settings, **(algorithm.on_uniform or {})})


def dispersions(
    space: Space, partitions: dict[int, np.ndarray], k_max: int, power: int
) -> np.ndarray:
    """Rows: the plain and the weighted dispersion. Columns: k = 1..k_max, NaN if not fitted."""
    table = np.full((2, k_max), np.nan)
    ks = [k for k in partitions if k <= k_max]
    for k, spread in zip(ks, scatters(space, [partitions[k] for k in ks], power), strict=True):
        weighted = spread / np.maximum(cluster_sizes(partitions[k]) - 1, 1)
        table[:, k - 1] = spread.sum(), weighted.sum()
    table[table <= NEGLIGIBLE * np.nan_to_num(table).max(axis=1, keepdims=True)] = 0.0
    return table


def _reference_dispersions(
    algorithm: Algorithm, sides: np.ndarray, n: int, k_max: int, power: int, seed: int, b: int
) -> np.ndarray:
    space = reference_space(sides, n, seed, b)
    try:
        fit = algorithm.fit(space, k_max, derive_seed(seed, "reference fit", b))
    except NotApplicable as reason:
        raise NotApplicable(
            f"{algorithm.label} fails on uniform reference data. {reason}"
        ) from None
    complete = {k: labels for k, labels in fit.labels.items() if NOISE not in labels}
    return dispersions(space, complete, k_max, power)


def observed_dispersions(sweep: Sweep, power: int) -> np.ndarray:
    """Shape (2, k). Measured on the coordinates under any metric, as the references are."""
    space = sweep.space if sweep.space.euclidean else Space(sweep.space.X)
    arguments = space, sweep.fit.labels, sweep.k_fitted, power
    return sweep.tasks.call("Dispersion", dispersions, *arguments)


def null_dispersions(sweep: Sweep, box: str, power: int) -> np.ndarray:
    """Shape (references, 2, k)."""
    sides = sweep.tasks.call("Reference box", box_sides, sweep.space.X, box)
    algorithm = for_references(sweep.algorithm)
    shared = algorithm, sides, sweep.space.n, sweep.k_fitted, power, sweep.spec.seed
    replicates = [(*shared, b) for b in range(sweep.study.references)]
    return np.array(sweep.tasks.map("Reference data sets", _reference_dispersions, replicates))
