"""Excel and OpenDocument workbooks.

calamine lays a sheet out as a full grid and repeats what the file stores once, so a few kilobytes
can ask for any amount of memory, and a failed allocation aborts the process. No format says so
beforehand. It therefore runs in a process of its own, which is stopped if it outgrows the file.
"""

import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from kdash.core.text import named, quoted
from kdash.data.limits import MAX_SHEET_CELLS, check_count, workbook_memory
from kdash.data.options import DataOptions
from kdash.data.readers.columns import cells_of
from kdash.data.readers.grid import source_of
from kdash.data.readers.layout import Layout
from kdash.data.readers.sheet_reader import ErrorText
from kdash.data.readers.source import Source
from kdash.errors import DataError, unknown_name

_READER = Path(__file__).with_name("sheet_reader.py")
_LOOK_SECONDS = 0.01
_ADVICE = "Is there a stray cell far from the data? Copy the table to a new file."


def read_workbook(name: str, content: bytes, unpacked_size: int, options: DataOptions) -> Source:
    sheets, sheet, lines = read_apart(name, (content, options.sheet), unpacked_size)
    if not sheets:
        raise DataError("The workbook has no worksheet.")
    if sheet is None:
        raise unknown_name("sheet", options.sheet, sheets)
    if not lines:
        raise DataError(f"The sheet {quoted(sheet)} is empty.")
    check_count(len(lines) * len(lines[0][1]), "cells in one sheet", MAX_SHEET_CELLS)
    layout = Layout(lines, options.header)
    grid = np.array(list(layout), dtype=object).reshape(-1, layout.width)
    grid[grid == ""] = None
    if others := [other for other in sheets if other != sheet]:
        layout.header.notes.insert(0, f"Read the sheet {quoted(sheet)}, and not {named(others)}.")
    source = source_of(name, layout.header, list(map(cells_of, grid.T)), options.decimal)
    return replace(source, sheets=tuple(sheets), sheet=sheet)


def read_apart(name: str, request: Any, unpacked_size: int) -> Any:
    """What `sheet_reader.read_sheet` gives for the arguments in `request`."""
    limit = workbook_memory(unpacked_size)
    # -P keeps this folder, whose numbers.py would hide Python's, off the path.
    command = [sys.executable, "-P", str(_READER)]
    env = {**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    pipes: Any = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with ThreadPoolExecutor(1) as thread, psutil.Popen(command, env=env, **pipes) as reader:
        talk = thread.submit(reader.communicate, pickle.dumps(request))
        with suppress(psutil.Error):  # it has just ended
            try:
                while not wait([talk], _LOOK_SECONDS).done and _memory(reader) <= limit:
                    pass
            finally:
                if not talk.done():
                    for process in (*reader.children(), reader):
                        process.kill()
        output = talk.result()[0]
    answer = None if reader.returncode else _Answer(BytesIO(output)).load()
    if answer is None or (isinstance(answer, str) and "limit exceeded" in answer):  # calamine's own
        raise DataError(
            f"{quoted(name)} needs more than {limit // 2**20:,} MB to open, the limit for a "
            f"workbook of its size. {_ADVICE}"
        )
    if answer == "Cannot detect file format":  # all that calamine says of an .ods past its limit
        raise DataError(f"{quoted(name)} is damaged, or too large to open. {_ADVICE}")
    if isinstance(answer, str):
        raise ValueError(answer)
    return answer


class _Answer(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        return ErrorText if module == "__main__" else super().find_class(module, name)


def _memory(process: psutil.Process) -> int:
    # On Windows, a virtual environment's Python only launches the real one.
    family = [process, *(process.children() if psutil.WINDOWS else ())]
    return sum(member.memory_info().rss for member in family)
