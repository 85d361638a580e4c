"""A table reads back the same, however it was saved."""

import bz2
import csv
import datetime
import gzip
import io
import lzma
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from kdash import DataError
from kdash.data import Upload, limits, read
from kdash.data.readers import files as reading
from tests.data.saving import opened, saved, workbook, zipped

VALUES = np.random.default_rng(0).normal([0, 3000, 20], [5, 900, 2], (30, 3)).round(2)
TABLE = pd.DataFrame(VALUES, columns=["Größe", "prix", "z"])
TEXT = TABLE.to_csv(index=False)
HEADER, *LINES = TEXT.splitlines()
BODY = "\n".join(LINES) + "\n"
TOTAL = f"Total,{VALUES[:, 1].sum():.2f},{VALUES[:, 2].sum():.2f}\n"


@settings(max_examples=80, deadline=None, derandomize=True, database=None)
@given(
    seed=st.integers(0, 1000),
    shape=st.tuples(st.integers(12, 25), st.integers(1, 4)),
    marks=st.sampled_from([",.", ";.", ";,", "\t.", "\t,", "|.", " .", ",,"]),
    grouped=st.booleans(),
    sign=st.sampled_from(["{}", "${}", "{} €", "{}%"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"]),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    top=st.sampled_from(["nothing", "header", "title"]),
    packed=st.booleans(),
)
def test_any_dialect_reads_back_the_same(
    seed, shape, marks, grouped, sign, encoding, ending, quoting, top, packed
):
    values = np.random.default_rng(seed).normal(0, 2000, (shape[0], shape[1] + 1)).round(2)
    names = ["Größe", "prix net", "a", "b", "c"][: values.shape[1]]
    swap = str.maketrans(".,", ",.") if marks[1] == "," else {}
    rows = [
        [sign.format(format(x, ",.2f" if grouped else ".2f").translate(swap)) for x in row]
        for row in values
    ]
    above = {"nothing": [], "header": [names], "title": [["Survey of 2024"], [], names]}[top]
    text = io.StringIO()
    csv.writer(text, delimiter=marks[0], quoting=quoting, lineterminator=ending).writerows(
        above + rows
    )
    content = text.getvalue().encode(encoding)
    table = opened(gzip.compress(content) if packed else content).table
    assert table.to_numpy().tolist() == values.tolist()
    assert top == "nothing" or list(table.columns) == names


SAME = {
    "padded title": f"Survey,,\n,,\n{TEXT}",
    "export details": f"Exported:,2024-01-05\nRows:,30\n\n{TEXT}",
    "sep line": "sep=;\n" + TEXT.replace(",", ";"),
    "comments": f"# made by hand, twice\n{TEXT}# end\n",
    "units": f"{HEADER}\ncm,$,-\n{BODY}",
    "dashes": f"{HEADER}\n-,-,-\n{BODY}",
    "group headings": f"Size,Size,Other\n{TEXT}",
    "footnote": f"{TEXT}\nSource: our own survey\n",
    "total": TEXT + TOTAL,
    "spacers": "\n".join([HEADER, *LINES[:9], ",,", "  ", *LINES[9:], ",,", ",,"]),
    "joined files": "\n".join([HEADER, *LINES[:9], HEADER, *LINES[9:]]),
    "trailing separator": TEXT.replace("\n", ",\n"),
    "trailing separator below the header": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "spaces after commas": TEXT.replace(",", ", "),
    "aligned": TABLE.to_string(index=False),
    "savetxt": saved(np.savetxt, VALUES, header="Größe prix z", encoding="utf-8"),
    "minus sign": TEXT.replace("-", "−"),
    **{f"bz2 level {level}": bz2.compress(TEXT.encode(), level) for level in range(1, 10)},
    "xz": lzma.compress(TEXT.encode()),
    "zip": saved(zipped, table=TEXT),
    "parquet": saved(TABLE.to_parquet),
    "xlsx": saved(TABLE.to_excel, index=False, startrow=2, startcol=1, engine="xlsxwriter"),
    "ods": saved(TABLE.to_excel, index=False, engine="odf"),
    "xlsx of text": saved(TABLE.astype(str).to_excel, index=False, engine="xlsxwriter"),
}


@pytest.mark.parametrize("form", SAME)
def test_files_as_people_save_them(form):
    table = opened(SAME[form]).table
    assert list(table.columns) == list(TABLE.columns)
    assert table.to_numpy().tolist() == VALUES.tolist()


@pytest.mark.parametrize(
    "data",
    [
        VALUES.tolist(),
        VALUES.astype(object),
        pl.from_pandas(TABLE),
        pl.from_pandas(TABLE).lazy(),
        TABLE.astype(str),
        TABLE.astype("Float64"),
        TABLE.to_dict("list"),
        TABLE.set_axis([True, False, None], axis=1),
        io.StringIO(TEXT),
        Upload("x.npy", saved(np.save, VALUES)),
        Upload("x.npz", saved(np.savez, VALUES)),
    ],
    ids=lambda data: type(data).__name__,
)
def test_arrays_and_frames(data):
    assert read(data).table.to_numpy(float).tolist() == VALUES.tolist()


def test_a_sparse_file_stays_sparse():
    matrix = sparse.random_array((20, 300), density=0.1, random_state=0)
    assert (opened(saved(sparse.save_npz, matrix)).sparse != matrix).nnz == 0


def test_what_was_skipped_is_said():
    notes = " ".join(opened(f"Survey\n{TEXT}{TOTAL}Source: us\n").notes)
    assert "'Survey'" in notes and "'Total'" in notes and "'Source: us'" in notes


@pytest.mark.parametrize("names", ["0,1,2", "2019,2020,2021"])
def test_a_header_of_numbers(names):
    table = opened(f"{names}\n{BODY}").table
    assert list(table.columns) == names.split(",") and len(table) == 30


def test_a_header_of_doses_above_named_rows():
    rows = "".join(f"gene {i},{line}\n" for i, line in enumerate(LINES))
    assert list(opened(f"gene,0.1,2,10\n{rows}").table.columns) == ["gene", "0.1", "2", "10"]


def test_the_header_can_be_stated():
    assert len(opened(BODY, header=True).table) == 29
    assert len(opened(f"0,1,2\n{BODY}", header=False).table) == 31


@pytest.mark.parametrize("first", ["about 3,79", "n/a,n/a", ",79"])
def test_a_damaged_first_row_is_not_the_header(first):
    table = opened(f"x,y\n{first}\n" + TABLE.iloc[:, :2].to_csv(index=False, header=False)).table
    assert list(table.columns) == ["x", "y"] and len(table) == 31


def test_r_leaves_out_the_heading_of_its_row_names():
    text = '"x" "y"\n' + "".join(f'"{i}" {x} {y}\n' for i, (x, y, _) in enumerate(VALUES, 1))
    assert opened(text).table[["x", "y"]].to_numpy().tolist() == VALUES[:, :2].tolist()


def test_one_column_of_decimal_commas():
    table = opened("length\n" + "\n".join(str(x).replace(".", ",") for x in VALUES[:, 0])).table
    assert table["length"].tolist() == VALUES[:, 0].tolist()


@pytest.mark.parametrize("heading", ["old", "old labels"])
def test_one_column_of_numbered_names(heading):
    names = [f"Cluster {i % 3}" for i in range(20)]
    assert opened("\n".join([heading, *names])).table[heading].tolist() == names


def test_a_header_that_names_only_the_numbers():
    source = opened("x,y,,\n" + "".join(f"{i}.5,{i * i},a,b\n" for i in range(9)))
    assert list(source.table.columns[:2]) == ["x", "y"] and len(source.table) == 9


def test_a_table_of_words():
    table = opened("Poll\ncolour;home town\n" + "dark red;New York\nblue;Rome\n" * 5).table
    assert table.shape == (10, 2) and list(table.columns) == ["colour", "home town"]


def test_repeated_names_are_numbered():
    assert list(opened(f"x,x,x (2)\n{BODY}").table.columns) == ["x", "x (3)", "x (2)"]


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("(3.5)", -3.5),
        ("3.5-", -3.5),
        ("-$1,200.50", -1200.5),
        ("1'200.5", 1200.5),
        ("1\u202f200", 1200),
        ("1,23,456.5", 123456.5),
        ("12.5 kg", 12.5),
        ("３.５", 3.5),
        ("1E-3", 0.001),
        ("10²", np.nan),
        ("<0.5", 0.5),
        ("> 90", 90),
        ("≤1e-3", 0.001),
        ("65+", 65),
        ("512 b", 512),
        ("1 512.5 ep", 1512.5),
        ("4.5 J", 4.5),
        ("12.3*", 12.3),
        ("12.3 (p)", 12.3),
        ("12.3[1]", 12.3),
        (": c", np.nan),
        ("1.2 M", np.nan),
    ],
)
def test_spellings_of_a_number(cell, value):
    table = read(pd.DataFrame({"x": [cell, *map(str, VALUES[:, 0])]})).table
    np.testing.assert_equal(table["x"].to_numpy(), [value, *VALUES[:, 0]])


