"""Stability: whether the clusters survive when the rows are resampled."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from kdash import diagnostics
from kdash.core.registry import CRITERIA
from kdash.core.text import sentences
from kdash.diagnostics.stability import growing_nulls, rerun_sweep
from kdash.engine.analysis import Analysis
from kdash.engine.partition import Partition
from kdash.errors import NotApplicable
from kdash.plots.stability import draw_jaccard, draw_null, draw_strength
from kdash.ui.components.fields import (
    Field,
    button,
    cluster_cell,
    numeral,
)
from kdash.ui.components.forms import Sheet
from kdash.ui.panels.base import Panel, Rows
from kdash.ui.state import State

_MAX_LISTED = 100


def _several(shown: Partition) -> tuple[Analysis, int, str | None]:
    if shown.k < 2:
        raise NotApplicable("One cluster is always stable. Move k to 2 or more to test a split.")
    return shown.analysis, shown.k, shown.algorithm


class JaccardView(Panel[pd.DataFrame]):
    title = "Does each cluster come back?"
    hint = "A cluster's overlap with its best match when bootstrap samples are clustered again."
    needs = ("shown_algorithm", "labels", "named")

    def compute(self, shown: Partition) -> pd.DataFrame:
        return diagnostics.jaccard(*_several(shown))

    def draw(self, table: pd.DataFrame) -> None:
        warning = "Stability is no proof: a cut through one long cloud also comes back."
        self.card.caption = sentences(table.attrs["note"], warning)
        self.put(self.figure(draw_jaccard(table, self.state.partition.titles)))


class UnstableView(Panel[pd.DataFrame]):
    title = "Rows that keep changing sides"
    hint = "Subsamples are clustered again, and their clusters matched to those on screen."
    needs = ("shown_algorithm", "labels", "named")
    savable = False

    def compute(self, shown: Partition) -> pd.DataFrame:
        table = diagnostics.restless_rows(*_several(shown))
        if table.empty:
            raise NotApplicable(table.attrs["note"])
        return table

    def draw(self, table: pd.DataFrame) -> None:
        given, first = self.state.partition.titles, table[:_MAX_LISTED]
        cut = f"The first {_MAX_LISTED} are listed." if len(table) > _MAX_LISTED else ""
        self.card.caption = sentences(table.attrs["note"], cut)
        names = self.analysis.dataset.row_names(self.analysis.table_rows[first["position"]])
        rows: list[list[Field | str]] = [
            [
                name,
                cluster_cell(given, row.cluster),
                cluster_cell(given, row.rival),
                numeral(f"{row.share:.0%}"),
                "",
            ]
            for name, row in zip(names, first.itertuples(), strict=True)
        ]
        select = button("Select them", partial(self.select, table["position"].to_numpy()))
        self.put(
            Sheet(look="low").fill(["Row", "Belongs to", "Drifts to", "How often", select], rows)
        )


class StrengthView(Panel[pd.DataFrame]):
    title = "Prediction strength"
    hint = f"{CRITERIA['prediction_strength'].formula}. {CRITERIA['prediction_strength'].misleads}"
    needs = ("shown_algorithm",)

    def compute(self, shown: Partition) -> pd.DataFrame:
        return diagnostics.prediction_strength(shown.analysis, shown.algorithm)

    def draw(self, table: pd.DataFrame) -> None:
        self.card.caption = table.attrs["note"]
        self.put(self.figure_over_k(draw_strength(table)))


class NullView(Panel[pd.DataFrame]):
    title = "Consensus against its null"
    hint = (
        "Even data without clusters can give a crisp consensus. The grey bars span what single "
        "normal populations with your data's covariance give."
    )
    needs = ("shown_algorithm",)

    def compute(self, shown: Partition) -> Iterator[pd.DataFrame]:
        return growing_nulls(rerun_sweep(shown.analysis, shown.algorithm))

    def draw(self, table: pd.DataFrame) -> None:
        self.card.caption = sentences("Lower is crisper.", table.attrs["note"])
        self.put(self.figure_over_k(draw_null(table)))


class StabilityTab(Rows):
    def __init__(self, state: State) -> None:
        self.jaccard, self.unstable = JaccardView(state), UnstableView(state)
        self.null, self.strength = NullView(state), StrengthView(state)
        super().__init__(state, (self.jaccard, self.unstable), (self.null, self.strength))
