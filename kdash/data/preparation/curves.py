"""Rows that are series, with one column for each time."""

import re
import warnings
from collections.abc import Collection, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from kdash.core.keys import generator
from kdash.core.pca import principal_axes, principal_scores
from kdash.core.text import counted
from kdash.data.limits import MAX_MAGNITUDE
from kdash.data.options import QUANTITY_METRICS, DataOptions
from kdash.data.preparation.roles import (
    Role,
    measured_columns,
    with_role,
)
from kdash.data.preparation.scaling import UnitRows, share_within_groups
from kdash.data.readers import names
from kdash.data.readers.values import as_floats, holed_rows, is_number, sampled_rows
from kdash.errors import DataError

FEWEST_TIMES, FEWEST_SERIES, _GRADES = 8, 8, 11
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_TIMELY = re.compile(r"(.* )?(t|h|hr|hour|d|day|w|wk|week|m|month|y|yr|year|min|time|step|nm)s?")
_NUMBERED = re.compile(r"(\D*?)(-?\d+(?:\.\d+)?)(\D*)")
_JUDGED_ROWS, _FEWEST_SHAPES, _SHAPE_AXES = 500, 24, 3
# The distance between near shapes, as a share of that by chance. In simulations it was over 0.45
# for random walks, trends and smooth noise, and under 0.4 for three noisy shapes.
_TIGHT = 0.4
SMOOTH = 0.3  # squared differences between neighbouring times, as a share of those of far ones


@dataclass(frozen=True, eq=False)
class Curves:
    """Fills the holes of each row from its own neighbouring times."""

    times: np.ndarray
    shape: bool  # whether they are compared by shape alone

    def __call__(self, values: np.ndarray) -> np.ndarray:
        for row in holed_rows(values):
            known = ~np.isnan(values[row])
            values[row] = np.interp(self.times, self.times[known], values[row, known])
        return values

    def notes(self, holes: int) -> list[str]:
        by = (
            "by shape, in z-scores of each; the option curves can compare their levels."
            if self.shape
            else "by level; the option curves can compare their shapes alone."
        )
        filled = f"Interpolated {counted(holes, 'missing point')} along their curves."
        return [
            f"Took each row as a curve of {len(self.times):,} points, and compared those {by}"
        ] + [filled] * bool(holes)


def times_of(labels: Sequence[object]) -> np.ndarray | None:
    """Numbers for dates, clock times, months or numbered names, if all are of one such kind."""
    text = [str(label).strip().lower() for label in labels]
    if all(re.fullmatch(r"\d\d?:\d\d(:\d\d)?", word) for word in text):
        return np.array([sum(int(x) / 60**i for i, x in enumerate(t.split(":"))) for t in text])
    if all(word[:3] in _MONTHS and word.isalpha() for word in text):
        return np.array([_MONTHS.index(word[:3]) + 1.0 for word in text])
    parts = [_NUMBERED.fullmatch(word) for word in text]
    if all(parts) and len({found.group(1, 3) for found in parts if found}) == 1:
        dashed = any(found and found[1] for found in parts)  # as in "week-3"
        return np.array([float(found[2].lstrip("-" * dashed)) for found in parts if found])
    for day_first in (False, True) if all(re.search(r"\d{4}|\d/\d+/\d", w) for w in text) else ():
        with suppress(ValueError, OverflowError), warnings.catch_warnings(action="ignore"):
            dates = pd.to_datetime([word.upper() for word in text], dayfirst=day_first, utc=True)
            return np.array((dates - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=1))
    return None


def timed(headings: Sequence[Hashable]) -> tuple[list[Hashable], bool]:
    """The longest run of headings that are rising times, and whether they say that they are."""

    def kind(heading: Hashable) -> str:
        text = str(heading).lower()
        text = re.sub(rf"\b({'|'.join(_MONTHS)})[a-z]*\b", "M", text)
        return re.sub(r"-?\d+(\.\d+)?", "0", text)

    run = max((list(group) for _, group in groupby(headings, kind)), key=len, default=[])
    times = times_of(run) if len(run) >= FEWEST_TIMES else None
    if times is None or np.any(np.diff(times) <= 0):
        return [], False
    if (found := _NUMBERED.fullmatch(str(run[0]))) is None:
        return run, True
    words = names.words_of(f"{found[1]} {found[3]}")
    counting = times[0] <= 1 and np.all(np.diff(times) == 1)
    years = times[0] >= 1800 and times[-1] <= 2200
    return run, bool(years or (_TIMELY.fullmatch(words) if words else not counting))


