"""Data on its way in."""

import os
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import IO, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.sparse import csr_array, sparray

from kdash.data.readers.numbers import Spelling


@dataclass(frozen=True)
class Upload:
    """A file's name and content. The name is only shown: nothing is opened by it."""

    name: str
    content: bytes = field(repr=False)


@dataclass(frozen=True)
class Glimpse:
    """The first lines of a file, and the options that bear on reading it."""

    options: tuple[str, ...] = ()
    lines: list[str] = field(default_factory=list)
    sheets: tuple[str, ...] = ()
    sheet: str | None = None


@dataclass(frozen=True)
class Dialect:
    """How a text file is written."""

    separator: str = ","
    newline: str = "\r\n"
    encoding: str = "utf-8"


@dataclass(frozen=True, eq=False)
class Source:
    """A table as it was read. It can be prepared many times without reading it again."""

    name: str
    table: pd.DataFrame  # with unique column names; of sparse data, only what describes the rows
    notes: tuple[str, ...] = ()
    sheets: tuple[str, ...] = ()  # all of the workbook's
    sheet: str | None = None  # the one that was read
    path: str | None = None
    sparse: csr_array | None = None
    sparse_columns: pd.Index | None = None
    indexed: bool = True  # False for an array or a list, whose rows have only their positions
    sampled_from: int = 0  # the rows of the table, if this is only a sample of it
    # Roles that the file itself gives to columns, by the names of ROLES.
    declared: dict[Hashable, str] = field(default_factory=dict)

    genes: bool = False  # whether the columns are known to be genes
    layers: tuple[str, ...] = ()  # all that an AnnData offers to cluster
    layer: str | None = None  # the one that was asked for
    embeddings: dict[str, np.ndarray] = field(default_factory=dict)  # its obsm
    # What the file says of its columns, if it declares itself a table of genes by samples.
    samples: pd.DataFrame | None = None
    # If this is the user's table in another layout: that one, and where each of its rows is here.
    original: Source | None = None
    positions: np.ndarray | None = None

    # How the table was written, to give it back unchanged and to read new rows alike.
    cells: pd.DataFrame | None = None  # as given, of the columns that `table` may hold otherwise
    spellings: dict[Hashable, Spelling] = field(default_factory=dict)  # of numbers written as text
    # Each given column's heading and its name in `table`, or None if it was blank throughout.
    headings: tuple[tuple[Hashable, Hashable], ...] = ()
    has_header: bool = True
    decimal: str = "."
    dialect: Dialect | None = None  # of a text file

    @property
    def as_read(self) -> Source:
        """In the user's own layout."""
        return self.original or self

    def as_given(self) -> pd.DataFrame:
        """The table with each cell as the user wrote it."""
        return self.table if self.cells is None else with_columns(self.table, self.cells)

    def as_spelled(self) -> pd.DataFrame:
        """The same for the numbers that were read from text, so that they can be read otherwise."""
        spelled = [] if self.cells is None else [c for c in self.cells if c in self.spellings]
        return self.table if self.cells is None else with_columns(self.table, self.cells[spelled])


_File = str | os.PathLike[str] | IO[bytes] | IO[str] | Upload
Data = _File | ArrayLike | pd.DataFrame | Mapping[Any, ArrayLike] | sparray | Source


def with_columns(table: pd.DataFrame, columns: Any) -> pd.DataFrame:
    """The table with these columns, a frame or a dict of arrays, in place of its own."""
    if not len(names := list(columns)):
        return table
    new = pd.DataFrame(columns).set_axis(table.index)
    return pd.concat([table.drop(columns=names), new], axis=1).loc[:, table.columns]
