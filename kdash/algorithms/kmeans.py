"""k-means: by kdash's own search, from random rows or partitions, or from the user's centres."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from kdash.algorithms.shared import filed
from kdash.core.algorithm import Settings
from kdash.core.keys import generator
from kdash.core.options import options_named
from kdash.core.records import Fit
from kdash.core.registry import algorithm
from kdash.core.space import Space
from kdash.core.text import first_line
from kdash.data import Dataset
from kdash.errors import DataError, NotApplicable
from kdash.kernels.kmeans import kmeans_sweep, lloyd
from kdash.kernels.sums import centroids

Start = Callable[[np.random.Generator, int], np.ndarray]  # k centres, drawn at random


@algorithm(
    label="k-means",
    family="Centres",
    summary="Assigns each row to the nearest of k means, so as to minimise W_k.",
    cite="Lloyd (1982); Hartigan (1975); Arthur & Vassilvitskii (2007)",
    doi="10.1109/TIT.1982.1056489",
    misleads="Prefers round clusters of similar spread; slices rings and strips.",
    checked="scikit-learn KMeans",
    on_uniform={"brief": True},
)
def kmeans(space: Space, k_max: int, seed: int, *, brief: bool = False) -> Fit:
    return Fit(kmeans_sweep(space.X, k_max, seed, brief))


def _best_of(starts: int, draw: Start, space: Space, k_max: int, seed: int) -> Fit:
    labels = {}
    for k in range(1, k_max + 1):
        random = generator(seed, "random starts", k)
        runs = (lloyd(space.X, draw(random, k)) for _ in range(starts))
        labels[k] = min(runs, key=lambda run: run.within).labels
    return Fit(labels)


@algorithm(
    label="k-means from random starts",
    family="Centres",
    summary="Lloyd's iteration from k random rows; the best of several starts is kept.",
    cite="Forgy (1965); Lloyd (1982)",
    doi="10.1109/TIT.1982.1056489",
    misleads="With many clusters every start may end in a poor optimum, and W_k can rise with k.",
    checked="R kmeans",
    options=options_named("random_starts"),
)
def kmeans_random(space: Space, k_max: int, seed: int, random_starts: int) -> Fit:
    def rows(random: np.random.Generator, k: int) -> np.ndarray:
        return random.choice(space.X, k, replace=False)

    return _best_of(random_starts, rows, space, k_max, seed)


def random_partition(n: int, k: int, random: np.random.Generator) -> np.ndarray:
    """Each row in a random cluster, and none of the clusters empty."""
    return random.permutation(np.append(np.arange(k), random.integers(k, size=n - k)))


@algorithm(
    label="k-means from random partitions",
    family="Centres",
    summary="Lloyd's iteration from the means of a random partition; the best of several starts "
    "is kept.",
    cite="Peña, Lozano & Larrañaga (1999); Lloyd (1982)",
    doi="10.1016/S0167-8655(99)00069-0",
    misleads="All starts lie near the grand mean, so restarts differ little, and with many "
    "clusters all may end in a poor optimum.",
    checked="R kmeans",
    options=options_named("random_starts"),
)
def kmeans_random_partition(space: Space, k_max: int, seed: int, random_starts: int) -> Fit:
    def means(random: np.random.Generator, k: int) -> np.ndarray:
        return centroids(space.X, random_partition(space.n, k, random))

    return _best_of(random_starts, means, space, k_max, seed)


def _bind(settings: Settings, data: Dataset) -> dict[str, object]:
    """The centres go through the preparation that the rows went through."""
    if (starts := settings["starts"]) is None:
        return {"starts": None}
    try:
        table = starts if isinstance(starts, pd.DataFrame) else pd.DataFrame(starts)
        usable, placed = data.place(table)
    except ValueError as error:
        raise DataError(f"starts must hold one row per centre. {first_line(error)}.") from error
    if len(usable) < len(table) or len(table) < 2:
        raise DataError("starts must hold at least two centres, each with usable values.")
    return {"starts": placed.X}


@algorithm(
    label="k-means from given starts",
    family="Guided by the user",
    summary="Lloyd's iteration from the centres given as starts; a smaller k takes the first k.",
    cite="Lloyd (1982)",
    doi="10.1109/TIT.1982.1056489",
    misleads="It finds the optimum nearest to the starts, however poor.",
    checked="R kmeans",
    refits=False,
    options=options_named("starts"),
    bind=_bind,
)
def kmeans_given(space: Space, k_max: int, seed: int, starts: np.ndarray | None) -> Fit:
    if starts is None:
        raise NotApplicable("It needs centres, in the option starts.")
    ks = range(1, min(k_max, len(starts)) + 1)
    partitions = [lloyd(space.X, starts[:k]).labels for k in ks]
    fit = filed(partitions, k_max, f"Only {len(starts)} starts were given.")
    return replace(fit, own_k=len(starts))