def curve_columns(
    table: pd.DataFrame,
    roles: dict[Hashable, Role],
    worded: Collection[Hashable],
    options: DataOptions,
) -> list[Hashable]:
    """The points of each row's curve, if the rows are curves."""
    if options.curves == "no" or (
        options.curves == "auto" and options.metric not in QUANTITY_METRICS
    ):
        return []
    kinds = table.dtypes.to_dict()
    numeric = (
        with_role(roles, "feature") if options.columns is not None else measured_columns(roles)
    )
    numeric = [column for column in numeric if is_number(kinds[column]) and column not in worded]
    run, telling = timed(numeric)
    most = (
        len(run) == len(numeric) if options.columns is not None else len(run) > 0.7 * len(numeric)
    )
    if options.curves != "auto":
        return run if most else [column for column in numeric if roles[column].role == "feature"]
    if not (run and most):
        return []
    values = as_floats(table.iloc[sampled_rows(len(table), _JUDGED_ROWS)].loc[:, pd.Index(run)])
    # As are questions h1 to h12. Of measurements, the first row shows that they are not.
    graded = all(len(np.unique(x[np.isfinite(x)])) <= _GRADES for x in (values[:1], values))
    return run if not graded and (telling or _is_smooth(values)) else []


def _is_smooth(values: np.ndarray) -> bool:
    """At every step, which the rows of an image are not where one line ends."""
    values = values[np.isfinite(values).all(axis=1)]
    if len(values) < FEWEST_SERIES:
        return False
    values = (values - values.mean(axis=0)) / np.abs(values).max().clip(1e-300)
    lag = values.shape[1] // 3
    steps, far = (
        np.mean(np.diff(values) ** 2, axis=0),
        np.mean((values[:, lag:] - values[:, :-lag]) ** 2),
    )
    return bool(steps.mean() < SMOOTH * far and steps.max() < 2 * SMOOTH * far)


def fit_curves(table: pd.DataFrame, columns: list[Hashable], options: DataOptions) -> Curves:
    if len(columns) < 3:
        raise DataError("Curves need three or more columns, or a long table that `series` names.")
    times = times_of(columns)
    if times is None or np.any(np.diff(times) <= 0):
        times = np.arange(len(columns), dtype=float)
    curves = Curves(times, options.curves == "shape")
    if not (options.curves == options.metric == options.scale == "auto" and options.log is None):
        return curves
    some = as_floats(table.iloc[sampled_rows(len(table), _JUDGED_ROWS)].loc[:, pd.Index(columns)])
    some[~(np.abs(some) <= MAX_MAGNITUDE)] = np.nan
    return Curves(times, _levels_hide_shapes(curves(some[~np.isnan(some).all(axis=1)])))


def _levels_hide_shapes(values: np.ndarray) -> bool:
    """Whether levels make up most of the scatter but form no groups, and shapes do.

    Z-scoring tears any smooth population into rising and falling curves. So shapes count only if
    they lie much closer together than those of normal curves with the same covariance.
    """
    values = np.unique(values / np.abs(values).max(initial=1e-300), axis=0)
    levels = values.mean(axis=1)
    if len(values) < _FEWEST_SHAPES or levels.var() <= values.var(axis=0).mean() / 2:
        return False
    if share_within_groups(levels) < 1 - 1e-9:
        return False
    centred = values - levels[:, None]
    mean, count = centred.mean(axis=0), len(values)
    mixing = generator(0, "curves").normal(size=(count, count)) / np.sqrt(count)
    shapes, normal = map(UnitRows(), (centred, mean + mixing @ (centred - mean)))
    scatter, axes = principal_scores(shapes, 1)[1], principal_axes(shapes)[1][:, :_SHAPE_AXES]
    near, chance = (
        np.median(np.sort(cdist(x, x), axis=1)[:, count // 8 + 1])
        for x in (shapes @ axes, normal @ axes)
    )
    return bool(scatter[:_SHAPE_AXES].sum() > scatter.sum() / 2 and near < _TIGHT * chance)
