import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs

from kdash.core.labels import adjusted_rand
from kdash.kernels.kmeans import kmeans_at, kmeans_sweep, lloyd
from kdash.kernels.sums import cluster_moments
from tests.support import b3, blobs, reference

TABLES = {
    "iris": lambda: reference("iris")[0],
    "galaxies": lambda: reference("galaxies")[0],
    "many blobs": lambda: make_blobs(1000, 10, centers=11, random_state=2)[0],
    "wide": lambda: make_blobs(300, 50, centers=8, random_state=1)[0],
    "noise": lambda: np.random.default_rng(0).random((500, 4)),
}


def within(X, labels):
    return sum(np.sum((X[labels == c] - X[labels == c].mean(axis=0)) ** 2) for c in set(labels))


@pytest.mark.parametrize("name", TABLES)
def test_no_w_is_a_percent_above_scikit_learns(name):
    X = TABLES[name]()
    for k, labels in kmeans_sweep(X, 12, seed=0).items():
        assert within(X, labels) <= 1.01 * KMeans(k, n_init=10, random_state=0).fit(X).inertia_


@settings(max_examples=40, deadline=None, derandomize=True)
@given(arrays(float, st.tuples(st.integers(1, 40), st.integers(1, 3)), elements=st.integers(-3, 3)))
def test_with_repeated_rows_each_k_has_k_clusters_and_w_falls_to_zero(X):
    distinct = len(np.unique(X, axis=0))
    partitions = kmeans_sweep(X, distinct, seed=0)
    assert [set(labels) for labels in partitions.values()] == [
        set(range(k)) for k in range(1, distinct + 1)
    ]
    scatter = [within(X, labels) for labels in partitions.values()]
    assert (np.diff(scatter) < 0).all()
    assert scatter[-1] == 0


@pytest.mark.parametrize("shift, unit", [(1e9, 1), (0, 1e-12), (0, 1e150), (-1e3, 1e-6)])
def test_units_and_origin_do_not_matter(shift, unit):
    X, truth = b3()
    assert adjusted_rand(kmeans_sweep(X * unit + shift, 3, seed=0)[3], truth) == 1


def test_fine_structure_survives_beside_a_far_group():
    X, truth = blobs([(0, 0), (10, 0), (1e9, 1e9), (1e9, 1e9 + 10)])
    assert adjusted_rand(kmeans_sweep(X, 4, seed=0)[4], truth) == 1
    assert adjusted_rand(kmeans_at(X, 4, seed=0).labels, truth) == 1


def test_forty_clusters_are_all_found():
    X, truth = blobs([(12 * i, 12 * j) for i in range(8) for j in range(5)], size=20)
    assert adjusted_rand(kmeans_sweep(X, 40, seed=0)[40], truth) == 1


def test_a_partition_does_not_depend_on_k_max():
    X = TABLES["noise"]()
    short, long = kmeans_sweep(X, 6, seed=3), kmeans_sweep(X, 18, seed=3)
    assert all(np.array_equal(short[k], long[k]) for k in short)


def test_lloyd_equals_scikit_learn_from_the_same_centres():
    X = TABLES["noise"]()
    ours, theirs = lloyd(X, X[:5]), KMeans(5, init=X[:5], tol=0).fit(X)
    assert np.array_equal(ours.labels, theirs.labels_)
    np.testing.assert_allclose(ours.centres, theirs.cluster_centers_)
    assert ours.within == pytest.approx(theirs.inertia_)


def test_no_cluster_is_left_empty():
    X, _ = b3()
    assert set(lloyd(X, np.array([[0, 0], [0, 0], [1e3, 1e3]])).labels) == {0, 1, 2}
    assert set(kmeans_at(np.ones((5, 2)), 3, seed=0).labels) == {0, 1, 2}


@pytest.mark.parametrize("sides", [(1, 1), (9, 6, 3, 1, 1, 1), (1,) * 10])
def test_on_uniform_rows_the_brief_search_is_level_with_ten_starts_of_scikit_learn(sides):
    X = np.random.default_rng(0).random((600, len(sides))) * sides
    found = kmeans_sweep(X, 10, 0, brief=True)
    ours = np.log([cluster_moments(X, labels)[1].sum() for labels in found.values()])
    theirs = np.log([KMeans(k, n_init=10, random_state=0).fit(X).inertia_ for k in found])
    assert np.all(np.diff(ours) < 0) and np.mean(ours - theirs) < 0.003
    assert np.max(ours - theirs) < 0.015
