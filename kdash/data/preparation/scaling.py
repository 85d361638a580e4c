"""Brings columns to comparable sizes, and tells when they already are."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from kdash.core.keys import generator
from kdash.core.text import quoted
from kdash.data.readers.values import column_ends, sampled_rows

# One column drowns another if its noise is this many times the other's whole spread.
_DROWNING = 4.5
JUDGED_ROWS = 2_000
_JUDGED_COLUMNS = 100
_TAILS = [0.05, 0.95]
_FAR_OFFSET = 1e5  # in spreads: beyond it, single precision has two digits left
_NEGLIGIBLE = 1e-12  # of a column's range; dividing by less would blow its extremes up
_NOTES = {
    "zscore": "Z-scored each column",
    "range": "Scaled each column to the range 0 to 1",
    "robust": "Scaled each column by its median and interquartile range",
}


@dataclass(frozen=True, eq=False)
class Scaling:
    name: str
    centres: np.ndarray
    spreads: np.ndarray
    notes: tuple[str, ...] = ()

    def __call__(self, values: np.ndarray) -> np.ndarray:
        if self.centres.any():
            values -= self.centres
        if np.any(self.spreads != 1):
            values /= self.spreads
        return values


@dataclass(frozen=True, eq=False)
class Logarithm:
    """The logarithm of positive columns; of the others ±log(1 + |x|), which allows zero."""

    positive: np.ndarray

    def __call__(self, values: np.ndarray) -> np.ndarray:
        for axis, positive in enumerate(self.positive):
            column = values[:, axis]
            if positive:
                values[:, axis] = np.log(np.where(column > 0, column, np.nan))
            else:
                values[:, axis] = np.sign(column) * np.log1p(np.abs(column))
        return values


@dataclass(frozen=True, eq=False)
class SparseScaling:
    """The steps that leave zeros as they are."""

    log: bool = False
    spreads: np.ndarray | None = None  # of the columns
    unit_rows: bool = False

    def __call__(self, values: csr_array) -> csr_array:
        if self.log:
            values.data = np.sign(values.data) * np.log1p(np.abs(values.data))
        if self.spreads is not None:
            values.data /= self.spreads[values.indices]
        if self.unit_rows:
            lengths = np.sqrt(values.power(2).sum(axis=1))
            values.data /= np.repeat(np.where(lengths > 0, lengths, 1), np.diff(values.indptr))
        return values


@dataclass(frozen=True, eq=False)
class UnitRows:
    """Euclidean distance then follows the cosine or, if `centred`, the correlation."""

    centred: bool = False

    def __call__(self, values: np.ndarray) -> np.ndarray:
        values /= np.abs(values).max(axis=1, keepdims=True).clip(1e-300)
        if self.centred:
            values -= values.mean(axis=1, keepdims=True)
        lengths = np.linalg.norm(values, axis=1, keepdims=True)
        return values / np.where(lengths > 1e-12, lengths, np.inf)


def pooled(scaling: Scaling, values: np.ndarray, groups: list[np.ndarray], scale: str) -> Scaling:
    """With one spread for the axes of each group, so that a map keeps its shape."""
    spreads = scaling.spreads.copy()
    for axes in groups if scale != "none" else ():
        own = values[sampled_rows(len(values))][:, axes]
        widths = np.fmax.reduce(own) - np.fmin.reduce(own)
        deviations = _moments(own, _fences(own))[1]
        spread = widths.max() if scale == "range" else np.sqrt(np.sum(deviations**2) / 2)
        spreads[axes] = spread or 1.0
    return replace(scaling, spreads=spreads)


def fit_scaling(values: np.ndarray, scale: str, axes: list[str], directions: bool) -> Scaling:
    """`directions` says that the metric compares rows' directions, which centring would change."""
    if scale == "auto" and not directions:
        sample = values[sampled_rows(len(values), JUDGED_ROWS)]
        why = _drowning(sample, axes)
        if why:
            return _tame_zscore(values, sample, why)
    if scale in ("auto", "none"):
        return _unscaled(values, scale == "auto", directions)
    low, high = column_ends(values)
    centres, spreads = (low, high - low) if scale == "range" else _moments(values)
    if scale == "robust":
        lower, centres, upper = _quantiles(values, [0.25, 0.5, 0.75])
        spreads = np.where(upper - lower > _NEGLIGIBLE * (high - low), upper - lower, spreads)
    return Scaling(scale, centres, np.where(spreads > 0, spreads, 1.0), (f"{_NOTES[scale]}.",))


