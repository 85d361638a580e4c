"""A verdict on the sample of a large table, and its way back to all rows."""

from collections.abc import Hashable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from kdash.algorithms.calibration import CALIBRATION as C
from kdash.assignment.classifier import classifier_of
from kdash.core.study import Spec
from kdash.core.text import counted, quoted
from kdash.data import DataOptions, Dataset, prepare
from kdash.data.preparation.labels import category_codes
from kdash.data.preparation.long_tables import LongTable
from kdash.data.preparation.scaling import wild_beyond
from kdash.data.readers.answers import Scale, scale_of
from kdash.data.readers.columns import as_numbers
from kdash.data.readers.numbers import Spelling
from kdash.data.readers.source import Data
from kdash.data.readers.values import is_number, sampled_rows
from kdash.diagnostics.description import Description
from kdash.diagnostics.features import Feature, features_of
from kdash.engine.analysis import Analysis
from kdash.engine.census import Census
from kdash.engine.partition import Partition
from kdash.engine.runner import Runner
from kdash.errors import DataError
from kdash.large.labelling import NO_SERIES, Column, Labeller, with_labels
from kdash.large.output import is_parquet, replacing_folder
from kdash.large.table import LargeTable, is_large, opened


def drawn(
    table: LargeTable, options: DataOptions, spec: Spec, runner: Runner
) -> tuple[LargeTable, Dataset, Spec]:
    """The table, now in memory if it is small, and what the engine is to get of it."""
    if table.is_small:
        table = table.whole(runner)
        return table, prepare(table.source(options), options), spec
    _check_options(table, options, spec)
    dataset = prepare(table.sample(runner, options, spec.seed, spec.max_rows), options)
    if isinstance(dataset.form, LongTable):
        raise DataError(f"{NO_SERIES} To cluster its rows, set curves to 'no'.")
    if dataset.recipe is None or len(dataset.table) != len(dataset.source.as_read.table):
        raise DataError(f"{quoted(table.name)} is sampled, so only its rows can be clustered.")
    if spec.min_size is not None and spec.min_size >= 1:  # of the table's rows, not the sample's
        if spec.min_size >= table.rows:
            raise DataError(f"min_size must be below the table's {table.rows:,} rows.")
        spec = replace(spec, min_size=spec.min_size / table.rows)
    return table, dataset, spec


def in_memory(
    data: Data, options: DataOptions, spec: Spec, runner: Runner, refusal: str = ""
) -> Data:
    """The data itself, unless it comes in pieces: then all its rows, or a sample that says so.

    A `refusal` tells why a sample would not do.
    """
    if not is_large(data):
        return data
    if (table := opened(data, runner)).is_small:
        return table.whole(runner).source(options)
    if refusal:
        raise DataError(
            f"With {table.rows:,} rows, {quoted(table.name)} is only sampled. {refusal}"
        )
    return drawn(table, options, spec, runner)[1].source.as_read


def labeller_of(shown: Partition) -> Labeller:
    """It sets outliers apart only where the same table in memory would have them."""
    analysis = shown.analysis
    screening = shown.k > 1 and shown.algorithm is None and analysis.verdict.screens_rows
    return Labeller(
        classifier_of(shown),
        DataOptions(decimal=analysis.dataset.source.decimal),  # the same for every batch
        _columns(shown),
        keeps_all=analysis.spec.segments or not (screening or shown.outliers),
        flags=analysis.spec.segments,
    )


def with_census(
    analysis: Analysis, table: LargeTable, runner: Runner, path: str | Path | None = None
) -> Analysis:
    """With what only all rows can tell of the answer. With a `path`, they are written there."""
    shown = Partition.of(analysis)
    found = labeller_of(shown).totals(table, runner, path)
    census = Census(shown.labels, found.counts, found.unusable, found.extreme, found.tallies)
    scope = Description(Partition.of(replace(analysis, census=census))).scope
    notes = [f"Every row was then labelled by a model of the sample's clusters. {scope}"]
    if analysis.dataset.truth is not None:
        notes.append("Agreement with the known classes is measured in the sample.")
    outliers, extreme = counted(census.outliers, "row"), counted(census.extreme, "row")
    if census.outliers:
        notes.append(f"Set apart as outliers, with the label -1: {outliers} of the whole table.")
    elif census.extreme:
        notes.append(f"Flagged as extreme, but not set apart: {extreme} of the whole table.")
    return replace(analysis, census=replace(census, notes=tuple(notes)))


