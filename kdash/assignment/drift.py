"""What the fitted rows looked like, column by column, and how a batch differs from that."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, xlogy

from kdash.algorithms.calibration import CALIBRATION as C
from kdash.core.records import FEWEST_AVERAGED
from kdash.core.text import amount, counted, percent, quoted
from kdash.data.readers.values import column_ends, sampled_rows

_BINS = 10
_ALPHA = 0.001  # of false alarms, for the columns together and for the shares
# Differences that are too small to matter, however many rows attest to them.
_MOVED_ROWS, _MOVED_SHARE, _MORE_UNLIKE = 0.15, 0.1, 0.05
_OTHER_UNITS = 5  # the factor between medians from which a change of unit is suggested
_MOST_TOLD = 5


@dataclass(frozen=True, eq=False)
class Margin:
    """One axis of the encoded rows: a column of numbers, or one category."""

    name: str
    axis: int
    edges: np.ndarray
    counts: np.ndarray  # of the rows between them, and last of those that were missing
    typical: float  # the median of the values other than zero; NaN for answers and categories
    low: float  # beyond these, a value is unlike any that was seen
    high: float


def binned(values: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """With so few edges, a pass for each is ten times as quick as a search for each value."""
    values = np.ascontiguousarray(values)
    up_to = [np.count_nonzero(values <= edge) for edge in (*edges, np.inf)]
    return np.diff([0, *up_to, len(values)])


def fit_margins(encoded: np.ndarray, names: list[str], measured: np.ndarray) -> list[Margin]:
    """Of a wide table a few columns are watched, and no single cell makes a row unlike."""
    margins, wide = [], len(names) > C.wide
    for axis in sampled_rows(len(names), C.wide).tolist():
        column = encoded[:, axis].copy()
        if not len(known := column[~np.isnan(column)]):
            continue
        bins = np.clip(len(known) // FEWEST_AVERAGED, 2, _BINS)
        some = known[sampled_rows(len(known), 100_000)]
        edges = np.unique(np.quantile(some, np.arange(1, bins) / bins))
        # A pile of equal values gets a bin of its own.
        piles = edges[[np.mean(some == edge) > 1 / _BINS for edge in edges]]
        edges = np.union1d(edges, np.nextafter(piles, -np.inf))
        low, high = _bounds(known, some) if measured[axis] and not wide else (-np.inf, np.inf)
        typical = _typical(some) if measured[axis] else np.nan
        margins.append(Margin(names[axis], axis, edges, binned(column, edges), typical, low, high))
    return margins


def _bounds(known: np.ndarray, some: np.ndarray) -> tuple[float, float]:
    """The longer a tail was, the farther it may go on."""
    low, high, (lower, upper) = known.min(), known.max(), np.quantile(some, [0.1, 0.9])
    if low == high:
        return -np.inf, np.inf
    least = (high - low) * max(0.5, 10 / len(known))
    return low - max(2 * (lower - low), least), high + max(2 * (high - upper), least)


def _typical(values: np.ndarray) -> float:
    others = values[(values != 0) & ~np.isnan(values)]
    return float(np.median(others)) if len(others) else np.nan


def out_of_bounds(margins: list[Margin], encoded: np.ndarray) -> np.ndarray:
    beyond, (low, high) = np.zeros(len(encoded), dtype=bool), column_ends(encoded)
    for margin in margins:
        if low[margin.axis] < margin.low or high[margin.axis] > margin.high:
            column = encoded[:, margin.axis]
            beyond |= (column < margin.low) | (column > margin.high)
    return beyond


def drifted_columns(margins: list[Margin], encoded: np.ndarray) -> list[str]:
    columns = ((margin, encoded[:, margin.axis]) for margin in margins)
    return drifted_margins(margins, [(binned(x, margin.edges), x) for margin, x in columns])


def drifted_margins(margins: list[Margin], seen: list[tuple[np.ndarray, np.ndarray]]) -> list[str]:
    """From each one's counts by bin, and values that are spread like the new ones."""
    found = []
    for margin, (counts, values) in zip(margins, seen, strict=True):
        moved, p = _difference(margin.counts, counts)
        if moved > _MOVED_ROWS and p < _ALPHA / len(margins):
            found.append((moved, _told(margin, values, counts, moved)))
    told = [sentence for _, sentence in sorted(found, reverse=True)]
    more = f"{counted(len(told) - _MOST_TOLD, 'more column')} shifted too."
    return told[:_MOST_TOLD] + [more] * (len(told) > _MOST_TOLD)


def _told(margin: Margin, values: np.ndarray, counts: np.ndarray, moved: float) -> str:
    name, (before, now) = quoted(margin.name), (c / c.sum() for c in (margin.counts, counts))
    if abs(now[-1] - before[-1]) > moved / 2:
        return (
            f"{name} is missing or not understood in {percent(now[-1])} of the new rows, against "
            f"{percent(before[-1])} before."
        )
    typical = _typical(values)
    change = f"typically {amount(typical)}, against {amount(margin.typical)} before"
    if (ratio := typical / margin.typical) > 0 and max(ratio, 1 / ratio) > _OTHER_UNITS:
        size = f"{ratio:,.0f} times as large" if ratio > 1 else f"1/{1 / ratio:,.0f} of what it was"
        return f"{name} is about {size} ({change}). Is it in another unit?"
    lead = np.sum(np.cumsum(before - now)[:-1])
    side = "higher" if lead > moved / 2 else "lower" if lead < -moved / 2 else "spread otherwise"
    agrees = side != "spread otherwise" and (typical - margin.typical) * lead > 0
    figures = f" ({change})" if agrees else ""
    return f"{name} is {side} than before{figures}."


def drifted_shares(before: np.ndarray, now: np.ndarray, names: list[str]) -> list[str]:
    """The counts are by cluster, and last of the rows that are unlike all."""
    p = _difference(*(np.array([c[:-1].sum(), c[-1]]) for c in (before, now)))[1]
    unlike = now[-1] / max(1, now.sum())
    if unlike - before[-1] / before.sum() > _MORE_UNLIKE and p < _ALPHA and now[-1] > 1:
        # Those that are left are no fair sample, so their shares say nothing.
        return [f"{percent(unlike)} of the new rows are unlike anything seen."]
    moved, p = _difference(before[:-1], now[:-1])
    if moved > _MOVED_SHARE and p < _ALPHA:
        old, new = (counts[:-1] / counts[:-1].sum() for counts in (before, now))
        changes = (
            f"{names[c]} has {percent(new[c])}, against {percent(old[c])} before"
            for c in np.argsort(-np.abs(new - old), kind="stable")[:2]
        )
        return [f"The shares have shifted: {'; '.join(changes)}."]
    return []


def _difference(before: np.ndarray, now: np.ndarray) -> tuple[float, float]:
    """The share of rows that would have to change bins, and the p-value of the G-test.

    Unlike Pearson's statistic, G does not explode where a few rows meet an empty bin.
    """
    counts = np.array([before, now], dtype=float)
    counts = counts[:, counts.any(axis=0)]
    if counts.shape[1] < 2 or not counts.sum(axis=1).all():
        return 0.0, 1.0
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    statistic = 2 * xlogy(counts, counts / expected).sum()
    shares = counts / counts.sum(axis=1, keepdims=True)
    return np.abs(shares[0] - shares[1]).sum() / 2, chdtrc(counts.shape[1] - 1, statistic)
