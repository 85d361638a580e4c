"""Whether the clusters survive when the rows are resampled."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from kdash.core.keys import generator
from kdash.core.labels import adjusted_rand, count_clusters, matched
from kdash.core.pca import principal_scores
from kdash.core.records import NOISE
from kdash.core.space import Space
from kdash.core.study import Sweep
from kdash.core.text import counted, sentences
from kdash.diagnostics.criteria import curve
from kdash.diagnostics.tables import noted, row_index
from kdash.engine.analysis import Analysis, ResultLike, analysis_of
from kdash.engine.partition import Partition
from kdash.errors import NotApplicable
from kdash.evidence.consensus import MAX_ROWS, consensus_by_k, subsamples
from kdash.evidence.resampling import (
    DISSOLVED,
    ROWS_PER_CLUSTER,
    STABLE,
    averaged,
    best_jaccards,
    jaccards,
    reduced,
    resampled_rows,
    stable_range,
)
from kdash.verdict.records import SEGMENTS

_ALIKE, _THE_SAME = 0.8, 0.95  # adjusted Rand indices between two partitions
_STAND_INS = ("ward", "single", "mixture", "spectral")  # the quickest first
_FIRST_REFERENCES = 4
_UNSTABLE = 0.1  # the share of subsamples in which a row must change sides to be listed


def jaccard(result: ResultLike, k: int | None = None, algorithm: str | None = None) -> pd.DataFrame:
    """For each cluster: its mean Jaccard index with its best match in bootstrap samples.

    `dissolved` is the share of samples in which that index was at most 0.5.
    """
    shown = Partition.several(result, k, algorithm)
    sweep = rerun_sweep(shown.analysis, algorithm, shown.labels)
    table = cluster_stability(sweep, shown.labels)
    note = sentences(
        _jaccard_summary(table["jaccard"]), _method_note(sweep, shown, _bootstrapped(sweep))
    )
    # A low index says nothing of a cluster that the algorithm misses even among all rows.
    rerun = shown.analysis.fit(sweep.algorithm.name).labels.get(shown.k, 0 * shown.labels)
    found = (best_jaccards(shown.labels, rerun) >= STABLE).tolist()
    return noted(table, note, marks=(DISSOLVED, STABLE), found=found)


def restless_rows(
    result: ResultLike, k: int | None = None, algorithm: str | None = None
) -> pd.DataFrame:
    """The rows that change cluster in at least a tenth of the subsamples, the least steady first.

    For each: its cluster, the `rival` it goes to, the `share` of subsamples, and its `position`
    among the studied rows.
    """
    shown = Partition.several(result, k, algorithm)
    sweep = rerun_sweep(shown.analysis, algorithm, shown.labels)
    strays = wavering_rows(sweep, shown.labels).query(f"share >= {_UNSTABLE}")
    table = strays.query(f"unsteadiness >= {_UNSTABLE}").drop(columns="unsteadiness")
    table.index = row_index(shown.analysis)[table["position"]]
    rows, often = len(resampled_rows(sweep)), f"in {_UNSTABLE:.0%} or more of the subsamples"
    count = f"{len(table):,} of the {rows:,} rows examined change sides {often}."
    if table.empty:
        count = f"None of the {rows:,} rows changes sides {often}."
    if settled := len(strays) - len(table):
        count += (
            f" The subsamples steadily put {counted(settled, 'row')} in another cluster than here."
        )
    return noted(table, sentences(count, _method_note(sweep, shown) if len(strays) else ""))


def persistence(
    result: ResultLike, k: int | None = None, algorithm: str | None = None
) -> pd.DataFrame:
    """For each cluster and each k from 2: its Jaccard index with its best match at that k."""
    shown = Partition.several(result, k, algorithm)
    analysis = shown.analysis
    swept = analysis.verdict.partitions if algorithm is None else analysis.fit(algorithm).labels
    ks = [other for other in sorted(swept) if 2 <= other <= analysis.k_max]
    table = pd.DataFrame({other: best_jaccards(shown.labels, swept[other]) for other in ks})
    note = f"From {STABLE} on, a cluster counts as the same."
    return noted(table.rename_axis(index="cluster", columns="k"), note)


def prediction_strength(result: ResultLike, algorithm: str | None = None) -> pd.DataFrame:
    """For each k: how well one half of the rows predicts the clusters of the other."""
    analysis = analysis_of(result)
    rerun = rerun_sweep(analysis, algorithm).algorithm
    table = curve(analysis, "prediction_strength", rerun.name)
    lead = f"How well {rerun.label} on half of the rows predicts the other half."
    return noted(
        table, sentences(lead, table.attrs["note"]), cutoff=analysis.spec["prediction_cutoff"]
    )


def consensus_against_null(result: ResultLike, algorithm: str | None = None) -> pd.DataFrame:
    """For each k: the share of ambiguous pairs (PAC), its range without clusters, and a p-value."""
    return consensus_null(rerun_sweep(analysis_of(result), algorithm))


def rerun_sweep(
    analysis: Analysis, algorithm: str | None = None, labels: np.ndarray | None = None
) -> Sweep:
    """The algorithm to resample. By default one that finds these clusters, or else the verdict's.

    Resampling k-means would call two rings unstable, when it just cannot see them. Single rows
    and clusters are judged against `labels`, which takes a closer match than a curve over k does.
    """
    named = analysis.spec.algorithms and not analysis.verdict.screens_rows
    if algorithm is None and (named or analysis.verdict.strategy == "latent_class"):
        algorithm = analysis.verdict.answer.algorithm
    if algorithm is not None:
        return analysis.sweep(algorithm)
    enough = _ALIKE if labels is None else _THE_SAME
    labels = analysis.verdict.answer.labels if labels is None else labels
    usual = SEGMENTS if analysis.verdict.segment_kind else analysis.usual_algorithm("pac")
    likeness = {}
    for name in (usual, *_STAND_INS):
        with suppress(NotApplicable):
            likeness[name] = _likeness(analysis, name, labels)
            if likeness[name] >= enough:
                break
    closest = max(likeness, key=likeness.__getitem__, default=usual)
    return analysis.sweep(closest if likeness.get(closest, 0) >= _ALIKE else usual)


def _likeness(analysis: Analysis, algorithm: str, labels: np.ndarray) -> float:
    found = analysis.fit(algorithm).labels.get(count_clusters(labels))
    return 0.0 if found is None else adjusted_rand(found, labels)


def _bootstrapped(sweep: Sweep) -> int:
    """The most rows to resample. Segments were chosen by their stability on all."""
    return sweep.space.n if sweep.algorithm.name == SEGMENTS else MAX_ROWS


def _method_note(sweep: Sweep, shown: Partition | None = None, most: int = MAX_ROWS) -> str:
    """With a warning if the algorithm does not find the clusters `shown` in the first place."""
    name, rows = sweep.algorithm.label, len(resampled_rows(sweep, most))
    sample = f" of {rows:,} rows" if rows < sweep.space.n else ""
    note = f"{name} was rerun on {sweep.spec.resamples} resamples{sample}."
    likeness = 1 if shown is None else _likeness(shown.analysis, sweep.algorithm.name, shown.labels)
    warning = (
        f"It finds other clusters than these even on all rows (adjusted Rand {likeness:.2f}), so "
        "this understates their stability."
    )
    return note if likeness >= _ALIKE else f"{note} {warning}"


def growing_nulls(sweep: Sweep) -> Iterator[pd.DataFrame]:
    """The null from a few references first, as each costs as much as the consensus itself."""
    count = _FIRST_REFERENCES
    while count < sweep.spec.references:
        study = replace(sweep.study, spec=replace(sweep.spec, references=count))
        yield consensus_null(Sweep(study, sweep.algorithm), "More are being computed.")
        count *= 2
    yield consensus_null(sweep)


def _jaccard_summary(jaccard: pd.Series) -> str:
    counts = {
        f"stable ({STABLE} or more)": np.sum(jaccard >= STABLE),
        "doubtful": np.sum((jaccard > DISSOLVED) & (jaccard < STABLE)),
        f"dissolved ({DISSOLVED} or less)": np.sum(jaccard <= DISSOLVED),
        "too small to judge": np.sum(np.isnan(jaccard)),
    }
    parts = [f"{count} {what}" for what, count in counts.items() if count]
    return f"Of {counted(len(jaccard), 'cluster')}: {', '.join(parts)}."


def _check(sweep: Sweep, k: int) -> None:
    if not sweep.algorithm.refits:
        raise NotApplicable(f"{sweep.algorithm.label} cannot be rerun on other rows.")
    if k < 2:
        raise NotApplicable("A single cluster is always stable.")
    if k > stable_range(sweep):
        raise NotApplicable(
            f"Resamples go up to k = {stable_range(sweep)}: the end of the range, or one cluster "
            f"to {ROWS_PER_CLUSTER} rows."
        )


def _seldom(sweep: Sweep, k: int) -> NotApplicable:
    return NotApplicable(f"{sweep.algorithm.label} seldom gives {k} clusters on resamples.")


def cluster_stability(sweep: Sweep, labels: np.ndarray) -> pd.DataFrame:
    """NaN for a cluster so small that most samples miss it."""
    _check(sweep, count_clusters(labels))
    (table,) = jaccards(sweep, [labels], _bootstrapped(sweep))
    mean, se = averaged(table)
    if np.isnan(mean).all():
        raise _seldom(sweep, len(mean))
    dissolved = averaged(np.where(np.isnan(table), np.nan, table <= DISSOLVED))[0]
    return pd.DataFrame({"jaccard": mean, "se": se, "dissolved": dissolved}).rename_axis("cluster")


def count_votes(labels: np.ndarray, resampled: np.ndarray) -> np.ndarray:
    """(n, k): how often each row fell in each cluster, once a resample's are matched to these."""
    votes = np.zeros((len(labels), count_clusters(resampled)), dtype=int)
    for found in resampled:
        if len(rows := np.flatnonzero(found >= 0)):
            votes[rows, matched(found[rows], labels[rows])] += 1
    return votes


