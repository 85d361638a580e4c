"""Partitions against each other: by algorithm, against known classes, and between two results."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import pandas as pd

from kdash.algorithms.choice import resolve_algorithms
from kdash.core.algorithm import Algorithm
from kdash.core.labels import MEASURES, adjusted_rand, cluster_sizes, error_rate, present
from kdash.core.options import OPTIONS
from kdash.core.records import NOISE
from kdash.core.registry import CRITERIA
from kdash.core.text import listed, number
from kdash.diagnostics.criteria import Trace, score_or_abstention, trace
from kdash.diagnostics.profiles import annotations, coded, is_measured
from kdash.diagnostics.tables import Grid, crossed, noted
from kdash.engine.analysis import Analysis, ResultLike, analysis_of
from kdash.engine.partition import Partition, at_least_two
from kdash.errors import DataError, NotApplicable, unknown_name

_USUAL = ("kmeans", "pam", "ward", "average", "som", "mixture")


@dataclass(frozen=True, eq=False)
class Contender:
    """An algorithm's partitions, or the `problem` that left it without any."""

    name: str
    label: str
    host: Analysis  # one that knows the algorithm
    partitions: dict[int, np.ndarray]
    guest: bool = False  # whether it is no part of the analysis itself
    problem: str = ""

    def nearest(self, k: int) -> int:
        """Its k nearest to this one. Ready labels, for instance, have just one."""
        return min(self.partitions, key=lambda own: (own == 1 < k, abs(own - k)))


@dataclass(frozen=True, eq=False)
class Race:
    """One index against k, by the label of what it judges. `best` is None if none can be named."""

    axis: str
    traces: dict[str, Trace]
    best: str | None  # the end of the scale that is better: "high" or "low"
    absent: dict[str, str]  # who has no curve, and why

    @property
    def winners(self) -> tuple[list[str], int, float] | None:
        """Who has the best value among the picks, at which k, and that value."""
        picks = {label: line.picked for label, line in self.traces.items()}
        picks = {label: pick for label, pick in picks.items() if len(pick[0])}
        best = leaders([value[0] for _, value in picks.values()], self.best)
        if not best.any():
            return None
        tied = [label for label, leads in zip(picks, best, strict=True) if leads]
        k, value = picks[tied[0]]
        return [label for label in tied if picks[label][0] == k], int(k[0]), float(value[0])

    @property
    def summary(self) -> str:
        said = [f"{self.best.capitalize()}er is better."] if self.best else []
        if (winners := self.winners) is not None:
            labels, k, value = winners
            everyone = len(labels) == len(self.traces) > 1
            who = "a tie between all" if everyone else ", ".join(labels)
            said.append(f"★ Best pick: {who} at k = {k} ({number(value)}).")
        for reason in dict.fromkeys(self.absent.values()):
            who = ", ".join(label for label, why in self.absent.items() if why == reason)
            said.append(f"{who}: {reason}")
        return " ".join(said)

    def table(self, who: str) -> pd.DataFrame:
        tables = {label: line.table() for label, line in self.traces.items()}
        table = pd.concat(tables, names=[who]).reset_index(who).reset_index(drop=True)
        return noted(table, self.summary)


@dataclass(frozen=True, eq=False)
class Standing:
    """A contender at the k in focus, or at the nearest that it has."""

    contender: Contender
    partition: Partition
    values: list[float]  # of the criteria
    smallest: float  # the share of the rows in its smallest cluster
    noise: float
    match: float  # the adjusted Rand index with the partition in focus


@dataclass(frozen=True, eq=False)
class Overlap:
    grid: Grid
    adjusted_rand: float
    moved: float  # the share of rows off the best matching of clusters

    @property
    def summary(self) -> str:
        return (
            f"Adjusted Rand {self.adjusted_rand:.2f}. Of the rows that both put in a cluster, "
            f"{self.moved:.1%} are off the best matching of clusters."
        )


def comparison(
    result: ResultLike, criterion: str = "silhouette", algorithms: object = None
) -> pd.DataFrame:
    """For each algorithm and k: one index, and whether it picks that k.

    `algorithms` is as in `analyze`; by default there is one of each kind.
    """
    return race(contenders(analysis_of(result), algorithms), criterion).table("algorithm")


