"""Mixtures of Dirichlet distributions, for rows that are shares of a whole."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import digamma, gammaln, zeta

from kdash.algorithms.latent_class import LatentClasses
from kdash.algorithms.mixture_model import MAX_STEPS, TOLERANCE, indicators
from kdash.core.algorithm import Settings
from kdash.core.records import INLINE, Fit, Tasks
from kdash.core.registry import algorithm
from kdash.core.space import Space
from kdash.core.stopping import stop_if_unwanted
from kdash.core.text import counted
from kdash.data import Dataset
from kdash.data.preparation.encoding import Filling
from kdash.data.preparation.scaling import Scaling
from kdash.errors import NotApplicable
from kdash.kernels import em
from kdash.kernels.kmeans import kmeans_sweep

_ROUNDING = 0.05  # of a total: ten percentages, each rounded to a whole number
_NEGLIGIBLE = 1e-12  # what undoing the scaling leaves of a zero
_OF_LEAST_SHARE = 0.65  # stands in for a zero, as is usual for a value below a limit of detection
_CONCENTRATIONS = 1e-2, 1e8  # the range of the prior; beyond it a component lies on tied rows
_LEAST_ROWS = 3
_NEWTON_STEPS = 2  # in each step of EM, which starts them from the last one's answer


@dataclass(frozen=True, eq=False)
class DirichletMixture(LatentClasses):
    alphas: np.ndarray  # (k, parts)

    @property
    def message_length(self) -> float:
        """Wallace and Freeman's, in nats, with the information of the complete data.

        The weights and each component's mean are uniform on their simplices, and its concentration
        is uniform on a logarithmic scale. The order of the components is not sent.
        """
        n, (k, parts), totals = len(self.shares), self.alphas.shape, self.alphas.sum(axis=1)
        own, common = zeta(2, self.alphas), zeta(2, totals)
        information = (k - 1) * np.log(n) - np.log(self.weights).sum() + np.log(own).sum()
        information += np.sum(
            parts * np.log(n * self.weights) + np.log1p(-common * (1 / own).sum(1))
        )
        span = np.log(_CONCENTRATIONS[1] / _CONCENTRATIONS[0])
        prior = gammaln(k) + gammaln(k + 1)
        prior += np.sum(gammaln(parts) - parts * np.log(totals) - np.log(span))
        rounding = self.parameters * (1 - np.log(12)) / 2
        return float(information / 2 - prior + rounding - self.log_likelihood)


def _bind(settings: Settings, data: Dataset) -> dict[str, object]:
    """The way back from the space to the table's own numbers, if there is one."""
    steps = [s for s in (data.recipe.steps if data.recipe else ()) if not isinstance(s, Filling)]
    scalings = [(step.centres, step.spreads) for step in steps if isinstance(step, Scaling)]
    plain = len(scalings) == len(steps) and data.space.euclidean and data.space.axes != "derived"
    return {"scalings": scalings if plain and data.space.owners is None else None}


def _have_one_total(totals: np.ndarray) -> bool:
    """Shares and percentages may be rounded. Measurements can have nearly equal sums by chance."""
    usual = np.median(totals)
    rounded = np.isclose(usual, [1, 100], rtol=_ROUNDING).any()
    return bool(np.abs(totals - usual).max() < (_ROUNDING if rounded else 1e-3) * usual)


def proportions(X: np.ndarray, filled: np.ndarray | None) -> tuple[np.ndarray, tuple[str, ...]]:
    """Rows of positive shares that sum to 1, and notes on what that took."""
    tiny = _NEGLIGIBLE * np.abs(X).max()
    X = np.where(np.abs(X) <= tiny, 0.0, X)
    totals, notes = X.sum(axis=1, keepdims=True), []
    # Cells that were filled in need not add up.
    given = totals if filled is None or filled.any(axis=1).all() else totals[~filled.any(axis=1)]
    whole = X.shape[1] > 1 and _have_one_total(given)
    if X.min() < 0 or not (whole or given.max() <= 1 + tiny):
        raise NotApplicable(
            "It needs proportions: rows of zero or more that all have the same total, or at most 1."
        )
    if not whole:
        X = np.hstack([X, np.where(1 - totals > tiny, 1 - totals, 0.0)])
        notes.append("What a row lacks of 1 was taken as a further part.")
    X = X[:, X.any(axis=0)]
    if zeros := int(np.sum(X == 0)):
        X = np.where(X > 0, X, _OF_LEAST_SHARE * X.min(axis=0, where=X > 0, initial=np.inf))
        notes.append(
            f"A Dirichlet component allows no zero, so {counted(zeros, 'zero')} became "
            f"{_OF_LEAST_SHARE:.0%} of the column's smallest other value."
        )
    return X / X.sum(axis=1, keepdims=True), tuple(notes)


