"""The ensemble, its null, and Leiden."""

from itertools import takewhile

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import adjusted_rand_score

import kdash
from kdash.algorithms.ensemble import ensemble, lone_columns
from kdash.algorithms.ensemble import null as nulls
from kdash.algorithms.ensemble.pool import Pool, adjusted_rands
from kdash.algorithms.leiden import (
    RESOLUTIONS,
    communities,
    leiden,
    nearest_neighbours,
    shared_neighbours,
)
from kdash.core.labels import adjusted_rand
from kdash.core.records import INLINE
from kdash.core.space import Space
from kdash.datasets import make_clusters
from tests.support import blobs


def rng(seed=0):
    return np.random.default_rng(seed)


def test_adjusted_rands_are_scikit_learns():
    first, second = rng().integers(5, size=(3, 90)), rng(1).integers(2, size=(4, 90))
    expected = [[adjusted_rand_score(a, b) for b in second] for a in first]
    np.testing.assert_allclose(adjusted_rands(first, second), expected, atol=1e-12)


def test_agreement_is_the_mean_best_match_of_all_members_but_the_best():
    halves, thirds, other = np.arange(60) // 30, np.arange(60) // 20, np.arange(60) % 2
    members = (0, "kmeans"), (0, "ward"), (0, "ward"), (1, "ward")
    pool = Pool(np.array([halves, other, thirds, other]), members, {})
    expected = (adjusted_rand_score(halves, thirds) + adjusted_rand_score(halves, other)) / 2
    assert pool.agreement(halves[None]) == pytest.approx([expected])


def test_a_null_table_keeps_margins_and_correlations_but_no_humps():
    trait = rng().normal(size=(2000, 1))
    X = trait + rng(1).normal(size=(2000, 4))
    X[:, 1], X[:, 2] = np.exp(X[:, 1]), X[:, 2] > 1
    X[:, 3] += 9 * (X[:, 3] > 0)
    drawn = nulls.null_table(Space(X), rng(2)).X
    np.testing.assert_allclose(stats.spearmanr(drawn)[0], stats.spearmanr(X)[0], atol=0.04)
    assert max(stats.ks_2samp(drawn[:, j], X[:, j])[0] for j in (0, 1)) < 0.03
    np.testing.assert_array_equal(np.sort(drawn[:, 2]), np.sort(X[:, 2]))
    assert np.mean((drawn[:, 3] > 1) & (drawn[:, 3] < 8)) > 0.1


def test_a_null_table_gives_each_row_one_level_of_a_category():
    X = np.c_[rng().normal(size=90), np.eye(3)[np.arange(90) % 3]]
    drawn = nulls.null_table(Space(X, owners=np.array([0, 1, 1, 1])), rng()).X[:, 1:]
    assert np.all(drawn.sum(axis=1) == 1) and np.all(drawn.sum(axis=0) == 30)


def test_methods_agree_on_halves_of_a_long_cloud_but_the_test_is_not_fooled():
    long = rng().normal(size=(400, 1)) + rng(1).normal(0, 0.2, (400, 4))
    found = ensemble(Space(long, axes="rescalable"), 2, 0).ensemble
    test = nulls.tested(found, found.pool.labels[found.best[2]], 0, INLINE)
    assert test.agreement > 0.6 and not test.passed


def test_rows_beyond_the_pool_are_labelled_nearly_as_well_as_by_the_true_centres():
    X, truth = blobs([(0, 0, 0), (3.5, 0, 0), (0, 3.5, 0)], 1000)
    assert adjusted_rand(ensemble(Space(X), 3, 0).labels[3], truth) > 0.8


def test_a_column_is_lone_only_beside_several_that_hang_together():
    noise = rng().normal(size=(300, 5))
    assert not lone_columns(Space(noise)).any()
    noise[:, :4] += 2 * rng(1).normal(size=(300, 1))
    assert lone_columns(Space(noise)).tolist() == [False] * 4 + [True]


def test_links_are_weighted_by_the_jaccard_index_of_neighbourhoods():
    nearest = nearest_neighbours(Space(rng().normal(size=(60, 3))))
    graph, sets = shared_neighbours(nearest).toarray(), [{i, *row} for i, row in enumerate(nearest)]
    expected = [
        [(i != j and (j in a or i in b)) * len(a & b) / len(a | b) for j, b in enumerate(sets)]
        for i, a in enumerate(sets)
    ]
    np.testing.assert_allclose(graph, expected)


def test_no_single_move_raises_the_modularity_of_leidens_communities():
    graph = shared_neighbours(nearest_neighbours(Space(make_clusters(90, 3, overlap=0.1)[0])))
    weights, labels = graph.toarray(), communities(graph, 0.5, 0)
    degrees = weights.sum(axis=1)
    gains = weights - 0.5 * np.outer(degrees, degrees) / degrees.sum()
    np.fill_diagonal(gains, 0)
    np.testing.assert_array_equal((gains @ np.eye(labels.max() + 1)[labels]).argmax(axis=1), labels)


def test_leiden_keeps_what_a_walk_through_every_resolution_keeps():
    for X in (blobs(8 * np.eye(4))[0], np.random.default_rng(0).normal(size=(200, 4))):
        graph = shared_neighbours(nearest_neighbours(Space(X)))
        every = (communities(graph, resolution, 0) for resolution in RESOLUTIONS)
        kept = {each.max() + 1: each for each in takewhile(lambda each: each.max() < 12, every)}
        found = leiden(Space(X), 12, 0).labels
        assert found.keys() == {1, *kept} and all(np.array_equal(found[k], kept[k]) for k in kept)


def test_leiden_can_be_asked_for_and_names_its_resolutions():
    X, truth = make_clusters(300, 4, 6)
    result = kdash.analyze(X, algorithms="leiden")
    assert adjusted_rand(result.labels.to_numpy(), truth) > 0.95
    assert any("resolution is" in note and "k = 4" in note for note in result.notes)
