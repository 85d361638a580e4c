"""Raw counts, prepared as Luecken and Theis (2019) advise, with Seurat's variable genes."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, vstack

from kdash.data.options import QUANTITY_METRICS, DataOptions
from kdash.data.preparation.genes import FEWEST_GENES
from kdash.data.readers import names
from kdash.data.readers.source import Source
from kdash.data.readers.values import are_whole, as_floats, is_number, sampled_rows
from kdash.errors import DataError

VARIABLE_GENES = 2_000
_FEWEST_COUNTED = 500  # columns, unless they are known to be genes
_FEWEST_CELLS = 3  # that have a gene, for it to count as variable
_BINS = 20
_LOGGED = 30  # no logarithm of a count is larger
_BLOCK_VALUES = 2**22


def takes_counts(options: DataOptions, genes: bool) -> bool:
    """Whether the options ask for the preparation of counts, or leave room for it."""
    fits = options.metric in QUANTITY_METRICS and not options.turned
    if options.counts and not fits:
        raise DataError(f"Counts are clustered by row, and not with the metric {options.metric}.")
    unasked = options.counts is None and options.metric == options.scale == "auto"
    return fits and (bool(options.counts) or (options.log is None and (genes or unasked)))


def are_counts(matrix: csr_array, of_genes: bool) -> bool:
    """Of unknown columns it takes many, with 1 as the commonest count and a long tail."""
    data = matrix.data[: 2**22]
    if not len(data) or not data.min() >= 0 or not are_whole(data) or data.max() <= 1:
        return False
    if of_genes:
        return matrix.nnz < matrix.shape[0] * matrix.shape[1]
    tally = np.bincount(data[data < 1_000].astype(int), minlength=2)[1:]
    sparse = matrix.nnz < matrix.shape[0] * matrix.shape[1] / 2
    return bool(
        matrix.shape[1] >= _FEWEST_COUNTED and sparse and data.max() > 10 and tally.argmax() == 0
    )


def as_counts(source: Source, options: DataOptions, aside: set[Hashable]) -> Source | None:
    """A dense table with its counts as a matrix, and its other columns beside that."""
    table, forced = source.table, bool(options.counts)
    if not forced and table.shape[1] < (FEWEST_GENES if source.genes else _FEWEST_COUNTED):
        return None
    numeric = [c for c, kind in table.dtypes.items() if is_number(kind) and c not in aside]
    some = as_floats(table.iloc[sampled_rows(len(table), 200)].loc[:, pd.Index(numeric)])
    counting = ~np.any((some != np.floor(some)) | (some < 0), axis=0) | forced
    columns = [
        column
        for column, counts in zip(numeric, counting, strict=True)
        if source.declared.get(column) == "feature"
        or (counts and column not in source.declared and not _is_label(table, column))
    ]
    some = some[:, pd.Index(numeric).get_indexer_for(columns)]
    if not forced and not (
        len(columns) > 0.9 * len(numeric) and are_counts(csr_array(some), source.genes)
    ):
        return None
    values, step = table.loc[:, pd.Index(columns)], 1 + _BLOCK_VALUES // max(1, len(columns))
    blocks = [csr_array(as_floats(values.iloc[i : i + step])) for i in range(0, len(table), step)]
    # A turned table's rows are not those of the user's.
    own = (
        {}
        if source.original is not None
        else {"original": source, "positions": np.arange(len(table))}
    )
    return replace(
        source, table=table.drop(columns=columns), sparse=vstack(blocks, format="csr"),
        sparse_columns=pd.Index(columns), cells=None, headings=(), **own,  # type: ignore[arg-type]
    )  # fmt: skip


def _is_label(table: pd.DataFrame, column: Hashable) -> bool:
    """ID2 and BID are genes, which unlike IDs are zero in several rows."""
    words = names.words_of(column)
    if names.CLASS.fullmatch(words) or names.CLUSTER.fullmatch(words):
        return True
    return bool(names.ID.fullmatch(words) and (table[column] == 0).sum() < 2)


@dataclass(frozen=True)
class Expression:
    """log(1 + counts), each row brought to `depth` first. Without one, values are as given."""

    depth: float | None

    def factors(self, matrix: csr_array) -> np.ndarray | None:
        if self.depth is None:
            return None
        totals = _totals(matrix)
        return self.depth / np.where(totals > 0, totals, np.inf)

    def __call__(self, matrix: csr_array, genes: np.ndarray) -> csr_array:
        return logged(matrix[:, genes], self.factors(matrix))


def logged(matrix: csr_array, factors: np.ndarray | None) -> csr_array:
    """The matrix must be the caller's own copy."""
    matrix = csr_array(matrix, dtype=float)
    if factors is not None:
        matrix.data = np.log1p(matrix.data.clip(0) * np.repeat(factors, np.diff(matrix.indptr)))
    return matrix


