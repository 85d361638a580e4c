"""Writing files: whole or not at all, never over an input, and with text that stays text."""

import codecs
import datetime
import os
import re
import shutil
import traceback
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from decimal import Decimal
from io import BytesIO
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import xlsxwriter
from xlsxwriter.exceptions import FileCreateError
from xlsxwriter.format import Format
from xlsxwriter.utility import xl_rowcol_to_cell
from xlsxwriter.worksheet import Worksheet

from kdash.core.text import counted
from kdash.data.limits import MAX_EXCEL_DOWNLOAD_CELLS
from kdash.data.readers.columns import unique_names
from kdash.data.readers.numbers import matches
from kdash.data.readers.sheet_reader import ErrorText
from kdash.data.readers.source import Dialect
from kdash.data.readers.strings import bytes_of, holds, text_of
from kdash.data.readers.values import are_whole
from kdash.errors import DataError, needing

_BATCH_CELLS = 500_000
_SUSPECT = r"[=＝@＠]|[-+＋－].*[(|!\[*^&+]|(^|[\s;,])[-+＋－]\$?[A-Za-z]{1,3}\$?\d"
_BREAKS = ";,\t\r\n"
_CELL = r"\$?[a-z]{1,3}\$?\d+"
# After a sign or an at sign, only these compute anything. A dash before a word, a handle or a phone
# number does not. Nor does ="007", which is how spreadsheets are told to keep a zero.
_FORMULA = re.compile(
    r'\s*(?:[=＝](?!"[^"]*"$|[\s=]*$)'
    r"|[-+＋－@＠][-+\s(]*+(?:"
    r"[a-z_][\w.]*+\s*\(|.*?[a-z_][\d.]*+\("  # a function
    r"|[^|]*+\|[^!]*+!|\[[^\]]*+\]|'[^']*+'!|\w++!\$?[a-z]"  # another program, workbook or sheet
    rf"|{_CELL}\s*(?:$|[-+*/^&:])"
    r"|(?:[\d.]++%?|\"[^\"]*+\")[\s)]*+[+*^&][\s(]*+[\w\"]))",  # arithmetic
    re.I | re.S,
)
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


@contextmanager
def replacing(path: str | Path, *inputs: str | Path | None) -> Iterator[IO[bytes]]:
    """A stream whose content takes the place of the file only once it is complete."""
    target = check_target(path, *inputs).resolve()
    draft = target.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("wb") as stream:
            if target.exists():  # a private file stays private
                shutil.copymode(target, draft)
            yield stream
        draft.replace(target)
    except OSError as error:
        raise DataError(f"Cannot write {str(path)!r}: {error.strerror}.") from None
    finally:
        with suppress(OSError):
            draft.unlink()


def check_target(path: str | Path, *inputs: str | Path | None) -> Path:
    """The path, if a result can be written there without replacing one of the inputs."""
    target, refusal = Path(os.path.expanduser(path)), f"Cannot write {str(path)!r}"
    if os.path.exists(target):
        if any(other and os.path.exists(other) and target.samefile(other) for other in inputs):
            raise DataError(f"{str(path)!r} is an input, which kdash never overwrites.")
        if not target.is_file():
            raise DataError(f"{refusal}: it is not an ordinary file.")
        # Renaming a draft needs no right to the file, and the superuser has every right.
        if not (os.access(target, os.W_OK) and target.stat().st_mode & 0o222):
            raise DataError(f"{refusal}: it is write-protected.")
    elif not os.path.isdir(target.parent):
        raise DataError(f"{refusal}: its folder does not exist.")
    if not os.access(target.resolve().parent, os.W_OK):
        raise DataError(f"{refusal}: its folder is write-protected.")
    return target