def agreement(result: ResultLike, k: int | None = None, algorithms: object = None) -> pd.DataFrame:
    """The adjusted Rand index of every two algorithms."""
    analysis = analysis_of(result)
    grid = agreement_grid(contenders(analysis, algorithms), at_least_two(result, k))
    return noted(grid.table(), analysis.sample_note())


def confusion(
    result: ResultLike, k: int | None = None, algorithm: str | None = None, classes: Hashable = None
) -> pd.DataFrame:
    """Rows by known class and cluster. `classes` may name an annotation instead.

    `attrs` holds the indices of `kdash.compare`.
    """
    _, grid, indices = against_classes(Partition.of(result, k, algorithm), classes)
    return noted(grid.table(), analysis_of(result).sample_note(), **indices)


def side_by_side(first: ResultLike, second: ResultLike) -> pd.DataFrame:
    """Rows by their cluster in two analyses of one table."""
    shared = overlap(Partition.of(first), Partition.of(second))
    return noted(shared.grid.table(), shared.summary, adjusted_rand=shared.adjusted_rand)


def leaders(values: Sequence[float], best: str | None) -> np.ndarray:
    """Which values are the best, up to rounding."""
    signed = np.array(values, dtype=float) * (1 if best == "high" else -1)
    if best is None or np.isnan(signed).all():
        return np.zeros(len(signed), dtype=bool)
    return np.isclose(signed, np.nanmax(signed), rtol=1e-9, atol=0)


def usual_contenders(analysis: Analysis) -> list[str]:
    """The algorithms that the user named, if several; otherwise with one of each kind."""
    named = [algorithm.name for algorithm in analysis.spec.algorithms or ()]
    return named if len(named) > 1 else list(dict.fromkeys([*named, *_USUAL]))


def ranking_criteria(analysis: Analysis) -> list[str]:
    """The criteria whose values can be compared between algorithms."""
    truth = analysis.dataset.truth is not None
    return [n for n, c in CRITERIA.items() if c.best and (truth or c.judges_by != "truth")]


def contenders(analysis: Analysis, algorithms: object = None) -> list[Contender]:
    """`algorithms` is as in `analyze`."""
    if algorithms is None:
        return [contender(analysis, analysis.algorithms[n]) for n in usual_contenders(analysis)]
    return [contender(analysis, each) for each in resolve_algorithms(algorithms)]


def contender(analysis: Analysis, algorithm: Algorithm) -> Contender:
    name, label, host = algorithm.name, algorithm.label, analysis
    known = analysis.algorithms.get(name)
    try:
        if guest := known is None or known.identity != algorithm.identity:
            spec = replace(analysis.spec, algorithms=(algorithm,))
            host = replace(analysis, spec=spec, fits={}, scores=())
        if guest and not algorithm.refits:  # ready labels may lie beyond the range of k
            host = replace(host, k_max=max(host.k_max, host.sweep(name).fit.own_k))
        partitions = {k: labels for k, labels in host.fit(name).labels.items() if k <= host.k_max}
    except (DataError, NotApplicable) as error:
        return Contender(name, label, analysis, {}, problem=str(error).removeprefix(f"{label}: "))
    problem = "" if partitions else "It gave no partition."
    return Contender(name, label, host, partitions, guest, problem)


def race(contenders: Sequence[Contender], criterion: str) -> Race:
    if criterion not in CRITERIA:
        raise unknown_name("criterion", criterion, CRITERIA)
    traces, absent = {}, {}
    for each in contenders:
        if each.problem:
            absent[each.label] = each.problem
        elif (score := score_or_abstention(each.host, criterion, each.name)).curve is None:
            absent[each.label] = score.pick.reason
        else:
            traces[each.label] = trace(score)
    if not traces:
        raise NotApplicable(" ".join(dict.fromkeys(absent.values())))
    return Race(CRITERIA[criterion].label, traces, CRITERIA[criterion].best, absent)


