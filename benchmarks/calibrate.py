"""Derives the fitted and the simulated entries of the Calibration. Run the steps in this order.

    python -m benchmarks.calibrate valleys          convex_weights, bent_weights and their scale
    python -m benchmarks.calibrate overlaps         overlap_weights
    python -m benchmarks.calibrate choice FOLDER    choice_weights and null_weights
    python -m benchmarks.calibrate bars             first_valley_z and real_log_odds

Each takes a few minutes. Only `choice` sees real tables, in a folder as for `real_tables`.
"""

import sys
from dataclasses import replace
from functools import partial
from itertools import chain
from unittest.mock import patch

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.optimize import minimize
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist
from scipy.special import log_softmax, softmax
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_rand_score

from benchmarks.accuracy import SOLVED
from benchmarks.known_groups import generated, touching
from benchmarks.real_tables import MISSED, class_draws, in_folder
from kdash.algorithms.calibration import CALIBRATION as C
from kdash.algorithms.ensemble import ensemble, null
from kdash.algorithms.latent_class import is_categorical
from kdash.algorithms.valley import overlap, separation, valley_merge
from kdash.algorithms.valley.cleaning import clean
from kdash.algorithms.valley.merging import Pieces
from kdash.algorithms.valley.pieces import fewest_rows
from kdash.algorithms.valley.representations import components, representations_of, varying_columns
from kdash.algorithms.valley.search import best_of, cut_and_merge
from kdash.core.records import INLINE
from kdash.core.space import Space
from kdash.data import prepare
from kdash.engine.options import split_options
from kdash.verdict.candidates import candidates
from kdash.verdict.weighing import stands_alone

SEED = 1  # the accuracy benchmark draws with another seed
PAIRS_PER_TABLE = 80  # of each outcome, so that no table dominates
RIGHT_K = 0.1  # what the true k of a generated table is worth, beside its adjusted Rand
WORTH_UNIT = 0.04  # a candidate that is this much worse is e times less wanted
RIDGE = 0.002
FALSE_ALARMS = 0.01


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
    return cut_and_merge(space, representations_of(space, *components(X)), 0, INLINE)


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
        (apart == c, overlap.gaussian_groups(X[apart == c], convex, 0)[0])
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
    place, X = cleaned.place, cleaned.spread
    truth = np.zeros(len(X), dtype=int)
    truth[place[place >= 0]] = labels[place >= 0]
    return cases(X, truth)


def regression(X, outcomes):
    """The intercept and the weights, in the units of X."""
    model = LogisticRegression(solver="newton-cholesky").fit(X / X.std(axis=0), outcomes)
    return np.r_[model.intercept_, model.coef_[0] / X.std(axis=0)]


def show(name, weights, count):
    print(f"{name} = {tuple(np.round(weights, 1).tolist())}  # from {count:,} cases")


def fit_doubts(cases):
    """Prints the weights, and returns the first feature and the log-odds of the false cases."""
    jobs = (delayed(cases_in)(X, labels[0], cases) for *_, X, labels in generated(20, SEED))
    rows, false = pd.DataFrame([row for rows in Parallel(n_jobs=-1)(jobs) for row in rows]), []
    for form, table in rows.groupby(0):
        real, X = table[1].to_numpy(bool), table.iloc[:, 2:].to_numpy()
        show(form, weights := regression(X[:, 1:], real), len(table))
        false.append(np.c_[X[:, 1], X @ weights][~real])
    return np.vstack(false)


def valleys():
    """Log-odds go on the scale of z so that cuts of one cluster exceed both equally often."""
    z, log_odds = np.quantile(fit_doubts(doubtful_pairs), np.linspace(0.5, 0.99, 50), axis=0).T
    slope, intercept = np.polyfit(log_odds, z, 1)
    print(f"even_odds_z = {intercept:.1f}\nz_per_log_odds = {slope:.2f}")


def searches(table, seed=0):
    dataset = prepare(table, split_options({})[0])
    if is_categorical(dataset.space):
        return dataset, None, None
    fit = ensemble(dataset.space, 2, seed)
    return dataset, valley_merge(dataset.space, 2, seed).finding, fit if fit.ensemble else None


def null_test(fit, seed=0):
    """The candidate that the ensemble would put to the test, and that test in full."""
    best = candidates(fit.ensemble, fit.agreed, None)[0]
    test = null.before_the_null(fit.ensemble, best.pooled)
    return best, replace(test, null=null.null_agreements(fit.ensemble, best.k, seed, INLINE))


