"""One HTML file that opens offline."""

import html
import json
from collections.abc import Callable
from functools import partial

import holoviews as hv
import numpy as np
from bokeh.embed import json_item
from bokeh.resources import Resources

from kdash import plots
from kdash.core.registry import CRITERIA
from kdash.core.text import escape, without_cells
from kdash.data.export import labelled_table
from kdash.engine.partition import Partition
from kdash.errors import DataError, NotApplicable
from kdash.export import summary
from kdash.export.code import python_code
from kdash.export.paragraph import methods_paragraph
from kdash.plots.parts import Chart, bokeh_figure

MAX_CELLS = 200_000  # of the table of rows: browsers crawl beyond this
_GRID = 60


def report_html(shown: Partition, rows: bool = False) -> str:
    """The page. Unless `rows`, it holds no row's name or values."""
    analysis = shown.analysis
    figures, items = _figures(shown, rows)
    notes = analysis.notes if rows else without_cells(analysis.notes)
    sections = {
        "": summary.answer(analysis) + _departure(shown) + summary.clusters(shown),
        "The evidence": f"<div class='figures'>{figures}</div>",
        "What each criterion says": summary.picks(analysis),
        "What was done to the data": summary.bullets(notes),
        "Methods": f"<p>{escape(methods_paragraph(shown))}</p>",
        # `escape` would put invisible joiners into the code's strings.
        "To get these labels again": f"<pre>{html.escape(python_code(shown, rows))}</pre>",
        "Rows": _rows(shown) if rows else "",
    }
    body = "".join(
        f"<section>{title and f'<h2>{title}</h2>'}{content}</section>"
        for title, content in sections.items()
        if content
    )
    title = f"Clusters in {escape(analysis.dataset.name)}"
    # Escaped, so that no text in a figure can end the script.
    drawn = json.dumps(items).replace("<", r"\u003c")
    bokeh = "\n".join(Resources(mode="inline", components=["bokeh"], log_level="warn").js_raw)
    return (
        "<!DOCTYPE html><html lang='en'><head><meta charset='utf-8'>"
        "<meta name='viewport' content='width=device-width, initial-scale=1'>"
        f"<link rel='icon' href='data:,'><title>{title}</title>"
        f"{summary.stylesheet('summary.css')}{summary.stylesheet('report.css')}</head>"
        f"<body><main class='kdash'><h1>{title}</h1>{body}</main>"
        f"<script>{bokeh}</script>"
        f"<script>{drawn}.forEach(item => Bokeh.embed.embed_item(item))</script></body></html>"
    )


def _departure(shown: Partition) -> str:
    if shown.is_verdict:
        return ""
    by = f" by {shown.analysis.label(shown.algorithm)}" if shown.algorithm else ""
    sentence = f"This report shows k = {shown.k}{by}, which was chosen in place of the verdict."
    return f"<p class='chosen'>{escape(sentence)}</p>"


def _figures(shown: Partition, rows: bool) -> tuple[str, list[dict[str, object]]]:
    """The figures' places in the page, and what Bokeh is to draw in each."""
    places, items = [], []
    for name, draw, caption in _pictures(shown, rows):
        try:
            item = json_item(bokeh_figure(draw()), name)
            item["doc"].pop("defs", None)  # Panel's models, which the page does not load
            items.append(item)
        except (NotApplicable, DataError) as reason:
            caption = f"There is no {name} plot. {reason}"
        places.append(
            f"<figure><div id='{name}'></div><figcaption>{escape(caption)}</figcaption></figure>"
        )
    return "".join(places), items


def _pictures(shown: Partition, rows: bool) -> list[tuple[str, Callable[[], Chart], str]]:
    analysis, k, algorithm = shown.analysis, shown.k, shown.algorithm
    several = min(max(k, 2), analysis.k_max)

    def scatter() -> Chart:
        exact = plots.scatter(analysis, k, algorithm)
        return exact if rows else _on_grid(exact)

    coarse = "" if rows else " Positions are rounded, to hide the rows."
    return [
        (
            "separation",
            partial(plots.separation, analysis),
            "What the verdict rests on: the rows between its neighbouring clusters, and whether "
            "methods agree on them more than on a table without clusters.",
        ),
        ("scatter", scatter, f"Each colour is a cluster.{coarse}"),
        (
            "silhouette",
            partial(plots.silhouette, analysis, several, algorithm if several == k else None),
            "Near 1, a row sits well inside its cluster; below 0, another cluster is nearer.",
        ),
        ("elbow", partial(plots.elbow, analysis, algorithm), CRITERIA["elbow"].misleads),
        (
            "dendrogram",
            partial(plots.dendrogram, analysis, k, algorithm),
            "Long branches across the cut mean clusters that are far apart.",
        ),
        (
            "gap",
            partial(plots.gap, analysis, algorithm),
            "How much tighter the clusters are than those found in noise. The rule takes the "
            "first k whose bar on the right is not below zero.",
        ),
        (
            "consensus",
            partial(plots.consensus, analysis, several, algorithm),
            "How often two rows share a cluster when subsamples are clustered. Crisp blocks and "
            "a flat CDF mean a stable partition.",
        ),
    ]


def _on_grid(scatter: hv.Overlay) -> hv.Overlay:
    """The scatter with each point moved to the middle of its cell, and each cell drawn once."""
    low, high = np.transpose([scatter.range(0), scatter.range(1)])
    step = np.where(high > low, high - low, 1) / _GRID

    def snapped(points: hv.Points) -> hv.Points:
        cells = np.unique(np.floor(points.array([0, 1]) / step), axis=0)
        return points.clone((cells + 0.5) * step)

    return scatter.map(snapped, hv.Points)


def _rows(shown: Partition) -> str:
    table = labelled_table(shown.analysis.dataset, shown.label_series(), shown.confidence_series())
    head = table.head(max(1, MAX_CELLS // table.shape[1])).astype(object)
    cells = head.where(head.notna(), "").map(escape).to_numpy().tolist()
    more = f"<p>The first {len(head):,} of {len(table):,} rows.</p>"
    return more * (len(head) < len(table)) + summary.table(list(map(escape, table)), cells)