def blocks_of(matrix: csr_array) -> Iterator[csr_array]:
    """Its rows in turn, as floats, with zero for what is missing."""
    step = max(1, _BLOCK_VALUES * matrix.shape[0] // max(1, matrix.nnz))
    for start in range(0, max(1, matrix.shape[0]), step):
        bounds = matrix.indptr[start : start + step + 1]
        own = slice(bounds[0], bounds[-1])  # SciPy's own slicing would look at every entry
        data = matrix.data[own].astype(float)
        data[~np.isfinite(data)] = 0
        shape = len(bounds) - 1, matrix.shape[1]
        yield csr_array((data, matrix.indices[own].copy(), bounds - bounds[0]), shape=shape)


def _totals(matrix: csr_array) -> np.ndarray:
    return np.concatenate([block.sum(axis=1) for block in blocks_of(matrix)])


def fit_expression(matrix: csr_array, options: DataOptions) -> tuple[Expression, list[str]]:
    """Values that are neither logged nor scaled count as counts, as those per million do."""
    data = matrix.data
    low, high = np.fmin.reduce(data, initial=0), np.fmax.reduce(data, initial=0)
    if options.counts and low < 0:
        raise DataError(f"Counts cannot be negative, but the table holds {low:g}.")
    if (
        options.counts is False
        or low < 0
        or not (options.counts or high > _LOGGED or are_counts(matrix, True))
    ):
        kind = "scaled" if low < 0 else "normalised"
        return Expression(None), [f"Took the values as {kind} already: they are no raw counts."] * (
            options.counts is None
        )
    totals = _totals(matrix)
    depth = float(np.median(totals[totals > 0])) if totals.any() else 1.0
    note = (
        f"Took the values as raw counts: brought each row to the median total of {depth:,.0f}, and "
        "took log(1 + x). Profiles are in these units."
    )
    return Expression(depth), [note]


def variable_genes(matrix: csr_array, expression: Expression) -> np.ndarray:
    """Those whose variance over mean is highest among the genes of a like mean."""
    (count, width), factors, start = matrix.shape, expression.factors(matrix), 0
    scaled = np.fmin.reduce(matrix.data, initial=0) < 0
    seen, sums, squares = np.zeros((3, width))
    for block in blocks_of(matrix):
        values = block.data
        if factors is not None:
            values = values * np.repeat(
                factors[start : start + block.shape[0]], np.diff(block.indptr)
            )
        elif not scaled:
            values = np.expm1(values.clip(max=_LOGGED))
        for total, weights in ((seen, values != 0), (sums, values), (squares, values**2)):
            total += np.bincount(block.indices, weights, width)
        start += block.shape[0]
    mean = sums / count
    variance = squares / count - mean**2
    genes = np.flatnonzero((variance > 1e-12 * mean**2) & (seen >= min(_FEWEST_CELLS, count // 2)))
    if len(genes) <= VARIABLE_GENES:
        return genes if len(genes) else np.arange(min(width, VARIABLE_GENES))
    merit = pd.Series(variance[genes])
    if not scaled:
        merit = np.log(merit / mean[genes])
        alike = merit.groupby(pd.cut(np.log1p(mean[genes]), _BINS), observed=True)
        # A gene that is alone in its bin counts as one deviation above it.
        merit = ((merit - alike.transform("mean")) / alike.transform("std")).fillna(1)
    return np.sort(genes[np.argsort(-merit.to_numpy(), kind="stable")[:VARIABLE_GENES]])
