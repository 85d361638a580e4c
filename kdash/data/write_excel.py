"""A table as an Excel workbook in which each cell keeps its type, and text stays text."""

import datetime
import re
import traceback
from decimal import Decimal
from io import BytesIO
from typing import Any

import numpy as np
import pandas as pd
import xlsxwriter
from xlsxwriter.exceptions import FileCreateError
from xlsxwriter.utility import xl_rowcol_to_cell

from kdash.data.limits import MAX_EXCEL_DOWNLOAD_CELLS
from kdash.data.sheet_reader import ErrorText
from kdash.errors import DataError

_ROWS, _COLUMNS, _CHARACTERS = 1_048_576, 16_384, 32_767
# What a number shows just as it was typed, but for zeros at the end.
_BARE_NUMBER = re.compile(r"\s*-?(0|[1-9]\d{0,14})?([.,]\d+)?([eE][-+]\d+)?\s*")
_ERRORS = ("#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!")
_TIMES = {
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",  # a date too, so it comes first
    datetime.date: "yyyy-mm-dd",
    datetime.time: "hh:mm:ss",
    datetime.timedelta: "[h]:mm:ss",
}


class _Exact(float):
    """XlsxWriter would format it with 16 digits, and a float needs up to 17."""

    def __format__(self, spec: str) -> str:
        return float.__repr__(self).removesuffix(".0")


def excel_file(
    table: pd.DataFrame, numbers: dict[int, pd.Series], with_header: bool, scratch: str | None
) -> bytes:
    """`numbers` has, by position, the values of text columns whose bare numbers are to be numbers.

    With a `scratch` folder the rows pass through it; without one, all stays in memory.
    """
    if len(table) + with_header > _ROWS or table.shape[1] > _COLUMNS:
        raise DataError("The table is too large for an Excel sheet. Use CSV.")
    if scratch is None and table.size > MAX_EXCEL_DOWNLOAD_CELLS:
        raise DataError(f"An Excel download may have {MAX_EXCEL_DOWNLOAD_CELLS:,} cells. Use CSV.")
    columns = [
        map(_typed, cells, numbers[i]) if i in numbers else iter(_widened(cells))
        for i, (_, cells) in enumerate(table.items())
    ]
    content = BytesIO()
    where = {"in_memory": True} if scratch is None else {"constant_memory": True, "tmpdir": scratch}
    try:
        with xlsxwriter.Workbook(content, {**where, "remove_timezone": True}) as book:
            sheet = book.add_worksheet("clusters")
            sheet.freeze_panes(int(with_header), 0)
            formats = {kind: book.add_format({"num_format": look}) for kind, look in _TIMES.items()}
            for column, name in enumerate(table.columns if with_header else ()):
                _write(sheet, formats, 0, column, name)
            for row, cells in enumerate(zip(*columns, strict=True), with_header):
                for column, cell in enumerate(cells):
                    _write(sheet, formats, row, column, cell)
    except FileCreateError as error:
        cause = error.args[0]
        # XlsxWriter leaves its zip open, which would complain if collected after `content`.
        traceback.clear_frames(cause.__traceback__)
        raise cause from None
    return content.getvalue()


def _typed(text: Any, number: float) -> Any:
    return number if number == number and _BARE_NUMBER.fullmatch(text) else text


def _widened(cells: pd.Series) -> pd.Series:
    """Single precision by way of its digits, so that 0.1 does not become 0.10000000149."""
    return cells.astype(str).astype(float) if cells.dtype == np.float32 else cells


def _write(sheet: Any, formats: dict[type, Any], row: int, column: int, cell: Any) -> None:
    """Names each cell's type, since XlsxWriter's own guess turns text into formulas and links."""
    if isinstance(cell, float | np.floating) and np.isfinite(cell):
        sheet.write_number(row, column, _Exact(cell))
    elif isinstance(cell, bool | np.bool_):
        sheet.write_boolean(row, column, bool(cell))
    elif isinstance(cell, int | np.integer | Decimal) and _fits(cell):
        sheet.write_number(row, column, float(cell))
    elif isinstance(cell, ErrorText) and cell in _ERRORS:
        sheet.write_formula(row, column, f"={cell}", None, str(cell))
    elif pd.api.types.is_scalar(cell) and pd.isna(cell):
        return
    elif isinstance(cell, tuple(_TIMES)) and getattr(cell, "year", 1900) >= 1900:
        look = next(formats[kind] for kind in _TIMES if isinstance(cell, kind))
        sheet.write_datetime(row, column, cell, look)
    elif text := str(cell):
        _write_text(sheet, row, column, text)


def _fits(number: Any) -> bool:
    """Excel keeps 15 digits."""
    digits = Decimal(str(number))
    return digits.is_finite() and len(digits.as_tuple().digits) <= 15


def _write_text(sheet: Any, row: int, column: int, text: str) -> None:
    if len(text.encode("utf-16-le")) > 2 * _CHARACTERS:
        raise DataError(
            f"The cell {xl_rowcol_to_cell(row, column)} has more than the {_CHARACTERS:,} "
            "characters that Excel can hold. Use CSV."
        )
    if text.startswith("<r>") and text.endswith("</r>"):
        # Before 3.3.6, XlsxWriter takes this for its own markup. In pieces, it is escaped.
        sheet.write_rich_string(row, column, "<", "r", text[2:])
    else:
        sheet.write_string(row, column, text)
