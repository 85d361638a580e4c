"""Brings the records of a file saved by kdash 0.1.0 up to date, as they are loaded."""

import re
from typing import Any

import numpy as np
import pandas as pd

from kdash.data.wording import Quoting

# Its notes quote cells without being marked as doing so.
_QUOTING = {
    r"(Skipped [\d,]+ rows? (?:above|below) the data): .*": r"\1.",
    r"(Took [\d,]+ cells? of .*? as missing): .*": r"\1.",
    r"Read numbers such as .*": "Read some numbers from formatted text.",
}


def upgraded(tag: str, content: Any) -> Any:
    if tag == "Source" and "unread" in content:
        # Of the cells as given, it kept only those that were no numbers.
        table, unread = content["table"], content.pop("unread")
        content["cells"] = pd.DataFrame({c: _given(table[c], cells) for c, cells in unread.items()})
    if tag in ("Source", "Dataset"):
        content["notes"] = tuple(map(_marked, content["notes"]))
    return content


def _given(numbers: pd.Series, unread: pd.Series) -> pd.Series:
    cells = np.array([int(x) if float(x).is_integer() else x for x in numbers], dtype=object)
    cells[unread.index] = unread
    return pd.Series(cells, dtype=object)


def _marked(note: str) -> str:
    for pattern, bare in _QUOTING.items():
        if not isinstance(note, Quoting) and (found := re.fullmatch(pattern, note, re.S)):
            return Quoting(note, found.expand(bare))
    return note
