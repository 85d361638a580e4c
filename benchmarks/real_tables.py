"""How well kdash and the usual methods recover the classes of real tables.

    python -m benchmarks.real_tables FOLDER

FOLDER/KIND/NAME.csv.gz holds features and a column `label`. A table with one class stands for a
population without clusters. Rows left out (-1) count as one more cluster.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.metrics import adjusted_rand_score

import kdash
from benchmarks.accuracy import METHODS
from benchmarks.speed.measuring import table as markdown

MISSED = 0.2


def in_folder(folder):
    """Yield (kind, name, table, classes)."""
    for path in sorted(Path(folder).glob("*/*.csv.gz")):
        table = pd.read_csv(path)
        yield path.parent.name, path.name.split(".")[0], table, pd.factorize(table.pop("label"))[0]


def class_draws(table, classes, count, random):
    """Tables of real geometry and known k: `count` of several classes, then single classes."""
    sizes = np.bincount(classes)
    large = np.flatnonzero(sizes >= 7)
    for _ in range(count):
        chosen = random.choice(large, random.integers(2, min(len(large), 8) + 1), replace=False)
        rows = random.permutation(np.flatnonzero(np.isin(classes, chosen)))
        size = min(random.uniform(0.7, 1) * len(rows), random.integers(150, 500))
        rows = rows[: max(40, int(size))]
        yield table.iloc[rows], pd.factorize(classes[rows])[0]
    for single in np.argsort(-sizes)[:4]:
        if len(rows := random.permutation(np.flatnonzero(classes == single))[:400]) >= 33:
            yield table.iloc[rows], np.zeros(len(rows), dtype=int)


def judge(method, seed, kind, name, table, classes):
    """Every seed but 0 also gets the rows in another order."""
    order = np.random.default_rng(seed).permutation(len(table)) if seed else np.arange(len(table))
    table, classes, start = (
        table.iloc[order].reset_index(drop=True),
        classes[order],
        time.process_time(),
    )
    if method == "kdash":
        result = kdash.analyze(table, seed=seed, n_jobs=1)
        offered = [each.labels.to_numpy() for each in (result, *result.alternatives)]
        facts = {"confidence": result.confidence, "structure": result.structure}
    else:
        offered, facts = [METHODS[method](table)[0]], {}
    rands = [adjusted_rand_score(classes, labels) for labels in offered]
    return {
        **{
            "method": method,
            "seed": seed,
            "kind": kind,
            "name": name,
            "classes": classes.max() + 1,
        },
        **{"k": offered[0].max() + 1, "rand": rands[0], "best": max(rands), **facts},
        "seconds": time.process_time() - start,
    }


def by_method(outcomes):
    for method, rows in outcomes.groupby("method", sort=False):
        grouped, seeds = rows[rows.classes > 1], rows.seed.nunique()
        kinds = [*grouped.groupby("kind"), ("All", grouped)]
        yield {
            "Mean adjusted Rand": method,
            **{f"{name} ({len(of) // seeds})": f"{of.rand.mean():.2f}" for name, of in kinds},
            f"Missed (< {MISSED})": f"{np.sum(grouped.rand < MISSED) / seeds:.3g}",
            "Singles left whole": f"{np.sum(rows.k[rows.classes == 1] == 1) / seeds:.3g}",
        }


def by_confidence(own):
    for level in ("high", "medium", "low"):
        rands = own.rand[(own.confidence == level) & (own.classes > 1)]
        figures = {"Mean adjusted Rand": f"{rands.mean():.2f}", "Lowest": f"{rands.min():.2f}"}
        yield {"Confidence": level, "Runs": len(rands), **figures}


def steadiness(own):
    pairs = own.merge(own, on="name").query("seed_x < seed_y")
    same = pairs.k_x == pairs.k_y
    both_high = (pairs.confidence_x == "high") & (pairs.confidence_y == "high")
    return (
        f"Best of the answer and its alternatives: {own.best[own.classes > 1].mean():.3f}. "
        f"The same k in two runs: {same.mean():.0%}, and {same[pairs.classes_x > 1].mean():.0%} "
        f"of the tables with classes. Two answers at high confidence: {np.sum(both_high & ~same)}."
    )


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2], help="for kdash")
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--out", help="a CSV file for the outcome on every table")
    options = parser.parse_args()
    runs = [("kdash", seed) for seed in options.seeds]
    runs += [] if options.no_peers else [(name, 0) for name in METHODS if name != "kdash"]
    jobs = (delayed(judge)(*run, *each) for run in runs for each in in_folder(options.folder))
    outcomes = pd.DataFrame(Parallel(n_jobs=-1)(jobs))
    if options.out:
        outcomes.to_csv(options.out, index=False)
    own = outcomes[outcomes.method == "kdash"]
    tables = markdown(list(by_method(outcomes))), markdown(list(by_confidence(own)))
    print(*tables, steadiness(own), sep="\n\n")


if __name__ == "__main__":
    main()
