"""The default verdict on large tables, each in a new process so that its memory can be read."""

import numpy as np
from scipy.sparse import csr_array
from sklearn.decomposition import TruncatedSVD

import kdash
from benchmarks.speed.against_peers import scikit_learn_sweep
from benchmarks.speed.measuring import (
    K_MAX,
    Bench,
    clusters,
    in_new_process,
    peak_gib,
    seconds,
    times,
)

_WITH_A_RARE_ONE = (0.3, 0.25, 0.2, 0.15, 0.098, 0.002)


def _tall(n):
    return clusters(n, 20, _WITH_A_RARE_ONE)


def _wide(n):
    """Four groups that differ in a tenth of the columns, like genes in tissues."""
    random = np.random.default_rng(0)
    labels, X = random.integers(4, size=n), random.normal(size=(n, 20_000))
    X[:, :2_000] += random.normal(0, 0.7, (4, 2_000))[labels]
    return X, labels


def _sparse(n):
    """Texts of 60 words on five topics: half of the words are the topic's, half are any."""
    random = np.random.default_rng(0)
    labels = random.integers(5, size=n)
    topical = 500 * labels[:, None] + random.integers(500, size=(n, 30))
    words = np.hstack([topical, random.integers(30_000, size=(n, 30))]).astype(np.int32)
    rows = np.repeat(np.arange(n, dtype=np.int32), 60)
    return csr_array((np.ones(words.size), (rows, words.ravel())), shape=(n, 30_000)), labels


def _verdict(bench, make, n):
    X, truth = make(n)
    taken, result = bench.analyze(X, k_max=K_MAX)
    misplaced = round(n * kdash.compare(result.labels, truth)["error_rate"])
    return taken, {
        "Table": f"{n:,} × {X.shape[1]:,}",
        "kdash": seconds(taken),
        "Peak memory": f"{peak_gib():.2f} GiB",
        "k found / true": f"{result.k} / {truth.max() + 1}",
        "Rows misplaced / unlabelled": f"{misplaced:,} / {np.sum(result.labels < 0):,}",
    }


def _against_one_sweep(bench, make, n, reduce=lambda X: X):
    ours, row = in_new_process(_verdict, bench, make, n)
    X, _ = make(n)
    theirs, _ = bench.time(lambda: scikit_learn_sweep(reduce(X), 1))
    return {**row, "scikit-learn sweep": seconds(theirs), "Ratio": times(theirs / ours)}


def rows(bench: Bench):
    for n in (10_000, 100_000, 1_000_000):
        yield _against_one_sweep(bench, _tall, n)


def columns(bench: Bench):
    yield _against_one_sweep(bench, _wide, 200)
    yield _against_one_sweep(bench, _sparse, 50_000, TruncatedSVD(50, random_state=0).fit_transform)
