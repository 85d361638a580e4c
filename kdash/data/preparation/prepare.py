"""From a table to a Dataset."""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np
import pandas as pd

from kdash.core.text import counted, named
from kdash.data.limits import check_shape
from kdash.data.options import DataOptions
from kdash.data.preparation.dataset import Dataset
from kdash.data.preparation.dissimilarities import (
    expanded,
    looks_like_distances,
    space_of_matrix,
    square_columns,
)
from kdash.data.preparation.labels import class_codes
from kdash.data.preparation.placeholders import find_placeholders, masked, placeholder_notes
from kdash.data.preparation.recipe import check_rows, fit_dense, fit_sparse
from kdash.data.preparation.roles import (
    CHOSEN,
    Role,
    assign_roles,
    chosen_roles,
    column_named,
    columns_named,
    role_notes,
    with_descriptors,
    with_role,
)
from kdash.data.readers.answers import Scale, find_scales, no_answer_notes
from kdash.data.readers.columns import as_numbers, unique_names
from kdash.data.readers.files import read
from kdash.data.readers.source import Data, Source, with_columns
from kdash.data.readers.values import as_floats, is_number, sampled_rows
from kdash.errors import DataError

_NARROW = 50  # a sparse matrix of so few columns is no smaller than its components
_DENSE_CELLS = 25_000_000
_READY = ("precomputed", "similarity")


def prepare(data: Data, options: DataOptions, as_given: bool = False) -> Dataset:
    """Read `data` if need be, choose its features, and turn them into a Space.

    `as_given` takes every numeric column, and every number in it, at face value.
    """
    source = read(data, options)
    unasked = options.metric == "auto" and options.columns is None and not options.roles
    if source.sparse is not None:
        dataset = _of_sparse(source, options)
    elif options.metric in _READY or (unasked and looks_like_distances(source.table)):
        dataset = _of_matrix(source, source.table, options)
    else:
        dataset = _of_table(source, options, as_given)
    return _with_labels(replace(dataset, notes=(*source.notes, *dataset.notes)))


def for_segments(dataset: Dataset, scale: str) -> Dataset:
    """Under another scaling, and with the columns that only a search for gaps must leave out.

    Those are graded answers and, if most columns were set aside, categories. Its `options` stay
    the user's.
    """
    old, table, options = dataset.recipe, dataset.table, dataset.options
    assert old is not None and old.encoding is not None
    scales, roles = find_scales(table) | old.encoding.scales, dataset.roles
    if options.columns is None and options.cluster == "rows":
        graded = [column for column, answers in scales.items() if len(answers.codes) > 2]
        mixed = bool(dataset.caveat) and options.metric in ("auto", "gower") and scale == "rank"
        roles = with_descriptors(roles, table, graded, mixed)
    columns = list(
        dict.fromkeys([*dataset.columns, *(c for c in with_role(roles, "feature") if c in table)])
    )
    recipe, rows, space = fit_dense(table, columns, scales, replace(options, scale=scale))
    outdated = {*old.notes, *role_notes(dataset.roles)}
    notes = *(n for n in dataset.notes if n not in outdated), *role_notes(roles), *recipe.notes
    anew = Dataset(dataset.source, table, rows, space, columns, recipe.axes, options, roles, recipe)
    anew = replace(_with_labels(anew), placeholders=dataset.placeholders)
    return replace(anew, notes=notes)


def without_labels(dataset: Dataset, labellings: list[pd.Series]) -> Dataset:
    """Labels would seem to hold if a clustered column only repeated them."""
    table, options = dataset.table, dataset.options
    if not dataset.roles or dataset.recipe is None or options.cluster != "rows":
        return dataset
    some = sampled_rows(len(table), 1_000)
    given = {pd.factorize(labels.iloc[some])[0].tobytes() for labels in labellings}
    copies = [c for c in dataset.columns if pd.factorize(table[c].iloc[some])[0].tobytes() in given]
    if not copies or len(copies) == len(dataset.columns):
        return dataset
    roles = {**(options.roles or {}), **dict.fromkeys(copies, "annotation")}
    return prepare(dataset.source, replace(options, roles=roles))


def replayable(dataset: Dataset) -> Dataset:
    """Files before format 5 kept the table but not its recipe's steps, so it is prepared again."""
    if dataset.recipe is None or dataset.recipe.replayable:
        return dataset
    columns = with_role(dataset.roles, "feature") or dataset.options.columns
    options = replace(dataset.options, columns=columns, truth=None, annotation=None, roles=None)
    again = prepare(dataset.source, options)
    if again.scale != dataset.scale:
        again = prepare(dataset.source, replace(options, scale=dataset.scale))
    return again


