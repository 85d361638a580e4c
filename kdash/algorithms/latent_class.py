"""Latent classes of categorical, ordinal and mixed columns, with missing answers left out."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from kdash.algorithms.calibration import CALIBRATION as C
from kdash.algorithms.linkage import build_tree, cut_tree
from kdash.algorithms.mixture_model import in_spells, indicators
from kdash.algorithms.valley.cleaning import are_stacks
from kdash.core.keys import generator
from kdash.core.options import MAX_K
from kdash.core.records import INLINE, Fit, Tasks
from kdash.core.registry import algorithm
from kdash.core.space import Space
from kdash.errors import NotApplicable
from kdash.kernels import latent
from kdash.kernels.kmeans import kmeans_at

MOST_LEVELS = 11  # a scale from 0 to 10; numbers with more values are measurements
_LEAST_VARIANCE = 1e-3  # of the column's own, or a class could collapse on a repeated value
_RANDOM_STARTS, _TRIAL_STEPS, _FINISHED = 12, 25, 3
_TOLERANCE = 1e-9  # per row and step
# EM creeps towards a probability of zero, so it gets as many steps as this many products allow.
_BUDGET, _STEPS = 3e7, (100, 20_000)
_PATIENCE = 2  # past the range of k, so many k in a row must fail to lower BIC


@dataclass(frozen=True, eq=False)
class Items:
    """A table as the kernel takes it."""

    design: np.ndarray
    pattern: np.ndarray  # of each row
    ends: np.ndarray  # of each item's indicators
    measured: int
    log_volume: float  # what z-scoring the measured columns adds to the log-likelihood

    def parameters(self, k: int) -> int:
        indicators = len(self.design) - 3 * self.measured
        return k * (indicators - len(self.ends) + 2 * self.measured + 1) - 1


@dataclass(frozen=True, eq=False)
class LatentClasses:
    weights: np.ndarray
    shares: np.ndarray  # (n, k): the probability that each fitted row is of each class
    log_likelihood: float
    parameters: int
    replicated: bool  # whether a second start reached the same likelihood

    @property
    def k(self) -> int:
        return len(self.weights)

    @property
    def bic(self) -> float:
        return float(-2 * self.log_likelihood + self.parameters * np.log(len(self.shares)))


def items_of(space: Space) -> Items:
    answers, measures, log_volume = [], [], 0.0
    for axes in space.columns:
        x = space.X[:, axes[0]] if len(axes) == 1 else space.X[:, axes].argmax(axis=1)
        known = np.ones(space.n, dtype=bool) if space.filled is None else ~space.filled[:, axes[0]]
        if len(levels := np.unique(x[known])) < 2:
            continue
        if len(axes) > 1 or len(levels) <= MOST_LEVELS:
            answers.append(known & (x == levels[:, None]))
        else:
            z = known * (x - x[known].mean()) / x[known].std()
            measures.append(np.array([known, z, z * z]))
            log_volume += known.sum() * np.log(x[known].std())
    if not answers and not measures:
        raise NotApplicable("All rows are equal.")
    ends = np.cumsum([len(item) for item in answers], dtype=np.intp)
    patterns, pattern = np.unique(
        np.vstack(answers + measures).T.astype(float), axis=0, return_inverse=True
    )
    return Items(np.ascontiguousarray(patterns.T), pattern.ravel(), ends, len(measures), log_volume)


@algorithm(
    label="Latent classes",
    family="Mixtures",
    summary="Fits k classes within which the columns are independent, by EM from "
    f"up to {_RANDOM_STARTS + 2} starts. Categories, and numbers with at most {MOST_LEVELS} "
    "values, get a probability for each answer; other numbers a normal curve. Missing answers are "
    "left out of the likelihood, not filled. BIC gives its own k.",
    cite="Lazarsfeld & Henry (1968); Goodman (1974)",
    doi="10.1093/biomet/61.2.215",
    misleads="Explains every correlation by classes, so that one continuous trait takes several.",
    checked="R poLCA",
    gives="likelihood",
    rerun_rows=0,
    takes_tasks=True,
)
def latent_class(space: Space, k_max: int, seed: int, *, tasks: Tasks = INLINE) -> Fit:
    items, tree = tasks.call("Starts of latent classes", _items_and_tree, space, k_max)
    found, own_k, tried = dict[int, LatentClasses](), 1, 0
    while tried < (most := min(MAX_K, space.distinct, max(k_max, own_k + _PATIENCE))):
        calls = [(items, tree.get(k), k, seed) for k in range(tried + 1, most + 1)]
        for model in tasks.map("Latent classes", _best_of_starts, calls):
            if len(np.unique(model.shares.argmax(axis=1))) == model.k:
                found[model.k] = model
                own_k = model.k if model.bic < found[own_k].bic else own_k
        tried = most
    models = {k: model for k, model in found.items() if k <= k_max}
    labels = {k: model.shares.argmax(axis=1).astype(np.int32) for k, model in models.items()}
    why = "One class is not the likeliest for any row."
    holes = {k: why for k in range(1, k_max + 1) if k not in models}
    return Fit(labels, models=models, holes=holes, own_k=own_k)


def _items_and_tree(space: Space, k_max: int) -> tuple[Items, dict[int, np.ndarray]]:
    """With Ward's partitions of the patterns, unless those are too many."""
    items = items_of(space)
    patterns = Space(np.ascontiguousarray(items.design.T))
    if patterns.n > C.many_rows:
        return items, {}
    return items, cut_tree(build_tree(patterns, "ward"), min(patterns.n, max(k_max, C.pool_k)))


