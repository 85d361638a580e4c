import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import make_moons
from sklearn.preprocessing import normalize

import kdash
from kdash.core.space import Space
from kdash.diagnostics.profiles import shares_of
from kdash.engine import sampling
from kdash.engine.analysis import analysis_of
from kdash.engine.cache import MemoryCache
from kdash.engine.partition import Partition
from kdash.engine.runner import Runner
from kdash.engine.sampling import draw_sample
from tests.support import blobs

N = 30_000


def sample_of(space, size=1000, **runner):
    return draw_sample(space, size, 0, Runner(memory=MemoryCache(), **runner))


def with_rare_group(p):
    """Two large clusters, and a third of 0.2% of the rows."""
    X, truth = blobs([[0] * p, [-12] * p], size=N // 2)
    truth[:60], X[:60, 0] = 2, X[:60, 0] + 14
    return X, truth


@pytest.mark.parametrize("p", [1, 2, 20])
def test_a_rare_group_is_topped_up_and_labels_its_own_rows(p):
    X, truth = with_rare_group(p)
    sample = sample_of(Space(X))
    assert len(np.unique(sample.rows)) == 1000
    assert (sample.topped_up, np.sum(truth[sample.rows] == 2)) == (1, 20)
    assert np.array_equal(truth[sample.rows][sample.nearest], truth)


def test_the_verdict_finds_it_and_the_notes_say_how():
    X, truth = with_rare_group(5)
    result = kdash.analyze(X, max_rows=1500, k_max=6, scale="none", references=4)
    assert kdash.compare(result.labels, truth)["error_rate"] < 0.001
    assert result.k == 3
    assert any("more than their share" in note for note in result.notes)


@pytest.mark.parametrize("p", [1, 2, 20])
@pytest.mark.parametrize("law", ["normal", "uniform", "standard_cauchy", "lognormal", "poisson"])
def test_tails_are_not_topped_up(law, p):
    X = getattr(np.random.default_rng(0), law)(size=(N, p)).astype(float)
    assert sampling._choose_rows(Space(X), 1000, 0)[1] == 0


@pytest.mark.parametrize("shift, unit", [(0, 1), (1e9, 1), (0, 1e-12)])
def test_every_row_gets_its_nearest_sampled_row(shift, unit):
    X = np.random.default_rng(0).standard_t(2, (3000, 3)) * unit + shift
    sample = sample_of(Space(X), 300)
    distances = cdist(X, X[sample.rows])
    found = distances[np.arange(len(X)), sample.nearest]
    np.testing.assert_allclose(found, distances.min(axis=1), rtol=1e-4)


@pytest.mark.parametrize("metric", ["manhattan", "precomputed"])
def test_other_metrics_decide_which_row_is_nearest(metric):
    X = np.random.default_rng(0).random((600, 4))
    distances = cdist(X, X, "cityblock")
    sample = sample_of(Space(X, metric, X if metric == "manhattan" else distances), 100)
    assert np.array_equal(sample.nearest, distances[:, sample.rows].argmin(axis=1))


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
def test_labels_follow_curved_clusters(metric, monkeypatch):
    monkeypatch.setattr(sampling, "_DISTANCES", 0)  # as for a million rows
    X, truth = make_moons(N, noise=0.04, random_state=0)
    sample = sample_of(Space(X) if metric == "euclidean" else Space(X, metric, X))
    assert np.array_equal(truth[sample.rows][sample.nearest], truth)


@pytest.mark.parametrize("far", [30, 1000])
def test_wild_rows_are_outliers_whether_sampled_or_not(far):
    X, truth = blobs([(0, 0, 0), (10, 0, 0), (5, 9, 0)], size=4000)
    random = np.random.default_rng(1)
    wild, directions = random.choice(len(X), 25, replace=False), random.normal(size=(25, 3))
    X[wild] += far * random.uniform(1, 3, (25, 1)) * normalize(directions)
    result = kdash.analyze(X, max_rows=1500, references=2)
    outliers = np.flatnonzero(result.labels == -1)
    assert result.k == 3 and not np.isin(wild, analysis_of(result).sample.rows).all()
    assert np.isin(wild, outliers).all() and len(outliers) <= 27
    assert (result.row_confidence[wild] == 0).all()
    assert f"Set apart as outliers, with the label -1: {len(outliers)} rows." in result.notes
    assert kdash.compare(result.labels, truth)["error_rate"] < 0.001


def test_scatter_explained_is_that_of_the_whole_table():
    X, _ = with_rare_group(5)
    result = kdash.analyze(X, max_rows=1500, k_max=6, scale="none", references=4)
    kept = result.labels[result.labels >= 0]
    groups, rows = pd.DataFrame(X).loc[kept.index].groupby(kept), X[kept.index]
    between = groups.size() * ((groups.mean() - rows.mean(axis=0)) ** 2).sum(axis=1)
    shares = shares_of(Partition.of(result))
    np.testing.assert_allclose(shares.explained, between / (len(rows) * rows.var(axis=0).sum()))
