"""Takes the skew out of columns, so that a long tail does not decide all distances."""

from dataclasses import dataclass

import numpy as np

_SKEWED = 0.5  # the usual bound of "roughly symmetric"
# Shifts run from a logarithm to nearly a line: from a low quantile of the distances to the origin,
# so that zeros are not torn from the rest, to several times their mean.
_SHIFTS, _LOW, _LINE = 12, 0.05, 8
_INTENSITY_COLUMNS, _INTENSITY_SKEW, _INTENSITY_RANGE = 100, 1.5, 20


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
    columns = np.flatnonzero(np.abs(skew) > _SKEWED)
    x, side = values[:, columns], np.sign(skew[columns])
    origins = side * np.fmin.reduce(side * x)
    offsets = np.abs(x - origins)
    least = np.array([np.quantile(column[column > 0], _LOW) for column in offsets.T])
    units = side * np.geomspace(least, _LINE * np.nanmean(offsets, axis=0), _SHIFTS)
    left = np.abs([skewness(np.log1p((x - origins) / unit)) for unit in units])
    best = units[left.argmin(axis=0), np.arange(len(columns))]
    # No transform changes a column of two values.
    helped = left.min(axis=0) < np.abs(skew[columns]) - 1e-6
    return Power(columns[helped], origins[helped], best[helped])


def are_intensities(sample: np.ndarray) -> bool:
    """Whether many columns are amounts with long tails, as expression levels and counts are."""
    if sample.shape[1] <= _INTENSITY_COLUMNS or not np.fmin.reduce(sample, axis=None) >= 0:
        return False
    wide = np.median(np.fmax.reduce(sample)) > _INTENSITY_RANGE  # or they are logged already
    return bool(wide and np.median(skewness(sample)) > _INTENSITY_SKEW)
