"""A Result, and the registry, for people and for programs."""

from pathlib import Path

import numpy as np
from rich.table import Table
from rich.text import Text

import kdash.criteria  # noqa: F401  (fills the registry)
from kdash.cli.terminal import columns, pairs, plain, progress_bar, records, show
from kdash.core.algorithm import ALGORITHMS, Algorithm
from kdash.core.labels import adjusted_rand
from kdash.core.records import NOISE
from kdash.core.registry import CRITERIA, Criterion, by_family
from kdash.core.text import counted, listed, percent, sentences, shorten
from kdash.diagnostics.description import Description
from kdash.diagnostics.tables import pick_table
from kdash.engine.analysis import analysis_of
from kdash.engine.partition import Partition
from kdash.errors import unknown_name
from kdash.result import Result
from kdash.verdict.wording import same_groups

_CONFIDENCE_STYLES = {"high": "green", "medium": "yellow", "low": "red"}
_MOST_PORTRAITS = 12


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
        "kind": result.kind,
        "sizes": sizes,
        "unassigned": unassigned,
        "extreme": int(np.sum((analysis.census or Partition.of(result)).extreme)),
        "clusters": records(result.describe()),
        "alternatives": [
            {"k": int(other.k), "algorithm": other.algorithm, "reason": other.reason}
            for other in analysis.verdict.alternatives
        ],
        "rows": sum(sizes) + unassigned,
        "columns": [str(column) for column in result.columns],
        "notes": [*result.notes, *changes],
        "picks": pick_table(analysis.scores).to_dict("records"),
    }
    if analysis.census is not None:
        document["sample"] = len(result.dataset.table)
    agreement = _agreement(result)
    return document if agreement is None else {**document, "adjusted_rand": agreement}


def await_criteria(result: Result) -> None:
    if result._answer.unjudged:
        with progress_bar("Asking the single methods"):
            analysis_of(result)


def show_answer(result: Result, written: dict[str, Path], changes: list[str]) -> None:
    """The answer is on screen before the criteria that only stand beside it have run."""
    verdict = result._answer.verdict
    confidence = f"{result.confidence} confidence", _CONFIDENCE_STYLES[result.confidence]
    show(Text.assemble(plain(verdict.headline, "bold"), ", ", confidence))
    show(plain(verdict.answer.reason))
    if verdict.found_none:
        show("For usable segments all the same, run `kdash segment` on the same file.")
    else:
        _show_portraits(Description(result._partition))
    _show_section("", _facts(result, written, changes))
    others = pairs([(f"k = {a.k}", a.reason) for a in verdict.alternatives])
    _show_section("Also defensible; --k gives any of them", others)
    if not result.kind:  # segments are chosen by their stability, which no pick bears on
        await_criteria(result)
        _show_section("What single methods pick", _picks(result))
        if dissent := analysis_of(result).verdict.dissent:
            show(plain(dissent))
    notes = result._answer.notes if result.kind else result.notes
    _show_section("Notes", pairs([("-", note) for note in notes]))


def _show_section(title: str, table: Table) -> None:
    if table.row_count:
        show(Text(f"\n{title}" if title else "", "bold"), table)


def _show_portraits(described: Description) -> None:
    for cluster in (c for c in described.clusters if c < _MOST_PORTRAITS):
        each = described.portrait(cluster)
        size = f"  {counted(each.rows, 'row')}, {percent(each.share)}"
        facts = {
            "Who": each.sentence,
            "Rule": f"{each.rule}." if each.rule else "",
            "Besides": each.annotations,
            "Typical": "; ".join(map(repr, each.texts))
            or f"rows {listed(map(shorten, each.typical))}",
            "Trust": each.trust,
        }
        lines = pairs([(f"  {key:7}", text) for key, text in facts.items() if text])
        show("", Text.assemble(plain(each.name, "bold"), size), lines)
    if (more := described.shown.k - _MOST_PORTRAITS) > 0:
        show("", f"--json describes {counted(more, 'more cluster')}.")


def _sizes(result: Result) -> tuple[list[int], int]:
    *sizes, unassigned = result._partition.counts.tolist()
    return sizes, unassigned


def _agreement(result: Result) -> float | None:
    truth = result.dataset.truth
    labels = result._partition.on_table[result.dataset.rows]
    if truth is None or np.sum((truth != NOISE) & (labels != NOISE)) < 2:
        return None
    value = float(adjusted_rand(labels, truth))
    return value if np.isfinite(value) else None


def _facts(result: Result, written: dict[str, Path], changes: list[str]) -> Table:
    sizes, unassigned = _sizes(result)
    rest = f"; {counted(unassigned, 'row')} in no cluster" if unassigned else ""
    facts = [
        ("Table", f"{result.dataset.name}, {counted(sum(sizes) + unassigned, 'row')}"),
        ("Columns", listed(map(str, result.dataset.inputs))),
        ("Sizes", ", ".join(map(str, sizes)) + rest),
    ]
    if (agreement := _agreement(result)) is not None:
        index = f"{agreement:.2f}{' in the sample' * bool(result.dataset.source.sampled_from)}"
        facts.append(("Truth", f"adjusted Rand index {index} (1 is a match, 0 is chance)"))
    for what, path in written.items():
        facts.append((what, sentences(f"written to {path}.", *changes * (what == "Labels"))))
    return pairs(facts)


def _picks(result: Result) -> Table:
    table = columns("Criterion", "Algorithm", ">k", "Why")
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
    groups = {
        f"Algorithms: {family}": [(a.name, a.label) for a in algorithms]
        for family, algorithms in by_family(ALGORITHMS.values()).items()
    }
    for family, criteria in by_family(CRITERIA.values()).items():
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
    """An algorithm and a criterion may share a name."""
    methods = [method for method in (ALGORITHMS.get(name), CRITERIA.get(name)) if method]
    if not methods:
        raise unknown_name("method", name, [*ALGORITHMS, *CRITERIA])
    for i, method in enumerate(methods):
        show(*[""] * bool(i), plain(f"{method.label} ({type(method).__name__.lower()})", "bold"))
        show(pairs([fact for fact in _about(method) if fact[1]]))


def _about(method: Algorithm | Criterion) -> list[tuple[str, str]]:
    if isinstance(method, Algorithm):
        facts = [("What", method.summary)]
    else:
        facts = [("Formula", method.formula), ("Rule", method.reading), ("In R", method.versus_r)]
    flags = [f"--{o.name.replace('_', '-')}" for o in method.options if o.choices or o.bounds]
    return [
        *facts,
        ("Beware", method.misleads),
        ("Settings", ", ".join(flags)),
        ("Source", method.cite),
        ("DOI", method.doi),
        ("Checked", f"against {method.checked}" if method.checked else ""),
    ]
