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
from kdash.data.preparation.counts import Expression, as_counts, fit_expression
from kdash.data.preparation.embeddings import Vectors
from kdash.data.preparation.genes import gene_names, turned
from kdash.data.preparation.long_tables import LongTable
from kdash.data.preparation.placeholders import masked
from kdash.data.preparation.recipe import Form, Recipe
from kdash.data.preparation.texts import Terms
from kdash.data.readers.columns import as_numbers, cells_of, mark_in
from kdash.data.readers.files import read
from kdash.data.readers.numbers import Spelling
from kdash.data.readers.source import Data, Source, with_columns
from kdash.data.readers.values import SAMPLE_ROWS, as_floats, categories, is_number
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
    layer: str | None = None

    @property
    def inputs(self) -> list[Hashable]:
        return inputs_of(self.columns, self.recipe.form)

    def read(self, data: Data, options: DataOptions | None = None) -> tuple[Source, Matrix]:
        """The new rows as they were given, and encoded for `recipe.apply`.

        Columns are found by name. Without the names, there must be one for each column of the
        table, or one for each that was clustered.
        """
        options = options or DataOptions()
        mark = self.decimal if options.decimal == "auto" else options.decimal
        options, form = replace(options, layer=options.layer or self.layer), self.recipe.form
        source = self._in_layout(read(data, replace(options, decimal=mark)))
        if not source.has_header and not set(self.inputs) <= set(source.table.columns):
            raise DataError(
                f"{quoted(source.name)} has no row of headings to find {named(self.inputs)} by."
            )
        if isinstance(form, Terms):
            return source, form(self._clustered(source.as_given(), form.columns))
        if self.recipe.encoding is None:
            return source, self._matrix(source)
        if isinstance(form, Vectors):
            ready = {
                name: source.embeddings[name]
                for name in form.sizes
                if isinstance(name, str) and name in source.embeddings
            }
            given = source.as_spelled()
            bare = list(given.columns) == list(range(len(self.columns)))  # an array of the vectors
            if not (bare or set(map(str, self.columns)) <= set(map(str, given.columns))):
                given = form(
                    self._clustered(given, [c for c in self.inputs if c not in ready]), ready
                )
        elif source.sparse is None:
            given = source.as_spelled()
        else:
            given = pd.DataFrame(source.sparse.toarray(), columns=source.sparse_columns)
        table = self._clustered(given)
        # A cell that both marks can read follows the table, whatever rows come with it, unless
        # the batch as a whole is written the other way.
        if options.decimal == "auto" and self._mark_of(table) not in (mark, None):
            mark = _OTHER_MARK[mark]
            if source.dialect is not None and not isinstance(data, IOBase):
                source = read(data, replace(options, decimal=mark))
        numbers = self._numbers(table, mark)
        for column, values in numbers.items():
            if np.isnan(values).all() and categories(table[column]).nunique() > _STAND_INS:
                raise DataError(f"The column {quoted(column)} should hold numbers.")
        table = masked(with_columns(table, numbers), self.placeholders)
        return source, self.recipe.encoding(table)

    def _in_layout(self, source: Source) -> Source:
        form, table = self.recipe.form, source.table
        if source.sparse is not None or str(self.columns[0]) in map(str, table.columns):
            return source
        if isinstance(form, LongTable):
            self._clustered(table, form.columns)
            return form(source)
        genes = gene_names(source)
        return (
            source if genes is None or self.columns[0] not in set(genes) else turned(source, genes)
        )

    def _mark_of(self, table: pd.DataFrame) -> str | None:
        kinds = table.dtypes.to_dict()
        written = [column for column in self.spellings if kinds[column].kind in "OU"]
        return mark_in(
            [cells_of(table[column].iloc[:SAMPLE_ROWS]) for column in written], firmly=True
        )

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
        form = self.recipe.form
        if source.sparse is None and isinstance(form, Expression):
            source = as_counts(source, DataOptions(counts=True), set()) or source
        if source.sparse is None:
            return csr_array(as_floats(self._clustered(source.table)))
        assert source.sparse_columns is not None
        places = self._places(source.sparse_columns, self.columns)
        if not isinstance(form, Expression):
            return csr_array(source.sparse[:, places], dtype=float)
        if (
            form.depth is not None
            and source.genes
            and fit_expression(source.sparse, DataOptions())[0].depth is None
        ):
            raise DataError("The clusters were made of raw counts, but the new rows hold none.")
        return form(source.sparse, places)

    def _clustered(self, new: pd.DataFrame, wanted: list[Hashable] | None = None) -> pd.DataFrame:
        wanted = self.columns if wanted is None else wanted
        names = pd.Index(wanted, dtype=object, tupleize_cols=False)
        return new.iloc[:, self._places(new.columns, wanted)].set_axis(names, axis=1)

    def _places(self, names: pd.Index, wanted: list[Hashable]) -> np.ndarray:
        if wanted and list(names) == list(range(len(names))):
            if len(names) == self.width and wanted == self.columns:
                return self.positions
            if len(names) == len(wanted):
                return np.arange(len(names))
            raise DataError(
                f"The new rows have {len(names):,} unnamed columns, not {len(wanted):,}."
            )
        places = {str(name): place for place, name in enumerate(names)}
        if absent := [str(column) for column in wanted if str(column) not in places]:
            spare = {name.lower(): name for name in places.keys() - set(map(str, wanted))}
            near = get_close_matches(absent[0].lower(), spare, n=1, cutoff=0.8)
            hint = f" Is {quoted(spare[near[0]])} meant as {quoted(absent[0])}?" if near else ""
            raise DataError(f"The new rows lack {named(absent)}.{hint}")
        return np.array([places[str(column)] for column in wanted], dtype=int)


def inputs_of(columns: list[Hashable], form: Form | None) -> list[Hashable]:
    """The user's own columns behind the clustered ones."""
    if isinstance(form, Vectors):
        spelled = set(form.spelled(form.columns))
        return [*form.columns, *(column for column in columns if column not in spelled)]
    return form.columns if isinstance(form, LongTable) else columns
