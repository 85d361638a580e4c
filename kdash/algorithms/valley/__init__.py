"""Valley merging: the finest partition in which rows thin out between every two clusters.

docs/verdict.md explains the steps, and `calibration` holds every threshold.
"""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from kdash.algorithms.calibration import CALIBRATION as C
from kdash.algorithms.shared import filed
from kdash.algorithms.valley.cleaning import Cleaned, are_stacks, clean, unshaken
from kdash.algorithms.valley.levels import coarser_levels, finer_levels
from kdash.algorithms.valley.membership import without_outliers
from kdash.algorithms.valley.merging import Separated
from kdash.algorithms.valley.overlap import Refined, split_overlaps
from kdash.algorithms.valley.plain import is_plain
from kdash.algorithms.valley.representations import (
    Representation,
    components,
    representations_of,
    varying_columns,
)
from kdash.algorithms.valley.search import (
    Candidate,
    best_of,
    cut_and_merge,
    finer_rival,
    first_look,
    is_stable,
)
from kdash.core.labels import by_size, count_clusters, one_cluster
from kdash.core.records import INLINE, NOISE, Fit, Tasks
from kdash.core.registry import algorithm
from kdash.core.space import Space, row_codes

Outcome = Literal[
    "separated",
    "overlapping",
    "one population",
    # Tables that need no test:
    "repeated rows",
    "equal rows",
    "too few rows",
]
Rival = Literal["nested", "separated", "overlapping", "faint"]


@dataclass(frozen=True, eq=False)
class Finding:
    """What valley merging settled on, and how sure it can be. Arrays have an entry for each row."""

    outcome: Outcome
    labels: np.ndarray
    representation: Representation  # in which the clusters show
    rivals: tuple[tuple[Rival, np.ndarray], ...] = ()  # other defensible partitions, best first
    valleys: Separated | None = None  # its labels follow the cleaned rows
    stable: bool = False  # whether separated clusters come back in subsamples
    log_odds: float = np.inf  # of the most doubtful split into overlapping groups
    plain: bool = False  # whether the first look found normal clusters that lie far apart
    examined: int = 0  # the rows that were left after cleaning
    copies: int = 0  # the rows that repeat another, and were not counted again
    far: np.ndarray | None = None  # rows too far out to have a place in the representation
    projection: np.ndarray | None = None  # to the representation, if that is another linear one


@dataclass(frozen=True, eq=False, kw_only=True)
class ValleyFit(Fit):
    finding: Finding


@algorithm(
    label="Valley merging",
    family="Density and graphs",
    summary="Cuts the rows into pieces and merges them until a dip in density separates every two "
    "clusters, then splits clusters into Gaussian components where those fit clearly better. It "
    "finds its own k, which may be 1.",
    cite="Magland & Barnett (2015); Dümbgen & Spokoiny (2001)",
    doi="10.1214/aos/996986504",
    misleads="Sees one cluster where groups shade into each other, or touch along a broad front.",
    quadratic=True,
    rerun_rows=0,
    takes_tasks=True,
)
def valley_merge(space: Space, k_max: int, seed: int, *, tasks: Tasks = INLINE) -> ValleyFit:
    """Merging until a dip remains follows ISO-SPLIT; the scan for it, Dümbgen and Spokoiny."""
    if (evident := without_a_test(space)) is not None:
        return _at_every_k(evident, k_max, seed, tasks)

    # 1. Count copies once, undo rounding, and set far rows aside.
    cleaned = clean(space.X, seed, tasks)
    rows = varying_columns(space, cleaned.spread)
    # 2. Represent the rows in several ways, unless the first is enough.
    # 3. Cut each into pieces. 4. Merge pieces that no valley separates. 5. Weigh doubtful valleys.
    principal = tasks.call("Components", components, rows.X)
    primary = Representation(principal[0])
    candidates = first_look(primary, seed, tasks)
    if not (plain := is_plain(rows.X, best_of(candidates), seed, tasks)):
        representations = tasks.call("Representations", representations_of, rows, *principal)
        candidates = cut_and_merge(rows, representations, seed, tasks)
    # 6. Keep the partition with most support, if any has a valley that chance does not explain.
    best = best_of(candidates)
    shown, valleys = (best.representation, best.valleys) if best else (primary, None)
    # 7. Split clusters into Gaussian components that overlap.
    groups = split_overlaps(shown.X, valleys, seed, tasks)
    # 8. Set apart rows that are far from their cluster.
    labels, k = groups.labels, count_clusters(groups.labels)
    if k > 1:
        labels = tasks.call("Outliers", without_outliers, shown.X, labels)

    finding = Finding(
        "overlapping" if groups.splits else "separated" if best else "one population",
        labels,
        shown,
        _rivals(valleys, groups, finer_rival(candidates, k)),
        valleys,
        bool(best and not groups.splits and is_stable(best, seed, tasks)),
        min((split.log_odds for split in groups.splits), default=np.inf),
        plain,
    )
    return _at_every_k(_on_all_rows(finding, cleaned), k_max, seed, tasks)


