"""What each column holds, and whether its numbers only name a row or a day.

Both are found from a sample of the rows where that is enough.
"""

import datetime
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from kdash.data.readers import names
from kdash.data.readers.values import SAMPLE_ROWS, as_floats, categories, is_number, sampled_rows

Kind = Literal["number", "text", "date", "other"]

CJK = "\u3040-\u30ff\u3400-\u9fff"  # kana and ideographs, written without spaces
_DATE = (
    r"\d{1,4}[-/.](?:\d\d?|[A-Za-z]{3})[-/.]\d{1,4}(?:[ T].*)?|\d\d?:\d\d(?::[\d.]+)?(?: ?[AP]M)?"
)
# Spreadsheets count days from 1900: these are the years 1927 to 2091, and 2000 to 2036.
_DAYS, _RECENT_DAYS = (10_000, 70_000), (36_526, 50_000)
_UNIX_SECONDS = (9e8, 2.2e9)  # 1998 to 2039


@dataclass(frozen=True)
class Profile:
    kind: Kind
    rows: int  # that were looked at
    filled: int
    distinct: int
    whole: bool = False  # all numbers are integers
    low: float = np.nan
    high: float = np.nan
    words: float = 0.0  # in a cell of text, on average
    letters: float = 0.0  # their share of its characters


def profile(table: pd.DataFrame) -> dict[Hashable, Profile]:
    sample = table.iloc[sampled_rows(len(table))] if len(table) > SAMPLE_ROWS else table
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
    values = as_floats(table, "F")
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
    # In scripts without spaces, a word has about two characters.
    spaces = text.str.count(" ") + text.str.count(f"[{CJK}]") / 2
    words = 1 + float(spaces.mean()) if len(text) else 0.0
    some = "".join(text.iloc[:100])
    letters = sum(map(str.isalpha, some)) / max(1, len(some))
    return Profile(kind, len(values), len(text), text.nunique(), words=words, letters=letters)


def is_serial_date(column: pd.Series, about: Profile) -> bool:
    """Whether the numbers are a spreadsheet's days, Unix times, or dates such as 20240131."""
    if about.low < _DAYS[0]:
        return False
    words = names.words_of(column.name)
    if names.DATE.fullmatch(words) and about.whole:
        return True
    if names.AMOUNT.fullmatch(words) or _are_rounded(values := _sample(column)):
        return False

    def within(span: tuple[float, float], units: tuple[float, ...] = (1,)) -> bool:
        return any(span[0] * unit <= about.low and about.high <= span[1] * unit for unit in units)

    if names.DATE.fullmatch(words) or names.MOMENT.fullmatch(words):
        months = within((190_001, 210_012)) and np.isin(values % 100, range(1, 13)).all()
        if months or within(_DAYS) or within(_UNIX_SECONDS, (1, 1e3, 1e6, 1e9)):
            return True
    if about.whole and within((19_000_101, 21_001_231)):
        digits = values.astype(int).astype(str)
        return bool(pd.to_datetime(digits, format="%Y%m%d", errors="coerce").notna().all())
    # Dates spread evenly, where a measurement of this size would have the shape of a bell.
    even = about.distinct >= 20 and np.std(values) > 0.25 * (about.high - about.low)
    return about.whole and even and within(_RECENT_DAYS) and not names.ANONYMOUS.fullmatch(words)


def is_serial_number(table: pd.DataFrame, column: Hashable, about: Profile) -> bool:
    """Whether a column of whole numbers counts the rows, or holds phone or account numbers."""
    if about.distinct == about.filled and _counts_rows(table[column]):
        return True
    words = names.words_of(column)
    if about.filled < 12 or about.low < 1_000 or names.AMOUNT.fullmatch(words):
        return False
    values = _sample(table[column])
    if _are_rounded(values):
        return False
    if about.low >= 1e6 and names.PHONE.fullmatch(words):
        return True
    size, anonymous = np.median(values), names.ANONYMOUS.fullmatch(words)
    # Measurements of one kind would be of one size, and of more than one length.
    one_length = about.low >= 1e8 and len(str(int(about.low))) == len(str(int(about.high)))
    if anonymous:
        leads = column == table.columns[0] and size >= 1e5
        stands_out = (leads or one_length) and _dwarfs_the_rest(table, column, size)
        return stands_out and about.distinct >= 0.8 * about.filled
    return one_length


def _sample(column: pd.Series) -> np.ndarray:
    values = column.iloc[sampled_rows(len(column))].to_numpy(float, na_value=np.nan)
    return values[np.isfinite(values)]


def _are_rounded(values: np.ndarray) -> bool:
    return not len(values) or bool(np.mean(values % 100 == 0) > 0.5)


def _dwarfs_the_rest(table: pd.DataFrame, column: Hashable, size: float) -> bool:
    others = [c for c, dtype in table.dtypes.iloc[:50].items() if c != column and is_number(dtype)]
    largest = (np.abs(_sample(table[other])).max(initial=0) for other in others)
    return bool(others) and all(high < size / 20 for high in largest)


def _counts_rows(column: pd.Series) -> bool:
    values = column.dropna().to_numpy(float)
    values = values[np.isfinite(values)]
    if (count := len(values)) < 12 or np.abs(values).max() > 2**53:
        return False
    steps = np.diff(values)
    if column.index.dtype.kind == "i" and count == len(column):  # as are a sample's positions
        gaps = np.diff(column.index)
        if gaps.min() > 0 and np.all(steps * gaps[0] == steps[0] * gaps):
            return True
    # Measurements spread this densely would show a dozen ties, as birthdays do.
    crowded = count**2 / 2 > 12 * np.ptp(values) or np.ptp(values) == count - 1
    return bool(np.all(steps == steps[0]) or (crowded and len(np.unique(values)) == count))
