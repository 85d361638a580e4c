"""What the clusters are like."""

from collections.abc import Hashable

import holoviews as hv
import numpy as np
import pandas as pd

from kdash.core.text import cluster_name, shorten
from kdash.diagnostics.profiles import column_of, contrasts, spread
from kdash.diagnostics.tables import Grid
from kdash.engine.analysis import ResultLike
from kdash.engine.partition import Partition
from kdash.plots import parts
from kdash.plots.parts import Names


def profile(result: ResultLike, k: int | None = None, algorithm: str | None = None) -> hv.Overlay:
    """Each cluster's mean in the most telling columns, in standard deviations from that of all."""
    shown = Partition.of(result, k, algorithm)
    return parts.draw_grid(contrasts(shown).grid(), "What sets each cluster apart", shown.titles)


def distribution(
    result: ResultLike, column: Hashable = None, k: int | None = None, algorithm: str | None = None
) -> hv.Overlay:
    """A clustered column or an annotation by cluster; by default the most telling column."""
    shown = Partition.of(result, k, algorithm)
    values = column_of(shown, column)
    return draw_spread(
        spread(values, shown.labels), values.name, shorten(values.name, 48), shown.titles
    )


def draw_spread(
    found: pd.DataFrame | Grid, column: Hashable, title: str, names: Names
) -> hv.Overlay:
    if isinstance(found, Grid):
        return parts.draw_grid(found, title, names)
    lowest, low, first, median, third, high, highest = found.to_numpy()
    y, colours = np.arange(len(found.columns)), parts.colours_of(found.columns)
    called = [cluster_name(cluster, names) for cluster in found.columns]
    boxes = first, y - 0.28, third, y + 0.28, colours, called, median
    tips = parts.hover(Cluster="@called", Median="@median", Quartiles="@x0 to @x1")
    ends = np.r_[lowest, highest], np.r_[y, y], colours * 2
    layers = [
        hv.Segments((low, y, high, y, colours), vdims="colour").opts(color="colour", line_width=2),
        hv.Rectangles(boxes, parts.CORNERS, ["colour", "called", "median"]).opts(
            color="colour", line_color="colour", **tips
        ),
        hv.Segments((median, y - 0.28, median, y + 0.28)).opts(color="white", line_width=2),
        hv.Points(ends, vdims="colour").opts(color="colour", size=4, show_legend=False),
    ]
    margin = 0.04 * (highest.max() - lowest.min())
    limits = lowest.min() - margin, highest.max() + margin
    look = {"xlabel": parts.axis_text(str(column)), "xlim": limits, "show_legend": False}
    return hv.Overlay(layers).opts(**parts.style(title, **look, **parts.lines_down(called, 24)))
