"""A table made ready for clustering, with the way back to its rows."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from kdash.core.space import Space
from kdash.core.text import counted, named, quoted
from kdash.data.options import DataOptions
from kdash.data.preparation.counts import Expression, fit_expression
from kdash.data.preparation.cycles import Cycle
from kdash.data.preparation.embeddings import Vectors
from kdash.data.preparation.intake import Intake, inputs_of
from kdash.data.preparation.labels import align, as_columns, counts_up, in_order
from kdash.data.preparation.markers import Markers
from kdash.data.preparation.recipe import Form, Recipe
from kdash.data.preparation.roles import Role, set_aside, with_role
from kdash.data.preparation.scaling import UnitRows
from kdash.data.preparation.texts import Terms, joined, term_counts
from kdash.data.readers.numbers import Spelling
from kdash.data.readers.source import Data, Source, with_columns
from kdash.data.readers.values import as_floats, is_number
from kdash.errors import DataError

NO_NEW_ROWS = "New rows cannot be placed among ready distances or similarities."
_SHARED_TERM = 3  # a word in fewer texts could give them away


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
    def size(self) -> str:
        """Its rows, in words."""
        rows, everyone = len(self.table), self.source.sampled_from
        return f"{rows:,} sampled of {everyone:,} rows" if everyone else counted(rows, "row")

    @property
    def scale(self) -> str:
        """The scaling that was applied: what "auto" came to."""
        return "none" if self.recipe is None else self.recipe.scale

    @property
    def axis_owners(self) -> tuple[str, ...]:
        """`axes`, but with a category's own name for each of its indicators."""
        encoding = None if self.recipe is None else self.recipe.encoding
        if encoding is None or self.axes != encoding.axes:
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

    @property
    def form(self) -> Form | None:
        return None if self.recipe is None else self.recipe.form

    @property
    def inputs(self) -> list[Hashable]:
        """The user's columns behind `columns`."""
        return inputs_of(self.columns, self.form)

    @property
    def cycles(self) -> dict[Hashable, Cycle]:
        """The clustered columns that wrap, with a longitude if the rows lie across its ends."""
        if self.recipe is None or (encoding := self.recipe.encoding) is None:
            return {}
        across = [
            cycle
            for cycle in (place.longitude for place in encoding.places)
            if self.table[cycle.column].max() - self.table[cycle.column].min() > 180
        ]
        return {cycle.column: cycle for cycle in (*encoding.cycles, *across)}

    @cached_property
    def profiled(self) -> pd.DataFrame:
        """`table`, but with curves in z-scores if their shapes were compared."""
        if self.recipe is None or (curves := self.recipe.curves) is None or not curves.shape:
            return self.table
        values = np.full((len(self.table), len(self.columns)), np.nan)
        given = as_floats(self.table.loc[:, pd.Index(self.columns)])[self.rows]
        shapes = UnitRows(centred=True)(curves(np.where(np.isinf(given), np.nan, given)))
        values[self.rows] = shapes * np.sqrt(len(self.columns))
        return with_columns(self.table, pd.DataFrame(values, columns=pd.Index(self.columns)))

    @cached_property
    def texts(self) -> pd.Series | None:
        """Each row's text, if that was clustered or stands beside its embedding."""
        form = self.form
        columns = (
            form.columns
            if isinstance(form, Terms)
            else form.texts
            if isinstance(form, Vectors)
            else []
        )
        return joined(self.table, columns) if columns else None

    @cached_property
    def markers(self) -> Markers | None:
        """What describes the clusters in place of the columns of `table`, if anything does."""
        source, form = self.source, self.form
        if self.texts is not None:
            counts, terms = term_counts(self.texts, fewest=_SHARED_TERM)
            if not terms and isinstance(form, Terms):
                counts, terms = term_counts(self.texts, form.terms)
            return Markers(pd.Index(terms), counts.sign(), are_terms=True) if terms else None
        matrix, names = source.sparse, source.sparse_columns
        if matrix is None or names is None or self.recipe is None:
            return None
        if isinstance(form, Expression | Vectors):
            expression = (
                form if isinstance(form, Expression) else fit_expression(matrix, DataOptions())[0]
            )
            return Markers(names, matrix, expression.factors(matrix))
        if self.recipe.encoding is not None:
            return None
        if self.options.turned:
            matrix, names = (
                matrix[:, names.get_indexer_for(self.table.index)].T.tocsr(),
                source.table.index,
            )
        elif self.options.columns is not None:
            matrix, names = matrix[:, names.get_indexer_for(self.columns)], pd.Index(self.columns)
        return Markers(names, matrix)

    def row_names(self, positions: np.ndarray) -> list[str]:
        """What to call the rows at these positions in `table`."""
        columns = with_role(self.roles, "name") if not self.options.turned else []
        names = self.table[columns[0]].iloc[positions] if columns else self.table.index[positions]
        return [str(name) for name in names]

    def align(self, own: pd.Index | None, count: int, what: str) -> tuple[np.ndarray, str]:
        """Where each row of `table` is among `count` values: by ID, by index, or by position."""
        table, columns = self.table, []
        if own is not None and own.name is not None and own.name in table.columns:
            columns = [own.name]
        elif own is not None and counts_up(table.index) and not counts_up(own):
            columns = with_role(self.roles, "name") if not self.options.turned else []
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

    @property
    def intake(self) -> Intake:
        """The way of new rows into `space`."""
        if self.recipe is None:
            raise DataError(NO_NEW_ROWS)
        if not self.recipe.replayable:
            raise DataError(
                "This file is too old to hold the preparation. Analyse its table again."
            )
        source, kinds = self.source, self.table.dtypes.to_dict()
        everyone = self.table.columns if self.columns[0] in kinds else pd.Index(self.columns)
        if (
            self.recipe.encoding is None
            and not self.options.turned
            and source.sparse_columns is not None
        ):
            everyone, kinds = source.sparse_columns, {}
        numeric = [c for c in self.columns if c in kinds and is_number(kinds[c])]
        return Intake(
            self.recipe,
            self.columns,
            everyone.get_indexer_for(self.columns),
            len(everyone),
            source.decimal,
            {column: source.spellings.get(column, Spelling(source.decimal)) for column in numeric},
            {c: self.placeholders[c] for c in numeric if c in self.placeholders},
            self.options.layer,
        )

    def place(self, data: Data) -> tuple[np.ndarray, Space]:
        """Put new rows through the same preparation: which of them are usable, and their Space."""
        intake = self.intake
        return intake.recipe.apply(intake.read(data)[1])
