"""From the chosen columns of a table to a matrix, and the filling of its missing cells.

A missing cell takes its value from the most similar row. A mean, even of near rows, can fall
between clusters, and the filled rows then form one of their own.
"""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from kdash.core.text import counted, listed, named, quoted, quoting
from kdash.data.limits import MAX_CELLS, MAX_MAGNITUDE, check_count
from kdash.data.options import DataOptions
from kdash.data.preparation.cycles import Cycle, fit_cycle, may_wrap, period_of
from kdash.data.preparation.labels import category_codes
from kdash.data.preparation.places import Place, fit_places, may_place
from kdash.data.preparation.roles import MAX_CATEGORIES, columns_named
from kdash.data.readers.answers import Scale
from kdash.data.readers.values import as_floats, holed_rows, is_number, sampled_rows
from kdash.errors import DataError

_SCALES_TOLD = 4
_WRAPPING = ("auto", "euclidean", "manhattan", "gower")
_FEW = 100  # among more columns, such as genes, a name like "psi" means nothing
_MOST_DONORS, _FEWEST_DONORS = 2_000, 200
_POOLED_DONORS, _POOLED_VALUES = 100, 3_000
_BUDGET = 2e9  # multiplications
_TRIES = 10  # donors asked in turn, since they may have holes too


@dataclass(frozen=True, eq=False)
class Encoding:
    """Quantities come first, then a 0/1 indicator for each level of a category, then places."""

    quantities: list[Hashable]
    levels: dict[Hashable, list[str]]
    scales: dict[Hashable, Scale]  # worded answers and ordered categories, which are quantities
    cycles: tuple[Cycle, ...] = ()  # among the quantities
    places: tuple[Place, ...] = ()

    @property
    def place_axes(self) -> list[np.ndarray]:
        sizes = [len(place.axes) for place in self.places]
        ends = len(self.owners) - sum(sizes) + np.cumsum(sizes)
        return [np.arange(end - size, end) for end, size in zip(ends, sizes, strict=True)]

    @property
    def owners(self) -> list[Hashable]:
        """The column behind each axis."""
        indicators = (c for c, levels in self.levels.items() for _ in levels)
        return [*self.quantities, *indicators, *(c for p in self.places for c in p.axes.values())]

    @property
    def axes(self) -> list[str]:
        pairs = [f"{c} = {level}" for c, levels in self.levels.items() for level in levels]
        return [*map(str, self.quantities), *pairs, *(axis for p in self.places for axis in p.axes)]

    @property
    def notes(self) -> list[str]:
        return self._scale_notes() + [c.note for c in self.cycles] + [p.note for p in self.places]

    def _scale_notes(self) -> list[str]:
        groups: dict[tuple[tuple[str, float], ...], list[Hashable]] = {}
        for column, scale in self.scales.items():
            codes = tuple(
                (answer, code)
                for answer, code in scale.codes.items()
                if code not in scale.missing and answer.lstrip("+") != f"{code:g}"
            )
            groups.setdefault(codes, []).append(column)
        if len(groups) > _SCALES_TOLD:
            return [f"Read the answers in {named(self.scales)} as numbers, in their order."]
        return [
            quoting(
                f"Read the answers in {named(columns)} as numbers",
                listed(f"{quoted(answer)} as {code:g}" for answer, code in codes),
            )
            for codes, columns in groups.items()
        ]

    def __call__(self, table: pd.DataFrame) -> np.ndarray:
        values = _quantities(table, self.quantities, self.scales)
        for cycle in self.cycles:
            axis = self.quantities.index(cycle.column)
            values[:, axis] = cycle.opened(values[:, axis])
        blocks = [values, *(_indicators(table[c], levels) for c, levels in self.levels.items())]
        blocks += [each(_quantities(table, each.columns, self.scales)) for each in self.places]
        return np.hstack(blocks) if len(blocks) > 1 else values


def fit_encoding(
    table: pd.DataFrame,
    columns: list[Hashable],
    scales: dict[Hashable, Scale],
    options: DataOptions,
) -> Encoding:
    dtypes, levels, nominal = table.dtypes.to_dict(), {}, options.metric == "hamming"
    for column in columns:
        dtype = dtypes[column]
        if nominal or (column not in scales and not is_number(dtype) and dtype.kind not in "bM"):
            levels[column] = sorted(set(category_codes(table[column])[1]))
            if is_number(dtype) and len(levels[column]) > MAX_CATEGORIES:
                raise DataError(
                    f"Hamming distance counts mismatches, but {quoted(column)} holds measurements."
                )
    quantities = [column for column in columns if column not in levels]
    width = len(quantities) + sum(map(len, levels.values()))
    check_count(len(table) * width, "cells once its categories are spelled out", MAX_CELLS)
    plain = Encoding(quantities, levels, {c: scales[c] for c in quantities if c in scales})
    return _wrapped(plain, table, options)


def _wrapped(plain: Encoding, table: pd.DataFrame, options: DataOptions) -> Encoding:
    given = options.cycles or {}
    periods = dict(zip(columns_named(given, table), given.values(), strict=True))
    days = [c for c, scale in plain.scales.items() if "Monday" in scale.codes and options.wrap]
    periods = dict.fromkeys(days, 7.0) | periods
    if unfit := [column for column in periods if column not in plain.quantities]:
        raise DataError(f"Only a clustered column of numbers can be a cycle, not {named(unfit)}.")
    guessing = options.wrap and options.metric in _WRAPPING and len(plain.quantities) <= _FEW
    candidates = [
        c for c in plain.quantities if c in periods or (guessing and (may_wrap(c) or may_place(c)))
    ]
    if not candidates:
        return plain
    values = _quantities(table, candidates, plain.scales)
    numbers = {c: x for c, x in zip(candidates, values.T, strict=True) if np.isfinite(x).any()}
    places = fit_places({c: x for c, x in numbers.items() if c not in periods})
    cycles = [
        fit_cycle(column, x, period)
        for column, x in numbers.items()
        if (period := periods.get(column) or period_of(column, x))
    ]
    placed = {column for place in places for column in place.columns}
    quantities = [column for column in plain.quantities if column not in placed]
    return replace(plain, quantities=quantities, cycles=tuple(cycles), places=tuple(places))


