"""The table's columns in their original units, and how they differ between clusters."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, hstack

from kdash.core.agreement import MEASURES
from kdash.core.records import NOISE
from kdash.data.answers import scale_of
from kdash.data.classes import category_codes
from kdash.data.profiles import as_floats, is_number
from kdash.data.source import with_columns
from kdash.engine.findings import Findings
from kdash.errors import NotApplicable, unknown_name
from kdash.evidence.scatter import membership
from kdash.plots.geometry.grids import MAX_LINES, Grid, crossed, present
from kdash.plots.text import shorten

_FEW_VALUES = 8  # a column of numbers with no more than these is counted, like categories
_FULL_SHADE = 2.0  # in standard deviations


@dataclass(frozen=True, eq=False)
class Boxes:
    """Per cluster, the lowest value, the 5, 25, 50, 75 and 95% points, and the highest."""

    axis: str
    clusters: np.ndarray
    quantiles: np.ndarray


@dataclass(frozen=True, eq=False)
class Contrasts:
    """A line for each clustered column of numbers or category, the most telling first."""

    columns: list[Any]
    levels: list[str | None]  # the category, if the line is one
    opposites: list[str | None]  # the other of two categories, whose line would be a mirror image
    z: np.ndarray  # (lines, k): a cluster's mean less that of all, in standard deviations
    explained: np.ndarray  # the share of each line's variance that lies between clusters

    def name(self, line: int) -> str:
        level = self.levels[line]
        return str(self.columns[line]) if level is None else f"{self.columns[line]} = {level}"

    def grid(self, limit: int = 20) -> Grid:
        z = self.z[:limit]
        names = [self.name(line) for line in range(len(z))]
        shade = (z / _FULL_SHADE).clip(-1, 1)
        return Grid(names, np.arange(z.shape[1]), z, shade, "{:+z.1f}", "SDs from the mean")

    def traits(self, cluster: int, limit: int = 3) -> str:
        """In a few words, the columns in which the cluster is half a deviation or more off."""
        z = np.nan_to_num(self.z[:, cluster])
        # That a cluster lacks a category says less than which one it has.
        z[pd.notna(self.levels) & pd.isna(self.opposites) & (z < 0)] = 0
        lines = [i for i in np.argsort(-np.abs(z), kind="stable")[:limit] if abs(z[i]) >= 0.5]
        return ", ".join(self._trait(i, z[i] > 0) for i in lines)

    def _trait(self, line: int, above: bool) -> str:
        if self.levels[line] is None:
            return f"{'high' if above else 'low'} {self.name(line)}"
        return self.name(line) if above else f"{self.columns[line]} = {self.opposites[line]}"


def sparse_cells(findings: Findings) -> csr_array | None:
    """The studied rows of data too wide to have a table, over the clustered columns."""
    dataset, source = findings.dataset, findings.dataset.source
    if source.sparse is None or source.sparse_columns is None or dataset.table.shape[1]:
        return None
    if dataset.options.cluster == "columns":
        rows = source.sparse_columns.get_indexer_for(dataset.table.index[findings.table_rows])
        return csr_array(source.sparse[:, rows].T)
    columns = source.sparse_columns.get_indexer_for(dataset.columns)
    return source.sparse[findings.table_rows][:, columns]


def feature(findings: Findings, column: Any) -> pd.Series:
    """A clustered column over the studied rows."""
    columns = findings.dataset.columns
    if column not in columns:
        raise unknown_name("clustered column", column, map(str, columns))
    if (cells := sparse_cells(findings)) is not None:
        return pd.Series(cells[:, [columns.index(column)]].toarray()[:, 0], name=column)
    return findings.dataset.table[column].iloc[findings.table_rows]


def annotations(findings: Findings) -> dict[str, pd.Series]:
    """What is known of the studied rows besides their features; known classes come first."""
    dataset, rows, found = findings.dataset, findings.sample.rows, {}
    if dataset.truth is not None:
        found["Known classes"] = pd.Series([*dataset.classes, None]).iloc[dataset.truth[rows]]
    if dataset.annotations is not None:
        found |= {str(name): cells for name, cells in dataset.annotations.iloc[rows].items()}
    return {name: cells.rename(name) for name, cells in found.items()}


def known_classes(findings: Findings) -> dict[str, pd.Series]:
    """The known classes, and the annotations that could stand in for them."""
    found = annotations(findings)
    return {name: cells for name, cells in found.items() if not is_measured(cells)}


def is_measured(values: pd.Series) -> bool:
    return is_number(values.dtype) and values.nunique() > _FEW_VALUES


def written(cell: Any) -> str:
    if pd.isna(cell):
        return "–"
    return f"{cell:.6g}" if isinstance(cell, float | np.floating) else shorten(cell)


def coded(values: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Each row's category from 0, or -1 if it has none, and their names; answers in their order."""
    codes, levels = category_codes(values)
    if is_number(values.dtype) or (scale := scale_of(values)) is None:
        return codes, levels
    order = np.argsort(scale(pd.Series(levels)), kind="stable")
    return np.append(np.argsort(order), -1)[codes], [levels[i] for i in order]