def _of_table(source: Source, options: DataOptions, as_given: bool) -> Dataset:
    if len(source.table) and not source.table.shape[1]:
        raise DataError("The table has no columns.")
    check_rows(len(source.table))
    written = with_columns(source.table, _codes_asked_for(source, options))
    scales = find_scales(written)
    answers = with_columns(written, {c: scale(written[c]) for c, scale in scales.items()})
    placeholders = {} if as_given else find_placeholders(answers)
    numbers = masked(answers, placeholders)
    roles = assign_roles(numbers, options, source.declared, scales, as_given)
    columns, notes = with_role(roles, "feature"), role_notes(roles)

    placeholders = {c: placeholders[c] for c in columns if c in placeholders}
    notes += placeholder_notes(answers, placeholders)
    notes += no_answer_notes(written, answers, [c for c in columns if c in scales])
    scales = {c: scale.without(placeholders.get(c, [])) for c, scale in scales.items()}
    placeholders = {c: codes for c, codes in placeholders.items() if c not in scales}
    table = masked(written, placeholders)
    if options.cluster == "columns":
        table = _transposed(numbers, columns, with_role(roles, "name"))
        columns, scales, placeholders = list(table.columns), {}, {}
        notes.append(_columns_note(len(table)))
    dataset = _of_features(source, table, columns, scales, options, roles, notes)
    return replace(dataset, placeholders=placeholders)


def _codes_asked_for(source: Source, options: DataOptions) -> dict[Hashable, np.ndarray]:
    """Cells such as 03 and 14:30 are numbers after all, if the user makes features of them."""
    table, spellings = source.table, source.spellings
    chosen = chosen_roles(table, options) if options.metric != "gower" else {}
    wanted = [c for c, role in chosen.items() if role == "feature" and c in spellings]
    return {c: as_numbers(table[c], spellings[c]) for c in wanted if not is_number(table[c].dtype)}


def _of_features(
    source: Source,
    table: pd.DataFrame,
    columns: list[Hashable],
    scales: dict[Hashable, Scale],
    options: DataOptions,
    roles: dict[Hashable, Role],
    notes: list[str],
) -> Dataset:
    recipe, rows, space = fit_dense(table, columns, scales, options)
    dataset = Dataset(source, table, rows, space, columns, recipe.axes, options, roles, recipe)
    return replace(dataset, notes=(*notes, *recipe.notes))


def _columns_note(count: int) -> str:
    return f"Clustered the table's {counted(count, 'column')}, which from here on are its rows."


def _transposed(
    table: pd.DataFrame, columns: list[Hashable], names: list[Hashable]
) -> pd.DataFrame:
    if text := [c for c, dtype in table.dtypes[columns].items() if not is_number(dtype)]:
        raise DataError(f"Only columns of numbers can be clustered, not {named(text)}.")
    if len(columns) < 2:
        raise DataError("Clustering columns needs at least two usable ones.")
    check_shape(len(columns), len(table))
    values = as_floats(table.loc[:, pd.Index(columns)]).T
    headings = unique_names(list(map(str, table[names[0]] if names else table.index)))
    turned = pd.DataFrame(values, pd.Index(columns, name="column"), headings)
    return turned.loc[:, np.isfinite(values).any(axis=0)]


def _of_matrix(source: Source, table: pd.DataFrame, options: DataOptions) -> Dataset:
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


def _of_sparse(source: Source, options: DataOptions) -> Dataset:
    matrix, index, names, notes = source.sparse, source.table.index, source.sparse_columns, []
    assert matrix is not None and names is not None
    if options.roles or any(isinstance(v, str) for v in (options.truth, options.annotation)):
        raise DataError("A sparse matrix has only features: give truth or annotation as values.")
    if options.columns is not None:
        chosen = names.get_indexer_for(columns_named(options.columns, names))
        matrix, names = matrix[:, chosen], names[chosen]
    if options.cluster == "columns":
        matrix, index, names = matrix.T.tocsr(), names, index
        notes.append(_columns_note(len(index)))
    check_rows(len(index))
    if not len(names):
        raise DataError("The table has no columns.")
    if len(names) <= _NARROW or options.metric not in ("auto", "euclidean", "cosine"):
        if len(names) > _NARROW and len(index) * len(names) > _DENSE_CELLS:
            raise DataError("A sparse matrix this large needs the metric euclidean or cosine.")
        table = pd.DataFrame(matrix.toarray(), index, unique_names(list(names)))
        if options.metric in _READY:
            return _of_matrix(source, table, options)
        return _of_features(source, table, list(table.columns), {}, options, {}, notes)
    recipe, rows, space = fit_sparse(matrix, options)
    table = pd.DataFrame(index=index)
    dataset = Dataset(source, table, rows, space, list(names), recipe.axes, options, {}, recipe)
    return replace(dataset, notes=(*notes, *recipe.notes))


def _with_labels(dataset: Dataset) -> Dataset:
    """Adds the known classes and the annotations of the usable rows."""
    table, options = dataset.table, dataset.options

    def given(role: str) -> list[pd.Series]:
        value = getattr(options, role)
        if value is not None and not pd.api.types.is_scalar(value):
            return dataset.per_row(value, role)
        columns = with_role(dataset.roles, role) if options.cluster == "rows" else []
        if value is not None and columns:
            columns = [column_named(value, table)]
        return [table[column] for column in columns]

    if notes := given("annotation"):
        cells = {column.name: column.to_numpy()[dataset.rows] for column in notes}
        dataset = replace(dataset, annotations=pd.DataFrame(cells, table.index[dataset.rows]))
    if known := given("truth"):
        values = known[0].iloc[dataset.rows]
        codes, classes = class_codes(values)
        dataset = replace(dataset, truth=codes, classes=tuple(classes))
        if unknown := int(np.sum((codes < 0) & values.isin([-1]))):
            note = f"Took the class -1 as unknown, in {counted(unknown, 'row')}."
            dataset = replace(dataset, notes=(*dataset.notes, note))
    return dataset
