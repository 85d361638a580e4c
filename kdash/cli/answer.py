"""A Result for people and for programs."""

from pathlib import Path
from typing import Any

import numpy as np
from rich import box
from rich.table import Table
from rich.text import Text

from kdash.cli.terminal import pairs, plain, show
from kdash.core.agreement import MEASURES
from kdash.core.records import NOISE
from kdash.core.registry import CRITERIA
from kdash.data.wording import counted, listed
from kdash.engine.result import Result

_CONFIDENCE_STYLES = {"high": "green", "medium": "yellow", "low": "red"}


def as_document(result: Result, changes: list[str]) -> dict[str, Any]:
    """`changes` are what the labelled file has otherwise than the input."""
    sizes, unassigned = _sizes(result)
    document = {
        "k": int(result.k),
        "at_least": bool(result.verdict.at_least),
        "confidence": result.confidence,
        "reason": result.reason,
        "algorithm": result.algorithm,
        "sizes": sizes,
        "unassigned": unassigned,
        "alternatives": [
            {"k": int(other.k), "algorithm": other.algorithm, "reason": other.reason}
            for other in result.verdict.alternatives
        ],
        "rows": len(result.dataset.table),
        "columns": [str(column) for column in result.columns],
        "notes": [*result.notes, *changes],
        "picks": [
            {
                "algorithm": score.algorithm,
                "criterion": score.criterion,
                "k": None if score.pick.k is None else int(score.pick.k),
                "status": score.pick.status,
                "reason": score.pick.reason,
            }
            for score in result.scores
        ],
    }
    agreement = _agreement(result)
    return document if agreement is None else {**document, "adjusted_rand": agreement}


def show_answer(result: Result, labels: Path | None, changes: list[str]) -> None:
    confidence = f"{result.confidence} confidence", _CONFIDENCE_STYLES[result.confidence]
    show(Text.assemble(plain(result.verdict.headline, "bold"), ", ", confidence))
    show(plain(result.reason))
    sections = {
        "": _facts(result, labels, changes),
        "Also defensible": pairs([(f"k = {a.k}", a.reason) for a in result.verdict.alternatives]),
        "What single methods pick": _picks(result),
        "Notes": pairs([("-", note) for note in result.notes]),
    }
    for title, table in sections.items():
        if table.row_count:
            show(Text(f"\n{title}" if title else "", "bold"), table)


def _sizes(result: Result) -> tuple[list[int], int]:
    labels = result.labels.to_numpy()
    return np.bincount(labels[labels != NOISE]).tolist(), int(np.sum(labels == NOISE))


def _agreement(result: Result) -> float | None:
    truth = result.dataset.truth
    labels = result.labels.to_numpy()[result.dataset.rows]
    if truth is None or np.sum((truth != NOISE) & (labels != NOISE)) < 2:
        return None
    value = float(MEASURES["adjusted_rand"](labels, truth))
    return value if np.isfinite(value) else None


def _facts(result: Result, labels: Path | None, changes: list[str]) -> Table:
    sizes, unassigned = _sizes(result)
    rest = f"; {counted(unassigned, 'row')} in no cluster" if unassigned else ""
    facts = [
        ("Table", f"{result.dataset.name}, {counted(len(result.dataset.table), 'row')}"),
        ("Columns", listed(map(str, result.columns))),
        ("Sizes", ", ".join(map(str, sizes)) + rest),
    ]
    if (agreement := _agreement(result)) is not None:
        facts.append(("Truth", f"adjusted Rand index {agreement:.2f} (1 is a match, 0 is chance)"))
    if labels is not None:
        facts.append(("Labels", ". ".join([f"written to {labels}", *changes])))
    return pairs(facts)


def _picks(result: Result) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, header_style="dim")
    for heading in ("Criterion", "Algorithm", "k", "Why"):
        table.add_column(heading, justify="right" if heading == "k" else "left", overflow="fold")
    for score in result.scores:
        k = score.pick.k
        table.add_row(
            plain(CRITERIA[score.criterion].label),
            plain(score.algorithm),
            plain("-" if k is None else k, "bold green" if k == result.k else ""),
            plain(score.pick.reason, "dim" if k is None else ""),
        )
    return table
