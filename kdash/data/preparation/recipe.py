"""The steps from a table's features to a Space, fitted once and repeatable on new rows."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from scipy import sparse

from kdash.core.options import OPTIONS
from kdash.core.space import Axes, Space
from kdash.core.text import counted, named
from kdash.data.limits import MAX_MAGNITUDE
from kdash.data.options import DataOptions
from kdash.data.preparation.components import WIDE, Matrix, fit_projection
from kdash.data.preparation.encoding import (
    Encoding,
    Filling,
    filled_note,
    fit_encoding,
    fit_filling,
)
from kdash.data.preparation.scaling import JUDGED_ROWS, Logarithm, SparseScaling, fit_scaling
from kdash.data.preparation.skew import are_intensities, fit_power, fit_ranks
from kdash.data.readers.answers import Scale
from kdash.data.readers.values import sampled_rows
from kdash.errors import DataError

_DIRECTIONS = ("cosine", "correlation")
_RANKED_ROWS = 10_000


@dataclass(eq=False)
class Recipe:
    """Steps may change the matrix in place: it is always the recipe's own copy."""

    metric: str
    axes: list[str]
    encoding: Encoding | None = None  # None for sparse data
    steps: list[Callable[[Matrix], Matrix]] = field(default_factory=list)
    drop_incomplete: bool = False
    reduction: Callable[[np.ndarray], np.ndarray] | None = None  # of the embedding alone
    scale: str = "none"
    axes_are: Axes = "derived"
    notes: list[str] = field(default_factory=list)
    replayable: bool = True  # False if it comes from a file that did not keep the steps

    @property
    def lasting(self) -> "Recipe":
        """As it is saved and as it labels new rows: it holds no row."""
        steps = [step.pooled if isinstance(step, Filling) else step for step in self.steps]
        return replace(self, steps=steps)

    def apply(self, encoded: Matrix) -> tuple[np.ndarray, Space]:
        """The positions of the usable rows of a sparse or an encoded matrix, and their Space."""
        if self.encoding is None:
            rows, values = np.arange(encoded.shape[0]), _finite(encoded)
        else:
            rows, values = self.usable(encoded.copy())
        for step in self.steps:
            values = step(values)
        return self.finish(rows, values)

    def add(self, step: Callable[[Matrix], Matrix], values: Matrix) -> Matrix:
        self.steps.append(step)
        return step(values)

    def usable(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        holes = np.isnan(values)
        rows = np.flatnonzero(~(holes.any(axis=1) if self.drop_incomplete else holes.all(axis=1)))
        return rows, values if len(rows) == len(values) else values[rows]

    def finish(self, rows: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, Space]:
        if self.metric == "euclidean":
            return rows, Space(np.ascontiguousarray(values), axes=self.axes_are)
        X = values
        if self.metric == "gower":
            assert self.encoding is not None
            # Two rows of different categories differ in two indicators, which must count as 1.
            weights = np.where(np.arange(X.shape[1]) < len(self.encoding.quantities), 1, 0.5)
            columns = len(self.encoding.quantities) + len(self.encoding.levels)
            X, values = values * np.sqrt(weights), values * weights / columns
        elif self.metric in _DIRECTIONS:
            rows, X = _directions(rows, values, centred=self.metric == "correlation")
            values = X
        X = X if self.reduction is None else self.reduction(X.copy())
        return rows, Space(X, self.metric, values, "derived")


def fit_dense(
    table: pd.DataFrame,
    columns: list[Hashable],
    scales: dict[Hashable, Scale],
    options: DataOptions,
) -> tuple[Recipe, np.ndarray, Space]:
    encoding = fit_encoding(table, columns, scales)
    metric = _metric(encoding, options)
    recipe = Recipe(metric, encoding.axes, encoding, drop_incomplete=options.missing == "drop")
    notes = recipe.notes = encoding.notes
    rows, values = recipe.usable(encoding(table))
    if len(rows) < len(table):
        why = "with a missing cell" if recipe.drop_incomplete else "with no value to cluster"
        notes.append(f"Left out {counted(len(table) - len(rows), 'row')} {why}; the label is -1.")
    check_rows(len(rows), "usable ")
    holes = np.isnan(values)
    notes += filled_note(holes.sum(axis=0), encoding.owners)
    sample = values[sampled_rows(len(values), JUDGED_ROWS)]
    unasked = options.log is None and options.scale == "auto" and metric == "euclidean"
    if options.log or (unasked and are_intensities(sample)):
        positive = np.fmin.reduce(values[:, : len(encoding.quantities)]) > 0
        values = recipe.add(Logarithm(positive), values)
        others = named(np.array(recipe.axes[: len(positive)])[~positive])
        why = "" if options.log else ", as the columns look like intensities or counts"
        notes.append(
            f"Took logarithms{why}" + (f"; of {others}, ±log(1 + |x|)." if others else ".")
        )
    scale = "range" if metric == "gower" else options.scale
    if scale == "power":
        power = fit_power(values[sampled_rows(len(values), JUDGED_ROWS)])
        values, scale = recipe.add(power, values), "zscore"
        if len(power.columns):
            notes.append(f"Took the skew out of {named(np.array(recipe.axes)[power.columns])}.")
    if ranked := options.scale == "rank":
        quantities = values[sampled_rows(len(values), _RANKED_ROWS), : len(encoding.quantities)]
        values, scale = recipe.add(fit_ranks(quantities), values), scale.replace("rank", "none")
        notes.append(
            "Put all numbers on one scale, by their ranks as far as they are skewed, so that "
            "neither a unit nor an extreme value decides."
        )
    scaling = fit_scaling(values, scale, recipe.axes, metric in _DIRECTIONS)
    values = recipe.add(scaling, values)
    recipe.scale = "rank" if ranked else scaling.name
    recipe.axes_are = "rescalable" if options.scale == "auto" else "fixed"
    notes += scaling.notes
    filling = fit_filling(values)
    # Segments rest on ranks, and a fitted row must get the segment that it would as a new one.
    values = recipe.add(filling.pooled if ranked else filling, values)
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
    if recipe.axes == encoding.axes and metric not in _DIRECTIONS:
        owners = pd.factorize(pd.Series(encoding.owners))[0] if encoding.levels else None
        space = replace(space, owners=owners, filled=holes if holes.any() else None)
    return recipe, kept, space


def fit_sparse(matrix: sparse.csr_array, options: DataOptions) -> tuple[Recipe, np.ndarray, Space]:
    """Scales without centring, and projects: the matrix is never made dense."""
    recipe = Recipe("euclidean", [])
    values = _finite(matrix)
    if holes := int(np.sum(~np.isfinite(matrix.data))):
        recipe.notes.append(f"Took {counted(holes, 'missing or infinite cell')} as zero.")
    if options.log or options.scale in ("power", "rank"):  # a shift would fill the matrix
        values = recipe.add(SparseScaling(log=True), values)
        recipe.notes.append("Took logarithms: ±log(1 + |x|).")
    if options.scale not in ("auto", "none"):
        spreads = _sparse_spreads(values, options.scale)
        values = recipe.add(SparseScaling(spreads=np.where(spreads > 0, spreads, 1)), values)
        recipe.scale = options.scale
        by = "range" if options.scale == "range" else "standard deviation"
        recipe.notes.append(f"Divided each column by its {by}.")
    if options.metric == "cosine":
        values = recipe.add(SparseScaling(unit_rows=True), values)
        recipe.notes.append("Scaled each row to length 1, so that distances follow the cosine.")
    values = recipe.add(_projection(recipe, values, options), values)
    return recipe, *recipe.finish(np.arange(len(values)), values)


def check_rows(count: int, kind: str = "") -> None:
    if count < 2:
        found = f"only one {kind}row" if count else f"no {kind}rows"
        raise DataError(f"The table has {found}; clustering needs at least two.")


def _metric(encoding: Encoding, options: DataOptions) -> str:
    metric = options.metric
    if metric == "auto":
        metric = "gower" if encoding.levels else "euclidean"
    if encoding.levels and metric != "gower":
        raise DataError(
            f"The {metric} metric needs numbers, unlike {named(encoding.levels)}. Use gower."
        )
    if metric == "gower" and (options.transform != "none" or options.components is not None):
        raise DataError("Principal components cannot be combined with Gower distance.")
    if metric == "gower" and options.scale not in ("auto", "none", "range", "rank"):
        raise DataError(f"Gower distance scales by the range, so scale cannot be {options.scale}.")
    return metric


def _metric_note(metric: str, encoding: Encoding) -> str:
    coordinates = {
        "manhattan": "the columns themselves",
        "cosine": "the rows scaled to length 1",
        "correlation": "the rows centred and scaled to length 1",
        "gower": "a 0/1 column for each category" if encoding.levels else "the scaled columns",
    }
    label = OPTIONS["metric"].choices[metric].partition(" (")[0]
    return f"Used {label} distance; methods that need coordinates use {coordinates[metric]}."


def _projection(
    recipe: Recipe, values: Matrix, options: DataOptions
) -> Callable[[Matrix], np.ndarray]:
    projection = fit_projection(values, options)
    recipe.axes, recipe.axes_are = projection.axes, "derived"
    recipe.notes.append(projection.note)
    return projection


def _directions(rows: np.ndarray, values: np.ndarray, centred: bool) -> tuple[np.ndarray, ...]:
    """The rows that have a direction, at length 1."""
    sizes = np.ptp(values, axis=1) if centred else np.abs(values).max(axis=1)
    values = values[sizes > 0] / sizes[sizes > 0, None]
    if centred:
        values -= values.mean(axis=1, keepdims=True)
    return rows[sizes > 0], values / np.linalg.norm(values, axis=1, keepdims=True)


def _finite(matrix: sparse.csr_array) -> sparse.csr_array:
    values = matrix.copy()
    values.data[~np.isfinite(values.data)] = 0
    values.sum_duplicates()
    if np.abs(values.data).max(initial=0) > np.sqrt(MAX_MAGNITUDE):
        raise DataError(f"The matrix has values beyond ±{np.sqrt(MAX_MAGNITUDE):g}.")
    return values


def _sparse_spreads(values: sparse.csr_array, scale: str) -> np.ndarray:
    if scale == "range":
        return (values.max(axis=0) - values.min(axis=0)).toarray().ravel()
    # The quartiles of a sparse column are all zero, so "robust" comes to this as well.
    return np.sqrt(np.maximum(values.power(2).mean(axis=0) - values.mean(axis=0) ** 2, 0))
