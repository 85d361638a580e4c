"""The rows coloured by cluster."""

from collections.abc import Mapping, Sequence

import numpy as np
from bokeh import models
from bokeh.transform import transform

from kdash.core.records import NOISE
from kdash.core.text import escape, shorten
from kdash.diagnostics.curves import Lines
from kdash.diagnostics.projections import Histogram, Points
from kdash.plots import theme
from kdash.plots.live import base
from kdash.plots.live.base import Changes, OnRows


class ScatterFigure:
    """A lasso selects rows, and a click clears the selection."""

    def __init__(self, on_select: OnRows | None = None, height: int = base.HEIGHT) -> None:
        self.points = Points(np.empty((0, 2)), base.NO_ROWS)
        self._dots = base.source("x", "y", "row", "colour", "cluster", "marker", "size", "stroke")
        self._tags = base.source("x", "y", "text", "colour")
        self.figure = plot = base.canvas(height, toolbar_location="right")
        plot.toolbar.autohide = False
        # Names of markers would be most of what is sent.
        named = models.CustomJSTransform(
            args={"names": theme.MARKERS}, v_func="return Array.from(xs, (code) => names[code])"
        )
        look = {
            "color": "colour",
            "marker": transform("marker", named),
            "size": "size",
            "line_width": "stroke",
        }
        dots = plot.scatter("x", "y", **look, source=self._dots)
        plot.x_range.renderers = plot.y_range.renderers = [dots]
        _draw_tags(plot, self._tags)
        tips = [("Row", "@row"), ("Cluster", "@cluster")]
        hover = models.HoverTool(tooltips=tips, renderers=[dots], visible=False, limit=3)
        plot.add_tools(hover, models.BoxZoomTool(), models.ResetTool())
        plot.toolbar.active_drag = None
        if on_select is not None:
            lasso = models.LassoSelectTool()
            base.on_gesture(plot, lasso, lambda p: on_select(inside(self.points, p["x"], p["y"])))
            plot.on_event("tap", lambda event: on_select(base.NO_ROWS))

    def show(self, points: Points, row_names: Sequence[str] | None = None) -> None:
        """Place the points. `row_names` follow `points.drawn`."""
        self.points, count = points, len(points.drawn)
        x, y = points.xy[points.drawn].T
        self._dots.data = {
            "x": x,
            "y": y,
            "row": points.drawn if row_names is None else [shorten(n, 60) for n in row_names],
            "colour": theme.cluster_colours(np.full(count, NOISE)),
            "cluster": np.zeros(count, dtype=np.int16),
            "marker": np.zeros(count, dtype=np.uint8),
            "size": np.full(count, theme.point_size(count), dtype=np.float32),
            "stroke": np.zeros(count, dtype=np.uint8),
        }
        for axis, name in zip(self.figure.axis, points.axes, strict=True):
            axis.axis_label = escape(shorten(name, 36), html=False)
        base.to_scale(self.figure, points.aspect)

    def colouring(
        self,
        labels: np.ndarray,
        selection: np.ndarray = base.NO_ROWS,
        names: Mapping[int, str] = {},
    ) -> Changes:
        drawn = labels[self.points.drawn]
        opacity = base.opacities(len(labels), selection, full=0.8)[self.points.drawn]
        dots = {
            "colour": theme.cluster_colours(drawn, opacity),
            "cluster": drawn.astype("i2"),
            "marker": theme.marker_codes(drawn),
            "stroke": (drawn == NOISE).astype(np.uint8),
        }
        clusters, places = anchors(self.points, labels)
        return {self._dots: dots, self._tags: _tags(clusters, places, names)}


