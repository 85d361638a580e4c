"""Numbers that stand for "no answer": 9 or 99 beside a rating scale, -999 beside measurements."""

from collections import Counter
from collections.abc import Hashable

import numpy as np
import pandas as pd

from kdash.core.text import counted, listed, named
from kdash.data.readers.source import with_columns
from kdash.data.readers.values import SAMPLE_ROWS, as_floats, column_ends, is_number, sampled_rows

_FAR = (-99999, -9999, -999.9, -999, -99.9, -99, 999, 9999, 99999)
# No rating reaches these, so one column is evidence enough.
_BEYOND_RATINGS = (
    *(-99999, -9999, -999, -99, -98, -97, -88, -77, -66, -9, -8, -7),
    *(66, 77, 88, 96, 97, 98, 99, 666, 777, 888, 996, 997, 998, 999),
    *(7777, 8888, 9997, 9998, 9999, 99999),
)
# These are ratings on other scales, so the other questions must show where this scale ends.
_NEAR_RATINGS = (-4, -3, -2, -1, 7, 8, 9)
_SHARED_BY = 3  # columns, to make a scale


def find_placeholders(table: pd.DataFrame) -> dict[Hashable, list[float]]:
    """By column, the numbers that mean a missing value."""
    numeric = table.loc[:, np.array([is_number(dtype) for dtype in table.dtypes], dtype=bool)]
    if not numeric.size:
        return {}
    some = numeric.iloc[sampled_rows(len(table))] if len(table) > SAMPLE_ROWS else numeric
    sample = as_floats(some, "F")
    # A code may be too rare for the sample; the ends of the whole column are cheap to find.
    extremes = column_ends(sample) if some is numeric else _ends(numeric)
    sample[np.isinf(sample)] = np.nan
    sample = np.hstack([sample.T, np.transpose(extremes)]).T
    whole = ~np.any(sample > np.floor(sample), axis=0)
    codes: dict[Hashable, list[float]] = {i: [] for i in range(sample.shape[1])}
    for i, found in zip(np.flatnonzero(whole), _no_answers(sample[:, whole]), strict=True):
        codes[i] += found
    for ends in (np.fmin.reduce(sample), np.fmax.reduce(sample)):
        for i in np.flatnonzero(np.isin(ends, _FAR)):
            if ends[i] not in codes[i] and _is_far(sample[:, i], ends[i]):
                codes[i].append(float(ends[i]))
    return {numeric.columns[i]: found for i, found in codes.items() if found}


def _ends(table: pd.DataFrame) -> np.ndarray:
    return as_floats(pd.DataFrame([table.min(), table.max()]))


def masked(table: pd.DataFrame, placeholders: dict[Hashable, list[float]]) -> pd.DataFrame:
    columns = {c: table[c].to_numpy(float, na_value=np.nan) for c in placeholders}
    holed = {c: np.where(np.isin(v, placeholders[c]), np.nan, v) for c, v in columns.items()}
    return with_columns(table, holed)


def placeholder_notes(table: pd.DataFrame, placeholders: dict[Hashable, list[float]]) -> list[str]:
    if not placeholders:
        return []
    cells = np.concatenate([table[c][table[c].isin(v)] for c, v in placeholders.items()])
    codes = listed(f"{code:g}" for code in np.unique(cells))
    return [
        f"Took {codes} in {named(placeholders)} as missing ({counted(len(cells), 'cell')}): "
        "a code for no answer, outside the range of the other values."
    ]


def _is_far(column: np.ndarray, end: float) -> bool:
    others = np.unique(column[np.isfinite(column) & (column != end)])
    return bool(len(others) >= 5 and np.abs(others - end).min() > 2 * np.ptp(others))


def _no_answers(sample: np.ndarray) -> list[list[float]]:
    """For each column of whole numbers, the codes that lie outside its rating scale."""
    if not sample.size:
        return []
    ratings = np.where(np.isin(sample, _BEYOND_RATINGS), np.nan, sample)
    small = np.flatnonzero(
        (np.fmin.reduce(ratings) >= -5) & (np.fmax.reduce(ratings) <= 11)
    ).tolist()
    columns = {i: ratings[np.isfinite(ratings[:, i]), i] for i in small}
    spans = {i: _span(np.unique(column)) for i, column in columns.items()}
    shared = [span for span in set(spans.values()) if _is_scale(span, spans, columns)]
    found: list[list[float]] = [[] for _ in sample.T]
    for i, (low, high) in spans.items():
        around = [span for span in shared if span[0] <= low and high <= span[1]]
        if around:
            low, high = max(around, key=lambda span: span[1] - span[0])
            found[i] = [c for c in _BEYOND_RATINGS + _NEAR_RATINGS if not low - 1 <= c <= high + 1]
        elif _is_graded(columns[i]):
            found[i] = [c for c in _BEYOND_RATINGS if not columns[i].min() - 3 <= c <= 11]
    # A survey that writes -9 for no answer does so for age and income too.
    used = {c for i in small for c in found[i] if c < -5 and c in sample[:, i]}
    for i in np.flatnonzero(np.fmin.reduce(ratings) >= 0).tolist():
        found[i] = sorted({*found[i], *used})
    return [codes if np.isin(sample[:, i], codes).any() else [] for i, codes in enumerate(found)]


def _span(levels: np.ndarray) -> tuple[float, float]:
    """The lowest and highest rating, leaving out possible codes that a gap sets off."""
    runs = np.split(levels, np.flatnonzero(np.diff(levels) > 1) + 1)
    rated = [run for run in runs if not np.isin(run, _NEAR_RATINGS).all()] or runs
    return float(rated[0][0]), float(rated[-1][-1])


def _is_scale(
    span: tuple[float, float], spans: dict[int, tuple[float, float]], columns: dict[int, np.ndarray]
) -> bool:
    """Whether several columns stop short at these ends, unlike counts, which thin out."""
    low, high = span
    counts = Counter(spans.values())
    further = sum(counts[other] for other in [(low, high + 1), (low, high + 2), (low - 1, high)])
    if low == high or counts[span] < max(_SHARED_BY, 2 * further):
        return False
    values = np.concatenate([columns[i] for i in spans if spans[i] == span])
    return bool(
        np.mean(values == high) > 0.02 and np.mean((values >= low) & (values <= high)) > 0.5
    )


def _is_graded(column: np.ndarray) -> bool:
    levels, counts = np.unique(column, return_counts=True)
    dense = len(levels) >= max(3, 0.7 * (np.ptp(levels) + 1))
    return bool(dense and len(column) >= 3 * len(levels) and counts.max() < 0.8 * len(column))
