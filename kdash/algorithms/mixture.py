"""Gaussian mixtures at every k, each the best of several starts."""

from dataclasses import dataclass, field, replace
from functools import cache, partial

import numpy as np

from kdash.algorithms.kmeans import kmeans
from kdash.algorithms.mixture_model import Frame, Mixture, frame_of, indicators, run_em
from kdash.core.forms import CODES, LABELS, contains, described
from kdash.core.options import options_named
from kdash.core.records import INLINE, Fit, Tasks
from kdash.core.registry import algorithm
from kdash.core.space import Space
from kdash.errors import NotApplicable

# Starts are ranked after a short run, and only the best is finished (Biernacki et al. 2003).
_TRIAL_STEPS = 10
# Fitted at every k first, so as to show how far the other forms are worth following.
_SCOUTS: tuple[str, ...] = ("diag", "tied", "full")


@dataclass(frozen=True, eq=False)
class _Sweep:
    """One form's mixtures so far. Each k starts from the one before, among others."""

    frame: Frame
    k_most: int
    guides: list[dict[int, np.ndarray]]  # partitions by k, to start EM from
    labels: dict[int, np.ndarray] = field(default_factory=dict)
    models: dict[int, Mixture] = field(default_factory=dict)
    holes: dict[int, str] = field(default_factory=dict)

    @property
    def next_k(self) -> int:
        return len(self.models) + len(self.holes) + 1

    @property
    def finished(self) -> bool:
        return self.next_k > self.k_most

    @property
    def bic(self) -> float:
        return min((model.bic for model in self.models.values()), default=np.inf)


def distinct_forms(space: Space) -> tuple[str, ...]:
    """In one column, only the variances can be equal or not."""
    return tuple(CODES) if np.count_nonzero(np.ptp(space.X, axis=0)) > 1 else ("tied", "full")


