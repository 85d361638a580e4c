"""Labels that were made elsewhere, as Algorithms."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from kdash.algorithms.shared import filed
from kdash.core.algorithm import Algorithm, Settings
from kdash.core.keys import content_key
from kdash.core.labels import by_size, count_clusters, one_cluster
from kdash.core.options import MAX_K
from kdash.core.records import NOISE, Fit
from kdash.core.space import Space
from kdash.core.text import quoted
from kdash.data import Dataset
from kdash.data.preparation.labels import given_codes, in_order
from kdash.errors import DataError, unknown_name

MAX_SOLUTIONS = 30  # in one file


@dataclass(frozen=True, eq=False)
class Solution:
    """One labelling. `index` names its rows; without one they are in the order of the input's."""

    name: str
    codes: np.ndarray
    index: pd.Index | None = None

    @property
    def key(self) -> str:
        rows = None if self.index is None else pd.util.hash_pandas_object(self.index).to_numpy()
        return content_key(self.name, self.codes, rows)


def read_solutions(labels: Any, name: str = "labels") -> list[Solution]:
    """The labellings in a table, a Series, an array or a list. `name` is for those without one."""
    if hasattr(labels, "to_pandas"):
        labels = labels.to_pandas()
    if isinstance(labels, Mapping):
        labels = pd.Series(labels)
    if isinstance(labels, pd.Series):
        return [Solution(name, given_codes(labels), labels.index)]
    if isinstance(labels, pd.DataFrame):
        return _columns(labels)
    array = np.asarray(labels, dtype=object)
    if array.ndim not in (1, 2) or not array.size:
        raise DataError(
            "algorithms takes names, scikit-learn estimators, functions of (X, k) and labels, "
            f"one per row; this {type(labels).__name__} is none of those."
        )
    if array.ndim == 1:
        return [Solution(name, given_codes(array))]
    columns = array if len(array) < array.shape[1] else array.T
    return [Solution(f"{name} {i + 1}", given_codes(column)) for i, column in enumerate(columns)]


def _columns(table: pd.DataFrame) -> list[Solution]:
    # A column in which every row differs names the rows.
    naming = [len(table) > 1 and values.is_unique for _, values in table.items()]
    index = pd.Index(table.iloc[:, naming.index(True)]) if any(naming) else table.index
    solutions = [
        Solution(str(column), given_codes(values), index)
        for (column, values), names_rows in zip(table.items(), naming, strict=True)
        if not names_rows
    ]
    if not solutions:
        raise DataError("The table of labels has no column in which rows share a label.")
    return solutions


def from_solutions(solutions: list[Solution]) -> list[Algorithm]:
    """As few algorithms as can hold all the solutions, since each has one partition per k."""
    series: list[dict[int, Solution]] = []
    for solution in solutions:
        k = count_clusters(solution.codes)
        if not 1 <= k <= MAX_K:
            raise DataError(
                f"The labels {quoted(solution.name)} have {k:,} clusters; kdash takes 1 to {MAX_K}."
            )
        if all(k in members for members in series):
            series.append({})
        next(members for members in series if k not in members)[k] = solution
    return [_algorithm(list(members.values())) for members in series]


def _algorithm(solutions: list[Solution]) -> Algorithm:
    name = solutions[0].name if len(solutions) == 1 else "solutions"
    return Algorithm(
        name,
        name,
        _file_solutions,
        "Labels made elsewhere.",
        refits=False,
        identity=content_key(solutions),
        bind=partial(_bind, solutions),
    )


def _bind(solutions: list[Solution], settings: Settings, data: Dataset) -> dict[str, object]:
    marks, sources = [], []
    for solution in solutions:
        name = quoted(solution.name)
        where, by = data.align(solution.index, len(solution.codes), f"The labels {name}")
        marks.append(np.append(solution.codes, NOISE)[where][data.rows])
        sources.append(f"{name}, matched to rows by {by}" if by else name)
    return {"marks": np.column_stack(marks), "sources": sources}


def _file_solutions(
    space: Space, k_max: int, seed: int, marks: np.ndarray, sources: list[str]
) -> Fit:
    partitions = [by_size(column) for column in marks.T]
    ks = [count_clusters(labels) for labels in partitions]
    notes = []
    for i, (k, source) in enumerate(zip(ks, sources, strict=True)):
        if not 1 <= k <= k_max:
            notes.append(f"Left out, since k = {k} is beyond the range: {source}.")
        elif k in ks[:i]:
            notes.append(f"Left out, since on the usable rows it repeats k = {k}: {source}.")
        else:
            notes.append(f"k = {k} is {source}.")
    fit = filed([*partitions, one_cluster(space.n)], k_max, "No labels were given.")
    return replace(fit, notes=tuple(notes), own_k=max(ks))


def from_table(table: pd.DataFrame, data: Dataset) -> list[Algorithm]:
    """An algorithm per column of labels, or one for a series of them with a column per k."""
    kept, solutions = _solutions_in(table, data)
    _bind(solutions, {}, data)  # refuses labels that do not fit the rows
    algorithms = from_solutions(solutions)
    is_series = len(algorithms) == 1 and not set(kept) & set(data.table.columns)
    return algorithms if is_series else [_algorithm([solution]) for solution in solutions]


def labellings(table: pd.DataFrame, data: Dataset, only: str | None = None) -> dict[str, pd.Series]:
    """The columns of labels as they were written, in the order of the data's rows.

    Those that the data has too are passed over if there are others, and so are repeats.
    """
    kept, solutions = _solutions_in(table, data)
    columns, own = {str(name): table[name] for name in kept}, set(map(str, data.table.columns))
    new = [each for each in solutions if each.name not in {*own, "extreme"}]
    if only is not None and not (new := [each for each in solutions if each.name == only]):
        raise unknown_name("column of labels", only, (each.name for each in solutions))
    found = {}
    for each in {each.codes.tobytes(): each for each in new or solutions}.values():
        where = data.align(each.index, len(each.codes), f"The labels {quoted(each.name)}")[0]
        (found[each.name],) = in_order([columns[each.name]], where)
    return found


def _solutions_in(table: pd.DataFrame, data: Dataset) -> tuple[list[Hashable], list[Solution]]:
    # A table that was saved with its labels also holds what was clustered, and a confidence.
    clustered = set(data.columns)
    kept = [c for c, cells in table.items() if c not in clustered and not _has_fractions(cells)]
    solutions = read_solutions(table[kept])
    if len(solutions) > MAX_SOLUTIONS:
        raise DataError(
            f"It has {len(solutions):,} columns of labels; the most is {MAX_SOLUTIONS}."
        )
    return kept, solutions


def _has_fractions(cells: pd.Series) -> bool:
    return cells.dtype.kind == "f" and bool((cells.dropna() % 1 != 0).any())
