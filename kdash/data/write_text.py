"""A table as delimited text, in which no cell runs as a formula when a spreadsheet opens it."""

import codecs
import csv
import re
from io import TextIOWrapper
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from kdash.data.numbers import matches
from kdash.data.source import Dialect
from kdash.data.wording import counted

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

    # Python quotes a carriage return only if lines end in one, and never an empty cell or a tab.
    hidden = r"[\r\t]|^$" if dialect.separator == " " else r"\r"
    quoting: Any = (
        csv.QUOTE_ALL if any(matches(t, hidden).any() for t in parts) else csv.QUOTE_MINIMAL
    )
    text = TextIOWrapper(stream, encoding, newline="")  # type: ignore[type-var]
    writer = csv.writer(
        text, delimiter=dialect.separator, lineterminator=dialect.newline, quoting=quoting
    )
    writer.writerows([header.to_pylist()] * with_header)
    step = max(250, _BATCH_CELLS // len(columns))
    for start in range(0, len(table), step):
        batch = (column[start : start + step].to_numpy(zero_copy_only=False) for column in columns)
        writer.writerows(zip(*batch, strict=True))
    text.detach()
    return notes


def _text(values: pd.Series, decimal: str) -> pa.Array:
    if isinstance(values.dtype, pd.StringDtype):
        return pa.chunked_array(pa.array(values, pa.large_string())).combine_chunks().fill_null("")
    if values.dtype == np.float64 and values.hasnans:
        known = values.dropna()
        if ((known % 1 == 0) & (known.abs() < 2**53)).all():  # floats only to hold a missing cell
            values = values.astype("Int64")
    own_way = values.dtype.kind == "M" or values.dtype == np.float32
    words = list(map(str, (values.astype(str) if own_way else values).tolist()))
    text = pa.array(words, pa.large_string(), mask=values.isna().to_numpy()).fill_null("")
    return pc.replace_substring(text, ".", decimal) if values.dtype.kind == "f" else text


def _unusual(text: pa.Array) -> list[str]:
    return text.filter(pc.invert(pc.string_is_ascii(text))).unique().to_pylist()


def _guarded(text: pa.Array, separator: str) -> tuple[pa.Array, int]:
    """The cells with an apostrophe before each formula, and how many of them changed."""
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
