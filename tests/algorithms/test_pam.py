from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from kdash.algorithms.pam import build, find_medoids
from kdash.core.algorithm import ALGORITHMS
from kdash.core.labels import adjusted_rand
from kdash.core.space import Space
from tests.support import REFERENCE_SETS, blobs, reference


def cost(distances, medoids):
    return distances[medoids].min(axis=0).mean()


@pytest.mark.parametrize("name", REFERENCE_SETS)
def test_medoids_labels_and_costs_are_those_of_r(name):
    X, stored = reference(name)
    expected, distances = stored["partitions"]["pam"], cdist(X, X)
    medoids, values = find_medoids(distances, 8), expected["values"]
    costs = [cost(distances, found) for found in medoids]
    np.testing.assert_allclose(costs, values["pam_objective"], rtol=1e-9)
    for k, labels in ALGORITHMS["pam"].fit(Space(X), 8, 0).labels.items():
        assert adjusted_rand(labels, np.array(expected["labels"][k - 1]) - 1) == 1
    if name != "galaxies":  # where other medoids give the same labels and cost
        assert [list(found) for found in medoids] == list(map(sorted, expected["medoids"]))
        built = [cost(distances, build(distances, k)) for k in range(1, 9)]
        np.testing.assert_allclose(built, values["pam_objective_build"], rtol=1e-9)


@given(st.lists(st.tuples(st.integers(0, 6), st.integers(0, 6)), min_size=2, max_size=12))
def test_no_exchange_lowers_the_cost(rows):
    distances = cdist(rows, rows, "cityblock")
    found = find_medoids(distances, 4)
    assert len(found) == min(4, len(set(rows)))
    for medoids in found:
        for leaving, joining in product(medoids, range(len(rows))):
            other = np.where(medoids == leaving, joining, medoids)
            assert cost(distances, other) >= cost(distances, medoids) - 1e-12


def test_it_follows_the_metric_and_not_the_coordinates():
    rays = np.array([[1, 0.0], [9, 0.1], [20, 0], [0, 1], [0.1, 9], [0, 20]])
    labels = ALGORITHMS["pam"].fit(Space(rays, "cosine", rays), 2, 0).labels[2]
    assert list(labels) == [0, 0, 0, 1, 1, 1]


def test_a_large_table_is_sampled_and_says_so():
    X, groups = blobs([(0, 0), (12, 0), (6, 12)], size=1_000)
    fit = ALGORITHMS["pam"].fit(Space(X), 3, 0)
    assert adjusted_rand(fit.labels[3], groups) == 1
    assert "sample of 2,000 of the 3,000 rows" in fit.notes[0]
