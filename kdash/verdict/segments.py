"""Usable segments: the natural clusters if they will do, and else the most reproducible split."""

from dataclasses import dataclass, replace

import numpy as np

from kdash.algorithms.calibration import CALIBRATION as C
from kdash.algorithms.segmentation import Centres
from kdash.algorithms.valley.membership import density_shares, distances_to_clusters
from kdash.core.algorithm import Algorithm
from kdash.core.keys import derive_seed, generator
from kdash.core.labels import adjusted_rand, by_size, chained, cluster_sizes, count_clusters
from kdash.core.records import NOISE, Fit
from kdash.core.space import Space
from kdash.core.study import Spec, Study, Sweep
from kdash.core.text import counted, sentences
from kdash.errors import DataError
from kdash.evidence.resampling import ROWS_PER_CLUSTER, STABLE, averaged, jaccards, stable_range
from kdash.verdict.boundaries import structure_in
from kdash.verdict.limits import MAX_ALTERNATIVES, MOST_SET_ASIDE
from kdash.verdict.records import SEGMENTS, Answer, Confidence, SegmentKind, Structure, Verdict

USUAL_KS = 3, 6
_HALVINGS = 20
_MEANINGS = {
    "reproducible": "Other rows like these would give much the same segments.",
    "constructed": "Other rows could give other borders, so judge the segments by their use.",
}


@dataclass(frozen=True)
class Steadiness:
    weakest: float  # the least of the segments' mean Jaccard indices in bootstrap samples
    halves: float  # the mean adjusted Rand between the segments that two halves of the rows give
    largest: float  # the share of the largest segment

    @property
    def kind(self) -> SegmentKind:
        """A bootstrap shares the table's accidents, and alone would call most noise stable."""
        steady = self.weakest >= STABLE and self.halves >= C.reproduced_rand
        return "reproducible" if steady else "constructed"

    @property
    def confidence(self) -> Confidence:
        if self.kind == "constructed":
            return "low"
        return "high" if self.weakest >= C.highly_stable else "medium"

    @property
    def told(self) -> str:
        return (
            f"The weakest has a stability of {self.weakest:.2f} in resamples, and two halves of "
            f"the table agree to {self.halves:.2f} (1 is a perfect match)."
        )


def wanted_ks(spec: Spec) -> range:
    if spec.k is not None:
        return range(spec.k, spec.k + 1)
    low, high = USUAL_KS
    low = spec.k_min if spec.k_min > 1 else min(low, spec.k_max or low)
    return range(low, (spec.k_max or max(high, low + high - USUAL_KS[0])) + 1)


def has_groups(found: Verdict) -> bool:
    """Whether the default verdict stands behind its groups."""
    return found.answer.k > 1 and found.confidence != "low"


def natural(
    study: Study, found: Verdict, ks: range, least: float, nearest: np.ndarray
) -> tuple[Answer, np.ndarray] | None:
    """The verdict's clusters or a coarser level of them, if in range, and the rows that joined.

    Outliers and clusters under the share `least` join their nearest cluster. `nearest` gives each
    row of the table its studied row.
    """
    if not has_groups(found) and found.structure != "distinct":
        return None
    levels = [each for each in found.alternatives if each.kind == "nested"]
    for answer in (found.answer, *levels):
        shares = np.bincount(answer.labels[nearest] + 1)[1:] / len(nearest)
        joining = np.append(shares < least, True)[answer.labels]
        labels = by_size(np.where(joining, NOISE, answer.labels))
        if count_clusters(labels) not in ks or joining.mean() > MOST_SET_ASIDE:
            continue
        if found.structure != "distinct" and shares.max() > C.largest_segment:
            continue
        if joining.any():
            X = study.space.X if found.projection is None else study.space.X @ found.projection
            distances = study.tasks.call("Membership", distances_to_clusters, X, labels)
            labels[joining] = distances[joining].argmin(axis=1)
        small = int(np.sum(shares < least))
        joined = f"{counted(small, 'group')} too small for a segment joined the nearest."
        reason = sentences(
            "The table has groups of its own, and the segments are those.",
            answer.reason if answer is found.answer else f"{answer.reason} {found.answer.reason}",
            joined if small else "",
        )
        return replace(answer, k=count_clusters(labels), labels=labels, reason=reason), joining
    return None


def as_natural(
    found: Verdict, answer: Answer, joining: np.ndarray, fit: Fit, k_max: int
) -> Verdict:
    swept = {k: labels for k, labels in fit.labels.items() if k <= k_max}
    partitions = chained({**swept, answer.k: answer.labels})
    overlap = ", which overlap" * (found.structure != "distinct")
    return replace(
        found,
        strategy="segments",
        answer=replace(answer, labels=partitions[answer.k]),
        headline=f"{answer.k} natural segments{overlap}",
        row_confidence=np.where(joining, 0.0, found.row_confidence),
        partitions=partitions,
        alternatives=(),
        far=joining,
        segment_kind="natural",
    )


