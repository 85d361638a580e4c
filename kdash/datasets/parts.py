"""What the generators share: checks of their arguments, cluster sizes and outliers."""

import math
from collections.abc import Iterable

import numpy as np

from kdash.core.keys import generator
from kdash.core.options import check_whole
from kdash.core.records import NOISE
from kdash.errors import DataError, unknown_name

Labelled = tuple[np.ndarray, np.ndarray]
MAX_ROWS = 10_000_000
MAX_COLUMNS = 10_000
_MAX_CELLS = 100_000_000


def seeded(seed: int, purpose: str) -> np.random.Generator:
    check_whole("seed", seed, 0, 2**63 - 1)
    return generator(seed, purpose)


def check_choice(name: str, value: str, choices: Iterable[str]) -> None:
    if value not in list(choices):
        raise unknown_name(name, value, choices)


def check_table(n: int, p: int, noise_columns: int = 0, outliers: int = 0) -> None:
    check_whole("n", n, 1, MAX_ROWS)
    check_whole("p", p, 1, MAX_COLUMNS)
    check_whole("noise_columns", noise_columns, 0, MAX_COLUMNS)
    check_whole("outliers", outliers, 0, MAX_ROWS)
    if math.prod(shape := (int(n + outliers), int(p + noise_columns))) > _MAX_CELLS:
        raise DataError(f"{shape[0]:,} × {shape[1]:,} is more than {_MAX_CELLS:,} values.")


def labels_in_shares(n: int, shares: np.ndarray, least: int = 1) -> np.ndarray:
    """n sorted labels, as near to the shares as whole rows and `least` rows each allow."""
    k = len(shares)
    if n < k * least:
        raise DataError(f"{k} clusters need at least {k * least} rows, but n is {n}.")
    ideal = n * shares / shares.sum()
    sizes = np.maximum(ideal.astype(int), least)
    while (excess := sizes.sum() - n) != 0:
        if excess > 0:
            sizes[sizes.argmax()] -= 1
        else:
            sizes[(ideal - sizes).argmax()] += 1
    return np.repeat(np.arange(k), sizes)


def directions(rng: np.random.Generator, n: int, p: int) -> np.ndarray:
    """n random unit vectors."""
    vectors = rng.normal(size=(n, p))
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def with_outliers(
    X: np.ndarray, labels: np.ndarray, count: int, rng: np.random.Generator
) -> Labelled:
    """Add rows 1.5 to 3 times as far from the middle as the farthest row is."""
    middle = X.mean(axis=0)
    reach = np.linalg.norm(X - middle, axis=1).max() * rng.uniform(1.5, 3, (count, 1))
    far = middle + reach * directions(rng, count, X.shape[1])
    return np.vstack([X, far]), np.append(labels, np.full(count, NOISE))
