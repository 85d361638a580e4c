"""What the charts share."""

from collections.abc import Mapping, Sequence
from typing import Any

import holoviews as hv
import numpy as np
from bokeh.colors import RGB
from bokeh.models import HoverTool

from kdash.core.records import NOISE
from kdash.plots import theme
from kdash.plots.geometry.contest import Race
from kdash.plots.geometry.grids import Grid
from kdash.plots.geometry.histogram import Histogram
from kdash.plots.geometry.points import Points
from kdash.plots.holo import colours_of, draw_histogram, draw_points, over_k, style
from kdash.plots.text import cluster_name, escape, shorten

Names = Mapping[int, str]
CORNERS = ["x0", "y0", "x1", "y1"]

# Lines that stand for methods, in colours that no early cluster has.
_SERIES = ("#5a5ac8", "#b41450", "#00a0a0", "#968250", "#963296", "#6eaa46", "#6b7f99", "#dc6e78")
_MARKERS = ("circle", "square", "triangle", "diamond", "inverted_triangle", "hex", "plus")
# Cells are opaque, so that their text reads the same in light and dark.
_PAPER, _BELOW, _INK = "#eef1f6", "#b8501e", "#202124"
_MAX_WRITTEN = 14  # columns whose cells have room for a number
_MAX_NAMED = 6  # columns that have room for a cluster's name


def hover(**tips: str) -> dict[str, Any]:
    """Options for a tooltip of (label, "@field") pairs, which Bokeh shows as plain text."""
    return {"tools": [HoverTool(tooltips=list(tips.items()))]}


def ticks(labels: Sequence[object], length: int = 26) -> list[tuple[int, str]]:
    """Any text as the labels of positions 0, 1, … on an axis."""
    return [(i, escape(shorten(label, length), html=False)) for i, label in enumerate(labels)]


def lines_down(labels: Sequence[object], step: int, extra: int = 70) -> dict[str, Any]:
    """Options for a y axis with a labelled line for each, from the top, `step` pixels apart."""
    return {
        "yticks": ticks(labels),
        "ylim": (-0.6, len(labels) - 0.4),
        "invert_yaxis": True,
        "ylabel": "",
        "height": max(180, extra + step * len(labels)),
    }


def draw_grid(grid: Grid, title: str, names: Names, ylabel: str = "") -> hv.Overlay:
    columns = (
        grid.rows if grid.clusters is None else [cluster_name(c, names) for c in grid.clusters]
    )
    y, x = (index.ravel() for index in np.indices(grid.values.shape))
    shade = np.nan_to_num(grid.shade).ravel()
    text = ["" if np.isnan(value) else grid.pattern.format(value) for value in grid.values.flat]
    cells = {
        **dict(zip(CORNERS, (x - 0.48, y - 0.46, x + 0.48, y + 0.46), strict=True)),
        "colour": [_tint(value) for value in shade],
        "row": [shorten(grid.rows[i], 80) for i in y],
        "column": [shorten(columns[i], 80) for i in x],
        "text": text,
    }
    tips = hover(Row="@row", Column="@column", **{grid.meaning: "@text"})
    shaded = hv.Rectangles(cells, CORNERS, ["colour", "row", "column", "text"])
    layers = [shaded.opts(color="colour", line_width=0, **tips)]
    if len(columns) <= _MAX_WRITTEN:
        ink = np.where(np.abs(shade) > 0.7, "#ffffff", _INK)
        written = hv.Labels((x, y, text, ink), vdims=["text", "ink"])
        layers.append(written.opts(text_color="ink", text_font_size="11px"))
    look = {**lines_down(grid.rows, 26), "xlim": (-0.5, len(columns) - 0.5), "xlabel": ""}
    look["ylabel"] = ylabel
    if grid.clusters is None:
        look |= {"xticks": ticks(columns, 18), "xrotation": 30, "height": look["height"] + 50}
    else:
        layers.append(_cluster_band(grid.clusters, len(grid.rows)))
        look |= {"ylim": (-0.6, len(grid.rows) - 0.2), **_cluster_axis(grid.clusters, columns)}
    return hv.Overlay(layers).opts(**style(title, **look))


def _cluster_band(clusters: np.ndarray, lines: int) -> hv.Rectangles:
    x, y = np.arange(len(clusters)), np.full(len(clusters), lines - 0.42)
    band = hv.Rectangles((x - 0.48, y, x + 0.48, y + 0.16, colours_of(clusters)), vdims="colour")
    return band.opts(color="colour", line_width=0)


def _cluster_axis(clusters: np.ndarray, names: list[str]) -> dict[str, Any]:
    if len(clusters) <= _MAX_NAMED:
        return {"xticks": ticks(names, 60 // len(names))}
    return {"xticks": ticks(["–" if c == NOISE else c for c in clusters]), "xlabel": "Cluster"}


def _tint(shade: float) -> str:
    start, end = (RGB.from_hex_string(c) for c in (_PAPER, theme.HEAT if shade > 0 else _BELOW))
    ends = (start.r, end.r), (start.g, end.g), (start.b, end.b)
    return RGB(*(round(a + (b - a) * abs(shade)) for a, b in ends)).to_hex()


def draw_race(race: Race, title: str, height: int = 320) -> hv.Overlay:
    """A line for each, with a ring on its pick and a star on the best of those."""
    axes, layers = ("k", hv.Dimension("value", label=race.axis)), []
    legend = {}  # HoloViews keeps the labels of elements for ever, and these may be a visitor's
    for i, (label, line) in enumerate(race.traces.items()):
        colour, name = _SERIES[i % len(_SERIES)], f"Line{i}"
        legend[name] = escape(shorten(label, 26), html=False)
        points = line.k, line.value, [label] * len(line.k)
        dots = hv.Scatter(points, axes[0], [axes[1], "who"], label=name)
        tips = hover(Method="@who", k="@k", Value="@value")
        layers += [
            hv.Curve(points[:2], *axes).opts(color=colour, line_width=1.6),
            dots.opts(color=colour, size=7, marker=_MARKERS[i % len(_MARKERS)], **tips),
            hv.Scatter(line.picked, *axes).opts(color=colour, size=15, fill_alpha=0),
        ]
    if (winners := race.winners) is not None:
        star = hv.Scatter([winners[1:]], *axes)
        layers.append(star.opts(marker="star", size=17, color=theme.PICK, line_color="white"))
    ks = np.concatenate([line.k for line in race.traces.values()])
    look = over_k(
        title,
        ks,
        legend_position="right",
        legend_labels=legend,
        show_grid=True,
        show_legend=True,
        width=640,
        height=height,
    )
    return hv.Overlay(layers).opts(**look)


def draw_picture(
    picture: Points | Histogram, labels: np.ndarray, title: str, *above: Any
) -> hv.Overlay:
    """The rows by cluster, with further layers above them."""
    if isinstance(picture, Histogram):
        rows = draw_histogram(picture, labels)
    else:
        rows = draw_points(picture, labels)
    look = {**rows.opts.get("plot", defaults=False).kwargs, **style(title)}
    return hv.Overlay([*rows, *above]).opts(**look)
