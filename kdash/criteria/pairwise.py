"""Criteria on the dissimilarities between rows. They honour any metric."""

import numpy as np

from kdash.core.options import options_named
from kdash.core.records import Curve, Pick
from kdash.core.registry import criterion
from kdash.core.study import Spec, Sweep
from kdash.criteria.rules import first_where, highest, lowest, no_pick
from kdash.evidence.partitions import Pairs, index_curve, measured, pairs_of
from kdash.evidence.ranks import MAX_RANKED_ROWS, Ranks, rank_curve


@criterion(
    label="Dunn",
    family="Cohesion and separation",
    formula="Shortest distance between clusters over the longest within one",
    reading="The maximum.",
    misleads="Rests on two pairs of rows, so one outlier or bridge decides it.",
    cite="Dunn (1974)",
    doi="10.1080/01969727408546059",
    rule=highest,
    best="high",
    checked="R fpc",
    quadratic=True,
)
def dunn(sweep: Sweep) -> Curve:
    pairs = measured(sweep, pairs_of)
    return index_curve(pairs, lambda p: np.divide(p.shortest_between, p.longest_within))


@criterion(
    label="C-index",
    family="Cohesion and separation",
    formula="(S − S_min) / (S_max − S_min); S sums the m distances within clusters, "
    "S_min and S_max the m shortest and longest of all",
    reading="The minimum.",
    misleads="Tends to fall as k grows.",
    cite="Hubert & Levin (1976)",
    doi="10.1037/0033-2909.83.6.1072",
    rule=lowest,
    best="low",
    versus_r="As clusterCrit. NbClust takes m times the extreme distances within clusters.",
    checked="R clusterCrit",
    quadratic=True,
    sample_rows=MAX_RANKED_ROWS,
)
def c_index(sweep: Sweep) -> Curve:
    def index(r: Ranks) -> float:
        return max(0.0, r.total - r.least) / (r.most - r.least) if r.most > r.least else np.nan

    return rank_curve(sweep, index)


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
    return index_curve(measured(sweep, pairs_of), lambda p: p.mean_within)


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
    return index_curve(measured(sweep, pairs_of), lambda p: p.mean_between)


@criterion(
    label="McClain-Rao",
    family="Cohesion and separation",
    formula="Mean distance within clusters over mean distance between them",
    reading="The minimum.",
    misleads="Keeps falling as true clusters are split, so it mostly answers the largest k.",
    cite="McClain & Rao (1975)",
    doi="10.1177/002224377501200410",
    rule=lowest,
    best="low",
    versus_r="As clusterCrit. NbClust divides each mean by its number of pairs again, and then "
    "mostly answers 2.",
    checked="R clusterCrit, NbClust (converted)",
    quadratic=True,
)
def mcclain(sweep: Sweep) -> Curve:
    return index_curve(measured(sweep, pairs_of), lambda p: p.mean_within / p.mean_between)


def _frey_rule(curve: Curve, spec: Spec) -> Pick:
    fallen = curve.details["fallen"]
    if not fallen.any() and spec.k_min == 1:
        return Pick(1, "The ratio is never below 1, as with one cluster, but also with two.")
    return first_where(curve, fallen & (curve.value >= 1), "the ratio, once below 1, is back above")


@criterion(
    label="Frey-Van Groenewoud",
    family="Hierarchies and splits",
    formula="The change from k to k + 1 in the mean distance between clusters, over that in the "
    "mean distance within them",
    reading="The k just after the first run of ratios below 1, which are merges of true clusters; "
    "1 if there is no such run.",
    misleads="Cannot answer 2: on two clusters, or two camps, it gives 1, a large k or none.",
    cite="Frey & Van Groenewoud (1972); Milligan & Cooper (1985)",
    doi="10.2307/2258571",
    rule=_frey_rule,
    answers_one=True,
    versus_r="The same values. NbClust answers the k before that run, which is 1 on most clear "
    "clusters.",
    checked="R NbClust",
    quadratic=True,
)
def frey(sweep: Sweep) -> Curve:
    pairs = measured(sweep, pairs_of, beyond=1)
    between = index_curve(pairs, lambda p: p.mean_between)
    within = index_curve(pairs, lambda p: p.mean_within)
    ratio = (between.shifted(1) - between.value) / (within.shifted(1) - within.value)
    return Curve(within.k, ratio, details={"fallen": np.logical_or.accumulate(ratio < 1)})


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
    doi="10.1103/PhysRevE.69.026113",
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
    doi="10.1007/978-1-4613-0457-9",
    rule=highest,
    checked="leidenalg (constant Potts model)",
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
