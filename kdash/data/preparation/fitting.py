"""Chooses and fits a recipe's steps, for a dense table or a sparse matrix."""

from collections.abc import Callable, Hashable
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from kdash.core.options import OPTIONS
from kdash.core.space import Space
from kdash.core.text import counted, named, quoted
from kdash.data.options import DataOptions
from kdash.data.preparation.components import WIDE, Matrix, Projection, fit_projection, fit_topics
from kdash.data.preparation.curves import Curves
from kdash.data.preparation.cycles import fit_seam
from kdash.data.preparation.embeddings import LONG, Vectors, suits_cosine
from kdash.data.preparation.encoding import (
    Encoding,
    filled_note,
    fit_encoding,
    fit_filling,
)
from kdash.data.preparation.factors import fit_factors
from kdash.data.preparation.recipe import DIRECTIONS, Form, Recipe, finite
from kdash.data.preparation.roles import ABUNDANCES
from kdash.data.preparation.scaling import (
    JUDGED_ROWS,
    Logarithm,
    SparseScaling,
    UnitRows,
    fit_scaling,
    pooled,
)
from kdash.data.preparation.skew import are_intensities, fit_power, fit_ranks
from kdash.data.preparation.texts import Terms
from kdash.data.readers.answers import Scale
from kdash.data.readers.values import holed_rows, sampled_rows
from kdash.errors import DataError

_RANKED_ROWS = 10_000
_MANY_TOPICS = 30
_THIN = 0.05  # the share of its cells that a matrix of documents fills at most
_COSINE = "Scaled each row to length 1, so that distances follow the cosine."


def fit_dense(
    table: pd.DataFrame,
    columns: list[Hashable],
    scales: dict[Hashable, Scale],
    options: DataOptions,
    form: Form | None = None,
    curves: Curves | None = None,
    genes: bool = False,
) -> tuple[Recipe, np.ndarray, Space]:
    encoding = fit_encoding(table, columns, scales, options)
    metric, dropping = _metric(encoding, options), options.missing == "drop"
    recipe = Recipe(metric, encoding.axes, encoding, drop_incomplete=dropping, form=form)
    notes = recipe.notes = encoding.notes
    rows, values = recipe.usable(encoding(table))
    if len(rows) < len(table):
        why = "with a missing cell" if recipe.drop_incomplete else "with no value to cluster"
        notes.append(f"Left out {counted(len(table) - len(rows), 'row')} {why}; the label is -1.")
    check_rows(len(rows), "usable ")
    if curves is not None:
        notes += curves.notes(int(np.isnan(values).sum()))
        values = recipe.add(curves, values)
    for cycle in encoding.cycles:
        if seam := fit_seam(cycle, encoding.quantities.index(cycle.column), values):
            values = recipe.add(seam, values)
            notes.append(f"The cut in {quoted(cycle.column)} goes around the groups in its way.")
    holes = np.isnan(values)
    notes += filled_note(holes[holed_rows(values)].sum(axis=0), encoding.owners)
    embedding = isinstance(form, Vectors) and sum(form.sizes.values()) == len(columns) >= LONG
    values = _scaled(recipe, values, options, embedding or curves is not None, genes)
    filling = fit_filling(values)
    # Segments rest on ranks, and a fitted row must get the segment that it would as a new one.
    values = recipe.add(filling.pooled if options.scale == "rank" else filling, values)
    if (
        embedding
        and curves is None
        and options.metric == options.scale == "auto"
        and suits_cosine(values)
    ):
        values, recipe.axes_are = recipe.add(UnitRows(), values), "derived"
        notes.append(_COSINE)
    asked = options.transform != "none" or options.components is not None
    if asked or (metric == "euclidean" and values.shape[1] > WIDE):
        values = recipe.add(_projection(recipe, values, options), values)
    kept, space = recipe.finish(rows, values)
    if len(kept) < len(rows):
        flat = counted(len(rows) - len(kept), "row")
        notes.append(f"Left out {flat} for which the {metric} is undefined; the label is -1.")
        check_rows(len(kept), f"under the {metric} metric usable ")
    if not space.euclidean:
        notes.append(_metric_note(metric, encoding))
        if space.p > WIDE:
            recipe.reduction = _projection(recipe, space.X, DataOptions())
            kept, space = recipe.finish(rows, values)
    if recipe.axes == encoding.axes and metric not in (*DIRECTIONS, *ABUNDANCES):
        apart = encoding.owners
        for axes in encoding.place_axes:  # only a category's axes are indicators
            apart[axes[0] : axes[-1] + 1] = [(axis,) for axis in axes]
        owners = pd.factorize(pd.Series(apart))[0] if encoding.levels else None
        space = replace(space, owners=owners, filled=holes if holes.any() else None)
    if metric == "braycurtis" and recipe.reduction is None:
        recipe.axes = [*recipe.axes, "total"]
    return recipe, kept, space


