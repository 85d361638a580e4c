"""A criterion against k."""

import numpy as np
from bokeh import models
from bokeh.layouts import column
from bokeh.models import GlyphRenderer, Plot

from kdash.diagnostics.criteria import MARGIN, Trace
from kdash.plots import theme
from kdash.plots.live.base import HEIGHT, Changes, OnK, canvas, lift, short_numbers, source
from kdash.plots.shapes import whole_ticks

_MARGIN_HEIGHT = 104
CLICKS = ("tap", "doubletap")  # Bokeh calls any quick second click double, however far away


class CurveFigure:
    """A ring marks the pick and a band the k in focus. A click reports the nearest k.

    With `margin`, bars of a gap statistic's margin stand below the curve.
    """

    def __init__(self, on_k: OnK | None = None, height: int = HEIGHT, margin: bool = False) -> None:
        self._line = source("k", "value", "low", "high", "margin", "colour")
        self._pick = source("k", "value")
        self._focus = source("low", "high")
        self._range = models.Range1d(0, 1)
        self._ticker = models.FixedTicker(ticks=[])
        self._on_k = on_k
        self.figure = self._plot = plot = self._over_k(height - margin * _MARGIN_HEIGHT)
        line = {"color": theme.LINE, "source": self._line}
        plot.segment("k", "low", "k", "high", line_width=1.5, **line)
        plot.line("k", "value", line_width=1.8, **line)
        dots = plot.scatter("k", "value", size=4, **line)
        ring = {"size": 13, "fill_color": None, "line_color": theme.PICK, "line_width": 2}
        plot.scatter("k", "value", **ring, source=self._pick)
        plot.y_range.range_padding = 0.2
        plot.yaxis.formatter = short_numbers()
        _hover(plot, dots, "value")
        if margin:
            plot.xaxis.visible = False
            self.figure = column(plot, self._margin_plot(), sizing_mode="stretch_width")

    def show(self, trace: Trace) -> None:
        nothing = np.full(len(trace.k), np.nan)
        se = nothing if trace.se is None else trace.se
        self._line.data = {
            "k": trace.k,
            "value": trace.value,
            "low": trace.value - se,
            "high": trace.value + se,
            "margin": nothing if trace.margin is None else trace.margin,
            "colour": np.where(trace.k == trace.pick, theme.PICK, theme.LINE).tolist(),
        }
        self._pick.data = dict(zip(("k", "value"), trace.picked, strict=True))
        self._range.update(start=trace.k[0] - 0.5, end=trace.k[-1] + 0.5)
        self._ticker.ticks = whole_ticks(trace.k)
        self._plot.yaxis.axis_label = trace.axis

    def focusing(self, k: int) -> Changes:
        return {self._focus: {"low": [k - 0.45], "high": [k + 0.45]}}

    def _over_k(self, height: int) -> Plot:
        cursor = "pointer" if self._on_k else "default"
        plot = canvas(height, cursor, x_range=self._range, x_axis_label="Number of clusters, k")
        plot.xaxis.ticker = self._ticker
        plot.xgrid.visible = False
        band = {"fill_color": theme.FOCUS, "fill_alpha": theme.BAND, "line_color": None}
        lift(plot.vstrip("low", "high", **band, source=self._focus))
        if (on_k := self._on_k) is not None:
            for click in CLICKS:
                plot.on_event(click, lambda event: on_k(round(event.x)))
        return plot

    def _margin_plot(self) -> Plot:
        plot = self._over_k(_MARGIN_HEIGHT)
        plot.yaxis.axis_label = "Margin"
        plot.yaxis.ticker.desired_num_ticks = 2
        plot.ygrid.visible = False
        bars = plot.vbar("k", 0.5, "margin", fill_color="colour", line_width=0, source=self._line)
        plot.hspan(y=[0], line_color=theme.LINE)
        _hover(plot, bars, "margin", MARGIN)
        return plot


def _hover(plot: Plot, renderer: GlyphRenderer, column: str, label: str = "Value") -> None:
    tips = [("k", "@k"), (label, f"@{column}")]
    plot.add_tools(models.HoverTool(tooltips=tips, renderers=[renderer], mode="vline"))
