"""Criteria that treat clustering as prediction from one part of the rows to another."""

from dataclasses import replace

import numpy as np
from scipy.spatial.distance import cdist

from kdash.core.algorithm import Algorithm
from kdash.core.keys import derive_seed, generator
from kdash.core.labels import contingency, count_clusters, error_rate, fowlkes_mallows
from kdash.core.options import options_named
from kdash.core.records import NOISE, Curve, Pick
from kdash.core.registry import criterion
from kdash.core.space import Space
from kdash.core.study import Spec, Sweep
from kdash.criteria.rules import last_near_lowest
from kdash.errors import NotApplicable
from kdash.evidence.consensus import MAX_ROWS
from kdash.evidence.references import box_sides, reference_space
from kdash.evidence.resampling import averaged, reduced, replicated, resampled_curve, stable_range
from kdash.kernels.sums import centroids

MAX_CLEST_SPLITS, _FIRST_CLEST_SPLITS = 20, 5

Part = tuple[np.ndarray, dict[int, np.ndarray]]  # rows, and their partitions by k
_CLEST_P, _CLEST_EXCESS = 0.05, 0.05


def _parts(
    algorithm: Algorithm, space: Space, k_max: int, seed: int, size: int, b: int
) -> tuple[Part, Part, list[int]]:
    """A random `size` rows and the rest, each clustered, and the k from 2 at which both were."""
    shuffled = generator(seed, "split", b).permutation(space.n)
    first, second = (
        (rows, algorithm.fit(space.take(rows), k_max, derive_seed(seed, f"part {i}", b)).labels)
        for i, rows in enumerate(np.split(shuffled, [size]))
    )
    return first, second, [k for k in range(2, k_max + 1) if k in first[1] and k in second[1]]


def _classify(space: Space, train: np.ndarray, labels: np.ndarray, test: np.ndarray) -> np.ndarray:
    """By the nearest centroid or, where the metric has none, the nearest medoid."""
    if space.euclidean:
        return cdist(space.X[test], centroids(space.X[train], labels)).argmin(axis=1)
    members = [train[labels == r] for r in range(count_clusters(labels))]
    medoids = [rows[space.distances(rows, rows).sum(axis=0).argmin()] for rows in members]
    return space.distances(test, np.array(medoids)).argmin(axis=1)


def weakest_share(found: np.ndarray, predicted: np.ndarray) -> float:
    """The least, over the clusters found, of the share of their pairs predicted to be together."""
    table = contingency(found, predicted)
    sizes = table.sum(axis=1)
    kept, pairs = np.sum(table * (table - 1), axis=1), sizes * (sizes - 1)
    return float(np.min(kept[pairs > 0] / pairs[pairs > 0], initial=1.0))


