"""The compiled evidence against plain computations of the same things."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics import silhouette_samples

from kdash.core.space import Space
from kdash.evidence import distance_sums
from kdash.evidence import distance_sums as silhouettes
from kdash.evidence.consensus import CDF_GRID, NOT_DRAWN, consensus_matrix, summarise
from kdash.evidence.scatter import scatters
from tests.support import fixed, study_of

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(203, 3)) + 1e6
PARTITIONS = {k: RANDOM.integers(-1 if k == 4 else 0, k, len(X)) for k in (2, 4, 9)}
PARTITIONS[3] = np.append(2, PARTITIONS[2][1:])  # with a singleton
SPACES = {"euclidean": Space(X), "cityblock": Space(X, "manhattan", X)}


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(distance_sums, "_BLOCK_VALUES", 400)
    monkeypatch.setattr(silhouettes, "_TASK_ROWS", 70)


@pytest.mark.parametrize("metric", SPACES)
def test_silhouettes_equal_scikit_learns(metric):
    sweep = study_of(SPACES[metric]).sweep(fixed(PARTITIONS.values()))
    widths = silhouettes.silhouette_widths(sweep)
    for k, labels in PARTITIONS.items():
        kept = labels >= 0
        distances = cdist(X[kept], X[kept], metric)
        expected = silhouette_samples(distances, labels[kept], metric="precomputed")
        np.testing.assert_allclose(widths[k][kept], expected, atol=1e-12)
        assert np.isnan(widths[k][~kept]).all()


@pytest.mark.parametrize("power", [1, 2])
@pytest.mark.parametrize("metric", SPACES)
def test_scatter_is_the_sum_over_pairs(metric, power):
    found = scatters(SPACES[metric], list(PARTITIONS.values()), power)
    for (k, labels), by_cluster in zip(PARTITIONS.items(), found, strict=True):
        members = [X[labels == c] for c in range(k)]
        expected = [np.sum(cdist(m, m, metric) ** power) / (2 * len(m)) for m in members]
        np.testing.assert_allclose(by_cluster, expected, rtol=1e-10)


def test_consensus_counts_pairs():
    labels = np.random.default_rng(1).integers(NOT_DRAWN, 3, (4, 70)).astype(np.int16)
    first, second = labels[:, :, None], labels[:, None, :]
    both = np.sum((first != NOT_DRAWN) & (second != NOT_DRAWN), axis=0)
    expected = np.sum((first == second) & (first >= 0), axis=0) / np.where(both, both, np.nan)
    np.testing.assert_array_equal(consensus_matrix(labels), expected)
    pairs = expected[np.triu_indices(70, 1)]
    assert np.isnan(pairs).any()
    pairs, summary = pairs[~np.isnan(pairs)], summarise(labels)
    np.testing.assert_allclose(summary.cdf, [np.mean(pairs <= x + 1e-9) for x in CDF_GRID])
    assert summary.area == pytest.approx(1 - pairs.mean())
