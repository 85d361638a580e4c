"""The cells of a column as floats or as categories."""

import unicodedata

import numpy as np
import pandas as pd

from kdash.core.keys import generator
from kdash.data.readers.numbers import is_missing

type Dtype = np.dtype | pd.api.extensions.ExtensionDtype
SAMPLE_ROWS = 5_000


def sampled_rows(count: int, size: int = SAMPLE_ROWS) -> np.ndarray:
    if count <= size:
        return np.arange(count)
    return np.sort(generator(0, "preparation").choice(count, size, replace=False))


def is_number(dtype: Dtype) -> bool:
    return dtype.kind in "iuf"


def are_whole(values: np.ndarray) -> bool:
    """Block by block, since a large matrix leaves no room for a rounded copy."""
    blocks = np.array_split(values, 1 + values.size // 2**16)
    return values.dtype.kind in "biu" or all(np.all(b == np.floor(b)) for b in blocks)


def as_floats(table: pd.DataFrame) -> np.ndarray:
    """A copy of numeric columns, with NaN for what is missing."""
    if all(isinstance(dtype, np.dtype) for dtype in table.dtypes):
        return np.array(table.to_numpy(), dtype=float, order="C")
    return np.array(table.to_numpy(float, na_value=np.nan), order="C")


def categories(values: pd.Series) -> pd.Series:
    """The cells as trimmed text, missing where they are empty or say so."""
    if values.dtype == object:  # it may hold lists, and 1 beside True
        values = values.map(str, na_action="ignore")
    which, levels = pd.factorize(values)
    text = pd.array([*map(_category, levels), None], dtype="string")
    return pd.Series(text.take(which), values.index, name=values.name)


def _category(cell: object) -> str | None:
    text = unicodedata.normalize("NFC", str(cell).strip())
    # Among categories, "none" and "unknown" are answers.
    return text if text.lower() in ("none", "unknown", "nil") or not is_missing(text) else None