class CurvesFigure:
    """Some of the rows as thin lines, and the mean of each cluster of `fewest` rows or more."""

    def __init__(self, height: int = base.HEIGHT, fewest: int = 1) -> None:
        self._rows, self._means = (base.source("xs", "ys", "colour") for _ in range(2))
        self._tags, self._fewest = base.source("x", "y", "text", "colour"), fewest
        self.figure = plot = base.canvas(height)
        plot.multi_line(line_color="colour", source=self._rows)
        plot.multi_line(line_color="colour", line_width=2.5, source=self._means)
        plot.x_range.range_padding = 0.02
        _draw_tags(plot, self._tags)

    def show(self, lines: Lines) -> None:
        self.lines, count = lines, len(lines.drawn)
        self._rows.data = {
            "xs": [lines.times] * count,
            "ys": list(lines.values[lines.drawn].astype(np.float32)),
            "colour": theme.cluster_colours(np.full(count, NOISE)),
        }
        ticks = {time: escape(shorten(text, 12), html=False) for time, text in lines.ticks.items()}
        self.figure.xaxis.update(ticker=list(ticks), major_label_overrides=ticks)
        for axis, name in zip(self.figure.axis, lines.axes, strict=True):
            axis.axis_label = escape(shorten(name, 36), html=False)

    def colouring(
        self,
        labels: np.ndarray,
        selection: np.ndarray = base.NO_ROWS,
        names: Mapping[int, str] = {},
    ) -> Changes:
        lines, means = self.lines, self.lines.means(labels, self._fewest)
        clusters, values = means.index.to_numpy(), means.to_numpy()
        opacity = np.where(np.isin(lines.drawn, selection), 0.7, 0.05 if len(selection) else 0.18)
        # Each is tagged where it is farthest from the others, short of the right edge.
        gaps = np.sort(np.abs(values[:, None] - values), axis=1)[:, 1:2].sum(axis=1)
        at = gaps[:, : max(1, int(0.9 * len(lines.times)))].argmax(axis=1)
        places = np.column_stack([lines.times[at], values[np.arange(len(at)), at]])
        bold = {"xs": [lines.times] * len(values), "ys": list(values)}
        return {
            self._rows: {"colour": theme.cluster_colours(labels[lines.drawn], opacity)},
            self._means: {**bold, "colour": theme.cluster_colours(clusters)},
            self._tags: _tags(clusters, places, names),
        }


def _draw_tags(plot: models.Plot, tags: models.ColumnDataSource) -> None:
    plot.text(
        source=tags,
        anchor="bottom_left",
        x_offset=2,
        y_offset=2,
        text_font_size="10px",
        text_font_style="bold",
        text_color="#202124",
        background_fill_color="#ffffffe0",
        border_line_color="colour",
        border_radius=7,
        padding=(4, 1),
        level="overlay",
    )


def _tags(clusters: np.ndarray, places: np.ndarray, names: Mapping[int, str]) -> dict[str, object]:
    shown = slice(None) if len(clusters) > 1 else slice(0)
    return {
        "x": places[shown, 0],
        "y": places[shown, 1],
        "text": [shorten(names.get(cluster, cluster), 18) for cluster in clusters[shown]],
        "colour": theme.cluster_colours(clusters[shown]),
    }


class HistogramFigure:
    """One column, with the boundaries between its clusters. Dragging selects a range."""

    def __init__(self, on_select: OnRows | None = None, height: int = base.HEIGHT) -> None:
        self._bars = base.source("left", "right", "bottom", "top", "colour")
        self._boundaries = base.source("x")
        self.figure = plot = base.canvas(height, y_axis_label="Rows")
        plot.quad(fill_color="colour", line_color=None, source=self._bars)
        plot.vspan(line_color=theme.LINE, line_dash="dashed", source=self._boundaries)
        base.select_stretch(plot, "x", lambda low, high: self.bins.between(low, high), on_select)

    def show(self, bins: Histogram) -> None:
        self.bins = bins
        self.figure.xaxis.axis_label = escape(shorten(bins.axis, 48), html=False)

    def colouring(self, labels: np.ndarray, selection: np.ndarray = base.NO_ROWS) -> Changes:
        layers = [self.bins.bars(labels), self.bins.bars(labels, selection)]
        for layer, opacity in zip(layers, (base.DIMMED if len(selection) else 1, 1), strict=True):
            layer["colour"] = theme.cluster_colours(layer.pop("cluster"), opacity)
        bars = {key: np.append(layers[0][key], layers[1][key]) for key in layers[0]}
        return {self._bars: bars, self._boundaries: {"x": self.bins.boundaries(labels)}}


def inside(points: Points, xs: np.ndarray, ys: np.ndarray) -> np.ndarray:
    """The rows, drawn or not, within a polygon: a ray from them crosses it an odd time."""
    x, y = points.xy.T
    odd = np.zeros(len(x), dtype=bool)
    for x0, y0, x1, y1 in zip(xs, ys, np.roll(xs, 1), np.roll(ys, 1), strict=True):
        if y0 != y1:
            odd ^= ((y0 > y) != (y1 > y)) & (x < x0 + (y - y0) * (x1 - x0) / (y1 - y0))
    return np.flatnonzero(odd)


def anchors(points: Points, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The clusters, and where to label each: on a member, as a ring's centre is empty."""
    xy, labels = points.xy[points.drawn], labels[points.drawn]
    clusters = np.unique(labels[labels != NOISE])
    spread = np.where(np.ptp(xy, axis=0) > 0, np.ptp(xy, axis=0), 1)
    places = np.empty((len(clusters), 2))
    for i, cluster in enumerate(clusters):
        members = xy[labels == cluster]
        offsets = (members - np.median(members, axis=0)) / spread
        places[i] = members[(offsets**2).sum(axis=1).argmin()]
    return clusters, places
