"""Numbers as people write them: 1.234,5 and $1,200 and 12% and (3.5) and <0.5 and 3:05:10."""

import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kdash.core.text import quoted
from kdash.data.readers.strings import bytes_of, digit_at, holds, with_points
from kdash.errors import DataError

# These patterns serve both Python's engine and Arrow's.
_SPACES = " \u00a0\u202f\u2009"
# Eurostat's status flags and laboratories' qualifiers. No letter here is a common unit alone.
_FLAG = "[bcdefinprsuz]{1,3}|[EJPRU]"
MISSING_MARK = (
    r"(?i)^(|[-–—?.*_…]+|n[/.]?[ad]\.?|<na>|nat|-?nan|null|none|nil|missing|unknown|\\n|#.*[!?]"
    r"|#n/a|#nv|#+|:( ?[a-z]{1,3})?)$"
)
_MISSING = re.compile(MISSING_MARK)
BOUND = rf"^(?:[<>]=?|[≤≥~≈])[{_SPACES}]*|(\d)\+$"
_CURRENCY = "(?:US|R|[AC])?[$]|[€£¥₹₩₽₺₪¢]|USD|EUR|GBP|CHF|JPY|CAD|AUD|SEK|NOK|DKK|PLN|INR|zł|kr"
_CLEANING = (
    ("[−–]", "-"),
    (BOUND, r"\1"),
    (rf"([\d%])[{_SPACES}]*(?:[*†‡]+|\((?:{_FLAG})\)|\[[a-z\d]{{1,2}}\])$", r"\1"),  # footnotes
    (f"[{_SPACES}]*(?:{_CURRENCY}|[%‰]|°[CF]?)[{_SPACES}]*", ""),
    (r"^'|^=\"(.*)\"$", r"\1"),  # how spreadsheets force a number to be text
    (r"^\((.*)\)$", r"-\1"),
    (r"^([\d.,]+)-$", r"-\1"),
    (rf"[{_SPACES}'’](\d\d\d)\b", r"\1"),
)


def _pattern(decimal: str, group: str) -> str:
    whole = rf"(?:\d+|[1-9]\d?\d?(?:[{group}]\d\d\d)+|[1-9]\d?(?:[{group}]\d\d)+[{group}]\d\d\d)"
    number = rf"(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:e[-+]?\d+)?"
    return rf"(?i)^[-+]?(?:{number}|inf|infinity)$"


_SLIPS, _SLIPPING = 2, 0.05  # cells, and a share of them
_GROUPS = {".": ",", ",": "."}
_NUMBER = {decimal: _pattern(decimal, group) for decimal, group in _GROUPS.items()}
_ANY_NUMBER = re.compile("|".join(pattern[4:] for pattern in _NUMBER.values()), re.I | re.ASCII)
_UNIT = "[A-Za-zµ/²³]{1,6}"
_WITH_UNIT = rf"^(?P<number>[-+]?[\d.,]+)[{_SPACES}]+(?P<unit>{_UNIT})$"
_MAGNITUDES = ("k", "K", "m", "M", "B", "bn", "mn", "mio", "Mio", "Mrd")
_DURATIONS = (
    r"^(?:(?P<d>\d+) days?,? )?(?:(?P<h>\d+):)?(?P<m>\d+):(?P<s>[0-5]\d(?:[.,]\d+)?)$",
    r"^(?:(?P<d>\d+) ?d(?:ays?)? ?)?(?:(?P<h>\d+) ?h(?:rs?|ours?)? ?)?"
    r"(?:(?P<m>\d+) ?m(?:ins?|inutes?)? ?)?(?:(?P<s>\d+(?:[.,]\d+)?) ?s(?:ecs?|econds?)?)?$",
)
_OF_TWO_PARTS = r"^(\d+ days?,? )?\d+:[0-5]\d|^\d+ ?[dhm][a-z]* ?\d+ ?[hms]"


