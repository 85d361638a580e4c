"""The second pass: every piece is labelled, counted and written where it is read."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from kdash.assignment.classifier import Batch, Classifier
from kdash.assignment.drift import binned, drifted_margins
from kdash.core.records import NOISE
from kdash.data import DataOptions, Source, limits
from kdash.data.preparation.components import Matrix
from kdash.data.preparation.long_tables import LongTable
from kdash.data.readers.frames import with_plain_lists
from kdash.engine.census import Tally
from kdash.engine.runner import Runner
from kdash.errors import DataError
from kdash.large.output import Draft, beside, replacing_folder
from kdash.large.schemas import index_names
from kdash.large.table import LargeTable, Piece

NO_SERIES = "Long series are put together in memory, and this table is too large for that."
_LABEL = "Labelling all rows"


@dataclass(frozen=True, eq=False)
class Column:
    """How to count a column that describes the clusters."""

    values: Callable[[pd.Series], np.ndarray]  # as in a Feature's cells
    codes: tuple[float, ...] = ()
    fences: tuple[float, float] = (-np.inf, np.inf)  # a row beyond them is extreme


@dataclass(frozen=True, eq=False)
class Totals:
    counts: np.ndarray  # of the rows by cluster, and last of those in none
    unusable: int
    extreme: int
    tallies: dict[Hashable, list[Tally]]  # by column, in the order of `counts`
    margins: list[tuple[np.ndarray, Tally]]  # the rows in each bin, and the values other than 0

    @classmethod
    def merged(cls, parts: list[Totals]) -> Totals:
        tallies = {
            column: list(map(Tally.merged, zip(*(p.tallies[column] for p in parts), strict=True)))
            for column in parts[0].tallies
        }
        margins = [
            (np.sum([bins for bins, _ in own], axis=0), Tally.merged(tally for _, tally in own))
            for own in zip(*(p.margins for p in parts), strict=True)
        ]
        unusable, extreme = sum(p.unusable for p in parts), sum(p.extreme for p in parts)
        return cls(np.sum([p.counts for p in parts], axis=0), unusable, extreme, tallies, margins)


@dataclass(frozen=True, eq=False)
class Labeller:
    """All that a worker needs. It holds no row."""

    classifier: Classifier
    options: DataOptions = field(default_factory=DataOptions)
    columns: dict[Hashable, Column] = field(default_factory=dict)
    keeps_all: bool = False  # whether a row that is unlike all others still gets its cluster
    flags: bool = False  # whether the file shows which rows are extreme
    watching: bool = False  # for drift

    def totals(self, table: LargeTable, runner: Runner, path: str | Path | None = None) -> Totals:
        """With a `path`, the table is written there with its labels in the same pass."""
        needed = self._needed(table)
        if path is None:
            task = partial(self._counted, needed, None)
            return table.over(runner, _LABEL, task, Totals.merged, columns=needed)
        with replacing_folder(path, table.sizes, *table.paths) as draft:
            return table.over(runner, _LABEL, partial(self._counted, needed, draft), Totals.merged)

    def labels(self, table: LargeTable, runner: Runner) -> Any:
        """The columns of `predict`, and `extreme`: lazily, if the table is a Dask DataFrame."""
        if table.frame is not None:
            none = np.empty(0, dtype=int)
            meta = self.classifier.table(none, none * 1.0, table.frame._meta.index)
            return table.frame.map_partitions(self.of_frame, meta=meta.assign(extreme=False))
        if table.rows > limits.MAX_CELLS:
            raise DataError(
                f"The labels of {table.rows:,} rows are too many to hold. Write them to a folder, "
                "or give the table as a Dask DataFrame."
            )
        needed = [*self._needed(table), *index_names(table.schema)]
        return table.over(runner, _LABEL, self._gathered, pd.concat, columns=needed)

    def of_frame(self, frame: pd.DataFrame) -> pd.DataFrame:
        step = limits.batch_rows(8 * frame.shape[1])
        starts = range(0, max(1, len(frame)), step)
        return pd.concat(self._placed(frame.iloc[i : i + step])[0] for i in starts)

    def _needed(self, table: LargeTable) -> list[str]:
        """All columns if one is missing, so that the message can suggest another."""
        intake, names = self.classifier.intake, table.schema.names
        if isinstance(intake.recipe.form, LongTable):
            raise DataError(NO_SERIES)
        needed = {*map(str, intake.inputs), *map(str, self.columns)}
        plain = intake.recipe.encoding is not None and needed <= set(names)
        return [name for name in names if name in needed or not plain]

    def _placed(self, frame: pd.DataFrame) -> tuple[pd.DataFrame, Matrix, list[np.ndarray]]:
        """The labels, the encoded rows, and the values of `columns`."""
        frame = frame.rename(columns=str)
        encoded = self.classifier.intake.read(Source("data", frame), self.options)[1]
        labels, confidence, extreme = self.classifier.place(encoded, self.keeps_all)
        values = [column.values(frame[str(name)]) for name, column in self.columns.items()]
        for cells, column in zip(values, self.columns.values(), strict=True):
            extreme |= (cells < column.fences[0]) | (cells > column.fences[1])
        table = self.classifier.table(labels, confidence, frame.index)
        return table.assign(extreme=extreme & ~np.isnan(confidence)), encoded, values

    def _counted(self, needed: list[str], draft: Draft | None, piece: Piece) -> Totals:
        totals: list[Totals] = []
        with nullcontext() if draft is None else draft.writing(piece.number) as write:
            for _, batch in piece.batches():
                found, encoded, values = self._placed(_as_frame(batch.select(needed)))
                if write is not None:
                    names = self.classifier.label_names
                    write(with_labels(batch, found, names, self.flags))
                totals = _folded([*totals, self._totals(found, encoded, values)])
        return Totals.merged(totals)

    def _totals(self, found: pd.DataFrame, encoded: Matrix, values: list[np.ndarray]) -> Totals:
        labels = found["cluster"].to_numpy()
        members = [np.flatnonzero(labels == c) for c in (*range(self.classifier.k), NOISE)]
        tallies = {
            name: [Tally.of(cells[rows], column.codes) for rows in members]
            for (name, column), cells in zip(self.columns.items(), values, strict=True)
        }
        watched = ((m, encoded[:, m.axis]) for m in self.classifier.margins if self.watching)
        margins = [(binned(x, margin.edges), Tally.of(x[x != 0])) for margin, x in watched]
        unusable, extreme = int(found["confidence"].isna().sum()), int(found["extreme"].sum())
        return Totals(np.array([*map(len, members)]), unusable, extreme, tallies, margins)

    def _gathered(self, piece: Piece) -> pd.DataFrame:
        def frames() -> Iterator[pd.DataFrame]:
            for start, batch in piece.batches():
                if index_names(batch.schema):
                    yield with_plain_lists(batch).to_pandas(use_threads=False)
                else:
                    yield _as_frame(batch).set_axis(pd.RangeIndex(start, start + len(batch)))

        return pd.concat(map(self.of_frame, frames()))


def assigned(
    classifier: Classifier,
    table: LargeTable,
    options: DataOptions,
    runner: Runner,
    path: str | Path | None = None,
) -> Batch:
    """What `Classifier.assign` finds, over all rows. Its tables hold none of them."""
    totals = Labeller(classifier, options, watching=True).totals(table, runner, path)
    seen = [(bins, tally.values) for bins, tally in totals.margins]
    source = Source(table.name, pd.DataFrame(), table.notes)
    drift = drifted_margins(classifier.margins, seen)
    return classifier.batch(source, source.table, totals.counts, totals.unusable, drift)


def predicted(
    classifier: Classifier, table: LargeTable, options: DataOptions, runner: Runner
) -> Batch:
    """The same with each row's label."""
    if table.is_small and table.frame is None:
        return classifier.assign(table.whole(runner).source(options), options)
    labels = Labeller(classifier, options).labels(table, runner).drop(columns="extreme")
    return replace(assigned(classifier, table, options, runner), table=labels)


def with_labels(
    table: pa.Table, found: pd.DataFrame, names: dict[int, str] | None, flags: bool
) -> pa.Table:
    """The columns are those of any labelled file."""
    labels = found["cluster"].to_numpy()
    added = {"cluster": pa.array(labels, pa.int64())}
    if names:
        added["cluster_name"] = pa.array(names.values()).take(pa.array(labels, mask=labels < 0))
    added["confidence"] = pa.array(found["confidence"].to_numpy().round(3), from_pandas=True)
    if flags:
        added["extreme"] = pa.array(found["extreme"].to_numpy())
    return beside(table, added)


def _as_frame(batch: pa.Table) -> pd.DataFrame:
    """A hole must not turn a column of yes and no into one of objects in some batches only."""
    kinds = {pa.bool_(): pd.BooleanDtype()}
    return batch.to_pandas(ignore_metadata=True, use_threads=False, types_mapper=kinds.get)


def _folded(totals: list[Totals]) -> list[Totals]:
    """Now and then, as each merge costs a little of the medians' accuracy."""
    return totals if len(totals) < 64 else [Totals.merged(totals)]