def test_codes_keep_their_digits():
    text = "zip,card,country,x\n01234,12345678901234567,NA,1.5\n99999,12345678901234568,DE,2.5\n"
    assert opened(text).table.iloc[0].tolist() == ["01234", "12345678901234567", "NA", 1.5]


def test_an_ambiguous_mark_is_settled_by_other_columns_or_the_user():
    assert opened("a;b\n1.250;2,5\n850;3,5\n").table["a"].tolist() == [1250, 850]
    ambiguous = "a;b\n1.250;2\n850;3\n"
    assert opened(ambiguous, decimal=".").table["a"].tolist() == [1.25, 850]
    assert opened(ambiguous, decimal=",").table["a"].tolist() == [1250, 850]
    with pytest.raises(DataError, match=r"'a', '1\.250'.*decimal"):
        opened(ambiguous)


@pytest.mark.parametrize("word", ["€", "−", "Ã", "Łódź", "東京", "👩‍💻", "µg °C"])
@pytest.mark.parametrize("rows", [1, 30])
def test_utf_8_is_never_taken_for_another_encoding(word, rows):
    lines = [f"{word if i >= 30 - rows else 'a'}x{i},{line}\n" for i, line in enumerate(LINES)]
    assert opened("name,x,y,z\n" + "".join(lines)).table["name"].iloc[-1] == f"{word}x29"


