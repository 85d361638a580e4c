"""Criteria that weigh a mixture's likelihood against its complexity or its overlap."""

import numpy as np
from scipy.special import entr

from kdash.algorithms.mixture_model import Mixture
from kdash.core.records import Curve
from kdash.core.registry import criterion
from kdash.core.study import Sweep
from kdash.criteria.rules import lowest
from kdash.errors import NotApplicable
from kdash.evidence.mixtures import (
    fitted_mixtures,
    in_one_form,
    memberships,
    mixture_frame,
    model_curve,
)


@criterion(
    label="AIC",
    family="Mixtures",
    formula="−2ℓ + 2ν, with ℓ the log-likelihood and ν the number of free parameters",
    reading="The minimum.",
    misleads="Overcounts, however many rows there are.",
    cite="Akaike (1974)",
    rule=lowest,
    ranks_models=True,
    answers_one=True,
    checked="R mclust (ℓ and ν)",
    needs="likelihood",
)
def aic(sweep: Sweep) -> Curve:
    return model_curve(sweep, lambda model: 2 * (model.parameters - model.log_likelihood))


@criterion(
    label="BIC",
    family="Mixtures",
    formula="−2ℓ + ν ln n, which is twice the two-part description length (MDL)",
    reading="The minimum. A difference above 10 is strong evidence.",
    misleads="Counts normal components, not clusters: a skewed or flat group takes several.",
    cite="Schwarz (1978); Rissanen (1978)",
    rule=lowest,
    ranks_models=True,
    answers_one=True,
    versus_r="mclust reports it with the opposite sign, and tries 14 covariance forms, not 4.",
    checked="R mclust",
    needs="likelihood",
)
def bic(sweep: Sweep) -> Curve:
    return model_curve(sweep, lambda model: model.bic)


@criterion(
    label="ICL",
    family="Mixtures",
    formula="BIC − 2 Σ ln max_r τ_ir, with τ_ir the probability that row i is from component r",
    reading="The minimum: BIC, with a penalty for components that overlap.",
    misleads="Merges real groups that overlap.",
    cite="Biernacki, Celeux & Govaert (2000)",
    rule=lowest,
    ranks_models=True,
    answers_one=True,
    versus_r="mclust reports it with the opposite sign.",
    checked="R mclust",
    needs="likelihood",
)
def icl(sweep: Sweep) -> Curve:
    def value(model: Mixture) -> float:
        return model.bic - 2 * np.log(memberships(model, sweep).max(axis=1)).sum()

    return model_curve(sweep, value)


@criterion(
    label="Normalised entropy",
    family="Mixtures",
    formula="NEC(k) = E_k / (ℓ_k − ℓ_1), with E = −Σ τ ln τ; NEC(1) = 1",
    reading="The minimum.",
    misleads="Any clean coarse split scores near 0, so it undercounts.",
    cite="Celeux & Soromenho (1996); Biernacki, Celeux & Govaert (1999)",
    rule=lowest,
    ranks_models=True,
    answers_one=True,
    checked="R mclust (ℓ and E)",
    needs="likelihood",
)
def nec(sweep: Sweep) -> Curve:
    single = fitted_mixtures(sweep)[1]

    def value(model: Mixture) -> float:
        if model.k == 1:
            return 1.0
        gain = model.log_likelihood - single.log_likelihood
        return float(entr(memberships(model, sweep)).sum()) / gain if gain > 0 else np.nan

    return model_curve(sweep, value)


def complexity(weights: np.ndarray, covariances: np.ndarray, n: int) -> float:
    """Bozdogan's penalty: how uneven the estimates' own covariance matrix is."""
    k, p, _ = covariances.shape
    size = k * (p + p * (p + 1) / 2)
    variances = covariances.diagonal(axis1=1, axis2=2)
    traces = variances.sum(axis=1)
    total = np.sum(traces / weights + traces**2 / 2) + np.sum(covariances**2) / 2
    return float(
        size * np.log((total + np.sum(variances**2)) / size)
        - (p + 2) * np.linalg.slogdet(covariances)[1].sum()
        + p * np.log(n * weights).sum()
        - k * p * np.log(2 * n)
    )


@criterion(
    label="ICOMP",
    family="Mixtures",
    formula="−2ℓ + kq ln(U / kq) − (p+2) Σ ln|Σ_r| + p Σ ln(nπ_r) − kp ln(2n) on z-scores, with "
    "q = p + p(p+1)/2 and U = Σ [tr Σ_r / π_r + ½ tr Σ_r² + ½ (tr Σ_r)² + Σ_j (Σ_r)_jj²]",
    reading="The minimum.",
    misleads="Overcounts, and hardly ever answers 1.",
    cite="Bozdogan (1994)",
    rule=lowest,
    ranks_models=True,
    answers_one=True,
    needs="likelihood",
)
def icomp(sweep: Sweep) -> Curve:
    sweep = in_one_form(sweep, ("full",))
    frame = mixture_frame(sweep)
    if frame.dimensions < len(frame.columns):
        raise NotApplicable("Some columns follow from the others, so no covariance has an inverse.")

    def value(model: Mixture) -> float:
        # It depends on units, so everything is put in z-scores.
        covariances = model.covariances[:, frame.columns][:, :, frame.columns]
        covariances /= np.outer(frame.scale, frame.scale)
        log_likelihood = model.log_likelihood + model.n * np.log(frame.scale).sum()
        return -2 * log_likelihood + complexity(model.weights, covariances, model.n)

    return model_curve(sweep, value)
