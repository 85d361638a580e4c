"""A program that reads one sheet of a workbook: a pickled request in, a pickled answer out.

`workbooks.py` says why it is a program. It imports nothing of kdash, so that it starts at once.
"""

import pickle
import re
import sys
from collections.abc import Callable, Iterable
from functools import cache, partial
from io import BytesIO
from typing import Any

from python_calamine import CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

_TABLE_CELLS = 100  # a cover or a note has fewer
_BLANK_RUN = 1_000  # more empty rows than this lead only to a stray cell
_MOST_DESCRIBED = 2_000  # lines of a codebook
_HEADING_LINES = 10  # a table's headings are among its first lines
_ABOUT = re.compile(
    r"\W*(code ?book|(data ?)?dictionary|read ?me|meta ?data|variables?( list)?|legend|notes?|"
    r"documentation|descriptions?|about)\W*",
    re.IGNORECASE,
)

Lines = list[tuple[int, list[object]]]


class ErrorText(str):
    """A cell of the type error, such as #DIV/0!."""


def read_sheet(content: bytes, choice: str | int | None) -> tuple[list[str], str | None, Lines]:
    """All worksheets' names, and the name and numbered rows of the one chosen, if it exists."""
    book = CalamineWorkbook.from_filelike(BytesIO(content))
    about = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    sheets = [sheet.name for sheet in about]
    if choice is None:
        visible = [sheet.name for sheet in about if sheet.visible == SheetVisibleEnum.Visible]
        return sheets, *_first_with_data(book, visible or sheets)
    if choice not in sheets:
        if not (str(choice).isdecimal() and int(choice) < len(sheets)):
            return sheets, None, []
        choice = sheets[int(choice)]
    return sheets, str(choice), _lines(book, str(choice))


def _first_with_data(book: CalamineWorkbook, names: list[str]) -> tuple[str | None, Lines]:
    """Passes over covers, notes and codebooks. Later sheets are opened only to tell a codebook."""
    lines_of, seen = cache(partial(_lines, book)), []
    unmarked = [name for name in names if not _ABOUT.fullmatch(name.replace("_", " "))]
    for name in unmarked if unmarked == names or any(map(lines_of, unmarked)) else names:
        lines = lines_of(name)
        if _is_codebook(lines, [other for other in names if other != name], lines_of):
            continue
        if (filled := _filled(lines)) >= _TABLE_CELLS:
            return name, lines
        seen.append((filled, name, lines))
    most = max((filled for filled, _, _ in seen), default=0)
    return next(((name, lines) for filled, name, lines in seen if filled >= most / 2), (None, []))


def _is_codebook(lines: Lines, others: list[str], lines_of: Callable[[str], Lines]) -> bool:
    """Whether it has columns of words, one of which lists the headings of a larger sheet."""
    if len(lines) > _MOST_DESCRIBED:
        return False
    columns = [_words(column) for column in zip(*(row for _, row in lines), strict=True)]
    worded = [column for column in columns if len(column) > 1]
    return len(worded) > 1 and any(
        2 * len(headings & column) > max(len(headings), 2)
        for other in map(lines_of, others)
        if _filled(other) > _filled(lines)
        for headings in (_words(row) for _, row in other[:_HEADING_LINES])
        for column in worded
    )


def _filled(lines: Lines) -> int:
    return sum(len(row) - row.count("") for _, row in lines)


def _words(cells: Iterable[object]) -> set[str]:
    return {cell.strip().lower() for cell in cells if isinstance(cell, str)} - {""}


def _lines(book: CalamineWorkbook, name: str) -> Lines:
    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    rows: Any = sheet.iter_rows(preserve_errors=True) if sheet.height else []
    lines, blanks = [], 0
    for number, row in enumerate(rows, 1):
        blanks = blanks + 1 if row.count("") == len(row) else 0
        if blanks <= _BLANK_RUN:
            lines.append((number, list(map(_plain, row)) if not blanks else row))
    return lines


def _plain(cell: object) -> object:
    if type(cell) is float:
        return int(cell) if cell.is_integer() and abs(cell) < 1e15 else cell
    return ErrorText(cell.value) if type(cell) is CellError else cell


if __name__ == "__main__":
    try:
        answer: Any = read_sheet(*pickle.load(sys.stdin.buffer))
    except MemoryError:
        raise
    except BaseException as error:  # a panic in Rust is no Exception
        answer = str(error) or type(error).__name__
    pickle.dump(answer, sys.stdout.buffer)