def _unscaled(values: np.ndarray, automatic: bool, directions: bool) -> Scaling:
    """Leaves all distances in proportion, but keeps them within the kernels' precision."""
    low, high = column_ends(values)
    width, notes = float(np.max(high - low)), []
    centres, unit = np.zeros(len(low)), 1.0
    if automatic and not directions and len(low) > 1:
        notes.append("Left the columns unscaled: their spreads fit a common unit.")
    if width > 0 and not directions:
        centres = np.where(np.abs(low) > _FAR_OFFSET * width, low, 0.0)
        if centres.any():
            notes.append("Moved columns that lie far from zero to start at zero, for precision.")
    if width > 0 and abs(np.log10(width)) > (8 if automatic else 15):
        unit = max(10.0 ** np.floor(np.log10(width)), 1e-300)
        notes.append(f"Counted all columns in units of {unit:g}, for precision.")
    return Scaling("none", centres, np.full(len(low), unit), tuple(notes))


def _quantiles(values: np.ndarray, shares: list[float]) -> np.ndarray:
    """Of each column, leaving NaN out. NumPy's nanquantile loops over the columns in Python."""
    ordered = np.array(values, order="F")
    ordered.sort(axis=0)
    places = np.outer(shares, np.maximum(np.sum(~np.isnan(values), axis=0) - 1, 0))
    below, above = (
        np.take_along_axis(ordered, f(places).astype(int), 0) for f in (np.floor, np.ceil)
    )
    return below + (above - below) * (places % 1)


