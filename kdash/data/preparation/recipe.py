"""The steps from a table's features to a Space, fitted once and repeatable on new rows."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.sparse import csr_array

from kdash.core.space import Axes, Space
from kdash.data.limits import MAX_MAGNITUDE
from kdash.data.preparation.components import Matrix
from kdash.data.preparation.counts import Expression
from kdash.data.preparation.curves import Curves
from kdash.data.preparation.embeddings import Vectors
from kdash.data.preparation.encoding import (
    Encoding,
    Filling,
)
from kdash.data.preparation.long_tables import LongTable
from kdash.data.preparation.roles import ABUNDANCES
from kdash.data.preparation.texts import Terms
from kdash.data.readers.values import holed_rows
from kdash.errors import DataError

DIRECTIONS = ("cosine", "correlation")
_FEW_GENES = 100
Form = Vectors | Terms | Expression | LongTable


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
    form: Form | None = None  # how the user's data gives the columns, if it does not hold them

    @property
    def curves(self) -> Curves | None:
        return next((step for step in self.steps if isinstance(step, Curves)), None)

    @property
    def lasting(self) -> Recipe:
        """As it is saved and as it labels new rows: it holds no row."""
        steps = [step.pooled if isinstance(step, Filling) else step for step in self.steps]
        return replace(self, steps=steps)

    def apply(self, encoded: Matrix) -> tuple[np.ndarray, Space]:
        """The positions of the usable rows of a sparse or an encoded matrix, and their Space."""
        if self.encoding is None:
            rows, values = self.filled_rows(finite(encoded))
        else:
            rows, values = self.usable(encoded.copy())
        for step in self.steps:
            values = step(values)
        return self.finish(rows, values)

    def add(self, step: Callable[[Matrix], Matrix], values: Matrix) -> Matrix:
        self.steps.append(step)
        return step(values)

    def usable(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        lost = holed_rows(values)
        lost = lost if self.drop_incomplete else lost[np.isnan(values[lost]).all(axis=1)]
        rows = np.delete(np.arange(len(values)), lost)
        return rows, values if len(rows) == len(values) else values[rows]

    def filled_rows(self, values: csr_array) -> tuple[np.ndarray, csr_array]:
        """A text without a known word, or a cell without a count, is like no other."""
        rows = np.arange(values.shape[0])
        few = isinstance(self.form, Expression) and values.shape[1] <= _FEW_GENES  # as a panel is
        if self.form is not None and not few and np.any(empty := np.diff(values.indptr) == 0):
            return rows[~empty], values[~empty]
        return rows, values

    def finish(self, rows: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, Space]:
        if self.metric == "euclidean":
            return rows, Space(np.ascontiguousarray(values), axes=self.axes_are)
        X = values
        if self.metric in ("gower", "hamming"):
            assert self.encoding is not None
            # Two rows of different categories differ in two indicators, which must count as 1.
            weights = np.where(np.arange(X.shape[1]) < len(self.encoding.quantities), 1, 0.5)
            columns = len(self.encoding.quantities) + len(self.encoding.levels)
            columns += len(self.encoding.places)
            X, values = values * np.sqrt(weights), values * weights / columns
        elif self.metric in ABUNDANCES:
            rows, values, X = _abundances(rows, values, presence=self.metric == "jaccard")
        elif self.metric in DIRECTIONS:
            rows, X = _directions(rows, values, centred=self.metric == "correlation")
            values = X
        X = X if self.reduction is None else self.reduction(X.copy())
        return rows, Space(X, self.metric, values, "derived")


def _directions(rows: np.ndarray, values: np.ndarray, centred: bool) -> tuple[np.ndarray, ...]:
    """The rows that have a direction, at length 1."""
    sizes = np.ptp(values, axis=1) if centred else np.abs(values).max(axis=1)
    values = values[sizes > 0] / sizes[sizes > 0, None]
    if centred:
        values -= values.mean(axis=1, keepdims=True)
    return rows[sizes > 0], values / np.linalg.norm(values, axis=1, keepdims=True)


def _abundances(rows: np.ndarray, values: np.ndarray, presence: bool) -> tuple[np.ndarray, ...]:
    """The rows that hold anything, their values, and Hellinger's coordinates.

    Those serve such data best (Legendre & Gallagher, 2001), but are blind to a row's total. Rows
    of totals a and b are tanh(log(a / b) / 2) apart, so half its logarithm is a further axis.
    """
    if values.min(initial=0) < 0:
        raise DataError("Jaccard and Bray-Curtis distances need values of zero or more.")
    values = (values > 0).astype(float) if presence else values
    some = values.any(axis=1)
    values, totals = values[some], values[some].sum(axis=1, keepdims=True)
    roots = np.sqrt(values / totals)
    return rows[some], values, roots if presence else np.hstack([roots, np.log(totals) / 2])


def finite(matrix: csr_array) -> csr_array:
    values = matrix.copy()
    values.data[~np.isfinite(values.data)] = 0
    values.sum_duplicates()
    if np.abs(values.data).max(initial=0) > np.sqrt(MAX_MAGNITUDE):
        raise DataError(f"The matrix has values beyond ±{np.sqrt(MAX_MAGNITUDE):g}.")
    return values
