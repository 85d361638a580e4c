"""The pool: partitions by five methods, on up to three representations, over a range of k."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kdash.algorithms.calibration import CALIBRATION as C
from kdash.algorithms.leiden import leiden
from kdash.algorithms.linkage import build_tree, cut_tree
from kdash.algorithms.mixture_model import frame_of, indicators, run_em
from kdash.algorithms.valley.representations import Representation, components, symmetric
from kdash.core.labels import Partitions, adjusted, by_size, cluster_sizes, count_clusters
from kdash.core.records import Tasks
from kdash.core.space import Space
from kdash.kernels.kmeans import kmeans_sweep
from kdash.kernels.sums import pairs_together

_FORMS = {"tied": C.tied_limits, "full": C.full_limits}
Member = tuple[int, str]  # the position of a representation, and a method


@dataclass(frozen=True, eq=False)
class Pool:
    labels: np.ndarray  # (partitions, rows), member by member
    members: tuple[Member, ...]  # of each partition
    gains: dict[int, float]  # in BIC per row, of a tied mixture over one normal, by k

    @cached_property
    def ks(self) -> np.ndarray:
        return self.labels.max(axis=1) + 1

    def agreement(self, partitions: np.ndarray, ks: range | None = None) -> np.ndarray:
        """For each partition, the mean over members of their best adjusted Rand with it.

        A member may be at any k, or any of `ks`. The best member is left out, since for one of the
        pool's own partitions that is itself.
        """
        used = np.arange(len(self.ks)) if ks is None else np.flatnonzero(np.isin(self.ks, ks))
        rands = adjusted_rands(partitions, self.labels[used])
        member = np.unique([str(self.members[i]) for i in used], return_inverse=True)[1]
        best = np.sort(
            [rands[:, member == each].max(axis=1) for each in range(member.max() + 1)], 0
        )
        return best[: max(1, len(best) - 1)].mean(axis=0)


def adjusted_rands(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Between each of the partitions in `first` and each in `second`, which have no noise."""
    n = first.shape[1]
    p, q = (
        [(np.sum(cluster_sizes(each) ** 2) - n) / 2 for each in side] for side in (first, second)
    )
    both = pairs_together(first.astype(np.int32), second.astype(np.int32))
    return adjusted(both, np.array(p)[:, None], np.array(q), n * (n - 1) / 2)


def representations(space: Space, wide: bool) -> list[Representation]:
    """Of a `wide` table, the space holds the leading components. A fixed scaling is kept."""
    scores, count = components(space.X)
    found = [Representation(scores)]
    if wide:
        first = scores[:, : C.unit_axes]
        lengths = np.linalg.norm(first, axis=1, keepdims=True)
        found.append(Representation(first / lengths.clip(1e-300), "unit length"))
    elif space.axes == "fixed":
        fewer = Representation(scores[:, :count].copy(), "leading", count)
        return [*found, fewer] if count < scores.shape[1] else found
    elif space.axes == "rescalable":
        found.append(symmetric(space.X))
        scores = found[-1].X
    # Halfway to whitening: one long axis no longer decides, and noise is not blown up.
    first = scores[:, : C.evened_axes]
    return [*found, Representation(first / np.sqrt(first.std(axis=0)), "evened")]


def pool_of(coordinates: Sequence[np.ndarray], ks: range, seed: int, tasks: Tasks) -> Pool:
    return pools_of([coordinates], ks, seed, tasks)[0]


def pools_of(
    tables: Sequence[Sequence[np.ndarray]], ks: range, seed: int, tasks: Tasks
) -> list[Pool]:
    """Each table is given in its representations. All are worked on side by side."""
    calls = [(X, graph, ks, seed) for table in tables for X in table for graph in (False, True)]
    results, pools = iter(tasks.map("Ensemble", partitions_by, calls)), []
    for table in tables:
        parts = [(position // 2, *next(results)) for position in range(2 * len(table))]
        entries = [
            ((position, method), labels)
            for position, found, _ in parts
            for method, partitions in found.items()
            for k, labels in partitions.items()
            if k in ks
        ]
        gains = {k: sum(part[2].get(k, 0.0) for part in parts) / len(table) for k in ks}
        members, labels = zip(*entries, strict=True)
        pools.append(Pool(np.array(labels, dtype=np.int16), members, gains))
    return pools


def partitions_by(
    X: np.ndarray, graph: bool, ks: range, seed: int
) -> tuple[dict[str, Partitions], dict[int, float]]:
    space = Space(X)
    k_max = min(ks[-1], space.distinct)
    if graph:
        return {"leiden": leiden(space, k_max, seed).labels}, {}
    found = {
        "kmeans": kmeans_sweep(X, k_max, seed),
        "ward": cut_tree(build_tree(space, "ward"), k_max),
    }
    bics: dict[str, dict[int, float]] = {}
    for form, (*_, most) in _FORMS.items():
        guides = [found["kmeans"], found["ward"]] if form == "full" else [found["kmeans"]]
        wanted = [1, *(k for k in ks if k <= min(k_max, most))]
        found[form], bics[form] = mixtures(X, form, guides, wanted)
    return found, {k: (bics["tied"][1] - bic) / len(X) for k, bic in bics["tied"].items()}


def leading(X: np.ndarray, form: str) -> np.ndarray:
    """As many of the first axes as the rows allow for a mixture of that form."""
    axes, rows, _ = _FORMS[form]
    return np.ascontiguousarray(X[:, : max(2, min(axes, len(X) // rows))])


def mixtures(
    X: np.ndarray, form: str, guides: list[Partitions], ks: list[int]
) -> tuple[Partitions, dict[int, float]]:
    """A short EM from each guide's partition, which is all that a vote needs."""
    frame = frame_of(Y := leading(X, form), form)
    data, found, bics = frame.enter(Y), {}, dict[int, float]()
    for k, guide in ((k, guide) for k in ks for guide in guides):
        shares = indicators(guide[k], k)
        model = run_em(frame, data, shares, *C.pool_em)
        labels = by_size(shares.argmax(axis=0))
        if model and count_clusters(labels) == k and model.bic < bics.get(k, np.inf):
            found[k], bics[k] = labels, model.bic
    return found, bics