def _moments(
    values: np.ndarray, fences: tuple[np.ndarray, np.ndarray] | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Each column's mean and standard deviation within the fences, in blocks to spare memory."""
    low, high = column_ends(values)
    if fences is not None:
        low, high = np.fmax(low, fences[0]), np.fmin(high, fences[1])
    # In units of the range, squares neither overflow nor vanish.
    unit = np.where(high > low, high - low, 1.0)
    count, total, squares = np.zeros((3, values.shape[1]))
    for block in np.array_split(values, 1 + values.size // 2**17):
        inside = (block >= low) & (block <= high)
        offsets = np.where(inside, block - low, 0.0) / unit
        count += inside.sum(axis=0)
        total += offsets.sum(axis=0)
        squares += np.einsum("ij,ij->j", offsets, offsets)
    mean = total / np.maximum(count, 1)
    variance = np.maximum(squares - total * mean, 0) / np.maximum(count - 1, 1)
    return low + unit * mean, unit * np.sqrt(variance)


def _fences(sample: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Bounds that only wild values pass: eleven standard deviations, for a normal column."""
    return _fences_beyond(*_quantiles(sample, _TAILS))


def _fences_beyond(lower: np.ndarray, upper: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    margin = np.where(upper > lower, 3 * (upper - lower), np.inf)
    return lower - margin, upper + margin


def wild_beyond(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The low and the high fence of each column."""
    return _fences(values[sampled_rows(len(values))])


def wild_rows(values: np.ndarray) -> np.ndarray:
    """Which rows have a value beyond the fences of its column."""
    low, high = wild_beyond(values)
    return np.any((values < low) | (values > high), axis=1)


def _tame_zscore(values: np.ndarray, sample: np.ndarray, why: str) -> Scaling:
    """Z-scores in which one mistyped value cannot flatten its column."""
    low, high = _fences(sample)
    centres, spreads = _moments(values, (low, high))
    spreads = np.fmax(spreads, _NEGLIGIBLE * np.ptp(column_ends(values), axis=0))
    notes = [f"{_NOTES['zscore']}, because {why}."]
    if np.any((sample < low) | (sample > high)):
        notes.append("Extreme values were kept, but not counted in the standard deviations.")
    return Scaling("zscore", centres, np.where(spreads > 0, spreads, 1.0), tuple(notes))


def _drowning(sample: np.ndarray, axes: list[str]) -> str | None:
    """Why the columns cannot be in one unit, if they cannot.

    A column that is wide because it holds groups far apart drowns nothing, so it is the spread
    within its groups that is compared with the whole spread of the narrow columns.
    """
    lower, upper, *tails = _quantiles(sample, [0.25, 0.75, *_TAILS])
    low, high = _fences_beyond(*tails)
    spreads = _moments(sample, (low, high))[1]
    # A column that seldom leaves one value, like the edge of an image, is narrow in any unit.
    varying = np.flatnonzero(upper > lower)
    varying = varying[np.argsort(spreads[varying], kind="stable")]
    if not len(varying):
        return None
    # Among many columns some are narrow or wide by chance, so the extremes count for less.
    rank = int(len(varying) * min(0.5, len(varying) / 200))
    narrow = varying[rank]
    widest = np.argsort(-spreads, kind="stable")[: rank + 1 if rank else _JUDGED_COLUMNS]
    noise = spreads[widest] / spreads[narrow].clip(1e-150)
    for i in np.flatnonzero(noise[:_JUDGED_COLUMNS] > _DROWNING):
        column = sample[:, widest[i]]
        noise[i] *= share_within_groups(
            column[(column >= low[widest[i]]) & (column <= high[widest[i]])]
        )
    noise = noise.clip(max=1e100)
    if np.sqrt(np.mean(np.sort(noise)[::-1][: rank + 1] ** 2)) <= _DROWNING:
        return None
    wide = widest[noise.argmax()]
    return (
        f"{quoted(axes[wide])} (standard deviation {spreads[wide]:.3g}) would drown "
        f"{quoted(axes[narrow])} ({spreads[narrow]:.3g})"
    )


def share_within_groups(column: np.ndarray) -> float:
    """The share of a column's standard deviation that remains once it is cut at its valleys."""
    column = (column - column.min()) / np.ptp(column)
    # Spread over their step, rounded values show no valleys between one step and the next.
    step = np.diff(np.unique(column)).min()
    ordered = np.sort(column + step * generator(0, "scaling").uniform(size=len(column)))
    within, pending = 0.0, [ordered]
    while pending:
        piece = pending.pop()
        cut = _valley(piece)
        if cut:
            pending += [piece[:cut], piece[cut:]]
        else:
            within += piece.var() * len(piece)
    return float(np.sqrt(within / len(ordered) / ordered.var()))


def _valley(ordered: np.ndarray) -> int | None:
    """Where to cut, if somewhere the values are much sparser than they are on both sides."""
    window = max(5, round(np.sqrt(len(ordered))))
    if len(ordered) < 4 * window:  # too few for densities, so only a glaring gap counts
        gaps = np.diff(ordered)[1:-1]
        glaring = len(gaps) and gaps.max() > 0.7 * np.ptp(ordered)
        return int(gaps.argmax()) + 2 if glaring else None
    spans = ordered[window:] - ordered[:-window]
    left, right = np.minimum.accumulate(spans), np.minimum.accumulate(spans[::-1])[::-1]
    depth = spans / np.maximum(left, right).clip(1e-300)
    # The logarithm of a span varies by about 1 / sqrt(window).
    if np.log(max(depth.max(), 1)) < 5 / np.sqrt(window):
        return None
    start = int(depth.argmax())
    return start + 1 + int(np.diff(ordered[start : start + window + 1]).argmax())
