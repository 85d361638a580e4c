"""Finds the rows whose values are the totals, means or the like of other rows."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kdash.data.numbers import matches

_SUM = (
    r"(?:grand |sub ?-?)?totals?|sum|summe|\w*gesamt\w*|totaa?le?|totales|suma|somme|all|overall"
    "|合計|合计|总计|итого|всего"
)
_STATISTICS: dict[str, tuple[Callable[..., Any], ...]] = {
    "mean|average|avg|mittelwert|durchschnitt|moyenne|media|promedio": (np.mean,),
    "median": (np.median,),
    r"std\.?(?: ?dev\w*)?|st\.? ?dev\w*|s\.?d|standard deviation": (
        np.std,
        partial(np.std, ddof=1),
    ),
    "min|minimum": (np.min,),
    "max|maximum": (np.max,),
    "n|count": (len,),
    _SUM: (np.sum, np.mean),
}
_ANY = "|".join(_STATISTICS)
_MOST_AT_THE_END = 10
_ENOUGH_COLUMNS = 200
_ENOUGH_ROWS = 5  # so that a match in one column is no accident


def totals_rows(labels: list[pa.Array], columns: list[np.ndarray]) -> np.ndarray:
    """Which rows sum up others. A word in `labels`, columns of text, only says what to check."""
    columns = columns[:_ENOUGH_COLUMNS]
    found = np.zeros(len(columns[0]), dtype=bool)
    words = _words(labels)
    summing = [row for row, word in words.items() if re.fullmatch(_SUM, word)]
    data = ~found
    data[summing] = False

    end = 0
    while end < min(_MOST_AT_THE_END, len(found) - 2) and len(found) - 1 - end in words:
        end += 1
    for start in range(len(found) - end, len(found)):
        last, above = range(start, len(found)), data & (np.arange(len(found)) < start)
        # A word that also stands beside data is a category.
        own = not {words[row] for row in last} & {
            w for r, w in words.items() if above[min(r, start)]
        }
        if own and all(_is_statistic(words[row], row, above, columns) for row in last):
            found[start:], data[start:] = True, False
            break

    # Subtotals follow or head their group. If one of them fails, the word is a category.
    pending = [row for row in summing if not found[row]]
    edges = [-1, *pending, len(found)]

    def sums_up(place: int, row: int) -> bool:
        groups = slice(edges[place] + 1, row), slice(row + 1, edges[place + 2]), slice(None)
        return any(_is_sum(row, group, data, columns, named=True) for group in groups)

    if all(sums_up(place, row) for place, row in enumerate(pending)):
        found[pending] = True
    elif _is_sum(pending[-1], slice(None), data, columns, named=True):
        found[pending[-1]] = True
    if not found.any():
        data[-1] = False
        found[-1] = _is_sum(len(found) - 1, slice(None), data, columns, named=False)
    return found


def _words(labels: list[pa.Array]) -> dict[int, str]:
    """By row, the word for a statistic with which its label starts or ends."""
    words: dict[int, str] = {}
    pattern = rf"(?i)^\W*(?P<word>{_ANY})(?:[ .:(].*)?$|^.* (?P<last>totals?|sum|mean|average)\W*$"
    for text in labels:
        rows = np.flatnonzero(matches(text, pattern))
        for row, parts in zip(
            rows.tolist(), pc.extract_regex(text.take(rows), pattern), strict=True
        ):
            words.setdefault(row, (parts["word"].as_py() or parts["last"].as_py()).lower())
    return dict(sorted(words.items()))


def _is_statistic(word: str, row: int, above: np.ndarray, columns: list[np.ndarray]) -> bool:
    if _is_sum(row, slice(None), above, columns, named=True):
        return True
    named = next((f for words, f in _STATISTICS.items() if re.fullmatch(words, word)), ())
    agree = []
    for column in columns:
        values = column[above & np.isfinite(column)]
        if np.isfinite(column[row]) and len(values) > 1:
            off = min((abs(statistic(values) - column[row]) for statistic in named), default=np.inf)
            agree.append(off <= _slack(column[row]))
    return bool(agree) and np.mean(agree) > 2 / 3


def _is_sum(
    row: int, group: slice, data: np.ndarray, columns: list[np.ndarray], named: bool
) -> bool:
    """`named` says that the row is called a total, so that less evidence is needed."""
    exact, near, telling = [], [], []
    for column in columns:
        value, values = column[row], column[group][data[group]]
        values = values[np.isfinite(values)]
        if np.isfinite(value) and len(values):
            off = abs(values.sum() - value)
            # The parts were rounded too.
            rounding = min(max(map(_slack, values[:20])) * len(values) ** 0.5, 0.002 * abs(value))
            exact.append(off <= _slack(value) + rounding)
            near.append(off <= 0.1 * abs(value))
            beyond = abs(value) > 2 * np.abs(values).max()
            telling.append(beyond and np.count_nonzero(values) >= _ENOUGH_ROWS)
    if not exact:
        return False
    sure, likely = np.logical_and(exact, telling), np.logical_and(near, telling)
    if named:
        return bool(sure.any() or np.mean(likely | exact) > 0.5)
    return bool(sure.mean() > 0.5)


def _slack(value: float) -> float:
    """Half a unit of the last digit written."""
    decimals = len(np.format_float_positional(float(value), trim="-").partition(".")[2])
    return 0.5001 * 10.0**-decimals + 1e-9 * abs(value)
