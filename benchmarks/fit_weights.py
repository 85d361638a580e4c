"""Fits the weights in valley merging's Calibration, on generated tables only, in ten minutes.

    python -m benchmarks.fit_weights valleys     for convex_weights and bent_weights
    python -m benchmarks.fit_weights overlaps    for overlap_weights; run it second

Each doubtful case that it meets gives its features and the truth to a logistic regression.
"""

import sys
from unittest.mock import patch

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_rand_score

from benchmarks.known_groups import generated
from kdash.algorithms.valley import overlap, separation
from kdash.algorithms.valley.calibration import CALIBRATION as C
from kdash.algorithms.valley.cleaning import clean
from kdash.algorithms.valley.merging import Pieces
from kdash.algorithms.valley.pieces import fewest_rows
from kdash.algorithms.valley.representations import representations_of
from kdash.algorithms.valley.search import best_of, cut_and_merge
from kdash.core.records import INLINE
from kdash.core.space import Space
from kdash.data import prepare
from kdash.engine.options import split_options

SEED = 1  # the accuracy benchmark draws with another seed
PAIRS_PER_TABLE = 80  # of each outcome, so that no table dominates


def adjacent(pieces, pair):
    """Whether nothing lies between the two: neither other groups nor other rows."""
    z = np.zeros((max(pieces.groups) + 1,) * 2)
    for other in {*pieces.neighbouring(), *pieces.valleys}:
        if pieces.groups.keys() >= set(other):
            z[other] = pieces.valley_z(other) + 1
    first, second = (pieces.groups[c].sample for c in pair)
    gaps = cdist(first, second)
    i, j = np.unravel_index(gaps.argmin(), gaps.shape)
    between = cdist([(first[i] + second[j]) / 2], pieces.X) < 0.49 * gaps[i, j]
    return minimum_spanning_tree(z)[pair] and between.sum() < 3


def differ(first, second):
    """From the true labels of two groups; None if they are too mixed to say."""
    counts = [np.bincount(truth[truth >= 0], minlength=100) for truth in (first, second)]
    if min(np.mean(first >= 0), np.mean(second >= 0)) <= 0.5:
        return None
    shared = np.minimum(*counts).sum() / min(map(np.sum, counts))
    return None if 0.1 <= shared <= 0.3 else shared < 0.1


def candidates_for(X):
    space = Space(X, axes="rescalable")
    return cut_and_merge(space, representations_of(space), 0, INLINE)


def doubtful_pairs(X, truth):
    """Adjacent groups with a faint valley, in a search that runs on valleys alone."""
    met = {}

    def note(pieces, pair):
        z, groups = pieces.valley_z(pair), [pieces.groups[c] for c in pair]
        key = pieces.X[0, 0], frozenset(group.rows.tobytes() for group in groups)
        doubtful = C.hint_z <= z < C.certain_z and min(map(len, groups)) >= fewest_rows(len(X))
        if doubtful and key not in met:
            outcome = differ(*(truth[g.rows] for g in groups)) if adjacent(pieces, pair) else None
            met[key] = outcome, groups, z
        return z

    with patch.object(Pieces, "z", note):
        candidates_for(X)
    rows = []
    for wanted in (False, True):
        found = [(groups, z) for outcome, groups, z in met.values() if outcome == wanted]
        for i in np.random.default_rng(0).permutation(len(found))[:PAIRS_PER_TABLE]:
            groups, z = found[i]
            form = "convex_weights" if all(group.convex for group in groups) else "bent_weights"
            rows.append((form, wanted, *separation.features(*groups, z)))
    return rows


def doubtful_splits(X, truth):
    """Splits into Gaussian groups, and whether they bring the labels nearer to the truth."""
    candidates = candidates_for(X)
    best = best_of(candidates)
    X = (best or candidates[0]).representation.X
    apart, convex = overlap.clusters_of(X, best and best.valleys)
    splits = [
        (apart == c, overlap.gaussian_groups(X[apart == c], convex, 0))
        for c in range(apart.max() + 1)
    ]
    if best and X.shape[1] <= C.mixture_axes:
        splits.append((slice(None), overlap.all_gaussian(X, apart, convex, 0)))
    known, rows = truth >= 0, []
    for members, found in splits:
        if found:
            labels = apart.copy()
            labels[members] = apart.max() + 1 + found.labels
            before, after = (adjusted_rand_score(truth[known], a[known]) for a in (apart, labels))
            rows.append(("overlap_weights", after > before, *found.features))
    return rows


def cases_in(X, labels, cases):
    space = prepare(X, split_options({})[0]).space
    if space.distinct < 20:
        return []
    cleaned = clean(space.X, 0)
    place, X = cleaned.place, cleaned.X
    truth = np.zeros(len(X), dtype=int)
    truth[place[place >= 0]] = labels[place >= 0]
    return cases(X, truth)


def main(which):
    cases, names, draws = {
        "valleys": (doubtful_pairs, separation.FEATURES, 20),
        "overlaps": (doubtful_splits, overlap.FEATURES, 30),
    }[which]
    jobs = (delayed(cases_in)(X, labels[0], cases) for *_, X, labels in generated(draws, SEED))
    rows = [row for rows in Parallel(n_jobs=-1)(jobs) for row in rows]
    for form, table in pd.DataFrame(rows, columns=["form", "real", *names]).groupby("form"):
        X = table[list(names[1:])]
        model = LogisticRegression(solver="newton-cholesky").fit(X / X.std(), table.real)
        weights = tuple(np.r_[model.intercept_, model.coef_[0] / X.std()].round(1).tolist())
        print(f"{form} = {weights}  # from {len(table):,} cases")


if __name__ == "__main__":
    main(*sys.argv[1:])