def wavering_rows(sweep: Sweep, labels: np.ndarray) -> pd.DataFrame:
    """The rows that a subsample ever puts in another cluster, the least steady first.

    `share` is how often that happens, and `unsteadiness` how often a row leaves the cluster that
    it is most often in. A row that is always put in the same other cluster is steady.
    """
    _check(sweep, k := count_clusters(labels))
    resamples = subsamples(sweep)
    own, found = labels[resamples.rows], resamples.labels[k - 1]
    if np.mean(found.max(axis=1) >= 0) < 0.5:
        raise _seldom(sweep, k)
    votes = sweep.tasks.call("Comparing partitions", count_votes, own, found)
    elsewhere = np.where(np.arange(k) == own[:, None], 0, votes)
    share = np.where(own == NOISE, 0, elsewhere.sum(axis=1) / np.maximum(votes.sum(axis=1), 1))
    unsteadiness = (votes.sum(axis=1) - votes.max(axis=1)) / np.maximum(votes.sum(axis=1), 1)
    order = np.argsort(-unsteadiness, kind="stable")
    columns = {"cluster": own, "rival": elsewhere.argmax(axis=1), "share": share}
    table = pd.DataFrame({**columns, "unsteadiness": unsteadiness, "position": resamples.rows})
    return table.iloc[order].query("share > 0")


