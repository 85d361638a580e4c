"""From the chosen columns of a table to a matrix, with NaN for what is missing."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from kdash.data.answers import Scale
from kdash.data.limits import MAX_CELLS, MAX_MAGNITUDE, check_count
from kdash.data.profiles import as_floats, categories, is_number
from kdash.data.wording import listed, named, quoted, quoting
from kdash.errors import DataError

_SCALES_TOLD = 4


@dataclass(frozen=True, eq=False)
class Encoding:
    """Quantities come first, then one 0/1 indicator for each level of each category."""

    quantities: list[Any]
    levels: dict[Any, list[str]]
    scales: dict[Any, Scale]  # worded answers and ordered categories, which are quantities

    @property
    def owners(self) -> list[Any]:
        """The column behind each axis."""
        return [*self.quantities, *(c for c, levels in self.levels.items() for _ in levels)]

    @property
    def axes(self) -> list[str]:
        pairs = [f"{c} = {level}" for c, levels in self.levels.items() for level in levels]
        return [*map(str, self.quantities), *pairs]

    @property
    def notes(self) -> list[str]:
        groups: dict[tuple[Any, ...], list[Any]] = {}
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
        blocks = [values]
        for column, levels in self.levels.items():
            codes = _codes(table[column], levels)[:, None]
            blocks.append(np.where(np.isnan(codes), np.nan, codes == np.arange(len(levels))))
        return np.hstack(blocks) if self.levels else values


def fit_encoding(table: pd.DataFrame, columns: list[Any], scales: dict[Any, Scale]) -> Encoding:
    dtypes, levels = table.dtypes.to_dict(), {}
    for column in columns:
        dtype = dtypes[column]
        if column not in scales and not is_number(dtype) and dtype.kind not in "bM":
            levels[column] = sorted(categories(table[column]).dropna().unique())
    quantities = [column for column in columns if column not in levels]
    width = len(quantities) + sum(map(len, levels.values()))
    check_count(len(table) * width, "cells once its categories are spelled out", MAX_CELLS)
    return Encoding(quantities, levels, {c: scales[c] for c in quantities if c in scales})


def _codes(values: pd.Series, levels: list[str]) -> np.ndarray:
    codes = pd.Index(levels, dtype=object).get_indexer(categories(values).astype(object))
    return np.where(codes < 0, np.nan, codes)


def _quantities(table: pd.DataFrame, columns: list[Any], scales: dict[Any, Scale]) -> np.ndarray:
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
