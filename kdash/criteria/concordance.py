"""How well the distances between rows agree with the partition, by value or by rank."""

import numpy as np

from kdash.core.records import Curve
from kdash.core.registry import criterion
from kdash.core.study import Sweep
from kdash.criteria.differences import sharpest_bend, with_bends
from kdash.criteria.rules import highest, lowest
from kdash.evidence.partitions import Pairs, index_curve, measured, pairs_of, spreads_of
from kdash.evidence.ranks import MAX_RANKED_ROWS, Ranks, rank_curve
from kdash.evidence.scatter import NEGLIGIBLE


def _correlation(pairs: Pairs, model: np.ndarray) -> float:
    """Pearson's, between the distance of two rows and `model` at their two clusters."""
    count = pairs.counts.sum()
    centred = model - np.average(model, weights=pairs.counts)
    spread = pairs.sum_of_squares - pairs.sums.sum() ** 2 / count
    if spread <= NEGLIGIBLE * pairs.sum_of_squares:  # all distances are equal
        return np.nan
    return np.sum(pairs.sums * centred) / np.sqrt(spread * np.sum(pairs.counts * centred**2))


@criterion(
    label="Point-biserial",
    family="Concordance",
    formula="The correlation, over pairs of rows, of their distance with being in different "
    "clusters",
    reading="The maximum.",
    misleads="Favours partitions with as many pairs within clusters as between, and so merges "
    "neighbours when there are many.",
    cite="Milligan (1981)",
    doi="10.1007/BF02293899",
    rule=highest,
    best="high",
    versus_r="As fpc's pearsongamma. NbClust's is √(1 − 1/N) of it, for N pairs. clusterCrit "
    "reverses the sign and does not divide by the distances' standard deviation.",
    checked="R NbClust (converted)",
    quadratic=True,
)
def point_biserial(sweep: Sweep) -> Curve:
    return index_curve(
        measured(sweep, pairs_of), lambda p: _correlation(p, 1 - np.eye(len(p.sizes)))
    )


@criterion(
    label="Hubert's Γ",
    family="Concordance",
    formula="The correlation, over pairs of rows, of their distance with that of their centroids",
    reading="The knee: the peak of the second differences of ln(1 − Γ), with Γ = 0 at k = 1.",
    misleads="Finds a knee in pure noise, and the coarser level of nested clusters.",
    cite="Hubert & Arabie (1985); Halkidi, Batistakis & Vazirgiannis (2001)",
    doi="10.1007/BF01908075",
    rule=sharpest_bend,
    best="high",
    versus_r="NbClust divides by norms of the matrices' column variances, so that its value is no "
    "correlation and depends on the units. It picks no k.",
    checked="R NbClust (converted)",
    quadratic=True,
)
def hubert(sweep: Sweep) -> Curve:
    pairs, spreads = measured(sweep, pairs_of, beyond=1), measured(sweep, spreads_of, beyond=1)
    values = {k: _correlation(p, np.nan_to_num(spreads[k].apart)) for k, p in pairs.items()}
    curve = index_curve({1: 0.0, **values}, float)
    return with_bends(curve, 1 - curve.value)


@criterion(
    label="Baker-Hubert gamma",
    family="Concordance",
    formula="(s₊ − s₋) / (s₊ + s₋); s₊ counts the times that a distance within clusters is shorter "
    "than one between them, and s₋ longer",
    reading="The maximum.",
    misleads="Creeps towards 1 as k grows where clusters overlap. Of nested levels that all reach "
    "1, it takes the coarsest.",
    cite="Baker & Hubert (1975)",
    doi="10.1080/01621459.1975.10480256",
    rule=highest,
    best="high",
    versus_r="Distances that differ only by rounding are ties, and left out; NbClust compares "
    "them.",
    checked="R NbClust",
    quadratic=True,
    sample_rows=MAX_RANKED_ROWS,
)
def gamma(sweep: Sweep) -> Curve:
    def index(r: Ranks) -> float:
        return np.divide(r.concordant - r.discordant, r.concordant + r.discordant)

    return rank_curve(sweep, index)


@criterion(
    label="G(+)",
    family="Concordance",
    formula="s₋ / (N(N − 1)/2), with s₋ as in gamma and N pairs of rows",
    reading="The minimum.",
    misleads="Falls with the number of pairs within clusters, so overlap sends it to a large k.",
    cite="Rohlf (1974); Milligan (1981)",
    doi="10.1146/annurev.es.05.110174.000533",
    rule=lowest,
    best="low",
    versus_r="NbClust takes the number of rows for N, which changes no pick.",
    checked="R NbClust (converted)",
    quadratic=True,
    sample_rows=MAX_RANKED_ROWS,
)
def g_plus(sweep: Sweep) -> Curve:
    return rank_curve(sweep, lambda r: r.discordant / r.comparisons)


@criterion(
    label="Tau",
    family="Concordance",
    formula="(s₊ − s₋) / √(N_w·N_b·N(N − 1)/2), with s₊ and s₋ as in gamma; of N pairs of rows, "
    "N_w lie within clusters and N_b between",
    reading="The maximum.",
    misleads="Its ceiling falls as fewer pairs lie within clusters, so it undercounts.",
    cite="Rohlf (1974); Milligan (1981)",
    doi="10.1146/annurev.es.05.110174.000533",
    rule=highest,
    best="high",
    versus_r="NbClust divides by √(N(N − t)), with t the tied comparisons, so its values are far "
    "above 1 and favour a small k still more.",
    checked="R NbClust (converted)",
    quadratic=True,
    sample_rows=MAX_RANKED_ROWS,
)
def tau(sweep: Sweep) -> Curve:
    def index(r: Ranks) -> float:
        return (r.concordant - r.discordant) / np.sqrt(r.within * r.between * r.comparisons)

    return rank_curve(sweep, index)
