"""Stability by cluster, by row and against one population."""

import numpy as np
import pytest

from kdash.diagnostics.stability import (
    cluster_stability,
    consensus_null,
    count_votes,
    wavering_rows,
)
from kdash.errors import NotApplicable
from kdash.evidence.consensus import NOT_DRAWN
from kdash.evidence.resampling import STABLE
from tests.support import b3, blobs, fixed, study_of

X, GROUPS = b3()


def test_a_real_cluster_is_stable_and_the_halves_of_a_round_one_are_not():
    data, groups = blobs([(0,) * 30, (20,) * 30], size=[30, 90])
    sweep = study_of(data, k_max=3, resamples=20).sweep("kmeans")
    labels = sweep.fit.labels[3]
    found, real = cluster_stability(sweep, labels), np.arange(3) == labels[0]
    assert (found.jaccard[real].item(), found.dissolved[real].item()) == (1, 0)
    assert (found.jaccard[~real] < STABLE).all()
    assert (found.dissolved[~real] > 0).all()
    assert list(cluster_stability(sweep, groups).jaccard) == [1, 1]


def test_votes_on_paper():
    resampled = np.array([[1, 1, 1, 0, 0], [0, 0, 1, 1, NOT_DRAWN], [NOT_DRAWN] * 5])
    votes = count_votes(np.array([0, 0, 0, 1, 1]), resampled)
    assert votes.tolist() == [[2, 0], [2, 0], [1, 1], [0, 2], [0, 1]]


def test_only_the_row_between_two_clusters_wavers():
    between = (X[GROUPS == 0].mean(axis=0) + X[GROUPS == 1].mean(axis=0)) / 2
    sweep = study_of(np.vstack([X, between]), k_max=3, resamples=20).sweep("kmeans")
    found = wavering_rows(sweep, np.append(GROUPS, 0))
    assert (list(found.position), list(found.rival)) == ([150], [1])
    assert 0.1 < found.share.item() < 0.9


def test_a_row_that_is_always_put_elsewhere_is_steady_and_comes_last():
    between = (X[GROUPS == 0].mean(axis=0) + X[GROUPS == 1].mean(axis=0)) / 2
    sweep = study_of(np.vstack([X, between]), k_max=3, resamples=20).sweep("kmeans")
    found = wavering_rows(sweep, np.concatenate([[2], GROUPS[1:], [0]]))
    assert list(found.position) == [150, 0]
    assert (found.share.iloc[1], found.unsteadiness.iloc[1]) == (1, 0)


def test_rows_keep_their_positions_when_a_large_table_is_sampled():
    data, labels = blobs([(0, 0), (20, 0)], size=600)
    labels[-20:] = 0
    sweep = study_of(data, k_max=2, resamples=6).sweep("kmeans")
    found = wavering_rows(sweep, labels)
    assert len(found.position) > 10
    assert found.position.min() >= 1_180
    assert cluster_stability(sweep, labels).jaccard.tolist() == pytest.approx(
        [0.97, 0.97], abs=0.02
    )


def test_consensus_beats_its_null_only_where_there_are_clusters():
    options = {"k_max": 3, "resamples": 10, "references": 9}
    clustered = consensus_null(study_of(X, **options).sweep("kmeans"))
    assert (clustered.pac[1], clustered.p_value[1]) == (0, 0.1)
    # One long cloud halves alike every time, but so do its references.
    cloud = np.random.default_rng(0).normal(size=(150, 2)) * [10, 1]
    single = consensus_null(study_of(cloud, **options).sweep("kmeans"))
    assert single.pac[0] < 0.15
    assert (single.p_value > 0.1).all()


@pytest.mark.parametrize("measure", [cluster_stability, wavering_rows])
def test_what_cannot_be_resampled_says_why(measure):
    study = study_of(X, k_max=2)
    with pytest.raises(NotApplicable, match="cannot be rerun"):
        measure(study.sweep(fixed([GROUPS])), GROUPS)
    with pytest.raises(NotApplicable, match="single cluster"):
        measure(study.sweep("kmeans"), GROUPS * 0)
    with pytest.raises(NotApplicable, match="up to k = 2"):
        measure(study.sweep("kmeans"), GROUPS)