def add_to_obs(file: str | IO[bytes], columns: pd.DataFrame) -> None:
    """In an .h5ad file, all else of which stays as it is."""
    with needing("cells", "Writing an .h5ad file"):
        import h5py
        from anndata.io import read_elem, write_elem

    with h5py.File(file, "r+") as root:
        obs = root["obs"]
        if list(read_elem(obs[obs.attrs["_index"]])) != list(columns.index):
            raise DataError("The .h5ad file no longer holds the cells that were clustered.")
        order = [*obs.attrs["column-order"], *columns.columns]  # anndata extends it too
        for name, cells in columns.items():
            write_elem(obs, name, cells.array if cells.dtype == "category" else cells.to_numpy())
        obs.attrs["column-order"] = order


def write_parquet(table: pd.DataFrame, numbers: dict[int, pd.Series], stream: IO[bytes]) -> None:
    """`numbers` is as for `excel_file`. A column that holds anything else too stays text."""
    columns, names = {}, unique_names([str(name) for name in table.columns])
    for i, (_, cells) in enumerate(table.items()):
        if i in numbers and cells.str.fullmatch(_BARE_NUMBER.pattern, na=True).all():
            cells = numbers[i]
        try:
            pa.array(cells, from_pandas=True)
        except pa.ArrowException, OverflowError:  # cells of several kinds
            cells = cells.map(str, na_action="ignore")
        columns[names[i]] = cells.set_axis(table.index)
    pd.DataFrame(columns, copy=False).to_parquet(stream, index=False)


