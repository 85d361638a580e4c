"""k-means on the compiled loops: at every k, at one k, and from given centres."""

from dataclasses import dataclass

import numpy as np

from kdash.core.records import FEWEST_AVERAGED
from kdash.kernels import ahead  # noqa: F401  # it listens for k-means to be compiled
from kdash.kernels.descent import Points, assign, descend, recentre, search
from kdash.kernels.lanes import LANES
from kdash.kernels.sums import means_and_scatter
from kdash.kernels.tiles import aligned_zeros, padded, tiled

# Trials are compared once a pass gains under this share of W; only the winner is finished.
_ROUGH = 1e-3
_NEARLY = 3e-4  # where a brief search stops
# Finished means that no row wants to move, or in a large table that a pass gains under this share.
_SETTLED, _LARGE = 2e-5, 20_000
# Single precision serves while clusters are wider than this share of the data's extent.
_SINGLE_RESOLUTION = 1e-4
# Groups in the two summaries of the rows. They grow by as many again past each multiple of _COARSE.
_FINE, _COARSE = 192, 16
_LLOYD_STEPS = 300


@dataclass(frozen=True, eq=False)
class Means:
    """A partition into k non-empty clusters, their (k, p) means, and its W."""

    labels: np.ndarray
    centres: np.ndarray
    within: float


@dataclass(frozen=True, eq=False)
class _Trial:
    """A partition in the units and layout of the kernels."""

    labels: np.ndarray
    centres: np.ndarray
    sizes: np.ndarray
    within: float


class _Search:
    """Weighted rows, held in the precision of their weights, and the ways to partition them."""

    def __init__(self, X: np.ndarray, weights: np.ndarray, random: np.random.Generator) -> None:
        self.dtype, self.random, (self.n, self.p) = weights.dtype.type, random, X.shape
        rows = padded(X, self.dtype)
        spare = np.zeros(len(rows) - self.n, self.dtype)
        self.points = Points(tiled(X, self.dtype), rows, np.append(weights, spare), self.n)
        self._room = np.empty((2, 0, 0))

    def room_for(self, k: int, kept: np.ndarray | None) -> np.ndarray:
        """Two tables of centres, the first with the kept ones. The next call reuses them."""
        if self._room.shape[1] < k + 3:
            self._room = aligned_zeros((2, k + LANES, self.points.rows.shape[1]), self.dtype)
        if kept is not None:
            self._room[0, : len(kept), : kept.shape[1]] = kept
        return self._room

    def best(
        self,
        k: int,
        kept: np.ndarray | None = None,
        starts: int = 1,
        swaps: int = 0,
        tolerance: float = _ROUGH,
        rival: float = np.inf,
    ) -> _Trial:
        """The best of some starts, the first from the kept centres, and swaps after them."""
        room, chances = self.room_for(k, kept), self.random.random((starts + swaps, k + 1, 4))
        count = 0 if kept is None else len(kept)
        labels, sizes, within = search(
            self.points, room, k, count, starts, chances, tolerance, rival
        )
        return _Trial(labels, room[1, :k].copy(), sizes, within)

    def finished(self, trial: _Trial) -> _Trial:
        k, tolerance = len(trial.sizes), _SETTLED if self.n > _LARGE else 0.0
        centres = self.room_for(k, trial.centres)[0]
        within = descend(self.points, centres, trial.labels, trial.sizes, tolerance, np.inf)
        return _Trial(trial.labels, centres[:k].copy(), trial.sizes, within)

    def summary(self, size: int) -> _Search:
        """The means of at most `size` tight groups of rows, each weighing as much as its group."""
        groups = self.best(min(size, self.n), tolerance=1.0)
        used = groups.sizes > 0
        weights = groups.sizes[used].astype(self.dtype)
        return _Search(groups.centres[used, : self.p], weights, self.random)

    def resolves(self, trial: _Trial) -> bool:
        return self.dtype is np.float64 or trial.within > self.n * _SINGLE_RESOLUTION**2

    def labels(self, trial: _Trial) -> np.ndarray:
        """Whole-number labels. Only repeated rows leave a cluster empty, and any of them can go."""
        labels = trial.labels[: self.n].astype(np.int32)
        for empty in (trial.sizes == 0).nonzero()[0]:
            labels[np.argmax(labels == np.bincount(labels).argmax())] = empty
        return labels


def unit_frame(X: np.ndarray) -> tuple[np.ndarray, float]:
    """The origin and extent for which (X - origin) / extent is centred and within [-1, 1]."""
    origin = X.mean(axis=0)
    return origin, max(np.max(X.max(axis=0) - origin), np.max(origin - X.min(axis=0))) or 1.0


def _search_of(X: np.ndarray, dtype: type, seed: int = 0) -> _Search:
    origin, extent = unit_frame(X)
    unit = X - origin
    unit /= extent
    return _Search(unit, np.ones(len(X), dtype), np.random.default_rng(seed))