def _best_of_starts(items: Items, branches: np.ndarray | None, k: int, seed: int) -> LatentClasses:
    """Starts are ranked after a short run, and the best few are finished."""
    counts = np.bincount(items.pattern).astype(float)
    steps = int(np.clip(_BUDGET / (items.design.size * k), *_STEPS))
    # Copies, because numba compiles a kernel anew for read-only arrays.
    table = items.design.copy(), items.ends.copy(), counts

    def run(shares: np.ndarray, steps: int) -> float:
        settings = _LEAST_VARIANCE, _TOLERANCE * counts.sum()
        iterate = partial(latent.iterate, *table, shares, *settings)
        return in_spells(iterate, steps, items.design.size * k)

    # A table of many patterns has few local optima, and its starts are dear.
    count = min(_RANDOM_STARTS, _RANDOM_STARTS * C.pool_rows // len(counts)) * (k > 1)
    guesses = generator(seed, "latent classes", k).integers(k, size=(count, len(counts)))
    guides = [
        kmeans_at(items.design.T, min(k, len(counts)), seed).labels,
        *([] if branches is None else [branches]),
    ]
    # EM could never raise a probability that starts at zero.
    starts = [0.9 * indicators(start, k) + 0.1 / k for start in (*guides, *guesses)]
    starts.sort(key=lambda shares: -run(shares, _TRIAL_STEPS))
    ends = [run(shares, steps) for shares in starts[:_FINISHED]]
    replicated = k == 1 or bool(np.sum(np.array(ends) > max(ends) - 1) > 1)
    shares = starts[int(np.argmax(ends))].T[items.pattern]
    return LatentClasses(
        shares.mean(axis=0), shares, max(ends) - items.log_volume, items.parameters(k), replicated
    )


def is_categorical(space: Space) -> bool:
    """Whether the table is one of answers with no distances between them to speak of.

    A table mostly of ratings is not: one trait behind them would pass for several classes.
    """
    if len(columns := space.columns) < 2 or not space.has_own_axes:
        return False
    if space.owners is None and (len(columns) > C.wide or space.distinct == 1):
        return False
    values = np.array([len(np.unique(space.X[:, axes[0]])) for axes in columns])
    if space.owners is None:
        return bool(values.max() <= 2) and not are_stacks(space.X)
    return bool(values.max() <= MOST_LEVELS and np.mean(values > 2) <= 1 / 2)
