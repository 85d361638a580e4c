"""Vectors as columns: those in cells, an AnnData's obsm entry, or a model's for a text."""

import os
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from kdash.core.text import counted, named, quoted
from kdash.data.options import DataOptions
from kdash.data.preparation.roles import Role, describing_texts
from kdash.data.preparation.sentences import embedded
from kdash.data.preparation.texts import joined
from kdash.data.readers.values import sampled_rows
from kdash.data.readers.vectors import as_vectors, vector_size
from kdash.errors import DataError

LONG = 16  # a vector of so many numbers is an embedding, and the table's content
VECTORS_ASIDE = Role("ignored", "vectors", harmless=True)


@dataclass(frozen=True, eq=False)
class Vectors:
    """Spells each vector out as the columns name[0], name[1] and so on."""

    sizes: dict[Hashable, int]
    texts: list[Hashable]  # the model's input, or else what only describes the clusters
    model: str | None = None  # its vectors go by the name of the first text

    @property
    def columns(self) -> list[Hashable]:
        """Those that new rows must have."""
        return list(dict.fromkeys([*self.sizes, *(self.texts if self.model else ())]))

    def spelled(self, columns: list[Hashable]) -> list[Hashable]:
        """With each vector's own columns in its place."""
        own = [c for c in columns if c in self.sizes or c not in self.columns]
        return [
            name
            for c in own
            for name in ([f"{c}[{i}]" for i in range(self.sizes[c])] if c in self.sizes else [c])
        ]

    @property
    def notes(self) -> list[str]:
        return [
            f"Embedded the text of {named(self.texts)} in {size:,} numbers, with {self.model!r}."
            if self.model and column in self.texts
            else f"Took {quoted(column)} as vectors of {counted(size, 'number')}."
            for column, size in self.sizes.items()
        ]

    def __call__(self, table: pd.DataFrame, ready: Mapping[Any, np.ndarray]) -> pd.DataFrame:
        """`ready` holds the vectors that need not be made."""
        parts = [table.drop(columns=[c for c in self.sizes if c in table and c not in self.texts])]
        for column, size in self.sizes.items():
            if column in ready:
                values = ready[column]
            elif self.model and column in self.texts:
                values = embedded(joined(table, self.texts), self.model, download=False)
            else:
                values = as_vectors(table[column], size)
            if values.shape[1] != size:
                raise DataError(
                    f"{quoted(column)} has {values.shape[1]:,} numbers a row, not {size:,}."
                )
            parts.append(
                pd.DataFrame(values, table.index, self.spelled([column]), dtype=float, copy=False)
            )
        whole = pd.concat(parts, axis=1)
        return whole.loc[:, ~whole.columns.duplicated(keep="last")]


def vectors_in(table: pd.DataFrame) -> dict[Hashable, np.ndarray]:
    worded = [column for column, kind in table.dtypes.items() if kind.kind in "OU"]
    return {c: as_vectors(table[c], size) for c in worded if (size := vector_size(table[c]))}


def vector_content(
    vectors: dict[Hashable, np.ndarray], options: DataOptions
) -> dict[Hashable, Role] | None:
    """An embedding is all that is clustered, unless the user has chosen otherwise."""
    aside = set(map(str, options.roles or {}))
    long = [c for c, values in vectors.items() if values.shape[1] >= LONG and str(c) not in aside]
    if not long or options.columns is not None or options.text_model is not None:
        return None
    return dict.fromkeys(long, Role("feature", "an embedding"))


def fit_vectors(
    table: pd.DataFrame,
    vectors: dict[Hashable, np.ndarray],
    texts: list[Hashable],
    roles: dict[Hashable, Role],
    options: DataOptions,
) -> tuple[Vectors, pd.DataFrame]:
    """`texts` are those to embed."""
    model = os.fspath(options.text_model) if texts else None
    if model is not None:
        vectors = {**vectors, texts[0]: embedded(joined(table, texts), model, download=True)}
    sizes = {column: values.shape[1] for column, values in vectors.items()}
    form = Vectors(sizes, texts or describing_texts(roles) * (max(sizes.values()) >= LONG), model)
    return form, form(table, vectors)


def suits_cosine(values: np.ndarray) -> bool:
    """Not if they are centred, as components are: their origin then lies amid the rows."""
    some = values[sampled_rows(len(values))]
    some = some[np.isfinite(some).all(axis=1)]
    if values.shape[1] < LONG or len(some) < 2:
        return False
    some = some / np.abs(some).max().clip(1e-300)
    return bool(np.sum(some.mean(axis=0) ** 2) > 3 * some.var(axis=0).sum() / len(some))