def is_written_whole(dataset: Dataset, path: str | Path) -> bool:
    """Whether `write_whole` serves: it needs a label for each row as that was given."""
    return is_parquet(path) and dataset.source.original is None and not dataset.options.turned


def write_whole(shown: Partition, table: LargeTable, path: str | Path) -> None:
    """A table that was read whole, in the same form as one that was not."""
    found = pd.DataFrame({"cluster": shown.on_table, "extreme": shown.flags})
    found["confidence"] = shown.confidence_series().to_numpy()
    with replacing_folder(path, table.sizes, *table.paths) as draft, draft.writing(0) as write:
        write(with_labels(table.contents[0], found, shown.label_names, shown.flags is not None))


def _check_options(table: LargeTable, options: DataOptions, spec: Spec) -> None:
    lead = f"{quoted(table.name)} is studied on a sample, so"
    if options.turned:
        raise DataError(f"{lead} only its rows can be clustered.")
    if options.series is not None:
        raise DataError(NO_SERIES)
    for name, value in {"truth": options.truth, "annotation": options.annotation}.items():
        if not pd.api.types.is_scalar(value):
            raise DataError(f"{lead} {name} must be the name of a column.")
    ready = any(not algorithm.refits for algorithm in spec.algorithms or ())
    if ready or {"must_link", "cannot_link"} & set(spec.options):
        raise DataError(f"{lead} it takes neither ready labels nor pairs of rows.")


def _columns(shown: Partition) -> dict[Hashable, Column]:
    """Those that describe the clusters, and that each row has as a cell of its own."""
    dataset, columns = shown.analysis.dataset, {}
    assert dataset.recipe is not None
    source, encoding, curves = dataset.source, dataset.recipe.encoding, dataset.recipe.curves
    for feature in features_of(shown):
        name = feature.column
        derived = dataset.markers is not None or (curves is not None and curves.shape)
        if name in columns or name not in source.table or (feature.clustered and derived):
            continue
        cells, scale = dataset.table[name], encoding.scales.get(name) if encoding else None
        if feature.words and feature.level is None:
            scale = scale or scale_of(cells.iloc[sampled_rows(len(cells))])
        spelling = source.spellings.get(name, Spelling()) if is_number(cells.dtype) else None
        bare, absent = replace(feature, cells=np.empty(0)), dataset.placeholders.get(name, [])
        column = Column(partial(_values, bare, scale, spelling, absent), tuple(feature.words))
        if feature.clustered and not feature.words and len(dataset.columns) <= C.wide:
            low, high = wild_beyond(feature.cells[:, None])
            column = replace(column, fences=(low.item(), high.item()))
        columns[name] = column
    return columns


def _values(
    feature: Feature,
    scale: Scale | None,
    spelling: Spelling | None,
    placeholders: list[float],
    cells: pd.Series,
) -> np.ndarray:
    """What the feature's `cells` would be for these rows."""
    if spelling is not None:
        plain = is_number(cells.dtype)
        values = cells.to_numpy(float, na_value=np.nan) if plain else as_numbers(cells, spelling)
        if (holes := np.isinf(values) | np.isin(values, placeholders)).any():
            values = np.where(holes, np.nan, values)
        cells = pd.Series(values, copy=False)
    if feature.level is not None:
        codes, levels = category_codes(cells)
        known = {word: code for code, word in feature.words.items()}
        return np.array([*(known.get(level, len(known)) for level in levels), np.nan])[codes]
    values = cells.to_numpy(float, na_value=np.nan) if scale is None else scale(cells)
    return values if feature.cycle is None else feature.cycle.opened(values)
