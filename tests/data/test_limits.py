"""Small files that would take all memory, and a disk that fills up, in a process under caps."""

import bz2
import gzip
import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.data.saving import saved, workbook, zipped

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux's")

CAPPED = """
import resource as r, sys
r.setrlimit(r.RLIMIT_DATA, (2**31, 2**31))
r.setrlimit(r.RLIMIT_CPU, (60, 60))
import kdash
from kdash.data import read
try:
    name = sys.argv[1]
    print(kdash.load(name) if name.endswith(".kdash") else read(name).table.shape)
except kdash.DataError as error:
    print(error)
own = next(line for line in open("/proc/self/status") if line.startswith("VmHWM")).split()[1]
print(max(int(own), r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss) // 1024)
"""
ROWS = [["x", "y"], *([i * i / 7, i % 9 / 2] for i in range(60))]
LAST_ROW = 1_048_575


def ods(down, across, times):
    """The table, and after so many empty rows and columns a square of one repeated cell."""

    def row(cells, repeats=1):
        return f'<table:table-row table:number-rows-repeated="{repeats}">{cells}</table:table-row>'

    def cell(text=None, repeats=1):
        start = f'<table:table-cell table:number-columns-repeated="{repeats}"'
        filled = f' office:value-type="string"><text:p>{text}</text:p></table:table-cell>'
        return start + ("/>" if text is None else filled)

    rows = [row("".join(map(cell, values))) for values in ROWS]
    rows += [row(cell(), down), row(cell(None, across) + cell("stray " * 20, times), times)]
    table = f'<table:table table:name="data">{"".join(rows)}</table:table>'
    parts = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest:manifest/>",
        "content.xml": f"<office:spreadsheet>{table}</office:spreadsheet>",
    }
    return saved(zipped, **parts)


def spare_sheets(first):
    spare = {f"spare {i}": {0: ["note"], LAST_ROW: [None] * 200 + ["x"]} for i in range(9)}
    return saved(workbook, **({"data": ROWS, **spare} if first else {**spare, "data": ROWS}))


def repeated_text(nested):
    codes = pa.array(np.zeros(100_000, np.int32))
    text = pa.DictionaryArray.from_arrays(codes, ["long " * 20_000])
    column = pa.StructArray.from_arrays([text], ["inner"]) if nested else text
    table = pa.table({"x": np.arange(100_000) % 7 / 2, "text": column})
    return saved(lambda stream: pq.write_table(table, stream, store_schema=False))


def zeros(megabytes, compress):
    """Both formats allow one packed part after another."""
    return compress(bytes(2**24)) * (megabytes // 16)


FILES = {
    "spare sheets.xlsx": (lambda: spare_sheets(True), "(60, 2)"),
    "spare sheets first.xlsx": (lambda: spare_sheets(False), "stray cell"),
    "far row.xlsx": (lambda: saved(workbook, a={**dict(enumerate(ROWS)), LAST_ROW: ["x"]}), "(6"),
    "near cell.ods": (lambda: ods(2, 1, 1), "(6"),
    "far cell.ods": (lambda: ods(1_000_000, 16_000, 1), "stray cell"),
    "less far cell.ods": (lambda: ods(1_000_000, 50, 1), "stray cell"),
    "repeated cell.ods": (lambda: ods(1, 1, 9_000), "stray cell"),
    "repeated text.parquet": (lambda: repeated_text(False), "larger than the limit"),
    "nested text.parquet": (lambda: repeated_text(True), "larger than the limit"),
    "zeros.kdash": (lambda: b"kdash result 1\n" + zeros(8192, gzip.compress), "larger than"),
    "zeros.csv.bz2": (lambda: zeros(2048, bz2.compress), "larger than the limit"),
    "one line.csv": (lambda: b"1.5," * 25 * 2**20, "limit"),
    "one cell.csv": (lambda: b"x,y\n1,2\n3," + b"a" * 100 * 2**20, "limit"),
}


@pytest.mark.parametrize("name", FILES)
def test_an_answer_or_a_refusal_in_little_memory(name, tmp_path):
    make, expected = FILES[name]
    (tmp_path / name).write_bytes(make())
    printed = subprocess.check_output([sys.executable, "-c", CAPPED, tmp_path / name], text=True)
    outcome, megabytes = printed.splitlines()
    assert expected in outcome
    assert int(megabytes) < 900


FULL_DISK = """
import resource as r, signal, sys
from kdash.cli import run
from kdash.data import export

def filling(*arguments, write=export.write_labels):
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    r.setrlimit(r.RLIMIT_FSIZE, (int(sys.argv[2]),) * 2)
    write(*arguments)

export.write_labels = filling
sys.exit(run(["choose", "in.csv", "--criteria", "elbow", "--k-max", "2", "--labels", sys.argv[1]]))
"""


@pytest.mark.parametrize(("name", "room"), [("o.xlsx", 100), ("o.xlsx", 30_000), ("o.csv", 100)])
def test_a_full_disk_gives_one_line_and_leaves_the_old_file(name, room, tmp_path):
    pd.DataFrame(np.random.default_rng(0).random((500, 2))).add_prefix("x").to_csv(
        tmp_path / "in.csv", index=False
    )
    (tmp_path / name).write_text("old")
    command = [sys.executable, "-c", FULL_DISK, name, str(room)]
    ended = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    [line] = ended.stderr.splitlines()
    assert ended.returncode == 2 and f"Cannot write '{name}': File too large" in line
    assert {file.name for file in tmp_path.iterdir()} == {"in.csv", name}
    assert (tmp_path / name).read_text() == "old"
