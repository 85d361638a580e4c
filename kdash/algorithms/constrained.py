"""k-means that keeps some pairs of rows together and others apart."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

from kdash.algorithms.shared import as_asked
from kdash.core.algorithm import Settings
from kdash.core.keys import derive_seed, generator
from kdash.core.options import options_named
from kdash.core.records import Fit
from kdash.core.registry import algorithm
from kdash.core.space import Space
from kdash.data import Dataset
from kdash.errors import DataError, NotApplicable

_FINISHED_STARTS = 10
_MAX_STARTS = 50
_MAX_STEPS = 50


def _bind(settings: Settings, data: Dataset) -> dict[str, object]:
    """Pairs become positions in the data's space, and the rows in them are marked with theirs."""
    must, cannot = (_positions(name, settings[name], data) for name in ("must_link", "cannot_link"))
    blocks = _blocks(must, data.space.n)
    for pair in cannot[blocks[cannot[:, 0]] == blocks[cannot[:, 1]]]:
        first, second = data.table.index[data.rows[pair]].tolist()
        raise DataError(
            f"cannot_link parts rows {first!r} and {second!r}, "
            + ("which are the same row." if pair[0] == pair[1] else "which must_link joins.")
        )
    marks = np.full((data.space.n, 1), -1)
    paired = np.union1d(must, cannot)
    marks[paired, 0] = paired
    return {"must_link": must, "cannot_link": cannot, "marks": marks}


def _positions(option: str, pairs: Any, data: Dataset) -> np.ndarray:
    pairs = pairs.to_numpy() if isinstance(pairs, pd.DataFrame) else [] if pairs is None else pairs
    if not np.iterable(pairs) or any(
        not pd.api.types.is_list_like(pair) or len(pair) != 2 for pair in pairs
    ):
        raise DataError(f"{option} must be a list of pairs of rows, such as [(0, 5), (2, 7)].")
    in_space = np.full(len(data.table), -1)
    in_space[data.rows] = np.arange(len(data.rows))
    positions = []
    for row in (row for pair in pairs for row in pair):
        named = f"{option} names the row {row.item() if isinstance(row, np.generic) else row!r}"
        if not pd.api.types.is_hashable(row) or row not in data.table.index:
            raise DataError(f"{named}, which is not in the data's index.")
        found = np.atleast_1d(in_space[data.table.index.get_loc(row)])
        if len(found) > 1:
            raise DataError(f"{named}, but {len(found)} rows have that label.")
        if found[0] < 0:
            raise DataError(f"{named}, which has no usable values.")
        positions.append(found[0])
    return np.array(positions, dtype=int).reshape(-1, 2)


def _graph(pairs: np.ndarray, n: int) -> csr_array:
    links = csr_array((np.ones(len(pairs)), tuple(pairs.T)), shape=(n, n))
    return links + links.T


def _blocks(must: np.ndarray, n: int) -> np.ndarray:
    """The block of each row: must-links join rows transitively."""
    return connected_components(_graph(must, n), directed=False)[1]


def _visits(rivals: csr_array, turns: np.ndarray) -> list[tuple[int, list[int]]]:
    """Each block that has rivals, with those visited before it.

    Going breadth-first from blocks in `turns` never reaches a dead end where two clusters suffice.
    """
    order: dict[int, list[int]] = {}
    for root in turns.tolist():
        queue = [root]
        for block in queue:
            if block not in order:
                others = rivals.indices[rivals.indptr[block] : rivals.indptr[block + 1]].tolist()
                order[block] = [other for other in others if other in order]
                queue += others
    return list(order.items())


def _assign(costs: np.ndarray, visits: list[tuple[int, list[int]]]) -> np.ndarray | None:
    """The nearest allowed centre of each block, or None if a block is allowed none."""
    labels = costs.argmin(axis=1)
    for block, earlier in visits:
        costs[block, labels[earlier]] = np.inf
        labels[block] = costs[block].argmin()
        if np.isinf(costs[block, labels[block]]):
            return None
    for empty in np.flatnonzero(np.bincount(labels, minlength=costs.shape[1]) == 0):
        own = costs[np.arange(len(labels)), labels]
        labels[np.where(np.bincount(labels)[labels] > 1, own, -1).argmax()] = empty
    return labels


