import tracemalloc

import numpy as np
import pytest
from scipy.cluster.hierarchy import is_valid_linkage, linkage
from scipy.spatial.distance import pdist

from kdash.algorithms.linkage import build_tree
from kdash.core.space import Space
from kdash.kernels.linkages import centroid_tree, single_tree, stored_tree

TREES = {
    "single": single_tree,
    "centroid": centroid_tree,
    "average": lambda X: stored_tree(pdist(X), len(X), complete=False),
    "complete": lambda X: stored_tree(pdist(X), len(X), complete=True),
}


def ratings(seed, shape=(200, 4)):
    """Repeated rows, and few different distances."""
    return np.random.default_rng(seed).integers(4, size=shape).astype(float)


@pytest.mark.parametrize("shape", [(2, 1), (3, 2), (17, 3), (400, 1), (400, 20)])
@pytest.mark.parametrize("method", TREES)
def test_trees_equal_scipys_and_leave_the_rows_alone(method, shape):
    X = np.asfortranarray(np.random.default_rng(0).standard_t(3, shape) + 1e3)
    given = X.copy()
    np.testing.assert_allclose(TREES[method](X), linkage(given, method), rtol=1e-8)
    np.testing.assert_array_equal(X, given)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("method", ["single", "average", "complete"])
def test_ties_are_broken_as_scipy_breaks_them(method, seed):
    X = ratings(seed)
    np.testing.assert_allclose(TREES[method](X), linkage(X, method), rtol=1e-12)


@pytest.mark.parametrize("X", [ratings(0), ratings(1, (60, 1)), np.ones((9, 2))])
def test_with_ties_centroid_linkage_always_merges_two_closest_means(X):
    members = {row: [row] for row in range(len(X))}
    for name, (a, b, height, size) in enumerate(centroid_tree(X), len(X)):
        means = {cluster: X[rows].mean(axis=0) for cluster, rows in members.items()}
        assert height == pytest.approx(pdist(list(means.values())).min(), abs=1e-12)
        assert height == pytest.approx(np.linalg.norm(means[a] - means[b]), abs=1e-12)
        members[name] = members.pop(a) + members.pop(b)
        assert size == len(members[name])


@pytest.mark.parametrize("method", TREES)
def test_distances_that_overflow_still_give_a_tree(method):
    assert is_valid_linkage(TREES[method](np.arange(6.0)[:, None] * 1e200))


@pytest.mark.parametrize("method", [*TREES, "ward"])
@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
def test_many_rows_get_the_tree_of_their_metric(method, metric):
    X, features = np.random.default_rng(0).normal(size=(2, 600, 3))
    space = Space(X) if metric == "euclidean" else Space(X, metric, features)
    by_coordinates = space.euclidean or method in ("ward", "centroid")
    condensed = pdist(X) if by_coordinates else pdist(features, "cityblock")
    np.testing.assert_allclose(build_tree(space, method), linkage(condensed, method), rtol=1e-9)


@pytest.mark.parametrize("method", [*TREES, "ward"])
def test_the_distances_of_many_rows_are_held_once_at_most(method):
    space = Space(np.random.default_rng(0).normal(size=(2000, 3)))
    build_tree(space, method)  # compiling takes memory too
    tracemalloc.start()
    try:
        build_tree(space, method)
        copies = tracemalloc.get_traced_memory()[1] / (4 * space.n**2)
    finally:
        tracemalloc.stop()
    assert copies < (1.1 if method in ("average", "complete") else 0.1)
