"""Criteria that start a mixture with too many components and count those that survive."""

import warnings

import numpy as np

from kdash.algorithms.mixture_model import PLAIN_FORMS, Frame, empty_parameters
from kdash.core.keys import derive_seed, generator
from kdash.core.records import Curve, Pick
from kdash.core.registry import criterion
from kdash.core.space import Space
from kdash.core.stopping import stop_if_unwanted
from kdash.core.study import Spec, Sweep
from kdash.criteria.rules import lowest
from kdash.errors import NotApplicable
from kdash.evidence.mixtures import mixture_frame
from kdash.kernels import em
from kdash.kernels.rivals import compete

_MAX_ROUNDS = 200
_RIVAL_STEPS = 50_000
_VARIATIONAL_STEPS = 1_000
_SPELLS = 100  # into which either is cut, to leave room for Cancel
_LEAST_SHARE = 0.02


def message_length(log_likelihood: float, weights: np.ndarray, q: int, n: int) -> float:
    """In nats, for components of q parameters each."""
    penalty = q * np.log(weights).sum() + len(weights) * (q + 1) * np.log(n)
    return float(penalty / 2 - log_likelihood)


class _Annihilation:
    """Figueiredo and Jain's EM, which updates one component at a time and drops the starved."""

    def __init__(self, frame: Frame, data: np.ndarray, centres: np.ndarray) -> None:
        self.frame, self.data, self.n = frame, data, data.shape[1]
        self.collapsed = False
        self.weights = np.full(len(centres), 1 / len(centres))
        self.log_densities = np.empty((len(centres), self.n))
        covariances = empty_parameters(frame, len(centres))[2]
        covariances[:] = 0.1 if frame.axes is None else 0.1 * np.eye(frame.dimensions)
        em.log_joint(data, np.ones(len(centres)), centres, covariances, self.log_densities)

    def settle(self) -> float:
        """Update until the likelihood stands still; return the message length."""
        log_likelihood = -np.inf
        for _ in range(_MAX_ROUNDS):
            r = 0
            while r < len(self.weights):
                stop_if_unwanted()
                if self._update(r):
                    r += 1
                else:
                    self.drop(r)
            before, log_likelihood = log_likelihood, self._expect()[1]
            if abs(log_likelihood - before) < 1e-5 * abs(log_likelihood):
                break
        log_likelihood -= self.n * self.frame.log_volume
        return message_length(log_likelihood, self.weights, self.frame.component_parameters, self.n)

    def drop(self, r: int) -> None:
        self.log_densities = np.delete(self.log_densities, r, axis=0)
        self.weights = np.delete(self.weights, r)
        self.weights /= self.weights.sum()

    def _expect(self) -> tuple[np.ndarray, float]:
        shares = self.log_densities + np.log(self.weights)[:, None]
        return shares, em.normalise(shares)

    def _update(self, r: int) -> bool:
        """Refit component r, and say whether it survives."""
        share, means, covariances = empty_parameters(self.frame, 1)
        form = PLAIN_FORMS[self.frame.form]
        em.maximise(self.data, self._expect()[0][r : r + 1], form, share, means, covariances)
        weight = share[0] - self.frame.component_parameters / (2 * self.n)
        if weight <= 0:
            return False
        self.weights[r] = weight
        self.weights /= self.weights.sum()
        sound = em.log_joint(
            self.data, np.ones(1), means, covariances, self.log_densities[r : r + 1]
        )
        self.collapsed |= not sound
        return sound


def message_lengths(frame: Frame, space: Space, start: int, seed: int) -> np.ndarray:
    """At k = 1..start: the length, what small weights took off it, and the smallest size.

    NaN where the search skipped k.
    """
    data, q = frame.enter(space.X), frame.component_parameters
    rows = generator(seed, "message length").choice(space.n, start, replace=False)
    search = _Annihilation(frame, data, np.ascontiguousarray(data.T[rows]))
    found = np.full((3, start), np.nan)
    while True:
        length, weights = search.settle(), search.weights
        found[:, len(weights) - 1] = length, -q * np.log(weights).sum() / 2, space.n * weights.min()
        if len(weights) == 1:
            break
        search.drop(int(weights.argmin()))
    # Losing every rival to ties is no evidence for k = 1.
    if search.collapsed and np.isnan(found[0, 1:]).all():
        raise NotApplicable("Components collapsed on tied or coplanar rows until one was left.")
    return found


def _shortest_unless_outdone(curve: Curve, spec: Spec) -> Pick:
    """A few stray rows shorten the message by their small weight alone, which is no better fit."""
    best, lengths, rewards = (
        np.nanargmin(curve.value),
        curve.details["length"],
        curve.details["reward"],
    )
    better = (lengths < lengths[best]) & (lengths + rewards < lengths[best] + rewards[best])
    if not better.any():
        return lowest(curve, spec)
    k, least = curve.k[better][lengths[better].argmin()], curve.details["least"][0]
    return Pick(
        None, f"k = {k} fits better, but has a component of under {least} rows, too few to judge."
    )


def rival_winners(frame: Frame, space: Space, start: int, seed: int) -> np.ndarray:
    """The component that wins each row after rival-penalised EM."""
    from sklearn.cluster import kmeans_plusplus

    X = frame.standardised(space.X)
    means = kmeans_plusplus(X, start, random_state=derive_seed(seed, "rivals"))[0]
    log_weights, precisions = np.zeros(start), np.tile(np.eye(X.shape[1]), (start, 1, 1))
    visits = generator(seed, "rival rows").integers(space.n, size=_RIVAL_STEPS)
    log_dets = np.zeros(start)
    for spell in np.array_split(visits, _SPELLS):
        stop_if_unwanted()
        compete(X, spell, log_weights, means, precisions, log_dets)
    squares = [
        np.sum((X - m) @ P * (X - m), axis=1) for m, P in zip(means, precisions, strict=True)
    ]
    return np.argmax(log_weights + (np.linalg.slogdet(precisions)[1] - np.array(squares).T) / 2, 1)