def spread(values: pd.Series, labels: np.ndarray) -> Boxes | Grid:
    """How a column is distributed in each cluster: boxes for measurements, else counts."""
    if not is_measured(values):
        codes, levels = coded(values)
        if not levels:
            raise NotApplicable("The column is empty in the rows that were studied.")
        return crossed(codes, levels, labels)
    numbers = values.to_numpy(float, na_value=np.nan)
    known = np.isfinite(numbers)
    clusters = np.array([c for c in present(labels) if np.any(known & (labels == c))])
    points = 0, 0.05, 0.25, 0.5, 0.75, 0.95, 1
    quantiles = [np.quantile(numbers[known & (labels == c)], points) for c in clusters]
    return Boxes(str(values.name), clusters, np.array(quantiles))


def against_classes(values: pd.Series, labels: np.ndarray) -> tuple[Grid, dict[str, float]]:
    """The confusion matrix, and the external indices by name."""
    codes, levels = coded(values)
    if not np.any((codes >= 0) & (labels != NOISE)):
        raise NotApplicable("No row has both a cluster and a known class.")
    indices = {name: measure(labels, codes) for name, measure in MEASURES.items()}
    return crossed(codes, levels, labels), indices


def require_columns(findings: Findings) -> None:
    if findings.dataset.recipe is None:
        raise NotApplicable("The table holds distances, so it has no columns to describe.")


def contrasts(findings: Findings, labels: np.ndarray) -> Contrasts:
    require_columns(findings)
    lines, cells, missing = _lines(findings)
    members = membership(labels)
    counts = members.sum(axis=1)[:, None] - (members @ missing).toarray()
    sums, squares = (members @ cells).toarray(), (members @ cells.power(2)).toarray()
    with np.errstate(divide="ignore", invalid="ignore"):
        total = counts.sum(axis=0)
        mean = sums.sum(axis=0) / total
        variance = squares.sum(axis=0) / total - mean**2
        varies = variance > 1e-12 * mean**2
        z = np.where(varies, (sums / counts - mean) / np.sqrt(variance), 0.0)
        explained = np.nan_to_num(np.nansum(counts * z**2, axis=0) / total)
    order = np.argsort(-explained.round(9), kind="stable")
    columns, levels, opposites = ([lines[i][part] for i in order] for part in range(3))
    return Contrasts(columns, levels, opposites, z.T[order], explained[order])


def _lines(findings: Findings) -> tuple[list[tuple[Any, ...]], csr_array, csr_array]:
    """Each line's column, category and opposite; its values, 0 if missing; and where that is."""
    dataset = findings.dataset
    if (cells := sparse_cells(findings)) is not None:
        cells = csr_array(cells, dtype=float, copy=True)
        missing = cells.copy()
        missing.data = 1.0 * ~np.isfinite(cells.data)
        cells.data[missing.data > 0] = 0
        return [(column, None, None) for column in dataset.columns], cells, missing
    table = dataset.table.iloc[findings.table_rows].loc[:, pd.Index(dataset.columns)]
    if dataset.recipe is not None and dataset.recipe.encoding is not None:
        scales = dataset.recipe.encoding.scales.items()
        table = with_columns(table, {c: s(table[c]) for c, s in scales if len(s.codes) > 2})
    numeric = np.array([is_number(dtype) for dtype in table.dtypes])
    numbers = np.ma.masked_invalid(as_floats(table.loc[:, numeric]))
    lines: list[tuple[Any, ...]] = [(column, None, None) for column in table.columns[numeric]]
    # Centred, so that a large offset does not swallow the variance.
    parts = [((numbers - numbers.mean(axis=0)).filled(0), np.ma.getmaskarray(numbers))]
    for column, values in table.loc[:, ~numeric].items():
        codes, levels = coded(values)
        common = np.argsort(-np.bincount(codes[codes >= 0]), kind="stable")[:MAX_LINES]
        common, opposite = (np.array([1]), levels[0]) if len(levels) == 2 else (common, None)
        lines += [(column, levels[code], opposite) for code in common]
        parts.append((codes[:, None] == common, np.tile(codes[:, None] < 0, len(common))))
    cells, missing = (
        csr_array(hstack([csr_array(part[i], dtype=float) for part in parts])) for i in (0, 1)
    )
    return lines, cells, missing