@pytest.mark.parametrize(
    ("cells", "seconds"),
    [
        (["24:51", "3:05:10", "0:07"], [1491, 11110, 7]),
        (["1:02.5", "0:59,25", "n/a"], [62.5, 59.25, np.nan]),
        (["0 days 00:24:51", "1 day, 3:00:00"], [1491, 97200]),
        (["1h 20m", "45 min", "2m 5s"], [4800, 2700, 125]),
        (pd.to_timedelta([90, None], "s"), [90, np.nan]),
        ([datetime.timedelta(hours=30), "12:30"], [108000, 750]),
    ],
    ids=range(6),
)
def test_durations_are_seconds(cells, seconds):
    np.testing.assert_equal(read(pd.DataFrame({"x": cells})).table["x"].to_numpy(), seconds)


@pytest.mark.parametrize(
    "cells",
    [
        ["03", "12", "07"],
        ["+442079460958", "+15550100123", "+33 1 23 45 67 89"],
        ["12E2", "340E1", "77E0"],
        ["002.10", "250.3", "013.25"],
        ["250.10", "250.1", "401.9"] * 6,
        ["09:15", "14:30", "21:05"],
        ["5 kg", "300 g", "2 lb"],
        ["<30", ">=30"],
    ],
    ids=lambda cells: cells[0],
)
def test_cells_that_only_look_like_numbers_stay_text(cells):
    text = "a,x\n" + "".join(f"{cell},{i}.5\n" for i, cell in enumerate(cells))
    assert opened(text).table["a"].tolist() == cells


@pytest.mark.parametrize(
    "cells",
    [["1e-05", "2E3", "15"], ["+2", "-3", "+10"], ["2.50", "2.5", "3.1", "4.7"], ["08", "9", "31"]],
    ids=lambda cells: cells[0],
)
def test_and_their_look_alikes_are_numbers(cells):
    text = "a,x\n" + "".join(f"{cell},{i}.5\n" for i, cell in enumerate(cells))
    assert opened(text).table["a"].tolist() == list(map(float, cells))


def test_a_file_that_pads_every_number_holds_no_codes():
    text = "".join(",".join(f"{abs(x):08.2f}" for x in row) + "\n" for row in VALUES)
    assert opened(text).table.to_numpy().tolist() == np.abs(VALUES).tolist()


def test_another_code_page_can_be_named():
    assert opened(f"Вес,b,c\n{BODY}".encode("cp1251"), encoding="cp1251").table.columns[0] == "Вес"


def test_a_cell_may_hold_line_breaks():
    assert opened('x,note\n1,"one\ntwo"\n2,b\n').table["note"].tolist() == ["one\ntwo", "b"]


def test_sheets():
    data = [list(TABLE.columns), *VALUES.tolist()]
    content = saved(workbook, Cover=[["Read me"]], Data=data, Few=data[:4])
    source = opened(content)
    assert (source.sheet, source.sheets) == ("Data", ("Cover", "Data", "Few"))
    assert len(opened(content, sheet="Few").table) == len(opened(content, sheet=2).table) == 3
    with pytest.raises(DataError, match="Did you mean 'Data'"):
        opened(content, sheet="data")