def _indicators(values: pd.Series, levels: list[str]) -> np.ndarray:
    """1 and 1.0 are one category, since a hole turns a column of integers into floats."""
    which, found = category_codes(values)
    codes = np.append(pd.Index(levels, dtype=object).get_indexer(pd.Index(found, dtype=object)), -1)
    return np.where(codes[:, None] < 0, np.nan, codes[:, None] == np.arange(len(levels)))[which]


def _quantities(
    table: pd.DataFrame, columns: list[Hashable], scales: dict[Hashable, Scale]
) -> np.ndarray:
    chosen = table if columns == list(table.columns) else table.loc[:, pd.Index(columns)]
    odd = [c for c, dtype in chosen.dtypes.items() if c in scales or not is_number(dtype)]
    if odd:
        chosen = chosen.copy(deep=False)
        for column in odd:
            chosen[column] = _quantity(chosen[column], scales.get(column))
    values = as_floats(chosen)
    if values.size and not -MAX_MAGNITUDE <= values.min() <= values.max() <= MAX_MAGNITUDE:
        values[np.isinf(values)] = np.nan
        huge = np.any((values > MAX_MAGNITUDE) | (values < -MAX_MAGNITUDE), axis=0)
        if huge.any():
            column = quoted(columns[huge.argmax()])
            raise DataError(f"The column {column} has values beyond ±{MAX_MAGNITUDE:g}.")
    return values


def _quantity(values: pd.Series, scale: Scale | None) -> np.ndarray:
    if scale is not None:
        return scale(values)
    if values.dtype.kind == "M":
        values = (values - pd.Timestamp(0, tz=values.dt.tz)) / pd.Timedelta(days=1)
    elif values.dtype.kind != "b" and values.notna().any():
        raise DataError(f"The column {quoted(values.name)} should hold numbers.")
    return values.to_numpy(float, na_value=np.nan)


@dataclass(frozen=True, eq=False)
class Filling:
    donors: np.ndarray  # rows of the table, with their own holes
    is_pooled: bool = False

    @cached_property
    def pooled(self) -> Filling:
        """With means of similar rows as donors, so that it is small and holds no row."""
        from kdash.kernels.kmeans import local_means  # reading a table needs no numba

        if self.is_pooled:
            return self
        most = min(_POOLED_DONORS, _POOLED_VALUES // self.donors.shape[1])
        return Filling(local_means(self(self.donors.copy()), most), True)

    def __call__(self, values: np.ndarray) -> np.ndarray:
        incomplete = holed_rows(values)
        if not len(incomplete):
            return values
        absent = np.isnan(self.donors)
        centre = np.nansum(self.donors, axis=0) / np.maximum(1, np.sum(~absent, axis=0))
        offsets = np.where(absent, 0.0, self.donors - centre)
        # A donor's own hole counts as far off as a random row would be.
        squares = np.where(absent, np.mean(offsets**2, axis=0), offsets**2)
        terms = np.hstack([squares, -2 * offsets]).T
        blocks = 1 + len(incomplete) * max(self.donors.shape) // 2**20
        for rows in np.array_split(incomplete, blocks):
            block = values[rows]
            known = ~np.isnan(block)
            distances = np.hstack([known, np.where(known, block - centre, 0.0)]) @ terms
            wanting = np.arange(len(rows))
            for _ in range(min(_TRIES, len(self.donors))):
                nearest = distances[wanting].argmin(axis=1)
                distances[wanting, nearest] = np.inf
                asked = block[wanting]
                block[wanting] = np.where(np.isnan(asked), self.donors[nearest], asked)
                wanting = wanting[np.isnan(block[wanting]).any(axis=1)]
            for i in wanting:
                axes = np.flatnonzero(np.isnan(block[i]))
                ranked = np.where(absent[:, axes], np.inf, distances[i, :, None])
                block[i, axes] = self.donors[ranked.argmin(axis=0), axes]
            values[rows] = np.where(np.isnan(block), centre, block)
        return values


def fit_filling(values: np.ndarray) -> Filling:
    incomplete = holed_rows(values)
    affordable = _BUDGET / max(1, len(incomplete)) / values.shape[1]
    size = int(np.clip(affordable, _FEWEST_DONORS, _MOST_DONORS))
    complete = np.delete(np.arange(len(values)), incomplete)
    pool = complete if 2 * len(complete) > len(values) else np.arange(len(values))
    return Filling(values[pool[sampled_rows(len(pool), size)]])


def filled_note(holes: np.ndarray, owners: list[Hashable]) -> list[str]:
    """`holes` counts per axis; the indicators of one category share their holes."""
    counts = Counter({owner: int(n) for owner, n in zip(owners, holes, strict=True) if n})
    if not counts:
        return []
    where = listed(f"{count:,} in {quoted(column)}" for column, count in counts.most_common())
    cells = counted(counts.total(), "missing or infinite cell")
    return [f"Filled {cells} from the most similar row: {where}."]
