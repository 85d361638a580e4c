"""From the header and the cells of a file to its Source."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from kdash.data.columns import Cells, renamed, typed
from kdash.data.source import Dialect, Source
from kdash.data.totals import totals_rows
from kdash.data.wording import counted, named, quoting

_LABEL_COLUMNS = 3  # the word "Total" stands in one of the first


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


def _without(columns: dict[Any, Cells], rows: np.ndarray) -> dict[Any, Cells]:
    return {name: column.where(~rows) for name, column in columns.items()}


def _spacers(columns: list[Cells]) -> np.ndarray:
    """The empty rows, unless every column has other holes: then they may well be records."""
    empty = np.logical_and.reduce([column.blank for column in columns])
    return empty & (not all(column.blank[~empty].any() for column in columns))


def _kept(cells: Cells) -> pd.Series:
    if cells.given is not None:
        return pd.Series(cells.given).infer_objects()
    return pc.if_else(pc.equal(cells.text, ""), None, cells.text).to_pandas()


def _as_given(cells: Cells) -> Any:
    if cells.given is not None:
        return pd.Series(cells.given, dtype=object)
    return pd.arrays.ArrowStringArray(cells.text)
