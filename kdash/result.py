"""What `analyze` returns."""

import warnings
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import pandas as pd

from kdash.assignment.classifier import classifier_of
from kdash.core.algorithm import ALGORITHMS
from kdash.core.options import ReadingOptions, check_whole, spelled_out
from kdash.core.text import counted
from kdash.data.export import obs_columns, write_labels
from kdash.data.preparation.dataset import Dataset
from kdash.data.readers.source import Data
from kdash.data.writers import replacing
from kdash.diagnostics.description import Description
from kdash.diagnostics.tables import pick_table
from kdash.engine.analysis import Analysis
from kdash.engine.partition import Partition
from kdash.engine.run import judged, moved_to
from kdash.errors import DataError, NotApplicable, unknown_name
from kdash.export.archive import to_bytes
from kdash.export.summary import display_html
from kdash.large.analysis import is_written_whole, labeller_of, with_census, write_whole
from kdash.large.table import LargeTable
from kdash.model import Model
from kdash.verdict.records import Confidence, SegmentKind, Structure


@dataclass(frozen=True, eq=False)
class Alternative:
    """Another defensible answer."""

    k: int
    algorithm: str
    reason: str
    _result: Result

    @cached_property
    def labels(self) -> pd.Series:
        """Made when asked for, since a large table takes a pass."""
        return self._result.partition(self.k)

    def __repr__(self) -> str:
        return f"Alternative(k={self.k}, reason={self.reason!r})"


