"""Finds the table among the rows of a file: titles, the header, the body and footnotes."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, dropwhile, islice
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from kdash.core.text import counted, named, quoting
from kdash.data.limits import MAX_COLUMNS, check_count
from kdash.data.readers.declarations import declared_header
from kdash.data.readers.grid import Header, Heading
from kdash.data.readers.headings import Head, column_names, header_and_start, is_comment
from kdash.data.readers.numbers import matches
from kdash.data.readers.strings import holds
from kdash.errors import DataError

Row = list[Any]  # an empty cell is ""
Line = tuple[int, Row]  # with its number in the file
type Block = pa.Table  # many rows of text, all of one width, in one chunk

HEAD_ROWS = 200
_NOTE = re.compile(r"[*†(\[©]|.*:( |$)|(sources?|notes?|quelle)\b|(\S+ ){5}", re.I)


class Layout:
    """Iterate over it once for the body's rows, all of one width; `header` is then complete.

    `aligned` says that empty cells leave a trace, as they do not between spaces. After HEAD_ROWS,
    `lines` may hold Blocks, and one in which every row is data is handed on whole.
    """

    def __init__(self, lines: Iterable[Line], header: bool | None, aligned: bool = True) -> None:
        lines = dropwhile(lambda line: not _filled(line[1]), lines)
        first = list(map(_narrow, islice(lines, HEAD_ROWS)))
        if not first:
            raise DataError("The file is empty.")
        filled = [i for i, (_, row) in enumerate(first) if _filled(row)]
        self._aligned = aligned
        self._head = head = Head([[_text(cell) for cell in first[i][1]] for i in filled])
        top = [list(map(str, row)) for _, row in first[:3]]
        if header is not False and (declared := declared_header(top)):
            self.header, body = Header(declared[0]), declared[1]
            self._repeat: Row | None = first[0][1]
            if body > 1:
                self.header.notes.append(f"Took the names from the first of {body} header rows.")
        else:
            heading, start = header_and_start(head, header)
            given = [] if heading is None else first[filled[heading]][1]
            self.header = _header(head, heading, start, given, guessed=header is None)
            body = filled[start] if start < len(filled) else len(first)
            # A row of data may well equal a header of numbers.
            self._repeat = None if heading is None or head.is_data(head.rows[heading]) else given
        self.width = len(self.header.columns)
        self._lines = chain(first[body:], lines)

    def __iter__(self) -> Iterator[Row | Block]:
        width, notes = self.width, self.header.notes
        repeats = short = comments = 0
        held: list[Line] = []  # rows that are footnotes, unless more data follows
        for line in self._singled_out():
            row = line[1]
            if isinstance(row, pa.Table):
                yield row
            elif row == self._repeat:
                repeats += 1
            elif self._may_be_footnote(row, after_gap=bool(held)):
                held.append(line)
            else:
                for number, cells in [*held, line] if held else (line,):
                    if len(cells) != width or held:
                        if self._is_remark(cells):
                            comments += _filled(cells)
                            continue
                        short += len(cells) < min(width, self._head.width)
                        cells = cells if len(cells) == width else self._fitted(number, cells)
                    yield cells
                held = []
        notes += _skipped([row for _, row in held if _filled(row)], "below")
        if repeats:
            notes.append(f"Skipped {counted(repeats, 'repeat')} of the header.")
        if comments:
            notes.append(f"Skipped {counted(comments, 'comment')} among the rows.")
        if short:
            notes.append(f"{counted(short, 'row')} ended early; the rest counts as missing.")

    def _singled_out(self) -> Iterator[Line]:
        """The lines, with the rows of each Block one by one if any of them needs a look."""
        for number, block in self._lines:
            if not isinstance(block, pa.Table):
                yield number, block
            elif self._is_all_data(block):
                # Its first row goes ahead, to show that rows held before it are no footnotes.
                yield from [(number, _rows_of(block[:1])[0]), (number + 1, block[1:])]
            else:
                yield from enumerate(_rows_of(block), number)

    def _is_all_data(self, block: Block) -> bool:
        first, ends = block.column(0).chunk(0), _rows_of(block.take([0, len(block) - 1]))
        return not (
            block.num_columns != self.width
            or (holds(first, "#/") and matches(first, r"^\s*(#|//)").any())
            or (self._repeat and pc.any(pc.equal(first, self._repeat[0])).as_py())
            or any(self._may_be_footnote(row, after_gap=True) for row in ends)
        )

    def _may_be_footnote(self, row: Row, after_gap: bool) -> bool:
        head, width = self._head, self.width
        # A quick way out, since every row of the file comes by here.
        if self._aligned and len(row) == width > 2 and "" not in row:
            return False
        start = row[0] if row else ""
        if not isinstance(start, str) or (start[-1:].isdigit() and start[0] in "-0123456789"):
            return False
        cells = [_text(cell) for cell in row]
        first, count = _gist(cells), sum(map(bool, cells))
        if not first or self._is_remark(row):
            return True
        if first.endswith(":") and len(first) > 1 and count == 2:  # as in "Rows: 150"
            return width > 2 or not any(other[0].endswith(":") for other in head.body[:-3])
        if head.numbers(cells):
            return False
        if len(row) != width:
            return bool(head.numeric) or len(row) == 1
        # A name with nothing beside it is a record; a remark, or a word among numbers, is not.
        alone = width > 1 and (count == 1 or not self._aligned)
        return alone and (after_gap or head.words(cells) > 0 or _NOTE.match(first) is not None)

    def _is_remark(self, row: Row) -> bool:
        """A blank line, or a comment that is not shaped like a row of data."""
        if len(row) < 2 and not _filled(row):
            return len(row) != self.width
        if not is_comment(str(row[0])):
            return False
        if len(row) != self.width or not _filled(row[1:]):
            return True
        return bool(self._head.numeric) and not self._head.numbers(list(map(_text, row)))

    def _fitted(self, number: int, row: Row) -> Row:
        width = self.width
        if _filled(row[width:]) or not self._aligned:
            raise DataError(
                f"Line {number:,} has {counted(len(row), 'cell')}, but the table has "
                f"{counted(width, 'column')}. "
                + ("Is a separator not quoted?" if len(row) > width else "Write NA in empty cells.")
            )
        return row[:width] + [""] * (width - len(row))


def _header(head: Head, heading: int | None, start: int, given: Row, guessed: bool) -> Header:
    names = column_names(head, heading)
    columns = [Heading(name, " ".join(name.split())) for name in names]
    if heading is not None and names[: len(given)] == head.rows[heading][: len(names)]:
        for i, cell in enumerate(given[: len(names)]):  # with its spaces, or as a number or date
            columns[i] = replace(columns[i], given=cell)
    notes = _skipped([row for i, row in enumerate(head.rows[:start]) if i != heading], "above")
    if guessed and heading is None:
        notes.append("Found no header, so the first row is data.")
    elif guessed and heading is not None and head.is_data(head.rows[heading]):
        notes.append("Took the numbers in the first row as column names.")
    return Header(columns, heading is not None, notes)


def _rows_of(block: Block) -> list[Row]:
    return list(map(list, zip(*(column.to_pylist() for column in block.columns), strict=True)))


def _narrow(line: Line) -> Line:
    check_count(len(line[1]), "columns", MAX_COLUMNS)
    return line


def _skipped(rows: list[Row], where: str) -> list[str]:
    note = f"Skipped {counted(len(rows), 'row')} {where} the data"
    return [quoting(note, named(map(_gist, rows)))] if rows else []


def _text(cell: object) -> str:
    return str(cell).strip()


def _filled(row: Row) -> bool:
    return any(map(_text, row))


def _gist(row: Row) -> str:
    return next(filter(None, map(_text, row)), "")
