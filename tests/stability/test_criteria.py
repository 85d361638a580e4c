"""Criteria of agreement and stability: against R, on paper, and where they are known to work."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from scipy.sparse.csgraph import laplacian
from scipy.spatial.distance import cdist
from sklearn.cluster import DBSCAN
from sklearn.metrics import adjusted_rand_score

from kdash.algorithms.choice import resolve_algorithms
from kdash.algorithms.spectral import affinities, spectrum
from kdash.core.algorithm import ALGORITHMS
from kdash.core.records import Curve
from kdash.core.registry import CRITERIA
from kdash.core.space import Space
from kdash.core.study import Spec
from kdash.criteria import prediction
from kdash.criteria.gabriel import decorrelated, fold_errors
from kdash.criteria.prediction import discriminate, weakest_share
from kdash.criteria.stability import compare_runs
from kdash.diagnostics.stability import cluster_stability
from kdash.engine.plan import score_sweep
from kdash.evidence.consensus import NOT_DRAWN
from kdash.evidence.resampling import agreement, best_jaccards
from kdash.kernels.sums import centroids
from tests.support import REFERENCE_SETS, b3, blobs, judged, reference, study_of

RESAMPLING = ("subsampling", "bootstrap", "added_noise", "prediction_strength", "lange", "clest")
RESTARTING = ("partition_distance", "restart_rand")
FEW = {"k_max": 6, "resamples": 10, "references": 5}
FOUR = blobs(np.random.default_rng(0).normal(0, 6, (4, 10)), size=30)[0]
NOISE = np.random.default_rng(0).random((120, 10))


@pytest.mark.parametrize("name", REFERENCE_SETS)
def test_prediction_strength_bands(name):
    X, stored = reference(name)
    band, b = stored["bands"]["prediction_strength"], 50
    curve = judged("prediction_strength", X, "ward", resamples=b).curve
    slack = 4 * np.array(band["sd"][1:]) * np.sqrt(1 / b + 1 / band["M"]) + 0.01
    assert (np.abs(curve.value[1:] - band["mean"][1:]) <= slack).all()
    assert curve.at(1) == 1


@pytest.mark.parametrize("name", REFERENCE_SETS)
def test_cluster_jaccard_bands(name):
    X, stored = reference(name)
    band, b = stored["bands"]["cluster_jaccard"], 100
    sweep = study_of(X, k_max=4, resamples=b).sweep("ward")
    labels = np.array(stored["partitions"]["ward.D2"]["labels"][3]) - 1
    found = cluster_stability(sweep, labels).jaccard.to_numpy()
    slack = 4 * np.array(band["sd"]) * np.sqrt(1 / b + 1 / band["B"]) + 0.01
    assert (np.abs(found - band["mean"]) <= slack).all()
    assert score_sweep(sweep, CRITERIA["cluster_jaccard"]).curve.at(4) == pytest.approx(found.min())


@pytest.mark.parametrize("name", [*RESAMPLING, *RESTARTING, "algorithm_rand", "gabriel"])
def test_four_plain_clusters_are_found(name):
    assert judged(name, FOUR, **FEW).pick.k == 4


@pytest.mark.parametrize("name", ["prediction_strength", "clest", "gabriel", "gabriel_corrected"])
def test_noise_is_one_cluster(name):
    assert judged(name, NOISE, **{**FEW, "references": 20}).pick.k == 1


@pytest.mark.parametrize("name", [*RESAMPLING, *RESTARTING, "cluster_jaccard", "algorithm_rand"])
def test_k_is_capped_on_tiny_tables(name):
    rows = np.random.default_rng(0).normal(size=(20, 100))
    assert judged(name, rows, **{**FEW, "k_max": 10}).curve.k.max() == 5
    assert judged(name, rows[:10, :11], **{**FEW, "k_max": 9}).curve.k.max() == 2
    assert "at least 8 rows" in judged(name, rows[:7], **FEW).pick.reason


def test_under_another_metric_medoids_predict():
    X, _ = b3()
    space = Space(NOISE[np.arange(len(X)) % 120], "precomputed", cdist(X, X, "cityblock"))
    assert judged("prediction_strength", space, "pam", **FEW).pick.k == 3
    assert judged("added_noise", space, "pam", **FEW).pick.status == "does not apply"


@pytest.mark.parametrize("name", RESAMPLING)
def test_an_algorithm_that_never_splits_is_not_judged(name):
    (algorithm,) = resolve_algorithms(DBSCAN(eps=100))
    pick = judged(name, NOISE, algorithm, k_max=3, resamples=2, references=2).pick
    assert pick.status == "does not apply"
    assert "seldom gives" in pick.reason


def test_a_large_table_is_sampled_and_says_so():
    X, _ = blobs([(0, 0), (10, 0), (5, 9)], size=400)
    for name in ("added_noise", "prediction_strength"):
        pick = judged(name, X, k_max=4, resamples=6).pick
        assert (pick.k, pick.reason.endswith("sample of 1,000 rows.")) == (3, True)


def test_more_resamples_compute_only_the_additions():
    study = study_of(FOUR, resamples=4)
    score_sweep(study.sweep("kmeans"), CRITERIA["prediction_strength"])
    before = study.tasks.computed
    more = replace(study, spec=replace(study.spec, resamples=7))
    for name in ("prediction_strength", "lange"):
        score_sweep(more.sweep("kmeans"), CRITERIA[name])
    assert study.tasks.computed - before == 3


def test_agreement_uses_only_rows_that_both_clustered():
    first, second = np.array([0, 0, 1, 1, NOT_DRAWN, 0]), np.array([1, 1, 0, 0, 1, -1])
    assert agreement(first, second) == 1
    assert np.isnan(agreement(first[3:], second[3:]))


def test_jaccard_on_paper():
    labels = np.array([0, 0, 0, 0, 1, 1, 1, 2])
    resampled = np.array([0, 0, 1, NOT_DRAWN, 1, 1, -1, NOT_DRAWN])
    np.testing.assert_allclose(best_jaccards(labels, resampled), [2 / 3, 2 / 4, np.nan])


def test_prediction_strength_on_paper():
    # Of the first cluster's six pairs three stay together; a singleton counts as whole.
    found, predicted = np.array([0, 0, 0, 0, 1, 1, 2]), np.array([0, 0, 0, 1, 1, 1, 0])
    assert weakest_share(found, predicted) == 0.5


def test_lange_is_near_one_for_labels_that_mean_nothing():
    (dice,) = resolve_algorithms(lambda X, k: (X[:, 0] * 1e6).astype(int) % k)
    np.testing.assert_allclose(judged("lange", NOISE, dice, **FEW).curve.value, 1, atol=0.1)


def test_the_discriminant_divides_by_the_spread_within_clusters():
    # (30, 0.1) is nearer to the second mean, but only in the column that scatters widely.
    train = np.array([[-50, -0.1], [50, 0.1], [-20, 0.9], [80, 1.1]])
    assert discriminate(train, np.array([0, 0, 1, 1]), np.array([[30, 0.1]])) == [0]


def test_clest_takes_the_largest_excess_that_is_significant():
    excess, p_value = np.array([0, 0.2, 0.3, 0.5, 0.04]), np.array([np.nan, 0, 0.05, 0.1, 0])
    curve = Curve(np.arange(1, 6), excess, details={"p_value": p_value})
    ranges = [1, 2, 3, 4, 5], [1, 4, 5], [4, 5]
    picks = [CRITERIA["clest"].rule(curve.where(np.isin(curve.k, ks)), Spec()) for ks in ranges]
    assert [pick.k for pick in picks] == [3, 1, None]


def test_clest_spares_the_references_that_cannot_match_and_picks_alike(monkeypatch):
    study = study_of(FOUR, **FEW)
    spared, before = score_sweep(study.sweep("kmeans"), CRITERIA["clest"]), study.tasks.computed
    monkeypatch.setattr(prediction, "_FIRST_CLEST_SPLITS", FEW["resamples"])
    whole = score_sweep(study.sweep("kmeans"), CRITERIA["clest"])
    assert study.tasks.computed - before == 5 * 5
    assert spared.pick.k == whole.pick.k == 4


def test_the_distance_between_runs_is_that_of_their_consensus_matrix():
    runs = np.random.default_rng(0).integers(3, size=(5, 12))
    shares = np.mean(runs[:, :, None] == runs[:, None, :], axis=0)[np.triu_indices(12, 1)]
    mean_rand = np.mean([adjusted_rand_score(*pair) for pair in combinations(runs, 2)])
    distance = shares.mean() * (1 - shares.mean()) - shares.var()
    assert compare_runs(runs) == pytest.approx((mean_rand, distance, shares.mean()))


def test_a_gabriel_fold_on_paper():
    # Responses 0, 2, 10, 12 have the mean 6, or the means 1 and 11. The held-out response is 9,
    # and its predictor, 4.5, is nearest to that of 10, or to those of 10 and 12.
    X = np.array([[0, 0], [1, 2], [5, 10], [6, 12], [4.5, 9]])
    rows, columns = np.arange(5) == 4, np.array([False, True])
    errors = fold_errors(ALGORITHMS["kmeans"], Space(X), rows, columns, 5, seed=0)
    np.testing.assert_allclose(errors[[0, 1, 3, 4]], [9, 4, 1, 1])


def test_gabriel_is_exact_without_noise():
    score = judged("gabriel", np.repeat(FOUR[::30], 20, axis=0), k_max=4)
    assert score.pick.k == 4
    assert score.curve.at(4) == pytest.approx(0) != score.curve.at(3)


def test_the_correction_undoes_the_overcount_from_correlation():
    random = np.random.default_rng(0)
    X, groups = blobs(random.normal(0, 6, (3, 10)), size=100)
    X += random.normal(0, 2, (len(X), 1))
    assert judged("gabriel", X).pick.k > 3
    assert judged("gabriel_corrected", X).pick.k == 3
    white = decorrelated(Space(X), groups, seed=0)
    residuals = white - centroids(white, groups)[groups]
    np.testing.assert_allclose(residuals.T @ residuals / (len(X) - 3), np.eye(10), atol=1e-9)


def test_only_the_correction_abstains_on_collinear_columns():
    X = np.column_stack([FOUR, FOUR.sum(axis=1)])
    assert judged("gabriel", X).pick.status == "picked"
    assert "singular" in judged("gabriel_corrected", X).pick.reason


def test_the_spectrum_of_two_triangles():
    triangles = np.kron(np.eye(2), 1 - np.eye(3))
    np.testing.assert_allclose(spectrum(triangles, 4)[0], [0, 0, 1.5, 1.5], atol=1e-12)


def test_the_eigengap_counts_clusters_and_matches_scipys_laplacian():
    score = judged("eigengap", FOUR)
    values = np.linalg.eigvalsh(laplacian(affinities(cdist(FOUR, FOUR), 12), normed=True))
    np.testing.assert_allclose(score.curve.value, np.diff(values)[:8], atol=1e-9)
    assert score.pick.k == 4
    assert judged("eigengap", NOISE).pick.k == 1


@pytest.mark.parametrize("size", [20, 100, 400])
def test_the_eigengap_does_not_grow_with_the_rows(size):
    assert judged("eigengap", blobs([(0, 0), (10, 0), (5, 8.66)], size)[0], k_max=10).pick.k == 3
