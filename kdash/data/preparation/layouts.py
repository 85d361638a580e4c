"""Brings a table into the layout in which a row is one of the things to cluster."""

from collections.abc import Hashable, Sized
from dataclasses import replace

import pandas as pd

from kdash.data.options import DataOptions
from kdash.data.preparation.counts import as_counts, takes_counts
from kdash.data.preparation.dissimilarities import READY
from kdash.data.preparation.genes import ASK, are_samples, gene_names, sample_columns, turned
from kdash.data.preparation.long_tables import LongTable, long_table
from kdash.data.readers.source import Source
from kdash.data.readers.vectors import vector_size


def in_layout(source: Source, options: DataOptions) -> tuple[Source, LongTable | None]:
    """Long series become rows, genes by samples are turned, and counts become a matrix."""
    if source.sparse is not None or source.layers or options.turned:
        return source, None
    worded = [column for column, kind in source.table.dtypes.items() if kind.kind in "OU"]
    if options.metric in READY or any(vector_size(source.table[c]) for c in worded):
        return source, None
    per_row = any(
        isinstance(values, Sized)
        and not isinstance(values, str)
        and len(values) == len(source.table)
        for values in (options.truth, options.annotation)
    )
    named = _named(source.table, options)
    long = None if per_row and options.series is None else long_table(source.table, options)
    if long is not None:
        wide, asked = long(source), options.series is not None or options.curves != "auto"
        if asked or named <= set(wide.table.columns):
            return wide, long
    untouched = options.columns is None and not per_row and not named
    if options.cluster == "auto" and (genes := gene_names(source)) is not None and untouched:
        if are_samples(source, samples := sample_columns(source, genes)):
            source = turned(source, genes)
        elif len(samples) > 2:
            source = replace(source, notes=(*source.notes, ASK))
    unasked = options.counts is None and options.columns is None
    if takes_counts(options, source.genes) and (options.counts or unasked) and len(source.table):
        return as_counts(source, options, _named(source.table, options)) or source, None
    return source, None


def _named(table: pd.DataFrame, options: DataOptions) -> set[Hashable]:
    """The columns to which the options give a role."""
    given = [*(options.roles or {}), options.truth, options.annotation]
    wanted = {str(name) for name in given if name is not None and pd.api.types.is_scalar(name)}
    return {column for column in table.columns if str(column) in wanted} if wanted else set()