class Result:
    """How many clusters a table has, why, and which row belongs where.

    `kdash.diagnostics` gives the numbers behind it, and `kdash.plots` draws them.
    """

    def __init__(self, analysis: Analysis) -> None:
        self._answer = analysis

    @cached_property
    def _analysis(self) -> Analysis:
        """With the criteria that stand beside the answer, which run when they are first needed."""
        return judged(self._answer)

    @property
    def _partition(self) -> Partition:
        return Partition.of(self._answer)

    @property
    def k(self) -> int:
        """The number of clusters; 1 means no distinct clusters."""
        return self._answer.verdict.answer.k

    @property
    def structure(self) -> Structure:
        """What was found: "distinct" clusters, "overlapping" groups, or "none".

        It is "undecided" if the criteria that were asked for all abstained. The labels are then
        those of a convenient split.
        """
        return self._answer.verdict.structure

    @property
    def confidence(self) -> Confidence:
        """How far the answer can be trusted: "high", "medium" or "low"."""
        return self._answer.verdict.confidence

    @property
    def reason(self) -> str:
        """Why this is the answer, and which criteria dissent."""
        return self._analysis.verdict.reason

    @property
    def algorithm(self) -> str:
        """The name of the algorithm that gave the labels."""
        return self._answer.verdict.answer.algorithm

    @property
    def labels(self) -> pd.Series:
        """Clusters 0..k-1 on the input's index; -1 is an outlier or an unusable row."""
        return self.partition(self.k)

    @property
    def names(self) -> dict[int, str]:
        """The names that the answer's clusters were given, by number."""
        return self._partition.names

    @property
    def kind(self) -> SegmentKind | None:
        """Of segments: "natural", "reproducible" or "constructed". Otherwise None."""
        return self._answer.verdict.segment_kind

    @property
    def extreme(self) -> pd.Series:
        """Whether each row is far from all others, or has a value far beyond its column's."""
        return pd.Series(self._partition.extreme, self.dataset.table.index, name="extreme")

    @property
    def row_confidence(self) -> pd.Series:
        """How surely each row belongs to its cluster, from 0 to 1; NaN for an unusable row."""
        return self._partition.confidence_series()

    @property
    def alternatives(self) -> list[Alternative]:
        """Other defensible answers, best first."""
        return [
            Alternative(other.k, other.algorithm, other.reason, self)
            for other in self._answer.verdict.alternatives
        ]

    @property
    def dataset(self) -> Dataset:
        """The table as it was read (`table`), and what each column was used for (`roles`)."""
        return self._answer.dataset

    @property
    def columns(self) -> list[Hashable]:
        """The columns that were clustered."""
        return list(self.dataset.columns)

    @property
    def notes(self) -> list[str]:
        """Everything that was dropped, filled, scaled, sampled or capped."""
        return self._analysis.notes

    @property
    def options(self) -> dict[str, Any]:
        """The keywords of `analyze` that were given, other than defaults."""
        return self._answer.options

    @property
    def curves(self) -> pd.DataFrame:
        """Columns algorithm, criterion, k, value and se."""
        rows = [
            (score.algorithm, score.criterion, k, value, np.nan if c.se is None else c.se[i])
            for score in self._analysis.scores
            if (c := score.curve) is not None
            for i, (k, value) in enumerate(zip(c.k, c.value, strict=True))
        ]
        return pd.DataFrame(rows, columns=["algorithm", "criterion", "k", "value", "se"])

    @property
    def picks(self) -> pd.DataFrame:
        """Columns algorithm, criterion, k (missing if none) and reason."""
        return pick_table(self._analysis.scores).drop(columns="status")

    def partition(self, k: int, algorithm: str | None = None) -> pd.Series:
        """Labels at any k that was swept: one algorithm's, or by default the verdict's choice."""
        analysis = self._answer if algorithm in (None, *self._answer.fits) else self._analysis
        if algorithm is not None and algorithm not in analysis.fits:
            if algorithm not in ALGORITHMS:
                raise unknown_name("swept algorithm", algorithm, analysis.fits)
            raise DataError(
                f"{algorithm!r} was not swept. kdash.extend(result, {algorithm!r}) adds it."
            )
        try:
            return Partition.of(analysis, k, algorithm).label_series()
        except NotApplicable as reason:
            raise DataError(str(reason)) from None

    def at(self, k: int) -> Result:
        """The result with its partition into k as the answer, such as one of the alternatives."""
        return self._with(moved_to(self._answer, k))

    def rename(self, names: Mapping[int, str] | Sequence[str]) -> Result:
        """The result with these names for its clusters: by number, or one for each in order."""
        if isinstance(names, str) or not (isinstance(names, Mapping) or len(names) == self.k):
            raise DataError(f"Give {counted(self.k, 'name')}, one for each cluster, or a dict.")
        analysis, named = self._answer, self._answer.named
        labels = analysis.verdict.answer.labels
        for cluster, name in names.items() if isinstance(names, Mapping) else enumerate(names):
            check_whole("A cluster's number", cluster, 0, self.k - 1)
            named = named.giving(str(name).strip(), cluster, labels, analysis.table_rows)
        return self._with(replace(analysis, named=named))

    def _with(self, analysis: Analysis) -> Result:
        """The result of another analysis of the same table."""
        return Result(analysis)

    def profile(self) -> pd.DataFrame:
        """Each cluster's size, medians and shares in the original units, beside those of "all".

        The columns that set the clusters apart come first, and annotations last. Of a table with
        over 60 columns, only each cluster's markers are given.
        """
        return Description(self._partition).profile()

    def describe(self) -> pd.DataFrame:
        """For each cluster, -1 too: a `sentence`, and a `rule` with its precision and coverage.

        `markers` are the columns that set it apart, and `typical` names rows near its centre.
        Segments also have their `stability`, and the other k at which each `persists`.
        """
        return Description(self._partition).table()

    @spelled_out
    def predict(self, data: Data, **options: Unpack[ReadingOptions]) -> pd.DataFrame:
        """For each new row: its `cluster`, or -1 if it is unlike anything seen, and `confidence`.

        See `kdash.Model.predict`.
        """
        return self._model.predict(data, **options)

    @cached_property
    def _model(self) -> Model:
        return Model(classifier_of(self._partition), self._answer.tasks)

    def to_obs(self, adata: Any, key: str | None = None) -> None:
        """Add the clusters, by name if they have any, and `key`_confidence to an AnnData's obs.

        Cells are matched by their names. One that was not clustered gets a missing value. The
        key is "cluster" by default, and only one that is given replaces a column.
        """
        if key is None and {"cluster", "cluster_confidence"} & set(adata.obs.columns):
            raise DataError(
                "obs has clusters already. Give key='cluster' to replace them, or another."
            )
        key = key or "cluster"
        shown, cells = self._partition, adata.obs_names
        labels = self.labels.map(shown.label_names) if self.names else self.labels
        added = obs_columns(pd.DataFrame({key: labels, f"{key}_confidence": self.row_confidence}))
        if not added.index.equals(cells):
            if not (added.index.is_unique and cells.isin(added.index).any()):
                raise DataError(
                    "The cells of this AnnData cannot be matched to the clustered ones."
                )
            added = added.reindex(cells)
        for name, values in added.items():
            adata.obs[name] = values.array if values.dtype == "category" else values.to_numpy()

    def write_labels(self, path: str | Path) -> None:
        """Write the table as it was given, with each row's cluster and confidence.

        The ending decides: .csv, .tsv, .xlsx, .parquet or .h5ad. From a folder or a Dask DataFrame,
        .parquet is a folder of files. An earlier output is replaced only once this is complete.
        """
        self._write_labels(path, partial(warnings.warn, stacklevel=5))

    def _write_labels(self, path: str | Path, say: Callable[[str], None]) -> None:
        shown = self._partition
        columns = shown.label_series(), shown.confidence_series()
        write_labels(self.dataset, *columns, path, say, shown.label_names, shown.flags)

    def report(self, path: str | Path, rows: bool = False) -> None:
        """Write one HTML file that opens offline. It holds the table's rows only if `rows`."""
        from kdash.export.report import report_html  # it loads HoloViews

        with replacing(path, self.dataset.path) as stream:
            stream.write(report_html(Partition.of(self), rows).encode(errors="replace"))

    def save(self, path: str | Path, data: bool = True) -> None:
        """Write one file that `kdash.load` opens: the whole result, or without `data` a `Model`."""
        with replacing(path, self.dataset.path) as stream:
            stream.write(to_bytes(self._analysis if data else self._model._classifier))

    def _repr_html_(self) -> str:
        return display_html(self._analysis)

    def __repr__(self) -> str:
        verdict = self._answer.verdict
        return f"{verdict.headline} ({self.confidence} confidence). {verdict.answer.reason}"


