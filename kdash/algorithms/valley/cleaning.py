"""Step 1: copied rows, rounded values and far rows would pass for peaks and valleys."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.stats import hypergeom

from kdash.algorithms.valley.calibration import CALIBRATION as C
from kdash.algorithms.valley.pieces import neighbours_of
from kdash.algorithms.valley.representations import components
from kdash.core.keys import generator
from kdash.core.records import NOISE
from kdash.core.space import row_codes


@dataclass(frozen=True, eq=False)
class Cleaned:
    X: np.ndarray
    place: np.ndarray  # of each given row in X: a copy has its original's, and a far row NOISE


def clean(X: np.ndarray, seed: int) -> Cleaned:
    """The rows without copies and far rows, and with rounding undone."""
    rows, place = np.unique(originals(X), return_inverse=True)
    X = spread_ties(X[rows], seed)
    near = ~far_rows(components(X)[0])
    return Cleaned(X[near], np.where(near, np.cumsum(near) - 1, NOISE)[place])


def are_stacks(X: np.ndarray) -> bool:
    """Whether the table is a few points, each much repeated, and not just a coarse scale."""
    counts = np.bincount(row_codes(X))
    if len(counts) > C.most_stacks or counts.min() < C.stack_rows:
        return False
    gaps = [gap for column in X.T if len(gap := np.diff(np.unique(column)))]
    even = all(gap.max() < C.even_steps * gap.min() for gap in gaps)
    cells = math.prod(len(gap) + 1 for gap in gaps)
    corners = len(counts) <= C.corner_stacks and cells == 2 ** len(gaps)
    return not even or 2 * len(counts) <= cells or corners


def are_unrelated_categories(X: np.ndarray) -> bool:
    """Whether all columns are indicators, and no two occur together more often than by chance."""
    present = X.min(axis=0) < X
    if not np.array_equal(present, X.max(axis=0) == X):
        return False
    counts, together = present.sum(axis=0), present.T.astype(float) @ present
    first, second = np.nonzero(np.triu(together, 1))
    chances = hypergeom.sf(together[first, second] - 1, len(X), counts[first], counts[second])
    return bool(len(chances) and chances.min() * len(chances) > C.association_p)


def originals(X: np.ndarray) -> np.ndarray:
    """For each row, the row that it is a copy of; for most, itself.

    Rows of a coarse table agree by chance, and a much repeated row is a finding: neither is a copy.
    """
    codes, itself = row_codes(X), np.arange(len(X))
    _, first, counts = np.unique(codes, return_index=True, return_counts=True)
    if len(first) in range(C.copied_rows, len(X)) and any(map(_is_continuous, X[first].T)):
        return np.where(counts[codes] > C.much_repeated * np.median(counts), itself, first[codes])
    return itself


def _is_continuous(column: np.ndarray) -> bool:
    gaps = np.diff(np.unique(column))
    if len(gaps) <= C.continuous_distinct * len(column):
        return False
    usual = np.mean(np.sort(gaps)[: -len(gaps) // C.widest_steps_ignored])
    return bool(gaps.min() < C.continuous_step * usual)


def spread_ties(X: np.ndarray, seed: int) -> np.ndarray:
    """Undo rounding: scatter each repeated value evenly over the step it stands for."""
    spread, draws = X.copy(), generator(seed, "ties")
    repeats = np.mean(np.diff(np.sort(X, axis=0), axis=0) == 0, axis=0)
    for j in np.flatnonzero(repeats > C.rounded_share):
        values, code, counts = np.unique(X[:, j], return_inverse=True, return_counts=True)
        # Filled cells lie between the steps, and are not repeated.
        levels = values[counts > 1]
        unrepeated = np.sum(counts == 1)
        if len(levels) < 2 or unrepeated > 2 * len(levels) + C.unrepeated_share * len(X):
            continue
        gaps = np.diff(levels)
        below, above = np.r_[gaps[0], gaps], np.r_[gaps, gaps[-1]]
        widest = C.widest_step * np.minimum(below, above)
        below, above = np.minimum(below, widest), np.minimum(above, widest)
        level = np.minimum(np.searchsorted(levels, values), len(levels) - 1)[code]
        spread[:, j] += (draws.random(len(X)) * (below + above)[level] - below[level]) / 2
    return spread


def far_rows(X: np.ndarray) -> np.ndarray:
    """Rows so far from all others that they would decide the axes and the first splits."""
    near = neighbours_of(X)
    away = near.distances[:, min(C.far_neighbour, len(X) // C.far_rows_per_neighbour)]
    usual = np.maximum(np.quantile(away, C.far_quantile), np.median(away[near.rows], axis=1))
    radius = np.median(np.linalg.norm(X - np.median(X, axis=0), axis=1))
    return (away > C.far_distances * usual) & (away > C.far_radii * radius) & (usual > 0)
