"""Mixture and splitting criteria that R gave no numbers for: on paper, and where they work."""

import numpy as np
import pytest
from scipy.linalg import block_diag
from scipy.stats import goodness_of_fit, kstest, norm

from kdash.algorithms.mixture import mixture
from kdash.core.forms import CODES
from kdash.core.registry import CRITERIA
from kdash.core.space import Space
from kdash.criteria.mixture_pruning import count_survivors, survivors_curve
from kdash.criteria.mixture_refits import bootstrap_p, convergence_rate, delta_k, held_out_curve
from kdash.criteria.normal_splits import anderson_darling, bic_gain, projected_misfit
from kdash.criteria.penalised_likelihood import complexity
from kdash.datasets import make_clusters
from kdash.engine.plan import score_sweep
from kdash.kernels.kmeans import lloyd
from kdash.kernels.rivals import compete
from tests.support import b3, blobs, judged, reference, study_of

pytestmark = pytest.mark.filterwarnings("error")

FINDS_THREE = (
    *("bic", "icl", "mml", "icomp", "cv_likelihood", "bootstrap_lrt", "evanno"),
    *("nec", "information_ratio", "lo_mendell_rubin", "dic"),
    *("rival_penalised_em", "dirichlet_process", "g_means", "pg_means"),
)
FINDS_NONE = (
    *("bic", "icl", "nec", "mml", "cv_likelihood", "bootstrap_lrt", "dirichlet_process"),
    *("lo_mendell_rubin", "x_means", "g_means", "pg_means"),
)
TWO_FAR = np.concatenate([np.tile([-1.0, 1.0], 10), np.tile([99.0, 101.0], 10)])[:, None]


def picks(names, X, **options):
    study = study_of(X, k_max=6, resamples=10, **options)
    criteria = [CRITERIA[name] for name in names]
    return {c.name: score_sweep(study.sweep(c.tied_to or "mixture"), c).pick.k for c in criteria}


def test_three_round_clusters():
    assert picks(FINDS_THREE, b3()[0]) == dict.fromkeys(FINDS_THREE, 3)


@pytest.mark.parametrize("seed", range(3))
def test_bic_and_icl_choose_the_form_and_so_find_five_blobs_in_ten_columns(seed):
    X = make_clusters(200, 5, 10, seed=seed)[0]
    assert picks(("bic", "icl"), X) == {"bic": 5, "icl": 5}
    assert picks(("bic",), X, covariance="full")["bic"] < 5
    assert mixture(Space(X), 6, 0).notes == (
        "BIC chose the covariance EII: balls of equal volume.",
    )


def test_the_chosen_form_is_the_one_with_the_lowest_bic_at_any_k():
    space = Space(make_clusters(300, 3, 3, shape="elongated")[0])
    lowest = {
        form: min(model.bic for model in mixture(space, 5, 0, covariance=form).models.values())
        for form in ("auto", *CODES)
    }
    assert lowest["auto"] == lowest["tied"] == min(lowest.values())


@pytest.mark.parametrize("shape", ["round", "elongated"])
def test_forms_that_lag_are_left_early_and_the_choice_is_that_of_fitting_all(shape):
    X = make_clusters(300, 3, 6, **({} if shape == "round" else {"shape": shape}))[0]
    study = study_of(X, k_max=6)
    chosen, before = study.sweep("mixture").fit, study.tasks.computed
    fits = [mixture(study.space, 7, 0, covariance=form, tasks=study.tasks) for form in CODES]
    assert study.tasks.computed > before
    best = min(fits, key=lambda fit: min(model.bic for model in fit.models.values()))
    np.testing.assert_equal(chosen.labels, best.labels)
    assert chosen.models[1].frame.form == best.models[1].frame.form


def test_a_long_table_gets_fewer_replicates_unless_a_number_is_asked_for():
    X = blobs([(0, 0), (9, 0)], size=1000)[0]
    sweep = study_of(X, k_max=2, covariance="tied").sweep("mixture")
    said = {
        "cv_likelihood": "25 splits of all rows",
        "evanno": "25 restarts on a sample of 1,000 rows",
        "bootstrap_lrt": "each simulated set is a sample of 1,000 rows",
    }
    for name, note in said.items():
        pick = score_sweep(sweep, CRITERIA[name]).pick
        assert pick.k == 2 and note in pick.reason
    asked = judged("evanno", X, "mixture", k_max=2, covariance="tied", resamples=30)
    assert "30 restarts" in asked.pick.reason


def test_one_normal_cloud():
    assert picks(FINDS_NONE, make_clusters(k=1)[0], covariance="full") == dict.fromkeys(
        FINDS_NONE, 1
    )


def test_criteria_that_like_clean_splits_find_two_groups():
    names = "nec", "information_ratio", "x_means"
    assert picks(names, blobs([(0, 0), (9, 0)], size=100)[0]) == dict.fromkeys(names, 2)