@pytest.mark.parametrize("title, listed", [("Sheet1", "q{}"), ("Code book", "Question {}")])
def test_a_codebook_is_passed_over(title, listed):
    answers = np.random.default_rng(0).integers(1, 6, (60, 30)).tolist()
    data = [[f"Q{i}" for i in range(30)], *answers]
    about = [[listed.format(i), f"What of {i}?", 1, 5 + i] for i in range(30)]
    codebook = [["Variable", "Label", "Lowest", "Highest"], *about]
    content = saved(workbook, **{title: codebook, "Answers": data})
    assert opened(content).sheet == "Answers"
    assert len(opened(content, sheet=title).table) == 30
    assert opened(saved(workbook, **{title: codebook, "Blank": []})).sheet == title


def test_a_table_is_not_taken_for_the_codebook_of_its_distances():
    towns = [f"town {i}" for i in range(30)]
    table = [
        ["town", "a", "b", "c"],
        *([town, *row] for town, row in zip(towns, VALUES.tolist(), strict=True)),
    ]
    distances = [["", *towns], *([town, *range(30)] for town in towns)]
    assert opened(saved(workbook, Towns=table, Distances=distances)).sheet == "Towns"


REFUSED = {
    "is empty": "\n\n",
    "Line 32 has 4 cells": f"{TEXT}1,2,3,4\n",
    "Line 3 cannot be read.*quote": f'{HEADER}\n1,2,3\n1,"2,3\n{BODY}',
    "Line 32 has 2 cells.*Write NA": f"{TEXT}1,2\n".replace(",", " "),
    "header names 3 columns.*6 cells": TEXT.replace(".", ","),
    "is a pickle": pickle.dumps(TABLE),
    "pickled objects": saved(np.save, VALUES.astype(object)),
    "3 dimensions": saved(np.save, np.zeros((2, 2, 2))),
    "several files": saved(zipped, a=TEXT, b=TEXT),
    "damaged": SAME["xlsx"][:900],
    "not a table": bytes(range(256)),
    "an image": b"\x89PNG\r\n\x1a\n" + bytes(range(256)),
    "a PDF document": b"%PDF-1.7\n%\xe2\xe3\xcf\xd3\n1 0 obj\n" + bytes(range(256)),
    "a JSON document.*Save it as CSV": '[\r\n  {"x": 1, "y": 2}]',
    "a web page": TABLE.to_html(),
    "damaged or not a table": b"$FL2@(#) IBM SPSS STATISTICS" + bytes(200),
    "a Feather or Arrow file": saved(TABLE.to_feather),
    "an R data file": gzip.compress(b"X\n\0\0\0\x03" + bytes(50)),
    "a Word document": saved(zipped, **{"word/document.xml": "", "[Content_Types].xml": ""}),
    "A line of 'table' is larger": TEXT + "1 " * limits.MAX_LINE_BYTES,
    "100,001 columns": "1," * limits.MAX_COLUMNS + "1",
    "stray cell": saved(workbook, Data={0: ["x"], 1_000_000: [None] * 9_000 + [1]}),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_refusals_name_the_cause(cause):
    with pytest.raises(DataError, match=cause):
        opened(REFUSED[cause])


@pytest.mark.parametrize(
    "content", [gzip.compress(bytes(2**21)), saved(zipped, a="0" * 2**21)], ids=["gzip", "zip"]
)
def test_the_unpacked_size_is_limited(content, monkeypatch):
    monkeypatch.setattr(reading, "MAX_FILE_BYTES", 2**20)
    with pytest.raises(DataError, match=r"Unpacked.*1 MB"):
        opened(content)


def test_an_array_is_refused_by_its_shape_alone():
    header = {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**4)}
    with pytest.raises(DataError, match="10,000,000,000 cells"):
        opened(saved(np.lib.format.write_array_header_1_0, header))


def test_the_name_of_an_upload_opens_nothing(tmp_path):
    (tmp_path / "other.csv").write_text(TEXT, encoding="utf-8")
    source = read(Upload(str(tmp_path / "other.csv"), b"a,b\n1.5,2\n"))
    assert list(source.table.columns) == ["a", "b"] and source.path is None


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(st.lists(st.sampled_from([*',;\t\n\n\r "#-.%0127ab', "NA", "1.5", "\n1,2"]), max_size=40))
def test_any_text_is_read_or_refused_for_a_known_cause(pieces):
    try:
        assert opened("".join(pieces)).table.columns.is_unique
    except DataError as error:
        assert error.__cause__ is None and "\n" not in str(error)
