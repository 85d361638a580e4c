"""Criteria that add clusters until each one passes for normal."""

from collections.abc import Callable

import numpy as np
from scipy.special import log_ndtr, ndtr

from kdash.algorithms.mixture_model import Mixture
from kdash.core.keys import generator
from kdash.core.records import Curve, Pick
from kdash.core.registry import criterion
from kdash.core.space import Space
from kdash.core.study import Spec, Sweep
from kdash.criteria.rules import first_where
from kdash.errors import NotApplicable
from kdash.evidence.mixtures import in_one_form, model_curve
from kdash.kernels.kmeans import Means, lloyd

SplitTest = Callable[[np.ndarray, Means], float]

_LEAST_ROWS = 8
_ANDERSON_DARLING_CRITICAL = 1.8692  # α = 0.0001
_PROJECTIONS = 12
_KOLMOGOROV_CRITICAL = 1.25  # α ≈ 0.001 for one fitted normal, and cautious for more


def spherical_bic(sizes: np.ndarray, within: float, p: int) -> float:
    """The BIC of a partition into round normal clusters that share one variance."""
    if within <= 0:
        return -np.inf
    m, parts = sizes.sum(), len(sizes)
    freedom = p * (m - parts)
    deviance = m * p * np.log(2 * np.pi * within / freedom) + freedom
    return float(deviance - 2 * sizes @ np.log(sizes / m) + parts * (p + 1) * np.log(m))


def bic_gain(rows: np.ndarray, halves: Means) -> float:
    m, p = rows.shape
    whole = spherical_bic(np.array([m]), m * rows.var(axis=0).sum(), p)
    return whole - spherical_bic(np.bincount(halves.labels), halves.within, p)


def anderson_darling(rows: np.ndarray, halves: Means) -> float:
    """A², corrected for small samples, along the line through the two centres."""
    along = np.sort(rows @ (halves.centres[1] - halves.centres[0]))
    z, m = (along - along.mean()) / along.std(ddof=1), len(along)
    plain = -m - np.arange(1, 2 * m, 2) @ (log_ndtr(z) + log_ndtr(-z[::-1])) / m
    return float(plain * (1 + 4 / m - 25 / m**2))


def _halves(rows: np.ndarray) -> Means | None:
    """2-means, started where it would end on a normal cloud. None if there is nothing to test."""
    if len(rows) < _LEAST_ROWS or not np.ptp(rows, axis=0).any():
        return None
    centre = rows.mean(axis=0)
    _, singular, axes = np.linalg.svd(rows - centre, full_matrices=False)
    offset = axes[0] * singular[0] * np.sqrt(2 / (np.pi * len(rows)))
    return lloyd(rows, np.array([centre - offset, centre + offset]))


def _split_rounds(space: Space, k_max: int, test: SplitTest, critical: float) -> dict[int, float]:
    """The strongest case for a split at each k that the rounds of splitting pass through."""
    X = space.X[:, np.ptp(space.X, axis=0) > 0]
    centres, strongest = X.mean(axis=0, keepdims=True), {}
    while True:
        k, found = len(centres), lloyd(X, centres)
        cases, children = np.zeros(k), {}
        for r in range(k):
            rows = X[found.labels == r]
            if (halves := _halves(rows)) is not None:
                cases[r], children[r] = test(rows, halves), halves.centres
        strongest[k] = float(cases.max())
        chosen = [r for r in np.argsort(-cases)[: k_max - k] if cases[r] > critical]
        if not chosen:
            return strongest
        centres = np.vstack([np.delete(found.centres, chosen, 0), *(children[r] for r in chosen)])


