"""A table made ready for clustering, with the way back to its rows."""

from collections.abc import Hashable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from kdash.core.space import Space
from kdash.core.text import named, quoted
from kdash.data.options import DataOptions
from kdash.data.preparation.intake import Intake
from kdash.data.preparation.labels import align, as_columns, counts_up, in_order
from kdash.data.preparation.recipe import Recipe
from kdash.data.preparation.roles import Role, set_aside, with_role
from kdash.data.readers.numbers import Spelling
from kdash.data.readers.source import Data, Source
from kdash.data.readers.values import is_number
from kdash.errors import DataError

NO_NEW_ROWS = "New rows cannot be placed among ready distances or similarities."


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
        everyone = self.table.columns if kinds else pd.Index(self.columns)
        if not kinds and self.options.cluster == "rows" and source.sparse_columns is not None:
            everyone = source.sparse_columns
        numeric = [column for column in self.columns if kinds and is_number(kinds[column])]
        return Intake(
            self.recipe,
            self.columns,
            everyone.get_indexer_for(self.columns),
            len(everyone),
            source.decimal,
            {column: source.spellings.get(column, Spelling(source.decimal)) for column in numeric},
            {c: self.placeholders[c] for c in numeric if c in self.placeholders},
        )

    def place(self, data: Data) -> tuple[np.ndarray, Space]:
        """Put new rows through the same preparation: which of them are usable, and their Space."""
        intake = self.intake
        return intake.recipe.apply(intake.read(data)[1])
