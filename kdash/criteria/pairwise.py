"""Criteria on the dissimilarities between rows. They honour any metric."""

from dataclasses import replace

import numpy as np
from scipy.spatial.distance import squareform

from kdash.core.options import options_named
from kdash.core.records import NOISE, Curve
from kdash.core.registry import criterion
from kdash.core.space import Space
from kdash.core.study import Sweep
from kdash.criteria.rules import highest, lowest, no_pick
from kdash.evidence.partitions import Pairs, index_curve, measured, pairs_of

# The C-index ranks all pairs at once, so it must hold them.
_MAX_RANKED_ROWS = 5_000


@criterion(
    label="Dunn",
    family="Cohesion and separation",
    formula="Shortest distance between clusters over the longest within one",
    reading="The maximum.",
    misleads="Rests on two pairs of rows, so one outlier or bridge decides it.",
    cite="Dunn (1974)",
    rule=highest,
    best="high",
    checked="R fpc",
    quadratic=True,
)
def dunn(sweep: Sweep) -> Curve:
    pairs = measured(sweep, pairs_of)
    return index_curve(pairs, lambda p: np.divide(p.shortest_between, p.longest_within))


def _c_index(space: Space, labels: np.ndarray) -> float:
    rows = np.random.default_rng(0).permutation(space.n)[:_MAX_RANKED_ROWS]
    distances = squareform(space.distances(rows, rows), checks=False)
    within = distances[squareform(np.equal.outer(labels[rows], labels[rows]), checks=False)]
    distances.sort()
    least, most = distances[: len(within)].sum(), distances[len(distances) - len(within) :].sum()
    return max(0.0, within.sum() - least) / (most - least) if most > least else np.nan


@criterion(
    label="C-index",
    family="Cohesion and separation",
    formula="(S − S_min) / (S_max − S_min); S sums the m distances within clusters, "
    "S_min and S_max the m shortest and longest of all",
    reading="The minimum.",
    misleads="Tends to fall as k grows.",
    cite="Hubert & Levin (1976)",
    rule=lowest,
    best="low",
    versus_r="As clusterCrit. NbClust takes m times the extreme distances within clusters.",
    checked="R clusterCrit",
    quadratic=True,
)
def c_index(sweep: Sweep) -> Curve:
    curve = index_curve(measured(sweep, _c_index), float)
    clustered = max((np.sum(labels != NOISE) for labels in sweep.fit.labels.values()), default=0)
    if clustered > _MAX_RANKED_ROWS:
        return replace(curve, note=f"Computed on a sample of {_MAX_RANKED_ROWS:,} rows.")
    return curve


@criterion(
    label="Homogeneity",
    family="Cohesion and separation",
    formula="Mean distance between rows of the same cluster",
    reading="Low is good. It compares algorithms at one k and picks none.",
    misleads="Falls as k grows, whatever the data.",
    cite="Sharan, Maron-Katz & Shamir (2003)",
    rule=no_pick,
    best="low",
    checked="R clusterCrit (its ratio to separation)",
    quadratic=True,
)
def homogeneity(sweep: Sweep) -> Curve:
    return index_curve(measured(sweep, pairs_of), lambda p: p.sums.trace() / p.counts.trace())


@criterion(
    label="Separation",
    family="Cohesion and separation",
    formula="Mean distance between rows of different clusters",
    reading="High is good. It compares algorithms at one k and picks none.",
    misleads="Drifts with k, and is highest when only outliers are split off.",
    cite="Sharan, Maron-Katz & Shamir (2003)",
    rule=no_pick,
    best="high",
    checked="R fpc",
    quadratic=True,
)
def separation(sweep: Sweep) -> Curve:
    def index(p: Pairs) -> float:
        return np.triu(p.sums, 1).sum() / np.triu(p.counts, 1).sum()

    return index_curve(measured(sweep, pairs_of), index)


@criterion(
    label="Weighted inter-intra",
    family="Cohesion and separation",
    formula="(1 − 2k/n)(1 − inter/intra), with size-weighted mean similarities s = 1 − d / max d",
    reading="The maximum, for k up to n/2.",
    misleads="One far outlier makes all other similarities nearly equal.",
    cite="Strehl (2002)",
    rule=highest,
    best="high",
    quadratic=True,
)
def weighted_inter_intra(sweep: Sweep) -> Curve:
    def index(p: Pairs) -> float:
        n, k, own = p.sizes.sum(), len(p.sizes), p.similarities.diagonal()
        inter = np.sum((p.similarities.sum(axis=1) - own) / (n - p.sizes))
        intra = np.sum(own / np.maximum(p.sizes - 1, 1))
        return (1 - 2 * k / n) * (1 - inter / intra) if 2 * k <= n else np.nan

    return index_curve(measured(sweep, pairs_of), index)


@criterion(
    label="Modularity",
    family="Hierarchies and splits",
    formula="Σ_r [A_rr/G − (Σ_s A_rs/G)²], with A the sums of s = 1 − d / max d and G their total",
    reading="The maximum.",
    misleads="Answers 2 or 3 on noise, and merges small clusters.",
    cite="Newman & Girvan (2004)",
    rule=highest,
    best="high",
    checked="R igraph",
    quadratic=True,
)
def modularity(sweep: Sweep) -> Curve:
    def index(p: Pairs) -> float:
        shares = p.similarities / p.similarities.sum()
        return shares.trace() - np.sum(shares.sum(axis=1) ** 2)

    return index_curve(measured(sweep, pairs_of, k_from=1), index)


@criterion(
    label="Uniform threshold",
    family="Hierarchies and splits",
    formula="Σ (s_ij − t) over pairs within clusters; t is by default the mean similarity",
    reading="The maximum.",
    misleads="Answers about 3 on noise; a higher t gives more clusters.",
    cite="Mirkin (1996)",
    rule=highest,
    best="high",
    quadratic=True,
    options=options_named("similarity_threshold"),
)
def uniform_threshold(sweep: Sweep) -> Curve:
    def index(p: Pairs) -> float:
        threshold = sweep.spec["similarity_threshold"]
        if threshold is None:
            threshold = p.similarities.sum() / p.counts.sum()
        return (p.similarities.trace() - threshold * p.counts.trace()) / 2

    return index_curve(measured(sweep, pairs_of, k_from=1), index)
