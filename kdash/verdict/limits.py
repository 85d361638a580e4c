"""The user's own limits: the smallest cluster, the range of k, an annotation to agree with."""

from dataclasses import replace

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_mutual_info_score, pairwise_distances_argmin

from kdash.core.keys import generator
from kdash.core.labels import adjusted_rand, by_size, cluster_sizes, count_clusters, one_cluster
from kdash.core.records import NOISE
from kdash.core.space import Space
from kdash.core.study import Study
from kdash.kernels.kmeans import kmeans_sweep
from kdash.kernels.sums import centroids
from kdash.verdict import wording
from kdash.verdict.records import Answer, Partitions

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
    agreement = [adjusted_mutual_info_score(guide[known], a.labels[known]) for a in answers]
    best = int(np.argmax(agreement))
    if agreement[best] < agreement[0] + _CLEARLY_BETTER:
        return answers
    reason = f"{wording.GUIDED} {answers[best].reason}"
    return [replace(answers[best], reason=reason), *answers[:best], *answers[best + 1 :]]


def within_range(
    answers: list[Answer], partitions: Partitions, X: np.ndarray, k_min: int, study: Study
) -> list[Answer]:
    """The answer and its alternatives, one for each k, all within the range of k."""
    found, k_max = answers[0], study.k_max
    inside = [answer for answer in answers if max(k_min, 2) <= answer.k <= k_max]
    allowed = {
        k: labels
        for k, labels in partitions.items()
        if max(k_min, 2) <= k <= k_max and large_enough(labels, study.min_size)
    }
    if found.k == 1 and allowed and found.kind != "picked":
        k = study.tasks.call("Stable splits", most_stable, X, allowed, study.spec.seed)
        inside.append(Answer(k, allowed[k], found.algorithm, wording.CONVENIENCE, "convenience"))
    if found.k > k_max:
        labels = partitions.get(k_max, found.labels)
        reason = wording.beyond(found.k, k_max)
        first = replace(found, k=count_clusters(labels), labels=labels, reason=reason)
    elif found.k < k_min and (inside or allowed):
        k = min(allowed, default=0)
        first = inside[0] if inside else Answer(k, allowed[k], found.algorithm, "", "convenience")
        first = replace(first, reason=wording.below(found.k, k_min, first))
    else:
        first = found
    by_k = {first.k: first}
    for answer in inside:
        by_k.setdefault(answer.k, answer)
    return list(by_k.values())[: 1 + MAX_ALTERNATIVES]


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
                nearest = pairwise_distances_argmin(X, centroids(half, cuts[k]))
                agreement[i] += adjusted_rand(nearest, partitions[k])
    # Setting a few rows aside is stable, but of no use to someone who must segment.
    usable = [cluster_sizes(partitions[k]).min() >= len(placed) / (10 * k) for k in ks]
    return max(zip(usable, agreement, ks, strict=True))[2]
