"""From any data to a Dataset."""

from dataclasses import replace

import numpy as np
import pandas as pd

from kdash.core.text import counted, quoted
from kdash.data.options import DataOptions
from kdash.data.preparation.dataset import Dataset
from kdash.data.preparation.dissimilarities import READY, looks_like_distances
from kdash.data.preparation.fitting import fit_dense
from kdash.data.preparation.labels import class_codes
from kdash.data.preparation.layouts import in_layout
from kdash.data.preparation.matrices import of_entry, of_matrix, of_sparse
from kdash.data.preparation.roles import (
    column_named,
    role_notes,
    with_descriptors,
    with_role,
)
from kdash.data.preparation.tables import of_table
from kdash.data.readers.answers import find_scales
from kdash.data.readers.files import read
from kdash.data.readers.source import Data
from kdash.data.readers.values import sampled_rows
from kdash.errors import DataError


def prepare(data: Data, options: DataOptions, as_given: bool = False) -> Dataset:
    """Read `data` if need be, choose its features, and turn them into a Space.

    `as_given` takes every numeric column, and every number in it, at face value.
    """
    source = read(data, options)
    if options.layer is not None and not source.layers:
        raise DataError(f"{quoted(source.name)} is no AnnData, so it has no layer to choose.")
    source, long = (source, None) if as_given else in_layout(source.as_read, options)
    unasked = options.metric == "auto" and options.columns is None and not options.roles
    if source.layer in source.embeddings:
        dataset = of_entry(source, options)
    elif source.sparse is not None:
        dataset = of_sparse(source, options, as_given)
    elif options.metric in READY or (unasked and looks_like_distances(source.table)):
        dataset = of_matrix(source, source.table, options)
    else:
        dataset = of_table(source, options, as_given, long)
    return _with_labels(replace(dataset, notes=(*source.notes, *dataset.notes)))


def for_segments(dataset: Dataset, scale: str) -> Dataset:
    """Under another scaling, and with the columns that only a search for gaps must leave out.

    Those are graded answers and, if most columns were set aside, categories. Its `options` stay
    the user's.
    """
    old, table, options = dataset.recipe, dataset.table, dataset.options
    assert old is not None and old.encoding is not None
    scales, roles = find_scales(table) | old.encoding.scales, dataset.roles
    if options.columns is None and not options.turned and old.form is None and old.curves is None:
        graded = [column for column, answers in scales.items() if len(answers.codes) > 2]
        mixed = bool(dataset.caveat) and options.metric in ("auto", "gower") and scale == "rank"
        roles = with_descriptors(roles, table, graded, mixed)
    columns = list(
        dict.fromkeys([*dataset.columns, *(c for c in with_role(roles, "feature") if c in table)])
    )
    recipe, rows, space = fit_dense(
        table, columns, scales, replace(options, scale=scale), old.form, old.curves
    )
    outdated = {*old.notes, *role_notes(dataset.roles)}
    notes = *(n for n in dataset.notes if n not in outdated), *role_notes(roles), *recipe.notes
    anew = Dataset(dataset.source, table, rows, space, columns, recipe.axes, options, roles, recipe)
    anew = replace(_with_labels(anew), placeholders=dataset.placeholders)
    return replace(anew, notes=notes)


def without_labels(dataset: Dataset, labellings: list[pd.Series]) -> Dataset:
    """Labels would seem to hold if a clustered column only repeated them."""
    table, options = dataset.table, dataset.options
    if not dataset.roles or dataset.recipe is None or options.turned:
        return dataset
    some = sampled_rows(len(table), 1_000)
    given = {pd.factorize(labels.iloc[some])[0].tobytes() for labels in labellings}
    own = [] if dataset.form is not None else [c for c in dataset.columns if c in dataset.roles]
    copies = [c for c in own if pd.factorize(table[c].iloc[some])[0].tobytes() in given]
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
    options = replace(options, cluster="columns" if options.turned else "rows")
    options = replace(options, counts=False, curves="no", wrap=False)
    again = prepare(dataset.source, options)
    if again.scale != dataset.scale:
        again = prepare(dataset.source, replace(options, scale=dataset.scale))
    return again


def _with_labels(dataset: Dataset) -> Dataset:
    """Adds the known classes and the annotations of the usable rows."""
    table, options = dataset.table, dataset.options

    def given(role: str) -> list[pd.Series]:
        value = getattr(options, role)
        if value is not None and not pd.api.types.is_scalar(value):
            return dataset.per_row(value, role)
        columns = with_role(dataset.roles, role) if not options.turned else []
        if value is not None and columns:
            columns = [column_named(value, table)]
        return [table[column] for column in columns]

    if notes := given("annotation"):
        cells = {
            c.name: (c.array if c.dtype == "str" else c.to_numpy())[dataset.rows] for c in notes
        }
        dataset = replace(dataset, annotations=pd.DataFrame(cells, table.index[dataset.rows]))
    if known := given("truth"):
        values = known[0].iloc[dataset.rows]
        codes, classes = class_codes(values)
        dataset = replace(dataset, truth=codes, classes=tuple(classes))
        if unknown := int(np.sum((codes < 0) & values.isin([-1]))):
            note = f"Took the class -1 as unknown, in {counted(unknown, 'row')}."
            dataset = replace(dataset, notes=(*dataset.notes, note))
    return dataset