def _scaled(
    recipe: Recipe, values: np.ndarray, options: DataOptions, one_unit: bool, genes: bool
) -> np.ndarray:
    """Adds the steps that change the columns' sizes and skew."""
    encoding, metric, notes, curves = recipe.encoding, recipe.metric, recipe.notes, recipe.curves
    assert encoding is not None
    count, places = len(encoding.quantities), encoding.place_axes
    sample = values[sampled_rows(len(values), JUDGED_ROWS)]
    unasked = options.log is None and options.scale == "auto" and metric == "euclidean"
    if options.log or (unasked and not one_unit and are_intensities(sample, genes)):
        positive = np.fmin.reduce(values[:, :count]) > 0
        values = recipe.add(Logarithm(positive), values)
        others = named(np.array(recipe.axes[: len(positive)])[~positive])
        why = "" if options.log else ", as the columns look like intensities or counts"
        notes.append(
            f"Took logarithms{why}" + (f"; of {others}, ±log(1 + |x|)." if others else ".")
        )
    recipe.axes_are = "rescalable" if options.scale == "auto" else "fixed"
    if curves is not None and curves.shape:
        values, recipe.axes_are = recipe.add(UnitRows(centred=True), values), "derived"
    scale = "range" if metric == "gower" else options.scale
    if metric in ("hamming", *ABUNDANCES) and scale == "auto":
        return values
    if scale == "auto" and (one_unit or (len(places) == 1 and len(places[0]) == values.shape[1])):
        scale, recipe.axes_are = "none", "fixed" if places else recipe.axes_are
    elif scale == "auto" and encoding.places:
        scale = "zscore"
    if scale == "power":
        power = fit_power(values[sampled_rows(len(values), JUDGED_ROWS), :count])
        values, scale = recipe.add(power, values), "zscore"
        if len(power.columns):
            notes.append(f"Took the skew out of {named(np.array(recipe.axes)[power.columns])}.")
    if ranked := options.scale == "rank":
        quantities = values[sampled_rows(len(values), _RANKED_ROWS), :count]
        values, scale = recipe.add(fit_ranks(quantities), values), scale.replace("rank", "none")
        notes += [
            "Put all numbers on one scale, by their ranks as far as they are skewed, so that "
            "neither a unit nor an extreme value decides."
        ] * bool(count)
    scaling = fit_scaling(values, scale, recipe.axes, metric in (*DIRECTIONS, *ABUNDANCES))
    scaling = pooled(
        scaling, values, places, "zscore" if ranked and scale == "none" else scaling.name
    )
    recipe.scale = "rank" if ranked else scaling.name
    notes += scaling.notes
    return recipe.add(scaling, values)


