"""What each cluster is like, in the table's own columns and units."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, hstack

from kdash.core.labels import cluster_sizes, count_clusters, present
from kdash.core.records import NOISE
from kdash.core.text import shorten
from kdash.data.preparation.labels import category_codes
from kdash.data.preparation.markers import Markers
from kdash.data.readers.answers import scale_of
from kdash.data.readers.source import with_columns
from kdash.data.readers.values import as_floats, is_number
from kdash.diagnostics.tables import MAX_LINES, Grid, crossed, noted
from kdash.engine.analysis import Analysis, ResultLike
from kdash.engine.partition import Partition
from kdash.errors import NotApplicable, unknown_name
from kdash.evidence.scatter import membership
from kdash.kernels.sums import centroids

_Line = tuple[Hashable, str | None]
_Block = tuple[slice, csr_array, csr_array]  # rows; their values, 0 if missing; and where that is
_BLOCK_ROWS = 2_000
_FEW_VALUES = 8  # a column of numbers with no more than these is counted, like categories
_QUANTILES = [0, 0.05, 0.25, 0.5, 0.75, 0.95, 1]
_FULL_SHADE = 2.0  # in standard deviations


@dataclass(frozen=True, eq=False)
class Contrasts:
    """A line for each clustered column of numbers or category, the most telling first."""

    columns: list[Hashable]
    levels: list[str | None]  # the category, if the line is one
    z: np.ndarray  # (lines, k): a cluster's mean less that of all, in standard deviations
    explained: np.ndarray  # the share of each line's variance that lies between clusters

    def name(self, line: int) -> str:
        level = self.levels[line]
        return str(self.columns[line]) if level is None else f"{self.columns[line]} = {level}"

    def grid(self, limit: int | None = 20) -> Grid:
        z = self.z[:limit]
        names = [self.name(line) for line in range(len(z))]
        shade = (z / _FULL_SHADE).clip(-1, 1)
        return Grid(names, np.arange(z.shape[1]), z, shade, "{:+z.1f}", "SDs from the mean")


@dataclass(frozen=True, eq=False)
class Shares:
    """Per cluster. `explained` and `within` are shares of the total scatter, and sum to 1.

    A cluster explains its size times its squared distance from the centre (Mirkin 2005).
    """

    sizes: np.ndarray  # in the whole table
    unclustered: int
    explained: np.ndarray
    within: np.ndarray


@dataclass(frozen=True, eq=False)
class Examples:
    """Rows of one cluster: those nearest its centre, and those that belong to it least surely."""

    typical: np.ndarray
    borderline: np.ndarray


def profile(result: ResultLike, k: int | None = None, algorithm: str | None = None) -> pd.DataFrame:
    """For each clustered column or category, the most telling first: each cluster's mean.

    Means are in standard deviations from that of all rows.
    """
    shown = Partition.of(result, k, algorithm)
    return noted(contrasts(shown).grid(None).table(), shown.analysis.sample_note())


def distribution(
    result: ResultLike, column: Hashable = None, k: int | None = None, algorithm: str | None = None
) -> pd.DataFrame:
    """A clustered column or an annotation by cluster: quantiles, or counts of its few values.

    By default it is the most telling column.
    """
    shown = Partition.of(result, k, algorithm)
    values = column_of(shown, column)
    found = spread(values, shown.labels)
    table = found.table() if isinstance(found, Grid) else found
    return noted(table, shown.analysis.sample_note(), column=values.name)


def column_of(shown: Partition, column: Hashable) -> pd.Series:
    column = contrasts(shown).columns[0] if column is None else column
    values = annotations(shown.analysis).get(str(column))
    return along_a_line(shown.analysis, column) if values is None else values


def along_a_line(analysis: Analysis, column: Hashable) -> pd.Series:
    """A `feature`; one that wraps is opened at its cut, so that its quantiles mean something."""
    values, cycle = feature(analysis, column), analysis.dataset.cycles.get(column)
    if cycle is None or not is_measured(values):
        return values
    name = f"{column}, continued past its ends"
    return pd.Series(cycle.opened(values.to_numpy(float, na_value=np.nan)), values.index, name=name)


def feature(analysis: Analysis, column: Hashable) -> pd.Series:
    """A clustered column, or a gene or a term, over the studied rows."""
    dataset = analysis.dataset
    if (markers := dataset.markers) is not None and column in markers.names:
        return pd.Series(markers.columns([column])[analysis.table_rows, 0], name=column)
    columns = dataset.columns if markers is None else markers.names
    if column not in columns:
        raise unknown_name("clustered column", column, map(str, columns))
    return dataset.profiled[column].iloc[analysis.table_rows]


def annotations(analysis: Analysis) -> dict[str, pd.Series]:
    """What is known of the studied rows besides their features; known classes come first."""
    dataset, rows, found = analysis.dataset, analysis.sample.rows, {}
    if dataset.truth is not None:
        found["Known classes"] = pd.Series([*dataset.classes, None]).iloc[dataset.truth[rows]]
    if dataset.annotations is not None:
        found |= {str(name): cells for name, cells in dataset.annotations.iloc[rows].items()}
    return {name: cells.rename(name) for name, cells in found.items()}


def is_measured(values: pd.Series) -> bool:
    return is_number(values.dtype) and values.nunique() > _FEW_VALUES


def written(cell: object) -> str:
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


def spread(values: pd.Series, labels: np.ndarray) -> pd.DataFrame | Grid:
    """How a column is distributed in each cluster: quantiles for measurements, else counts."""
    if not is_measured(values):
        codes, levels = coded(values)
        if not levels:
            raise NotApplicable("The column is empty in the rows that were studied.")
        return crossed(codes, levels, labels)
    numbers = pd.Series(values.to_numpy(float, na_value=np.nan))
    table = numbers[np.isfinite(numbers)].groupby(pd.Series(labels)).quantile(_QUANTILES).unstack(0)
    order = [cluster for cluster in present(labels) if cluster in table]
    return table[order].rename_axis(index="quantile", columns="cluster")


def contrasts(shown: Partition) -> Contrasts:
    if shown.analysis.dataset.recipe is None:
        raise NotApplicable("The table holds distances, so it has no columns to describe.")
    lines, blocks = _lines(shown.analysis)
    members = membership(shown.labels).tocsc()
    counts = np.tile(members.sum(axis=1)[:, None], len(lines))
    sums, squares = np.zeros((2, *counts.shape))
    for rows, cells, missing in blocks:
        own = csr_array(members[:, rows])
        counts = counts - (own @ missing).toarray()
        sums += (own @ cells).toarray()
        squares += (own @ cells.power(2)).toarray()
    with np.errstate(divide="ignore", invalid="ignore"):
        total = counts.sum(axis=0)
        mean = sums.sum(axis=0) / total
        variance = squares.sum(axis=0) / total - mean**2
        varies = variance > 1e-12 * mean**2
        z = np.where(varies, (sums / counts - mean) / np.sqrt(variance), 0.0)
        explained = np.nan_to_num(np.nansum(counts * z**2, axis=0) / total)
    order = np.argsort(-explained.round(9), kind="stable")
    columns, levels = zip(*(lines[i] for i in order), strict=True)
    return Contrasts(list(columns), list(levels), z.T[order], explained[order])


def _marker_blocks(markers: Markers, studied: np.ndarray) -> Iterator[_Block]:
    for start in range(0, len(studied), _BLOCK_ROWS):
        rows = slice(start, start + _BLOCK_ROWS)
        cells = markers.of_rows(studied[rows])
        missing = cells.copy()
        missing.data = 1.0 * ~np.isfinite(cells.data)
        cells.data[missing.data > 0] = 0
        missing.eliminate_zeros()
        yield rows, cells, missing


def _lines(analysis: Analysis) -> tuple[list[_Line], Iterable[_Block]]:
    """Each line's column and category; and for some rows at a time, their cells."""
    dataset = analysis.dataset
    if (markers := dataset.markers) is not None:
        return [(name, None) for name in markers.names], _marker_blocks(
            markers, analysis.table_rows
        )
    table = dataset.profiled.iloc[analysis.table_rows].loc[:, pd.Index(dataset.columns)]
    if dataset.recipe is not None and dataset.recipe.encoding is not None:
        scales = dataset.recipe.encoding.scales.items()
        table = with_columns(table, {c: s(table[c]) for c, s in scales if len(s.codes) > 2})
    opened = {c: cycle.opened(as_floats(table[[c]])[:, 0]) for c, cycle in dataset.cycles.items()}
    table = with_columns(table, opened)
    numeric = np.array([is_number(dtype) for dtype in table.dtypes])
    numbers = np.ma.masked_invalid(as_floats(table.loc[:, numeric]))
    lines: list[_Line] = [(column, None) for column in table.columns[numeric]]
    # Centred, so that a large offset does not swallow the variance.
    parts = [((numbers - numbers.mean(axis=0)).filled(0), np.ma.getmaskarray(numbers))]
    for column, values in table.loc[:, ~numeric].items():
        codes, levels = coded(values)
        common = np.argsort(-np.bincount(codes[codes >= 0]), kind="stable")[:MAX_LINES]
        common = np.array([1]) if len(levels) == 2 else common  # the other is its mirror image
        lines += [(column, levels[code]) for code in common]
        parts.append((codes[:, None] == common, np.tile(codes[:, None] < 0, len(common))))
    cells, missing = (
        csr_array(hstack([csr_array(part[i], dtype=float) for part in parts])) for i in (0, 1)
    )
    return lines, [(slice(None), cells, missing)]