def without_a_test(space: Space) -> Finding | None:
    X, one = space.X, one_cluster(space.n)
    if space.distinct == 1:
        return Finding("equal rows", one, Representation(X))
    if are_stacks(X):
        return Finding("repeated rows", by_size(row_codes(X)), Representation(components(X)[0]))
    return Finding("too few rows", one, Representation(X)) if space.n < C.fewest_rows else None


def _rivals(
    valleys: Separated | None, groups: Refined, finer: Candidate | None
) -> tuple[tuple[Rival, np.ndarray], ...]:
    found: dict[Rival, np.ndarray | None] = {
        "separated": valleys.labels if valleys and groups.splits else None,
        "overlapping": groups.finer,
        "faint": finer.valleys.labels if finer else None,
    }
    return tuple((kind, labels) for kind, labels in found.items() if labels is not None)


def _on_all_rows(finding: Finding, cleaned: Cleaned) -> Finding:
    """Copies take their original's cluster. Without clusters, no row is outside of one."""
    place, shown = cleaned.place, finding.representation
    # Least squares recovers a linear map.
    other, unspread, linear = shown.kind not in ("prepared", "symmetric"), shown.X, None
    shifts = cleaned.spread - cleaned.X
    if other or (shifts.any() and count_clusters(finding.labels) > 1 and shifts.shape[1] <= C.wide):
        linear = np.linalg.lstsq(cleaned.spread - cleaned.spread.mean(axis=0), shown.X)[0]
        unspread = shown.X - shifts @ linear

    def spread(labels: np.ndarray) -> np.ndarray:
        if count_clusters(labels) == 1:
            return one_cluster(len(place))
        return by_size(np.where(place == NOISE, NOISE, unshaken(labels, unspread, shown.X)[place]))

    return replace(
        finding,
        labels=spread(finding.labels),
        representation=replace(shown, X=shown.X[place]),
        rivals=tuple((kind, spread(labels)) for kind, labels in finding.rivals),
        examined=len(cleaned.spread),
        copies=cleaned.copies,
        far=place == NOISE,
        projection=linear if other else None,
    )


def _at_every_k(finding: Finding, k_max: int, seed: int, tasks: Tasks) -> ValleyFit:
    """The finding and its rivals at their own k, and its clusters joined or halved elsewhere."""
    X, labels, k = finding.representation.X, finding.labels, count_clusters(finding.labels)
    placed = labels if finding.far is None else np.where(finding.far, NOISE, labels)
    levels = dict(tasks.call("Levels", finer_levels, X, placed, k_max, seed))
    if k > 1:
        coarser, natural = tasks.call("Levels", coarser_levels, X, placed)
        nested: list[tuple[Rival, np.ndarray]] = [("nested", coarser[j]) for j in natural]
        levels, finding = levels | coarser, replace(finding, rivals=(*nested, *finding.rivals))
    first = [one_cluster(len(labels)), labels, *(rival for _, rival in finding.rivals)]
    fit = filed([*first, *levels.values()], k_max, "Too few of the usable rows differ.")
    return ValleyFit(fit.labels, holes=fit.holes, own_k=k, finding=finding)
