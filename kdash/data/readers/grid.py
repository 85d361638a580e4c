"""From the header and the cells of a file to its Source, without spacer rows and totals."""

import re
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from kdash.core.text import counted, named, quoting
from kdash.data.readers.columns import Cells, renamed, typed
from kdash.data.readers.numbers import matches
from kdash.data.readers.source import Dialect, Source
from kdash.data.readers.strings import bytes_of, joined

_LABEL_COLUMNS = 3  # the word "Total" stands in one of the first
_SUM = (
    r"(?:grand |sub ?-?)?totals?|sum|summe|\w*gesamt\w*|totaa?le?|totales|suma|somme|all|overall"
    "|合計|合计|总计|итого|всего"
)
_STATISTICS: dict[str, tuple[Callable[..., Any], ...]] = {
    "mean|average|avg|mittelwert|durchschnitt|moyenne|media|promedio": (np.mean,),
    "median": (np.median,),
    r"std\.?(?: ?dev\w*)?|st\.? ?dev\w*|s\.?d|standard deviation": (
        np.std,
        partial(np.std, ddof=1),
    ),
    "min|minimum": (np.min,),
    "max|maximum": (np.max,),
    "n|count": (len,),
    _SUM: (np.sum, np.mean),
}
_ANY = "|".join(_STATISTICS)
_MOST_AT_THE_END = 10
_ENOUGH_COLUMNS, _TOP_ROWS = 200, 5_000
_ENOUGH_ROWS = 5  # so that a match in one column is no accident


@dataclass(frozen=True)
class Heading:
    """What the top of a file says about one column."""

    given: Any  # the cell as it was written
    name: str  # empty if there is none
    role: str | None = None
    is_text: bool = False  # even where it holds digits


@dataclass(eq=False)
class Header:
    columns: list[Heading]
    present: bool = True
    notes: list[str] = field(default_factory=list)


def source_of(
    name: str, header: Header, cells: Sequence[Cells], decimal: str, dialect: Dialect | None = None
) -> Source:
    """Columns that have neither name nor content are left out, as are spacers and totals."""
    headings = header.columns
    used = [i for i, column in enumerate(cells) if headings[i].name or not column.blank.all()]
    # A saved index has no heading; pandas' name for it is the one people know.
    unnamed, start = ("Unnamed: {}", 0) if any(h.name for h in headings) else ("column {}", 1)
    unique, notes = renamed(
        [headings[i].name or unnamed.format(n) for n, i in enumerate(used, start)]
    )
    names = dict(zip(used, unique, strict=True))
    columns = {names[i]: cells[i] for i in used}
    if (spacers := _spacers(list(columns.values()))).any():
        columns = _without(columns, spacers)
        notes.append(f"Skipped {counted(int(spacers.sum()), 'empty row')}.")

    semicolons = dialect is not None and dialect.separator == ";"
    text = {names[i] for i in used if headings[i].is_text}
    read = partial(typed, decimal=decimal, semicolons=semicolons, text=text)
    found = read(columns)
    labels = [column.text for column in list(columns.values())[:_LABEL_COLUMNS]]
    if found.numbers and (totals := totals_rows(labels, list(found.numbers.values()))).any():
        words = zip(*(label.filter(totals).to_pylist() for label in labels), strict=True)
        note = f"Skipped {counted(int(totals.sum()), 'row')} whose values sum up the others"
        notes.append(quoting(note, named(next(filter(None, row), "") for row in words)))
        columns = _without(columns, totals)
        found = read(columns)

    numbers = found.numbers
    return Source(
        name,
        pd.DataFrame({n: numbers[n] if n in numbers else _kept(c) for n, c in columns.items()}),
        (*header.notes, *notes, *found.notes),
        declared={names[i]: role for i in used if (role := headings[i].role)},
        cells=pd.DataFrame(
            {n: _as_given(c) for n, c in columns.items() if n in numbers or not dialect}
        ),
        spellings=found.spellings,
        headings=tuple((heading.given, names.get(i)) for i, heading in enumerate(headings)),
        has_header=header.present,
        decimal=found.decimal,
        dialect=dialect,
    )


def _without(columns: dict[Hashable, Cells], rows: np.ndarray) -> dict[Hashable, Cells]:
    return {name: column.where(~rows) for name, column in columns.items()}


def _spacers(columns: list[Cells]) -> np.ndarray:
    """The empty rows, unless every column has other holes: then they may well be records."""
    empty = columns[0].blank if columns else np.zeros(0, dtype=bool)
    for column in columns:
        if not (empty := empty & column.blank).any():
            return empty
    return empty & (not all(column.blank[~empty].any() for column in columns))


def _kept(cells: Cells) -> pd.Series:
    if cells.given is not None:
        return pd.Series(cells.given).infer_objects()
    text, empty = cells.text, pc.equal(cells.text, "")
    return (pc.if_else(empty, None, text) if empty.true_count else text).to_pandas()


def _as_given(cells: Cells) -> Any:
    if cells.given is not None:
        return pd.Series(cells.given, dtype=object)
    return pd.arrays.ArrowStringArray(cells.text)


