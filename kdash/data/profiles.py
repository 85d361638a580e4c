"""What each column of a table holds, found from a sample of its rows where that is enough."""

import datetime
import unicodedata
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from kdash.core.keys import generator
from kdash.data.numbers import is_missing

Kind = Literal["number", "text", "date", "other"]

_SAMPLE_ROWS = 5_000
_DATE = (
    r"\d{1,4}[-/.](?:\d\d?|[A-Za-z]{3})[-/.]\d{1,4}(?:[ T].*)?|\d\d?:\d\d(?::[\d.]+)?(?: ?[AP]M)?"
)


@dataclass(frozen=True)
class Profile:
    kind: Kind
    rows: int  # that were looked at
    filled: int
    distinct: int
    whole: bool = False  # all numbers are integers
    low: float = np.nan
    high: float = np.nan
    prose: bool = False  # text of several words


def sampled_rows(count: int, size: int = _SAMPLE_ROWS) -> np.ndarray:
    if count <= size:
        return np.arange(count)
    return np.sort(generator(0, "preparation").choice(count, size, replace=False))


def is_number(dtype: Any) -> bool:
    return dtype.kind in "iuf"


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


def _category(cell: Any) -> str | None:
    text = unicodedata.normalize("NFC", str(cell).strip())
    # Among categories, "none" and "unknown" are answers.
    return text if text.lower() in ("none", "unknown", "nil") or not is_missing(text) else None


def profile(table: pd.DataFrame) -> dict[Any, Profile]:
    sample = table.iloc[sampled_rows(len(table))] if len(table) > _SAMPLE_ROWS else table
    numeric = np.array([is_number(dtype) for dtype in table.dtypes], dtype=bool)
    found = dict(zip(table.columns[numeric], _of_numbers(sample.loc[:, numeric]), strict=True))
    found |= {name: _of_other(sample[name]) for name in table.columns[~numeric]}
    if sample is not table:
        # A sample can miss the few rows in which a column varies.
        for name in [name for name in found if found[name].distinct < 2]:
            found[name] = (
                _of_numbers(table[[name]])[0] if found[name].kind == "number" else found[name]
            )
    return {name: found[name] for name in table.columns}


def _of_numbers(table: pd.DataFrame) -> list[Profile]:
    values = as_floats(table)
    values[np.isinf(values)] = np.nan
    values.sort(axis=0)  # NaN goes last
    filled = np.sum(~np.isnan(values), axis=0)
    distinct = np.sum(values[1:] > values[:-1], axis=0) + (filled > 0)
    whole = ~np.any(values > np.floor(values), axis=0)
    highs = values[np.maximum(filled - 1, 0), np.arange(values.shape[1])]
    facts = (filled.tolist(), distinct.tolist(), whole.tolist(), values[0].tolist(), highs.tolist())
    return [Profile("number", len(values), *fact) for fact in zip(*facts, strict=True)]


def _of_other(values: pd.Series) -> Profile:
    text = categories(values).dropna()
    kind: Kind = "other" if values.dtype.kind == "c" else "text"
    if len(text) and (
        values.dtype.kind in "mM"
        or isinstance(values.dropna().iloc[0], datetime.date | datetime.time | pd.Period)
        or text.str.fullmatch(_DATE).mean() > 0.8
    ):
        kind = "date"
    prose = bool(len(text) and text.str.count(" ").mean() >= 3)
    return Profile(kind, len(values), len(text), text.nunique(), prose=prose)