def number_in(cell: str) -> float | None:
    """Roughly the number in one cell, if there is one: enough to tell data from headings."""
    if not _ANY_NUMBER.match(cell):
        cell = unicodedata.normalize("NFKC", cell)
        if not re.search(r"(?i)\d|inf", cell):
            return None
        for pattern, replacement in _CLEANING:
            cell = re.sub(pattern, replacement, cell)
        cell = re.sub(_WITH_UNIT, r"\1", cell)
        if not _ANY_NUMBER.match(cell):
            return None
    decimal = "." if re.match(_NUMBER["."], cell) else ","
    return float(cell.replace(_GROUPS[decimal], "").replace(decimal, "."))


def is_missing(cell: str) -> bool:
    return _MISSING.match(cell) is not None


def matches(cells: pa.Array, pattern: str) -> np.ndarray:
    if not len(cells):  # compiling the pattern is most of the work on a small table
        return np.zeros(0, dtype=bool)
    return np.asarray(pc.match_substring_regex(cells, pattern).fill_null(False))


@dataclass(frozen=True)
class Convention:
    """What is known about a table's decimal mark before its columns are read."""

    given: str | None = None  # by the user
    seen: str | None = None  # in the table's cells
    semicolons: bool = False  # as in countries that write decimal commas

    @property
    def mark(self) -> str:
        return self.given or self.seen or ("," if self.semicolons else ".")


@dataclass(frozen=True)
class Spelling:
    """How one column writes its numbers. Given that, no cell's value depends on another cell."""

    mark: str = "."
    suffix: str = ""  # a pattern for the unit or the flags that may follow a number
    duration: bool = False  # then the numbers are seconds

    def values(self, cells: pa.Array) -> np.ndarray:
        """The numbers in trimmed cells, NaN where there is none."""
        if self.duration:
            return _seconds(cells)
        if (values := _with_holes(cells, self.mark)) is not None:
            return values
        cleaned = _cleaned(cells, self.suffix)
        return _values(cleaned, _readable(cleaned), self.mark)


def mark_seen(cells: pa.Array, firmly: bool = False) -> str | None:
    """The decimal mark, if the cells show one and hardly ever the other.

    `firmly` asks for more cells that show it than slips would explain.
    """
    marked = cells.filter(matches(cells, r"[.,]|[^[:ascii:]]"))
    slips = max(_SLIPS, _SLIPPING * len(marked)) if firmly else 0
    return _mark_of(_readable(_cleaned(marked, _FLAG)), margin=10, slips=slips)


def could_be_numbers(cells: pa.Array) -> bool:
    """Whether any of these trimmed cells is a number in some spelling."""
    spellings = Spelling(suffix=_UNIT), Spelling(duration=True)
    return any(not np.isnan(spelling.values(cells)).all() for spelling in spellings)


def bare_numbers(cells: pa.Array, mark: str) -> np.ndarray | None:
    """If Arrow can read every one of these trimmed cells; NaN for a null."""
    if mark == ",":
        if holds(cells, "."):
            return None
        cells = with_points(cells)
    data = bytes_of(cells)
    whole = not cells.null_count and data.max(initial=0) <= ord("9") and not holds(cells, ".+")
    for kind in (pa.int64(), pa.float64())[not whole :]:  # integers take half the time
        with suppress(pa.ArrowInvalid):
            cells[:20].cast(kind)  # failing on a whole column is slow
            return cells.cast(kind).to_numpy(zero_copy_only=False)
    return None


def _with_holes(cells: pa.Array, mark: str) -> np.ndarray | None:
    """Most columns have nothing but bare numbers and marks for missing ones."""
    missing = digit_at(cells, -1) > 9
    if not matches(cells.filter(missing).unique(), MISSING_MARK).all():
        return None
    found = bare_numbers(cells.filter(~missing) if missing.any() else cells, mark)
    if found is None:
        return None
    values = np.full(len(cells), np.nan)
    values[~missing] = found
    return values


def parse(cells: pa.Array, convention: Convention, column: object) -> tuple[Spelling, np.ndarray]:
    """How a column of trimmed cells is spelled, and its values."""
    known = convention.given or convention.seen or not (convention.semicolons and holds(cells, ","))
    if known and (values := _with_holes(cells, convention.mark)) is not None:
        return Spelling(convention.mark, _FLAG), values
    if matches(cells, _OF_TWO_PARTS).any():
        seconds = _seconds(cells)
        if 2 * np.isfinite(seconds).sum() > np.sum(~matches(cells, MISSING_MARK)):
            return Spelling(duration=True), seconds
    cleaned = _cleaned(cells)
    suffix = _suffix(cleaned)
    cleaned = _without(cleaned, suffix)
    readable = _readable(cleaned)
    mark = convention.given or _mark_of(readable, margin=1) or convention.seen
    mark = mark or _likeliest_mark(cleaned, readable["."], convention, column)
    return Spelling(mark, suffix), _values(cleaned, readable, mark)


