"""Latent classes, against poLCA's manual and against the likelihood written out."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.special import expit, logsumexp
from scipy.stats import norm

import kdash
from kdash.algorithms.latent_class import is_categorical, latent_class
from kdash.core.labels import adjusted_rand
from kdash.core.space import Space
from kdash.data import DataOptions, prepare
from tests.support import REFERENCE

POLCA = {
    "carcinoma": ({2: -317.2568, 3: -293.705, 4: -289.2858}, 3),
    "values": ({1: -543.6498, 2: -504.4677, 3: -503.3011}, 2),
    "gss82": ({2: -2783.268, 3: -2754.545, 4: -2746.621}, 3),
}
WORDS = np.array(["oak", "elm", "ash", "yew"])


def space_of(table, **options):
    return prepare(table, DataOptions(**options)).space


def survey(k, seed, n=400, questions=8):
    """Each class favours one unordered answer to each question."""
    rng = np.random.default_rng(seed)
    groups = rng.integers(k, size=n)
    favoured = rng.integers(4, size=(k, questions))[groups]
    answers = np.where(
        rng.random(favoured.shape) < 0.7, favoured, rng.integers(4, size=favoured.shape)
    )
    return pd.DataFrame(WORDS[answers]).add_prefix("q"), groups


@pytest.mark.parametrize("name", POLCA)
def test_log_likelihoods_and_the_pick_of_bic_are_polcas(name):
    expected, k = POLCA[name]
    path = REFERENCE / f"latent_{name}.csv"
    models = latent_class(space_of(path), 4, 0).models
    assert {j: models[j].log_likelihood for j in expected} == pytest.approx(expected, abs=2e-3)
    result = kdash.analyze(path)
    assert (result.k, result.algorithm) == (k, "latent_class")
    assert kdash.analyze(path, algorithms="latent_class", criteria="bic", k_max=4).k == k


def test_missing_answers_and_a_measured_column_enter_as_the_likelihood_says():
    rng = np.random.default_rng(0)
    groups = rng.integers(2, size=200)
    ticks = (rng.random((200, 3)) < 0.15 + 0.7 * groups[:, None]).astype(float)
    X = np.c_[ticks, rng.normal(10 * groups, 4)]
    filled = rng.random(X.shape) < 0.15

    def misfit(theta):
        p, means, sds = (
            expit(theta[1:7]).reshape(2, 1, 3),
            theta[7:9, None],
            np.exp(theta[9:, None]),
        )
        cells = np.dstack([np.log(np.where(ticks, p, 1 - p)), norm.logpdf(X[:, 3], means, sds)])
        weights = np.log(expit([[theta[0]], [-theta[0]]]))
        return -logsumexp(weights + np.where(filled, 0, cells).sum(axis=2), axis=0).sum()

    best = minimize(misfit, np.r_[0, -1, -1, -1, 1, 1, 1, 0, 10, 1, 1])
    model = latent_class(Space(X, filled=filled), 2, 0).models[2]
    assert (model.log_likelihood, model.parameters) == (pytest.approx(-best.fun, abs=1e-3), 11)


@pytest.mark.parametrize("k", [1, 3])
def test_unordered_answers_with_holes_give_their_classes(k):
    table, groups = survey(k, seed=k)
    result = kdash.analyze(table.mask(np.random.default_rng(0).random(table.shape) < 0.1))
    assert (result.k, result.algorithm) == (k, "latent_class")
    assert adjusted_rand(result.labels.to_numpy(), groups) > 0.9
    assert result.row_confidence.between(1 / k - 1e-9, 1 + 1e-9).all()


def test_a_range_that_ends_before_the_classes_do_says_at_least():
    assert repr(kdash.analyze(survey(4, 0)[0], k_max=2)).startswith("At least 2 clusters")


def test_two_camps_with_wings_offer_the_camps():
    rng = np.random.default_rng(0)
    camp, wing = rng.integers(2, size=(2, 800, 1))
    yes = np.c_[np.repeat(0.05 + 0.9 * camp, 10, 1), np.repeat(0.15 + 0.7 * wing, 4, 1)]
    result = kdash.analyze((rng.random(yes.shape) < yes).astype(int))
    assert (result.k, result.alternatives[0].k) == (4, 2)


def test_ratings_and_measurements_are_not_left_to_latent_classes():
    rng = np.random.default_rng(0)
    ratings = pd.DataFrame(rng.integers(1, 6, (200, 6))).add_prefix("r")
    words = survey(2, 0, 200)[0]
    assert is_categorical(space_of(words.join(ratings[["r0"]]), metric="gower"))
    assert not is_categorical(space_of(ratings.join(words[["q0"]]), metric="gower"))
    assert not is_categorical(space_of(words.assign(size=rng.normal(size=200)), metric="gower"))


def test_criteria_for_gaussian_mixtures_abstain():
    asked = {"algorithms": "latent_class", "criteria": ["icl", "evanno", "mml"], "k_max": 4}
    picks = kdash.analyze(survey(3, 3)[0], **asked).picks.set_index("criterion")
    assert picks.k["icl"] == 3
    assert picks.reason[["evanno", "mml"]].str.contains("Gaussian mixtures only").all()