def fit_sparse(
    matrix: csr_array, options: DataOptions, form: Form | None = None
) -> tuple[Recipe, np.ndarray, Space]:
    """Scales without centring, and projects: the matrix is never made dense."""
    recipe = Recipe("euclidean", [], form=form)
    rows, values = recipe.filled_rows(finite(matrix))
    if holes := int(np.sum(~np.isfinite(matrix.data))):
        recipe.notes.append(f"Took {counted(holes, 'missing or infinite cell')} as zero.")
    if empty := matrix.shape[0] - len(rows):
        what = "a word that others have" if isinstance(form, Terms) else "a count"
        recipe.notes.append(f"Left out {counted(empty, 'row')} without {what}; the label is -1.")
    check_rows(len(rows), "usable ")
    if options.log or options.scale in ("power", "rank"):  # a shift would fill the matrix
        values = recipe.add(SparseScaling(log=True), values)
        recipe.notes.append("Took logarithms: ±log(1 + |x|).")
    if options.scale not in ("auto", "none"):
        spreads = _sparse_spreads(values, options.scale)
        values = recipe.add(SparseScaling(spreads=np.where(spreads > 0, spreads, 1)), values)
        recipe.scale = options.scale
        by = "range" if options.scale == "range" else "standard deviation"
        recipe.notes.append(f"Divided each column by its {by}.")
    # Rows that share few columns differ mostly in length, which says nothing of what they hold.
    thin = values.nnz < _THIN * np.prod(values.shape, dtype=float) and values.min() >= 0
    documents = isinstance(form, Terms) or (thin and form is None and options.scale == "auto")
    if options.metric == "cosine" or (options.metric == "auto" and documents):
        values = recipe.add(SparseScaling(unit_rows=True), values)
        recipe.notes.append(_COSINE)
    topics = documents and options.metric != "euclidean" and options.transform == "none"
    values = recipe.add(
        _projection(recipe, values, options, fit_topics if topics else fit_projection), values
    )
    if topics and values.shape[1] >= _MANY_TOPICS:  # on few axes, this would tear one cloud in two
        values = recipe.add(UnitRows(), values)
    if options.metric in ("manhattan", "correlation"):  # only genes come with these
        recipe.metric = options.metric
        recipe.notes.append(f"Used {options.metric} distance between the components.")
    return recipe, *recipe.finish(rows, values)


def check_rows(count: int, kind: str = "") -> None:
    if count < 2:
        found = f"only one {kind}row" if count else f"no {kind}rows"
        raise DataError(f"The table has {found}; clustering needs at least two.")


def _metric(encoding: Encoding, options: DataOptions) -> str:
    metric = options.metric
    if metric == "auto":
        metric = "gower" if encoding.levels else "euclidean"
    derived = "Common factors" if options.transform == "factor" else "Principal components"
    if metric in ("hamming", *ABUNDANCES):
        if options.transform != "none" or options.components is not None:
            raise DataError(f"{derived} cannot be combined with the {metric} metric.")
        if options.scale not in ("auto", "none", *["range"] * (metric == "braycurtis")):
            raise DataError(f"With the {metric} metric, scale cannot be {options.scale}.")
    if encoding.levels and metric not in ("gower", "hamming"):
        raise DataError(
            f"The {metric} metric needs numbers, unlike {named(encoding.levels)}. Use gower."
        )
    if metric == "gower" and (options.transform != "none" or options.components is not None):
        raise DataError(f"{derived} cannot be combined with Gower distance.")
    if metric == "gower" and options.scale not in ("auto", "none", "range", "rank"):
        raise DataError(f"Gower distance scales by the range, so scale cannot be {options.scale}.")
    return metric


def _metric_note(metric: str, encoding: Encoding) -> str:
    coordinates = {
        "manhattan": "the columns themselves",
        "cosine": "the rows scaled to length 1",
        "correlation": "the rows centred and scaled to length 1",
        "gower": "a 0/1 column for each category" if encoding.levels else "the scaled columns",
        "hamming": "a 0/1 column for each value",
        "jaccard": "the presences, with each row scaled to length 1",
        "braycurtis": "the roots of each row's shares, and the logarithm of its total",
    }
    label = OPTIONS["metric"].choices[metric].partition(" (")[0]
    return f"Used {label} distance; methods that need coordinates use {coordinates[metric]}."


def _projection(
    recipe: Recipe,
    values: Matrix,
    options: DataOptions,
    fit: Callable[..., Projection] = fit_projection,
) -> Callable[[Matrix], np.ndarray]:
    fit, name = (fit_factors, "Factor ") if options.transform == "factor" else (fit, "PC")
    projection = fit(values, options)
    recipe.axes = [f"{name}{i + 1}" for i in range(projection.loadings.shape[1])]
    recipe.axes_are = "derived"
    recipe.notes.append(projection.note)
    return projection


def _sparse_spreads(values: csr_array, scale: str) -> np.ndarray:
    if scale == "range":
        return (values.max(axis=0) - values.min(axis=0)).toarray().ravel()
    # The quartiles of a sparse column are all zero, so "robust" comes to this as well.
    return np.sqrt(np.maximum(values.power(2).mean(axis=0) - values.mean(axis=0) ** 2, 0))
