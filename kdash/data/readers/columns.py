"""Gives the columns of a table unique names, and turns text that holds numbers into numbers.

Codes such as 03, +4420…, 12E2 and 14:30 only look like numbers, and would be damaged as such.
"""

import datetime
from collections.abc import Collection, Hashable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from kdash.core.text import counted, listed, named, quoted, quoting
from kdash.data.readers import names
from kdash.data.readers.answers import MAX_LEVELS, numbered
from kdash.data.readers.numbers import (
    BOUND,
    MISSING_MARK,
    Convention,
    Spelling,
    bare_numbers,
    could_be_numbers,
    mark_seen,
    matches,
    parse,
)
from kdash.data.readers.strings import bytes_of, digit_at, holds, text_of, trimmed
from kdash.data.readers.values import are_whole, sampled_rows
from kdash.errors import DataError

_CELLS_SEEN = 50_000
# Arrow compiles a pattern anew for each column, and Unicode's classes would take 10 ms.
_EARLY_DIGIT = r"^([^A-Za-z]*|.{1,4})[\d０-９]"
_USUAL_MARKS = ("NA", "NaN", "nan")  # too plain to need a note
_FEW = 50
_LONG = 50_000  # rows, from which threads pay
_STAND_INS = 3  # so many different words may stand in for measurements, as "refused" does
_WITNESSES, _ENOUGH_WORDS = 1_000, 100


@dataclass(frozen=True, eq=False)
class Cells:
    """A column that may hold numbers."""

    text: pa.Array  # without nulls; empty where the cell is a true number
    given: Any = None  # the column as it came, unless that is `text`
    numbers: np.ndarray | None = None  # NaN where the cell is not a true number

    @cached_property
    def blank(self) -> np.ndarray:
        blank = np.asarray(pc.equal(pc.binary_length(trimmed(self.text)), 0))
        return blank if self.numbers is None else blank & np.isnan(self.numbers)

    def where(self, keep: np.ndarray) -> Cells:
        given, numbers = (
            None if part is None else part[keep] for part in (self.given, self.numbers)
        )
        return Cells(self.text.filter(keep), given, numbers)

    def with_true_numbers(self, values: np.ndarray) -> np.ndarray:
        return values if self.numbers is None else np.where(np.isnan(values), self.numbers, values)


def cells_of(values: Any) -> Cells:
    """The Cells of a column of Python objects or strings."""
    if isinstance(values.dtype, pd.StringDtype):
        return Cells(text_of(values), values)
    objects = np.asarray(values, dtype=object)
    try:
        numbers = np.array([_true_number(cell) for cell in objects], float)
    except OverflowError:
        raise DataError("The table holds a whole number too large to compute with.") from None
    words = np.where(~np.isnan(numbers) | pd.isna(objects), "", objects)
    return Cells(pa.array(map(str, words), pa.large_string()), values, numbers)


def _true_number(cell: object) -> object:
    if isinstance(cell, datetime.timedelta):
        return cell.total_seconds()
    return cell if isinstance(cell, Real | Decimal) and not isinstance(cell, bool) else np.nan


def unique_names(names: Sequence[Hashable]) -> list[Hashable]:
    """The names, with a number after each repeat."""
    taken, unique = {str(name) for name in names}, []
    copies: dict[str, int] = {}
    for name in names:
        if str(name) in copies:
            stem = str(name)
            while str(name) in taken:
                copies[stem] += 1
                name = f"{stem} ({copies[stem]})"
            taken.add(str(name))
        copies[str(name)] = 1
        unique.append(name)
    return unique


def names_beside(own: pd.Index, added: Iterable[Hashable]) -> list[Hashable]:
    """For columns added to a table, whose own claim their names first."""
    return unique_names([*own, *added])[len(own) :]


def renamed(names: Sequence[Hashable]) -> tuple[list[Hashable], list[str]]:
    """Unique names, and a note if any had to change."""
    unique = unique_names(names)
    changed = [new for new, old in zip(unique, names, strict=True) if new is not old]
    return unique, [f"Numbered repeated column names: {named(changed)}."] if changed else []


@dataclass(frozen=True, eq=False)
class Typed:
    """What `typed` found in a table's columns."""

    decimal: str
    numbers: dict[Hashable, np.ndarray] = field(default_factory=dict)
    # Of those columns, and of codes, which stay text unless they are asked for as features.
    spellings: dict[Hashable, Spelling] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class _Column:
    text: pa.Array  # trimmed
    spelling: Spelling
    values: np.ndarray
    is_plain: bool = False  # nothing but bare numbers