def standing(each: Contender, criteria: Sequence[str], focus: Partition) -> Standing:
    k = each.nearest(focus.k)
    curves = (score_or_abstention(each.host, name, each.name).curve for name in criteria)
    labels = each.partitions[k]
    return Standing(
        each,
        Partition(each.host, labels, each.name),
        [np.nan if curve is None else curve.at(k) for curve in curves],
        float(cluster_sizes(labels).min() / len(labels)),
        float(np.mean(labels == NOISE)),
        adjusted_rand(labels, focus.labels),
    )


def leading(standings: Sequence[Standing], criteria: Sequence[str], k: int) -> np.ndarray:
    """(standings, criteria): who is best at each. Only those at k itself compete."""
    columns = (
        leaders(
            [s.values[i] if s.partition.k == k else np.nan for s in standings], CRITERIA[name].best
        )
        for i, name in enumerate(criteria)
    )
    return np.column_stack(list(columns))


def agreement_grid(contenders: Sequence[Contender], k: int) -> Grid:
    """The adjusted Rand index of every two contenders, each at its nearest k."""
    entered = [each for each in contenders if each.partitions]
    if len(entered) < 2:
        raise NotApplicable("Agreement needs two algorithms with partitions.")
    if k < 2:
        raise NotApplicable("All algorithms agree on a single cluster. Move k to 2 or more.")
    ks = [each.nearest(k) for each in entered]
    values = np.eye(len(entered))
    for i, j in combinations(range(len(entered)), 2):
        pair = entered[i].partitions[ks[i]], entered[j].partitions[ks[j]]
        values[i, j] = values[j, i] = adjusted_rand(*pair)
    names = [
        each.label if own == k else f"{each.label} (k = {own})"
        for each, own in zip(entered, ks, strict=True)
    ]
    return Grid(names, None, values, values.clip(0, 1), "{:.2f}", "Adjusted Rand")


def overlap(first: Partition, second: Partition) -> Overlap:
    """The first's clusters against the second's, over all rows of their table."""
    if not first.analysis.dataset.table.equals(second.analysis.dataset.table):
        raise NotApplicable("The two come from different tables, so their rows cannot be matched.")
    before, after = first.on_table, second.on_table
    names = list(map(first.name, present(before)))
    grid = crossed(np.where(before == NOISE, len(names) - 1, before), names, after)
    return Overlap(grid, adjusted_rand(before, after), error_rate(before, after))


def facts(shown: Partition) -> dict[str, str]:
    """How a partition came about, to set beside another's."""
    analysis, dataset = shown.analysis, shown.analysis.dataset
    scale, transform, metric = (OPTIONS[name].choices for name in ("scale", "transform", "metric"))
    method = "Recommended" if shown.algorithm is None else analysis.label(shown.algorithm)
    return {
        "Data": f"{dataset.name}, {dataset.space.n:,} usable rows",
        "Columns": listed(map(str, dataset.columns)),
        "Scaling": scale[dataset.scale] + (", of logarithms" if dataset.options.log else ""),
        "Transform": transform[dataset.options.transform],
        "Distance": metric[analysis.space.metric],
        "Verdict": f"{analysis.verdict.headline}, {analysis.verdict.confidence} confidence",
        "Shown": f"{method}, k = {shown.k}",
    }


def known_classes(analysis: Analysis) -> dict[str, pd.Series]:
    """The known classes, and the annotations that could stand in for them."""
    known = {name: cells for name, cells in annotations(analysis).items() if not is_measured(cells)}
    if not known:
        raise NotApplicable("There are no known classes. Give a column that role, or pass truth=.")
    return known


def against_classes(
    shown: Partition, classes: Hashable = None
) -> tuple[str, Grid, dict[str, float]]:
    """The name of the classes, the confusion matrix, and the external indices."""
    known = known_classes(shown.analysis)
    name = next(iter(known)) if classes is None else str(classes)
    if name not in known:
        raise unknown_name("annotation", name, known)
    codes, levels = coded(known[name])
    if not np.any((codes >= 0) & (shown.labels != NOISE)):
        raise NotApplicable("No row has both a cluster and a known class.")
    indices = {index: measure(shown.labels, codes) for index, measure in MEASURES.items()}
    return name, crossed(codes, levels, shown.labels), indices