def _splitting_curve(sweep: Sweep, test: SplitTest, critical: float) -> Curve:
    if sweep.space.n < _LEAST_ROWS:
        raise NotApplicable(f"Testing a split takes at least {_LEAST_ROWS} rows.")
    arguments = sweep.space, sweep.study.k_max, test, critical
    strongest = sweep.tasks.call("Splitting clusters", _split_rounds, *arguments)
    last = max(strongest)
    note = f"It stops at k = {last}, below the range." if last < sweep.spec.k_min else ""
    return Curve(np.array(list(strongest)), np.array(list(strongest.values())), note=note)


def _no_split_pays(curve: Curve, spec: Spec) -> Pick:
    return first_where(curve, curve.value <= 0, "every cluster's BIC is lower whole than halved")


def _every_cluster_normal(curve: Curve, spec: Spec) -> Pick:
    holds = curve.value <= _ANDERSON_DARLING_CRITICAL
    return first_where(curve, holds, "every cluster passes for normal")


def _every_projection_fits(curve: Curve, spec: Spec) -> Pick:
    holds = curve.value <= _KOLMOGOROV_CRITICAL
    return first_where(curve, holds, f"the mixture fits all {_PROJECTIONS} projections")


@criterion(
    label="X-means",
    family="Hierarchies and splits",
    formula="The most that halving one cluster lowers its BIC, under round normals of equal "
    "variance; each round halves every cluster that gains",
    reading="The k at which no split gains. Clusters of under 8 rows are not split.",
    misleads="Stops early if no single cut helps, as with three groups in a triangle; "
    "slices elongated clusters.",
    cite="Pelleg & Moore (2000)",
    rule=_no_split_pays,
    answers_one=True,
    tied_to="kmeans",
)
def x_means(sweep: Sweep) -> Curve:
    return _splitting_curve(sweep, bic_gain, 0.0)


@criterion(
    label="G-means",
    family="Hierarchies and splits",
    formula="The largest Anderson-Darling A²(1 + 4/m − 25/m²) of a cluster of m rows, along the "
    "line through its two halves; each round halves every cluster that fails",
    reading="The k at which none exceeds 1.8692 (α = 0.0001). Clusters of under 8 rows pass.",
    misleads="Splits any shape that is not normal, and noise when columns are many and rows few.",
    cite="Hamerly & Elkan (2003)",
    rule=_every_cluster_normal,
    answers_one=True,
    checked="SciPy (A² only)",
    tied_to="kmeans",
)
def g_means(sweep: Sweep) -> Curve:
    return _splitting_curve(sweep, anderson_darling, _ANDERSON_DARLING_CRITICAL)


def projected_misfit(model: Mixture, X: np.ndarray, directions: np.ndarray) -> float:
    """√n times the largest Kolmogorov-Smirnov distance between rows and model, both projected."""
    along, n = np.sort(X @ directions.T, axis=0), len(X)
    parts = model.weights, model.means @ directions.T, np.sqrt(model.variances_along(directions))
    expected = sum(w * ndtr((along - mean) / sd) for w, mean, sd in zip(*parts, strict=True))
    # The empirical distribution steps by 1/n at each row, so half a step lies on either side.
    middle = (np.arange(n)[:, None] + 0.5) / n
    return float(np.sqrt(n) * (np.abs(expected - middle).max() + 0.5 / n))


@criterion(
    label="PG-means",
    family="Hierarchies and splits",
    formula="√n × the largest Kolmogorov-Smirnov distance between the rows and the mixture, "
    "over 12 random projections",
    reading="The first k at or below 1.25.",
    misleads="Undercounts when rows are few, or when few of many directions show the clusters.",
    cite="Feng & Hamerly (2006)",
    rule=_every_projection_fits,
    answers_one=True,
    checked="SciPy (the distance only)",
    needs="likelihood",
)
def pg_means(sweep: Sweep) -> Curve:
    sweep = in_one_form(sweep)
    shape = _PROJECTIONS, sweep.space.p
    directions = generator(sweep.spec.seed, "projections").normal(size=shape)
    return model_curve(sweep, lambda model: projected_misfit(model, sweep.space.X, directions))
