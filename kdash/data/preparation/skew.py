"""Takes the skew out of columns, so that a long tail does not decide all distances."""

from dataclasses import dataclass

import numpy as np

_SKEWED = 0.5  # the usual bound of "roughly symmetric"
# Shifts run from a logarithm to nearly a line: from a low quantile of the distances to the origin,
# so that zeros are not torn from the rest, to several times their mean.
_SHIFTS, _LOW, _LINE = 12, 0.05, 8
_INTENSITY_COLUMNS, _INTENSITY_SKEW, _INTENSITY_RANGE = 100, 1.5, 20
_TAIL, _KNOTS, _ROWS_PER_KNOT = 0.01, 50, 4
# That of an answer which 5% give. A rarer one would outweigh many columns, and claim a segment.
_MOST_DEVIATIONS = 4.4


@dataclass(frozen=True, eq=False)
class Power:
    """log(1 + (x − origin) / unit) of some columns, mirrored if the unit is negative.

    Beyond the origin it goes on as a line, so that any new value can be transformed.
    """

    columns: np.ndarray
    origins: np.ndarray
    units: np.ndarray

    def __call__(self, values: np.ndarray) -> np.ndarray:
        x = (values[:, self.columns] - self.origins) / self.units
        values[:, self.columns] = np.sign(self.units) * (np.log1p(x.clip(0)) + x.clip(max=0))
        return values


@dataclass(frozen=True, eq=False)
class Ranks:
    """Maps each of the first columns by a rising broken line, which is flat beyond its knots."""

    knots: list[np.ndarray]
    targets: list[np.ndarray]

    def __call__(self, values: np.ndarray) -> np.ndarray:
        for axis, line in enumerate(zip(self.knots, self.targets, strict=True)):
            column = values[:, axis]
            values[:, axis] = np.where(np.isnan(column), np.nan, np.interp(column, *line))
        return values


def skewness(values: np.ndarray) -> np.ndarray:
    """Of each column, leaving NaN out; 0 for a constant one."""
    known = ~np.isnan(values)
    count = known.sum(axis=0).clip(1)
    x = np.where(known, values, 0.0)
    x = np.where(known, x - x.sum(axis=0) / count, 0.0)
    x /= np.abs(x).max(axis=0).clip(1e-300)
    squares = x * x
    return (squares * x).sum(axis=0) / count / (squares.sum(axis=0) / count).clip(1e-100) ** 1.5


def fit_power(values: np.ndarray) -> Power:
    """For each skewed column, the shifted logarithm that leaves it most symmetric."""
    skew = skewness(values)
    # Rounding alone can give a constant column a skewness.
    varies = np.fmax.reduce(values) > np.fmin.reduce(values)
    columns = np.flatnonzero(varies & (np.abs(skew) > _SKEWED))
    x, side = values[:, columns], np.sign(skew[columns])
    origins = side * np.fmin.reduce(side * x)
    offsets = np.abs(x - origins)
    least = np.array([np.quantile(column[column > 0], _LOW) for column in offsets.T])
    least = np.fmax(least, 1e-100 * np.fmax.reduce(offsets))  # or a ratio could overflow
    units = side * np.geomspace(least, _LINE * np.nanmean(offsets, axis=0), _SHIFTS)
    left = np.abs([skewness(np.log1p((x - origins) / unit)) for unit in units])
    best = units[left.argmin(axis=0), np.arange(len(columns))]
    # No transform changes a column of two values.
    helped = left.min(axis=0) < np.abs(skew[columns]) - 1e-6
    return Power(columns[helped], origins[helped], best[helped])


def fit_ranks(values: np.ndarray) -> Ranks:
    """Z-scores of each column's values blended with their ranks, wholly so from a skewness of 1.

    The blend is gradual, so that a slightly different sample gives nearly the same map. A symmetric
    column keeps its shape and its gaps. The outer percent on each side counts as its edge.
    """
    lines = [_towards_ranks(np.sort(column[~np.isnan(column)])) for column in values.T]
    return Ranks([knots for knots, _ in lines], [targets for _, targets in lines])


def _towards_ranks(ordered: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    shares = np.linspace(_TAIL, 1 - _TAIL, np.clip(len(ordered) // _ROWS_PER_KNOT, 3, _KNOTS))
    knots = np.quantile(ordered, shares) if len(ordered) else np.zeros(1)
    knots = knots[np.diff(knots, prepend=-np.inf) > 1e-300]  # or a slope would overflow
    if len(knots) == 1:
        return knots, np.zeros(1)

    def standardised(targets: np.ndarray) -> np.ndarray:
        mapped = np.interp(ordered, knots, targets)
        return (targets - mapped.mean()) / (mapped.std() or 1.0)

    ranks = (np.searchsorted(ordered, knots) + np.searchsorted(ordered, knots, "right")) / 2
    plain = standardised((knots - knots[0]) / np.ptp(knots))
    weight = min(1.0, abs(skewness(np.interp(ordered, knots, plain)[:, None])[0]))
    blend = standardised(weight * standardised(ranks) + (1 - weight) * plain)
    return knots, blend.clip(-_MOST_DEVIATIONS, _MOST_DEVIATIONS)


def are_intensities(sample: np.ndarray, genes: bool = False) -> bool:
    """Whether many columns are amounts with long tails, as expression levels and counts are."""
    if sample.shape[1] <= _INTENSITY_COLUMNS or not np.fmin.reduce(sample, axis=None) >= 0:
        return False
    wide = np.median(np.fmax.reduce(sample)) > _INTENSITY_RANGE  # or they are logged already
    return bool(wide and (genes or np.median(skewness(sample)) > _INTENSITY_SKEW))
