"""The likelihood-ratio test of one more component, against Vuong's distribution."""

import numpy as np
from scipy.linalg import null_space, solve_triangular

from kdash.algorithms.mixture_model import PLAIN_FORMS, Mixture, run_em
from kdash.core.keys import generator
from kdash.core.records import Curve
from kdash.core.registry import criterion
from kdash.core.space import Space
from kdash.core.study import Sweep
from kdash.criteria.mixture_refits import bootstrap_p, first_not_rejected, stepwise_tests
from kdash.errors import NotApplicable
from kdash.evidence.mixtures import fitted_mixtures, in_one_form

_MAX_PARAMETERS = 1_000  # the test costs their cube
_DRAWS = 20_000  # of the weighted sum; a p-value of 0.05 then has a standard error of 0.0015
_STEPS, _TOLERANCE = 1_000, 1e-9  # the distribution is that at a maximum, so EM is run to its end


def _moments(offsets: np.ndarray, covariance: np.ndarray, form: str) -> tuple[np.ndarray, ...]:
    """A normal's sufficient statistics for its mean and its covariance, made orthonormal."""
    if form in ("diag", "spherical"):
        z = offsets / np.sqrt(covariance)
        squares = (z * z - 1) / np.sqrt(2)
        return z, squares if form == "diag" else squares.sum(1, keepdims=True) / np.sqrt(z.shape[1])
    z = solve_triangular(np.linalg.cholesky(covariance), offsets.T, lower=True).T
    i, j = np.triu_indices(z.shape[1])
    return z, (z[:, i] * z[:, j] - (i == j)) / np.sqrt(1 + (i == j))


def scores_and_information(model: Mixture, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's score, and the observed information per row.

    The parameters are the natural ones, scaled so that the information would be the identity if
    the labels were known. What they leave unknown is taken off that.
    """
    frame, roots, n = model.frame, np.sqrt(model.weights), len(X)
    rows, shares = frame.enter(X).T, model.responsibilities(X)
    contrasts, tied = null_space(roots[None]) / roots[:, None], frame.form == "tied"
    scores, missing = np.zeros((n, model.parameters)), np.zeros((model.parameters,) * 2)
    size = frame.dimensions if tied else frame.component_parameters
    common = np.r_[: model.k - 1, model.k - 1 + model.k * size : model.parameters]
    for r, mean in enumerate(model.frame_means):
        first, second = _moments(rows - mean, model.frame_covariances[r], frame.form)
        weighed = np.broadcast_to(contrasts[r], (n, model.k - 1))
        blocks = (second, first / roots[r]) if tied else (first / roots[r], second / roots[r])
        statistics = np.hstack([weighed, *blocks])
        places = np.r_[common, model.k - 1 + r * size + np.arange(size)]
        expected = shares[:, [r]] * statistics
        scores[:, places] += expected
        missing[np.ix_(places, places)] += expected.T @ statistics
    return scores, np.eye(model.parameters) - (missing - scores.T @ scores) / n


def vuong_weights(fewer: Mixture, more: Mixture, X: np.ndarray) -> np.ndarray:
    """Those of the χ²₁ variables whose sum 2(ℓ_more − ℓ_fewer) follows, if neither fits better."""
    (scores0, information0), (scores1, information1) = (
        scores_and_information(model, X) for model in (fewer, more)
    )
    root = np.linalg.qr(np.hstack([scores0, scores1]) / np.sqrt(len(X)), mode="r")
    root0, root1 = np.hsplit(root, [fewer.parameters])
    inverse0, inverse1 = (np.linalg.pinv(i, hermitian=True) for i in (information0, information1))
    return np.linalg.eigvalsh(root1 @ inverse1 @ root1.T - root0 @ inverse0 @ root0.T)


def _finished(model: Mixture, space: Space) -> Mixture:
    X = space.X
    shares = np.ascontiguousarray(model.responsibilities(X).T)
    return run_em(model.frame, model.frame.enter(X), shares, _STEPS, _TOLERANCE) or model


def adjusted_p(fewer: Mixture, more: Mixture, space: Space, seed: int) -> float:
    adjustment = 1 + 1 / ((more.parameters - fewer.parameters) * np.log(space.n))
    ratio = max(0.0, 2 * (more.log_likelihood - fewer.log_likelihood)) / adjustment
    random = generator(seed, "weighted chi-squares", fewer.k)
    sums = sum(w * random.normal(size=_DRAWS) ** 2 for w in vuong_weights(fewer, more, space.X))
    return bootstrap_p(ratio, sums)


@criterion(
    label="Lo-Mendell-Rubin test",
    family="Mixtures",
    formula="λ_k = 2(ℓ_{k+1} − ℓ_k). It is divided by 1 + 1/((ν_{k+1} − ν_k) ln n), and held "
    "against Vuong's weighted sum of χ² variables, whose weights come from the two fits' scores "
    "and information",
    reading="The first k with p > 0.05.",
    misleads="Its p-values are not uniform when k is right (Vermunt 2024), and on plain blobs "
    "it goes past the true k about one time in five. The bootstrap test is slower and sounder.",
    cite="Lo, Mendell & Rubin (2001); Vuong (1989)",
    doi="10.1093/biomet/88.3.767",
    rule=first_not_rejected,
    answers_one=True,
    versus_r="As LatentGOLD. Mplus puts in a robust covariance, and LCPA a plain χ².",
    checked="R numDeriv and survey (on mclust's densities)",
    needs="likelihood",
    quadratic=True,
)
def lo_mendell_rubin(sweep: Sweep) -> Curve:
    sweep = in_one_form(sweep, PLAIN_FORMS)
    models, space = fitted_mixtures(sweep), sweep.space

    def p_value(k: int) -> float:
        if models[k + 1].parameters > min(_MAX_PARAMETERS, space.n - 1):
            raise NotApplicable(
                f"The test of k = {k} needs more rows than parameters, and at most "
                f"{_MAX_PARAMETERS:,} of those; there are {models[k + 1].parameters:,}."
            )
        pair = [(models[j], space) for j in (k, k + 1)]  # the last test has finished the first
        arguments = *sweep.tasks.map("Finishing EM", _finished, pair), space, sweep.spec.seed
        return sweep.tasks.call("Lo-Mendell-Rubin", adjusted_p, *arguments)

    return stepwise_tests(sweep, p_value)
