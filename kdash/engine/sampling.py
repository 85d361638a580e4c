"""The rows that stand in for a table too large for the quadratic methods."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

from kdash.algorithms.shared import closest
from kdash.core.algorithm import Algorithm
from kdash.core.keys import derive_seed, generator
from kdash.core.records import Tasks
from kdash.core.space import Space
from kdash.data import Dataset
from kdash.errors import DataError
from kdash.kernels.kmeans import kmeans_at
from kdash.kernels.nearest import groups_of, nearest_rows
from kdash.kernels.sums import means_and_scatter

# A separate group smaller than this is topped up to this share of the sample, if it has the rows.
RARE_SHARE = 0.02
_SEARCHED_ROWS = 100_000
_TASK_VALUES = 2**21
# Under other metrics than the Euclidean: the distances to spend on labelling, and the least number
# of sampled rows that a row is compared with.
_DISTANCES, _NEIGHBOURS = 3 * 10**8, 256
_FITTED_ROWS = 10_000
_CELLS, _OUTER_CELLS = 64, 12
# The border of two cells is this share of the line between their centres. They touch if it holds
# the given share of the smaller one's rows; an even density puts about a fifth there.
_BORDER, _TOUCHING = 0.2, 0.05
_INTRUDERS = 0.1  # per row of the group
# One row in a thousand, less three standard errors of that share among the searched rows.
_LEAST_SHARE, _LEAST_ROWS, _LEAST_DISTINCT = 0.0007, 30, 15
# More than this many are a trait of the data, such as rare combinations of categories.
_MOST_GROUPS = 10


@dataclass(frozen=True, eq=False)
class Sample:
    rows: np.ndarray  # positions in the whole space
    nearest: np.ndarray  # for each row of the whole space, the position in `rows` that labels it
    topped_up: int = 0  # rare groups that have more than their share of `rows`


def whole(space: Space) -> Sample:
    return Sample(np.arange(space.n), np.arange(space.n))


def draw_sample(space: Space, size: int, seed: int, tasks: Tasks) -> Sample:
    """A simple random sample, except that small separate groups are topped up.

    Densities are left as they are everywhere else, so the sample shows no cluster that the table
    lacks.
    """
    rows, topped_up = tasks.call("Sampling", _choose_rows, space, size, seed)
    return Sample(rows, _stand_ins(space, rows, tasks), topped_up)


def _stand_ins(space: Space, rows: np.ndarray, tasks: Tasks) -> np.ndarray:
    """For each row of the space, the position in `rows` of the nearest of them."""
    if space.euclidean:
        nearest = nearest_known(space, space.X[rows], tasks)
    else:
        blocks = [(space, rows, block) for block in _blocks(space.n, 5 * len(rows))]
        nearest = np.concatenate(tasks.map("Labelling all rows", _nearest_sampled, blocks))
    nearest[rows] = np.arange(len(rows))
    return nearest


def nearest_known(new: Space, known: np.ndarray, tasks: Tasks) -> np.ndarray:
    """By coordinates. Labels then follow clusters of any shape, where centres cut straight."""
    blocks = _blocks(new.n, max(len(known), _TASK_VALUES // new.p))
    calls = [(new, known, block) for block in blocks]
    return np.concatenate(tasks.map("Labelling all rows", _nearest_in, calls))


def _blocks(count: int, size: int) -> list[range]:
    return [range(count)[start : start + size] for start in range(0, count, size)]


def _nearest_in(new: Space, known: np.ndarray, block: range) -> np.ndarray:
    return nearest_rows(new.X[block.start : block.stop], known)


def _choose_rows(space: Space, size: int, seed: int) -> tuple[np.ndarray, int]:
    count = min(space.n, max(size, _SEARCHED_ROWS))
    pool = generator(seed, "sample").choice(space.n, count, replace=False)
    groups = rare_groups(space.X[pool], RARE_SHARE, derive_seed(seed, "rare groups"))
    turn = np.arange(count)
    for members in groups:
        turn[members[: int(RARE_SHARE * size)]] = -1
    return np.sort(pool[np.argsort(turn, kind="stable")[:size]]), len(groups)


def _nearest_sampled(space: Space, sampled: np.ndarray, block: range) -> np.ndarray:
    rows, compared = np.array(block), max(_NEIGHBOURS, _DISTANCES // space.n)
    if compared >= len(sampled):
        return closest(space, rows, sampled)
    # Too many pairs: each row is compared with the sampled rows around its nearest pivot.
    pivots = sampled[:: max(1, _NEIGHBOURS // 4)]
    home = closest(space, sampled, pivots)
    nearest = np.empty(len(rows), dtype=np.intp)
    for pivot, members in groups_of(closest(space, rows, pivots)):
        around = np.argpartition(space.distances(pivots[[pivot]], sampled)[0], compared)[:compared]
        near = np.union1d(around, np.flatnonzero(home == pivot))
        nearest[members] = near[closest(space, rows[members], sampled[near])]
    return nearest


def rare_groups(X: np.ndarray, below: float, seed: int) -> list[np.ndarray]:
    """The rows of each separate group that holds less than the share `below`. X is shuffled.

    The rows are cut into many cells, and cells that touch are joined. A tail, however thin,
    touches the bulk that it thins out from, so it is never such a group.
    """
    cell, centres, touching = _cells(X, seed)
    group = connected_components(touching, directed=False)[1][cell]
    sizes = np.bincount(group)
    small = (sizes >= max(_LEAST_ROWS, _LEAST_SHARE * len(X))) & (sizes < below * len(X))
    candidates = [np.flatnonzero(group == g) for g in np.flatnonzero(small)]
    groups = [rows for rows in candidates if _stands_apart(X, rows, cell, centres)]
    return groups if len(groups) <= _MOST_GROUPS else []


def _stands_apart(X: np.ndarray, rows: np.ndarray, cell: np.ndarray, centres: np.ndarray) -> bool:
    """Whether, towards every other cell, a moat one standard deviation wide is nearly empty."""
    # Copies of a few rows are rare values of counts or ratings: a tail that comes in steps.
    if len(np.unique(X[rows], axis=0)) < _LEAST_DISTINCT:
        return False
    middle = X[rows].mean(axis=0)
    axes = centres - middle
    along = (X[rows] - middle) @ axes.T
    moat = np.quantile(along, 0.98, axis=0) + along.std(axis=0)
    inside = np.einsum("ij,ij->i", X - middle, axes[cell]) <= moat[cell]
    inside[rows] = False
    return bool(inside.sum() <= _INTRUDERS * len(rows))


def _cells(X: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each row's cell, the cells' centres, and which cells touch."""
    centres = kmeans_at(X[:_FITTED_ROWS], _CELLS, seed, starts=1).centres
    # k-means can overlook a small group, whose rows are then among the worst served.
    squares = cdist(X, centres, "sqeuclidean")
    outer = X[np.argsort(squares.min(axis=1))[-max(_OUTER_CELLS, len(X) // 100) :]]
    more = kmeans_at(outer, _OUTER_CELLS, seed, starts=1).centres
    squares = np.hstack([squares, cdist(X, more, "sqeuclidean")])
    used, cell = np.unique(_nearest_populous(squares), return_inverse=True)
    centres = means_and_scatter(X, cell.astype(np.int32), len(used))[0]

    squares, rows = cdist(X, centres, "sqeuclidean"), np.arange(len(X))
    cell = squares.argmin(axis=1)
    own, squares[rows, cell] = squares[rows, cell], np.inf
    other = squares.argmin(axis=1)
    apart = cdist(centres, centres, "sqeuclidean")[cell, other]
    on_border = squares[rows, other] - own <= _BORDER * apart
    borders = np.zeros((len(centres), len(centres)))
    np.add.at(borders, (cell[on_border], other[on_border]), 1)
    sizes = np.bincount(cell, minlength=len(centres))
    return cell, centres, borders + borders.T > _TOUCHING * np.minimum.outer(sizes, sizes)


def _nearest_populous(squares: np.ndarray) -> np.ndarray:
    """Each row's nearest cell, once those too small to show a border have been dissolved."""
    cell, dissolved = squares.argmin(axis=1), np.zeros(squares.shape[1])
    while True:
        sizes = np.bincount(cell, minlength=len(dissolved)) + dissolved
        if sizes[smallest := sizes.argmin()] >= _LEAST_ROWS:
            return cell
        dissolved[smallest] = np.inf
        cell[cell == smallest] = (squares[cell == smallest] + dissolved).argmin(axis=1)


def bound(algorithm: Algorithm, dataset: Dataset, sample: Sample) -> Algorithm:
    """The configured algorithm, with settings that refer to the sample's rows and units."""
    if algorithm.bind is None:
        return algorithm
    settings = algorithm.bind(algorithm.settings, dataset)
    for name in settings.keys() & {"marks", "guide"}:
        settings[name] = settings[name][sample.rows]
    if (share := settings.get("min_size")) and len(sample.rows) < dataset.space.n:
        # With room for the sample's error and its rare groups, the size holds in the whole table.
        error = np.sqrt(share / len(sample.rows))
        settings["min_size"] = share + 3 * error + sample.topped_up * RARE_SHARE
    return replace(algorithm, settings=settings, bind=None)


def faithful(sample: Sample, algorithms: Iterable[Algorithm], dataset: Dataset) -> Sample:
    """The sample, amended so that every row is labelled by a sampled row with the same marks.

    Ready labels then come back as they were given, and constrained pairs hold in the whole table.
    """
    settings = [each.bind(each.settings, dataset) for each in algorithms if each.bind]
    if not (marks := [found["marks"] for found in settings if "marks" in found]):
        return sample
    table = pd.DataFrame(np.hstack(marks))
    groups = table.groupby(list(table.columns))
    kind, members = groups.ngroup().to_numpy(), list(groups.indices.values())
    absent = np.setdiff1d(kind, kind[sample.rows])
    if len(absent) > len(sample.rows):
        raise DataError(
            f"The labels or pairs tell apart {len(members):,} kinds of rows, too many for a "
            f"sample of {len(sample.rows):,}. Raise max_rows, or give fewer."
        )
    sampled = np.zeros(len(kind), dtype=bool)
    sampled[sample.rows] = True
    sampled[np.unique(kind, return_index=True)[1][absent]] = True
    stand_in = np.where(sampled, np.arange(len(kind)), sample.rows[sample.nearest])
    X = dataset.space.X
    for rows in members:
        strays, hosts = rows[kind[stand_in[rows]] != kind[rows]], rows[sampled[rows]]
        if len(strays):
            stand_in[strays] = hosts[nearest_rows(X[strays], X[hosts])]
    rows = np.flatnonzero(sampled)
    return Sample(rows, np.searchsorted(rows, stand_in), sample.topped_up)
