"""Tables of genes by samples, turned so that the samples are the rows."""

import re
from collections.abc import Hashable

import numpy as np
import pandas as pd

from kdash.core.text import counted
from kdash.data.limits import check_shape
from kdash.data.preparation.curves import timed
from kdash.data.readers import names
from kdash.data.readers.columns import names_beside, unique_names
from kdash.data.readers.source import Source
from kdash.data.readers.values import as_floats, is_number, sampled_rows

FEWEST_GENES, _FEWEST_SAMPLES = 100, 6
_GENE_ID = re.compile(r"ENS[A-Z]*[GT]\d{6,}.*|.*_(at|st)|ILMN_\d+|gene[_ -]?\d+|FBgn\d+", re.I)
_SYMBOLS = {
    "ACTB",
    "GAPDH",
    "B2M",
    "TP53",
    "MALAT1",
    "MYC",
    "CD74",
    "VIM",
    "RPL13",
    "EEF1A1",
    "FOS",
}
ASK = "The rows look like genes. If you mean to cluster the samples, set `cluster` to 'columns'."


def gene_names(source: Source) -> pd.Series | None:
    """The names of the rows, if those are genes."""
    table = source.table
    if source.samples is not None:
        return table.iloc[:, 0]
    if len(table) < FEWEST_GENES or source.sparse is not None or table.index.nlevels > 1:
        return None
    for cells in (table.index.to_series(), *(cells for _, cells in table.iloc[:, :2].items())):
        named = names.GENE.fullmatch(names.words_of(cells.name))
        if not named and cells.dtype.kind not in "OU":
            continue
        some = cells.iloc[sampled_rows(len(cells), 200)]
        if cells.dtype.kind == "f" or some.astype(str).nunique() < 0.8 * len(some):
            continue
        if named:
            return cells
        ids = np.mean([_GENE_ID.fullmatch(str(name)) is not None for name in some]) > 0.8
        upper = cells.iloc[:100_000].astype(str).str.upper()
        if ids or upper[upper.isin(_SYMBOLS)].nunique() >= 3:
            return cells
    return None


def sample_columns(source: Source, genes: pd.Series) -> list[Hashable]:
    kinds = source.table.dtypes.items()
    return [
        c for c, kind in kinds if is_number(kind) and c != genes.name and c not in source.declared
    ]


def are_samples(source: Source, columns: list[Hashable]) -> bool:
    """Whether the columns are many and alike, unlike a test's statistics or a course of time."""
    if source.samples is not None:
        return True
    if len(columns) < _FEWEST_SAMPLES or timed(columns)[1]:
        return False
    some = source.table.iloc[sampled_rows(len(source.table), 2_000)]
    spreads = some.loc[:, pd.Index(columns[:200])].std()
    return bool(spreads.quantile(0.9) < 10 * spreads.quantile(0.1))


def turned(source: Source, genes: pd.Series) -> Source:
    columns = sample_columns(source, genes)
    check_shape(len(columns), len(genes))
    values = as_floats(source.table.loc[:, pd.Index(columns)]).T
    table = pd.DataFrame(
        values, pd.Index(columns, name="sample"), unique_names(list(map(str, genes)))
    )
    declared = dict.fromkeys(table.columns, "feature")
    if source.samples is not None and source.samples.shape[1]:
        about = source.samples.reindex(table.index)
        about.columns = pd.Index(names_beside(table.columns, about.columns))
        table, declared = (
            pd.concat([about, table], axis=1),
            declared | dict.fromkeys(about, "annotation"),
        )
    note = (
        f"Turned the table of {counted(len(genes), 'gene')} by {counted(len(columns), 'sample')}, "
        "so that its rows are the samples. To cluster the genes, set `cluster` to 'rows'."
    )
    notes = (*source.notes, note)
    return Source(
        source.name, table, notes, path=source.path, declared=declared, genes=True, original=source
    )