@algorithm(
    label="Gaussian mixture",
    family="Mixtures",
    summary="Fits k normal components by EM and gives each row to its likeliest one. By default "
    "their covariances have that of mclust's 14 forms which reaches the lowest BIC. A form "
    "whose BIC has turned upwards is left once the others show that it lags too far.",
    cite="Dempster, Laird & Rubin (1977); Celeux & Govaert (1995)",
    doi="10.1111/j.2517-6161.1977.tb01600.x",
    misleads="Components are not always clusters: one skewed or flat group takes several.",
    checked="R mclust",
    gives="likelihood",
    takes_tasks=True,
    options=options_named("covariance"),
)
def mixture(
    space: Space, k_max: int, seed: int, *, covariance: str = "auto", tasks: Tasks = INLINE
) -> Fit:
    frames = []
    for form in distinct_forms(space) if covariance == "auto" else (covariance,):
        try:
            frames.append(frame_of(space.X, form))
        except NotApplicable:
            if not frames:  # the later ones have matrices, which a wide table does not allow
                raise
    # Likelihoods in different dimensions do not rank, and matrices drop redundant columns.
    frames = [frame for frame in frames if frame.dimensions == frames[-1].dimensions]
    guide = cache(partial(tasks.call, "Starts of mixtures", _guide, space, seed))
    sweeps = {}
    for frame in frames:
        k_most = min(k_max, space.n // frame.least_rows)
        guides = [guide(view, k_most) for view in dict.fromkeys([None, _view(frame)])]
        sweeps[frame.form] = _Sweep(frame, k_most, guides)
    best = _lowest_bic(sweeps, space, tasks)
    form, why = best.frame.form, f"each component needs {best.frame.least_rows}"
    holes = dict.fromkeys(range(best.k_most + 1, k_max + 1), f"There are too few rows: {why}.")
    fit = Fit(best.labels, None, best.models, holes | best.holes, _left_out(best.frame, space.p))
    if covariance != "auto":
        return fit
    note = f"BIC chose the covariance {LABELS[form]}: {described(form)}."
    return replace(fit, notes=(note, *fit.notes))


def _lowest_bic(sweeps: dict[str, _Sweep], space: Space, tasks: Tasks) -> _Sweep:
    """The finished sweep that reaches it. The others go on only while they may yet win."""
    scouts = {form: sweeps[form] for form in _SCOUTS if form in sweeps}
    while _advance(list(scouts.values()), space, tasks):
        pass
    while True:
        best = min(sweeps.values(), key=lambda sweep: sweep.bic)
        left = [s for s in sweeps.values() if s is best or _may_beat(best, s, scouts)]
        if not _advance(left, space, tasks):
            return best


def _may_beat(best: _Sweep, sweep: _Sweep, scouts: dict[str, _Sweep]) -> bool:
    """Yes while its own BIC falls or the best lies ahead, and then if a later ceiling does."""
    last, bic = sweep.models.get(sweep.next_k - 1), best.bic
    if last is None or last.bic == sweep.bic:
        return True
    if any(model.bic == bic and k > last.k for k, model in best.models.items()):
        return True
    return any(
        sweep.frame.parameters(k) * np.log(last.n) - 2 * _ceiling(last, k, scouts) < bic
        for k in range(sweep.next_k, sweep.k_most + 1)
    )


def _ceiling(last: Mixture, k: int, scouts: dict[str, _Sweep]) -> float:
    """A log-likelihood that the form of `last` is not expected to pass with k components.

    A form that contains it fits at least as well. EM may have missed that optimum, so a scout is
    allowed one more component.
    """

    def reached(form: str) -> float:
        models = scouts[form].models if form in scouts else {}
        if k not in models:
            return np.inf
        return max(model.log_likelihood for model in models.values() if model.k <= k + 1)

    def gained(form: str) -> float:
        before = scouts[form].models.get(last.k - 1) if form in scouts else None
        return reached(form) - before.log_likelihood if before else np.inf

    form = last.frame.form
    ceiling = reached("diag" if contains("diag", form) else "full")
    # In many columns "full" overfits too much to rule out anything. With common axes, a further
    # component brings only a mean and variances, whose worth the two other scouts have shown.
    if CODES[form].endswith("E"):
        return min(ceiling, last.log_likelihood + gained("diag") + gained("tied"))
    return ceiling


def _advance(sweeps: list[_Sweep], space: Space, tasks: Tasks) -> bool:
    """Add a k to each sweep that is not finished, and say whether there was any."""
    sweeps = [sweep for sweep in reversed(sweeps) if not sweep.finished]  # the dearest first
    calls = []
    for sweep in sweeps:
        k = sweep.next_k
        starts = [guide[k] for guide in sweep.guides if k in guide]
        calls.append((space, sweep.frame, k, starts, sweep.labels.get(k - 1)))
    label = f"Gaussian mixtures of {min((sweep.next_k for sweep in sweeps), default=0)}"
    for sweep, found in zip(sweeps, tasks.map(label, _at_k, calls), strict=True):
        k = sweep.next_k
        if isinstance(found, str):
            sweep.holes[k] = found
        else:
            sweep.models[k], sweep.labels[k] = found
    return bool(sweeps)


def _view(frame: Frame) -> str | None:
    """The form in whose frame no column or common trend dominates, as far as this one can tell."""
    if frame.axes is not None:
        return "full"
    return None if CODES[frame.form].endswith("II") else "diag"


def _guide(space: Space, seed: int, view: str | None, k_max: int) -> dict[int, np.ndarray]:
    """k-means, which finds other groups in the frame of a form than in the space itself."""
    if view is not None:
        space = Space(np.ascontiguousarray(frame_of(space.X, view).enter(space.X).T))
    return kmeans(space, min(k_max, space.distinct), seed).labels


def _at_k(
    space: Space, frame: Frame, k: int, starts: list[np.ndarray], coarser: np.ndarray | None
) -> tuple[Mixture, np.ndarray] | str:
    if coarser is not None:
        starts = [*starts, _split_least_normal(space.X[:, frame.columns], coarser, frame)]
    return best_of(frame, frame.enter(space.X), [indicators(start, k) for start in starts])


def best_of(
    frame: Frame, data: np.ndarray, starts: list[np.ndarray]
) -> tuple[Mixture, np.ndarray] | str:
    """The model and labels that the most promising sound start leads to, or why there is none."""
    trials = [(run_em(frame, data, shares, _TRIAL_STEPS), shares) for shares in starts]
    ranked = [(trial.log_likelihood, shares) for trial, shares in trials if trial]
    reason = "From every start a component collapsed on a few, tied or coplanar rows."
    for _, shares in sorted(ranked, key=lambda trial: -trial[0]):
        if model := run_em(frame, data, shares):
            labels = shares.argmax(axis=0).astype(np.int32)
            if np.bincount(labels, minlength=model.k).all():
                return model, labels
            reason = "One component is not the likeliest for any row."
    return reason


def _split_least_normal(X: np.ndarray, labels: np.ndarray, frame: Frame) -> np.ndarray:
    """Halve the cluster that looks most like two, across the axis on which it does."""
    k = labels.max() + 1
    split, strongest = labels, -1.0
    for r in range(k):
        members = np.flatnonzero(labels == r)
        if len(members) < 2 * frame.least_rows:
            continue
        scores = X[members] - X[members].mean(axis=0)
        if frame.axes is not None:
            scores = scores @ np.linalg.eigh(scores.T @ scores)[1]
        scores /= np.maximum(scores.std(axis=0), 1e-12 * frame.scale.max())
        squares = scores * scores
        skew, kurtosis = (squares * scores).mean(axis=0), (squares * squares).mean(axis=0)
        # Kurtosis minus squared skew is 3 for a normal, and 1 for two points of any weights.
        evidence = len(members) * np.maximum(3 - kurtosis + skew**2, 0) ** 2
        upper = scores > skew / 2  # midway between those two points
        smaller = np.minimum(upper.sum(axis=0), np.sum(~upper, axis=0))
        evidence[smaller < frame.least_rows] = -1.0
        if evidence.max() > strongest:
            split, strongest = labels.copy(), evidence.max()
            split[members[upper[:, evidence.argmax()]]] = k
    return split


def _left_out(frame: Frame, p: int) -> tuple[str, ...]:
    if frame.dimensions == p:
        return ()
    return (
        f"The mixture was fitted in {frame.dimensions} dimensions, because "
        f"{p - frame.dimensions} of the {p} columns are constant or follow from the others.",
    )