def _newton(alphas: np.ndarray, mean_logs: np.ndarray) -> np.ndarray:
    """One step towards each component's likeliest α. Its Hessian is diagonal but for a constant."""
    totals = alphas.sum(axis=1, keepdims=True)
    slope, own = digamma(totals) - digamma(alphas) + mean_logs, zeta(2, alphas)
    shift = (slope / own).sum(1, keepdims=True) / (
        1 / zeta(2, totals) - (1 / own).sum(1, keepdims=True)
    )
    step = (slope + shift) / own
    return alphas + step / np.maximum(1, (-2 * step / alphas).max(axis=1, keepdims=True))


def dirichlet_em(
    P: np.ndarray, shares: np.ndarray, steps: int = MAX_STEPS, tolerance: float = TOLERANCE
) -> DirichletMixture | None:
    """EM from the responsibilities `shares`, (k, n). None if a component collapses."""
    logs, sizes, log_likelihood = np.log(P), shares.sum(axis=1, keepdims=True), -np.inf
    means = shares @ P / sizes
    variances = np.sum(shares @ P**2 / sizes - means**2, axis=1, keepdims=True).clip(1e-300)
    alphas = means * ((1 - np.sum(means**2, axis=1, keepdims=True)) / variances - 1).clip(
        _CONCENTRATIONS[0]
    )
    for _ in range(steps):
        stop_if_unwanted()
        if sizes.min() < _LEAST_ROWS - 0.5 or not alphas.sum(axis=1).max() < _CONCENTRATIONS[1]:
            return None
        weights, mean_logs = sizes[:, 0] / len(P), shares @ logs / sizes
        for _ in range(_NEWTON_STEPS):
            alphas = _newton(alphas, mean_logs)
        levels = np.log(weights) + gammaln(alphas.sum(axis=1)) - gammaln(alphas).sum(axis=1)
        shares = (alphas - 1) @ logs.T + levels[:, None]
        before, log_likelihood = log_likelihood, em.normalise(shares)
        sizes = shares.sum(axis=1, keepdims=True)
        if abs(log_likelihood - before) < tolerance * len(P):
            break
    parameters = alphas.size + len(alphas) - 1
    return DirichletMixture(weights, shares.T, log_likelihood, parameters, False, alphas)


def _best_of_starts(P: np.ndarray, k: int, starts: list[np.ndarray]) -> DirichletMixture | None:
    found = (dirichlet_em(P, indicators(start, k)) for start in starts)
    sound = [m for m in found if m and len(np.unique(m.shares.argmax(axis=1))) == k]
    if not sound:
        return None
    best, *others = sorted(sound, key=lambda model: -model.log_likelihood)
    again = any(other.log_likelihood > best.log_likelihood - 1 for other in others)
    return replace(best, replicated=again)


@algorithm(
    label="Dirichlet mixture",
    family="Mixtures",
    summary="For proportions: fits k Dirichlet components by EM to the table's own shares, however "
    "they were scaled. The rows must all have one total, or else at most 1.",
    cite="Bouguila & Ziou (2006)",
    doi="10.1109/TKDE.2006.133",
    misleads="The parts of a component can only be negatively correlated, so a group whose parts "
    "rise together takes several. Many zeros make components of their own.",
    checked="R DirichletReg (one component)",
    gives="likelihood",
    takes_tasks=True,
    bind=_bind,
)
def dirichlet_mixture(
    space: Space,
    k_max: int,
    seed: int,
    scalings: Sequence[tuple[np.ndarray, ...]] | None = (),
    *,
    tasks: Tasks = INLINE,
) -> Fit:
    if scalings is None:
        raise NotApplicable(
            "It needs the proportions themselves: numeric columns under the Euclidean distance, "
            "without logarithms, ranks, curves or components."
        )
    X = space.X
    for centres, spreads in reversed(scalings):
        X = X * spreads + centres
    P, notes = proportions(X, space.filled)
    logs = np.log(P)
    views = [Space(np.sqrt(P)), Space(logs - logs.mean(axis=1, keepdims=True))]
    sweeps = [(view.X, min(k_max, view.distinct), seed) for view in views]
    guides = tasks.map("Starts of mixtures", kmeans_sweep, sweeps)
    calls = [(P, k, [guide[k] for guide in guides if k in guide]) for k in range(1, k_max + 1)]
    models = {m.k: m for m in tasks.map("Dirichlet mixtures", _best_of_starts, calls) if m}
    if 1 not in models:
        raise NotApplicable("The rows are too few, or too much alike, for a Dirichlet component.")
    why = "From every start a component collapsed on a few or tied rows, or was left with none."
    return Fit(
        {k: model.shares.argmax(axis=1).astype(np.int32) for k, model in models.items()},
        models=models,
        holes={k: why for k in range(1, k_max + 1) if k not in models},
        notes=notes,
        own_k=min(models, key=lambda k: models[k].message_length),
    )
