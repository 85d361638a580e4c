"""Criteria that run EM again: on halves, on simulated rows, from other starts, or for longer."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from kdash.algorithms.mixture_model import (
    PLAIN_FORMS,
    TOLERANCE,
    Frame,
    Mixture,
    empty_parameters,
    indicators,
    run_em,
)
from kdash.core.algorithm import Algorithm
from kdash.core.forms import CODES
from kdash.core.keys import derive_seed, generator
from kdash.core.options import OPTIONS
from kdash.core.records import Curve, Pick
from kdash.core.registry import criterion
from kdash.core.space import Space
from kdash.core.stopping import stop_if_unwanted
from kdash.core.study import Spec, Sweep
from kdash.core.text import sentences
from kdash.criteria.rules import finest_cleanest, first_where, highest
from kdash.errors import NotApplicable
from kdash.evidence.consensus import MAX_ROWS
from kdash.evidence.mixtures import fitted_mixtures, holes_note, in_one_form, model_curve, with_bic
from kdash.evidence.resampling import reduced
from kdash.kernels import em
from kdash.kernels.kmeans import kmeans_at

_SETTLED = 1e-8
_MAX_RATE_STEPS = 300  # t steps tell rates 1/t apart, and the rule takes 0.01 for a tie
_LEVEL = 0.05
_LEAST_REFERENCES = 19  # with fewer, no p-value can reach the level
_LEAST_SPLITS, _LEAST_RESTARTS = 10, 20  # the second is Evanno's own number
_SPARE = 5  # a sample leaves the mean component this many times the rows that it needs


def _sample_rows(frame: Frame, k: int) -> int:
    return max(MAX_ROWS, _SPARE * k * frame.least_rows)


def _replicates(sweep: Sweep, least: int) -> int:
    """`resamples`, whose default shrinks on a large table: as many rows in all as at MAX_ROWS."""
    asked = sweep.spec.resamples
    if asked != OPTIONS["resamples"].default:
        return asked
    return min(asked, max(least, round(asked * MAX_ROWS / sweep.space.n)))


def held_out_scores(
    algorithm: Algorithm, space: Space, k_max: int, seed: int, b: int
) -> np.ndarray:
    """The mean log-density of one random half under the other's models; NaN where there is none."""
    train, test = np.array_split(generator(seed, "likelihood halves", b).permutation(space.n), 2)
    try:
        fit = algorithm.fit(space.take(train), k_max, derive_seed(seed, "half fit", b))
    except NotApplicable:
        return np.full(k_max, np.nan)
    models, X = fit.models, space.X[test]
    return np.array([models[k].score(X) if k in models else np.nan for k in range(1, k_max + 1)])


def likelihood_ratio(models: dict[int, Mixture], k: int) -> float:
    """2(ℓ_{k+1} − ℓ_k). A mixture contains those with fewer components, so ℓ cannot fall."""
    fewer, more = (
        max(model.log_likelihood for j, model in models.items() if j <= most) for most in (k, k + 1)
    )
    return 2 * (more - fewer)


def simulated_ratio(algorithm: Algorithm, model: Mixture, n: int, seed: int, b: int) -> float:
    """The likelihood ratio on n rows that truly have the model's k components."""
    space = Space(model.draw(n, generator(seed, f"mixture of {model.k}", b)))
    fit = algorithm.fit(space, model.k + 1, derive_seed(seed, "simulated fit", b))
    return likelihood_ratio(fit.models, model.k)


