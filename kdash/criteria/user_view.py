"""Criteria that put the user's own knowledge first."""

import re

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from kdash.core.labels import cluster_sizes
from kdash.core.options import options_named
from kdash.core.records import NOISE, Curve, Pick
from kdash.core.registry import criterion
from kdash.core.study import Spec, Study, Sweep
from kdash.criteria.rules import first_where, highest
from kdash.criteria.variance import r_squared
from kdash.errors import NotApplicable
from kdash.evidence.scatter import membership
from kdash.kernels.sums import centroids

_SIGNIFICANT = -np.log10(0.05)
_MAX_TERMS = 500


def _finest_allowed(curve: Curve, spec: Spec) -> Pick:
    size = curve.details["required"][0]
    allowed = curve.k[(curve.value >= size) & (curve.details["share"] >= spec["min_share"])]
    demand = f"at least {size:g} rows"
    if spec["min_share"]:
        demand += f" and {spec['min_share']:.0%} of the scatter"
    if not len(allowed):
        return Pick(None, f"At no k does every cluster have {demand}.")
    return Pick(int(allowed[-1]), f"k = {allowed[-1]} is the largest with {demand} per cluster.")


@criterion(
    label="Granularity",
    family="The user's view",
    judges_by="user",
    formula="Rows in the smallest cluster",
    reading="The largest k whose clusters all have `min_size` rows (by default 5% of them).",
    misleads="Says how finely you may cut, not whether there is anything to cut.",
    cite="Mirkin (2005, 2011)",
    rule=_finest_allowed,
    answers_one=True,
    checked="R fpc (the smallest size)",
    options=options_named("min_size", "min_share"),
)
def granularity(sweep: Sweep) -> Curve:
    X, ks = sweep.space.X - sweep.space.X.mean(axis=0), sweep.fit.ks
    smallest, share = np.zeros((2, len(ks)))
    for i, k in enumerate(ks):
        sizes = cluster_sizes(sweep.fit.labels[k])
        explained = sizes * np.sum(centroids(X, sweep.fit.labels[k]) ** 2, axis=1) / np.sum(X**2)
        smallest[i], share[i] = sizes.min(), explained.min() if k > 1 else 1.0
    required = sweep.study.min_size or max(2, np.ceil(0.05 * len(X)))
    return Curve(ks, smallest, details={"share": share, "required": np.full(len(ks), required)})


def _first_to_explain(curve: Curve, spec: Spec) -> Pick:
    target = spec["target_share"]
    return first_where(curve, curve.value >= target, f"{target:.0%} of the scatter is explained")


@criterion(
    label="Share of scatter",
    family="The user's view",
    judges_by="user",
    formula="R² = 1 − W_k / T",
    reading="The first k that explains `target_share` of the scatter (by default 80%).",
    misleads="Noise in few columns reaches any target; real clusters in many columns may not.",
    cite="Mirkin (2005, 2011)",
    rule=_first_to_explain,
    checked="permetrics",
    options=options_named("target_share"),
)
def explained_share(sweep: Sweep) -> Curve:
    return r_squared(sweep)


def annotation_terms(study: Study) -> csr_array:
    """Rows by terms. A cell holds one term, a collection, or several parted by ; or |."""
    table = study.annotations
    if table is None or table.empty:
        raise NotApplicable("The table has no annotation column.")
    cells = table.reset_index(drop=True)
    pairs = [
        (row, f"{column}:{term}")
        for column, (_, values) in enumerate(cells.items())
        for row, cell in values.dropna().items()
        for term in _terms(cell)
    ]
    found = pd.DataFrame(pairs, columns=["row", "term"])
    counts = found["term"].value_counts()
    found = found[found["term"].isin(counts.index[counts > 1][:_MAX_TERMS])]
    if found.empty:
        raise NotApplicable("No annotation is shared by two rows.")
    codes = pd.factorize(found["term"])[0]
    shape = len(cells), codes.max() + 1
    return csr_array((np.ones(len(found)), (found["row"].to_numpy(), codes)), shape=shape)


def _terms(cell: object) -> set[str]:
    collection = isinstance(cell, list | tuple | set | frozenset | np.ndarray)
    parts = map(str, cell) if collection else re.split("[;|]", str(cell))  # type: ignore[call-overload]
    return {part.strip() for part in parts} - {""}


def _enrichment(labels: np.ndarray, terms: csr_array) -> tuple[float, float]:
    """The size-weighted mean and the best of the clusters' -log10 corrected p-values."""
    from scipy.stats import hypergeom

    kept = np.flatnonzero((labels != NOISE) & (terms.sum(axis=1) > 0))
    if not len(kept):
        return np.nan, np.nan
    overlap = (membership(labels[kept]) @ terms[kept]).toarray()
    sizes, carriers = cluster_sizes(labels[kept]), overlap.sum(axis=0)
    scores = np.zeros(len(sizes))
    for r, size in enumerate(sizes):
        counts = overlap[r][:, None] + np.arange(size + 1)
        log_tail = np.logaddexp.reduce(
            hypergeom.logpmf(counts, len(kept), carriers[:, None], size), axis=1
        )
        scores[r] = max(0.0, -(log_tail.min() + np.log(overlap.size)) / np.log(10)) if size else 0
    return float(np.average(scores, weights=sizes)), float(scores.max())


def _most_consistent(curve: Curve, spec: Spec) -> Pick:
    if np.nanmax(curve.details["best"]) < _SIGNIFICANT:
        k = int(curve.k[0])
        return Pick(k, "No cluster at any k holds more of an annotation than chance would give.")
    return highest(curve, spec)


@criterion(
    label="Consistency with an annotation",
    family="The user's view",
    judges_by="user",
    formula="Size-weighted mean over clusters of −log10 of the best hypergeometric p-value, "
    "times the number of tests",
    reading="The maximum; 1 if no cluster reaches p ≤ 0.05.",
    misleads="Favours large clusters. Once k is chosen this way, the p-values only describe.",
    cite="after Freudenberg et al. (2009) and Dotan-Cohen et al. (2009)",
    rule=_most_consistent,
    answers_one=True,
    checked="R fisher.test (the p-values)",
    best="high",
)
def annotation_consistency(sweep: Sweep) -> Curve:
    terms, ks = annotation_terms(sweep.study), sweep.fit.ks
    mean, best = np.reshape([_enrichment(sweep.fit.labels[k], terms) for k in ks], (-1, 2)).T
    return Curve(ks, mean, details={"best": best})