def typed(
    columns: dict[Hashable, Cells],
    decimal: str,
    semicolons: bool = False,
    text: Collection[Hashable] = (),
) -> Typed:
    """Reads the columns that hold numbers, other than those declared to be `text`."""
    given = None if decimal == "auto" else decimal
    convention = Convention(given, None if given else mark_in(columns.values()), semicolons)
    asked = [name for name in columns if name not in text]
    long = any(len(cells.text) > _LONG for cells in columns.values())
    with ThreadPoolExecutor(pa.cpu_count()) as pool:  # as many as split the file
        read = (pool.map if long else map)(lambda n: _numbers(columns[n], convention, n), asked)
        found = {name: column for name, column in zip(asked, read, strict=True) if column}
    codes = _codes(found)
    numeric = {name: column for name, column in found.items() if name not in codes}
    return Typed(
        convention.mark,
        {name: _narrowed(column.values) for name, column in numeric.items()},
        {name: column.spelling for name, column in found.items()},
        _notes({name: column for name, column in numeric.items() if not column.is_plain}),
    )


def mark_in(columns: Collection[Cells], firmly: bool = False) -> str | None:
    """The decimal mark that their first rows show."""
    if not columns:
        return None
    depth = max(5, _CELLS_SEEN // len(columns))
    tops = [pc.utf8_slice_codeunits(cells.text[:depth], 0, 100) for cells in columns]
    seen = pa.concat_arrays([top.cast(pa.large_string()) for top in tops])
    return mark_seen(trimmed(seen), firmly)


def as_numbers(values: pd.Series, spelling: Spelling) -> np.ndarray:
    """A column read as one of this spelling was, whatever its other cells hold."""
    cells = cells_of(values.astype(object) if values.dtype.kind == "m" else values)
    return cells.with_true_numbers(spelling.values(trimmed(cells.text)))


def _numbers(cells: Cells, convention: Convention, name: Hashable) -> _Column | None:
    text = trimmed(cells.text)
    if cells.numbers is None:
        plain = bare_numbers(text, ".") if convention.mark == "." and len(text) else None
        if plain is not None:
            return _Column(text, Spelling(), plain, is_plain=True)
        if _is_worded(text) or _first(text, _EARLY_DIGIT) < 0:
            return None
    spelling, values = parse(text, convention, name)
    values = cells.with_true_numbers(values)
    unread = np.isnan(values)
    words = text.filter(unread)
    words = words.filter(~matches(words, MISSING_MARK))
    found, kinds = values[~unread] if unread.any() else values, words.unique()
    levels = np.unique(found) if len(words) else found[:0]
    if len(words) and len(kinds) + len(levels) <= MAX_LEVELS:
        bare = [f"{level:g}" for level in levels] if cells.numbers is not None else []
        if numbered([*bare, *text.filter(~matches(text, MISSING_MARK)).unique().to_pylist()]):
            return None  # as numbers, the worded answers would be lost
    stand_ins = len(kinds) <= _STAND_INS and len(levels) > 10  # these may be frequent
    if not len(found) or (len(words) > len(found) / 4 and not stand_ins):
        return None
    if _has_at_most(text, MAX_LEVELS) and matches(text, BOUND).sum() >= len(found):
        return None  # bands, such as "<30" and ">=30"
    return _Column(text, spelling, values)


def _is_worded(text: pa.Array) -> bool:
    """Whether a long column can be no column of numbers, which a part of it shows."""
    if len(text) <= _WITNESSES:
        return False
    some = text.take(sampled_rows(len(text), _WITNESSES))
    if could_be_numbers(some):
        return False
    words = some.filter(~matches(some, MISSING_MARK))
    # If four in five cells were numbers, a sample would not have so many words and none of them.
    many = len(words) >= _ENOUGH_WORDS and len(words.unique()) > _STAND_INS
    return many or not could_be_numbers(text.unique())


def _first(
    text: pa.Array, pattern: str, among: np.ndarray | None = None, being: bool = True
) -> int:
    """The first row that matches, or does not, or else -1. It is mostly near the top."""
    for end in (_WITNESSES, len(text))[len(text) <= _WITNESSES :]:
        found = (matches(text[:end], pattern) == being) & (among is None or among[:end])
        if found.any():
            return int(found.argmax())
    return -1


def _has_at_most(text: pa.Array, levels: int) -> bool:
    return all(len(part.unique()) <= levels for part in (text[:_WITNESSES], text))


def _codes(columns: dict[Hashable, _Column]) -> set[Hashable]:
    times = {name for name, column in columns.items() if column.spelling.duration}
    others = {name: column for name, column in columns.items() if name not in times}
    padded = {name for name, column in others.items() if is_padded(column.text, column.values)}
    if len(padded) >= max(3, 0.75 * len(others)):  # the file pads all its numbers to one width
        padded = set()
    return {
        *padded,
        *(name for name, column in others.items() if is_code(column.text, column.values, name)),
        *(name for name in times if is_time_of_day(columns[name].text, columns[name].values, name)),
    }


def _notes(columns: dict[Hashable, _Column]) -> list[str]:
    dressed, lost = {}, {}
    for name, column in columns.items():
        read = ~np.isnan(column.values)
        plain = r"(?i)^[-+\d.einfty]*$" if column.spelling.mark == "." else r"^[-+]?\d*$"
        # Most columns of whole numbers, or with decimal points, have no other character.
        data, least = bytes_of(column.text), "-" if column.spelling.mark == "." else "0"
        bare = data.min(initial=255) >= ord(least) and data.max(initial=0) <= ord("9")
        bare = bare and not holds(column.text, "/")
        if not bare and (row := _first(column.text, plain, read, being=False)) >= 0:
            unit = " seconds" * column.spelling.duration
            dressed[name] = f"{quoted(column.text[row].as_py())} as {column.values[row]:.15g}{unit}"
        unread = column.text.filter(~read)
        unread = unread.filter(pc.not_equal(unread, ""))
        if not set(unread.unique().to_pylist()) <= set(_USUAL_MARKS):
            lost[name] = unread
    notes: list[str] = []
    if dressed:
        examples = listed(list(dict.fromkeys(dressed.values()))[:3])
        notes.append(quoting(f"Read the cells of {named(dressed)} as numbers", examples))
    if lost:
        count = counted(sum(map(len, lost.values())), "cell")
        words = dict.fromkeys(
            word for cells in lost.values() for word in cells.unique().to_pylist()
        )
        notes.append(quoting(f"Took {count} of {named(lost)} as missing", named(words)))
    return notes


def _narrowed(values: np.ndarray) -> np.ndarray:
    whole = are_whole(values) and -(2**53) < values.min(initial=0) <= values.max(initial=0) < 2**53
    return values.astype(np.int64 if whole else float, copy=False)


def _has_fractions(values: np.ndarray) -> bool:
    parts = () if values.dtype.kind == "i" else (values[:_WITNESSES], values)
    return any(np.any(part > np.floor(part)) for part in parts)


def is_padded(text: pa.Array, values: np.ndarray) -> bool:
    """Whether zeros lead the numbers, and not just by a slip."""
    zeros = text.filter(pc.starts_with(text, "0"))
    if not len(padded := zeros.filter(digit_at(zeros, 1) <= 9)):
        return False
    if not _has_fractions(values) and matches(padded, r"^0\d\d+$").any():
        return True
    return len(padded) > 1 and not matches(text, r"^\d([.,]\d*)?$").any()


def is_code(text: pa.Array, values: np.ndarray, name: Hashable) -> bool:
    if _has_fractions(values):
        return _merges_spellings(text, values, name)
    if np.fmax.reduce(values, initial=0) < 100:
        return False
    filled = np.count_nonzero(np.isfinite(values))
    if pc.max(pc.binary_length(text)).as_py() >= 16 and matches(text, r"^\d{16,}$").any():
        return True  # too long for a float to hold
    phones = holds(text, "+") and 2 * matches(text, r"^\+[\d ]{8,}$").sum() > filled
    # Scientific notation has one digit before the exponent.
    articles = holds(text, "Ee") and 5 * matches(text, r"^\d\d+[Ee]\d+$").sum() > filled
    return bool((phones and not np.any(values < 0)) or articles)


def is_time_of_day(text: pa.Array, seconds: np.ndarray, name: Hashable) -> bool:
    """Whether cells such as 14:30 are read off a clock, and are no durations."""
    times, words = text.filter(np.isfinite(seconds)), names.words_of(name)
    if names.DURATION.fullmatch(words) or not matches(times, r"^([01]?\d|2[0-3]):").all():
        return False
    if names.CLOCK.fullmatch(words):
        return True
    hours = np.asarray(pc.list_element(pc.split_pattern(times, ":"), 0).cast(pa.int64()))
    all_day = hours.max() >= 12 and np.ptp(hours) >= 6
    return bool(all_day and (words == "time" or matches(times, r"^0\d:").any()))


def _merges_spellings(text: pa.Array, values: np.ndarray, name: Hashable) -> bool:
    """Whether 250.1 and 250.10 both occur, as two categories and not as sloppy typing."""
    named = names.CODE.fullmatch(names.words_of(name))
    if not named and len(np.unique(values[:1000])) > min(_FEW, len(values) / 5):
        return False
    coded = text.dictionary_encode()
    text, rows = coded.dictionary, np.zeros(len(coded.dictionary), int)
    rows[coded.indices] = np.arange(len(coded))
    decimals = matches(text, r"^\d+[.,]\d*[1-9]0*$" if not named else r"^\d+([.,]\d+)?$")
    distinct = len(np.unique(values[rows[decimals]]))
    merged = int(decimals.sum()) - distinct
    # Files joined from two sources write many of their measurements in two ways.
    return merged > 0 and bool(named or merged <= max(1, distinct / 3))
