"""How often kdash and the usual methods find known groups.

    python -m benchmarks.accuracy                   fresh draws of benchmarks/known_groups.py
    python -m benchmarks.accuracy FOLDER            the sets in FOLDER/GROUP/NAME.csv.gz

In a file, columns x* are features and each column label* is a reference in which 0 marks noise.
A set is solved if k is that of a reference and the labels agree with it (adjusted Rand >= 0.7).
"""

import argparse
import time
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.cluster import HDBSCAN
from sklearn.metrics import adjusted_rand_score

import kdash
from benchmarks.known_groups import generated, touching
from benchmarks.speed.measuring import table
from kdash.data import DataOptions, prepare

K_MAX = 25
SOLVED = 0.7


def in_folder(folder):
    for path in sorted(Path(folder).glob("*/*.csv.gz")):
        rows = pd.read_csv(path)
        X, references = rows.filter(regex="^x"), rows.filter(regex="^label") - 1
        yield path.parent.name, path.name.split(".")[0], X.to_numpy(float), references.to_numpy().T


def _kdash(X, **options):
    result = kdash.analyze(X, k_max=K_MAX, n_jobs=1, **options)
    return result.labels.to_numpy(), result.confidence


def _criterion(name):
    return lambda X: (_kdash(X, criteria=name)[0], None)


def _hdbscan(X):
    prepared, labels = prepare(X, DataOptions()), np.full(len(X), -1)
    labels[prepared.rows] = HDBSCAN(min_cluster_size=15, copy=True).fit_predict(prepared.space.X)
    return np.zeros_like(labels) if labels.max() < 1 else labels, None


# The peers get kdash's preparation, so that they are not beaten by the units of a table.
METHODS = {
    "kdash": _kdash,
    "Elbow": _criterion("elbow"),
    "Calinski-Harabasz": _criterion("calinski_harabasz"),
    "Silhouette": _criterion("silhouette"),
    "Gap": _criterion("gap"),
    "Mixture BIC": _criterion("bic"),
    "HDBSCAN": _hdbscan,
}


def judge(method, group, name, X, references):
    start = time.process_time()
    labels, confidence = METHODS[method](X)
    seconds, k = time.process_time() - start, labels.max() + 1
    ks = [len(np.unique(truth[truth >= 0])) for truth in references]
    rands = [adjusted_rand_score(truth[truth >= 0], labels[truth >= 0]) for truth in references]
    solved = any(k == true_k and rand >= SOLVED for true_k, rand in zip(ks, rands, strict=True))
    return {
        **{"method": method, "group": group, "name": name, "rows": len(X), "columns": X.shape[1]},
        **{"k": k, "true_k": ks[0], "solved": solved, "rand": max(rands)},
        **{"confidence": confidence, "seconds": seconds},
    }


def by_method(outcomes):
    for method, rows in outcomes.groupby("method", sort=False):
        clustered = rows[rows.true_k > 1]
        groups = [*rows.groupby("group", sort=False), ("With clusters", clustered), ("All", rows)]
        solved = {f"{name} ({len(sets)})": sets.solved.sum() for name, sets in groups}
        yield {"Sets solved": method, **solved}


def by_confidence(outcomes):
    for level in ("high", "medium", "low"):
        solved = outcomes.solved[outcomes.confidence == level]
        yield {"Confidence": level, "Sets": len(solved), "Solved": f"{solved.mean():.0%}"}


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", nargs="?")
    parser.add_argument("--draws", type=int, default=5, help="of each generated family")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--groups", nargs="+", help="only these groups of sets")
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--out", help="a CSV file for the outcome on every set")
    options = parser.parse_args()
    drawn = chain(
        generated(options.draws, options.seed), touching(20 * options.draws, options.seed)
    )
    sets = in_folder(options.folder) if options.folder else drawn
    methods = ["kdash"] if options.no_peers else list(METHODS)
    wanted = (each for each in sets if options.groups is None or each[0] in options.groups)
    jobs = (delayed(judge)(method, *each) for each in wanted for method in methods)
    outcomes = pd.DataFrame(Parallel(n_jobs=-1)(jobs))
    if options.out:
        outcomes.to_csv(options.out, index=False)
    print(table(list(by_method(outcomes))), table(list(by_confidence(outcomes))), sep="\n\n")


if __name__ == "__main__":
    main()
