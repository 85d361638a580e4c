"""Reads new rows as a table's own were read."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from difflib import get_close_matches
from io import IOBase

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from kdash.core.text import named, quoted
from kdash.data.options import DataOptions
from kdash.data.preparation.components import Matrix
from kdash.data.preparation.placeholders import masked
from kdash.data.preparation.recipe import Recipe
from kdash.data.readers.columns import as_numbers
from kdash.data.readers.files import read
from kdash.data.readers.numbers import Spelling
from kdash.data.readers.source import Data, Source, with_columns
from kdash.data.readers.values import as_floats, categories, is_number
from kdash.errors import DataError

_OTHER_MARK = {".": ",", ",": "."}
_STAND_INS = 3  # so many different words may stand for missing numbers


@dataclass(frozen=True, eq=False)
class Intake:
    """It knows the clustered columns only."""

    recipe: Recipe
    columns: list[Hashable]
    positions: np.ndarray  # of these among all columns of the table
    width: int  # of the table
    decimal: str
    spellings: dict[Hashable, Spelling]  # for each column of numbers
    placeholders: dict[Hashable, list[float]]

    def read(self, data: Data, options: DataOptions | None = None) -> tuple[Source, Matrix]:
        """The new rows as they were given, and encoded for `recipe.apply`.

        Columns are found by name. Without the names, there must be one for each column of the
        table, or one for each that was clustered.
        """
        options = options or DataOptions()
        mark = self.decimal if options.decimal == "auto" else options.decimal
        source = read(data, replace(options, decimal=mark))
        if not source.has_header and not set(self.columns) <= set(source.table.columns):
            raise DataError(
                f"{quoted(source.name)} has no row of headings to find {named(self.columns)} by."
            )
        if self.recipe.encoding is None:
            return source, self._matrix(source)
        given = (
            source.as_given()
            if source.sparse is None
            else pd.DataFrame(source.sparse.toarray(), columns=source.sparse_columns)
        )
        table = self._clustered(given)
        numbers = self._numbers(table, mark)
        if options.decimal == "auto" and (unread := _holes(numbers)):
            # A cell that both marks can read follows the table, whatever rows come with it, unless
            # the batch as a whole is written the other way.
            other = self._numbers(table, _OTHER_MARK[mark])
            if 2 * _holes(other) < unread:
                numbers = other
                if source.dialect is not None and not isinstance(data, IOBase):
                    source = read(data, replace(options, decimal=_OTHER_MARK[mark]))
        for column, values in numbers.items():
            if np.isnan(values).all() and categories(table[column]).nunique() > _STAND_INS:
                raise DataError(f"The column {quoted(column)} should hold numbers.")
        table = masked(with_columns(table, numbers), self.placeholders)
        return source, self.recipe.encoding(table)

    def _numbers(self, table: pd.DataFrame, mark: str) -> dict[Hashable, np.ndarray]:
        kinds = table.dtypes.to_dict()
        return {
            column: as_numbers(
                table[column], own if mark == self.decimal else replace(own, mark=mark)
            )
            for column, own in self.spellings.items()
            if not is_number(kinds[column])
        }

    def _matrix(self, source: Source) -> csr_array:
        if source.sparse is None:
            return csr_array(as_floats(self._clustered(source.table)))
        assert source.sparse_columns is not None
        return source.sparse[:, self._places(source.sparse_columns)]

    def _clustered(self, new: pd.DataFrame) -> pd.DataFrame:
        names = pd.Index(self.columns, dtype=object, tupleize_cols=False)
        return new.iloc[:, self._places(new.columns)].set_axis(names, axis=1)

    def _places(self, names: pd.Index) -> np.ndarray:
        if list(names) == list(range(len(names))):
            if len(names) == self.width:
                return self.positions
            if len(names) == len(self.columns):
                return np.arange(len(names))
            raise DataError(
                f"The new rows have {len(names):,} unnamed columns, not {len(self.columns):,}."
            )
        places = {str(name): place for place, name in enumerate(names)}
        if absent := [str(column) for column in self.columns if str(column) not in places]:
            spare = {name.lower(): name for name in places.keys() - set(map(str, self.columns))}
            near = get_close_matches(absent[0].lower(), spare, n=1, cutoff=0.8)
            hint = f" Is {quoted(spare[near[0]])} meant as {quoted(absent[0])}?" if near else ""
            raise DataError(f"The new rows lack {named(absent)}.{hint}")
        return np.array([places[str(column)] for column in self.columns])


def _holes(numbers: dict[Hashable, np.ndarray]) -> int:
    return sum(int(np.isnan(values).sum()) for values in numbers.values())
