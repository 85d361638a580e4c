"""Data and shortcuts that many tests share."""

import json
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

import kdash.criteria  # noqa: F401  (fills the registry)
from kdash.core.algorithm import Algorithm
from kdash.core.records import Fit
from kdash.core.registry import CRITERIA
from kdash.core.space import Space
from kdash.core.study import Study
from kdash.engine.cache import MemoryCache
from kdash.engine.options import split_options
from kdash.engine.plan import score_sweep
from kdash.engine.runner import Runner

REFERENCE = Path(__file__).parent / "reference"
REFERENCE_SETS = ("iris", "ruspini", "faithful", "usarrests_std", "crabs", "galaxies")


@cache
def reference(name):
    """The features of a reference set, and what R computed on them."""
    stored = json.loads((REFERENCE / f"{name}.json").read_text())
    table = pd.read_csv(REFERENCE / f"{name}.csv")
    return np.ascontiguousarray(table.drop(columns="class", errors="ignore"), dtype=float), stored


def blobs(centres, size=50, sd=1.0, seed=0):
    """Normal groups around the centres, and their labels."""
    centres = np.asarray(centres, dtype=float)
    labels = np.repeat(np.arange(len(centres)), size)
    noise = np.random.default_rng(seed).normal(0, sd, (len(labels), centres.shape[1]))
    return centres[labels] + noise, labels


def b3(seed=0):
    """Fifty rows around each corner of a triangle with sides of 10."""
    return blobs([(0, 0), (10, 0), (5, 8.66)], seed=seed)


def study_of(X, k_max=8, truth=None, annotations=None, **options):
    """A study of X exactly as given, with a cache of its own."""
    space = X if isinstance(X, Space) else Space(np.ascontiguousarray(X, dtype=float))
    spec = split_options({"k_max": k_max, **options})[1]
    return Study(space, spec, k_max, Runner(memory=MemoryCache()), truth, annotations)


def fixed(partitions, tree=None):
    """An algorithm that answers with these partitions, numbered from 0."""
    labels = {int(max(p)) + 1: np.asarray(p, dtype=np.int32) for p in partitions}
    return Algorithm(
        "fixed",
        "Fixed labels",
        lambda *_: Fit(labels, tree),
        "",
        gives="partitions" if tree is None else "tree",
        refits=False,
        settings={},
        identity=str(id(labels)),
    )


def judged(criterion, X, algorithm="kmeans", **options):
    """The Score of one criterion on one algorithm."""
    return score_sweep(study_of(X, **options).sweep(algorithm), CRITERIA[criterion])
