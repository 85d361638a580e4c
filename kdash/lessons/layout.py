"""The furniture of a lesson: its text, controls and cards, and what it adds to the figures."""

from collections.abc import Callable, Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import panel as pn
import panel_material_ui as pmui
import param
from bokeh import models
from bokeh.models import Axis, GlyphRenderer
from panel.viewable import Viewable

from kdash.diagnostics.criteria import Trace
from kdash.diagnostics.projections import Points
from kdash.plots import theme
from kdash.plots.live.base import OnK, source
from kdash.plots.live.curve import CurveFigure
from kdash.plots.live.scatter import ScatterFigure
from kdash.ui.components.page import html, load_extension, page
from kdash.ui.components.widgets import Card

CSS = Path(__file__).with_name("lessons.css").read_text(encoding="utf-8")
_FOR_A_PROJECTOR = {"major_label_text_font_size": "12px", "axis_label_text_font_size": "13px"}

# Once is enough, and a notebook may get megabytes of scripts each time.
prepare_notebook = cache(load_extension)
LABEL = {"text_font_size": "13px", "text_font_style": "bold"}


def window(title: str, body: Viewable, links: dict[str, str]) -> Viewable:
    """A whole page, with `links` from paths to their names in its header."""
    anchors = "".join(f'<a href="./{path}">{text}</a>' for path, text in links.items())
    body.styles = {**body.styles, "padding": "10px 24px"}
    navigation = html(f"<nav>{anchors}</nav>", CSS, align="center", margin=(0, 16))
    return page([body], header=[navigation], title=title)


def row(*items: Viewable, shares: Iterable[float] = ()) -> pn.Row:
    """Side by side in these shares of the width, by default equal ones; stacked on a phone."""
    for item, share in zip(items, list(shares) or [1] * len(items), strict=True):
        item.styles = {**item.styles, "flex": f"{share} 1 {180 * share}px", "min-width": "0"}
    styles = {"flex-flow": "row wrap", "gap": "10px", "align-items": "stretch"}
    return pn.Row(*items, sizing_mode="stretch_width", styles=styles)


def card(title: str, *figures: Any, caption: str = "") -> Card:
    """A card of kdash's figures, each of which has a `figure`."""
    for shown in figures:
        for axis in shown.figure.select({"type": Axis}):
            axis.update(**_FOR_A_PROJECTOR)
    panes = [pn.pane.Bokeh(f.figure, sizing_mode="stretch_width", margin=0) for f in figures]
    return Card(*panes, title=title, caption=caption)


def heading(question: str, idea: str) -> pn.pane.HTML:
    return html(f'<h1>{question}</h1><p class="idea">{idea}</p>', CSS)


def notice_box() -> pn.pane.HTML:
    return html(
        '<p role="status">Computing… The first lesson after installing takes longest.</p>', CSS
    )


def suggestions(tries: Iterable[str]) -> str:
    return f'<ol class="tries">{"".join(f"<li>{text}</li>" for text in tries)}</ol>'


def toolbar(*controls: Viewable) -> pn.Row:
    styles = {"flex-flow": "row wrap", "gap": "8px 12px", "align-items": "center"}
    return pn.Row(*controls, sizing_mode="stretch_width", min_height=52, styles=styles)


def choice(label: str, options: Mapping[Any, str]) -> param.Selector:
    """A setting that is one of the keys of `options`, at first the first."""
    return param.Selector(objects={text: value for value, text in options.items()}, label=label)


def overlap_setting(default: float, label: str = "Overlap of the clusters") -> param.Number:
    """The area that the densities of neighbouring clusters share, as in `make_clusters`."""
    return param.Number(default, bounds=(0, 0.5), step=0.01, label=label)


def control(setting: param.Parameter, **look: object) -> Viewable:
    """The drop-down, switch or slider of a lesson's setting."""
    if isinstance(setting, param.Selector):
        kind, usual = pmui.Select, {"size": "small", "width": 250, "margin": (0, 12, 0, 0)}
    elif isinstance(setting, param.Boolean):
        kind, usual = pmui.Switch, {"margin": 0}
    else:
        kind = pmui.IntSlider if isinstance(setting, param.Integer) else pmui.FloatSlider
        usual = {"size": "small", "width": 270, "margin": (0, 24, 0, 0)}
    return kind.from_param(setting, **{"align": "center", **usual, **look})


def button(label: str, action: Callable[[], None], **look: object) -> pmui.Button:
    look = {"variant": "outlined", "margin": 0, "align": "center", **look}
    return pmui.Button(label=label, on_click=lambda event: action(), **look)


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
            self.colour(labels)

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
        look: dict[str, object] = {
            "border_line_color": None,
            "background_fill_alpha": 0,
            "padding": 0,
            "margin": 2,
        }
        look |= {"orientation": "horizontal", "spacing": 18, "label_text_font_size": "13px"}
        self.figure.add_layout(models.Legend(items=items, **look), "above")

    def show_all(self, axis: str, *traces: Trace) -> None:
        ks = traces[0].k
        self.show(Trace(ks, np.full(len(ks), np.nan), axis=axis))
        for shown, (line, pick) in zip(traces, self._series, strict=True):
            line.data = {"x": shown.k, "y": shown.value}
            pick.data = dict(zip("xy", shown.picked, strict=True))
