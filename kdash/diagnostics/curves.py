"""Rows that are curves, as lines over time."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from kdash.core.records import NOISE
from kdash.data.preparation.long_tables import LongTable
from kdash.data.readers.values import as_floats
from kdash.diagnostics.projections import thinned
from kdash.diagnostics.tables import noted
from kdash.engine.analysis import Analysis, ResultLike
from kdash.engine.partition import Partition
from kdash.errors import NotApplicable

_MOST_LINES, _MOST_TIMES, _TICKS = 150, 240, 5


@dataclass(frozen=True, eq=False)
class Lines:
    """A curve for every studied row. Those in `drawn` are drawn, beside the clusters' means."""

    values: np.ndarray
    times: np.ndarray
    headings: list[str]
    drawn: np.ndarray
    axes: tuple[str, str]
    note: str

    @property
    def ticks(self) -> dict[float, str]:
        evenly = np.linspace(self.times[0], self.times[-1], 2 * _TICKS + 1)[1::2]
        nearest = np.abs(self.times - evenly[:, None]).argmin(axis=1)
        return {float(self.times[i]): self.headings[i] for i in nearest}

    def means(self, labels: np.ndarray, fewest: int = 1) -> pd.DataFrame:
        """A line for each cluster of at least so many rows."""
        groups = pd.DataFrame(self.values[labels != NOISE]).groupby(labels[labels != NOISE])
        return groups.mean()[groups.size() >= fewest]


def series(result: ResultLike, k: int | None = None, algorithm: str | None = None) -> pd.DataFrame:
    """Each cluster's mean curve, with a line for each time; in z-scores if compared by shape."""
    shown = Partition.of(result, k, algorithm)
    found = lines_of(shown.analysis, shown.labels, every_time=True)
    table = found.means(shown.labels).T.set_axis(shown.analysis.dataset.columns)
    return noted(table.rename_axis(index="time", columns="cluster"), shown.analysis.sample_note())


def lines_of(analysis: Analysis, labels: np.ndarray, every_time: bool = False) -> Lines:
    dataset = analysis.dataset
    if dataset.recipe is None or (curves := dataset.recipe.curves) is None:
        raise NotApplicable("The rows are not curves, unless the option curves says so.")
    values = as_floats(dataset.profiled.iloc[analysis.table_rows].loc[:, pd.Index(dataset.columns)])
    values = curves(np.where(np.isinf(values), np.nan, values))
    time, value = (
        map(str, dataset.form.columns[1:]) if isinstance(dataset.form, LongTable) else ("", "Value")
    )
    value += ", z-scored" * curves.shape
    drawn, step = (
        thinned(labels, _MOST_LINES),
        1 if every_time else 1 + len(curves.times) // _MOST_TIMES,
    )
    note = f"Bold lines are the clusters' means. {analysis.sample_note(len(drawn))}".strip()
    headings = list(map(str, dataset.columns[::step]))
    return Lines(values[:, ::step], curves.times[::step], headings, drawn, (time, value), note)