def write_text(
    table: pd.DataFrame, stream: IO[bytes], dialect: Dialect, decimal: str, with_header: bool
) -> list[str]:
    """Writes the table, and says what had to be changed."""
    header = pa.array([str(name) for name in table.columns] * with_header, pa.large_string())
    given = [header, *(_text(column, decimal) for _, column in table.items())]
    guarded = [_guarded(text, dialect.separator) for text in given]
    header, *columns = parts = [text for text, _ in guarded]
    notes = []
    if count := sum(count for _, count in guarded):
        notes.append(
            f"Put an apostrophe into {counted(count, 'cell')} that a spreadsheet would run as a "
            "formula. An .xlsx file keeps such text unchanged."
        )

    encoding = codecs.lookup(dialect.encoding).name
    unusual = "".join(word for text in parts for word in _unusual(text))
    if (
        not encoding.startswith("utf")
        and unusual.encode(encoding, "ignore").decode(encoding) != unusual
    ):
        if encoding != "ascii":
            notes.append(f"Wrote UTF-8, since {dialect.encoding} cannot spell the clusters' names.")
        encoding = "utf-8"
    if encoding == "utf-8" and unusual:
        encoding = "utf-8-sig"  # Excel takes a file for UTF-8 only if it starts with this mark

    # Between spaces an empty cell leaves no trace, and some readers end a line at any return.
    spaced = dialect.separator == " "
    always = any(
        holds(text, "\r\t" if spaced else "\r") or (spaced and pc.equal(text, "").true_count)
        for text in parts
    )
    separator, newline, nothing = pa.array([dialect.separator, dialect.newline, ""], header.type)
    encoder = codecs.getincrementalencoder(encoding)()
    names = _quoted(header, dialect.separator, always).to_pylist()
    stream.write(encoder.encode((dialect.separator.join(names) + dialect.newline) * with_header))
    step = max(250, _BATCH_CELLS // len(columns))
    for start in range(0, len(table), step):
        batch = (_quoted(text[start : start + step], dialect.separator, always) for text in columns)
        lines = pc.binary_join_element_wise(*batch, separator)
        lines = pc.binary_join_element_wise(lines, nothing, newline)
        stream.write(encoder.encode(str(bytes_of(lines).data, "utf-8")))
    return notes


def _quoted(text: pa.Array, separator: str, always: bool) -> pa.Array:
    """As RFC 4180 has it. Arrow's own writer would quote every cell, since all are text."""
    if not (always or holds(text, f'"\n{separator}')):
        return text
    quote, nothing = pa.array(['"', ""], text.type)
    inner = pc.replace_substring(text, '"', '""')
    quoted = pc.binary_join_element_wise(quote, inner, quote, nothing)
    return quoted if always else pc.if_else(matches(text, f'["\n{separator}]'), quoted, text)


def _text(values: pd.Series, decimal: str) -> pa.Array:
    if isinstance(values.dtype, pd.StringDtype):
        return text_of(values)
    if values.dtype == np.float64 and values.hasnans:
        known = values.dropna()
        if are_whole(known.to_numpy()) and (known.abs() < 2**53).all():
            values = values.astype("Int64")  # they were floats only to hold a missing cell
    if values.dtype == np.float64:
        text = _digits(values.to_numpy())
    elif values.dtype.kind in "iu" and not isinstance(values.dtype, pd.SparseDtype):
        text = pa.chunked_array(pa.array(values)).combine_chunks().cast(pa.large_string())
    else:
        own_way = values.dtype.kind == "M" or values.dtype == np.float32
        words = list(map(str, (values.astype(str) if own_way else values).tolist()))
        text = pa.array(words, pa.large_string(), mask=values.isna().to_numpy())
    text = text.fill_null("")
    commas = values.dtype.kind == "f" and decimal != "."
    return pc.replace_substring(text, ".", decimal) if commas else text


def _digits(values: np.ndarray) -> pa.Array:
    """As Python writes them. Arrow is quicker, but leaves out ".0" and has its own exponents."""
    sizes = np.abs(values)
    odd = (sizes < 1e-4) | (sizes >= 1e9) | (values == np.floor(values))
    which, bits = pd.factorize(values[odd].view(np.int64))
    words = pa.array(map(str, bits.view(float).tolist()), pa.large_string())
    text = pa.array(values, mask=odd | np.isnan(values)).cast(pa.large_string())
    return pc.replace_with_mask(text, pa.array(odd), words.take(which)) if len(which) else text


def _unusual(text: pa.Array) -> list[str]:
    if bytes_of(text).max(initial=0) < 128:
        return []
    return text.filter(pc.invert(pc.string_is_ascii(text))).unique().to_pylist()


def _guarded(text: pa.Array, separator: str) -> tuple[pa.Array, int]:
    """The cells with an apostrophe before each formula, and how many of them changed."""
    data = bytes_of(text)
    numbers = data.min(initial=255) >= ord(",") and data.max(initial=0) <= ord("9")
    if numbers or (data.max() < 128 and not holds(text, "=@-+")):
        return text, 0
    suspects = matches(text, f"(?s){_SUSPECT}")
    if not suspects.any():
        return text, 0
    # A spreadsheet that expects another separator would also start a cell in mid-text.
    breaks = re.compile(f"([{_BREAKS.replace(separator, '')}])")
    before = text.filter(suspects).to_pylist()
    after = [_inert(cell, breaks) for cell in before]
    changed = sum(old != new for old, new in zip(before, after, strict=True))
    return pc.replace_with_mask(text, pa.array(suspects), pa.array(after, text.type)), changed


def _inert(cell: str, breaks: re.Pattern[str]) -> str:
    first, *rest = breaks.split(cell)
    pieces = ["'" * (piece[:1] != " " and bool(_FORMULA.match(piece))) + piece for piece in rest]
    return "'" * bool(_FORMULA.match(cell)) + first + "".join(pieces)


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
        map(_typed, cells, numbers[i], strict=True) if i in numbers else iter(_widened(cells))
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


def _typed(text: Any, number: float) -> object:
    return number if number == number and _BARE_NUMBER.fullmatch(text) else text


def _widened(cells: pd.Series) -> pd.Series:
    """Single precision by way of its digits, so that 0.1 does not become 0.10000000149."""
    return cells.astype(str).astype(float) if cells.dtype == np.float32 else cells


def _write(
    sheet: Worksheet, formats: dict[type, Format], row: int, column: int, cell: object
) -> None:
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


def _fits(number: object) -> bool:
    """Excel keeps 15 digits."""
    digits = Decimal(str(number))
    return digits.is_finite() and len(digits.as_tuple().digits) <= 15


def _write_text(sheet: Worksheet, row: int, column: int, text: str) -> None:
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
