"""How often rows stay together when subsamples are clustered."""

from dataclasses import dataclass

import numpy as np

from kdash.core.algorithm import Algorithm
from kdash.core.keys import derive_seed, generator
from kdash.core.space import Space
from kdash.core.study import Sweep
from kdash.kernels.sums import pair_counts, share_histogram

MAX_ROWS = 1_000
SUBSAMPLE_SHARE = 0.8
NOT_DRAWN = -2
CDF_GRID = np.linspace(0, 1, 101)


@dataclass(frozen=True, eq=False)
class Resamples:
    """`labels[k - 1, b]` partitions `rows` in subsample b; NOT_DRAWN marks the rows left out."""

    rows: np.ndarray
    labels: np.ndarray


@dataclass(frozen=True, eq=False)
class Consensus:
    """The consensus values of all pairs at one k: their CDF on CDF_GRID, its area, and PAC."""

    cdf: np.ndarray
    area: float
    pac: float


def stacked(partitions: dict[int, np.ndarray], rows: np.ndarray, k_max: int, n: int) -> np.ndarray:
    """(k_max, n) labels, NOT_DRAWN outside `rows` and at a k without a partition."""
    labels = np.full((k_max, n), NOT_DRAWN, dtype=np.int16)
    for k, found in partitions.items():
        if k <= k_max:
            labels[k - 1, rows] = found
    return labels


def _subsample_labels(
    algorithm: Algorithm, space: Space, k_max: int, seed: int, b: int
) -> np.ndarray:
    size = max(1, int(SUBSAMPLE_SHARE * space.n))
    drawn = np.sort(generator(seed, "subsample", b).choice(space.n, size, replace=False))
    fit = algorithm.fit(space.take(drawn), k_max, derive_seed(seed, "subsample fit", b))
    return stacked(fit.labels, drawn, k_max, space.n)


def subsamples(sweep: Sweep) -> Resamples:
    """Partitions of `resamples` subsamples of at most MAX_ROWS rows, at k = 1..k_max."""
    space, seed = sweep.space, sweep.spec.seed
    rows = np.arange(space.n)
    if space.n > MAX_ROWS:
        rows = np.sort(generator(seed, "consensus rows").choice(space.n, MAX_ROWS, replace=False))
        space = space.take(rows)
    shared = sweep.algorithm, space, sweep.study.k_max, seed
    replicates = [(*shared, b) for b in range(sweep.spec.resamples)]
    return Resamples(rows, np.stack(sweep.tasks.map("Resamples", _subsample_labels, replicates), 1))


def _pair_counts(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return pair_counts(np.array(labels, dtype=np.int16, order="C"), NOT_DRAWN)


def consensus_matrix(labels: np.ndarray) -> np.ndarray:
    """Times together over times both drawn, from (resamples, n) labels; NaN if never both."""
    together, both = (np.maximum(lower, lower.T) for lower in _pair_counts(labels))
    with np.errstate(invalid="ignore"):
        return together.astype(float) / both


def summarise(labels: np.ndarray) -> Consensus:
    counts, summed = share_histogram(*_pair_counts(labels), len(CDF_GRID) - 1)
    if not counts.any():
        return Consensus(np.full(len(CDF_GRID), np.nan), np.nan, np.nan)
    cdf = np.cumsum(counts) / counts.sum()
    return Consensus(cdf, float(1 - summed / counts.sum()), float(cdf[90] - cdf[10]))


def consensus_by_k(sweep: Sweep) -> tuple[Resamples, dict[int, Consensus]]:
    resamples = subsamples(sweep)
    ks = range(2, len(resamples.labels) + 1)
    summaries = sweep.tasks.map("Consensus", summarise, [(resamples.labels[k - 1],) for k in ks])
    return resamples, dict(zip(ks, summaries, strict=True))
