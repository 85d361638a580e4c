"""The simulations of four well-known studies. Where a paper is silent, the docstring says so."""

from itertools import combinations

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import ndtr, ndtri

from kdash.core.options import MAX_K, check_number, check_whole
from kdash.datasets.parts import (
    MAX_ROWS,
    Labelled,
    check_choice,
    check_table,
    labels_in_shares,
    seeded,
    with_outliers,
)
from kdash.errors import DataError

SCENARIOS = {
    "a": "No clusters in 10 dimensions",
    "b": "Three clusters in 2 dimensions",
    "c": "Four random clusters in 3 dimensions",
    "d": "Four random clusters in 10 dimensions",
    "e": "Two elongated clusters in 3 dimensions",
}
_SPREAD_POWERS = {"equal": 0, "linear": 1, "quadratic": 2}
_FIRST_SHARES = {"equal": None, "one_small": 0.1, "one_large": 0.6}
_FACTORS = 6


def tibshirani(scenario: str = "b", *, seed: int = 0) -> Labelled:
    """One of the five `SCENARIOS` of Tibshirani, Walther & Hastie (2001), "a" to "e"."""
    check_choice("scenario", scenario, SCENARIOS)
    rng = seeded(seed, f"tibshirani {scenario}")
    if scenario == "a":
        return rng.random((200, 10)), np.zeros(200, dtype=int)
    if scenario == "b":
        labels = np.repeat([0, 1, 2], [25, 25, 50])
        return np.array([(0, 0), (0, 5), (5, -3)])[labels] + rng.normal(size=(100, 2)), labels
    if scenario == "e":
        labels = np.repeat([0, 1], 100)
        diagonal = np.tile(np.linspace(-0.5, 0.5, 100), 2) + 10 * labels
        return diagonal[:, None] + rng.normal(0, 0.1, (200, 3)), labels
    p, variance = (3, 5.0) if scenario == "c" else (10, 1.9)
    while True:
        labels = np.repeat(np.arange(4), rng.choice([25, 50], 4))
        X = rng.normal(0, np.sqrt(variance), (4, p))[labels] + rng.normal(size=(len(labels), p))
        pairs = combinations([X[labels == r] for r in range(4)], 2)
        if all(cdist(first, second).min() >= 1 for first, second in pairs):
            return X, labels


def susko(multiple: int = 1, p: int = 2, sd: float = 5.0, *, seed: int = 0) -> Labelled:
    """Four standard normal clusters of 25 or 50 rows, times `multiple`: Susko's `check.sim`.

    Its description is incomplete. Here the means are drawn from N(0, sd²) until every two
    differ by at least 1 in every column. Each column is redrawn by itself, which gives the same
    distribution as redrawing them all and succeeds for any p.
    """
    check_whole("multiple", multiple, 1, MAX_ROWS // 200)
    check_table(200 * multiple, p)
    check_number("sd", sd, 0, 1e6)
    rng = seeded(seed, "susko")
    means = np.empty((4, p))
    for column in means.T:
        tries = rng.normal(0, sd, (1_000, 4))
        apart = np.diff(np.sort(tries), axis=1).min(axis=1) >= 1
        if not apart.any():
            raise DataError(f"With sd = {sd:g}, 1,000 tries gave no means 1 apart; raise sd.")
        column[:] = tries[apart.argmax()]
    labels = np.repeat(np.arange(4), multiple * rng.choice([25, 50], 4))
    return means[labels] + rng.normal(size=(len(labels), p)), labels


def chiang_mirkin(
    n: int = 1_000,
    k: int = 7,
    p: int = 15,
    *,
    between: float = 1.6,
    within: str = "equal",
    shape: str = "round",
    seed: int = 0,
) -> Labelled:
    """Normal clusters of random sizes, after Chiang & Mirkin (2010), who used k = 7 and 9.

    Centres are N(0, between²); 1.6 is a large spread and 0.16 a small one. Cluster r = 1..k has
    covariance Σ, rΣ or r²Σ, as `within` is "equal", "linear" or "quadratic". Σ is 0.1·I if `shape`
    is "round", and FF′ + 0.1·I if "elongated", F being the 6 × 6 identity above rows of ones.
    The flat Dirichlet proportions, with at least 5 rows a cluster, are kdash's choice.
    """
    check_table(n, p)
    check_whole("k", k, 1, MAX_K)
    check_number("between", between, 0, 1e6)
    check_choice("within", within, _SPREAD_POWERS)
    check_choice("shape", shape, ("round", "elongated"))
    if shape == "elongated" and p <= _FACTORS:
        raise DataError(f"Elongated clusters need more than {_FACTORS} columns, but p is {p}.")
    rng = seeded(seed, "chiang mirkin")
    labels = labels_in_shares(n, rng.dirichlet(np.ones(k)), least=5)
    centres = rng.normal(0, between, (k, p))
    noise = rng.normal(0, np.sqrt(0.1), (n, p))
    if shape == "elongated":
        loadings = np.vstack([np.eye(_FACTORS), np.ones((p - _FACTORS, _FACTORS))])
        noise += rng.normal(size=(n, _FACTORS)) @ loadings.T
    return centres[labels] + noise * (labels[:, None] + 1) ** (_SPREAD_POWERS[within] / 2), labels


def milligan_cooper(
    n: int = 50,
    k: int = 3,
    p: int = 4,
    *,
    sizes: str = "equal",
    noise_columns: int = 0,
    outliers: int = 0,
    seed: int = 0,
) -> Labelled:
    """Truncated normal clusters that never overlap in the first column, after Milligan (1985).

    Milligan & Cooper (1985) used k = 2..5 and p = 4, 6 or 8. `sizes` is "equal", "one_small"
    (the first cluster has 10% of the rows) or "one_large" (60%). Noise columns are uniform over
    the first column's span. Outliers are kdash's: further rows, far from all, labelled -1.
    """
    check_table(n, p, noise_columns, outliers)
    check_whole("k", k, 2, MAX_K)
    check_choice("sizes", sizes, _FIRST_SHARES)
    rng = seeded(seed, "milligan cooper")
    first = _FIRST_SHARES[sizes] or 1 / k
    labels = labels_in_shares(n, np.append(first, np.full(k - 1, (1 - first) / (k - 1))))
    lengths = rng.uniform(10, 40, (k, p))
    sd = lengths / 3
    gaps = rng.uniform(0.25, 0.75, k - 1) * (sd[:-1, 0] + sd[1:, 0])
    span = lengths[:, 0].sum() + gaps.sum()
    starts = rng.uniform(0, 2 * span / 3, (k, p))
    starts[:, 0] = np.append(0, np.cumsum(lengths[:-1, 0] + gaps))
    truncated = ndtri(rng.uniform(ndtr(-1.5), ndtr(1.5), (n, p)))
    X = (starts + lengths / 2)[labels] + sd[labels] * truncated
    X, labels = with_outliers(X, labels, outliers, rng)
    return np.hstack([X, rng.uniform(0, span, (len(X), noise_columns))]), labels
