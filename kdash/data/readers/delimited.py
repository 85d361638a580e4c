"""Text files: CSV, TSV, columns between spaces, and ARFF."""

import codecs
import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from io import BytesIO, StringIO, TextIOWrapper
from itertools import groupby, islice
from typing import TYPE_CHECKING

import chardet
import numpy as np
import pyarrow as pa
import pyarrow.csv

from kdash.core.text import first_line, quoted
from kdash.data.limits import MAX_LINE_BYTES, MAX_ROWS, check_count, check_shape, too_large
from kdash.data.options import DataOptions
from kdash.data.readers.columns import Cells
from kdash.data.readers.declarations import is_arff, read_arff
from kdash.data.readers.formats import check_not_markup
from kdash.data.readers.grid import source_of
from kdash.data.readers.layout import HEAD_ROWS, Block, Layout, Line, Row
from kdash.data.readers.numbers import number_in
from kdash.data.readers.source import Dialect, Source
from kdash.errors import DataError

if TYPE_CHECKING:
    from _csv import Reader

# A table has too little text to tell one legacy code page from another.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_SEPARATORS = ("\t", ";", ",", "|", " ")  # the earlier wins a tie
_SAMPLE_LINES = 120
_SAMPLE_WIDTH, _SAMPLE_BYTES, _LONG_CELL = 1_000, 2**17, 200
_QUOTED_CELL = re.compile(r'(?<![^\t;,|\r\n])"(?:[^"]++|"")*+"(?![^\t;,|\r\n])')
_BATCH_CELLS = 500_000
_LINE = re.compile(rb"[^\r\n]*+(?:\r\n?|\n)?")
_SCANNED_BYTES = 2**18  # at a time, which the processor's cache holds
_BLOCK_LINES, _BLOCK_BYTES = 200_000, 2**24  # that Arrow is given at once
_THREAD_BYTES = 2**21
_FEW_LINES = 4_000  # around an odd one, so many are read row by row


def read_delimited(name: str, content: bytes, options: DataOptions) -> Source:
    count = _count_lines(name, content)
    encoding = options.encoding or encoding_of(content)
    with suppress(UnicodeError):
        if encoding is not None:
            return _read_text(name, content, encoding, count, options)
    raise DataError(
        f"{quoted(name)} is not a table that kdash can read. If it is text, save it as UTF-8 or "
        "set the option encoding."
    )


def encoding_of(content: bytes) -> str | None:
    content = content[:_SAMPLE_BYTES] if content.isascii() else content
    found = chardet.detect(content, max_bytes=len(content) + 1, include_encodings=_ENCODINGS)
    return found["encoding"]


def _read_text(
    name: str, content: bytes, encoding: str, count: int, options: DataOptions
) -> Source:
    content = _as_utf8(content, encoding)
    sample = _sample(_lines(content))
    check_not_markup(name, "".join(sample))
    newline = "\n" if sample and re.search("[^\r]\n$", sample[0]) else "\r\n"
    rows: Iterable[Row | Block]
    if is_arff(_lines(content)):
        separator, (header, rows) = ",", read_arff(_lines(content))
    else:
        separator = _separator(sample, options.decimal)
        padded = separator == " " or _is_padded(content, separator)
        records = _records(content, separator, padded)
        rows = Layout(records, options.header, aligned=separator != " ")
        header = rows.header
    check_shape(count - 1, len(header.columns))
    columns = [Cells(column) for column in _columns(rows, len(header.columns))]
    return source_of(name, header, columns, options.decimal, Dialect(separator, newline, encoding))


def _as_utf8(content: bytes, encoding: str) -> bytes:
    """Without a mark at its start."""
    kind = codecs.lookup(encoding).name
    if not (kind in ("utf-8", "utf-8-sig") or (kind == "ascii" and content.isascii())):
        content = TextIOWrapper(BytesIO(content), encoding, newline="").read().encode()
    return content[re.match(rb"(?:\xef\xbb\xbf)*+", content).end() :]  # type: ignore[union-attr]


def _lines(content: bytes, start: int = 0) -> Iterator[str]:
    stream = BytesIO(content)
    stream.seek(start)
    return TextIOWrapper(stream, "utf-8", newline="")


def _sample(lines: Iterable[str]) -> list[str]:
    """The first records, without what long quoted cells hold: their commas separate nothing."""
    top, size = [], 0
    for line in islice(lines, 50 * _SAMPLE_LINES):
        top.append(line)
        if (size := size + len(line)) > _SAMPLE_BYTES and len(top) > _SAMPLE_LINES:
            break

    def emptied(found: re.Match[str]) -> str:
        return '"x"' if len(found[0]) > _LONG_CELL or "\n" in found[0] else found[0]

    text = "".join(line[:_SAMPLE_BYTES] for line in top)
    records = StringIO(_QUOTED_CELL.sub(emptied, text), newline="")
    return [line[:_SAMPLE_WIDTH] for line in islice(filter(str.strip, records), _SAMPLE_LINES)]