@pytest.mark.parametrize("form", ["diag", "spherical"])
def test_other_covariance_forms_serve_too(form):
    names = "mml", "cv_likelihood", "bootstrap_lrt", "dirichlet_process", "pg_means"
    assert picks(names, b3()[0], covariance=form) == dict.fromkeys(names, 3)


def test_message_length_on_paper():
    # Two unit normals of weight 1/2, with every row one sd from its mean; q = 2.
    log_likelihood = 40 * (np.log(0.5) - np.log(2 * np.pi) / 2 - 0.5)
    expected = -log_likelihood + 2 * np.log(0.5) + 3 * np.log(40)
    X = TWO_FAR + np.random.default_rng(0).normal(0, 1e-9, TWO_FAR.shape)
    assert judged("mml", X, "mixture", k_max=2).curve.at(2) == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("seed", range(3))
def test_mml_abstains_where_its_floor_discards_a_better_fit(seed):
    X = blobs(12 * np.eye(5), size=30, seed=seed)[0]  # each has under 2q = 40 rows
    pick = judged("mml", X, "mixture", covariance="full").pick
    assert pick.status == "undecided" and "under 40 rows" in pick.reason
    assert judged("mml", X, "mixture").pick.k == 5


def test_mml_still_says_one_where_only_stray_rows_are_rewarded():
    clouds = [make_clusters(200, 1, 2, seed=seed)[0] for seed in range(5)]
    assert {judged("mml", X, "mixture", covariance="full").pick.k for X in clouds} == {1}


@pytest.mark.parametrize("covariance", ["auto", "full"])
@pytest.mark.parametrize("apart", [12, 30])
def test_of_several_clean_splits_the_finest_is_taken(covariance, apart):
    X = blobs(apart * np.array([(0, 0), (1, 0), (4, 3), (5, 3), (0, 6)]), size=60)[0]
    names = "nec", "information_ratio"
    assert picks(names, X, covariance=covariance) == dict.fromkeys(names, 5)


def test_a_trace_of_entropy_does_not_lose_nec_a_cluster():
    score = judged("nec", blobs([(0, 0), (7, 0), (30, 30)])[0], "mixture")
    assert score.curve.at(2) + 1e-6 < score.curve.at(3) and score.pick.k == 3


def test_icomp_penalises_the_unevenness_of_the_inverse_fisher_matrix():
    S = np.array([[2.0, 0.6], [0.6, 0.5]])
    pairs = [(0, 0), (0, 1), (1, 1)]
    of_S = [[S[i, k] * S[j, m] + S[i, m] * S[j, k] for k, m in pairs] for i, j in pairs]
    values = np.linalg.eigvalsh(block_diag(S, of_S) / 50)
    expected = 5 * np.log(values.mean()) - np.log(values).sum()
    assert complexity(np.ones(1), S[None], 50) == pytest.approx(expected)


def test_icomp_ignores_units():
    X = b3()[0]
    plain, rescaled = (judged("icomp", Y, "mixture", k_max=3).curve for Y in (X, X * [1e3, 2e3]))
    assert rescaled.at(3) == pytest.approx(plain.at(3), abs=0.01)


def test_the_rate_of_em_is_the_top_eigenvalue_of_its_jacobian():
    X = blobs([(0,), (3,)], size=200)[0]
    model = mixture(Space(X), 2, 0, covariance="full").models[2]

    def step(theta):
        shares = [theta[0], 1 - theta[0]] * norm.pdf(X, theta[1:3], np.sqrt(theta[3:]))
        shares /= shares.sum(axis=1, keepdims=True)
        sizes = shares.sum(axis=0)
        means = (shares * X).sum(axis=0) / sizes
        return np.r_[sizes[0] / len(X), means, (shares * (X - means) ** 2).sum(axis=0) / sizes]

    theta = np.r_[model.weights[0], model.means.ravel(), model.covariances.ravel()]
    for _ in range(500):
        theta = step(theta)
    jacobian = [(step(theta + 1e-6 * unit) - step(theta)) / 1e-6 for unit in np.eye(5)]
    top = np.abs(np.linalg.eigvals(jacobian)).max()
    assert convergence_rate(model, Space(X)) == pytest.approx(top, abs=1e-3)
    assert judged("information_ratio", TWO_FAR, "mixture", k_max=2).curve.at(2) == 1


def test_a_failed_half_does_not_flatter_its_k():
    scores = np.array([[-3, -2, -2.5], [-1, 0, -0.5], [-8, -7, np.nan]])
    np.testing.assert_allclose(held_out_curve(scores).value, [-4, -3, -3.5])


