"""Cells that only look like numbers, and would be damaged as such: 03, +4420…, 12E2, 14:30."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kdash.data import names
from kdash.data.numbers import matches

_FEW = 50


def is_padded(text: pa.Array, values: np.ndarray) -> bool:
    """Whether zeros lead the numbers, and not just by a slip."""
    padded = text.filter(matches(text, r"^0\d"))
    if not len(padded):
        return False
    whole = not np.any(values > np.floor(values))
    if whole and matches(padded, r"^0\d\d+$").any():
        return True
    return len(padded) > 1 and not matches(text, r"^\d([.,]\d*)?$").any()


def is_code(text: pa.Array, values: np.ndarray, name: Any) -> bool:
    filled = np.isfinite(values).sum()
    if np.any(values > np.floor(values)):
        return _merges_spellings(text, values, name)
    if np.fmax.reduce(values, initial=0) < 100:
        return False
    too_long = matches(text, r"^\d{16,}$").any()  # for a float to hold
    phones = 2 * matches(text, r"^\+[\d ]{8,}$").sum() > filled and not np.any(values < 0)
    # Scientific notation has one digit before the exponent.
    articles = 5 * matches(text, r"^\d\d+[Ee]\d+$").sum() > filled
    return bool(too_long or phones or articles)


def is_time_of_day(text: pa.Array, seconds: np.ndarray, name: Any) -> bool:
    """Whether cells such as 14:30 are read off a clock, and are no durations."""
    times, words = text.filter(np.isfinite(seconds)), names.words_of(name)
    if names.DURATION.fullmatch(words) or not matches(times, r"^([01]?\d|2[0-3]):").all():
        return False
    if names.CLOCK.fullmatch(words):
        return True
    hours = np.asarray(pc.list_element(pc.split_pattern(times, ":"), 0).cast(pa.int64()))
    all_day = hours.max() >= 12 and np.ptp(hours) >= 6
    return bool(all_day and (words == "time" or matches(times, r"^0\d:").any()))


def _merges_spellings(text: pa.Array, values: np.ndarray, name: Any) -> bool:
    """Whether 250.1 and 250.10 both occur, as two categories and not as sloppy typing."""
    named = names.CODE.fullmatch(names.words_of(name))
    if not named and len(np.unique(values[:1000])) > min(_FEW, len(values) / 5):
        return False
    decimals = matches(text, r"^\d+[.,]\d*[1-9]0*$" if not named else r"^\d+([.,]\d+)?$")
    distinct = len(np.unique(values[decimals]))
    merged = pc.count_distinct(text.filter(decimals)).as_py() - distinct
    # Files joined from two sources write many of their measurements in two ways.
    return merged > 0 and bool(named or merged <= max(1, distinct / 3))
