"""The Dataset of a matrix: ready distances, sparse values, counts, or an entry of obsm."""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from kdash.core.space import Space
from kdash.core.text import counted, named
from kdash.data.options import DataOptions
from kdash.data.preparation.counts import are_counts, fit_expression, takes_counts, variable_genes
from kdash.data.preparation.dataset import Dataset
from kdash.data.preparation.dissimilarities import READY, expanded, space_of_matrix, square_columns
from kdash.data.preparation.embeddings import Vectors
from kdash.data.preparation.fitting import check_rows, fit_dense, fit_sparse
from kdash.data.preparation.recipe import Recipe
from kdash.data.preparation.roles import (
    CHOSEN,
    Role,
    assign_roles,
    column_named,
    columns_named,
    role_notes,
    with_role,
)
from kdash.data.readers import names
from kdash.data.readers.columns import names_beside
from kdash.data.readers.source import Source
from kdash.errors import DataError

_NARROW = 50  # a sparse matrix of so few columns is no smaller than its components
_DENSE_CELLS = 25_000_000
SPARSE_METRICS = ("auto", "euclidean", "cosine")


def of_matrix(source: Source, table: pd.DataFrame, options: DataOptions) -> Dataset:
    if options.log or options.scale not in ("auto", "none") or options.transform != "none":
        raise DataError("Ready distances or similarities cannot be scaled or transformed.")
    table = expanded(table)
    check_rows(len(table))
    given = {"truth": options.truth, "annotation": options.annotation}
    roles = {
        column_named(name, table): Role(role, CHOSEN)
        for role, name in given.items()
        if name is not None and pd.api.types.is_scalar(name)
    }
    columns = square_columns(table.drop(columns=list(roles)))
    space, notes = space_of_matrix(table.loc[:, pd.Index(columns)], options.metric == "similarity")
    if options.metric == "auto":
        notes.insert(0, "Took the table as distances: it is symmetric, with a zero diagonal.")
    roles |= dict.fromkeys(columns, Role("feature", "part of the matrix"))
    roles = {c: roles.get(c, Role("name", "not part of the matrix")) for c in table.columns}
    axes = [f"axis {i + 1}" for i in range(space.p)]
    dataset = Dataset(source, table, np.arange(len(table)), space, columns, axes, options, roles)
    return replace(dataset, notes=(*role_notes(roles), *notes))


def of_sparse(source: Source, options: DataOptions, as_given: bool) -> Dataset:
    matrix, table, columns = source.sparse, source.table, source.sparse_columns
    assert matrix is not None and columns is not None
    check_rows(len(columns if options.turned else table))
    roles = _describing_roles(source, options)
    chosen, notes = None, role_notes(roles)
    if options.columns is not None:
        chosen = columns.get_indexer_for(columns_named(options.columns, columns))
    known = source.genes or options.counts
    if (
        not as_given
        and takes_counts(options, source.genes)
        and (known or are_counts(matrix, False))
    ):
        expression, told = fit_expression(matrix, options)
        if chosen is None:
            chosen = variable_genes(matrix, expression)
            what = f"most variable of {counted(len(columns), 'gene' if source.genes else 'column')}"
            told += [f"Kept the {len(chosen):,} {what}."] * (len(chosen) < len(columns))
        made = fit_sparse(expression(matrix, chosen), options, expression)
        return dataset_of(source, table, list(columns[chosen]), options, roles, notes + told, made)
    if chosen is not None:
        matrix, columns = matrix[:, chosen], columns[chosen]
    if options.turned:
        matrix, table, columns = matrix.T.tocsr(), pd.DataFrame(index=columns), table.index
        notes.append(columns_note(len(table)))
    check_rows(len(table))
    if not len(columns):
        raise DataError("The table has no columns.")
    if len(columns) > _NARROW and options.metric in SPARSE_METRICS:
        made = fit_sparse(csr_array(matrix, dtype=float), options)
        return dataset_of(source, table, list(columns), options, roles, notes, made)
    if len(columns) > _NARROW and len(table) * len(columns) > _DENSE_CELLS:
        raise DataError("A sparse matrix this large needs the metric euclidean or cosine.")
    own = names_beside(table.columns, columns)
    dense = pd.DataFrame(matrix.toarray(), table.index, own, dtype=float)
    if options.metric in READY:
        return of_matrix(source, dense, options)
    made = fit_dense(dense, own, {}, options)
    table = pd.concat([table, dense], axis=1) if table.shape[1] else dense
    return dataset_of(source, table, own, options, roles, notes, made)


def of_entry(source: Source, options: DataOptions) -> Dataset:
    """An entry of obsm is taken as it is: whoever made it has prepared it."""
    assert source.layer is not None
    check_rows(len(source.table))
    values, roles = source.embeddings[source.layer], _describing_roles(source, options)
    form = Vectors({source.layer: values.shape[1]}, [])
    table, columns = form(source.table, {source.layer: values}), form.spelled([source.layer])
    if options.columns is not None:
        columns = columns_named(options.columns, columns)
    notes = [*role_notes(roles), *form.notes]
    if names.is_drawing(source.layer):
        notes.append("Such a drawing tears clusters out of smooth data: do not trust its gaps.")
    scale = "none" if options.scale == "auto" else options.scale
    made = fit_dense(table, columns, {}, replace(options, scale=scale), form)
    return dataset_of(source, table, columns, options, roles, notes, made)


def _describing_roles(source: Source, options: DataOptions) -> dict[Hashable, Role]:
    """Of the columns beside a matrix."""
    if not source.table.shape[1]:
        if options.roles or any(isinstance(v, str) for v in (options.truth, options.annotation)):
            raise DataError(
                "A sparse matrix has only features: give truth or annotation as values."
            )
        return {}
    roles = assign_roles(source.table, replace(options, columns=None), {}, (), content={})
    if chosen := with_role(roles, "feature"):
        raise DataError(f"{named(chosen)} can only describe the rows: it is not in their matrix.")
    return roles


def dataset_of(
    source: Source,
    table: pd.DataFrame,
    columns: list[Hashable],
    options: DataOptions,
    roles: dict[Hashable, Role],
    notes: list[str],
    made: tuple[Recipe, np.ndarray, Space],
) -> Dataset:
    recipe, rows, space = made
    dataset = Dataset(source, table, rows, space, columns, recipe.axes, options, roles, recipe)
    return replace(dataset, notes=(*notes, *recipe.notes))


def columns_note(count: int) -> str:
    return f"Clustered the table's {counted(count, 'column')}, which from here on are its rows."
