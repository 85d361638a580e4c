"""What several algorithms have in common."""

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from kdash.core.keys import generator
from kdash.core.labels import by_size, count_clusters
from kdash.core.records import NOISE, Fit
from kdash.core.space import Space
from kdash.core.text import counted

_BLOCK_ROWS = 512


def described(labels: np.ndarray) -> str:
    clusters, noise = counted(count_clusters(labels), "cluster"), np.mean(labels == NOISE)
    return f"{clusters} and {noise:.1%} noise" if noise else clusters


def filed(partitions: Iterable[np.ndarray], k_max: int, why: str | dict[int, str]) -> Fit:
    """File each partition under the number of clusters it has; the first of each number is kept.

    `why` explains the k that are left over: all of them, or each one.
    """
    labels: dict[int, np.ndarray] = {}
    for partition in map(by_size, partitions):
        if 1 <= (k := count_clusters(partition)) <= k_max:
            labels.setdefault(k, partition)
    missing = [k for k in range(1, k_max + 1) if k not in labels]
    return Fit(labels, holes={k: why if isinstance(why, str) else why[k] for k in missing})


def as_asked(answers: dict[int, np.ndarray | str], k_max: int) -> Fit:
    """The Fit of an algorithm that, asked for k clusters, may give another number or an excuse."""
    given = {k: by_size(answer) for k, answer in answers.items() if not isinstance(answer, str)}
    why = {k: answer for k, answer in answers.items() if isinstance(answer, str)}
    counts = {k: count_clusters(labels) for k, labels in given.items()}
    why |= {k: f"It gave {counted(count, 'cluster')}." for k, count in counts.items()}
    exact_first = sorted(given, key=lambda k: counts[k] != k)
    return filed([given[k] for k in exact_first], k_max, why)


def draw_rows(space: Space, size: int, seed: int) -> np.ndarray:
    """Positions of `size` random rows, or of all if there are no more."""
    if space.n <= size:
        return np.arange(space.n)
    return np.sort(generator(seed, "algorithm's rows").choice(space.n, size, replace=False))


def closest(space: Space, rows: np.ndarray, among: np.ndarray) -> np.ndarray:
    """For each of the rows, which of those in `among` is nearest, under the space's own metric."""
    blocks = np.array_split(rows, 1 + len(rows) // _BLOCK_ROWS)
    return np.concatenate([space.distances(block, among).argmin(axis=1) for block in blocks])


def nearest_of(space: Space, rows: np.ndarray) -> np.ndarray:
    """The same for all rows of the space. Each of `rows` gets itself."""
    nearest = closest(space, np.arange(space.n), rows).astype(np.int32)
    nearest[rows] = np.arange(len(rows))
    return nearest


def on_at_most(size: int, space: Space, seed: int, fit: Callable[[Space], Fit]) -> Fit:
    """Fit all rows, or else a sample whose labels spread to the nearest rows."""
    if space.n <= size:
        return fit(space)
    rows = draw_rows(space, size, seed)
    found, nearest = fit(space.take(rows)), nearest_of(space, rows)
    note = (
        f"It ran on a sample of {size:,} of the {space.n:,} rows; every other row takes the "
        "cluster of its nearest sampled row."
    )
    labels = {k: partition[nearest] for k, partition in found.labels.items()}
    return replace(found, labels=labels, notes=(*found.notes, note))
