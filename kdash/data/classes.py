"""Known classes and other categories as codes, and what -1 means among them."""

import numpy as np
import pandas as pd

from kdash.data.profiles import categories, is_number


def category_codes(values: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Each row's category from 0, or -1 if it has none, and their names."""
    if is_number(values.dtype):
        codes, levels = pd.factorize(values, sort=True)
        return codes, [f"{level:.15g}" for level in levels]
    codes, levels = pd.factorize(categories(values), sort=True)
    return codes, list(levels)


def class_codes(values: pd.Series) -> tuple[np.ndarray, list[str]]:
    """The same for known classes, where -1 is a class unless the others are 0, 1, 2 and so on."""
    if is_number(values.dtype) and values.min() == -1 and {0, 1, 2} <= set(values.unique()):
        values = values.mask(values == -1)
    return category_codes(values)


def are_signs(labels: pd.Series) -> bool:
    """Whether labels are -1 and +1, or have further negatives, so that -1 does not mean noise."""
    numbers = set(pd.to_numeric(pd.Series(labels.dropna().unique()), errors="coerce").dropna())
    return numbers == {-1, 1} or min(numbers, default=0) < -1
