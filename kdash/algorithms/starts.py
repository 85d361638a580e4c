"""Plain k-means, from random rows or from the user's centres."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from kdash.algorithms.shared import filed
from kdash.core.keys import generator
from kdash.core.records import Fit
from kdash.core.registry import Option, algorithm
from kdash.core.space import Space
from kdash.core.spec import check_whole
from kdash.data import Dataset
from kdash.data.wording import first_line
from kdash.errors import DataError, NotApplicable
from kdash.kernels.kmeans import lloyd

MAX_STARTS = 1_000
RANDOM_STARTS = Option(
    "random_starts",
    10,
    "Random starts",
    "How often k-means from random starts is run at each k; the lowest W_k is kept.",
    bounds=(1, MAX_STARTS),
)
STARTS = Option(
    "starts",
    None,
    "Starting centres",
    "One row per centre, in the data's columns and units.",
    of_table=True,
)


@algorithm(
    label="k-means from random starts",
    summary="Lloyd's iteration from k random rows; the best of several starts is kept.",
    cite="Forgy (1965); Lloyd (1982)",
    misleads="With many clusters every start may end in a poor optimum, and W_k can rise with k.",
    options=(RANDOM_STARTS,),
)
def kmeans_random(space: Space, k_max: int, seed: int, random_starts: int) -> Fit:
    check_whole("random_starts", random_starts, 1, MAX_STARTS)
    labels = {}
    for k in range(1, k_max + 1):
        random = generator(seed, "random starts", k)
        starts = (random.choice(space.X, k, replace=False) for _ in range(random_starts))
        runs = (lloyd(space.X, centres) for centres in starts)
        labels[k] = min(runs, key=lambda run: run.within).labels
    return Fit(labels)


def _bind(settings: Mapping[str, Any], data: Dataset) -> dict[str, Any]:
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
    summary="Lloyd's iteration from the centres given as starts; a smaller k takes the first k.",
    cite="Lloyd (1982)",
    misleads="It finds the optimum nearest to the starts, however poor.",
    checked="R kmeans",
    refits=False,
    options=(STARTS,),
    bind=_bind,
)
def kmeans_given(space: Space, k_max: int, seed: int, starts: np.ndarray | None) -> Fit:
    if starts is None:
        raise NotApplicable("It needs centres, in the option starts.")
    ks = range(1, min(k_max, len(starts)) + 1)
    partitions = [lloyd(space.X, starts[:k]).labels for k in ks]
    fit = filed(partitions, k_max, f"Only {len(starts)} starts were given.")
    return replace(fit, reach=len(starts))
