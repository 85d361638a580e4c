"""Mixtures as tasks: they stop part-way, and their numbers do not depend on how they are run."""

import threading
from dataclasses import replace

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.mixture import BayesianGaussianMixture

from kdash.algorithms import dirichlet, mixture_merge, mixture_model
from kdash.core.registry import CRITERIA
from kdash.criteria import mixture_pruning
from kdash.engine.cache import MemoryCache
from kdash.engine.plan import score_sweep
from kdash.engine.runner import Runner
from kdash.errors import Cancelled
from kdash.kernels import covariances, em, latent
from tests.support import blobs, study_of

X = softmax(blobs([(0, 0, 0), (2, 0, 0), (0, 3, 0), (9, 0, 9)], size=40)[0] / 4, axis=1)
SWEEPS = ("mixture", "mixture_merge", "latent_class", "dirichlet_mixture")


def steps_after_cancel(monkeypatch, runner, job, owner, name, at):
    """Cancel during call number `at` of the step, which returns only once the run has ended."""
    step, calls, ended = getattr(owner, name), [], threading.Event()

    def counted(*arguments):
        calls.append(name)
        if len(calls) == at:
            runner.cancel()
            assert ended.wait(30)
        return step(*arguments)

    monkeypatch.setattr(mixture_model, "_SPELL", 1)  # as on a huge table
    monkeypatch.setattr(owner, name, counted)
    with pytest.raises(Cancelled):
        job()
    ended.set()
    runner.wait()
    return len(calls) - at


def on_one_thread(**options):
    return replace(study_of(X, k_max=4, **options), tasks=Runner(1, memory=MemoryCache()))


@pytest.mark.parametrize(
    ("algorithm", "owner", "step", "at"),
    [
        ("mixture", em, "iterate", 20),
        ("mixture", covariances, "iterate", 50),
        ("latent_class", latent, "iterate", 20),
        ("dirichlet_mixture", dirichlet, "_newton", 20),
        ("mixture_merge", mixture_merge, "combinations", 1),
    ],
)
def test_a_sweep_takes_no_step_after_cancel(monkeypatch, algorithm, owner, step, at):
    sweep = on_one_thread().sweep(algorithm)
    assert steps_after_cancel(monkeypatch, sweep.tasks, lambda: sweep.fit, owner, step, at) == 0


@pytest.mark.parametrize(
    ("name", "owner", "step"),
    [
        *[(name, em, "iterate") for name in ("cv_likelihood", "bootstrap_lrt", "evanno")],
        *[(name, em, "iterate") for name in ("information_ratio", "lo_mendell_rubin")],
        ("dic", em, "draw_indicators"),
        ("mml", mixture_pruning._Annihilation, "_update"),
        ("rival_penalised_em", mixture_pruning, "compete"),
        ("dirichlet_process", BayesianGaussianMixture, "fit_predict"),
    ],
)
def test_nor_does_a_criterion_that_refits(monkeypatch, name, owner, step):
    sweep = on_one_thread(covariance="full").sweep("mixture")
    assert sweep.fit.models

    def job():
        score_sweep(sweep, CRITERIA[name])

    assert steps_after_cancel(monkeypatch, sweep.tasks, job, owner, step, 1) == 0


@pytest.mark.parametrize("algorithm", SWEEPS)
def test_threads_caches_and_spells_change_no_number(monkeypatch, tmp_path, algorithm):
    def fitted(runner):
        fit = replace(study_of(X, k_max=3), tasks=runner).sweep(algorithm).fit
        return fit.labels, [getattr(model, "bic", model) for model in fit.models.values()]

    seen = []
    serial = fitted(Runner(1, memory=MemoryCache(), on_progress=seen.append))
    assert sum(progress.done > 0 for progress in seen) >= len(serial[0])
    monkeypatch.setattr(mixture_model, "_SPELL", 20_000)
    cold, warm = (Runner(3, cache=tmp_path, memory=MemoryCache()) for _ in range(2))
    for runner in cold, warm:
        np.testing.assert_equal(fitted(runner), serial)
    assert cold.computed and not warm.computed
