"""A Result, and the registry, for people and for programs."""

from pathlib import Path

import numpy as np
from rich import box
from rich.table import Table
from rich.text import Text

import kdash.criteria  # noqa: F401  (fills the registry)
from kdash.cli.terminal import pairs, plain, show
from kdash.core.algorithm import ALGORITHMS, Algorithm
from kdash.core.labels import adjusted_rand, cluster_sizes
from kdash.core.records import NOISE
from kdash.core.registry import CRITERIA, by_family
from kdash.core.text import counted, listed
from kdash.diagnostics.tables import pick_table
from kdash.engine.analysis import analysis_of
from kdash.errors import unknown_name
from kdash.result import Result
from kdash.verdict.wording import same_groups

_CONFIDENCE_STYLES = {"high": "green", "medium": "yellow", "low": "red"}


def as_document(result: Result, changes: list[str]) -> dict[str, object]:
    """`changes` are what the labelled file has otherwise than the input."""
    analysis, (sizes, unassigned) = analysis_of(result), _sizes(result)
    document: dict[str, object] = {
        "k": int(result.k),
        "structure": result.structure,
        "at_least": bool(analysis.verdict.at_least),
        "confidence": result.confidence,
        "reason": result.reason,
        "algorithm": result.algorithm,
        "sizes": sizes,
        "unassigned": unassigned,
        "alternatives": [
            {"k": int(other.k), "algorithm": other.algorithm, "reason": other.reason}
            for other in analysis.verdict.alternatives
        ],
        "rows": len(result.dataset.table),
        "columns": [str(column) for column in result.columns],
        "notes": [*result.notes, *changes],
        "picks": pick_table(analysis.scores).to_dict("records"),
    }
    agreement = _agreement(result)
    return document if agreement is None else {**document, "adjusted_rand": agreement}


def show_answer(result: Result, labels: Path | None, changes: list[str]) -> None:
    confidence = f"{result.confidence} confidence", _CONFIDENCE_STYLES[result.confidence]
    show(Text.assemble(plain(analysis_of(result).verdict.headline, "bold"), ", ", confidence))
    show(plain(result.reason))
    sections = {
        "": _facts(result, labels, changes),
        "Also defensible": pairs(
            [(f"k = {a.k}", a.reason) for a in analysis_of(result).verdict.alternatives]
        ),
        "What single methods pick": _picks(result),
        "Notes": pairs([("-", note) for note in result.notes]),
    }
    for title, table in sections.items():
        if table.row_count:
            show(Text(f"\n{title}" if title else "", "bold"), table)


def _sizes(result: Result) -> tuple[list[int], int]:
    labels = result.labels.to_numpy()
    return cluster_sizes(labels).tolist(), int(np.sum(labels == NOISE))


def _agreement(result: Result) -> float | None:
    truth = result.dataset.truth
    labels = result.labels.to_numpy()[result.dataset.rows]
    if truth is None or np.sum((truth != NOISE) & (labels != NOISE)) < 2:
        return None
    value = float(adjusted_rand(labels, truth))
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
    analysis = analysis_of(result)
    labels = analysis.verdict.answer.labels
    for score in analysis.scores:
        k = score.pick.k
        table.add_row(
            plain(CRITERIA[score.criterion].label),
            plain(score.algorithm),
            plain(
                "-" if k is None else k,
                "bold green" if same_groups(score, labels, analysis.fits) else "",
            ),
            plain(score.pick.reason, "dim" if k is None else ""),
        )
    return table


def list_methods() -> None:
    groups = {"Algorithms": [(a.name, a.label) for a in ALGORITHMS.values()]}
    for family, criteria in by_family().items():
        groups[f"Criteria: {family}"] = [
            (c.name, c.label + (" *" if c.answers_one else "")) for c in criteria
        ]
    width = max(map(len, [*ALGORITHMS, *CRITERIA]))
    for title, rows in groups.items():
        show(plain(title, "bold"))
        show(pairs([(f"  {name:{width}}", label) for name, label in rows], "cyan"), "")
    show("* Can answer that there are no clusters.")
    show("Pass names to --algorithms and --criteria. `kdash methods NAME` explains one.")


def explain(name: str) -> None:
    method = ALGORITHMS.get(name) or CRITERIA.get(name)
    if method is None:
        raise unknown_name("method", name, [*ALGORITHMS, *CRITERIA])
    if isinstance(method, Algorithm):
        facts = [("What", method.summary)]
    else:
        facts = [("Formula", method.formula), ("Rule", method.reading), ("In R", method.versus_r)]
    flags = [f"--{o.name.replace('_', '-')}" for o in method.options if o.choices or o.bounds]
    facts += [
        ("Beware", method.misleads),
        ("Settings", ", ".join(flags)),
        ("Source", method.cite),
        ("Checked", f"against {method.checked}" if method.checked else ""),
    ]
    show(plain(method.label, "bold"))
    show(pairs([fact for fact in facts if fact[1]]))
