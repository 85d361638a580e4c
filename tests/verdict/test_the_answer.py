"""Inputs on which other tools give the wrong number of clusters."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import datasets

import kdash
from kdash.core.labels import adjusted_rand
from kdash.engine.analysis import analysis_of
from kdash.engine.cache import SHARED
from tests.support import b3, blobs


def rng(seed=0):
    return np.random.default_rng(seed)


def recovers(result, truth, at_least=0.95):
    return result.k == truth.max() + 1 and adjusted_rand(result.labels.to_numpy(), truth) > at_least


@pytest.mark.parametrize("k_max", [10, 20, 40])
def test_the_range_of_k_does_not_move_the_answer(k_max):
    assert kdash.analyze(rng().random((300, 2)), k_max=k_max).k == 1
    assert kdash.analyze(b3()[0], k_max=k_max).k == 3


def test_too_short_a_range_says_at_least():
    X, truth = blobs(rng().uniform(-10, 10, (12, 16)), size=84)
    short = kdash.analyze(X, k_max=8)
    assert (short.k, analysis_of(short).verdict.headline, short.confidence) == (
        8,
        "At least 8 clusters",
        "low",
    )
    assert recovers(kdash.analyze(X), truth)


@pytest.mark.parametrize(("k", "p"), [(30, 2), (50, 8)])
def test_the_range_widens_by_itself(k, p):
    grid = 10 * np.indices((6, 5)).reshape(2, -1).T
    X, truth = blobs(grid if p == 2 else rng().uniform(-20, 20, (k, p)), size=20)
    result = kdash.analyze(X)
    assert recovers(result, truth) and not analysis_of(result).verdict.at_least


def test_results_do_not_depend_on_the_cache_or_the_workers():
    X = blobs([(0, 0), (4, 0), (12, 0)], size=60)[0]
    results = []
    for n_jobs in (1, 2):
        SHARED.clear()
        results.append(kdash.analyze(X, n_jobs=n_jobs))
    results.append(kdash.analyze(X))
    for result in results[1:]:
        assert repr(result) == repr(results[0])
        assert result.labels.equals(results[0].labels)
        assert result.row_confidence.equals(results[0].row_confidence)


def test_shuffled_rows_and_columns():
    X, truth = b3()
    order = rng().permutation(len(X))
    assert recovers(kdash.analyze(X[order, ::-1]), truth[order])


def test_the_elbow_curve_never_rises():
    X = blobs(rng().uniform(0, 100, (12, 2)), size=20)[0]
    curves = kdash.analyze(X, k_max=20).curves.query("criterion == 'elbow'")
    assert curves.value.is_monotonic_decreasing


def test_a_narrow_column_beside_a_wide_one():
    truth = np.arange(300) % 2
    result = kdash.analyze(np.c_[rng(1).uniform(0, 1000, 300), rng().normal(truth, 0.05)])
    assert recovers(result, truth)
    assert any("z-scor" in note.lower() or "scaled" in note.lower() for note in result.notes)


@pytest.mark.parametrize("scale", ["auto", "none"])
def test_three_long_strips(scale):
    truth = np.arange(300) % 3
    X = np.c_[rng(1).normal(0, 20, 300), rng().normal(4 * truth, 0.3)]
    assert recovers(kdash.analyze(X, scale=scale), truth)


def test_a_survey_scale_is_not_clusters():
    assert kdash.analyze(rng().integers(1, 6, (300, 2))).k == 1


@pytest.mark.parametrize("columns", [1000, 20_000])
def test_wide_noise(columns):
    assert kdash.analyze(rng().normal(size=(200, columns))).k == 1


@pytest.mark.parametrize(("draw", "columns"), [("random", 4), ("normal", 10)])
def test_many_rows_do_not_turn_one_lump_into_cells(draw, columns):
    assert kdash.analyze(getattr(rng(), draw)(size=(10_000, columns))).k == 1


@pytest.mark.parametrize("shape", [datasets.make_moons, datasets.make_circles])
def test_bent_clusters_stay_whole(shape):
    X, truth = shape(600, noise=0.02, random_state=0)
    assert recovers(kdash.analyze(X), truth)


def test_overlapping_bells_are_found_and_called_so():
    X, truth = blobs([(0, 0), (3, 0)], size=1000)
    result = kdash.analyze(X)
    assert recovers(result, truth, 0.65)
    assert result.confidence != "high"


def test_word_counts_do_not_split_topics_into_steps():
    truth = np.arange(4000) % 3
    words = 200 * truth[:, None] + rng().integers(200, size=(4000, 30))
    words = np.c_[words, rng(1).integers(12_000, size=(4000, 30))]
    X = sparse.csr_array((np.ones(words.size), (np.repeat(np.arange(4000), 60), words.ravel())))
    assert recovers(kdash.analyze(X), truth)


def test_a_far_row_is_an_outlier():
    result = kdash.analyze(np.vstack([b3()[0], [200, 200]]))
    assert result.k == 3
    assert np.flatnonzero(result.labels == -1).tolist() == [150]
    assert result.row_confidence[150] == 0


def test_nested_groups_offer_both_levels():
    corners = np.array([(0, 0), (1, 0), (0.5, 0.866)])
    result = kdash.analyze(blobs((50 * corners[:, None] + 8 * corners).reshape(9, 2), size=30)[0])
    assert {result.k, result.alternatives[0].k} == {3, 9}


@pytest.mark.parametrize("standardised", [False, True])
def test_noise_columns_are_named(standardised):
    X, truth = b3()
    X = np.c_[X / X.std(axis=0) if standardised else X, rng(1).normal(size=(150, 20))]
    names = ["x", "y", *(f"noise{j}" for j in range(20))]
    result = kdash.analyze(pd.DataFrame(X, columns=names))
    assert recovers(result, truth)
    assert analysis_of(result).verdict.uninformative == tuple(names[2:])
    assert any("uninformative" in note.lower() and "noise0" in note for note in result.notes)


def test_repeated_points():
    points = [(0, 0), (1, 5), (7, 2), (9, 9)]
    assert kdash.analyze(np.repeat(points, 100, axis=0)).k == 4


def test_copies_are_not_evidence():
    assert kdash.analyze(np.repeat(rng().normal(size=(60, 2)), 6, axis=0)).k == 1


def test_a_rare_cluster():
    X = np.r_[rng().normal(size=(9980, 4)), rng(1).normal(7, 1, (20, 4))]
    assert recovers(kdash.analyze(X), np.repeat([0, 1], [9980, 20]))


def test_a_rare_cluster_beside_several_large_ones():
    X, truth = blobs(rng().uniform(-10, 10, (4, 12)), size=[2500, 2000, 1500, 20])
    assert recovers(kdash.analyze(X, references=2), truth)


def test_iris():
    result = kdash.analyze(datasets.load_iris().data)
    assert {result.k, result.alternatives[0].k} == {2, 3}


def test_wine():
    X, truth = datasets.load_wine(return_X_y=True)
    assert recovers(kdash.analyze(X), truth, 0.75)


def test_breast_cancer_offers_its_two_groups():
    X, truth = datasets.load_breast_cancer(return_X_y=True)
    result = kdash.analyze(X)
    two = next(answer for answer in (result, *result.alternatives) if answer.k == 2)
    assert adjusted_rand(two.labels.to_numpy(), truth) > 0.55


def test_digits():
    X, truth = datasets.load_digits(return_X_y=True)
    result = kdash.analyze(X)
    assert 8 <= result.k <= 14
    assert adjusted_rand(result.labels.to_numpy(), truth) > 0.6


def test_penguins_follow_species():
    result = kdash.analyze(kdash.example("penguins"))
    species = pd.crosstab(result.labels, result.dataset.table["species"]).drop(-1, errors="ignore")
    assert result.k in (2, 3)
    assert (species.max() / species.sum()).min() > 0.9
