"""One partition of an analysis, and its way back to all rows of the table."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from kdash.algorithms.calibration import CALIBRATION as C
from kdash.algorithms.segmentation import Centres
from kdash.algorithms.valley.membership import confidence_in
from kdash.core.labels import count_clusters
from kdash.core.records import NOISE, Fit
from kdash.core.text import cluster_name, sentences
from kdash.data.preparation.scaling import wild_rows
from kdash.data.readers.values import as_floats, is_number
from kdash.engine.analysis import Analysis, ResultLike, analysis_of
from kdash.engine.census import Census
from kdash.engine.placement import Placement
from kdash.engine.runner import Runner
from kdash.errors import DataError
from kdash.verdict.records import ENSEMBLE, SEGMENTS, VALLEYS, Answer
from kdash.verdict.segments import certainty


@dataclass(frozen=True, eq=False)
class Partition:
    """`labels` follow the studied rows."""

    analysis: Analysis
    labels: np.ndarray
    algorithm: str | None = None  # None for one of the verdict's partitions

    @classmethod
    def of(
        cls, result: ResultLike, k: int | None = None, algorithm: str | None = None
    ) -> Partition:
        """By default the answer."""
        analysis = analysis_of(result)
        k = analysis.verdict.answer.k if k is None else k
        fit = Fit(analysis.verdict.partitions) if algorithm is None else analysis.fit(algorithm)
        if k not in fit.labels:
            swept = ", ".join(str(other) for other in fit.ks if other <= analysis.k_max)
            missing = f"There is no partition at k = {k}, only at {swept}."
            raise DataError(sentences(missing, fit.holes.get(k, "")))
        return cls(analysis, fit.labels[k], algorithm)

    @classmethod
    def several(
        cls, result: ResultLike, k: int | None = None, algorithm: str | None = None
    ) -> Partition:
        return cls.of(result, at_least_two(result, k), algorithm)

    @property
    def k(self) -> int:
        return count_clusters(self.labels)

    @cached_property
    def names(self) -> dict[int, str]:
        """Those that the user gave, by cluster. They are users' text."""
        return self.analysis.named.among(self.labels, self.analysis.table_rows)

    @property
    def noun(self) -> str:
        return "segment" if self.analysis.spec.segments else "cluster"

    @cached_property
    def titles(self) -> dict[int, str]:
        """What to call each cluster, where that is not just "Cluster" and its number."""
        if not self.analysis.spec.segments:
            return self.names
        return {cluster: f"Segment {cluster}" for cluster in range(self.k)} | self.names

    @property
    def label_names(self) -> dict[int, str] | None:
        """For a labelled file: a name for every cluster, once the user has given any."""
        return {c: self.name(c) for c in range(self.k)} if self.names else None

    @property
    def flags(self) -> np.ndarray | None:
        """For a labelled file: the extreme rows, where the label -1 does not show them."""
        return self.extreme if self.analysis.spec.segments else None

    @cached_property
    def answer(self) -> Answer | None:
        """The verdict's answer or alternative that labels the table just so, if one does."""
        if (answer := self.analysis.verdict.answer_at(self.k)) is None:
            return None
        own = Partition(self.analysis, answer.labels).on_table
        return answer if np.array_equal(own, self.on_table) else None

    @property
    def is_verdict(self) -> bool:
        return self.answer is not None and self.k == self.analysis.verdict.answer.k

    @property
    def census(self) -> Census | None:
        """Of a table that is known by a sample: what was counted in all rows, if anything was."""
        census = self.analysis.census
        return census if census and np.array_equal(census.labels, self.labels) else None

    @property
    def counts(self) -> np.ndarray:
        """The rows of the whole table by cluster, and last those in none."""
        if self.census is not None:
            return self.census.counts
        return np.roll(np.bincount(self.on_table + 1, minlength=self.k + 1), -1)

    @property
    def placement(self) -> Placement:
        """The default searches have their own way; otherwise the nearest studied row decides."""
        own = self.analysis.placement if self.algorithm in (None, VALLEYS, ENSEMBLE) else None
        return own or Placement(self.analysis.sample.nearest)

    @cached_property
    def centres(self) -> Centres | None:
        """Those that define it, if the algorithm of segments made it."""
        analysis, maker = self.analysis, self.algorithm
        if maker is None and (verdict := analysis.decided) is not None:
            usual = SEGMENTS if verdict.segment_kind else verdict.answer.algorithm
            maker = offered.algorithm if (offered := verdict.answer_at(self.k)) else usual
        found = analysis.fit(SEGMENTS).models.get(self.k) if maker == SEGMENTS else None
        return found and found.numbered(analysis.space.X, self.labels)

    @cached_property
    def on_table(self) -> np.ndarray:
        """The label of each row of the table; NOISE for an unusable one."""
        if self.analysis.is_sampled and self.centres is not None:
            return self._spread(self.centres.labels(self.analysis.dataset.space.X), NOISE)
        return self._spread(self.placement.labels(self.labels), NOISE)

    @property
    def outliers(self) -> int:
        """How many usable rows of the whole table are in no cluster."""
        return int(np.sum(self.on_table[self.analysis.dataset.rows] == NOISE))

    @cached_property
    def extreme(self) -> np.ndarray:
        """For each row of the table: whether it is far from the rest, or has a wild value."""
        dataset, far = self.analysis.dataset, self.analysis.verdict.far
        flags = self.on_table[dataset.rows] == NOISE
        if far is not None:
            flags |= far[self.placement.nearest]
        kinds = dataset.table.dtypes.to_dict()
        numeric = [c for c in dataset.columns if c in kinds and is_number(kinds[c])]
        if dataset.recipe is not None and 0 < len(numeric) <= C.wide:
            values = as_floats(dataset.table.loc[:, pd.Index(numeric)])[dataset.rows]
            flags |= wild_rows(np.where(np.isinf(values), np.nan, values))
        return self._spread(flags, False)

    @property
    def confidence(self) -> np.ndarray:
        """How surely each studied row belongs to its cluster."""
        analysis, verdict = self.analysis, self.analysis.verdict
        if np.array_equal(self.labels, verdict.answer.labels):
            return verdict.row_confidence
        if self.centres is not None:
            return certainty(self.centres, analysis.space.X)
        return analysis.tasks.call("Row confidence", confidence_in, analysis.space, self.labels)

    def label_series(self) -> pd.Series:
        return pd.Series(
            self.on_table, self.analysis.dataset.table.index, name="cluster", copy=True
        )

    def confidence_series(self) -> pd.Series:
        if self.centres is None:
            values = self._spread(self.confidence[self.placement.nearest], np.nan)
        else:
            values = self._spread(certainty(self.centres, self.analysis.dataset.space.X), np.nan)
        values[(self.on_table == NOISE) & ~np.isnan(values)] = 0
        return pd.Series(values, self.analysis.dataset.table.index, name="confidence")

    def name(self, cluster: int) -> str:
        return cluster_name(cluster, self.titles)

    def using(self, tasks: Runner) -> Partition:
        return replace(self, analysis=self.analysis.using(tasks))

    def _spread(self, values: np.ndarray, fill: float) -> np.ndarray:
        dataset = self.analysis.dataset
        spread = np.full(len(dataset.table), fill)
        spread[dataset.rows] = values
        return spread


def at_least_two(result: ResultLike, k: int | None) -> int:
    """By default the answer's k. Where that is "no clusters", 2 shows how poorly a split does."""
    analysis = analysis_of(result)
    return k or min(max(analysis.verdict.answer.k, 2), analysis.k_max)