def shares_of(shown: Partition) -> Shares:
    """Over the whole table: a sample holds more than their share of the rare groups."""
    everyone, dataset = shown.on_table, shown.analysis.dataset
    usable = everyone[dataset.rows].astype(np.int32)
    X, own = dataset.space.X[usable != NOISE], usable[usable != NOISE]
    centres = centroids(X, own)
    explained = cluster_sizes(own) * np.sum((centres - X.mean(axis=0)) ** 2, axis=1)
    within = np.bincount(own, np.sum((X - centres[own]) ** 2, axis=1))
    total = explained.sum() + within.sum() or 1.0
    unclustered = int(np.sum(everyone == NOISE))
    return Shares(cluster_sizes(everyone), unclustered, explained / total, within / total)


def examples_of(
    X: np.ndarray, labels: np.ndarray, confidence: np.ndarray, count: int
) -> list[Examples]:
    """Up to `count` rows of each kind per cluster. No row is of both."""
    found = []
    for cluster in range(count_clusters(labels)):
        rows = np.flatnonzero(labels == cluster)
        offsets = np.sum((X[rows] - X[rows].mean(axis=0)) ** 2, axis=1)
        inward = rows[np.argsort(offsets, kind="stable")]
        typical, rest = np.split(inward, [min(count, (len(rows) + 1) // 2)])
        rest = rest[::-1]  # among equally sure rows, the outermost
        found.append(Examples(typical, rest[np.argsort(confidence[rest], kind="stable")[:count]]))
    return found