def totals_rows(labels: list[pa.Array], columns: list[np.ndarray]) -> np.ndarray:
    """Which rows sum up others. A word in `labels`, columns of text, only says what to check."""
    columns = columns[:_ENOUGH_COLUMNS]
    found = np.zeros(len(columns[0]), dtype=bool)
    words = _words(labels)
    summing = [row for row, word in words.items() if re.fullmatch(_SUM, word)]
    data = ~found
    data[summing] = False

    end = 0
    while end < min(_MOST_AT_THE_END, len(found) - 2) and len(found) - 1 - end in words:
        end += 1
    for start in range(len(found) - end, len(found)):
        last, above = range(start, len(found)), data & (np.arange(len(found)) < start)
        # A word that also stands beside data is a category.
        own = not {words[row] for row in last} & {
            w for r, w in words.items() if above[min(r, start)]
        }
        if own and all(_is_statistic(words[row], row, above, columns) for row in last):
            found[start:], data[start:] = True, False
            break

    # Subtotals follow or head their group. If one of them fails, the word is a category.
    pending = [row for row in summing if not found[row]]
    edges = [-1, *pending, len(found)]

    def sums_up(place: int, row: int) -> bool:
        groups = slice(edges[place] + 1, row), slice(row + 1, edges[place + 2]), slice(None)
        return any(_is_sum(row, group, data, columns, named=True) for group in groups)

    if all(sums_up(place, row) for place, row in enumerate(pending)):
        found[pending] = True
    elif _is_sum(pending[-1], slice(None), data, columns, named=True):
        found[pending[-1]] = True
    # An unnamed sum is at least twice as large as each of its parts.
    if not found.any() and not all(_is_outdone(column, data) for column in columns):
        data[-1] = False
        found[-1] = _is_sum(len(found) - 1, slice(None), data, columns, named=False)
    return found


def _is_outdone(column: np.ndarray, data: np.ndarray) -> bool:
    """Whether one of the first rows has half the size of the last, if that has a value."""
    top = np.abs(column[:-1][:_TOP_ROWS][data[:-1][:_TOP_ROWS]])
    return not abs(column[-1]) > 2 * top[np.isfinite(top)].max(initial=0)


def _words(labels: list[pa.Array]) -> dict[int, str]:
    """By row, the word for a statistic with which its label starts or ends."""
    words: dict[int, str] = {}
    pattern = rf"(?i)^\W*(?P<word>{_ANY})(?:[ .:(].*)?$|^.* (?P<last>totals?|sum|mean|average)\W*$"
    # Each word has a letter after e, in either case, and a number has none.
    labels = [text for text in labels if (bytes_of(text) | 32).max(initial=0) > ord("e")]
    # Only sums are looked for above the last rows, unless those have such a word too.
    if not any(
        matches(text[-_MOST_AT_THE_END:], pattern).any() or matches(joined(text), f"(?i){_SUM}")[0]
        for text in labels
    ):
        return words
    for text in labels:
        rows = np.flatnonzero(matches(text, pattern))
        found = pc.extract_regex(text.take(rows), pattern).to_pylist()
        for row, parts in zip(rows.tolist(), found, strict=True):
            words.setdefault(row, (parts["word"] or parts["last"]).lower())
    return dict(sorted(words.items()))


def _is_statistic(word: str, row: int, above: np.ndarray, columns: list[np.ndarray]) -> bool:
    if _is_sum(row, slice(None), above, columns, named=True):
        return True
    named = next((f for words, f in _STATISTICS.items() if re.fullmatch(words, word)), ())
    agree = []
    for column in columns:
        values = column[above & np.isfinite(column)]
        if np.isfinite(column[row]) and len(values) > 1:
            off = min((abs(statistic(values) - column[row]) for statistic in named), default=np.inf)
            agree.append(off <= _slack(column[row]))
    return bool(agree) and np.mean(agree) > 2 / 3


def _is_sum(
    row: int, group: slice, data: np.ndarray, columns: list[np.ndarray], named: bool
) -> bool:
    """`named` says that the row is called a total, so that less evidence is needed."""
    exact, near, telling = [], [], []
    for column in columns:
        value, values = column[row], column[group][data[group]]
        values = values[np.isfinite(values)]
        if np.isfinite(value) and len(values):
            off = abs(values.sum() - value)
            # The parts were rounded too.
            rounding = min(max(map(_slack, values[:20])) * len(values) ** 0.5, 0.002 * abs(value))
            exact.append(off <= _slack(value) + rounding)
            near.append(off <= 0.1 * abs(value))
            beyond = abs(value) > 2 * np.abs(values).max()
            telling.append(beyond and np.count_nonzero(values) >= _ENOUGH_ROWS)
    if not exact:
        return False
    sure, likely = np.logical_and(exact, telling), np.logical_and(near, telling)
    if named:
        return bool(sure.any() or np.mean(likely | exact) > 0.5)
    return bool(sure.mean() > 0.5)


def _slack(value: float) -> float:
    """Half a unit of the last digit written."""
    decimals = len(np.format_float_positional(float(value), trim="-").partition(".")[2])
    return 0.5001 * 10.0**-decimals + 1e-9 * abs(value)