def restarted_likelihoods(frame: Frame, space: Space, k_max: int, seed: int, b: int) -> np.ndarray:
    """ℓ at k = 1..k_max, each from one k-means start; NaN where a component collapses."""
    data, found = frame.enter(space.X), np.full(k_max, np.nan)
    for k in range(1, min(k_max, space.n // frame.least_rows) + 1):
        start = kmeans_at(space.X, k, derive_seed(seed, f"restart at {k}", b), starts=1).labels
        if model := run_em(frame, data, indicators(start, k)):
            found[k - 1] = model.log_likelihood
    return found


def convergence_rate(model: Mixture, space: Space) -> float:
    """The factor by which each step of EM is shorter than the last, near the model's optimum."""
    data = model.frame.enter(space.X)
    shares = np.ascontiguousarray(model.responsibilities(space.X).T)
    parts = empty_parameters(model.frame, model.k)
    position, step, rate = None, np.inf, 0.0
    for _ in range(_MAX_RATE_STEPS):
        stop_if_unwanted()
        if np.isnan(
            em.iterate(data, shares, PLAIN_FORMS[model.frame.form], *parts, 0.0, 1, -np.inf)[0]
        ):
            return np.nan
        before, position = position, np.concatenate(parts, axis=None)
        if before is not None:
            last, step = step, float(np.linalg.norm(position - before))
            rate = step / last
            if step < _SETTLED:
                break
    return min(rate, 1.0)


def _mean_and_sd(runs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Over the runs that gave a fit, at each k where at least half of them, and two, did."""
    mean, sd = np.full((2, runs.shape[1]), np.nan)
    enough = np.sum(~np.isnan(runs), axis=0) >= max(2, len(runs) / 2)
    mean[enough] = np.nanmean(runs[:, enough], axis=0)
    sd[enough] = np.nanstd(runs[:, enough], axis=0, ddof=1)
    return mean, sd


def held_out_curve(scores: np.ndarray) -> Curve:
    """From (splits, k) scores, taken as gains over k = 1 so that a failed fit biases nothing."""
    gain = _mean_and_sd(scores - scores[:, :1])[0]
    if np.isnan(gain[1:]).all():
        raise NotApplicable("Half the rows are too few, or too tied, to fit two components.")
    return Curve(np.arange(1, len(gain) + 1), np.nanmean(scores[:, 0]) + gain)


@criterion(
    label="Cross-validated likelihood",
    family="Mixtures",
    formula="Mean log-density of one half of the rows under a mixture fitted to the other, over "
    f"`resamples` random splits. Above {MAX_ROWS:,} rows the default number falls in proportion, "
    f"to no fewer than {_LEAST_SPLITS}",
    reading="The maximum.",
    misleads="Fits see half the rows, so it undercounts on small tables; outliers weigh heavily.",
    cite="Smyth (2000)",
    doi="10.1023/A:1008940618127",
    rule=highest,
    answers_one=True,
    checked="scikit-learn GaussianMixture",
    needs="likelihood",
    quadratic=True,
    refits=True,
)
def cv_likelihood(sweep: Sweep) -> Curve:
    sweep = in_one_form(sweep)
    shared = sweep.algorithm, sweep.space, sweep.study.k_max, sweep.spec.seed
    splits = [(*shared, b) for b in range(_replicates(sweep, _LEAST_SPLITS))]
    curve = held_out_curve(np.array(sweep.tasks.map("Held-out halves", held_out_scores, splits)))
    fewer = len(splits) < sweep.spec.resamples
    return replace(curve, note=f"Computed on {len(splits)} splits of all rows." * fewer)


def bootstrap_p(observed: float, simulated: ArrayLike) -> float:
    return float((1 + np.sum(np.greater_equal(simulated, observed))) / (1 + np.size(simulated)))


def stepwise_tests(sweep: Sweep, p_value: Callable[[int], float]) -> Curve:
    """The likelihood ratio of each k against k + 1, with p-values up to the first k that holds."""
    models, ks = fitted_mixtures(sweep), np.arange(sweep.spec.k_min, sweep.study.k_max + 1)
    value, p, note = np.full(len(ks), np.nan), np.full(len(ks), np.nan), holes_note(sweep)
    testing = True
    for i, k in enumerate(ks.tolist()):
        if k in models and k + 1 in models:
            value[i] = likelihood_ratio(models, k)
            try:
                if testing:
                    p[i] = p_value(k)
                    testing = p[i] <= _LEVEL
            except NotApplicable as reason:
                if np.isnan(p).all():
                    raise
                testing, note = False, sentences(str(reason), note)
    return Curve(ks, value, details={"p": p}, note=note)


def first_not_rejected(curve: Curve, spec: Spec) -> Pick:
    curve = curve.where(~np.isnan(curve.details["p"]))
    condition = f"the gain from one more component could be chance (p > {_LEVEL})"
    return first_where(curve, curve.details["p"] > _LEVEL, condition)


def _first_not_rejected_by_references(curve: Curve, spec: Spec) -> Pick:
    if spec.references < _LEAST_REFERENCES:
        return Pick(
            None,
            f"A test at the {_LEVEL:.0%} level needs at least {_LEAST_REFERENCES} references, "
            f"not {spec.references}.",
        )
    return first_not_rejected(curve, spec)


@criterion(
    label="Bootstrap likelihood ratio",
    family="Mixtures",
    formula="λ_k = 2(ℓ_{k+1} − ℓ_k), against its values on `references` sets simulated from the "
    "k-component fit; p = (1 + number with λ* ≥ λ) / (references + 1)",
    reading="The first k with p > 0.05.",
    misleads="One time in twenty it goes on past the true k; any shape that is not normal is "
    "significant, given enough rows.",
    cite="McLachlan (1987)",
    doi="10.2307/2347790",
    rule=_first_not_rejected_by_references,
    answers_one=True,
    versus_r="mclustBootstrapLRT simulates 999 sets by default, and has one start, so its λ can be "
    "smaller.",
    checked="R mclust (λ, not its simulated distribution)",
    needs="likelihood",
    quadratic=True,
    refits=True,
    sample_rows=MAX_ROWS,
)
def bootstrap_lrt(sweep: Sweep) -> Curve:
    # A narrow form that suits the true k may gain nothing on the way there, and stop the tests.
    sweep = in_one_form(sweep, PLAIN_FORMS if sweep.spec["covariance"] == "auto" else CODES)
    models, spec = fitted_mixtures(sweep), sweep.spec

    # Under the null λ does not grow with the rows. It falls a little, since EM then stops sooner,
    # so smaller sets make the test cautious.
    n = min(sweep.space.n, _sample_rows(models[1].frame, sweep.k_fitted))

    def p_value(k: int) -> float:
        sets = [(sweep.algorithm, models[k], n, spec.seed, b) for b in range(spec.references)]
        simulated = sweep.tasks.map("Simulated mixtures", simulated_ratio, sets)
        return bootstrap_p(likelihood_ratio(models, k), simulated)

    curve = stepwise_tests(sweep, p_value)
    note = f"λ is that of all rows; each simulated set is a sample of {n:,} rows."
    return replace(curve, note=sentences(curve.note, note * (n < sweep.space.n)))


def delta_k(runs: np.ndarray, resolution: float) -> Curve:
    """From (restarts, k) log-likelihoods. Restarts nearer than `resolution` are one optimum."""
    mean, sd = _mean_and_sd(runs)
    value = np.abs(np.diff(mean, 2)) / np.maximum(sd[1:-1], resolution)
    details = {"mean": mean[1:-1], "sd": sd[1:-1]}
    note = "It needs fits at three consecutive k." if np.isnan(value).all() else ""
    return Curve(np.arange(2, len(mean)), value, details=details, note=note)


@criterion(
    label="Evanno's ΔK",
    family="Mixtures",
    formula="|ℓ_{k+1} − 2ℓ_k + ℓ_{k−1}| / sd(ℓ_k), with means and sd over `resamples` restarts; "
    f"the sd is at least EM's tolerance. Above {MAX_ROWS:,} rows the default number falls in "
    f"proportion, to no fewer than {_LEAST_RESTARTS}",
    reading="The maximum.",
    misleads="Finds the top level of nested groups, often 2. One stray restart can move the peak.",
    cite="Evanno, Regnaut & Goudet (2005)",
    doi="10.1111/j.1365-294X.2005.02553.x",
    rule=highest,
    checked="Structure Harvester (on given log-likelihoods)",
    needs="likelihood",
    quadratic=True,
    refits=True,
    sample_rows=MAX_ROWS,
)
def evanno(sweep: Sweep) -> Curve:
    sweep = in_one_form(sweep)
    frame = fitted_mixtures(sweep)[1].frame
    space = reduced(sweep, _sample_rows(frame, sweep.k_fitted)).space
    shared = frame, space, sweep.k_fitted, sweep.spec.seed
    restarts = [(*shared, b) for b in range(_replicates(sweep, _LEAST_RESTARTS))]
    runs = sweep.tasks.map("Mixture restarts", restarted_likelihoods, restarts)
    curve = delta_k(np.array(runs), TOLERANCE * space.n)
    rows = "all rows" if space.n == sweep.space.n else f"a sample of {space.n:,} rows"
    note = f"Computed from {len(restarts)} restarts on {rows}." * (sweep.space.n > MAX_ROWS)
    return replace(curve, note=sentences(curve.note, note))


@criterion(
    label="Information ratio",
    family="Mixtures",
    formula="1 − the rate at which EM converges, ‖θ_{t+1} − θ_t‖ / ‖θ_t − θ_{t−1}‖: the least "
    "share of the information that survives not knowing the labels",
    reading="The maximum. A tie goes to the larger k, as does a gap under 0.01 if BIC agrees.",
    misleads="A few doubtful rows lower it much, so it merges groups that touch.",
    cite="Windham & Cutler (1992)",
    rule=partial(finest_cleanest, best="high"),
    needs="likelihood",
    quadratic=True,
)
def information_ratio(sweep: Sweep) -> Curve:
    sweep = in_one_form(sweep, PLAIN_FORMS)
    models = {k: m for k, m in fitted_mixtures(sweep).items() if 2 <= k <= sweep.study.k_max}
    calls = [(model, sweep.space) for model in models.values()]
    rates = sweep.tasks.map("Convergence of EM", convergence_rate, calls)
    by_k = dict(zip(models, rates, strict=True))
    return with_bic(sweep, model_curve(sweep, lambda model: 1 - by_k.get(model.k, np.nan)))