class LargeResult(Result):
    """The result of a folder or a Dask DataFrame, whose rows stay where they are.

    Its values for each row are those of the whole table: lazy ones, if that is a Dask DataFrame.
    """

    def __init__(self, analysis: Analysis, table: LargeTable) -> None:
        """If the analysis is that of a sample, and has no census of its answer, one is taken."""
        if not table.is_small and Partition.of(analysis).census is None:
            analysis = with_census(analysis, table, analysis.tasks)
        super().__init__(analysis)
        self._table = table

    @property
    def sample(self) -> Result:
        """The result for the rows that were drawn, which holds them like any other."""
        return Result(replace(self._answer, census=None))

    @property
    def extreme(self) -> pd.Series:
        return self._per_row["extreme"]

    @property
    def row_confidence(self) -> pd.Series:
        return self._per_row["confidence"]

    def partition(self, k: int, algorithm: str | None = None) -> pd.Series:
        own = self.sample.partition(k, algorithm)
        if self._table.is_small:
            return self._table.like_input(own)
        if algorithm is None and k == self.k:
            return self._per_row["cluster"]
        return self._labelled(Partition.of(self._answer, k, algorithm))["cluster"]

    def save(self, path: str | Path, data: bool = True) -> None:
        if data and not self._table.is_small:
            raise DataError(
                "A table of this size is not saved with its result. Give data=False for the model, "
                "or save result.sample."
            )
        super().save(path, data)

    @cached_property
    def _per_row(self) -> pd.DataFrame:
        if not self._table.is_small:
            return self._labelled(Partition.of(self._answer))
        own = self.sample
        return self._table.like_input(
            own.row_confidence.to_frame().assign(extreme=own.extreme.array)
        )

    def _labelled(self, shown: Partition) -> pd.DataFrame:
        return labeller_of(shown).labels(self._table, self._answer.tasks)

    def _with(self, analysis: Analysis) -> Result:
        return LargeResult(analysis, self._table)

    def _write_labels(self, path: str | Path, say: Callable[[str], None]) -> None:
        shown = Partition.of(self._answer)
        if not self._table.is_small:
            labeller_of(shown).totals(self._table, self._answer.tasks, path)
        elif is_written_whole(self.dataset, path):
            write_whole(shown, self._table, path)
        else:
            super()._write_labels(path, say)
