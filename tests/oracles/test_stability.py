"""Criteria that resample or rerun, against other implementations."""

import math
from types import SimpleNamespace

import numpy as np
import pytest

from kdash.core.keys import generator
from kdash.criteria import gabriel, stability
from tests.oracles.stored import (
    assert_within_chance,
    numbers,
    standard_error,
    tables,
    values,
)
from tests.support import judged, reference

RESAMPLES = 200


def ward_curve(criterion, name):
    return judged(criterion, reference(name)[0], "ward", k_max=5, resamples=RESAMPLES).curve


@pytest.mark.parametrize(
    ("criterion", "comparisons"),
    [("subsampling", RESAMPLES // 2), ("bootstrap", RESAMPLES // 2), ("added_noise", RESAMPLES)],
)
def test_agreement_under_perturbation_is_skstabs(criterion, comparisons):
    oracle = values("python_public_code", criterion)["iris"]
    error = standard_error(oracle, comparisons)
    assert_within_chance(ward_curve(criterion, "iris").value, oracle["mean"], error)


@tables("python_public_code", "lange")
def test_lange_is_skstabs_label_transfer(name, oracle):
    errors, by_chance = np.array([oracle[part]["mean"] for part in ("errors", "by_chance")])
    ratio = errors / by_chance
    parts = [standard_error(oracle[part], RESAMPLES) for part in ("errors", "by_chance")]
    error = np.hypot(parts[0], ratio * parts[1]) / by_chance
    assert_within_chance(ward_curve("lange", name).value, ratio, error)


@tables("r_packages", "algorithm_rand")
def test_agreement_across_algorithms_is_clues(name, oracle):
    curve = judged("algorithm_rand", reference(name)[0], "ward", k_max=4).curve
    found = np.transpose([curve.details[peer] for peer in ("kmeans", "pam", "average")])
    np.testing.assert_allclose(found, oracle, rtol=1e-8)
    assert curve.value == pytest.approx(np.mean(oracle, axis=1), rel=1e-8)


@pytest.mark.parametrize("oracle", values("r_packages", "restarts"))
def test_restarts_are_compared_as_by_clue(oracle):
    runs = np.array([numbers(run) for run in oracle["runs"]])
    adjusted_rand, distance, _ = stability.compare_runs(runs)
    assert adjusted_rand == pytest.approx(oracle["adjusted_rand"], rel=1e-8)
    # clue counts the pairs of rows that one run joins and the other parts.
    assert 2 * distance * math.comb(runs.shape[1], 2) == pytest.approx(oracle["parted"], rel=1e-8)


def gabriel_errors(criterion, name, k_max, seed=0):
    """The authors average over the held-out columns, where kdash sums."""
    X = reference(name)[0]
    return judged(criterion, X, k_max=k_max, seed=seed).curve.value / (X.shape[1] / 2)


@tables("r_public_code", "gabriel")
def test_gabriel_has_its_authors_errors_on_the_same_folds(name, oracle, monkeypatch):
    def dealing(seed, purpose):
        folds = {"row folds": oracle["rows"], "column folds": oracle["columns"]}
        if purpose in folds:
            return SimpleNamespace(permutation=lambda _: numbers(folds[purpose]))
        return generator(seed, purpose)

    monkeypatch.setattr(gabriel, "generator", dealing)
    monkeypatch.setattr("scipy.stats.ortho_group.rvs", lambda p, **_: np.eye(p))
    assert gabriel_errors("gabriel", name, 4) == pytest.approx(oracle["plain"], rel=1e-8)
    # The authors add 1e-5 to the singular values.
    whitened = gabriel_errors("gabriel_corrected", name, 4)
    assert whitened == pytest.approx(oracle["whitened"], rel=1e-4)


@tables("r_public_code", "gabriel_corrected")
def test_corrected_gabriel_has_its_authors_errors_over_random_rotations(name, oracle):
    runs = [gabriel_errors("gabriel_corrected", name, 3, seed) for seed in range(10)]
    assert_within_chance(np.mean(runs, axis=0), oracle["mean"], standard_error(oracle, len(runs)))