def consensus_null(sweep: Sweep, remark: str = "") -> pd.DataFrame:
    """PAC against that of single normal populations with the data's covariance (John et al. 2020).

    The p-value is not corrected for trying several k.
    """
    _check(sweep, 2)
    X, count = reduced(sweep).space.X, sweep.spec.references
    spreads = np.sqrt(sweep.tasks.call("Principal axes", principal_scores, X, 0)[1] / (len(X) - 1))
    sweeps = [sweep]
    for b in range(count):
        normal = generator(sweep.spec.seed, "one population", b).normal(size=(len(X), len(spreads)))
        study = replace(sweep.study, space=Space(normal * spreads), truth=None, annotations=None)
        sweeps.append(Sweep(study, sweep.algorithm))
    k = np.arange(2, stable_range(sweep) + 1)
    pac, *others = ([c.pac for c in consensus_by_k(each)[1].values()][: len(k)] for each in sweeps)
    null = pd.DataFrame(others)
    p_value = ((1 + null.le(pac).sum()) / (1 + null.count())).mask(np.isnan(pac))
    ranges = {"null_low": null.min(), "null_high": null.max()}
    table = pd.DataFrame({"k": k, "pac": pac, **ranges, "p_value": p_value})
    beating = ", ".join(map(str, k[null.min() > pac]))
    references = f"all {count} data sets without clusters"
    summary = f"At no k is the consensus crisper than in {references}."
    summary = f"Crisper than in {references} at k = {beating}." if beating else summary
    return noted(table, sentences(summary, _method_note(sweep), remark))
