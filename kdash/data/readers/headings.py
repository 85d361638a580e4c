"""Tells titles, the header and the first row of data apart, from the top of a file."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kdash.data.readers.numbers import is_missing, number_in
from kdash.errors import DataError

_JUDGED_COLUMNS = 60
_SENTENCE = 4  # words, which make the first line of a single column a text like the others
_UNIT = re.compile(r"[(\[].*[)\]]|[kcmµn]?[mgsl]|min|h|[%$€£-]|°.?|units?|years?|\w+/\w+|", re.I)


def is_comment(first_cell: str) -> bool:
    return re.match(r"#(\s|$)|//", first_cell) is not None


@dataclass(frozen=True)
class Head:
    """The first rows that hold anything, as text."""

    rows: list[list[str]]

    @cached_property
    def width(self) -> int:
        """The usual length of a row. Later rows weigh more, to outweigh a long preamble."""
        widths: Counter[int] = Counter()
        for weight, row in enumerate(self.rows, 1):
            widths[len(row)] += weight
        return max(widths, key=lambda width: (widths[width] * (2 if width > 1 else 1), width))

    @cached_property
    def body(self) -> list[list[str]]:
        """Rows that are surely past the header."""
        full = [row for row in self.rows if len(row) == self.width]
        return full[len(full) // 2 :]

    @cached_property
    def numeric(self) -> list[int]:
        """Among the first columns, those that hold numbers."""

        def holds_numbers(i: int) -> bool:
            cells = [row[i] for row in self.body if not is_missing(row[i])]
            return 2 * sum(number_in(cell) is not None for cell in cells) > len(cells)

        return list(filter(holds_numbers, range(min(self.width, _JUDGED_COLUMNS))))

    def cells(self, row: list[str]) -> list[str]:
        """The row's cells in the numeric columns."""
        return [row[i] for i in self.numeric if i < len(row)]

    def numbers(self, row: list[str]) -> list[float]:
        return [value for value in map(number_in, self.cells(row)) if value is not None]

    def words(self, row: list[str]) -> int:
        return sum(number_in(cell) is None and not is_missing(cell) for cell in self.cells(row))

    @cached_property
    def levels(self) -> list[set[str]]:
        """Of each of the first columns, the words that come again and again in the body."""
        columns = list(zip(*self.body, strict=True))[:_JUDGED_COLUMNS]
        counts = [Counter(cell for cell in column if cell) for column in columns]
        return [
            {cell for cell, n in count.items() if n > 1 and number_in(cell) is None}
            for count in counts
        ]

    def familiar(self, row: list[str]) -> int:
        """How many of the row's words come again below, other than in repeats of the row."""
        if sum(other == row for other in self.body) > 1:
            return 0
        return sum(cell in levels for cell, levels in zip(row, self.levels, strict=False))

    def is_data(self, row: list[str]) -> bool:
        full = len(row) == self.width > 2 and all(row)
        if (row[0].endswith(":") or is_comment(row[0])) and not full:  # as in "Rows: 150"
            return False
        numbers = len(self.numbers(row))
        if 2 * numbers > len(self.numeric):
            return True
        familiar = self.familiar(row)
        worded = sum(bool(levels) for i, levels in enumerate(self.levels) if i not in self.numeric)
        return familiar > 1 and 2 * (numbers + familiar) > len(self.numeric) + worded


def header_and_start(head: Head, header: bool | None) -> tuple[int | None, int]:
    """The positions of the header, if there is one, and of the first row of data."""
    rows = head.rows
    if not head.numeric:
        return _in_text(head, header)
    start = next((i for i, row in enumerate(rows) if head.is_data(row)), 0)
    candidates = [i for i in range(start) if _could_name(head, rows[i])]
    if candidates and header is not False:
        heading = max(candidates, key=lambda i: (*_merit(head, rows[i]), i))
        after = range(heading + 1, start)
        return heading, next((i for i in after if not _is_subheading(head, rows[i])), start)
    if header or (header is None and _numbers_name(head, start)):
        return start, start + 1
    # The first rows may have had too many holes to pass for data.
    while start and len(above := rows[start - 1]) == head.width and head.numbers(above):
        if above[0].endswith(":"):
            break
        start -= 1
    if start and 1 < len(rows[start - 1]) == head.width / 2 and _all_digits(head):
        raise _too_few_names(len(rows[start - 1]), head.width)
    return None, start