def _halves(algorithm: Algorithm, space: Space, k_max: int, seed: int, b: int) -> np.ndarray:
    first, second, ks = _parts(algorithm, space, k_max, seed, space.n // 2, b)
    table = np.full((2, 3, k_max), np.nan)
    for way, ((train, learnt), (test, found)) in enumerate([(first, second), (second, first)]):
        for k in ks:
            predicted = _classify(space, train, learnt[k], test)
            by_chance = generator(seed, f"chance {way} {k}", b).integers(k, size=(2, len(test)))
            table[way, :, k - 1] = (
                weakest_share(found[k], predicted),
                error_rate(found[k], predicted),
                error_rate(*by_chance),
            )
    return table.mean(axis=0)


def half_splits(sweep: Sweep) -> np.ndarray:
    """(3, resamples, k): prediction strength, error rate, and the error rate of random labels."""
    return np.stack(replicated(sweep, "Half splits", _halves), axis=1)


def discriminate(train: np.ndarray, labels: np.ndarray, test: np.ndarray) -> np.ndarray:
    """Diagonal linear discriminant analysis: the nearest mean, in pooled standard deviations."""
    train, labels = train[labels != NOISE], labels[labels != NOISE]
    means = centroids(train, labels)
    spread = np.sqrt(np.mean((train - means[labels]) ** 2, axis=0))
    # A column that is constant within every cluster should decide, unless it is constant overall.
    spread = np.maximum(spread, 1e-6 * np.ptp(train, axis=0))
    spread[np.ptp(train, axis=0) == 0] = np.inf
    return cdist(test / spread, means / spread).argmin(axis=1)


def _thirds(algorithm: Algorithm, space: Space, k_max: int, seed: int, b: int) -> np.ndarray:
    (train, learnt), (test, found), ks = _parts(algorithm, space, k_max, seed, 2 * space.n // 3, b)
    known, unseen, scores = space.X[train], space.X[test], np.full(k_max, np.nan)
    for k in ks:
        scores[k - 1] = fowlkes_mallows(found[k], discriminate(known, learnt[k], unseen))
    return scores


def _medians(scores: np.ndarray) -> np.ndarray:
    known = np.ma.masked_invalid(scores)
    enough = 2 * known.count(axis=0) >= len(scores)
    return np.where(enough, np.ma.median(known, axis=0).filled(np.nan), np.nan)


def _against_references(observed: np.ndarray, null: np.ndarray) -> Curve:
    """From the data's median Fowlkes-Mallows index at each k, and each reference's."""
    expected = averaged(null)[0]
    p_value = averaged(np.where(np.isnan(null), np.nan, null >= observed))[0]
    details = {"observed": observed, "expected": expected, "p_value": p_value}
    return Curve(np.arange(1, len(observed) + 1), observed - expected, details=details)


def clest_curve(sweep: Sweep) -> Curve:
    """A reference gets its later splits only if one of its first matches the data at the pick.

    If none of five does, the chance that the median of twenty would is under 2%.
    """
    space, spec, k_max = reduced(sweep).space, sweep.spec, stable_range(sweep)
    sides, splits = box_sides(space.X, "uniform"), min(MAX_CLEST_SPLITS, spec.resamples)

    def scores(spaces: list[Space], splits: int) -> np.ndarray:
        calls = [(sweep.algorithm, s, k_max, spec.seed, b) for s in spaces for b in range(splits)]
        return np.reshape(sweep.tasks.map("Clest splits", _thirds, calls), (-1, splits, k_max))

    observed = _medians(scores([space], splits)[0])
    references = [reference_space(sides, space.n, spec.seed, r) for r in range(spec.references)]
    null = list(scores(references, min(_FIRST_CLEST_SPLITS, splits)))
    while True:
        curve = _against_references(observed, np.array([_medians(found) for found in null]))
        pick = _largest_excess(curve.where(curve.k >= spec.k_min), spec).k or 1
        # The pick, and any k that would be if it passed the test.
        at_stake = curve.value >= (curve.at(pick) if pick > 1 else _CLEST_EXCESS)
        close = [
            r
            for r, found in enumerate(null)
            if len(found) < splits and not (found < observed)[:, at_stake].all()
        ]
        if not close:
            return curve
        for r, found in zip(close, scores([references[r] for r in close], splits), strict=True):
            null[r] = found


def _require_some_k(sweep: Sweep, values: np.ndarray) -> None:
    """k = 1 is the answer only when other k were tried and lost."""
    if np.isnan(values[1:]).all():
        raise NotApplicable(f"{sweep.algorithm.label} seldom gives both parts the same k.")


def _last_strong(curve: Curve, spec: Spec) -> Pick:
    cutoff = spec["prediction_cutoff"]
    strong = curve.k[curve.value > cutoff]
    if not len(strong):
        return Pick(None, f"No k in the range has a strength above {cutoff:g}.")
    if strong[-1] == 1:
        return Pick(1, f"No split into clusters has a strength above {cutoff:g}.")
    return Pick(
        int(strong[-1]), f"k = {strong[-1]} is the largest with a strength above {cutoff:g}."
    )


@criterion(
    label="Prediction strength",
    family="Agreement and stability",
    formula="Cluster two random halves. In the worst cluster of one, the share of pairs that the "
    "other's centroids (medoids, if not Euclidean) also put together; averaged",
    reading="The largest k with a strength above 0.8. The strength of k = 1 is 1.",
    reading_under=lambda spec: (
        f"The largest k with a strength above {spec['prediction_cutoff']:g}."
    ),
    misleads="Undercounts when clusters overlap or one is small. Centroids misjudge rings and "
    "strips, whatever algorithm found them.",
    cite="Tibshirani & Walther (2005)",
    doi="10.1198/106186005X59243",
    rule=_last_strong,
    answers_one=True,
    best="high",
    versus_r='As fpc::prediction.strength with classification = "centroid".',
    checked="R fpc::prediction.strength",
    refits=True,
    options=options_named("prediction_cutoff"),
    sample_rows=MAX_ROWS,
)
def prediction_strength(sweep: Sweep) -> Curve:
    mean, se = averaged(half_splits(sweep)[0])
    _require_some_k(sweep, mean)
    mean[0], se[0] = 1.0, 0.0
    return resampled_curve(sweep, mean, se)


@criterion(
    label="Lange's instability",
    family="Agreement and stability",
    formula="Cluster two random halves. The share of one's rows that the other's centroids "
    "misplace, under the best matching of clusters, over that share for random labels",
    reading="Low is stable: the largest k within 0.01 of the minimum.",
    misleads="Prefers a coarse k when the finer clusters overlap a little.",
    cite="Lange, Roth, Braun & Buhmann (2004)",
    doi="10.1162/089976604773717621",
    rule=last_near_lowest,
    checked="skstab (both error rates)",
    best="low",
    refits=True,
    sample_rows=MAX_ROWS,
)
def lange(sweep: Sweep) -> Curve:
    _, errors, by_chance = half_splits(sweep)
    curve = resampled_curve(sweep, *averaged(errors / averaged(by_chance)[0]))
    return curve.where(curve.k > 1)


def _largest_excess(curve: Curve, spec: Spec) -> Pick:
    passing = curve.where((curve.details["p_value"] <= _CLEST_P) & (curve.value >= _CLEST_EXCESS))
    if not len(passing.k):
        k = 1 if 1 in curve.k else None
        return Pick(k, "No k is predicted clearly better than in uniform data.")
    k = int(passing.k[passing.value.argmax()])
    return Pick(k, f"k = {k} beats uniform data by most ({passing.value.max():.3g}).")


@criterion(
    label="Clest",
    family="Agreement and stability",
    formula="d_k = t_k − mean t*_k. t_k is the median, over "
    f"{MAX_CLEST_SPLITS} splits, of the Fowlkes-Mallows index between the clusters of a third of "
    "the rows and those predicted from the rest; t* comes from uniform references, "
    f"each split {_FIRST_CLEST_SPLITS} times unless one of those matches t_k at a k that may win",
    reading="The largest d_k of at least 0.05 that at most 5% of references match; if none, 1.",
    misleads="Correlated columns beat a uniform box without any clusters. Slow.",
    cite="Dudoit & Fridlyand (2002)",
    doi="10.1186/gb-2002-3-7-research0036",
    rule=_largest_excess,
    answers_one=True,
    versus_r="RSKC::Clest compares by classification error, and splits each reference once.",
    refits=True,
    sample_rows=MAX_ROWS,
)
def clest(sweep: Sweep) -> Curve:
    curve = clest_curve(sweep)
    _require_some_k(sweep, curve.value)
    return replace(resampled_curve(sweep, np.r_[0.0, curve.value[1:]]), details=curve.details)