def choices_in(source, real, table, classes):
    """Each candidate's features and worth, and the test of a table without a clear valley."""
    dataset, found, fit = searches(table)
    if fit is None or stands_alone(found):
        return None
    classes = classes[dataset.rows]
    known, k = classes >= 0, classes.max() + 1

    def worth(each):
        rand = adjusted_rand_score(classes[known], each.labels[known])
        return rand + (not real and each.k == k and rand >= SOLVED) * RIGHT_K

    listed = candidates(fit.ensemble, fit.agreed, found)
    case = {"source": source, "real": real, "k": k, "worth": np.array([*map(worth, listed)])}
    case["features"] = np.array([each.features for each in listed])
    if found.valleys is None or (real and found.valleys.clearest < C.clear_z):
        best, test = null_test(fit)
        # Classes that the candidate misses, and single classes of wide tables, prove nothing.
        if worth(best) > MISSED if k > 1 else not (real and fit.ensemble.wide):
            case["test"] = test.features
    return case


def choice_weights(cases):
    """A conditional logit, whose target gives the candidates weight by their worth."""
    spread = np.vstack([case["features"] for case in cases]).std(axis=0)

    def loss(weights):
        total, slope = RIDGE * weights @ weights, 2 * RIDGE * weights
        for case in cases:
            X, target = case["features"] / spread, softmax(case["worth"] / WORTH_UNIT)
            logs = log_softmax(X @ weights)
            total -= target @ logs / len(cases)
            slope = slope + (np.exp(logs) - target) @ X / len(cases)
        return total, slope

    return minimize(loss, np.zeros(len(spread)), jac=True, method="L-BFGS-B").x / spread


def training_tables(folder):
    random = np.random.default_rng(SEED)
    for _, name, table, classes in in_folder(folder):
        if classes.max():
            for each in [(table, classes), *class_draws(table, classes, 4, random)]:
                yield name, True, *each
    singles = (each for each in generated(12, SEED + 1) if each[0] == "structureless")
    for _, name, X, labels in chain(generated(3, SEED), touching(80, SEED), singles):
        yield name, False, X, labels[0]


def choice(folder):
    jobs = (delayed(choices_in)(*each) for each in training_tables(folder))
    report_choice([case for case in Parallel(n_jobs=-1)(jobs) if case])


def report_choice(cases):
    grouped, tests = [c for c in cases if c["k"] > 1], [c for c in cases if "test" in c]
    show("choice_weights", weights := choice_weights(grouped), len(grouped))
    X, real = np.array([c["test"] for c in tests]), [c["k"] > 1 for c in tests]
    show("null_weights", regression(X[:, 1:], real), len(tests))
    fitted, held_out = [], []
    for source in {case["source"] for case in grouped if case["real"]}:
        without = choice_weights([case for case in grouped if case["source"] != source])
        for case in (case for case in grouped if case["source"] == source):
            fitted.append(case["worth"][np.argmax(case["features"] @ weights)])
            held_out.append(case["worth"][np.argmax(case["features"] @ without)])
    print(
        f"Mean adjusted Rand on {len(fitted)} real tables and draws: {np.mean(fitted):.3f}, and "
        f"{np.mean(held_out):.3f} with each table and its draws left out of the fit."
    )


def chance_evidence(X):
    """In a table without clusters: the clearest valley less its penalty, and the log-odds."""
    space = prepare(X, split_options({})[0]).space
    fit = ensemble(space, 2, 0)
    if fit.ensemble is None:
        return 0.0, -np.inf
    found = candidates_for(varying_columns(space, fit.ensemble.cleaned.spread).X)
    z = max(each.valleys.clearest - each.bar(0) for each in found)
    return z, null_test(fit)[1].log_odds


def bars():
    tables = (X for group, _, X, _ in generated(30, SEED + 2) if group == "structureless")
    z, log_odds = np.transpose(Parallel(n_jobs=-1)(map(delayed(chance_evidence), tables)))
    for name, values in (("first_valley_z", z), ("real_log_odds", log_odds)):
        bar, now = np.quantile(values, 1 - FALSE_ALARMS, method="higher"), getattr(C, name)
        print(f"{name} = {bar:.1f}  # {np.sum(values > now)} of {len(values)} exceed {now}")


if __name__ == "__main__":
    steps = {"valleys": valleys, "overlaps": partial(fit_doubts, doubtful_splits)}
    (steps | {"choice": choice, "bars": bars})[sys.argv[1]](*sys.argv[2:])
