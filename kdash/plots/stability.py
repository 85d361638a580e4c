"""Whether the clusters survive resampling."""

import holoviews as hv
import numpy as np
import pandas as pd

from kdash import diagnostics
from kdash.core.text import cluster_name
from kdash.diagnostics.criteria import Trace
from kdash.diagnostics.projections import Histogram, picture
from kdash.engine.analysis import ResultLike
from kdash.engine.partition import Partition
from kdash.plots import theme
from kdash.plots.clusters import draw_picture
from kdash.plots.criteria import draw_curve
from kdash.plots.parts import CORNERS, GUIDE, Names, colours_of, hover, lines_down, over_k, style


def jaccard(result: ResultLike, k: int | None = None, algorithm: str | None = None) -> hv.Overlay:
    """How well each cluster is found again in bootstrap samples."""
    return draw_jaccard(
        diagnostics.jaccard(result, k, algorithm), Partition.several(result, k, algorithm).titles
    )


def consensus_against_null(result: ResultLike, algorithm: str | None = None) -> hv.Overlay:
    """PAC at each k, against its range on data without clusters."""
    return draw_null(diagnostics.consensus_against_null(result, algorithm))


def prediction_strength(result: ResultLike, algorithm: str | None = None) -> hv.Overlay:
    """How well one half of the rows predicts the clusters of the other, with the cutoff."""
    return draw_strength(diagnostics.prediction_strength(result, algorithm))


def restless_rows(
    result: ResultLike, k: int | None = None, algorithm: str | None = None
) -> hv.Overlay:
    """The scatter, with a ring on each row that keeps changing sides."""
    rows = diagnostics.restless_rows(result, k, algorithm)["position"].to_numpy()
    shown = Partition.several(result, k, algorithm)
    found = picture(shown.analysis, shown.labels)
    xy = np.c_[found.values, 0 * found.values] if isinstance(found, Histogram) else found.xy
    rings = hv.Points(xy[rows]).opts(size=13, fill_alpha=0, color=theme.PICK, line_width=1.5)
    return draw_picture(found, shown.labels, "Rows that change sides", rings, names=shown.names)


def draw_jaccard(table: pd.DataFrame, names: Names) -> hv.Overlay:
    y, value = table.index.to_numpy(), table["jaccard"]
    called = [cluster_name(cluster, names) for cluster in y.tolist()]
    bars = 0 * value, y - 0.25, value, y + 0.25, colours_of(y), called, table["dissolved"]
    tips = hover(Cluster="@called", Jaccard="@x1{0.00}", Dissolved="@dissolved{0%} of samples")
    layers = [
        hv.Rectangles(bars, CORNERS, ["colour", "called", "dissolved"]).opts(
            color="colour", line_width=0, **tips
        ),
        hv.VLines(list(table.attrs["marks"])).opts(**GUIDE, line_dash="dashed"),
    ]
    look = lines_down(called, 16, least=260)
    look |= {"xlim": (0, 1.02), "xlabel": "Mean Jaccard index in bootstrap samples"}
    return hv.Overlay(layers).opts(**style("Stability of each cluster", **look))


def draw_null(table: pd.DataFrame) -> hv.Overlay:
    k, axes = table["k"].to_numpy(), ("k", hv.Dimension("pac", label="Ambiguous pairs (PAC)"))
    corners = k - 0.25, table["null_low"], k + 0.25, table["null_high"]
    ranges = hv.Rectangles(corners, label="Without clusters")
    points = k, table["pac"], table["p_value"]
    dots = hv.Scatter(points, axes[0], [axes[1], "p"], label="Your data")
    layers = [
        ranges.opts(color=theme.MUTED, alpha=0.4, line_width=0, show_legend=True),
        hv.Curve(points[:2], *axes).opts(color=theme.HEAT),
        dots.opts(color=theme.HEAT, size=6, **hover(k="@k", PAC="@pac{0.000}", p="@p{0.000}")),
    ]
    look = {"ylabel": axes[1].label, "legend_position": "top", "legend_cols": 2, "height": 260}
    return hv.Overlay(layers).opts(**over_k("Consensus against its null", k, **look))


def draw_strength(table: pd.DataFrame) -> hv.Overlay:
    k, value, se = (table[name].to_numpy() for name in ("k", "value", "se"))
    line = Trace(k, value, se, max(k[table["picked"]], default=None), "Prediction strength")
    cutoff = hv.HLine(table.attrs["cutoff"]).opts(**GUIDE, line_dash="dashed")
    chart = draw_curve(line, "prediction_strength") * cutoff
    return chart.opts(**over_k(line.axis, k, ylim=(0, 1.08), height=260))
