"""Labels that were made elsewhere, as Algorithms."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from kdash.algorithms.label_codes import given_codes
from kdash.algorithms.shared import filed, one_cluster
from kdash.core.keys import content_key
from kdash.core.numbering import by_size, count_clusters
from kdash.core.records import NOISE, Fit
from kdash.core.registry import Algorithm
from kdash.core.space import Space
from kdash.core.spec import MAX_K
from kdash.data import Dataset
from kdash.data.roles import with_role
from kdash.data.wording import quoted
from kdash.errors import DataError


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


def _bind(solutions: list[Solution], settings: Mapping[str, Any], data: Dataset) -> dict[str, Any]:
    aligned = [_aligned(solution, data) for solution in solutions]
    return {
        "marks": np.column_stack([codes[data.rows] for codes, _ in aligned]),
        "sources": [
            quoted(solution.name) + how
            for solution, (_, how) in zip(solutions, aligned, strict=True)
        ],
    }


def _aligned(solution: Solution, data: Dataset) -> tuple[np.ndarray, str]:
    """The codes in the order of the table's rows, and how they were matched if not by position."""
    own, codes, name = solution.index, solution.codes, quoted(solution.name)
    if own is not None and own.is_unique:
        for by, rows in _row_names(own, data).items():
            where = own.get_indexer(rows) if own.nlevels == rows.nlevels else np.full(len(rows), -1)
            shared = len(np.unique(where[where >= 0]))
            # Row numbers that merely overlap, as in a file of the wrong length, name nothing.
            covers = shared == len(rows) and not (_counts_up(own) and _counts_up(rows))
            if covers or (shared == len(own) and not _counts_up(own)):
                return np.append(codes, NOISE)[where], f", matched to rows by {by}"
            if shared and not _counts_up(own) and not _counts_up(rows):
                raise DataError(
                    f"By {by}, only {shared:,} of the {len(own):,} rows of the labels {name} are "
                    "in the data."
                )
    if len(codes) != len(data.table):
        raise DataError(
            f"The labels {name} have {len(codes):,} rows, and the data {len(data.table):,}."
        )
    return codes, ""


def _row_names(own: pd.Index, data: Dataset) -> dict[str, pd.Index]:
    """What the labels' index may refer to, the likeliest first."""
    table, columns = data.table, []
    if own.name is not None and own.name in table.columns:
        columns = [own.name]
    elif _counts_up(table.index) and not _counts_up(own) and data.options.cluster == "rows":
        columns = with_role(data.roles, "name")
    by_column = {f"the column {quoted(column)}": pd.Index(table[column]) for column in columns}
    return {**by_column, "index": table.index}


def _counts_up(index: pd.Index) -> bool:
    return index.equals(pd.RangeIndex(len(index)))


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
    return replace(fit, notes=tuple(notes), reach=max(ks))
