"""One HTML file that opens offline."""

import html
import json
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import holoviews as hv
import numpy as np
from bokeh.embed import json_item
from bokeh.resources import Resources

from kdash import plots
from kdash.core.registry import CRITERIA
from kdash.core.study import Tasks
from kdash.data.export import labelled_table
from kdash.data.targets import replacing
from kdash.data.wording import without_cells
from kdash.engine.on_demand import algorithm_label
from kdash.engine.result import Result
from kdash.engine.runner import Runner
from kdash.errors import DataError, NotApplicable
from kdash.export import summary
from kdash.export.choice import Choice
from kdash.export.code import python_code
from kdash.export.paragraph import methods_paragraph
from kdash.plots.rendering import bokeh_figure
from kdash.plots.text import escape

MAX_CELLS = 200_000  # of the table of rows: browsers crawl beyond this
_GRID = 60


def write_report(result: Result, path: str | Path, rows: bool = False) -> None:
    with replacing(path, result.dataset.path) as stream:
        stream.write(report_html(Choice.of(result), rows).encode(errors="replace"))


def report_html(choice: Choice, rows: bool = False, tasks: Tasks | None = None) -> str:
    """The page. Unless `rows`, it holds no row's name or values."""
    result, tasks = choice.result, tasks or Runner()
    figures, items = _figures(choice, rows, tasks)
    notes = result.notes if rows else without_cells(result.notes)
    sections = {
        "": summary.answer(result) + _departure(choice) + summary.clusters(choice),
        "The evidence": f"<div class='figures'>{figures}</div>",
        "What each criterion says": summary.picks(result),
        "What was done to the data": summary.bullets(notes),
        "Methods": f"<p>{escape(methods_paragraph(choice))}</p>",
        # `escape` would put invisible joiners into the code's strings.
        "To get these labels again": f"<pre>{html.escape(python_code(choice, rows))}</pre>",
        "Rows": _rows(choice, tasks) if rows else "",
    }
    body = "".join(
        f"<section>{title and f'<h2>{title}</h2>'}{content}</section>"
        for title, content in sections.items()
        if content
    )
    title = f"Clusters in {escape(result.dataset.name)}"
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


def _departure(choice: Choice) -> str:
    if choice.is_verdict:
        return ""
    by = f" by {algorithm_label(choice.result, choice.algorithm)}" if choice.algorithm else ""
    sentence = f"This report shows k = {choice.k}{by}, which was chosen in place of the verdict."
    return f"<p class='chosen'>{escape(sentence)}</p>"


def _figures(choice: Choice, rows: bool, tasks: Tasks | None) -> tuple[str, list[dict[str, Any]]]:
    """The figures' places in the page, and what Bokeh is to draw in each."""
    places, items = [], []
    for name, draw, caption in _pictures(choice, rows):
        try:
            item = json_item(bokeh_figure(draw(tasks=tasks)), name)
            item["doc"].pop("defs", None)  # Panel's models, which the page does not load
            items.append(item)
        except (NotApplicable, DataError) as reason:
            caption = f"There is no {name} plot. {reason}"
        places.append(
            f"<figure><div id='{name}'></div><figcaption>{escape(caption)}</figcaption></figure>"
        )
    return "".join(places), items


def _pictures(choice: Choice, rows: bool) -> list[tuple[str, Callable[..., Any], str]]:
    verdict, k, algorithm = choice.result.verdict, choice.k, choice.algorithm
    chosen = replace(verdict, ladder={**verdict.ladder, k: choice.labels})
    result = replace(choice.result, verdict=chosen)
    several = min(max(k, 2), result.k_max)

    def scatter(tasks: Tasks | None) -> Any:
        exact = plots.scatter(result, k, tasks=tasks)
        return exact if rows else _on_grid(exact)

    coarse = "" if rows else " Positions are rounded, to hide the rows."
    return [
        ("scatter", scatter, f"Each colour is a cluster.{coarse}"),
        (
            "silhouette",
            partial(plots.silhouette, result, several),
            "Near 1, a row sits well inside its cluster; below 0, another cluster is nearer.",
        ),
        ("elbow", partial(plots.elbow, result, algorithm), CRITERIA["elbow"].misleads),
        (
            "dendrogram",
            partial(plots.dendrogram, result, k, algorithm),
            "Long branches across the cut mean clusters that are far apart.",
        ),
        (
            "gap",
            partial(plots.gap, result, algorithm),
            "How much tighter the clusters are than those found in noise. The rule takes the "
            "first k whose bar on the right is not below zero.",
        ),
        (
            "consensus",
            partial(plots.consensus, result, several, algorithm),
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


def _rows(choice: Choice, tasks: Tasks) -> str:
    table = labelled_table(choice.result.dataset, *choice.columns(tasks))
    shown = table.head(max(1, MAX_CELLS // table.shape[1])).astype(object)
    cells = shown.where(shown.notna(), "").map(escape).to_numpy().tolist()
    more = f"<p>The first {len(shown):,} of {len(table):,} rows.</p>"
    return more * (len(shown) < len(table)) + summary.table(list(map(escape, table)), cells)
