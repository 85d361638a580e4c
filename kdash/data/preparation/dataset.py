"""A table made ready for clustering, with the way back to its rows."""

from collections.abc import Hashable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from kdash.core.space import Space
from kdash.core.text import named, quoted
from kdash.data.options import DataOptions
from kdash.data.preparation.labels import align, as_columns, counts_up, in_order
from kdash.data.preparation.placeholders import masked
from kdash.data.preparation.recipe import Recipe
from kdash.data.preparation.roles import Role, set_aside, with_role
from kdash.data.readers.columns import as_numbers
from kdash.data.readers.files import read
from kdash.data.readers.numbers import Spelling
from kdash.data.readers.source import Data, Source, with_columns
from kdash.data.readers.values import as_floats, categories, is_number
from kdash.errors import DataError


@dataclass(frozen=True, eq=False)
class Dataset:
    source: Source
    table: pd.DataFrame  # every row to be labelled, in original units, on the input's index
    rows: np.ndarray  # positions in `table` of the rows of `space`
    space: Space
    columns: list[Hashable]  # the columns that were clustered
    axes: list[str]  # a name for each column of `space.X`
    options: DataOptions
    roles: dict[Hashable, Role] = field(default_factory=dict)  # for each column of `source.table`
    recipe: Recipe | None = None  # None for ready distances
    truth: np.ndarray | None = None  # class codes per row of `space`; -1 where unknown
    classes: tuple[str, ...] = ()  # the name of each class code
    annotations: pd.DataFrame | None = None  # one row per row of `space`
    notes: tuple[str, ...] = ()
    # By column, the numbers that stood for missing values, which `table` has as NaN.
    placeholders: dict[Hashable, list[float]] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.source.name

    @property
    def path(self) -> str | None:
        """The file that was read, if any."""
        return self.source.path

    @property
    def scale(self) -> str:
        """The scaling that was applied: what "auto" came to."""
        return "none" if self.recipe is None else self.recipe.scale

    @property
    def axis_owners(self) -> tuple[str, ...]:
        """`axes`, but with a category's own name for each of its indicators."""
        encoding = None if self.recipe is None else self.recipe.encoding
        if encoding is None or self.space.owners is None:
            return tuple(self.axes)
        return tuple(map(str, encoding.owners))

    @property
    def caveat(self) -> str:
        """A sentence to lead the answer if most columns were set aside unasked; otherwise empty."""
        used = with_role(self.roles, "feature")
        chosen = self.options.columns is not None or self.recipe is None
        if chosen or len(set_aside(self.roles)) <= len(used):
            return ""
        return (
            f"Most columns were set aside: this answer rests on only {len(used):,} of the "
            f"{len(self.roles):,} ({named(used)})."
        )

    def row_names(self, positions: np.ndarray) -> list[str]:
        """What to call the rows at these positions in `table`."""
        columns = with_role(self.roles, "name") if self.options.cluster == "rows" else []
        names = self.table[columns[0]].iloc[positions] if columns else self.table.index[positions]
        return [str(name) for name in names]

    def align(self, own: pd.Index | None, count: int, what: str) -> tuple[np.ndarray, str]:
        """Where each row of `table` is among `count` values: by ID, by index, or by position."""
        table, columns = self.table, []
        if own is not None and own.name is not None and own.name in table.columns:
            columns = [own.name]
        elif own is not None and counts_up(table.index) and not counts_up(own):
            columns = with_role(self.roles, "name") if self.options.cluster == "rows" else []
        names = {f"the column {quoted(column)}": pd.Index(table[column]) for column in columns}
        # The index of a shuffled Series says nothing about the rows of an array made from it.
        if self.source.indexed or count != len(table):
            unnamed = own is not None and own.name is None  # and so pandas' own, not a file's IDs
            names = {"index": table.index} | names if unnamed else names | {"index": table.index}
        return align(own, count, names, len(table), what)

    def per_row(self, values: object, name: str) -> list[pd.Series]:
        """The columns of these values, in the order of the rows of `table`."""
        given, own = as_columns(values, name)
        return in_order(given, self.align(own, len(given[0]), name)[0])

    def place(self, data: Data) -> tuple[np.ndarray, Space]:
        """Put new rows through the same preparation: which of them are usable, and their Space.

        Columns are found by name. Without the names, there must be one for each column of the
        table, or one for each that was clustered.
        """
        if self.recipe is None:
            raise DataError("New rows cannot be placed among ready distances or similarities.")
        source = read(data, DataOptions(decimal=self.source.decimal))
        if self.recipe.encoding is not None:
            sparse = source.sparse
            new = source.as_given() if sparse is None else pd.DataFrame(sparse.toarray())
            return self.recipe.apply(self._read_alike(self._with_names(new)))
        matrix = csr_array(as_floats(source.table)) if source.sparse is None else source.sparse
        if matrix.shape[1] != len(self.columns):
            raise DataError(
                f"The new rows have {matrix.shape[1]:,} columns, not {len(self.columns):,}."
            )
        return self.recipe.apply(matrix)

    def _read_alike(self, new: pd.DataFrame) -> pd.DataFrame:
        """Cells are read as the table's were, and never by a guess from the rows beside them."""
        numbers, usual = {}, Spelling(self.source.decimal)
        kinds, new_kinds = self.table.dtypes.to_dict(), new.dtypes.to_dict()
        for column in self.columns:
            if is_number(kinds[column]) and not is_number(new_kinds[column]):
                numbers[column] = as_numbers(new[column], self.source.spellings.get(column, usual))
                if np.isnan(numbers[column]).all() and categories(new[column]).nunique() > 3:
                    raise DataError(f"The column {quoted(column)} should hold numbers.")
        codes = {c: self.placeholders[c] for c in self.columns if c in self.placeholders}
        return masked(with_columns(new, numbers), codes)

    def _with_names(self, new: pd.DataFrame) -> pd.DataFrame:
        if list(new.columns) == list(range(new.shape[1])):
            for names in (self.table.columns, self.columns):
                if len(names) == new.shape[1]:
                    return new.set_axis(names, axis=1)
            raise DataError(
                f"The new rows have {new.shape[1]:,} columns, not {self.table.shape[1]:,}."
            )
        if absent := [column for column in self.columns if column not in new.columns]:
            raise DataError(f"The new rows lack {named(absent)}.")
        return new
