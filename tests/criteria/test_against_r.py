"""Criteria fed R's stored partitions must give R's numbers."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.stats import f as f_distribution

from kdash.core.labels import adjusted_rand
from kdash.core.options import OPTIONS
from kdash.core.records import Curve
from kdash.core.registry import CRITERIA
from kdash.core.study import Spec
from kdash.criteria.gap import gap_curve, read_gap
from kdash.evidence.distance_sums import silhouette_widths
from kdash.evidence.references import observed_dispersions
from tests.support import REFERENCE, REFERENCE_SETS, fixed, judged, reference, study_of

TREES = {"ward.D2": "ward", "average": "average", "complete": "complete", "single": "single"}
KS = np.arange(1, 9)
SAME_NAME = (
    *("calinski_harabasz", "krzanowski_lai", "silhouette", "davies_bouldin", "davies_bouldin_rms"),
    *("dunn", "c_index", "pbm", "modularity", "separation", "duda_hart", "pseudo_t2"),
    *("rand", "adjusted_rand", "jaccard", "fowlkes_mallows", "error_rate"),
)
# These belong to the tests of their algorithms.
ELSEWHERE = {"W_after_lloyd", "pam_objective", "pam_objective_build"}


@cache
def stored_sweep(name, method):
    X, stored = reference(name)
    classes = pd.read_csv(REFERENCE / f"{name}.csv").get("class")
    truth = None if classes is None else pd.factorize(classes)[0]
    partitions = np.array(stored["partitions"][method]["labels"]) - 1
    return study_of(X, truth=truth).sweep(fixed(partitions))


def series(sweep, criterion, detail=None):
    with np.errstate(all="ignore"):
        curve = CRITERIA[criterion].curve(sweep)
    if detail:
        curve = Curve(curve.k, curve.details[detail])
    return np.array([curve.at(k) for k in KS])


def as_r_gives_it(key, sweep):
    n, p = sweep.space.X.shape
    if key in SAME_NAME:
        return series(sweep, key)
    if key.startswith("clusgap_logW"):
        return np.log(observed_dispersions(sweep, int(key[-1]))[0, :8] / 2)
    if key.startswith("beale"):
        m, step = series(sweep, "beale", "rows"), 2 ** (2 / p)
        f = series(sweep, "beale") * (step * (m - 1) / (m - 2) - 1)
        f /= (step - 1) * (m - 1) / (m - 2)
        return f_distribution.sf(f, p, (m - 2) * p) if key.endswith("_p") else f
    return {
        "W": lambda: series(sweep, "elbow"),
        "duda_hart_p": lambda: series(sweep, "duda_hart", "p_value"),
        "duda_hart_critical": lambda: series(sweep, "duda_hart", "critical"),
        "hartigan_nbclust": lambda: series(sweep, "hartigan") * (n - KS) / (n - KS - 1),
        "homogeneity_over_separation": lambda: (
            series(sweep, "homogeneity") / series(sweep, "separation")
        ),
    }[key]()


@pytest.mark.parametrize("method", [*TREES, "pam"])
@pytest.mark.parametrize("name", REFERENCE_SETS)
def test_every_exact_value(name, method):
    stored, sweep = reference(name)[1], stored_sweep(name, method)
    for key, values in stored["partitions"][method]["values"].items():
        if key in ELSEWHERE:
            continue
        expected = np.array(values, dtype=float)
        with np.errstate(all="ignore"):
            actual = as_r_gives_it(key, sweep)
        known = ~np.isnan(expected)
        if key.startswith("beale"):
            known &= series(sweep, "beale", "rows") > 2
        source = stored["sources"][key]
        scale = 1 if source["package"] == "NbClust" else np.maximum(1, np.abs(expected))
        close = np.abs(actual - expected) <= source["tol"] * scale
        assert close[known].all(), (key, actual, expected)


@pytest.mark.parametrize("method", [*TREES, "pam"])
@pytest.mark.parametrize("name", REFERENCE_SETS)
def test_silhouette_of_each_row(name, method):
    widths = silhouette_widths(stored_sweep(name, method))
    for k, expected in reference(name)[1]["partitions"][method]["silhouette_widths"].items():
        np.testing.assert_allclose(widths[int(k)], expected, atol=1e-9)


@pytest.mark.parametrize("method", TREES)
@pytest.mark.parametrize("name", REFERENCE_SETS)
def test_trees(name, method):
    X, stored = reference(name)
    fit, expected = study_of(X).sweep(TREES[method]).fit, stored["partitions"][method]
    ties = stored["ties"][method]
    if ties["same_heights"]:
        np.testing.assert_allclose(fit.tree[:, 2], expected["heights"], rtol=1e-9, atol=1e-9)
    for k in KS[ties["same_labels"]]:
        assert adjusted_rand(fit.labels[k], np.array(expected["labels"][k - 1]) - 1) == 1


@pytest.mark.parametrize("name", REFERENCE_SETS)
def test_the_five_gap_rules(name):
    for band in reference(name)[1]["bands"]["gap"]:
        curve = gap_curve(KS, np.array(band["gap"]), np.array(band["SE_sim"]))
        for rule in OPTIONS["gap_rule"].choices:
            pick = read_gap(curve, Spec(options={"gap_rule": rule}))
            # Where no k qualifies R answers the largest, and kdash abstains.
            assert (pick.k or 8) == band["picks"][rule]


@pytest.mark.parametrize("name", REFERENCE_SETS)
def test_gap_bands(name):
    X, stored = reference(name)
    b = 40
    for band in stored["bands"]["gap"]:
        box = "pca" if band["spaceH0"] == "scaledPCA" else "uniform"
        algorithm = TREES.get(band["clusterer"], "kmeans")
        options = {"gap_box": box, "gap_power": band["d_power"], "references": b}
        curve = judged("gap", X, algorithm, **options).curve
        se, replicates = np.array(band["SE_sim"]), 1 / b + 1 / band["B"]
        slack = 4 * se * np.sqrt(replicates) + 0.02 * (algorithm == "kmeans")
        # R halves W, and its k-means can stop at a worse partition: Old Faithful at k = 8.
        tighter = np.log(2) + np.array(band["logW"]) - curve.details["observed"]
        gain = np.maximum(tighter, 0) * (algorithm == "kmeans")
        assert (np.abs(curve.value - gain - band["gap"]) <= slack).all()
        assert (np.abs(curve.details["expected"] - np.log(2) - band["E_logW"]) <= slack).all()
        assert (np.abs(curve.se - se) <= 4 * se * np.sqrt(replicates / 2)).all()


@pytest.mark.parametrize("name", REFERENCE_SETS)
def test_consensus_bands(name):
    X, stored = reference(name)
    band = {
        key: np.array(v, dtype=float)[1:]
        for key, v in stored["bands"]["consensus"].items()
        if "_" in key
    }
    curve = judged("pac", X, "ward", resamples=100).curve
    assert (np.abs(curve.details["area"] - band["area_mean"]) <= 5 * band["area_sd"] + 0.01).all()
    assert (np.abs(curve.value - band["pac_mean"]) <= 5 * band["pac_sd"] + 0.03).all()
