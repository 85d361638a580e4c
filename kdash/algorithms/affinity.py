"""Affinity propagation, steered to each k by its preference."""

import warnings
from dataclasses import replace

import numpy as np

from kdash.algorithms.pam import find_medoids
from kdash.algorithms.shared import described, filed, on_at_most
from kdash.core.keys import derive_seed, generator
from kdash.core.labels import one_cluster
from kdash.core.records import Fit
from kdash.core.registry import algorithm
from kdash.core.space import Space
from kdash.core.stopping import stop_if_unwanted

MAX_ROWS = 500
_DAMPING, _MAX_STEPS, _CALM_STEPS = 0.9, 1_000, 50
_MISSED = "None of the preferences tried made it settle on that many exemplars."


def exemplar_labels(costs: np.ndarray, price: float, seed: int) -> np.ndarray | None:
    """One run, with similarities −costs and preference −price. None if it does not settle."""
    import sklearn.cluster

    stop_if_unwanted()
    # Exact ties make the messages oscillate.
    similarities = 1e-9 * generator(seed, "affinity ties").random(costs.shape) - costs / price
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Affinity propagation did not|All samples have mutually")
        _, labels, steps = sklearn.cluster.affinity_propagation(
            similarities,
            preference=-1.0,
            damping=_DAMPING,
            max_iter=_MAX_STEPS,
            convergence_iter=_CALM_STEPS,
            random_state=derive_seed(seed, "affinity"),
            return_n_iter=True,
        )
    return labels if steps < _MAX_STEPS else None


def _prices(costs: np.ndarray, k_max: int) -> np.ndarray:
    """For each k from 2, a price at which the k-th medoid pays for itself and the next does not."""
    totals = [costs[medoids].min(axis=0).sum() for medoids in find_medoids(costs, k_max + 1)]
    savings = np.append(-np.diff(totals), 0.0)
    # Messages oscillate at needlessly high prices, so stay near the low end of the interval.
    low = np.where(savings[1:] > 0, savings[1:], savings[:-1] / 4)
    prices = np.minimum(np.sqrt(np.abs(savings[:-1] * low)), 2 * low)[: k_max - 1]
    return prices[prices > 0]


def _partitions(space: Space, k_max: int, seed: int) -> Fit:
    costs = space.distances() ** (2 if space.euclidean else 1)
    if not costs.any():
        return filed([one_cluster(space.n)], k_max, _MISSED)
    usual = exemplar_labels(costs, float(np.median(costs[costs > 0])), seed)
    runs = [usual, *(exemplar_labels(costs, price, seed) for price in _prices(costs, k_max))]
    fit = filed([one_cluster(space.n), *(run for run in runs if run is not None)], k_max, _MISSED)
    outcome = "does not settle" if usual is None else f"finds {described(usual)}"
    return replace(fit, notes=(f"At the usual preference, the median similarity, it {outcome}.",))


@algorithm(
    label="Affinity propagation",
    family="Density and graphs",
    summary="Rows exchange messages until some emerge as exemplars. How many depends on a "
    f"preference, of which one is tried for each k. Above {MAX_ROWS} rows it uses a sample of "
    "that size.",
    cite="Frey & Dueck (2007)",
    doi="10.1126/science.1136800",
    misleads="The k it finds by itself reflects the preference and grows with the rows. Slow.",
    checked="R apcluster",
    uses_distances=True,
)
def affinity_propagation(space: Space, k_max: int, seed: int) -> Fit:
    return on_at_most(MAX_ROWS, space, seed, lambda rows: _partitions(rows, k_max, seed))
