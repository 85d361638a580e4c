"""The rows, coloured by cluster."""

from collections.abc import Hashable

import panel as pn
import panel_material_ui as pmui
import param
from param.parameterized import Event

from kdash.data.preparation.dataset import Dataset
from kdash.diagnostics import projections
from kdash.diagnostics.projections import Histogram, Points
from kdash.engine.analysis import Analysis
from kdash.engine.partition import Partition
from kdash.plots.live.base import HEIGHT
from kdash.plots.live.scatter import HistogramFigure, ScatterFigure
from kdash.ui.components.page import COMPACT, html
from kdash.ui.components.widgets import column_options
from kdash.ui.panels.base import Panel, pane
from kdash.ui.state import State

_Picture = tuple[Points | Histogram, list[str]]  # with the names of the rows that are drawn
_AXES_HEIGHT = 30


class ScatterView(Panel[_Picture]):
    title = "Clusters"
    hint = "Each point is a row. Drag around some to select them; click to clear."

    projection: str = param.Selector(default="clearest", objects=list(projections.PROJECTIONS))
    columns: tuple[Hashable, ...] = param.Tuple((None, None), doc="The axes, if they are columns.")

    def __init__(self, state: State) -> None:
        self.plot = ScatterFigure(self.select)
        super().__init__(state, self.plot.figure)
        self._bars: HistogramFigure | None = None
        self._binned = False
        self._offered_for: Dataset | None = None
        options = {label: name for name, label in projections.PROJECTIONS.items()}
        self._chooser = pmui.Select(label="Projection", options=options, width=160, **COMPACT)
        self._axes: list[pmui.Select] = []
        self._axes_row = pn.Row(sizing_mode="stretch_width", visible=False, styles={"gap": "6px"})
        self.panes = list(self.content)
        self.content.insert(0, self._axes_row)
        self.card.controls = [self._chooser]
        self._chooser.param.watch(lambda event: setattr(self, "projection", event.new), "value")
        self.param.watch(lambda event: setattr(self._chooser, "value", event.new), "projection")

    def inputs(self) -> tuple[object, ...] | None:
        if (analysis := self.state.analysis) is None:
            return None
        if analysis.dataset is not self._offered_for:
            self._offer(analysis)
        labels = self.state.labels if self.projection == "separating" else None
        if self.projection == "clearest" and analysis.decided is not None:
            labels = analysis.verdict.answer.labels
        # Once the clusters are known, thinning can make sure to keep the small ones.
        final = self.state.result is not None
        return analysis.dataset, analysis.space, self.projection, self.columns, final, labels

    def compute(self, shown: Partition) -> _Picture:
        analysis, partitions = shown.analysis, self.state.partitions
        if (bins := projections.histogram(analysis)) is not None:
            return bins, []
        labels = shown.labels if self.projection == "separating" else partitions[max(partitions)]
        points = projections.project(analysis, self.projection, labels, self.columns)
        return points, analysis.dataset.row_names(analysis.table_rows[points.drawn])

    def draw(self, value: _Picture) -> None:
        found, row_names = value
        self._binned = isinstance(found, Histogram)
        if isinstance(found, Histogram):
            self._histogram().show(found)
            self.card.caption = f"{found.note} Dashed lines are boundaries. Drag to select rows."
        else:
            self.plot.show(found, row_names)
            self.card.caption = found.note or "Drag around points to select them in all views."
        for each in self.panes:
            each.visible = (each.object is self.plot.figure) != self._binned
        self._chooser.visible = not self._binned
        self._show_axes(self.projection == "columns" and not self._binned)

    def focus(self, changed: set[str]) -> None:
        if self._binned:
            self._histogram().colour(self.state.labels, self.state.selection)
        else:
            self.plot.colour(self.state.labels, self.state.selection, self.state.names)

    def _histogram(self) -> HistogramFigure:
        if self._bars is None:
            self._bars = HistogramFigure(self.select)
            self.panes.append(pane(self._bars.figure))
            self.content.append(self.panes[-1])
        return self._bars

    def _offer(self, analysis: Analysis) -> None:
        """Start new data on its own two columns, or else where its clusters show."""
        before, self._offered_for = self._offered_for, analysis.dataset
        alike = before is not None and before.columns == analysis.dataset.columns
        if alike and set(self.columns) <= set(projections.numeric_columns(analysis)):
            return
        with param.discard_events(self):
            self.projection = "columns" if projections.own_columns(analysis) else "clearest"
            self.columns = (*(2 * projections.numeric_columns(analysis)), None, None)[:2]
        self._chooser.disabled_options = ["columns"] if None in self.columns else []
        self._chooser.value = self.projection

    def _show_axes(self, wanted: bool) -> None:
        numeric = projections.numeric_columns(self.analysis) if wanted else []
        wanted = len(numeric) > 2
        if wanted and not self._axes:
            self._axes = [
                pmui.Select(label=label, sizing_mode="stretch_width", **COMPACT)
                for label in ("Horizontal axis", "Vertical axis")
            ]
            for axis in self._axes:
                axis.param.watch(self._on_axis, "value")
            x, y = (
                html(f"<b>{name}</b>", sizing_mode="fixed", width=10, align="center")
                for name in "xy"
            )
            self._axes_row.param.update(
                objects=[x, self._axes[0], y, self._axes[1]], height=_AXES_HEIGHT
            )
        if wanted:
            with self.writing():
                for axis, column in zip(self._axes, self.columns, strict=True):
                    axis.param.update(options=column_options(numeric), value=column)
        self._axes_row.visible = wanted
        self.plot.figure.height = HEIGHT - wanted * _AXES_HEIGHT

    def _on_axis(self, event: Event) -> None:
        if self.by_user:
            self.columns = tuple(axis.value for axis in self._axes)
