"""The cells of a column as floats or as categories."""

import unicodedata
from typing import Literal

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


def as_floats(table: pd.DataFrame, order: Literal["C", "F"] = "C") -> np.ndarray:
    """A copy of numeric columns, with NaN for what is missing."""
    if all(isinstance(dtype, np.dtype) for dtype in table.dtypes.to_numpy()):
        return np.array(table.to_numpy(), dtype=float, order=order)
    return np.array(table.to_numpy(float, na_value=np.nan), order=order)


def holed_rows(values: np.ndarray) -> np.ndarray:
    """The positions of those with NaN. NumPy is slow to reduce each of many short rows."""
    holed = np.zeros(len(values), dtype=bool)
    holed[np.flatnonzero(np.isnan(values)) // max(1, values.shape[1])] = True
    return np.flatnonzero(holed)


def column_ends(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The least and the greatest of each column, leaving NaN out."""
    # Short rows are taken many at a time, for the same reason.
    count, width = 1 + 256 // max(1, values.shape[1]), values.shape[1]
    whole = len(values) // count * count if values.flags.c_contiguous and width else 0
    long = values[:whole].reshape(whole // count, count * width)
    low, high = (
        end.reduce(
            np.vstack([end.reduce(long, initial=np.nan).reshape(count, width), values[whole:]])
        )
        for end in (np.fmin, np.fmax)
    )
    return low, high


def coded_categories(values: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Each cell's place among the trimmed texts, in their order; -1 if it is empty or says so."""
    if values.dtype == object:  # it may hold lists, and 1 beside True
        values = values.map(str, na_action="ignore")
    which, cells = pd.factorize(values)
    texts = list(map(_category, cells.tolist()))
    places = {text: place for place, text in enumerate(sorted(filter(None, set(texts))))}
    return np.array([*(places.get(text or "", -1) for text in texts), -1])[which], list(places)


def categories(values: pd.Series) -> pd.Series:
    """The cells as those texts, or missing."""
    codes, levels = coded_categories(values)
    text = pd.array([*levels, None], dtype="string")
    return pd.Series(text.take(codes), values.index, name=values.name)


def _category(cell: object) -> str | None:
    text = unicodedata.normalize("NFC", str(cell).strip())
    # Among categories, "none" and "unknown" are answers.
    return text if text.lower() in ("none", "unknown", "nil") or not is_missing(text) else None