def _values(cleaned: pa.Array, readable: dict[str, np.ndarray], mark: str) -> np.ndarray:
    values = np.full(len(cleaned), np.nan)
    for decimal in (_GROUPS[mark], mark):  # the column's own mark has the last word
        text = pc.replace_substring(cleaned.filter(readable[decimal]), _GROUPS[decimal], "")
        values[readable[decimal]] = pc.replace_substring(text, decimal, ".").cast(pa.float64())
    return values


def _seconds(cells: pa.Array) -> np.ndarray:
    """Two parts are minutes and seconds. Were they hours and minutes, only a factor is lost."""
    total = np.full(len(cells), np.nan)
    for pattern in _DURATIONS:
        found = matches(cells, pattern) & matches(cells, r"\d")
        parts, total[found] = pc.extract_regex(cells.filter(found), pattern), 0
        for part, seconds in {"d": 86_400, "h": 3_600, "m": 60, "s": 1}.items():
            digits = pc.replace_substring(pc.struct_field(parts, part), ",", ".")
            total[found] += seconds * np.asarray(pc.utf8_lpad(digits, 1, "0").cast(pa.float64()))
    return total


def _cleaned(cells: pa.Array, suffix: str = "") -> pa.Array:
    if matches(cells, r"[^\d.,+-]|[-+]$").any():
        wide = matches(cells, "[０-９＜＞]")  # only there: elsewhere NFKC would turn 10² into 102
        if wide.any():
            cells = pc.if_else(wide, pc.utf8_normalize(cells, "NFKC"), cells)
        for pattern, replacement in _CLEANING:
            cells = pc.replace_substring_regex(cells, pattern, replacement)
    return _without(cells, suffix)


def _without(cells: pa.Array, suffix: str) -> pa.Array:
    pattern = rf"([\d.,])[{_SPACES}]+(?:{suffix})$"
    return pc.replace_substring_regex(cells, pattern, r"\1") if suffix else cells


def _suffix(cells: pa.Array) -> str:
    """What can be dropped after the numbers without changing how they compare."""
    units = pc.struct_field(pc.extract_regex(cells, _WITH_UNIT), "unit").drop_null()
    if np.sum(matches(units, f"^(?:{_FLAG})$")) >= 0.9 * len(units):
        return _FLAG
    if pc.count_distinct(units).as_py() > 1:
        return ""
    unit = units[0].as_py()
    return "" if unit in _MAGNITUDES and matches(cells, r"^[-+]?[\d.,]*\d$").any() else unit


def _readable(cells: pa.Array) -> dict[str, np.ndarray]:
    return {decimal: matches(cells, pattern) for decimal, pattern in _NUMBER.items()}


def _mark_of(readable: dict[str, np.ndarray], margin: int, slips: float = 0) -> str | None:
    only = {mark: np.sum(readable[mark] & ~readable[other]) for mark, other in _GROUPS.items()}
    return next(
        (m for m, other in _GROUPS.items() if only[m] > max(slips, margin * only[other])), None
    )


def _likeliest_mark(
    cells: pa.Array, numbers: np.ndarray, convention: Convention, column: object
) -> str:
    """For a column whose only marks are those of 1,234 or 1.234."""
    marked = numbers & matches(cells, "[.,]")
    if not (convention.semicolons and marked.any()):
        return convention.mark
    example = cells.filter(marked)[0].as_py()
    # If every number has the mark, the two readings differ only by a factor.
    if marked.sum() < numbers.sum():
        raise DataError(
            f"In column {quoted(column)}, {quoted(example)} could hold a decimal mark or a "
            "thousands separator. Set the option decimal to '.' or ','."
        )
    return "," if "," in example else "."