def _count_lines(name: str, content: bytes) -> int:
    """Refuses too many lines, and one too long to split, before anything is decoded."""
    if _has_line_over(MAX_LINE_BYTES, content, 0, len(content)):
        raise too_large(f"A line of {quoted(name)}", MAX_LINE_BYTES)
    count = _count(content, "\n") or _count(content, "\r")
    check_count(count - 1, "rows", MAX_ROWS)
    return count


def _has_line_over(limit: int, content: bytes, start: int, end: int) -> bool:
    while end - start > limit:
        last = max(content.rfind(mark, start, start + limit + 1) for mark in b"\r\n")
        if last < 0:
            return True
        start = last + 1
    return False


def _scanned(content: bytes | memoryview) -> Iterator[tuple[int, np.ndarray]]:
    data = np.frombuffer(content, np.uint8)
    return ((at, data[at : at + _SCANNED_BYTES]) for at in range(0, len(data), _SCANNED_BYTES))


def _count(content: bytes | memoryview, mark: str) -> int:
    return sum(int(np.count_nonzero(part == ord(mark))) for _, part in _scanned(content))


def _reader(
    lines: Iterable[str], separator: str, padded: bool = True, strict: bool = False
) -> Reader:
    if separator == " ":
        lines = _evenly_spaced(lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=padded, strict=strict)


def _evenly_spaced(lines: Iterable[str]) -> Iterator[str]:
    """Outside quotes, a tab is a space, and spaces at a line's end separate nothing."""
    inside = 0
    for line in lines:
        if not (inside or ('"' in line and re.search(r'(?<!\S)"', line))):
            yield line.replace("\t", " ").strip()
            continue
        parts = line.split('"')
        parts[inside::2] = [part.replace("\t", " ") for part in parts[inside::2]]
        inside = (inside + len(parts) - 1) % 2
        yield '"'.join(parts) if inside else '"'.join(parts).rstrip()


def _is_padded(content: bytes, separator: str) -> bool:
    """Whether spaces stand before opening quotes. In any other file they belong to their cell."""
    data, inside, closed = np.frombuffer(content, np.uint8), 0, 0
    for start, part in _scanned(content if b'"' in content else b""):
        quotes = np.r_[closed, start + np.flatnonzero(part == ord('"'))]
        before, opening = quotes[inside:-1:2], quotes[inside + 1 :: 2]
        spaced = (data[opening - 1] == ord(" ")) & (opening > 0)
        for low, high in zip(before[spaced].tolist(), opening[spaced].tolist(), strict=True):
            if content[low:high].rstrip(b" ")[-1:] in (b"", b"\n", separator.encode()):
                return True
        inside, closed = (inside + len(quotes) - 1) % 2, quotes[-1]
    return False


