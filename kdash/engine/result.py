"""The finished analysis. It only reads what was computed."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from kdash.core.records import NOISE
from kdash.core.registry import ALGORITHMS
from kdash.engine.findings import Findings
from kdash.engine.sampling import RARE_SHARE
from kdash.errors import DataError, unknown_name
from kdash.verdict import Confidence, Verdict


@dataclass(frozen=True, eq=False)
class Alternative:
    """Another defensible answer."""

    k: int
    labels: pd.Series
    algorithm: str
    reason: str

    def __repr__(self) -> str:
        return f"Alternative(k={self.k}, reason={self.reason!r})"


@dataclass(frozen=True, eq=False, repr=False)
class Result(Findings):
    """How many clusters a table has, why, and which row belongs where."""

    verdict: Verdict
    nearest_in_lens: np.ndarray | None = None  # like `sample.nearest`, through `verdict.lens`
    strays: np.ndarray | None = None  # outliers that were not sampled, as rows of `dataset.space`

    @property
    def k(self) -> int:
        """The number of clusters; 1 means no distinct clusters."""
        return self.verdict.answer.k

    @property
    def labels(self) -> pd.Series:
        """Clusters 0..k-1 on the input's index; -1 is an outlier or an unusable row."""
        return self.as_labels(self.verdict.answer.labels)

    @property
    def algorithm(self) -> str:
        return self.verdict.answer.algorithm

    @property
    def confidence(self) -> Confidence:
        return self.verdict.confidence

    @property
    def reason(self) -> str:
        return self.verdict.answer.reason

    @property
    def row_confidence(self) -> pd.Series:
        """How surely each row belongs to its cluster, from 0 to 1; NaN for an unusable row."""
        return self.as_confidence(self.verdict.row_confidence, self.verdict.answer.labels)

    @property
    def alternatives(self) -> list[Alternative]:
        """Other defensible answers, best first."""
        return [
            Alternative(other.k, self.as_labels(other.labels), other.algorithm, other.reason)
            for other in self.verdict.alternatives
        ]

    @property
    def columns(self) -> list[Any]:
        """The columns that were clustered."""
        return list(self.dataset.columns)

    @property
    def notes(self) -> list[str]:
        """Everything that was dropped, filled, scaled, sampled or capped."""
        notes = list(self.dataset.notes)
        if self.space.n < self.dataset.space.n:
            notes.append(
                f"Methods ran on a sample of {self.space.n:,} of the {self.dataset.space.n:,} "
                "rows; every other row takes the cluster of its nearest sampled row"
                + (", unless it is far from all of them." if self.strays is not None else ".")
            )
        if self.sample.topped_up:
            notes.append(
                f"Small separate groups ({self.sample.topped_up}) got more than their share of the "
                f"sample, up to {RARE_SHARE:.0%} each, so that they are not missed."
            )
        if self.spec.k_max is not None and self.k_max < self.spec.k_max:
            notes.append(
                f"k was capped at {self.k_max}: {self.space.distinct:,} of the "
                f"{self.space.n:,} rows are distinct."
            )
        for name, fit in self.fits.items():
            notes += [f"{name}: {note}" for note in fit.notes]
            for why in dict.fromkeys(fit.holes.values()):
                ks = [str(k) for k in sorted(fit.holes) if fit.holes[k] == why and k <= self.k_max]
                if ks:
                    notes.append(f"{name} has no partition at k = {', '.join(ks)}: {why}")
        return notes + list(self.verdict.notes)

    @property
    def curves(self) -> pd.DataFrame:
        """Columns algorithm, criterion, k, value and se."""
        rows = [
            (score.algorithm, score.criterion, k, value, np.nan if c.se is None else c.se[i])
            for score in self.scores
            if (c := score.curve) is not None
            for i, (k, value) in enumerate(zip(c.k, c.value, strict=True))
        ]
        return pd.DataFrame(rows, columns=["algorithm", "criterion", "k", "value", "se"])

    @property
    def picks(self) -> pd.DataFrame:
        """Columns algorithm, criterion, k (missing if none) and reason."""
        rows = [(s.algorithm, s.criterion, s.pick.k, s.pick.reason) for s in self.scores]
        table = pd.DataFrame(rows, columns=["algorithm", "criterion", "k", "reason"])
        return table.astype({"k": "Int64"})

    def partition(self, k: int, algorithm: str | None = None) -> pd.Series:
        """Labels at any k that was swept: one algorithm's, or by default the verdict's choice."""
        if algorithm is not None and algorithm not in self.fits:
            if algorithm not in ALGORITHMS:
                raise unknown_name("swept algorithm", algorithm, self.fits)
            raise DataError(
                f"{algorithm!r} was not swept. kdash.extend(result, {algorithm!r}) adds it."
            )
        partitions = self.verdict.ladder if algorithm is None else self.fits[algorithm].labels
        if k not in partitions:
            swept = ", ".join(str(other) for other in sorted(partitions) if other <= self.k_max)
            why = "" if algorithm is None else self.fits[algorithm].holes.get(k, "")
            raise DataError(f"There is no partition at k = {k}, only at {swept}. {why}".strip())
        return self.as_labels(partitions[k])

    def as_labels(self, labels: np.ndarray) -> pd.Series:
        """Labels of the studied rows, on the input's index."""
        return pd.Series(self.on_table(labels, NOISE), self.dataset.table.index, name="cluster")

    def as_confidence(self, confidence: np.ndarray, labels: np.ndarray) -> pd.Series:
        """The studied rows' confidence in these labels, on the input's index."""
        values = self.on_table(confidence, np.nan)
        values[(self.on_table(labels, NOISE) == NOISE) & ~np.isnan(values)] = 0
        return pd.Series(values, self.dataset.table.index, name="confidence")

    def on_table(self, values: np.ndarray, fill: float) -> np.ndarray:
        spread = super().on_table(values, fill)
        # Without clusters, no row is outside of one.
        clusters = values.dtype.kind == "i" and self.verdict.holds(values) and values.max() > 0
        if clusters and self.strays is not None:
            spread[self.dataset.rows[self.strays]] = NOISE
        return spread

    def _stand_ins(self, values: np.ndarray) -> np.ndarray:
        """Among noise columns, the nearest row is a good guide only where the clusters show."""
        if self.nearest_in_lens is not None and self.verdict.holds(values):
            return self.nearest_in_lens
        return self.sample.nearest

    def report(self, path: str | Path, rows: bool = False) -> None:
        """Write one HTML file that opens offline. It holds the table's rows only if `rows`."""
        from kdash.export.report import write_report

        write_report(self, path, rows)

    def save(self, path: str | Path) -> None:
        """Write the whole result, data included, to one file that `kdash.load` opens."""
        from kdash.export.archive import save

        save(self, path)

    def _repr_html_(self) -> str:
        from kdash.export.summary import display_html

        return display_html(self)

    def __repr__(self) -> str:
        return f"{self.verdict.headline} ({self.confidence} confidence). {self.reason}"