def _descend(
    means: np.ndarray,
    sizes: np.ndarray,
    centres: np.ndarray,
    rivals: csr_array,
    random: np.random.Generator | None,
) -> tuple[float, np.ndarray | None]:
    """The lowest W between blocks from this start, and its labels. It can cycle: stop at a rise.

    Blocks choose in a `random` order or else, at each step, those first that have most to lose.
    """
    least, best, torn = np.inf, None, np.flatnonzero(np.diff(rivals.indptr))
    visits = None if random is None else _visits(rivals, random.permutation(torn))
    for _ in range(_MAX_STEPS):
        costs = cdist(means, centres, "sqeuclidean")
        losses = sizes[torn] * np.ptp(np.sort(costs[torn])[:, :2], axis=1)
        labels = _assign(costs, visits or _visits(rivals, torn[np.argsort(-losses)]))
        if labels is None:
            break
        centres = _weighted_means(means, sizes, labels)
        within = float(sizes @ np.sum((means - centres[labels]) ** 2, axis=1))
        if within >= least:
            break
        least, best = within, labels
    return least, best


def _weighted_means(X: np.ndarray, weights: np.ndarray, labels: np.ndarray) -> np.ndarray:
    members = csr_array((weights, (labels, np.arange(len(labels)))))
    return members @ X / members.sum(axis=1)[:, None]


def _best_start(
    means: np.ndarray, sizes: np.ndarray, rivals: csr_array, k: int, seed: int
) -> np.ndarray | None:
    from sklearn.cluster import kmeans_plusplus

    finished = []
    for start in range(_MAX_STARTS):
        state = derive_seed(seed, "constrained start", start)
        centres = kmeans_plusplus(means, k, sample_weight=sizes, random_state=state)[0]
        # One order may lead into the same dead end from every start, so every other is random.
        random = generator(seed, "visits", start) if start % 2 else None
        outcome = _descend(means, sizes, centres, rivals, random)
        if outcome[1] is not None:
            finished.append(outcome)
        if len(finished) == _FINISHED_STARTS:
            break
    return min(finished, key=lambda outcome: outcome[0])[1] if finished else None


@algorithm(
    label="Constrained k-means",
    family="Guided by the user",
    summary="k-means in which the must_link pairs share a cluster and the cannot_link pairs do "
    "not.",
    cite="Wagstaff, Cardie, Rogers & Schrödl (2001)",
    misleads="One wrong pair drags a row into a far cluster. Failing at a k does not prove that "
    "no partition exists.",
    checked="COP-Kmeans",
    quadratic=True,  # linear in fact, but slow enough to be sampled
    refits=False,
    options=options_named("must_link", "cannot_link"),
    bind=_bind,
)
def constrained_kmeans(
    space: Space,
    k_max: int,
    seed: int,
    must_link: np.ndarray,
    cannot_link: np.ndarray,
    marks: np.ndarray | None = None,
) -> Fit:
    if marks is None or not len(paired := np.flatnonzero(marks >= 0)):
        raise NotApplicable("It needs pairs of rows in must_link or cannot_link.")
    # Sampling keeps every marked row, in order.
    must, cannot = (paired[np.searchsorted(marks[paired, 0], p)] for p in (must_link, cannot_link))
    blocks = _blocks(must, space.n)
    sizes = np.bincount(blocks).astype(float)
    means = _weighted_means(space.X - space.X.mean(axis=0), np.ones(space.n), blocks)
    rivals = _graph(blocks[cannot], len(sizes))
    answers: dict[int, np.ndarray | str] = {}
    for k in range(1, k_max + 1):
        if k > len(sizes):
            answers[k] = "must_link leaves fewer groups of rows than that."
        elif k == 1 and len(cannot):
            answers[k] = "cannot_link rules out a single cluster."
        elif (labels := _best_start(means, sizes, rivals, k, seed)) is None:
            answers[k] = f"None of {_MAX_STARTS} starts could keep every cannot_link pair apart."
        else:
            answers[k] = labels[blocks]
    return as_asked(answers, k_max)
