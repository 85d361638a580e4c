"""All criteria in one run, and each algorithm against its usual peer."""

from functools import partial

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.special import softmax
from sklearn import cluster
from sklearn.mixture import GaussianMixture

import kdash.criteria  # noqa: F401  (fills the registry)
from benchmarks.speed.measuring import Bench, clusters, seconds, times
from benchmarks.speed.verdict import the_loop
from kdash.algorithms import affinity, spectral
from kdash.core.algorithm import ALGORITHMS
from kdash.core.space import Space
from kdash.core.study import Spec
from kdash.engine.cache import MemoryCache
from kdash.engine.runner import Runner

KS = range(1, 11)


def _overlapping(n, p, groups=5):
    """Centres about four and a half standard deviations apart."""
    random = np.random.default_rng(0)
    centres = random.normal(0, np.sqrt(10 / p), (groups, p))
    return centres[random.integers(groups, size=n)] + random.normal(size=(n, p))


def every_criterion(bench: Bench):
    """The range of k is held to 10, where it starts: one that widens runs the criteria again."""
    shape, random = (5_000, 10), np.random.default_rng(0)
    tables = {
        "Five separate clusters": clusters(*shape)[0],
        "Five that overlap": _overlapping(*shape),
        "One normal cloud": random.normal(size=shape),
        "Uniform noise": random.random(shape),
        "Skewed columns": np.exp(0.6 * _overlapping(*shape)),
    }
    for name, X in tables.items():
        ours, result = bench.analyze(X, criteria="all", k_max=KS[-1])
        theirs, _ = bench.time(partial(the_loop, X))
        yield {
            "5,000 × 10": name,
            "Criteria": len(result.picks),
            "kdash": seconds(ours),
            "The loop": seconds(theirs),
            "kdash over the loop": times(ours / theirs),
        }


def _at_every_k(estimator, rows=None, **settings):
    return lambda X: [estimator(k, random_state=0, **settings).fit(X[:rows]) for k in KS]


def _cut(method, X):
    tree = linkage(X, method)
    return [fcluster(tree, k, "maxclust") for k in KS]


def _four_forms(X):
    forms = "spherical", "diag", "tied", "full"
    return [_at_every_k(GaussianMixture, covariance_type=form)(X) for form in forms]


def _affinity(X):
    return cluster.AffinityPropagation(damping=0.9, random_state=0).fit(X[: affinity.MAX_ROWS])


# Where kdash works on a sample, the peer gets as many rows.
PEERS = {
    "kmeans": ("KMeans, 10 starts", _at_every_k(cluster.KMeans, n_init=10)),
    "kmeans_random": ("KMeans, 10 starts", _at_every_k(cluster.KMeans, init="random", n_init=10)),
    "divisive": ("BisectingKMeans", _at_every_k(cluster.BisectingKMeans)),
    "mixture": ("GaussianMixture, 4 forms to kdash's 14", _four_forms),
    "spectral": ("SpectralClustering", _at_every_k(cluster.SpectralClustering, spectral.MAX_ROWS)),
    "hdbscan": ("HDBSCAN, 1 size to kdash's 8", cluster.HDBSCAN(copy=True).fit),
    "affinity_propagation": ("AffinityPropagation, 1 preference to kdash's 10", _affinity),
    **{
        method: ("SciPy's linkage", partial(_cut, method))
        for method in ("ward", "average", "complete", "single", "centroid")
    },
}


def _sweep(bench: Bench, name: str, X: np.ndarray):
    space = Space(softmax(X / 4, axis=1) if name == "dirichlet_mixture" else X)
    tasks = Runner(bench.threads, memory=MemoryCache())
    spec = Spec(options={"fuzzifier": 1.5})  # at 2 the centres of these clusters run together
    return spec.configured(name).fit(space, KS[-1], 0, tasks)


def algorithms(bench: Bench):
    """The partitions at k = 1 to 10. Those that need the user's guidance are left out."""
    small, large = _overlapping(500, 10), _overlapping(5_000, 10)
    for name, algorithm in sorted(ALGORITHMS.items()):
        if algorithm.family == "Guided by the user":
            continue
        label, peer = PEERS.get(name, ("–", None))
        row = {"Algorithm": f"`{name}`", "Peer": label}
        _sweep(bench, name, large[:600])  # loads the kernels
        for X, repeats in (small, 3), (large, 1):
            ours, _ = bench.time(partial(_sweep, bench, name, X), repeats)
            ratio = times(bench.time(partial(peer, X), repeats)[0] / ours) if peer else "–"
            row |= {f"{len(X):,} × 10": seconds(ours), f"Peer over kdash, {len(X):,}": ratio}
        yield row
