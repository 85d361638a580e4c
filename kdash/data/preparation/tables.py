"""The Dataset of a table, whose columns each have a role."""

from collections.abc import Collection, Hashable
from dataclasses import replace

import numpy as np
import pandas as pd

from kdash.core.text import named
from kdash.data.limits import check_shape
from kdash.data.options import DataOptions
from kdash.data.preparation.curves import curve_columns, fit_curves
from kdash.data.preparation.cycles import names_clock, weekday_scale
from kdash.data.preparation.dataset import Dataset
from kdash.data.preparation.embeddings import (
    VECTORS_ASIDE,
    fit_vectors,
    vector_content,
    vectors_in,
)
from kdash.data.preparation.fitting import check_rows, fit_dense, fit_sparse
from kdash.data.preparation.long_tables import LongTable
from kdash.data.preparation.matrices import SPARSE_METRICS, columns_note, dataset_of
from kdash.data.preparation.placeholders import find_placeholders, masked, placeholder_notes
from kdash.data.preparation.recipe import Form
from kdash.data.preparation.roles import (
    ABUNDANCES,
    Role,
    assign_roles,
    chosen_roles,
    role_notes,
    text_columns,
    with_role,
)
from kdash.data.preparation.texts import fit_terms
from kdash.data.readers.answers import Scale, find_scales, no_answer_notes
from kdash.data.readers.columns import as_numbers, unique_names
from kdash.data.readers.source import Source, with_columns
from kdash.data.readers.values import as_floats, is_number
from kdash.errors import DataError


def of_table(
    source: Source, options: DataOptions, as_given: bool, long: LongTable | None
) -> Dataset:
    if len(source.table) and not source.table.shape[1]:
        raise DataError("The table has no columns.")
    check_rows(len(source.table))
    written = with_columns(source.table, _codes_asked_for(source, options))
    vectors = vectors_in(written)
    # Until the roles are known, a vector stands in as the sum of its numbers.
    written = with_columns(written, {c: values.sum(axis=1) for c, values in vectors.items()})
    scales = find_scales(written) | _weekdays_asked_for(written, options)
    answers = with_columns(written, {c: scale(written[c]) for c, scale in scales.items()})
    counting = as_given or options.metric in ABUNDANCES
    placeholders = {} if counting else find_placeholders(answers.drop(columns=list(vectors)))
    numbers = masked(answers, placeholders)
    roles, curved = _roles(numbers, source, options, scales, vectors, as_given, long)
    columns, notes = with_role(roles, "feature"), role_notes(roles)

    placeholders = {c: placeholders[c] for c in columns if c in placeholders}
    notes += placeholder_notes(answers, placeholders)
    notes += no_answer_notes(written, answers, [c for c in columns if c in scales])
    scales = {c: scale.without(placeholders.get(c, [])) for c, scale in scales.items()}
    placeholders = {c: codes for c, codes in placeholders.items() if c not in scales}
    table = with_columns(
        masked(written, placeholders), source.table.loc[:, pd.Index(list(vectors))]
    )
    form: Form | None = long
    worded = [column for column in columns if column not in vectors]
    possible = options.text_model is not None or text_columns(table, worded[:1])
    texts = text_columns(table, worded) if possible else []
    if options.text_model is None and texts == columns:
        return _of_text(source, table, texts, options, roles, notes)
    if options.text_model is not None and not texts:
        notes.append("No text is clustered, so the text model was not used.")
    vectors = {column: vectors[column] for column in columns if column in vectors}
    if (texts := texts if options.text_model else []) or vectors:
        form, table = fit_vectors(table, vectors, texts, roles, options)
        columns, notes = form.spelled(columns), notes + form.notes
    if options.turned:
        table = _transposed(table if form else numbers, columns, with_role(roles, "name"))
        columns, scales, placeholders, form = list(table.columns), {}, {}, None
        notes.append(columns_note(len(table)))
    curves = fit_curves(table, columns, options) if curved else None
    wrapping = replace(options, wrap=options.wrap and not (as_given or curved))
    made = fit_dense(table, columns, scales, wrapping, form, curves, source.genes)
    dataset = dataset_of(source, table, columns, options, roles, notes, made)
    return replace(dataset, placeholders=placeholders)


def _roles(
    numbers: pd.DataFrame,
    source: Source,
    options: DataOptions,
    worded: Collection[Hashable],
    vectors: dict[Hashable, np.ndarray],
    as_given: bool,
    long: LongTable | None,
) -> tuple[dict[Hashable, Role], bool]:
    """With whether the features are the points of a curve."""
    declared = source.declared | dict.fromkeys(vectors, "feature")
    unnamed = replace(options, columns=None)
    content = vector_content(vectors, options)
    roles = assign_roles(numbers, unnamed if long else options, declared, worded, as_given, content)
    asked = options.curves in ("level", "shape")
    if as_given or options.turned or vectors:
        aside = {c: VECTORS_ASIDE for c in vectors if roles[c].role != "feature"}
        return roles | aside, asked and not options.turned
    points = long.headings if long else curve_columns(numbers, roles, worded, options)
    if points:
        content = dict.fromkeys(points, Role("feature", "a point of each row's curve"))
        curved = assign_roles(numbers, unnamed, declared, worded, content=content)
        if content.keys() >= set(with_role(curved, "feature")):
            return curved, True
    if asked:
        raise DataError("Curves are clustered alone, and each of their points must be a number.")
    return roles, False


def _weekdays_asked_for(table: pd.DataFrame, options: DataOptions) -> dict[Hashable, Scale]:
    chosen = [c for c, role in chosen_roles(table, options).items() if role == "feature"]
    worded = [c for c in chosen if table[c].dtype.kind in "OU" and options.wrap]
    return {c: scale for c in worded if (scale := weekday_scale(table[c])) is not None}


def _of_text(
    source: Source,
    table: pd.DataFrame,
    texts: list[Hashable],
    options: DataOptions,
    roles: dict[Hashable, Role],
    notes: list[str],
) -> Dataset:
    if options.metric not in SPARSE_METRICS or options.turned:
        raise DataError("Text is clustered by row, with the metric cosine or euclidean.")
    terms, matrix = fit_terms(table, texts)
    made = fit_sparse(matrix, options, terms)
    return dataset_of(source, table, texts, options, roles, [*notes, terms.note], made)


def _codes_asked_for(source: Source, options: DataOptions) -> dict[Hashable, np.ndarray]:
    """Cells such as 03 and 14:30 are numbers after all, if they are features or times of day."""
    table, spellings = source.table, source.spellings
    chosen = chosen_roles(table, options) if options.metric != "gower" else {}
    clocks = [c for c, own in spellings.items() if own.duration and options.wrap and names_clock(c)]
    wanted = [
        c
        for c, role in (dict.fromkeys(clocks, "feature") | chosen).items()
        if role == "feature" and c in spellings
    ]
    return {c: as_numbers(table[c], spellings[c]) for c in wanted if not is_number(table[c].dtype)}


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