def dirichlet_winners(frame: Frame, space: Space, start: int, seed: int) -> tuple[np.ndarray, bool]:
    """The component that wins each row under a Dirichlet process, and whether the fit converged."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.mixture import BayesianGaussianMixture

    model = BayesianGaussianMixture(
        n_components=start,
        covariance_type=frame.form,
        weight_concentration_prior=1 / start,
        max_iter=_VARIATIONAL_STEPS // _SPELLS,
        warm_start=True,
        random_state=derive_seed(seed, "dirichlet process"),
    )
    X = frame.standardised(space.X)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        for _ in range(_SPELLS):
            stop_if_unwanted()
            winners = model.fit_predict(X)
            if model.converged_:
                break
    return winners, bool(model.converged_)


@criterion(
    label="Minimum message length",
    family="Mixtures",
    formula="−ℓ + (q/2) Σ ln π_r + (k(q+1)/2) ln n, with q parameters a component, along a search "
    "that starts from twice k_max components and removes the weakest",
    reading="The minimum, among fits whose components all have at least 2q rows. It abstains if "
    "another fit is shorter, even without the term in ln π_r.",
    misleads="Rewards small components, yet cannot see a real one of under 2q rows. "
    "The search skips some k and depends on the seed.",
    cite="Figueiredo & Jain (2002)",
    doi="10.1109/34.990138",
    rule=_shortest_unless_outdone,
    answers_one=True,
    checked="gmm-mml",
    needs="likelihood",
    quadratic=True,
)
def mml(sweep: Sweep) -> Curve:
    frame, n = mixture_frame(sweep, ("spherical", "diag", "full")), sweep.space.n
    least = 2 * frame.component_parameters
    if n < 2 * least:
        raise NotApplicable(f"Each component needs {least:,} rows, and there are {n:,} in all.")
    start = min(2 * sweep.study.k_max, sweep.space.distinct)
    arguments = frame, sweep.space, start, sweep.spec.seed
    lengths, rewards, smallest = sweep.tasks.call("Message lengths", message_lengths, *arguments)
    few = n // least < sweep.study.k_max
    note = f"Each component needs {least:,} rows, so k is at most {n // least}." if few else ""
    details = {"length": lengths, "reward": rewards, "least": np.full(start, least)}
    value = np.where(smallest >= least, lengths, np.nan)
    return Curve(np.arange(1, start + 1), value, details=details, note=note)


def survivors_curve(winners: np.ndarray, start: int, note: str = "") -> Curve:
    """The share of the rows that the k-th largest of `start` components wins."""
    sizes = np.sort(np.bincount(winners, minlength=start))[::-1]
    kept = np.sum(sizes >= max(2, _LEAST_SHARE * len(winners)))
    details = {"kept": np.full(start, kept), "start": np.full(start, start)}
    return Curve(np.arange(1, start + 1), sizes / len(winners), details=details, note=note)


def count_survivors(curve: Curve, spec: Spec) -> Pick:
    kept, start = int(curve.details["kept"][0]), int(curve.details["start"][0])
    found = (
        f"Components that keep {_LEAST_SHARE:.0%} of the rows, and two or more: {kept} of {start}"
    )
    if kept not in curve.k:
        return Pick(None, f"{found}, which is outside the range of k.")
    return Pick(kept, f"{found}.")


@criterion(
    label="Rival-penalised EM",
    family="Mixtures",
    formula="Share of rows won by the k-th largest component, after 50,000 random rows have each "
    "attracted their likeliest component and repelled its rivals (rate 0.003, on z-scores)",
    reading="The number of components that win at least 2% of the rows.",
    misleads="Often leaves a single cloud in pieces; depends on the seed.",
    cite="Cheung (2005)",
    rule=count_survivors,
    answers_one=True,
    needs="likelihood",
)
def rival_penalised_em(sweep: Sweep) -> Curve:
    arguments = mixture_frame(sweep, ("full",)), sweep.space, sweep.k_fitted, sweep.spec.seed
    winners = sweep.tasks.call("Rival-penalised EM", rival_winners, *arguments)
    return survivors_curve(winners, sweep.k_fitted)


@criterion(
    label="Dirichlet process",
    family="Mixtures",
    formula="Share of rows won by the k-th largest component of a variational Dirichlet-process "
    "mixture of K = k_max + 1 components, with concentration 1/K, on z-scores",
    reading="The number of components that win at least 2% of the rows.",
    misleads="Sensitive to the prior; with many columns it keeps every component, even on noise.",
    cite="Blei & Jordan (2006)",
    doi="10.1214/06-BA104",
    rule=count_survivors,
    answers_one=True,
    needs="likelihood",
    quadratic=True,
)
def dirichlet_process(sweep: Sweep) -> Curve:
    arguments = mixture_frame(sweep, PLAIN_FORMS), sweep.space, sweep.k_fitted, sweep.spec.seed
    winners, converged = sweep.tasks.call("Dirichlet process", dirichlet_winners, *arguments)
    note = "" if converged else "The fit had not converged, so more components may yet vanish."
    return survivors_curve(winners, sweep.k_fitted, note)
