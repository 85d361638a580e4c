"""A table of id, time and value, whose series become the rows."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from kdash.core.text import named, quoted
from kdash.data.limits import check_shape
from kdash.data.options import DataOptions
from kdash.data.preparation.curves import FEWEST_SERIES, FEWEST_TIMES, SMOOTH, times_of
from kdash.data.preparation.placeholders import find_placeholders, masked, placeholder_notes
from kdash.data.preparation.profiles import Profile, profile
from kdash.data.preparation.roles import (
    chosen_roles,
    columns_named,
)
from kdash.data.readers import names
from kdash.data.readers.source import Source
from kdash.data.readers.values import as_floats, is_number, sampled_rows
from kdash.errors import DataError

_MOST_LONG_COLUMNS, _MOST_TIMES, _JUDGED_SERIES = 12, 2_000, 200
_REPEATS = 0.02  # the share of points that may be given twice, as when clocks go back


@dataclass(frozen=True, eq=False)
class LongTable:
    """Gives each series a row, with its values at common times."""

    columns: list[Hashable]  # id, time and value
    times: np.ndarray
    headings: list[Hashable]

    def __call__(self, source: Source) -> Source:
        table = source.table
        name, time, value = (table[c] for c in columns_named(self.columns, table))
        if not is_number(value.dtype):
            raise DataError(f"The column {quoted(value.name)} should hold numbers.")
        codes = find_placeholders(value.to_frame())  # before they are interpolated into others
        told, value = placeholder_notes(table, codes), masked(value.to_frame(), codes).iloc[:, 0]
        series, ids = pd.factorize(name)
        check_shape(len(ids), len(self.times))
        points = pd.DataFrame(
            {"series": series, "time": _times_in(time), "value": as_floats(value.to_frame())[:, 0]}
        )
        points = points[(series >= 0) & np.isfinite(points).all(axis=1)]
        points = points.groupby(["series", "time"], as_index=False).mean()
        curves, (first, last) = np.full((len(ids), len(self.times)), np.nan), self.times[[0, -1]]
        starts = np.flatnonzero(np.diff(points["series"], prepend=-1))
        for block in np.split(points.to_numpy(), starts)[1:]:
            # The ends are held level, which would make up most of a series of another period.
            if min(block[-1, 1], last) - max(block[0, 1], first) >= (last - first) / 2:
                curves[int(block[0, 0])] = np.interp(self.times, *block[:, 1:].T)
        others = table.drop(columns=[name.name, time.name, value.name])[series >= 0].groupby(
            series[series >= 0]
        )
        fixed = others.first().loc[:, (others.nunique() <= 1).all()] if table.shape[1] > 3 else None
        wide = pd.concat([fixed, pd.DataFrame(curves, columns=pd.Index(self.headings))], axis=1)
        wide = wide.set_axis(pd.Index(ids, name=name.name))
        note = (
            f"Took the table as {len(ids):,} series of {quoted(value.name)}, one for "
            f"each {quoted(name.name)}, at {len(self.times):,} values of {quoted(time.name)}"
        )
        known = points["time"].isin(self.times).sum()
        note += "." if known == curves.size else "; where a series has none, it was interpolated."
        declared = dict.fromkeys(self.headings, "feature")
        notes = (*source.notes, *told, note)
        return Source(
            source.name,
            wide,
            notes,
            path=source.path,
            declared=declared,
            original=source,
            positions=series,
        )


def _times_in(column: pd.Series) -> np.ndarray:
    if is_number(column.dtype):
        return as_floats(column.to_frame())[:, 0]
    which, labels = pd.factorize(column)
    if (times := times_of(list(labels))) is None:
        raise DataError(f"The column {quoted(column.name)} should hold times: numbers or dates.")
    return np.append(times, np.nan)[which]


def long_table(table: pd.DataFrame, options: DataOptions) -> LongTable | None:
    """As the option `series` says, or as the table shows."""
    if options.series is not None:
        if len(columns := columns_named(options.series, table)) != 3 or len(set(columns)) != 3:
            raise DataError(f"series must name an id, a time and a value, not {named(columns)}.")
    elif options.curves == "no" or not (columns := _long_columns(table, options)):
        return None
    times = _times_in(table[columns[1]])
    grid, first = np.unique(times[known := ~np.isnan(times)], return_index=True)
    length = int(table[columns[0]].value_counts().median())
    if len(grid) < 3:
        raise DataError(f"A series needs three or more values of {quoted(columns[1])}.")
    if len(grid) <= min(2 * length, _MOST_TIMES):
        labels = table[columns[1]][known].iloc[first]
        return LongTable(
            columns,
            grid,
            labels.tolist() if is_number(labels.dtype) else labels.astype(str).tolist(),
        )
    grid = np.linspace(grid[0], grid[-1], np.clip(length, 3, _MOST_TIMES))
    dated = not is_number(table[columns[1]].dtype) and grid[0] > 1_000
    if dated:
        return LongTable(
            columns, grid, pd.to_datetime(grid, unit="D").round("ms").astype(str).tolist()
        )
    return LongTable(columns, grid, [float(f"{time:.12g}") for time in grid])


def _long_columns(table: pd.DataFrame, options: DataOptions) -> list[Hashable]:
    """Many series at distinct times, and one column that is measured along them."""
    if not 3 <= table.shape[1] <= _MOST_LONG_COLUMNS or len(table) < FEWEST_TIMES * FEWEST_SERIES:
        return []
    asked = options.curves != "auto"
    if not asked and (options.columns is not None or "feature" in (options.roles or {}).values()):
        return []
    timely = [
        c for c in table if table[c].dtype.kind == "M" or names.TIME.fullmatch(names.words_of(c))
    ]
    about = profile(table) if timely else {}
    for time in timely:
        for name in (c for c in table if c != time and _may_name_series(about[c])):
            if value := _measured_along(table, name, time, about, options):
                return [name, time, value[0]]
    return []


def _may_name_series(about: Profile) -> bool:
    return about.distinct >= FEWEST_SERIES and (about.kind == "text" or about.whole)


def _measured_along(
    table: pd.DataFrame,
    name: Hashable,
    time: Hashable,
    about: dict[Hashable, Profile],
    options: DataOptions,
) -> list[Hashable]:
    lengths = table[name].value_counts()
    if lengths.median() < FEWEST_TIMES:
        return []
    if about[name].kind != "text" and names.TIME.fullmatch(names.words_of(name)):
        return []
    some = table[table[name].isin(lengths.index[sampled_rows(len(lengths), _JUDGED_SERIES)])]
    if some.duplicated([name, time]).mean() > _REPEATS:
        return []
    varying = (some.groupby(name, observed=True).nunique() > 1).mean() > 0.5
    chosen = chosen_roles(table, replace(options, roles=None, truth=None, annotation=None))
    values = [
        c for c in varying.index[varying]
        if c != time and about[c].kind == "number" and (c in chosen or not chosen)
        and not names.ID.fullmatch(names.words_of(c))
    ]  # fmt: skip
    if len(values) != 1:
        return []
    try:
        points = pd.DataFrame(
            {"time": _times_in(some[time]), "value": as_floats(some[values])[:, 0]}
        )
    except DataError:
        return []
    shared = points["time"].nunique() <= 1.25 * lengths.median()
    series = points.sort_values("time").groupby(pd.Series(pd.factorize(some[name])[0]))["value"]
    # Purchases come at odd times too, but one amount says little about the next.
    smooth = (series.diff() ** 2).mean() < 2 * SMOOTH * series.var().mean()
    # Nor do age, time on site and spending make series, however closely the last two agree.
    timed = about[time].kind == "date" or " " not in names.words_of(time)
    identified = about[name].kind == "text" or names.ID.fullmatch(names.words_of(name))
    return values if shared or (smooth and timed and identified) or options.curves != "auto" else []
