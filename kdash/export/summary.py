"""A result in words and tables, as HTML for a notebook's display and for the report."""

from collections.abc import Iterable
from importlib.resources import files

from kdash.core.registry import CRITERIA
from kdash.core.text import counted, escape, listed, named, quoted
from kdash.data.preparation.long_tables import LongTable
from kdash.diagnostics.description import Description
from kdash.engine.analysis import Analysis
from kdash.engine.partition import Partition
from kdash.export.cards import cards, table

_MOST_CARDS = 12


def asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


def display_html(analysis: Analysis) -> str:
    described = Description(Partition.of(analysis))
    folded = {"What each criterion says": picks(analysis), "Notes": bullets(analysis.notes)}
    details = [
        f"<details><summary>{title}</summary>{body}</details>"
        for title, body in folded.items()
        if body
    ]
    return (
        f"<style>{asset('summary.css')}</style><div class='kdash tex2jax_ignore mathjax_ignore'>"
        f"{headline(analysis)}{reasons(analysis)}{cards(described, _MOST_CARDS)}"
        f"{''.join(details)}</div>"
    )


def headline(analysis: Analysis) -> str:
    verdict, dataset = analysis.verdict, analysis.dataset
    confidence = escape(verdict.confidence)
    rows = dataset.size if analysis.census is None else counted(dataset.source.sampled_from, "row")
    data = f"{rows}, grouped by {named(dataset.inputs)}."
    if isinstance(dataset.form, LongTable):
        name, time, value = map(quoted, dataset.form.columns)
        data = (
            f"{counted(len(dataset.table), 'curve')} of {value} over {time}, one for each {name}."
        )
    return (
        f"<div class='answer'><b>{escape(verdict.headline)}</b>"
        f"<span class='{confidence}'>{confidence} confidence</span></div>"
        f"<p class='aside'>{escape(data)}</p>"
    )


def reasons(analysis: Analysis) -> str:
    verdict = analysis.verdict
    others = [f"Or k = {other.k}: {other.reason}" for other in verdict.alternatives]
    onward = "<p>For usable segments all the same: <code>kdash.segment(data)</code>.</p>"
    if verdict.segment_kind:  # their reasons differ in two figures only
        ks = listed(str(other.k) for other in verdict.alternatives)
        others = [f"Next best: k = {ks}."] * bool(ks) * (verdict.unasked is None)
    return f"<p>{escape(verdict.reason)}</p>{bullets(others)}" + onward * verdict.found_none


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
