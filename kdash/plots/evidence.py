"""The evidence behind the answer: valleys between its clusters, and agreement against a null."""

import holoviews as hv
import numpy as np

from kdash.core.text import shorten
from kdash.diagnostics.criteria import trace
from kdash.diagnostics.evidence import MAX_PAIRS, Agreement, Evidence, agreement_of, evidence_of
from kdash.engine.analysis import Analysis, ResultLike, analysis_of
from kdash.engine.partition import Partition
from kdash.plots import theme
from kdash.plots.criteria import draw_curve
from kdash.plots.parts import CORNERS, GUIDE, Chart, Names, beside, hover, lines_down, style, ticks
from kdash.verdict.records import LATENT

_TALLEST = 0.66  # of the room between two pairs; the rest is for the words


def separation(result: ResultLike) -> Chart:
    """What the answer rests on.

    Left, for each neighbouring pair of clusters, the rows along the direction that separates them,
    with the valley. Right, how well other methods agree with the answer, against tables without
    clusters; for latent classes, the BIC. If the answer is no clusters, it shows the nearest split.
    """
    analysis = analysis_of(result)
    found = evidence_of(analysis)
    pairs = draw_pairs(found, Partition(analysis, found.answer.labels).names)
    test = draw_test(analysis, agreement_of(analysis))
    return pairs if test is None else beside(pairs, test)


def draw_pairs(found: Evidence, given: Names) -> hv.Overlay:
    edges, shown, bars, words = found.edges, found.pairs[:MAX_PAIRS], [], []
    for line, pair in enumerate(shown):
        counts, base = found.counts(pair), len(shown) - 1 - line
        tops = (
            base
            + _TALLEST * np.r_[0 * counts[:1], counts.cumsum(axis=0)] / counts.sum(axis=0).max()
        )
        for side, i in zip(*np.nonzero(counts), strict=True):
            cluster = pair.clusters[side]
            corners = edges[i], tops[side, i], edges[i + 1], tops[side + 1, i]
            bars.append((*corners, theme.cluster_colour(cluster), cluster, counts[side, i]))
        words.append((0, base + _TALLEST + 0.08, found.reading(pair)))
    layers = [
        hv.Rectangles(bars, CORNERS, ["colour", "cluster", "rows"]).opts(
            color="colour", line_width=0, **hover(Cluster="@cluster", Rows="@rows")
        ),
        hv.HLines(np.arange(len(shown))).opts(color=theme.MUTED, line_width=1, alpha=0.5),
        hv.VLine(0).opts(**GUIDE, line_dash="dashed"),
        hv.Labels(words).opts(
            text_color=theme.LINE,
            text_font_size="11px",
            text_align="left",
            xoffset=(edges[-1] - edges[0]) / 70,
        ),
    ]
    names = [" and ".join(shorten(given.get(c, c), 14) for c in p.clusters) for p in shown[::-1]]
    title = "The split that came nearest" if found.turned_down else "Between neighbouring clusters"
    look = {
        "yticks": [(line + _TALLEST / 2, name) for line, name in ticks(names, 33)],
        "ylim": (-0.05, len(shown)),
        "xlim": (edges[0], edges[-1]),
        "ylabel": "Clusters",
        "xlabel": "Log-odds of one class against the other"
        if found.by_odds
        else "Along the separating direction, in standard deviations",
    }
    return hv.Overlay(layers).opts(**style(title, **look))


def draw_test(analysis: Analysis, agreed: Agreement | None) -> hv.Overlay | None:
    if analysis.verdict.strategy == "latent_class":
        score = analysis.score("bic", LATENT)
        return score.curve and draw_curve(trace(score), "bic", "BIC of latent classes")
    if agreed is None:
        return None
    values = np.array([agreed.observed, *agreed.null]).clip(0)
    y, colours = np.arange(len(values)), [theme.FOCUS] + [theme.MUTED] * len(agreed.null)
    bars = hv.Rectangles((0 * y, y - 0.28, values, y + 0.28, colours), CORNERS, "colour")
    written = hv.Labels((values + 0.015, y, [f"{value:.2f}" for value in values]), vdims="text")
    layers = [
        bars.opts(color="colour", line_width=0),
        written.opts(text_color=theme.LINE, text_font_size="11px", text_align="left"),
    ]
    look = lines_down(["Your table", *(f"No clusters, draw {i}" for i in y[1:])], 0, least=320)
    look |= {
        "xlim": (0, 1.12),
        "xticks": [0, 0.25, 0.5, 0.75, 1],
        "xlabel": "Mean adjusted Rand with other methods",
    }
    return hv.Overlay(layers).opts(**style("Agreement against its null", **look))