def most_reproducible(study: Study, fit: Fit, ks: range, found: Verdict) -> Verdict:
    """`found` is the default verdict, which may rest on another scaling of the rows."""
    partitions = chained({k: labels for k, labels in fit.labels.items() if k <= study.k_max})
    by_k = steadiness(study.sweep(SEGMENTS), partitions)
    if not (offered := [k for k in ks if k in by_k]):
        why = fit.holes.get(ks[0], f"There are too few different rows for {ks[0]} segments.")
        raise DataError(f"{why} Lower `k` or min_size.")

    def merit(k: int) -> tuple[bool, bool, float]:
        each = by_k[k]
        return each.largest <= C.largest_segment, each.kind == "reproducible", each.weakest

    best, *others = sorted(offered, key=merit, reverse=True)
    chosen = f"Of {ks[0]} to {ks[-1]} segments, {best} are the most reproducible." * bool(others)
    alternatives = tuple(
        _answer(k, partitions[k], by_k[k], f"{by_k[k].kind.capitalize()}.") for k in others
    )
    own = Answer(1, partitions[1], SEGMENTS, "")
    start = Verdict("segments", own, found.structure, "", "low", np.empty(0), partitions)
    verdict = at_segments(
        replace(start, alternatives=alternatives[:MAX_ALTERNATIVES]), study, fit, best
    )
    reason = sentences(_beside(found), chosen, verdict.answer.reason)
    return replace(verdict, answer=replace(verdict.answer, reason=reason))


def at_segments(verdict: Verdict, study: Study, fit: Fit, k: int) -> Verdict:
    """The verdict with the algorithm's k segments as its answer."""
    labels = verdict.partitions[k]
    if (steady := steadiness(study.sweep(SEGMENTS), verdict.partitions).get(k)) is None:
        raise DataError(f"There must be at least 2 segments, of {ROWS_PER_CLUSTER} rows each.")
    structure: Structure = "none"
    if verdict.structure != "none":
        structure = study.tasks.call("Valleys", structure_in, study.space, labels, study.spec.seed)
    centres = fit.models[k].numbered(study.space.X, labels)
    return replace(
        verdict,
        answer=_answer(k, labels, steady, _MEANINGS[steady.kind]),
        structure=structure,
        headline=f"{k} {steady.kind} segments",
        confidence=steady.confidence,
        row_confidence=certainty(centres, study.space.X),
        projection=None,
        uninformative=(),
        segment_kind=steady.kind,
    )


def certainty(centres: Centres, X: np.ndarray) -> np.ndarray:
    return density_shares(np.sqrt(centres.squares(X), order="F"), X.shape[1]).max(axis=1)


def _answer(k: int, labels: np.ndarray, steady: Steadiness, lead: str) -> Answer:
    return Answer(k, labels, SEGMENTS, f"{lead} {steady.told}", "convenience")


def _beside(found: Verdict) -> str:
    if has_groups(found):
        return (
            f"The table has {found.answer.k} groups of its own, which do not fit the number or "
            "size of segments that is wanted."
        )
    if found.answer.k > 1:
        return "The table shows no clusters beyond doubt, so the borders are drawn and not found."
    return "The table has no distinct clusters, so the borders are drawn and not found."


def steadiness(sweep: Sweep, partitions: dict[int, np.ndarray]) -> dict[int, Steadiness]:
    if sweep.space.n < 2 * ROWS_PER_CLUSTER:
        return {}
    ks = [k for k in partitions if 2 <= k <= stable_range(sweep)]
    tables = jaccards(sweep, [partitions[k] for k in ks], sweep.space.n)
    shared = sweep.algorithm, sweep.space, stable_range(sweep), sweep.spec.seed
    halves = sweep.tasks.map("Halves", _halves, [(*shared, b) for b in range(_HALVINGS)])
    return {
        k: Steadiness(
            float(np.nan_to_num(averaged(table)[0]).min()),
            max(0.0, float(np.mean([each.get(k, 0.0) for each in halves]))),
            cluster_sizes(partitions[k]).max() / sweep.space.n,
        )
        for k, table in zip(ks, tables, strict=True)
    }


def _halves(algorithm: Algorithm, space: Space, k_max: int, seed: int, b: int) -> dict[int, float]:
    """By k, how alike the centres of two separate halves label all rows."""
    parts = np.array_split(generator(seed, "segment halves", b).permutation(space.n), 2)
    fit_seed = derive_seed(seed, "segment halves fit", b)
    first, second = (algorithm.fit(space.take(rows), k_max, fit_seed).models for rows in parts)
    return {
        k: adjusted_rand(first[k].labels(space.X), second[k].labels(space.X))
        for k in first.keys() & second.keys()
    }
