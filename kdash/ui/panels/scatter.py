"""The rows, coloured by cluster."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import Any

from kdash.diagnostics import projections
from kdash.diagnostics.curves import Lines, lines_of
from kdash.diagnostics.projections import Histogram, Points
from kdash.engine.analysis import Analysis
from kdash.engine.partition import Partition
from kdash.engine.runner import Runner
from kdash.plots.live.base import HEIGHT, lighten
from kdash.plots.live.scatter import CurvesFigure, HistogramFigure, ScatterFigure
from kdash.ui.components.fields import menu, text
from kdash.ui.components.forms import Form, Page
from kdash.ui.panels.base import Paged, pane
from kdash.ui.state import State

_Picture = tuple[Points | Histogram | Lines, list[str]]  # with the names of the rows that are drawn
_AXES = {"x": "Horizontal axis", "y": "Vertical axis"}
_AXES_HEIGHT = 28
_AXES_CSS = ".fields { flex-wrap: nowrap; font-size: 12px; } .menu { min-width: 0; }"


class ScatterView(Paged[_Picture]):
    title = "Clusters"
    hint = "Each point or line is a row. Drag around points to select them; click to clear."
    follows = (*Paged.follows, "projection", "axes")

    def __init__(self, state: State) -> None:
        self.plot = ScatterFigure(self.select)
        super().__init__(state, self.plot.figure)
        self._showing: ScatterFigure | HistogramFigure | CurvesFigure = self.plot
        self._others: dict[type, Any] = {}  # built when first needed
        self._caption = ""
        self.axes_form = Form(stylesheets=[_AXES_CSS], height=_AXES_HEIGHT, visible=False)
        self.panes = list(self.content)
        self.content.insert(0, self.axes_form)

    def inputs(self) -> tuple[object, ...] | None:
        if (analysis := self.state.analysis) is None:
            return None
        projection, columns = self._asked(analysis)
        labels = self.state.labels if projection == "separating" else None
        if projection == "clearest" and analysis.decided is not None:
            labels = analysis.verdict.answer.labels
        # Once the clusters are known, thinning can make sure to keep the small ones.
        final = self.state.result is not None
        return analysis.dataset, analysis.space, projection, repr(columns), final, labels

    def work(self) -> Callable[[Runner], _Picture]:
        shown, finest = self.state.partition, self.state.partitions[self.state.ks[-1]]
        projection, columns = self._asked(shown.analysis)

        def draw_from(tasks: Runner) -> _Picture:
            analysis = shown.analysis.using(tasks)
            if (bins := projections.histogram(analysis)) is not None:
                return bins, []
            if projection == "curves":
                return lines_of(analysis, finest), []
            labels = shown.labels if projection == "separating" else finest
            points = projections.project(analysis, projection, labels, columns)
            return points, analysis.dataset.row_names(analysis.table_rows[points.drawn])

        return draw_from

    def draw(self, value: _Picture) -> None:
        found, row_names = value
        if isinstance(found, Histogram):
            self._other(HistogramFigure, self.select).show(found)
            self._caption = f"{found.note} Dashed lines are boundaries. Drag to select rows."
        elif isinstance(found, Lines):
            self._other(CurvesFigure).show(found)
            self._caption = found.note
        else:
            self._showing = self.plot
            self.plot.show(found, row_names)
            self._caption = found.note or "Drag around points to select them in all views."
        for each in self.panes:
            each.visible = each.object is self._showing.figure

    def page(self, shown: Partition) -> Page:
        if isinstance(self._showing, HistogramFigure):
            return Page(self._showing.colouring(shown.labels, self.marked), self._caption)
        return Page(self._showing.colouring(shown.labels, self.marked, shown.names), self._caption)

    def show_status(self) -> None:
        """The menus stay, so that a projection that fails can be left."""
        super().show_status()
        if (analysis := self.state.analysis) is None:
            return
        numeric = projections.numeric_columns(analysis)
        projection, columns = self._asked(analysis)
        several = len(projections.own_columns(analysis) or "xy") > 1
        labels = projections.offered(analysis)
        choose = partial(setattr, self.state, "projection")
        self.card.show(
            menu("Projection", labels, projection, choose, look="bare") if several else None
        )
        self.axes_form.visible = wanted = several and projection == "columns" and len(numeric) > 2
        self.plot.figure.height = HEIGHT - wanted * _AXES_HEIGHT
        offered = {column: column for column in numeric}
        self.axes_form.show(
            *(
                part
                for i, (short, label) in enumerate(_AXES.items() if wanted else ())
                for part in (
                    text(short, "strong"),
                    menu(label, offered, columns[i], partial(self._turn, i), look="bare"),
                )
            )
        )

    def _asked(self, analysis: Analysis) -> tuple[str, tuple[Hashable, ...]]:
        """The user's projection if it suits the table, or else the usual one."""
        numeric = projections.numeric_columns(analysis)
        by_name = {str(column): column for column in numeric}
        chosen = [by_name[name] for name in self.state.axes if name in by_name]
        suited = projections.offered(analysis)
        projection = (
            self.state.projection if self.state.projection in suited else next(iter(suited))
        )
        return projection, tuple(chosen if len(chosen) == 2 else (2 * numeric[:2])[:2])

    def _turn(self, axis: int, column: Hashable) -> None:
        columns = list(self._asked(self.analysis)[1])
        columns[axis] = column
        self.state.axes = tuple(map(str, columns))

    def _other(self, kind: type, *arguments: object) -> Any:
        if kind not in self._others:
            self._others[kind] = kind(*arguments)
            self.panes.append(pane(lighten(self._others[kind].figure)))
            self.content.append(self.panes[-1])
        self._showing = self._others[kind]
        return self._showing


class SeriesView(ScatterView):
    title = "Curves"

    def _asked(self, analysis: Analysis) -> tuple[str, tuple[Hashable, ...]]:
        return "curves", ()

    def show_status(self) -> None:
        Paged.show_status(self)
