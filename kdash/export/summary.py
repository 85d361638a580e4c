"""A result in words and tables, as HTML for a notebook's display and for the report."""

from collections.abc import Iterable
from importlib.resources import files

import numpy as np

from kdash.core.records import NOISE
from kdash.core.registry import CRITERIA
from kdash.core.text import counted, escape, named, number
from kdash.diagnostics.profiles import telling_means
from kdash.engine.analysis import Analysis
from kdash.engine.partition import Partition
from kdash.plots.theme import cluster_colour

_MAX_COLUMNS = 8
_FEWEST_AVERAGED = 5  # the mean of fewer rows would give those rows away


def stylesheet(name: str) -> str:
    return f"<style>{files(__package__).joinpath(name).read_text(encoding='utf-8')}</style>"


def display_html(analysis: Analysis) -> str:
    folded = {"What each criterion says": picks(analysis), "Notes": bullets(analysis.notes)}
    details = [
        f"<details><summary>{title}</summary>{body}</details>"
        for title, body in folded.items()
        if body
    ]
    return (
        f"{stylesheet('summary.css')}<div class='kdash tex2jax_ignore mathjax_ignore'>"
        f"{answer(analysis)}{clusters(Partition.of(analysis))}{''.join(details)}</div>"
    )


def answer(analysis: Analysis) -> str:
    verdict, dataset = analysis.verdict, analysis.dataset
    confidence = escape(verdict.confidence)
    others = [f"Or k = {other.k}: {other.reason}" for other in verdict.alternatives]
    data = f"{counted(len(dataset.table), 'row')}, clustered on {named(dataset.columns)}."
    return (
        f"<div class='answer'><b>{escape(verdict.headline)}</b>"
        f"<span class='{confidence}'>{confidence} confidence</span>"
        f"</div><p>{escape(verdict.answer.reason)}</p>{bullets(others)}"
        f"<p class='aside'>{escape(data)}</p>"
    )


def clusters(shown: Partition) -> str:
    """Each cluster's size, and its means in the columns where clusters differ most."""
    if shown.k < 2:
        return ""
    labels, means = shown.on_table, telling_means(shown, _MAX_COLUMNS)
    numbers, sizes = np.unique(labels, return_counts=True)
    rows = [
        [
            f"<i style='background:{cluster_colour(cluster)}'></i>{escape(shown.name(cluster))}",
            f"{size:,}",
            f"{size / len(labels):.1%}",
            *(
                number(means.at[cluster, column]) if _is_averaged(cluster, size) else ""
                for column in means
            ),
        ]
        for cluster, size in zip(numbers.tolist(), sizes.tolist(), strict=True)
    ]
    header = ["", "Rows", "Share", *(f"Mean {escape(column)}" for column in means)]
    return table(header, rows[1:] + rows[:1] if numbers[0] == NOISE else rows, "numbers")


def picks(analysis: Analysis) -> str:
    rows = [
        [
            escape(CRITERIA[score.criterion].label),
            escape(analysis.label(score.algorithm)),
            "–" if score.pick.k is None else f"<b>{score.pick.k:d}</b>",
            escape(score.pick.reason),
        ]
        for score in analysis.scores
    ]
    return table(["Criterion", "Algorithm", "k", "Why"], rows)


def bullets(sentences: Iterable[str]) -> str:
    items = "".join(f"<li>{escape(sentence)}</li>" for sentence in sentences)
    return items and f"<ul>{items}</ul>"


def table(header: list[str], rows: Iterable[list[str]], kind: str = "") -> str:
    """The cells are HTML already."""
    head = "".join(f"<th>{cell}</th>" for cell in header)
    body = "".join(f"<tr><td>{'</td><td>'.join(row)}</td></tr>" for row in rows)
    return f"<div class='scroll'><table class='{kind}'><tr>{head}</tr>{body}</table></div>"


def _is_averaged(cluster: int, size: int) -> bool:
    return cluster != NOISE and size >= _FEWEST_AVERAGED