def kmeans_sweep(
    X: np.ndarray, k_max: int, seed: int, brief: bool = False
) -> dict[int, np.ndarray]:
    """Labels at k = 1..k_max. W_k never rises, and no partition depends on k_max.

    Restarts are cheap on a summary of the rows, so about ninety run there at each k, and only
    their winners meet all rows. In the coarse summary a whole cluster can move as one row.

    A `brief` search makes ten. That serves uniform rows, whose local optima all lie close together.
    """
    whole = _search_of(X, np.float32, seed)
    best = whole.best(1)
    partitions = {1: whole.labels(best)}
    for k in range(2, k_max + 1):
        blurred, band = not whole.resolves(best), 1 + (k - 1) // _COARSE
        if blurred:
            whole = _search_of(X, np.float64, seed)
        if blurred or k == 2 or k % _COARSE == 1:
            fine = whole.summary(_FINE * band)
            coarse = fine.summary(_COARSE * band)
        effort = max(1, round(6 / (band + 0.5)))
        if brief:
            best = _brief_step(whole, fine, best, max(1, effort // 2))
        else:
            best = _step(whole, fine, coarse, best, effort)
        partitions[k] = whole.labels(best)
    return partitions


def _step(whole: _Search, fine: _Search, coarse: _Search, last: _Trial, effort: int) -> _Trial:
    k = len(last.sizes) + 1
    drafts = [
        fine.best(k, last.centres, starts=3 * effort, swaps=2 * effort),
        fine.best(k, starts=3 * effort, swaps=2 * effort),
        coarse.best(k, starts=7 * effort, swaps=5 * effort),
    ]
    first, *others = {f"{draft.within:.4e}": draft for draft in drafts}.values()
    # Adding a centre to the last partition can only lower W, which keeps the sweep monotone.
    leader = whole.best(k, first.centres)
    for start in (*others, last):
        trial = whole.best(k, start.centres, rival=leader.within)
        leader = trial if trial.within < leader.within else leader
    return whole.finished(leader)


def _brief_step(whole: _Search, fine: _Search, last: _Trial, effort: int) -> _Trial:
    k = len(last.sizes) + 1
    draft = fine.best(k, last.centres, starts=3 * effort, swaps=2 * effort)
    trial = whole.best(k, draft.centres, tolerance=_NEARLY)
    return trial if trial.within < last.within else whole.best(k, last.centres, tolerance=_NEARLY)


def _means(X: np.ndarray, labels: np.ndarray, k: int) -> Means:
    centres, scatter = means_and_scatter(np.ascontiguousarray(X, dtype=float), labels, k)
    return Means(labels, centres, float(scatter.sum()))


def kmeans_at(X: np.ndarray, k: int, seed: int, starts: int = 3) -> Means:
    """The best of several k-means++ starts at one k, which is at most the number of rows."""
    for dtype in (np.float32, np.float64):
        whole = _search_of(X, dtype, seed)
        best = whole.finished(whole.best(k, starts=starts))
        if whole.resolves(best):
            break
    return _means(X, whole.labels(best), k)


def lloyd(X: np.ndarray, centres: np.ndarray) -> Means:
    """Lloyd's iteration from the given centres. One left without rows takes the farthest row."""
    whole, k, n = _search_of(X, np.float64), len(centres), len(X)
    origin, extent = unit_frame(X)
    moving = whole.room_for(k, (centres - origin) / extent)[0]
    labels, before, squares = np.zeros((3, len(whole.points.rows)))
    sizes = np.empty(k)
    for step in range(_LLOYD_STEPS):
        assign(whole.points.tiles, moving, k, labels, squares)
        recentre(whole.points, moving, labels, sizes)
        for empty in np.flatnonzero(sizes == 0):
            shared = sizes[labels[:n].astype(int)] > 1
            labels[np.where(shared, squares[:n], -1).argmax()] = empty
            recentre(whole.points, moving, labels, sizes)
        if step and np.array_equal(labels[:n], before[:n]):
            break
        before[:] = labels
    return _means(X, labels[:n].astype(np.int32), k)


def local_means(X: np.ndarray, most: int) -> np.ndarray:
    """Up to `most` means of neighbouring rows, which stand in for the rows and reveal none.

    Each is of at least FEWEST_AVERAGED rows, or of all if there are fewer (microaggregation).
    """
    from sklearn.metrics import pairwise_distances_argmin  # slow to import

    count = min(most, len(X) // FEWEST_AVERAGED)
    cells = kmeans_at(X, max(count, 1), seed=0, starts=1)
    # The largest holds at least the mean number of rows, so one is always left.
    kept = cells.centres[np.bincount(cells.labels) >= min(FEWEST_AVERAGED, len(X))]
    labels = pairwise_distances_argmin(X, kept)
    used, labels = np.unique(labels, return_inverse=True)
    return _means(X, labels.astype(np.int32), len(used)).centres
