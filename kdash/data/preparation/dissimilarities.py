"""A table of ready distances or similarities, and coordinates that reproduce it."""

from collections.abc import Hashable

import numpy as np
import pandas as pd
from scipy.linalg import eigh
from scipy.spatial.distance import squareform

from kdash.core.keys import generator
from kdash.core.space import Space
from kdash.core.text import counted
from kdash.data.limits import MAX_DISTANCE_ROWS, MAX_MAGNITUDE, check_count
from kdash.data.readers.values import as_floats, is_number
from kdash.errors import DataError

READY = ("precomputed", "similarity")
_EXACT_ROWS = 1_500  # up to here, all eigenvectors are affordable
_MOST_AXES = 50
_ROUNDING = 1e-6  # of the largest entry


def square_columns(table: pd.DataFrame) -> list[Hashable]:
    """The matrix's own columns, without the row names that may come before them."""
    numeric = [column for column, dtype in table.dtypes.items() if is_number(dtype)]
    return numeric[1:] if len(numeric) == len(table) + 1 > 2 else numeric


def looks_like_distances(table: pd.DataFrame) -> bool:
    if not 5 <= len(table) <= table.shape[1] <= len(table) + 2:
        return False
    columns = square_columns(table)
    if len(columns) != len(table):
        return False
    corner = as_floats(table.loc[:, pd.Index(columns[:100])].iloc[:100])
    # A graph's adjacency matrix is symmetric and hollow too, but mostly zero.
    hollow = not corner.diagonal().any() and np.mean(corner > 0) > 0.75
    return bool(hollow and np.allclose(corner, corner.T, atol=0))


def expanded(table: pd.DataFrame) -> pd.DataFrame:
    """The square form of SciPy's condensed distances; any other table as it is."""
    n = round((1 + np.sqrt(1 + 8 * len(table))) / 2)
    if table.shape != (n * (n - 1) // 2, 1) or not is_number(table.dtypes.iloc[0]):
        return table
    return pd.DataFrame(squareform(as_floats(table).ravel()))


def space_of_matrix(table: pd.DataFrame, similarity: bool) -> tuple[Space, list[str]]:
    check_count(len(table), "rows of distances", MAX_DISTANCE_ROWS)
    matrix = _symmetric(as_floats(table), "similarities" if similarity else "distances")
    notes = []
    if similarity:
        matrix = _from_similarities(matrix)
        notes.append(
            "Turned similarities into distances: d(i, j)² = s(i, i) + s(j, j) − 2 s(i, j)."
        )
    elif np.abs(matrix.diagonal()).max() > _ROUNDING * matrix.max():
        row = int(np.abs(matrix.diagonal()).argmax())
        raise DataError(
            f"The diagonal of a distance matrix must be zero, but row {row + 1} has "
            f"{matrix[row, row]:g} there. For similarities, use the metric 'similarity'."
        )
    elif matrix.min() < -_ROUNDING * matrix.max():
        raise DataError(f"Distances cannot be negative, but the matrix holds {matrix.min():g}.")
    np.fill_diagonal(matrix, 0)
    np.maximum(matrix, 0, out=matrix)
    X, error = _embedded(matrix)
    dimensions = counted(X.shape[1], "dimension")
    if error < 1e-9:
        notes.append(f"The distances are Euclidean: embedded the rows in {dimensions}, exactly.")
        return Space(X, axes="derived"), notes
    notes.append(
        f"Methods that need coordinates, such as k-means and Ward, use an embedding in "
        f"{dimensions} (classical scaling), whose distances are off by {100 * error:.2g}%."
    )
    return Space(X, "precomputed", matrix, "derived"), notes


def _symmetric(matrix: np.ndarray, what: str) -> np.ndarray:
    n, p = matrix.shape
    if n != p:
        shape = f"{counted(n, 'row')} and {counted(p, 'numeric column')}"
        raise DataError(f"A matrix of {what} must be square, but this one has {shape}.")
    if np.isnan(matrix).any():  # people fill in one triangle, and may skip the diagonal
        matrix = np.where(np.isnan(matrix), matrix.T, matrix)
        np.fill_diagonal(matrix, np.nan_to_num(matrix.diagonal()))
    elif not (np.triu(matrix, 1).any() and np.tril(matrix, -1).any()):
        matrix = matrix + matrix.T - np.diag(matrix.diagonal())
    size = np.abs(matrix).max()
    if not size <= MAX_MAGNITUDE:
        raise DataError(f"The matrix of {what} has missing or infinite cells.")
    i, j = np.unravel_index(np.argmax(matrix - matrix.T), matrix.shape)
    if matrix[i, j] - matrix[j, i] > 1e3 * _ROUNDING * size:
        raise DataError(
            f"A matrix of {what} must be symmetric, but rows {i + 1} and {j + 1} have "
            f"{matrix[i, j]:g} and {matrix[j, i]:g} for each other."
        )
    matrix += matrix.T
    matrix /= 2
    return matrix


def _from_similarities(matrix: np.ndarray) -> np.ndarray:
    if not matrix.diagonal().any():  # as in a graph without loops
        np.fill_diagonal(matrix, matrix.max())
    own = matrix.diagonal().copy()
    tolerance = _ROUNDING * np.abs(matrix).max()
    matrix *= -2
    matrix += own[:, None] + own
    if matrix.min() < -tolerance:
        raise DataError("In these similarities, some row is more like another than like itself.")
    return np.sqrt(np.maximum(matrix, 0, out=matrix), out=matrix)


def _embedded(distances: np.ndarray) -> tuple[np.ndarray, float]:
    """Classical scaling (Torgerson 1952), and the relative error of its distances."""
    n, unit = len(distances), distances.max()
    if unit == 0:
        return np.zeros((n, 1)), 0.0
    inner = distances / unit
    inner *= inner
    inner -= inner.mean(axis=0)
    inner -= inner.mean(axis=1, keepdims=True)
    inner *= -0.5
    if n <= _EXACT_ROWS:
        values, vectors = eigh(inner, overwrite_a=True)
    else:
        basis = generator(0, "embedding").normal(size=(n, 2 * _MOST_AXES))
        for _ in range(4):
            basis = np.linalg.qr(inner @ basis)[0]
        values, turn = eigh(basis.T @ inner @ basis)
        vectors = basis @ turn
    # An axis weaker than the most negative eigenvalue shows the metric's curvature, not the data.
    floor = 1e-11 * values[-1]
    count = max(np.sum(values > max(floor, -values[0])), min(2, np.sum(values > floor)))
    count = count if values[0] > -floor else min(count, _MOST_AXES)
    X = (vectors[:, -count:] * np.sqrt(values[-count:]))[:, ::-1]
    X = X[np.argmax(distances == 0, axis=1)]  # equal rows stay exactly equal
    some = generator(0, "embedding").permutation(n)[:200]
    given = distances[some] / unit
    error = np.linalg.norm(Space(X).distances(some) - given) / np.linalg.norm(given)
    return np.ascontiguousarray(X * unit), float(error)