def column_names(head: Head, heading: int | None) -> list[str]:
    """A name for each column; empty where there is none."""
    names = [] if heading is None else _as_names(head, head.rows[heading])
    if names and any(any(row[len(names) :]) for row in head.body):
        raise _too_few_names(len(names), head.width)
    while len(names) > head.width and not names[-1]:
        names.pop()
    return names + [""] * (head.width - len(names))


def _too_few_names(names: int, width: int) -> DataError:
    return DataError(
        f"The header names {names:,} columns, but the rows have {width:,} cells. Do cells hold "
        "the separator, such as a decimal comma, without quotes?"
    )


def _all_digits(head: Head) -> bool:
    return all(cell.lstrip("-").isdigit() for row in head.body for cell in row)


def _in_text(head: Head, header: bool | None) -> tuple[int | None, int]:
    """Without numbers to go by, a header is a first full row whose cells do not come again."""
    filled = [sum(map(bool, row)) for row in head.rows]
    most = max(sum(map(bool, row)) for row in head.body)
    top = next(i for i, count in enumerate(filled) if count > most / 2)
    if header is None:
        pairs = (zip(head.rows[top], row, strict=False) for row in head.rows[top + 1 :])
        repeated = {name for row in pairs for name, cell in row if name and name == cell}
        header = 2 * len(repeated) < filled[top] or len(head.rows) < 3
        header &= head.width > 1 or len(head.rows[top][0].split()) < _SENTENCE
    return (top, top + 1) if header else (None, top)


def _as_names(head: Head, row: list[str]) -> list[str]:
    if row[0] == "#" and len(row) > head.width:  # as NumPy writes it
        return row[1:]
    names_rows = len({other[0] for other in head.body}) == len(head.body)
    if len(row) == head.width - 1 and names_rows and any(other[-1] for other in head.body):
        # R writes no heading above its row names.
        counts = all(other[0].isdigit() for other in head.body)
        return ["", *row] if counts or 0 not in head.numeric else row
    return [row[0].removeprefix("# "), *row[1:]]


def _could_name(head: Head, row: list[str]) -> bool:
    names = _as_names(head, row)
    used = sum(map(any, zip(*head.body, strict=True)))
    full = sum(map(bool, names)) > used / 2 or (len(names) == head.width and not names[0])
    full = full or head.words(names) == len(head.numeric) > 1
    return full and head.words(names) >= max(1, len(head.numbers(names)))


def _merit(head: Head, row: list[str]) -> tuple[bool, bool, bool, int]:
    names = _as_names(head, row)
    fits = not any(names[head.width :])
    different = len(set(head.cells(names)) - {""})
    return fits, not head.numbers(names), not _are_units(head.cells(names)), different


def _are_units(cells: list[str]) -> bool:
    return all(map(_UNIT.fullmatch, cells)) and not all(map(is_missing, set(cells) - {"-"}))


def _is_subheading(head: Head, row: list[str]) -> bool:
    """Units, a second row of headings, or a rule under the header."""
    if head.numbers(row) or head.familiar(row) > len(row) / 3:
        return False
    return head.words(row) > 0 or all(re.fullmatch(r"[-=:]*", cell) for cell in row)


def _numbers_name(head: Head, start: int) -> bool:
    """Whether a row of numbers is a header: positions, years, doses or wavelengths."""
    row, body = head.rows[start], head.rows[start + 1 :]
    first = np.array(head.numbers(row))
    if min(len(first) + 1, len(body)) < 3 or not np.isfinite(first).all():
        return False
    steps = np.diff(first)
    if np.any(steps <= 0):
        return False
    places = [i for i in head.numeric if i < len(row) and number_in(row[i]) is not None]
    below = np.array([[number_in("".join(r[i : i + 1])) for i in places] for r in body], float)
    digits = all(row[i].isdigit() for i in places)
    if digits and first[0] <= 1 and np.all(steps == 1):
        corner = not row[0] and all(other[0] for other in body)
        if corner or len(first) >= 5 or np.mean(below > np.floor(below)) > 0.5:
            return True
    # A bare word above IDs such as "17" or "gene 7" is a heading, and so is the rest.
    numbered = all(re.search(r"\d", other[0]) for other in body)
    if len(first) >= 3 and numbered and not is_missing(row[0]) and not re.search(r"\d", row[0]):
        return True
    years = digits and first[0] >= 1900 and first[-1] <= 2100
    even = len(first) >= 4 and np.allclose(steps, steps[0], rtol=0.05, atol=0)
    apart = (first < np.fmin.reduce(below)) | (first > np.fmax.reduce(below))
    return bool((years or even) and (apart.mean() > 0.5 or len(first) >= 8))
