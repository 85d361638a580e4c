import numpy as np
import pandas as pd
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import kdash
from kdash.core.labels import adjusted_rand
from kdash.engine.analysis import analysis_of
from tests.support import b3, blobs


@parametrize_with_checks([kdash.AutoCluster(k_max=4, options={"references": 2})])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_a_pipeline_assigns_new_rows():
    (X, truth), (new, new_truth) = b3(), b3(seed=1)
    model = make_pipeline(StandardScaler(), kdash.AutoCluster()).fit(X)
    assert model[-1].n_clusters_ == 3
    assert adjusted_rand(np.r_[model[-1].labels_, model.predict(new)], np.r_[truth, new_truth]) == 1


def test_a_table_with_text_and_holes_gets_the_labels_of_analyze():
    penguins = kdash.example("penguins")
    model = kdash.AutoCluster().fit(penguins)
    assert model.labels_.tolist() == kdash.analyze(penguins).labels.tolist()
    assert model.predict(penguins).tolist() == model.labels_.tolist()


@pytest.fixture(scope="module")
def among_noise():
    """Two groups in two of thirty columns, where a row's nearest is often in the other group."""
    X, truth = blobs([(0, 0), (6, 6)], size=600)
    return np.c_[X / X.std(axis=0), np.random.default_rng(1).normal(size=(1200, 28))], truth


def test_new_rows_are_compared_where_the_clusters_show(among_noise):
    X, truth = among_noise
    assert adjusted_rand(kdash.AutoCluster().fit(X[::4]).predict(X), truth) > 0.99


def test_so_are_the_rows_outside_a_sample(among_noise):
    X, truth = among_noise
    assert adjusted_rand(kdash.analyze(X, max_rows=300).labels.to_numpy(), truth) > 0.99


def test_a_far_new_row_is_an_outlier():
    model = kdash.AutoCluster().fit(b3()[0])
    assert model.predict([[0, 0], [1000, 0], [5, -60]]).tolist() == [model.labels_[0], -1, -1]


def test_an_outlier_in_a_noise_column_does_not_pass_its_label_on(among_noise):
    X = among_noise[0].copy()
    X[:40:4, 20] = 300 * np.arange(1, 11)
    model = kdash.AutoCluster().fit(X[::4])
    assert analysis_of(model.result_).verdict.projection is not None
    assert np.flatnonzero(model.predict(X) == -1).tolist() == list(range(0, 40, 4))


def test_every_batch_is_read_with_the_decimal_mark_of_the_fit():
    X, truth = blobs([(1.25, 1.25), (9.25, 9.25)], sd=0.3)
    cells = pd.DataFrame(X, columns=["a", "b"]).map(lambda x: f"{x:.3f}".replace(".", ","))
    cells.iloc[0] = "1,25"  # the only cells that settle the mark
    model = kdash.AutoCluster().fit(cells)
    assert adjusted_rand(model.labels_, truth) == 1
    for row in (1, 60):
        assert model.predict(cells[row : row + 1]).tolist() == [model.labels_[row]]
