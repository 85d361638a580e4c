"""The deviance information criterion, from a Gibbs sampler that starts at EM's fit.

The priors are weak and free of units: flat on the weights, the table's own normal on each mean,
and on each covariance the widest inverse Wishart whose mean is EM's pooled covariance.
"""

import numpy as np
from scipy.special import logsumexp

from kdash.algorithms.mixture_model import PLAIN_FORMS, Mixture, empty_parameters
from kdash.core.keys import generator
from kdash.core.records import Curve, Pick
from kdash.core.registry import criterion
from kdash.core.space import Space
from kdash.core.stopping import stop_if_unwanted
from kdash.core.study import Spec, Sweep
from kdash.criteria.rules import first_where
from kdash.evidence.mixtures import fitted_mixtures, in_one_form, model_curve
from kdash.kernels import em

_BURN_IN, _DRAWS = 50, 250
_NEGLIGIBLE = 5  # a smaller difference is within the sampler's own noise
Random = np.random.Generator


def _draw_matrices(
    form: str,
    sizes: np.ndarray,
    centres: np.ndarray,
    scatters: np.ndarray,
    prior: np.ndarray,
    random: Random,
) -> tuple[np.ndarray, np.ndarray]:
    """Covariance matrices given the scatters about the last means, and then means given those."""
    (k, p), freedoms = centres.shape, sizes
    if form == "tied":
        scatters, freedoms = scatters.sum(axis=0, keepdims=True), sizes.sum(keepdims=True)
    # Bartlett's factor of a Wishart matrix.
    factors, along = np.tril(random.normal(size=scatters.shape), -1), np.arange(p)
    factors[:, along, along] = np.sqrt(random.chisquare(freedoms[:, None] + p + 2 - along))
    roots = np.linalg.solve(factors, np.linalg.cholesky(prior + scatters).swapaxes(1, 2))
    covariances = np.broadcast_to(roots.swapaxes(1, 2) @ roots, (k, p, p)).copy()
    evidence = sizes[:, None, None] * np.linalg.inv(covariances)
    precisions = evidence + np.eye(p)
    noise = np.linalg.cholesky(precisions) @ random.normal(size=(k, p, 1))
    return np.linalg.solve(precisions, evidence @ centres[..., None] + noise)[..., 0], covariances


def _draw_variances(
    form: str,
    sizes: np.ndarray,
    centres: np.ndarray,
    scatters: np.ndarray,
    prior: np.ndarray,
    random: Random,
) -> tuple[np.ndarray, np.ndarray]:
    """The same for the forms that have only variances."""
    (k, p), counts = centres.shape, sizes[:, None, None] * np.ones_like(scatters)
    if form == "spherical":
        scatters, counts, prior = scatters.sum(2, keepdims=True), p * counts[..., :1], prior[:, :1]
    variances = np.broadcast_to((prior + scatters) / random.chisquare(counts + 3), (k, 1, p)).copy()
    evidence = sizes[:, None] / variances[:, 0]
    noise = np.sqrt(evidence + 1) * random.normal(size=(k, p))
    return (evidence * centres + noise) / (evidence + 1), variances


def deviances(model: Mixture, space: Space, seed: int, draws: int = _DRAWS) -> tuple[float, float]:
    """The posterior mean of −2ℓ, and the −2ℓ of the posterior mean density."""
    frame, random, n = model.frame, generator(seed, "Gibbs sampler", model.k), space.n
    data, dense = frame.enter(space.X), frame.axes is not None
    draw, free = (_draw_matrices, em.FULL) if dense else (_draw_variances, em.DIAG)
    prior = np.tensordot(model.weights, model.frame_covariances, 1)
    shares, means = np.ascontiguousarray(model.responsibilities(space.X).T), model.frame_means
    parts, densities = empty_parameters(frame, model.k), []
    for step in range(_BURN_IN + draws):
        stop_if_unwanted()
        em.draw_indicators(shares, random.random(n))
        em.maximise(data, shares, free, *parts)
        sizes, centres, offsets = n * parts[0], parts[1], (parts[1] - means)[:, None]
        shifts = offsets.swapaxes(1, 2) * offsets if dense else offsets**2
        scatters = sizes[:, None, None] * (parts[2] + shifts)
        means, covariances = draw(frame.form, sizes, centres, scatters, prior, random)
        if not em.log_joint(data, random.dirichlet(sizes + 1), means, covariances, shares):
            return np.nan, np.nan
        likeliest = shares.max(axis=0)
        em.normalise(shares)
        if step >= _BURN_IN:
            densities.append(likeliest - np.log(shares.max(axis=0)) - frame.log_volume)
    predictive = logsumexp(densities, axis=0) - np.log(draws)
    return -2 * float(np.sum(densities)) / draws, -2 * float(predictive.sum())


def _first_near_lowest(curve: Curve, spec: Spec) -> Pick:
    lowest = np.nanmin(curve.value)
    condition = f"it is within {_NEGLIGIBLE} of its lowest value ({lowest:,.0f})"
    return first_where(curve, curve.value <= lowest + _NEGLIGIBLE, condition)


@criterion(
    label="DIC",
    family="Mixtures",
    formula="DIC₃ = −4 E[ℓ] + 2 Σ ln E[f(x_i)], with f the mixture's density and E the mean over "
    f"{_DRAWS} draws of a Gibbs sampler under weak priors; it needs no order of the components",
    reading=f"The smallest k within {_NEGLIGIBLE} of the minimum.",
    misleads="A spare component costs little, so like AIC it leans to too many, and the curve is "
    "flat past the true k. It varies by a few units with the seed.",
    cite="Celeux, Forbes, Robert & Titterington (2006); Spiegelhalter et al. (2002)",
    doi="10.1214/06-BA122",
    rule=_first_near_lowest,
    answers_one=True,
    checked="JAGS",
    needs="likelihood",
    quadratic=True,
    refits=True,
)
def dic(sweep: Sweep) -> Curve:
    sweep = in_one_form(sweep, PLAIN_FORMS)
    models = {k: m for k, m in fitted_mixtures(sweep).items() if k <= sweep.study.k_max}
    calls = [(model, sweep.space, sweep.spec.seed) for model in models.values()]
    found = dict(zip(models, sweep.tasks.map("Gibbs samplers", deviances, calls), strict=True))
    return model_curve(sweep, lambda model: 2 * found[model.k][0] - found[model.k][1])
