"""Clusters made of several normal components each."""

from dataclasses import replace
from itertools import combinations

import numpy as np
from scipy.spatial.distance import pdist
from scipy.special import entr

from kdash.algorithms.mixture import mixture
from kdash.algorithms.shared import filed
from kdash.core.options import options_named
from kdash.core.records import INLINE, Fit, Tasks
from kdash.core.registry import algorithm
from kdash.core.space import Space
from kdash.core.stopping import stop_if_unwanted
from kdash.core.text import counted
from kdash.errors import NotApplicable

# Components outnumber clusters, so they are sought this far even if few clusters are asked for.
_LEAST_RANGE = 11
# The entropy per row of two equal normals four standard deviations apart.
APART = 0.06
_NO_OVERLAP = 1e-6  # nats


def merged(
    shares: np.ndarray, X: np.ndarray
) -> tuple[list[np.ndarray], dict[int, tuple[float, float]]]:
    """From (n, K) responsibilities: the labels at K, K − 1, … 1, and by k the entropy and overlap.

    The overlap is the entropy that the next merge removes, over twice its smaller part's rows.
    """
    parts, partitions, steps = list(shares.T), [], dict[int, tuple[float, float]]()
    while True:
        stop_if_unwanted()
        partitions.append(np.argmax(parts, axis=0).astype(np.int32))
        k, entropies = len(parts), entr(parts).sum(axis=1)
        falls = {
            (a, b): entropies[a] + entropies[b] - entr(parts[a] + parts[b]).sum()
            for a, b in combinations(range(k), 2)
        }
        if not falls:
            return partitions, {**steps, 1: (0.0, np.nan)}
        a, b = max(falls, key=falls.__getitem__)
        if falls[a, b] < _NO_OVERLAP:  # so rounding would choose
            means = [np.average(X, axis=0, weights=part) for part in parts]
            a, b = list(falls)[pdist(means).argmin()]
        steps[k] = entropies.sum(), falls[a, b] / (2 * min(parts[a].sum(), parts[b].sum()))
        parts[a] = parts[a] + parts.pop(b)


def change_point(entropy: np.ndarray) -> int:
    """The k at which two straight lines that share it fit the entropies at k = 1, 2, … best."""

    def misfit(values: np.ndarray) -> float:
        k = np.arange(len(values))
        return float(np.sum((np.polyval(np.polyfit(k, values, 1), k) - values) ** 2))

    inner = range(2, len(entropy))
    return min(
        inner, key=lambda k: misfit(entropy[:k]) + misfit(entropy[k - 1 :]), default=len(entropy)
    )


def clusters_among(steps: dict[int, tuple[float, float]]) -> int:
    """The change point, or more: it is never the last k, even if no components overlap at all."""
    k = change_point(np.array([steps[k][0] for k in sorted(steps)]))
    while k + 1 in steps and steps[k + 1][1] < APART:
        k += 1
    return k


@algorithm(
    label="Merged mixture components",
    family="Mixtures",
    summary="Takes the Gaussian mixture with the lowest BIC, and keeps merging the two components "
    "whose union lowers the entropy of the memberships most (mclust's clustCombi). Once none "
    "overlap, those with the nearest means are merged.",
    cite="Baudry, Raftery, Celeux, Lo & Gottardo (2010)",
    doi="10.1198/jcgs.2010.08111",
    misleads="Entropy grows with the rows, so large components merge before small ones that "
    "overlap more.",
    checked="R mclust",
    takes_tasks=True,
    rerun_rows=0,
    options=options_named("covariance"),
)
def mixture_merge(
    space: Space, k_max: int, seed: int, *, covariance: str = "auto", tasks: Tasks = INLINE
) -> Fit:
    most = min(max(k_max, _LEAST_RANGE), space.distinct)
    fit = mixture(space, most, seed, covariance=covariance, tasks=tasks)
    if not fit.models:
        raise NotApplicable(fit.holes[1])
    best = min(fit.models.values(), key=lambda model: model.bic)
    partitions, steps = tasks.call(
        "Merging components", merged, best.responsibilities(space.X), space.X
    )
    found = f"The mixture with the lowest BIC has {counted(best.k, 'component')}"
    why = {
        k: f"{found}." if k > best.k else "A cluster is the likeliest for no row."
        for k in range(1, k_max + 1)
    }
    notes = (
        *fit.notes,
        *[f"{found}, the most that were tried."] * (best.k == most < space.distinct),
    )
    return replace(
        filed(partitions, k_max, why), models=steps, notes=notes, own_k=clusters_among(steps)
    )
