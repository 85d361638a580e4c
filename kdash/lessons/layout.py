"""The furniture of a lesson: its text, controls and cards, and what it adds to the figures."""

from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import panel as pn
import param
from bokeh import models
from bokeh.models import GlyphRenderer
from panel.viewable import Viewable

from kdash.core.records import NOISE
from kdash.diagnostics.criteria import Trace
from kdash.diagnostics.projections import Points
from kdash.plots import theme
from kdash.plots.live.base import OnK, apply, lighten, plots_of, source
from kdash.plots.live.curve import CurveFigure
from kdash.plots.live.scatter import ScatterFigure
from kdash.ui.components.base import Html, Row, html
from kdash.ui.components.fields import Field, menu, slider, switch
from kdash.ui.components.forms import Card

CSS = Path(__file__).with_name("lessons.css").read_text(encoding="utf-8")
_FOR_A_PROJECTOR = {"major_label_text_font_size": "12px", "axis_label_text_font_size": "13px"}
# Figures have their full height in a window of 900 pixels, of which all else takes 400.
_FITTED = ":host {{ max-height: clamp({0:.0f}px, (100vh - 400px) * {1:.3f}, {2}px); }}"
LABEL = {"text_font_size": "13px", "text_font_style": "bold"}


def row(*items: Viewable, shares: Iterable[float] = ()) -> Row:
    """Side by side in these shares of the width, by default equal ones; stacked on a phone."""
    for item, share in zip(items, list(shares) or [1] * len(items), strict=True):
        item.styles = {**item.styles, "flex": f"{share} 1 {190 * share}px", "min-width": "0"}
    styles = {"flex-flow": "row wrap", "gap": "10px", "align-items": "stretch"}
    return Row(*items, sizing_mode="stretch_width", styles=styles)


def card(title: str, *figures: Any, caption: str = "") -> Card:
    """A card of kdash's figures, each of which has a `figure`."""
    for plot in (plot for shown in figures for plot in plots_of(lighten(shown.figure))):
        for axis in plot.axis:
            axis.update(**_FOR_A_PROJECTOR)
        fitted = _FITTED.format(0.6 * plot.height, plot.height / 500, plot.height)
        plot.stylesheets = [*plot.stylesheets, fitted]
    panes = [pn.pane.Bokeh(f.figure, sizing_mode="stretch_width", margin=0) for f in figures]
    return Card(*panes, title=title, caption=caption)


def heading(question: str, idea: str) -> Html:
    return html(f'<h1>{question}</h1><p class="idea">{idea}</p>', CSS)


def suggestions(tries: Iterable[str]) -> str:
    return f'<ol class="tries">{"".join(f"<li>{text}</li>" for text in tries)}</ol>'


def choice(label: str, options: Mapping[Any, str]) -> param.Selector:
    """A setting that is one of the keys of `options`, at first the first."""
    return param.Selector(objects={text: value for value, text in options.items()}, label=label)


def overlap_setting(default: float, label: str = "Overlap of the clusters") -> param.Number:
    """The area that the densities of neighbouring clusters share, as in `make_clusters`."""
    return param.Number(default, bounds=(0, 0.5), step=0.01, label=label)


def control(setting: param.Parameter, percent: bool = False) -> Field:
    """The drop-down, switch or slider of a lesson's setting."""
    label, value = setting.label, getattr(setting.owner, setting.name)
    change = partial(setattr, setting.owner, setting.name)
    if isinstance(setting, param.Selector):
        return menu(label, {each: text for text, each in setting.names.items()}, value, change)
    if isinstance(setting, param.Boolean):
        return switch(label, value, change)
    return slider(label, value, change, setting.bounds, step=setting.step or 1, percent=percent)


class Plane(ScatterFigure):
    """Points without axes, to one scale in both directions, so that distances look true."""

    def __init__(self, height: int, cursor: str = "default") -> None:
        super().__init__(height=height)
        plot = self.figure
        plot.update(renderers=list(plot.x_range.renderers), tools=[], toolbar_location=None)
        plot.match_aspect = True
        plot.axis.visible = plot.grid.visible = False
        plot.stylesheets = [*plot.stylesheets, f":host {{ cursor: {cursor}; }}"]

    def draw(self, X: np.ndarray, labels: np.ndarray | None = None) -> None:
        """The first two columns; grey without labels."""
        self.show(Points(X[:, :2], np.arange(len(X))))
        if labels is not None:
            apply(self.colouring(labels))
        self.drawn = X[:, :2], np.full(len(X), NOISE) if labels is None else labels

    def keep_in_view(self, renderer: GlyphRenderer) -> None:
        for extent in (self.figure.x_range, self.figure.y_range):
            extent.renderers = [*extent.renderers, renderer]


class Spokes:
    """Thin lines under the points of a plane."""

    def __init__(self, plane: Plane) -> None:
        self._lines = source("x0", "y0", "x1", "y1", "colour")
        plane.figure.segment(color="colour", level="underlay", source=self._lines)

    def show(self, starts: np.ndarray, ends: np.ndarray, labels: np.ndarray) -> None:
        columns = np.hstack(np.broadcast_arrays(starts, ends)).T
        self._lines.data = {
            **dict(zip(("x0", "y0", "x1", "y1"), columns, strict=True)),
            "colour": theme.cluster_colours(labels, 0.35),
        }


class Curves(CurveFigure):
    """Several named curves over one axis of k, each with a ring at its pick."""

    def __init__(self, colours: Mapping[str, str], height: int, on_k: OnK | None = None) -> None:
        super().__init__(on_k, height)
        self._series = [(source("x", "y"), source("x", "y")) for _ in colours]
        items = []
        for (name, colour), (line, pick) in zip(colours.items(), self._series, strict=True):
            drawn = self.figure.line(color=colour, line_width=2.2, source=line)
            self.figure.scatter(color=colour, size=5, source=line)
            self.figure.scatter(size=15, fill_color=None, color=colour, line_width=2, source=pick)
            items.append(models.LegendItem(label=name, renderers=[drawn]))
        look = {"orientation": "horizontal", "padding": 0, "margin": 2, "spacing": 18}
        legend = models.Legend(items=items, label_text_font_size="13px", **look, **theme.LEGEND)
        self.figure.add_layout(legend, "above")

    def show_all(self, axis: str, *traces: Trace) -> None:
        ks = traces[0].k
        self.show(Trace(ks, np.full(len(ks), np.nan), axis=axis))
        for shown, (line, pick) in zip(traces, self._series, strict=True):
            line.data = {"x": shown.k, "y": shown.value}
            pick.data = dict(zip("xy", shown.picked, strict=True))