def test_bootstrap_test():
    assert bootstrap_p(5.0, [1, 2, 5, 7]) == 3 / 5
    curve = judged("bootstrap_lrt", b3()[0], "mixture", references=24).curve
    assert curve.details["p"][:2].tolist() == [1 / 25, 1 / 25]
    pick = judged("bootstrap_lrt", b3()[0], "mixture", references=5).pick
    assert pick.k is None and "at least 19 references" in pick.reason


def test_delta_k_on_paper():
    mean = np.array([-100.0, -60, -50, -48])
    curve = delta_k(mean + np.outer([-1, 0, 1], [0, 2, 0, 1]), resolution=0.5)
    assert curve.k.tolist() == [2, 3]
    np.testing.assert_allclose(curve.value, [30 / 2, 8 / 0.5])


def test_one_step_of_rival_penalised_em_on_paper():
    log_weights, means, precisions = np.zeros(2), np.array([[-1.0], [2.0]]), np.ones((2, 1, 1))
    compete(np.zeros((1, 1)), np.array([0]), log_weights, means, precisions, np.zeros(2))
    rival = 1 / (1 + np.exp(1.5))
    steps = 0.003 * np.array([1 + rival, -rival])
    np.testing.assert_allclose(log_weights, steps - 0.003 / 2)
    np.testing.assert_allclose(means.ravel(), [-1 + steps[0], 2 - 2 * steps[1]])
    np.testing.assert_allclose(precisions.ravel(), [1, 1 - 3 * steps[1]])


def test_survivors_need_two_percent_of_the_rows():
    curve = survivors_curve(np.repeat([4, 0, 2, 1], [150, 43, 4, 3]), start=5)
    np.testing.assert_allclose(curve.value, [0.75, 0.215, 0.02, 0.015, 0])
    assert count_survivors(curve, None).k == 3
    assert count_survivors(curve.where(curve.k < 3), None).k is None


def test_x_means_gain_on_paper():
    # W falls from 100,040 to 40; the split costs ln 2 a row and two more parameters.
    expected = 40 * np.log((100_040 / 39) / (40 / 38)) + 1 - 80 * np.log(2) - 2 * np.log(40)
    assert bic_gain(TWO_FAR, lloyd(TWO_FAR, np.array([[0.0], [100]]))) == pytest.approx(expected)


def test_splitting_respects_the_range():
    X = blobs(np.array([[0], [10], [100], [110], [1000], [1010]]))[0]
    for name in ("x_means", "g_means"):
        assert judged(name, X, k_max=8).pick.k == judged(name, X, k_max=6).pick.k == 6
        assert judged(name, X, k_min=7).pick.k == 7
    assert "end of the range" in judged("x_means", X, k_max=5).pick.reason
    assert judged("g_means", X, k_max=5).pick.status == "undecided"


def test_anderson_darling_against_scipy():
    X = reference("galaxies")[0]
    plain = goodness_of_fit(norm, X[:, 0], statistic="ad", n_mc_samples=2).statistic
    found = anderson_darling(X, lloyd(X, X[[0, -1]]))
    assert found == pytest.approx(plain * (1 + 4 / 82 - 25 / 82**2))


@pytest.mark.parametrize("form", ["full", "diag"])
def test_projected_misfit_against_scipy(form):
    X, u = reference("iris")[0], np.array([1.0, -2, 0.5, 3])
    model = mixture(Space(X), 2, 0, covariance=form).models[2]
    parts = norm(model.means @ u, np.sqrt(model.covariances @ u @ u))
    distance = kstest(X @ u, lambda x: parts.cdf(x[:, None]) @ model.weights).statistic
    assert projected_misfit(model, X, u[None]) == pytest.approx(np.sqrt(150) * distance)


@pytest.mark.parametrize(
    ("name", "X", "options", "reason"),
    [
        ("icomp", b3()[0] @ [[1, 0, 1], [0, 1, 1]], {}, "follow from the others"),
        ("icomp", b3()[0], {"covariance": "diag"}, "covariance 'full', not 'diag'"),
        ("mml", b3()[0], {"covariance": "tied"}, "not 'tied'"),
        ("mml", b3()[0][::10], {"covariance": "full"}, "needs 10 rows"),
        ("mml", np.repeat(b3()[0][::50], 40, axis=0), {"k_max": 3}, "collapsed on tied"),
        (
            "cv_likelihood",
            b3()[0][::20],
            {"resamples": 3, "covariance": "full"},
            "Half the rows are too few",
        ),
        ("bic", make_clusters(200, 2, 101)[0], {"covariance": "full"}, "at most 100 columns"),
        ("g_means", b3()[0][:7], {}, "at least 8 rows"),
    ],
)
def test_an_abstention_gives_the_true_reason(name, X, options, reason):
    pick = judged(name, X, CRITERIA[name].tied_to or "mixture", **options).pick
    assert pick.status == "does not apply" and reason in pick.reason
