"""Print the figures of docs/segments.md.

python -m benchmarks.segments stability FILE ...   against k-means on power-transformed columns
python -m benchmarks.segments errors               how often a claim is false on generated tables
python -m benchmarks.segments nulls                the thresholds of algorithms/calibration.py
"""

import argparse
import warnings
from itertools import product
from pathlib import Path

import numpy as np
from rich.console import Console
from rich.progress import track
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import PowerTransformer

import kdash
from benchmarks.speed.measuring import table as markdown
from kdash.algorithms.valley.overlap import as_z, gain_over_one_mode
from kdash.algorithms.valley.separation import discriminant
from kdash.data import DataOptions, prepare
from kdash.engine.partition import Partition
from kdash.evidence.consensus import NOT_DRAWN
from kdash.evidence.resampling import best_jaccards
from kdash.verdict.boundaries import unrounded
from kdash.verdict.segments import steadiness

RESAMPLES, DRAWS = 60, 10


def weakest_jaccards(method, n, ks, resamples):
    """All of `method(rows, k)` is run again on each bootstrap sample, its preparation too.

    A sample meets every k in turn, since they share kdash's search for natural clusters, which is
    most of its time.
    """
    labels, found = {k: method(np.arange(n), k) for k in ks}, {k: [] for k in ks}
    for b in track(range(resamples), method.__name__, console=Console(stderr=True)):
        rows, again = np.random.default_rng([1, b]).integers(n, size=n), np.full(n, NOT_DRAWN)
        for k in ks:
            again[rows] = method(rows, k)
            found[k].append(best_jaccards(labels[k], again))
    return {k: f"{np.nanmean(found[k], axis=0).min():.2f}" for k in ks}


def stability(path, resamples):
    chosen = kdash.segment(path)
    table, columns = chosen.dataset.table, chosen.columns
    X = prepare(table, DataOptions(columns=columns, scale="none")).space.X

    def segments(rows, k):
        return kdash.segment(table.iloc[rows], k, resamples=2, references=2).labels.to_numpy()

    def peer(rows, k):
        powers = PowerTransformer().fit_transform(X[rows])
        return KMeans(k, n_init=10, random_state=0).fit_predict(powers)

    ks = list(dict.fromkeys([chosen.k, 4]))
    ours, theirs = (weakest_jaccards(method, len(X), ks, resamples) for method in (segments, peer))
    for k in ks:
        result = chosen.at(k)
        shares = result.labels.value_counts(normalize=True)
        yield {
            "Table": Path(path).stem,
            "k": f"{k}{', chosen' * (k == chosen.k)}",
            "Kind": result.kind,
            "Shares": f"{shares.min():.0%} to {shares.max():.0%}",
            "Weakest Jaccard": ours[k],
            "That of the peer": theirs[k],
        }


def errors():
    quick, counts = {"references": 2}, {}

    def count(claim, made):
        counts.setdefault(claim, []).extend(np.atleast_1d(made))

    for seed in range(DRAWS):
        random = np.random.default_rng([2, seed])
        for n, p in ((200, 2), (1000, 2), (300, 4), (1000, 8)):
            kind = kdash.segment(random.normal(size=(n, p)), **quick).kind
            count("A round normal cloud is called natural or reproducible", kind != "constructed")
            for draw in (random.normal, random.uniform, random.lognormal):
                X = draw(0, 0.6, (n, p))
                cut = KMeans(2 + seed % 3, random_state=0).fit_predict(X)
                verdicts = kdash.validate(X, cut, criteria="elbow").clusters["verdict"]
                count("A cut of one population is said to hold", verdicts == "holds")
                count("A cut of one population is said to need splitting", verdicts == "split")
            groups = np.arange(n) % 4
            X = random.normal(size=(n, p))
            X[:, :2] += 5 * np.c_[groups % 2, groups // 2]
            verdicts = kdash.validate(X, groups, **quick).clusters["verdict"]
            count("A cluster 5 standard deviations from others does not hold", verdicts != "holds")
            found = kdash.segment(X, **quick).labels
            count(
                "Four such clusters are not the segments", adjusted_rand_score(found, groups) < 0.9
            )
        customers = kdash.example("customers").sample(frac=1, random_state=seed)
        model = kdash.segment(customers[:700], k=4, resamples=2, **quick)
        for size in (10, 30, 100, 400):
            for start in range(700, 1500, max(size, 100)):
                found = model.predict(customers[start : start + size])
                count("A batch of the same population is said to drift", bool(found.attrs["drift"]))
                count("One of its rows gets -1", found["cluster"] == -1)
    for claim, made in counts.items():
        yield {"False claim": claim, "Made": f"{np.sum(made):,} of {len(made):,}"}


def nulls():
    """What k-means makes of single populations."""
    found = {}
    for seed, n, p in product(range(DRAWS), (100, 400, 2000), (2, 5, 20)):
        random = np.random.default_rng([3, seed])
        for name in ("normal", "uniform", "lognormal"):
            X = unrounded(getattr(random, name)(0, 0.6, (n, p)) * np.r_[3, np.ones(p - 1)], seed)
            side = KMeans(2, random_state=0).fit_predict(X) == 0
            if min(side.sum(), n - side.sum()) >= 5:
                left, right = discriminant(X[side], X[~side])
                apart = (right.mean() - left.mean()) / np.sqrt((left.var() + right.var()) / 2)
                found.setdefault(f"Separation of a cut, {name}", []).append(apart)
                humps = as_z(np.array(gain_over_one_mode(X[side], X[~side])))
                found.setdefault("Two humps against one, as a z", []).append(max(humps, -9))
        if p == 2:  # where a round cloud comes nearest to being reproducible
            shown = Partition.of(kdash.segment(random.normal(size=(n, p)), references=2))
            sweep = shown.analysis.sweep("segmentation")
            halves = steadiness(sweep, {shown.k: shown.labels})[shown.k].halves
            found.setdefault("Agreement of halves", []).append(halves)
    for name, values in found.items():
        yield {
            "Quantity": name,
            **{f"{q}%": f"{np.percentile(values, q):.2f}" for q in (50, 95, 99)},
        }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["stability", "errors", "nulls"])
    parser.add_argument("files", nargs="*")
    parser.add_argument("--resamples", type=int, default=RESAMPLES, help="each is a whole analysis")
    options = parser.parse_args()
    warnings.simplefilter("ignore", kdash.DriftWarning)
    compared = (line for file in options.files for line in stability(file, options.resamples))
    print(
        markdown(list({"stability": compared, "errors": errors(), "nulls": nulls()}[options.what]))
    )
