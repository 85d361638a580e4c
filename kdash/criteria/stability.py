"""Criteria that ask whether the same partition comes out again."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from kdash.core.keys import derive_seed
from kdash.core.labels import adjusted_rand, rand
from kdash.core.records import Curve
from kdash.core.registry import criterion
from kdash.core.space import Space
from kdash.core.study import Sweep
from kdash.criteria.rules import last_near_highest, last_near_lowest, no_pick
from kdash.errors import NotApplicable
from kdash.evidence import resampling as perturbation
from kdash.evidence.consensus import MAX_ROWS
from kdash.evidence.resampling import (
    DISSOLVED,
    STABLE,
    agreement,
    averaged,
    resampled_curve,
    stable_range,
)
from kdash.kernels.kmeans import lloyd

MAX_RESTARTS = 20
PEERS = ("kmeans", "pam", "ward", "average")
_FINEST_STABLE = "High is stable: the largest k within 0.01 of the maximum."


def _single_run(space: Space, k_max: int, seed: int, run: int) -> np.ndarray:
    from sklearn.cluster import kmeans_plusplus

    # The first k of k_max k-means++ centres are k-means++ centres too.
    X, state = space.X - space.X.mean(axis=0), derive_seed(seed, "restart", run)
    centres = kmeans_plusplus(X, k_max, random_state=state, n_local_trials=3)[0]
    return np.array([lloyd(X, centres[:k]).labels for k in range(2, k_max + 1)], dtype=np.int16)


def compare_runs(runs: np.ndarray) -> tuple[float, float, float]:
    """Of (runs, n) labels: the mean adjusted Rand index, the mean of M(1 − M), and that of M.

    M_ij is the share of runs that put rows i and j together. 2M(1 − M) is the chance that two runs
    drawn with replacement disagree on the pair, so Rand indices give its mean without the matrix.
    """
    pairs, n = list(combinations(runs, 2)), runs.shape[1]
    together = [np.sum((sizes := np.bincount(run)) * (sizes - 1)) / (n * (n - 1)) for run in runs]
    return (
        float(np.mean([adjusted_rand(*pair) for pair in pairs])),
        sum(1 - rand(*pair) for pair in pairs) / len(runs) ** 2,
        float(np.mean(together)),
    )


def restart_agreement(sweep: Sweep) -> np.ndarray:
    """The three values of `compare_runs`, as rows, for each k from 2."""
    shared = sweep.space, min(stable_range(sweep), sweep.space.distinct), sweep.spec.seed
    calls = [(*shared, run) for run in range(min(MAX_RESTARTS, sweep.spec.resamples))]
    by_k = np.stack(sweep.tasks.map("Restarts", _single_run, calls), axis=1)
    return np.array(sweep.tasks.map("Comparing runs", compare_runs, [(runs,) for runs in by_k])).T


def peer_agreement(sweep: Sweep) -> dict[str, np.ndarray]:
    """The adjusted Rand index with each other algorithm of PEERS, for each k from 2."""
    own, ks = sweep.fit.labels, range(2, stable_range(sweep) + 1)
    peers = {name: sweep.study.sweep(name).fit.labels for name in PEERS}
    return {
        name: np.array(
            [agreement(own[k], found[k]) if k in own and k in found else np.nan for k in ks]
        )
        for name, found in peers.items()
        if name != sweep.algorithm.name
    }


def _from_two(values: np.ndarray, **details: np.ndarray) -> Curve:
    return Curve(np.arange(2, len(values) + 2), values, details=details)


def _mean_agreement(sweep: Sweep, agreements: np.ndarray) -> Curve:
    curve = resampled_curve(sweep, *averaged(agreements))
    return curve.where(curve.k > 1)


@criterion(
    label="Average distance between partitions",
    family="Agreement and stability",
    formula="Mean of M(1 − M) over μ(1 − μ): M_ij is the share of "
    f"{MAX_RESTARTS} single runs of k-means that put rows i and j together, and μ its mean",
    reading="Low is stable: the largest k within 0.01 of the minimum. The paper takes the largest "
    "relative fall of the numerator, which is undefined once all runs agree.",
    misleads="Measures how easy k-means finds the problem: one long cloud always halves alike.",
    cite="Chiang & Mirkin (2010)",
    doi="10.1007/s00357-010-9049-5",
    rule=last_near_lowest,
    checked="R clue (the numerator, on given runs)",
    tied_to="kmeans",
    refits=True,
)
def partition_distance(sweep: Sweep) -> Curve:
    _, distance, together = restart_agreement(sweep)
    return _from_two(distance / (together * (1 - together)), distance=distance)


@criterion(
    label="Rand over restarts",
    family="Agreement and stability",
    formula=f"Mean adjusted Rand index over all pairs of {MAX_RESTARTS} single runs of k-means",
    reading=_FINEST_STABLE,
    misleads="With many true clusters a few runs miss one, and a coarser k looks steadier.",
    cite="Kuncheva & Vetrov (2006)",
    doi="10.1109/TPAMI.2006.226",
    rule=last_near_highest,
    checked="R clue (on given runs)",
    tied_to="kmeans",
    refits=True,
)
def restart_rand(sweep: Sweep) -> Curve:
    return _from_two(restart_agreement(sweep)[0])


@criterion(
    label="Rand across algorithms",
    family="Agreement and stability",
    formula="Mean adjusted Rand index with k-means, PAM, Ward and average linkage, itself left out",
    reading=_FINEST_STABLE,
    misleads="All four prefer compact clusters, and can agree on the same wrong cut.",
    cite="After Chae, DuBien & Warde (2006)",
    rule=last_near_highest,
    checked="R clue",
    best="high",
    quadratic=True,
    judges_by="other algorithms",
)
def algorithm_rand(sweep: Sweep) -> Curve:
    by_peer = peer_agreement(sweep)
    return _from_two(averaged(np.array(list(by_peer.values())))[0], **by_peer)


@criterion(
    label="Subsampling stability",
    family="Agreement and stability",
    formula="Mean adjusted Rand index between two 80% subsamples, on the rows they share",
    reading=_FINEST_STABLE,
    misleads="With many rows even a cut through one cloud is stable.",
    cite="Ben-Hur, Elisseeff & Guyon (2002)",
    doi="10.1142/9789812799623_0002",
    rule=last_near_highest,
    checked="skstab",
    best="high",
    refits=True,
    sample_rows=MAX_ROWS,
)
def subsampling(sweep: Sweep) -> Curve:
    return _mean_agreement(sweep, perturbation.subsample_agreement(sweep))


@criterion(
    label="Bootstrap stability",
    family="Agreement and stability",
    formula="Mean adjusted Rand index between two bootstrap samples, on the rows they share, "
    "each counted once",
    reading=_FINEST_STABLE,
    misleads="Repeated rows look like tiny dense clusters to some algorithms.",
    cite="Minaei-Bidgoli, Topchy & Punch (2004)",
    rule=last_near_highest,
    best="high",
    versus_r="fpc::nselectboot classifies all rows and counts the pairs that disagree.",
    checked="skstab",
    refits=True,
    sample_rows=MAX_ROWS,
)
def bootstrap(sweep: Sweep) -> Curve:
    return _mean_agreement(sweep, perturbation.bootstrap_agreement(sweep))


@criterion(
    label="Stability under added noise",
    family="Agreement and stability",
    formula="Mean adjusted Rand index with the original partition, after adding normal noise of "
    f"{perturbation.NOISE_SHARE} times each column's standard deviation",
    reading=_FINEST_STABLE,
    misleads="The noise drowns clusters that are small against the range of the data.",
    cite="Bel Mufti, Bertrand & El Moubarki (2005), as in Mirkin (2011)",
    rule=last_near_highest,
    checked="skstab",
    best="high",
    refits=True,
    sample_rows=MAX_ROWS,
)
def added_noise(sweep: Sweep) -> Curve:
    if not sweep.space.euclidean:
        raise NotApplicable("It moves rows in their coordinates, and needs the Euclidean metric.")
    return _mean_agreement(sweep, perturbation.noise_agreement(sweep))


@criterion(
    label="Per-cluster Jaccard",
    family="Agreement and stability",
    formula="For each cluster, the mean over bootstrap samples of its largest Jaccard index with "
    "a cluster found there; the curve shows the weakest cluster",
    reading=f"Above {STABLE} a cluster is stable; at {DISSOLVED} or less it dissolves. "
    "It picks no k.",
    misleads="A stable cluster need not be a real one: rigid methods cut alike every time.",
    cite="Hennig (2007)",
    doi="10.1016/j.csda.2006.11.025",
    rule=no_pick,
    best="high",
    versus_r="As fpc::clusterboot with multipleboot = FALSE, and a cluster that a sample misses "
    "is skipped for that sample.",
    checked="R fpc::clusterboot",
    refits=True,
    sample_rows=MAX_ROWS,
)
def cluster_jaccard(sweep: Sweep) -> Curve:
    k_max, labels = stable_range(sweep), sweep.fit.labels
    ks = [k for k in sorted(labels) if 2 <= k <= k_max]
    means = np.full((k_max, k_max), np.nan)
    for k, table in zip(ks, perturbation.jaccards(sweep, [labels[k] for k in ks]), strict=True):
        means[k - 1, :k] = np.sort(averaged(table)[0])
    curve = replace(resampled_curve(sweep, means[:, 0]), details={"weakest_first": means})
    return curve.where(curve.k > 1)
