import numpy as np
import pytest
from scipy.cluster.hierarchy import is_monotonic, is_valid_linkage, linkage
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from kdash.kernels.linkages import ward_tree
from kdash.kernels.nearest import nearest_others

SHAPES = [(2, 1), (17, 3), (500, 1), (500, 20)]


@pytest.mark.parametrize("shape", SHAPES)
def test_ward_equals_scipys(shape):
    X = np.random.default_rng(0).standard_t(3, shape) + 1e6
    np.testing.assert_allclose(ward_tree(X), linkage(X, "ward"), rtol=1e-9)


@pytest.mark.parametrize("seed", range(5))
def test_ward_with_ties_is_a_tree_whose_heights_add_up_to_the_scatter(seed):
    X = np.random.default_rng(seed).integers(5, size=(600, 4)) / 10
    tree = ward_tree(X)
    assert is_valid_linkage(tree) and is_monotonic(tree)
    assert np.sum(tree[:, 2] == 0) == len(X) - len(np.unique(X, axis=0))
    assert np.sum(tree[:, 2] ** 2) / 2 == pytest.approx(len(X) * X.var(axis=0).sum())


@pytest.mark.parametrize("shape", SHAPES)
def test_nearest_others_equal_a_trees(shape):
    X, count = np.random.default_rng(0).normal(size=shape), min(10, shape[0] - 1)
    for ours, theirs in zip(nearest_others(X, count), KDTree(X).query(X, count + 1), strict=True):
        np.testing.assert_allclose(ours, theirs[:, 1:])


@pytest.mark.parametrize("apart", [0, 2**12, 2**22, 2**40])
@pytest.mark.parametrize("levels", [2, 50])
def test_nearest_others_are_exact_where_single_precision_is_not_and_the_earlier_wins(apart, levels):
    random = np.random.default_rng(0)
    X = random.integers(levels, size=(400, 5)) + apart * random.integers(3, size=(400, 1))
    distances = cdist(X, X) + np.diag(np.full(400, np.inf))
    expected = np.argsort(distances, axis=1, kind="stable")[:, :7]
    ours, found = nearest_others(X, 7)
    np.testing.assert_array_equal(found, expected)
    np.testing.assert_array_equal(ours, np.take_along_axis(distances, expected, axis=1))


def test_a_single_row_has_no_others():
    assert nearest_others(np.ones((1, 3)), 0)[1].shape == (1, 0)
