"""The user's own limits: the smallest cluster, the range of k, an annotation to agree with."""

from dataclasses import replace

import numpy as np
from scipy.spatial.distance import cdist

from kdash.core.keys import generator
from kdash.core.labels import (
    Partitions,
    adjusted_rand,
    by_size,
    cluster_sizes,
    count_clusters,
    one_cluster,
)
from kdash.core.records import NOISE
from kdash.core.space import Space
from kdash.core.study import Study
from kdash.errors import DataError
from kdash.kernels.kmeans import kmeans_sweep
from kdash.kernels.sums import centroids
from kdash.verdict import wording
from kdash.verdict.records import Answer, Proposal

MAX_ALTERNATIVES = 3
MOST_SET_ASIDE = 0.1  # the share of rows in small clusters that may become outliers
_CLEARLY_BETTER = 0.05  # in adjusted mutual information
_HALVES = 6
_CONVENIENT_KS = 6


def large_enough(labels: np.ndarray, size: int | None) -> bool:
    return bool(cluster_sizes(labels).min(initial=len(labels)) >= (size or 1))


def with_min_size(answer: Answer, X: np.ndarray, size: int) -> Answer:
    """Clusters that are too small become outliers if they hold few rows, or join the nearest."""
    labels, sizes = answer.labels, cluster_sizes(answer.labels)
    if answer.k == 1 or sizes.min() >= size:
        return answer
    if sizes[sizes < size].sum() <= MOST_SET_ASIDE * len(labels):
        labels = by_size(np.where(sizes[labels] < size, NOISE, labels))
    while (k := count_clusters(labels)) > 1 and cluster_sizes(labels)[-1] < size:
        centres = centroids(X, labels)
        nearest = cdist(centres[-1:], centres[:-1]).argmin()
        labels = by_size(np.where(labels == k - 1, nearest, labels))
    labels = labels if k > 1 else one_cluster(len(labels))
    return replace(answer, k=k, labels=labels, reason=wording.too_small(answer.k, k))


def guided(answers: list[Answer], guide: np.ndarray) -> list[Answer]:
    """Put first the defensible answer that agrees best with the annotation, if clearly best."""
    known = guide >= 0
    if len(answers) < 2 or not known.any():
        return answers
    from sklearn.metrics import adjusted_mutual_info_score  # slow to load

    agreement = [
        adjusted_mutual_info_score(guide[known], each.labels[known])
        if each.kind != "convenience"
        else -np.inf
        for each in answers
    ]
    best = int(np.argmax(agreement))
    if agreement[best] < agreement[0] + _CLEARLY_BETTER:
        return answers
    reason = f"{wording.GUIDED} {answers[best].reason}"
    return [replace(answers[best], reason=reason), *answers[:best], *answers[best + 1 :]]


def within_range(
    proposal: Proposal, answers: list[Answer], k_min: int, study: Study
) -> list[Answer]:
    """The answer and its alternatives, one for each k, all within the range of k."""
    found, k_max, partitions = answers[0], study.k_max, proposal.partitions
    inside = [answer for answer in answers if max(k_min, 2) <= answer.k <= k_max]
    offered = any(answer.kind in ("convenience", "picked") for answer in (found, *inside))
    if found.k == 1 and not offered:
        inside += filter(None, [convenience(study, found.algorithm, partitions, proposal.X, k_min)])
    if found.k > k_max:
        labels = partitions[max(partitions)]
        first = replace(found, k=count_clusters(labels), labels=labels)
        first = with_min_size(first, proposal.X, study.min_size or 1)
        first = replace(first, reason=wording.beyond(found.k, k_max))
    else:
        first = found
    if first.k < k_min:
        first = inside[0] if inside else _forced(study, found.algorithm, proposal, k_min)
        first = replace(first, reason=wording.below(found.k, k_min, first))
    by_k = {first.k: first}
    for answer in inside:
        by_k.setdefault(answer.k, answer)
    return list(by_k.values())[: 1 + MAX_ALTERNATIVES]


def _allowed(study: Study, partitions: Partitions, k_min: int) -> Partitions:
    ks = range(max(k_min, study.spec.k_min, 2), study.k_max + 1)
    return {
        k: partitions[k]
        for k in ks
        if k in partitions and large_enough(partitions[k], study.min_size)
    }


def convenience(
    study: Study, algorithm: str, partitions: Partitions, X: np.ndarray, k_min: int = 2
) -> Answer | None:
    if not (allowed := _allowed(study, partitions, k_min)):
        return None
    k = study.tasks.call("Stable splits", most_stable, X, allowed, study.spec.seed)
    return Answer(k, allowed[k], algorithm, wording.CONVENIENCE, "convenience")


def _forced(study: Study, algorithm: str, proposal: Proposal, k_min: int) -> Answer:
    """The coarsest partition within the limits, even if its small clusters must be filled up."""
    if allowed := _allowed(study, proposal.partitions, k_min):
        return Answer(min(allowed), allowed[min(allowed)], algorithm, "", "convenience")
    ks, size = [k for k in proposal.partitions if k_min <= k <= study.k_max], study.min_size or 1
    if not ks:
        raise DataError(
            f"k_min is {k_min}, but {algorithm} gives no partition with so many clusters."
        )
    labels = proposal.partitions[min(ks)]
    if np.sum(labels != NOISE) < min(ks) * size:
        raise DataError(
            f"There are too few usable rows for {min(ks)} clusters of at least "
            f"{study.spec.min_size:g}. Lower k_min or min_size."
        )
    return Answer(
        min(ks), filled_up(labels, proposal.X, size), algorithm, wording.FILLED_UP, "convenience"
    )


def filled_up(labels: np.ndarray, X: np.ndarray, size: int) -> np.ndarray:
    """Each small cluster takes the rows nearest to its centre from clusters that can spare them."""
    labels, sizes = labels.copy(), cluster_sizes(labels)
    distances = cdist(centroids(X, labels), X)
    for cluster in np.flatnonzero(sizes < size):
        for row in np.argsort(distances[cluster], kind="stable"):
            if sizes[cluster] >= size:
                break
            if labels[row] != NOISE and sizes[labels[row]] > size:
                sizes[[labels[row], cluster]] += -1, 1
                labels[row] = cluster
    return labels


def most_stable(X: np.ndarray, partitions: dict[int, np.ndarray], seed: int) -> int:
    """The k, among the smallest few, that k-means best recovers from half the rows."""
    ks = sorted(partitions)[:_CONVENIENT_KS]
    agreement = np.zeros(len(ks))
    placed = np.flatnonzero(partitions[ks[0]] != NOISE)
    for draw in range(_HALVES):
        half = X[generator(seed, "halves", draw).permutation(placed)[: (len(placed) + 1) // 2]]
        cuts = kmeans_sweep(half, min(ks[-1], Space(half).distinct), seed)
        for i, k in enumerate(ks):
            if k in cuts:
                nearest = cdist(X, centroids(half, cuts[k])).argmin(axis=1)
                agreement[i] += adjusted_rand(nearest, partitions[k])
    # Setting a few rows aside is stable, but of no use to someone who must segment.
    usable = [cluster_sizes(partitions[k]).min() >= len(placed) / (10 * k) for k in ks]
    return max(zip(usable, agreement, ks, strict=True))[2]
