"""The default call against the loop that people write in its place."""

from functools import partial

import numpy as np
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score

from benchmarks.speed.measuring import Bench, clusters, seconds, times

SEEDS = (11, 12, 13)


def the_loop(X, ks=range(2, 16)):
    """The k with the best silhouette."""
    fits = {k: KMeans(k, n_init=10, random_state=0).fit_predict(X) for k in ks}
    return max(fits, key=lambda k: silhouette_score(X, fits[k]))


def _apart(n, p, seed):
    return clusters(n, p, seed=seed)[0]


def _skewed(n, p, seed):
    """Five groups with long tails, a few spreads apart, as measurements tend to be."""
    random = np.random.default_rng(seed)
    centres = random.normal(0, 5 / np.sqrt(min(p, 50)), (5, p))
    return np.exp((centres[random.integers(5, size=n)] + random.normal(size=(n, p))) / 3)


def _cloud(n, p, seed):
    return np.random.default_rng(seed).normal(size=(n, p))


KINDS = {"Five normal clusters": _apart, "Five skewed groups": _skewed, "No clusters": _cloud}


def verdict(bench: Bench):
    """Each cell is the median over three tables."""
    for n, p in [(1_000, 10), (10_000, 20), (2_000, 1_000)]:
        row = {"Table": f"{n:,} × {p:,}"}
        for name, draw in KINDS.items():
            tables = [draw(n, p, seed) for seed in SEEDS]
            ours = np.array([bench.analyze(X)[0] for X in tables])
            theirs = np.array([bench.time(partial(the_loop, X))[0] for X in tables])
            row[name] = f"{seconds(np.median(ours))}, {times(np.median(theirs / ours))}"
        yield row


def many_clusters(bench: Bench):
    """The loop must now go past 100, and so takes every fifth k."""
    for n, p in [(2_000, 10), (5_000, 10), (10_000, 20)]:
        X, _ = clusters(n, p, (0.01,) * 100)
        ours, result = bench.analyze(X)
        theirs, k = bench.time(partial(the_loop, X, range(5, 125, 5)))
        yield {
            "100 clusters in": f"{n:,} × {p}",
            "kdash": f"{seconds(ours)}, k = {result.k}",
            "The loop": f"{seconds(theirs)}, k = {k}",
            "Ratio": times(theirs / ours),
        }