def _records(content: bytes, separator: str, padded: bool) -> Iterator[Line]:
    """Each record, or past the head a Block of them, with the number of its first line."""
    start, number, records, checked, span = 0, 1, 0, False, _BLOCK_LINES

    def counted(lines: Iterator[str]) -> Iterator[str]:
        nonlocal start
        for line in lines:
            start += len(line.encode())
            yield line

    while start < len(content):
        size = min(_BLOCK_BYTES, start * span // number)
        end = _LINE.match(content, start + size).end()  # type: ignore[union-attr]
        in_blocks = not padded and records >= HEAD_ROWS
        if in_blocks and (block := _split(content, start, end, separator)) is not None:
            for batch in filter(len, block.to_batches()):
                yield number, pa.table(batch)
                number += len(batch)
            start, span = end, min(2 * span, _BLOCK_LINES)
            continue
        if in_blocks and span > _FEW_LINES:
            span //= 8
            continue
        # The last record may reach beyond the end.
        reader, first = _reader(counted(_lines(content, start)), separator, padded), number
        try:
            while start < (end if in_blocks else len(content)):
                row = next(reader)
                # A stray quote swallows the lines after it. Strict reading tells that from a cell
                # with line breaks, but would refuse harmless quotes in other files.
                if first + reader.line_num > number + 1 and not checked:
                    checked = True
                    _check_quotes(_reader(_lines(content), separator, padded, strict=True))
                yield number, row
                number, records = first + reader.line_num, records + 1
                if records == HEAD_ROWS:
                    break
        except csv.Error as error:
            raise _bad_quote(number, error) from None


def _split(content: bytes, start: int, end: int, separator: str) -> Block | None:
    """These lines as columns of text, if each of them is one whole record of the same width."""
    if _has_line_over(csv.field_size_limit(), content, start, end):  # so may be one of its cells
        return None
    lines = memoryview(content)[start:end]
    count = _count(lines, "\n") + (lines[-1] != ord("\n"))
    if content.find(b"\r", start, end) >= 0:
        data = np.frombuffer(lines, np.uint8)
        count += int(np.count_nonzero((data[:-1] == ord("\r")) & (data[1:] != ord("\n"))))
    most = _LINE.match(content, start)[0].count(separator.encode()) + 1  # type: ignore[index]
    try:
        block = pyarrow.csv.read_csv(
            pa.py_buffer(content)[start - 1 : end],  # at the very start, Arrow would drop a U+FEFF
            pyarrow.csv.ReadOptions(block_size=_THREAD_BYTES, autogenerate_column_names=True),
            pyarrow.csv.ParseOptions(delimiter=separator),
            pyarrow.csv.ConvertOptions(
                column_types={f"f{i}": pa.large_string() for i in range(most)}
            ),
        )
    except pa.ArrowInvalid:
        return None
    if len(block) != count:
        return None
    lasts = (chunk[-1].as_py() for chunk in block.columns[-1].chunks if len(chunk))
    left_open = any(cell.endswith(("\r", "\n")) for cell in lasts)
    return None if left_open else block


def _check_quotes(reader: Reader) -> None:
    number = 1
    try:
        for _ in reader:
            number = reader.line_num + 1
    except csv.Error as error:
        raise _bad_quote(number, error) from None


def _bad_quote(number: int, error: csv.Error) -> DataError:
    return DataError(f"Line {number:,} cannot be read ({first_line(error)}). Is a quote left open?")


def _separator(sample: list[str], decimal: str) -> str:
    """The separator that gives rows of one width and lays the most numbers bare."""
    sample = [line for line in sample if not line.startswith("#")] or sample
    body = sample[len(sample) // 4 :]
    merits = {separator: _merit(body, separator) for separator in _SEPARATORS}
    best = max(merits, key=merits.__getitem__)
    if _is_prose(body) and merits["\t"] == 0 and not _is_regular(sample, best):
        return "\t"
    if best == " " and sample[0].count(" ") * 4 < body[-1].count(" "):  # as inside bare vectors
        best = next((other for other in _SEPARATORS if _is_regular(sample, other)), best)
    if best in ", " and _is_one_column(sample, body, best, decimal):
        return ";" if best == "," else "\t"
    return best if merits[best] > 0 else ","


def _is_prose(lines: list[str]) -> bool:
    """Whether each line reads as a text, whose commas have a space after them."""
    text = "".join(lines)
    words, marks = len(re.findall(r"[^\W\d]{2} [^\W\d]", text)), re.findall(r"[,;|](\s?)", text)
    return words > 3 * len(lines) > 0 and marks.count("") <= len(marks) / 4


def _is_regular(lines: list[str], separator: str) -> bool:
    widths = Counter(
        len(row) for line in lines for row in _reader([line.rstrip("\r\n")], separator)
    )
    width, count = widths.most_common(1)[0]
    return separator != " " and width > 1 and count > 0.9 * len(lines)


def _is_one_column(sample: list[str], body: list[str], separator: str, decimal: str) -> bool:
    """A column of 1,5 or 1 200 looks like two, but for its heading or the user's word."""
    if separator == " " and len({re.sub(r" \d+$", "", line.strip()) for line in body}) == 1:
        return body[0][0].isalpha()  # "Cluster 1", "Cluster 2"
    if sum(number_in(line.strip()) is not None for line in body) <= 0.8 * len(body):
        return False
    if separator == " " and all(" " in line.strip() for line in body):
        return False
    top = [line.strip() for line in sample[:10]]
    headings = [line for line in top if number_in(line) is None]
    return decimal == separator or (bool(headings) and separator not in headings[-1])


def _merit(lines: list[str], separator: str) -> float:
    rows = [row for line in lines for row in _reader([line.rstrip("\r\n")], separator)]
    if sum(len(row) > 1 for row in rows) <= len(rows) / 4:
        return 0.0
    count = max(Counter(len(row) for row in rows if len(row) > 1).values())
    cut = sum(len(line) == _SAMPLE_WIDTH for line in lines) > len(lines) / 2
    regular = 1.0 if cut else count / len(rows)
    cells = [cell.strip() for row in rows[-30:] for cell in row[:40]]
    digits = [sum(map(str.isdigit, cell)) for cell in cells]
    bare = sum(n for n, cell in zip(digits, cells, strict=True) if number_in(cell) is not None)
    # Spaces part the words of any text, so they must earn their place with numbers.
    return regular + 2 * bare / max(1, sum(digits)) - (0.9 if separator == " " else 0)


def _columns(body: Iterable[Row | Block], width: int) -> Iterator[pa.Array]:
    """The columns, gathered in batches because Python's strings take ten times the memory."""
    batches, count = [], 0
    for batch in _batches(body, max(250, _BATCH_CELLS // width)):
        count += len(batch[0])
        check_shape(count, width)
        batches.append(batch)
    for _ in range(width):
        yield pa.concat_arrays(
            [batch.pop(0) for batch in batches] or [pa.array([], pa.large_string())]
        )


def _batches(body: Iterable[Row | Block], size: int) -> Iterator[list[pa.Array]]:
    for kind, parts in groupby(body, type):
        if kind is pa.Table:
            yield from ([column.chunk(0) for column in block] for block in parts)
        while rows := list(islice(parts, size)):
            yield [pa.array(cells, pa.large_string()) for cells in zip(*rows, strict=True)]
