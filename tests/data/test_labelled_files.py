"""The labelled file is the user's table, cell for cell, plus new columns."""

import csv
import datetime
import io
import re
import tempfile
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from kdash import DataError
from kdash.data import DataOptions, Upload, prepare
from kdash.data.export import labelled_table, labels_file, text_format, write_labels
from tests.data.saving import saved

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

FORMULAS = [
    *("=1+1", "+SUM(A1)", "-2+3", "@SUM(A1)", " =1+1", "\t=1+1", "＝1+1", "-A1"),
    *("-2+3+cmd|' /C calc'!A0", "+cmd|x!y", '-1-HYPERLINK("x")', '+"a"&B2', "-(sum (A1:A9))"),
]
HARMLESS = [
    *("-", "--", "=", "- none -", "-1,5", "-$5", "-12%", "-1e+5", "-inf", "+2", "@ann", '="007"'),
    *("+442079460958", "+44 20 7946 0958", "+1 (555) 010-0123", "a@b.org", "x = 1", "{=1+1}"),
]
X = np.linspace(-4, 3, 8) ** 3 + 0.5


def labelled(data):
    dataset = prepare(data, DataOptions())
    labels = pd.Series(np.arange(len(dataset.table)) % 3 - 1, dataset.table.index)
    return dataset, labels, labels * 0 + 0.5


def rows_of(content, separator=",", encoding="utf-8-sig"):
    return list(csv.reader(io.StringIO(content.decode(encoding), newline=""), delimiter=separator))


def sheet_of(content):
    return [list(row) for row in openpyxl.load_workbook(io.BytesIO(content)).active]


def column(pattern, low=0, high=99):
    return st.integers(low, high).map(pattern.format)


WORDS = st.text("ab Zé€ß,;|\t\"'\n\r0.%<>\\", max_size=8).map("w{}".format)
COLUMNS = [
    *(column("{:02}"), column("{:05}"), column("+4420794609{:02}"), column("{}E2", 10)),
    *(column("1.{:03},72 €"), column("${},200.50"), column("{}%"), column("<0.{}"), column("{} b")),
    *(column("{}:05"), column("  {} "), column("-{},5"), column("1234567890123456789{}")),
    st.sampled_from(["250.10", "250.1", "1.0", "1", "1e3"]),
    st.sampled_from(["7", "99", "", "NA", "n/a", "refused", "#DIV/0!"]),
    st.sampled_from(["Yes", "no", "TRUE", "2024-01-05", "01/02/24", *HARMLESS]),
    WORDS,
]


@st.composite
def tables(draw):
    kinds = draw(st.lists(st.sampled_from(COLUMNS), min_size=1, max_size=4))
    names = [draw(st.sampled_from(["a", "a", " b ", "", "Größe\n(cm)", "x; y"])) for _ in kinds]
    count = draw(st.integers(8, 14))
    return ["u", "v", *names], [[draw(kind) for kind in kinds] for _ in range(count)]


@settings(max_examples=200)
@given(
    table=tables(),
    marks=st.sampled_from([",.", ";.", ";,", "\t.", "\t,", "|.", " .", ",,"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    ending=st.sampled_from(["\n", "\r\n"]),
    top=st.sampled_from(["nothing", "header", "title"]),
    quote_all=st.booleans(),
)
def test_any_table_comes_back_cell_for_cell(table, marks, encoding, ending, top, quote_all):
    (names, cells), (separator, decimal) = table, marks
    assume(2 * sum(bool(name.strip()) for name in names) > len(names))  # or it may be a title
    values = np.random.default_rng(0).normal(50, 9, (len(cells), 2))
    rows = [
        [f"{x:.2f}".replace(".", decimal) for x in xs] + c
        for xs, c in zip(values, cells, strict=True)
    ]
    rows = rows if top == "nothing" else [names, *rows]
    # Python leaves these unquoted where a reader cannot find them again.
    hidden = r"[\r\t]|^$" if separator == " " else r"\r"
    quote_all |= any(re.search(hidden, cell) for row in rows for cell in row)
    quoting = csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, quoting=quoting, lineterminator=ending)
    writer.writerows([["Survey"], []] * (top == "title") + rows)

    dataset, labels, sure = labelled(Upload("t.csv", text.getvalue().encode(encoding)))
    content = labels_file(dataset, labels, sure)
    back = rows_of(
        content, separator, encoding.replace("utf-8-sig", "utf-8").replace("utf-8", "utf-8-sig")
    )
    assert [row[:-2] for row in back] == rows
    assert back[-1][-2] == str(labels.iloc[-1]) and back[-1][-1] in ("0.5", "0,5")


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_european_file_comes_back_byte_for_byte(ending):
    lines = ["Land;Preis", *(f"Österreich {i};1.{i}06,72 €" for i in range(8))]
    dataset, labels, sure = labelled(Upload("t.csv", ending.join(lines).encode("cp1252")))
    added = ["cluster;confidence", *(f"{label};0,5" for label in labels)]
    expected = "".join(f"{line};{new}{ending}" for line, new in zip(lines, added, strict=True))
    assert labels_file(dataset, labels, sure) == expected.encode("cp1252")
    with pytest.warns(UserWarning, match="Wrote UTF-8"):
        assert "東京" in labels_file(dataset, labels, sure, "csv", {0: "東京"}).decode()


def test_even_a_code_page_that_was_not_named_keeps_its_letters():
    text = "Город,Вес\n" + "".join(f"Пермь,{x}\n" for x in X)
    content = labels_file(*labelled(Upload("t.csv", text.encode("cp1251"))))
    assert [row[:2] for row in rows_of(content, encoding="cp1251")] == rows_of(text.encode())


@pytest.mark.parametrize(
    ("name", "separator", "own", "as_csv"),
    [("t.tsv", "\t", "tsv", ","), ("t.dat", " ", "txt", ","), ("t.txt", "|", "csv", "|")],
)
def test_only_the_ending_of_the_target_changes_the_separator(name, separator, own, as_csv):
    text = pd.DataFrame({"x": X, "y": X**2}).to_csv(index=False, sep=separator)
    dataset, *rest = labelled(Upload(name, text.encode()))
    assert text_format(dataset.source) == own
    for kind, expected in {own: separator, "csv": as_csv, "tsv": "\t"}.items():
        assert labels_file(dataset, *rest, kind).startswith(f"x{expected}y{expected}".encode())


def test_only_what_would_run_is_guarded_and_that_is_said():
    cells = [*FORMULAS, "a;=1+1", *HARMLESS]
    table = pd.DataFrame({"=x": np.linspace(-4, 3, len(cells)) ** 3, "text": cells})
    with pytest.warns(UserWarning, match=f"apostrophe into {len(FORMULAS) + 2} cells"):
        header, *rows = rows_of(labels_file(*labelled(table)))
    assert header == ["'=x", "text", "cluster", "confidence"]
    guarded = [f"'{formula}".replace("\t", "\t'") for formula in FORMULAS]
    assert [row[1] for row in rows] == [*guarded, "a;'=1+1", *HARMLESS]
    assert [float(row[0]) for row in rows] == table["=x"].tolist() and rows[0][2] == "-1"


def test_the_index_is_guarded_too():
    with pytest.warns(UserWarning, match="8 cells"):
        rows = rows_of(labels_file(*labelled(pd.DataFrame({"x": X}, index=["=1+1"] * 8))))
    assert rows[1][0] == "'=1+1"


def test_text_stays_text_in_excel():
    cells = [*FORMULAS, *HARMLESS, "<r>x</r>", "<r><t>a & b</t></r>", "https://a.example", "#N/A"]
    table = pd.DataFrame({"=x": np.arange(len(cells)) ** 2 / 4, "text": cells})
    content = labels_file(*labelled(table), "xlsx")
    assert b"<f" not in zipfile.ZipFile(io.BytesIO(content)).read("xl/worksheets/sheet1.xml")
    assert [(row[1].value, row[1].data_type) for row in sheet_of(content)[1:]] == [
        (c, "s") for c in cells
    ]


def test_a_workbook_keeps_its_cells_and_their_types(tmp_path):
    day, span = datetime.datetime(2024, 1, 5), datetime.timedelta(hours=30, seconds=5)
    mixed = [3, "03", "1.50", True, day, "#DIV/0!", None, "n/a"]
    book = openpyxl.Workbook()
    book.active.append(["x", 2024, "text", "mixed", None, "day", "at", "took", "took", "ok"])
    for i, x in enumerate(X.round(4)):
        at, when = datetime.time(9, i), day + datetime.timedelta(days=i, hours=i)
        book.active.append([x, i * i, f"{i}.50", mixed[i], None, when, at, span * i, i, i > 3])
    book.save(tmp_path / "in.xlsx")
    write_labels(*labelled(tmp_path / "in.xlsx"), tmp_path / "out.xlsx")
    before, after = (
        [
            [(c.value, c.data_type) for c in row[:10]]
            for row in openpyxl.load_workbook(path, data_only=True).active
        ]
        for path in (tmp_path / "in.xlsx", tmp_path / "out.xlsx")
    )
    assert after == before
    assert sorted(file.name for file in tmp_path.iterdir()) == ["in.xlsx", "out.xlsx"]


def test_a_workbook_made_of_text_has_numbers_only_where_nothing_is_lost():
    lines = [f"0{i};{i},5;{i}.206,72 €;{i * i};{'1,10' if i % 2 else '2,5'}" for i in range(1, 11)]
    text = "\n".join(["state;x;price;n;version", *lines])
    first = sheet_of(labels_file(*labelled(Upload("t.csv", text.encode())), "xlsx"))[1]
    assert [cell.value for cell in first] == ["01", 1.5, "1.206,72 €", 1, "1,10", -1, 0.5]


def test_a_cell_too_long_for_excel_is_refused_and_not_cut():
    table = pd.DataFrame({"x": X, "text": ["a" * 32_767] * 7 + ["a" * 32_768]})
    with pytest.raises(DataError, match=r"B9 has more than the 32,767 characters.*CSV"):
        labels_file(*labelled(table), "xlsx")
    assert rows_of(labels_file(*labelled(table)))[-1][1] == "a" * 32_768


def test_a_download_touches_no_disk(monkeypatch):
    def refuse(*arguments, **keywords):
        raise AssertionError("a temporary file")

    monkeypatch.setattr(tempfile, "mkstemp", refuse)
    assert len(sheet_of(labels_file(*labelled(pd.DataFrame({"x": X})), "xlsx"))) == 9


def test_tables_in_memory_and_parquet_keep_their_cells():
    ids = [2**60 + i for i in range(7)] + [None]
    table = pa.table({"x": X, "id": ids, "price": [f"${i},200.50" for i in range(1, 9)]})
    for data in (table, Upload("t.parquet", saved(lambda stream: pq.write_table(table, stream)))):
        rows = rows_of(labels_file(*labelled(data)))
        assert rows[2][:3] == [str(X[1]), str(2**60 + 1), "$2,200.50"] and rows[-1][1] == ""


def test_existing_columns_keep_their_names_and_values():
    given = pd.DataFrame(np.c_[X, X, X], [7] * 8, ["cluster", "row", "row"])
    table = labelled_table(*labelled(given))
    assert list(table) == ["row (3)", "cluster", "row", "row", "cluster (2)", "confidence"]
    assert table["cluster"].tolist() == X.tolist()


def test_a_labelled_file_gives_the_same_features_again():
    dataset, labels, _ = labelled(pd.DataFrame({"Größe": X}))
    content = labels_file(dataset, labels, pd.Series(np.linspace(0, 1, 8)))
    assert content.startswith("\ufeff".encode())
    assert labelled(Upload("again.csv", content))[0].columns == ["Größe"]


def test_the_input_is_never_overwritten(tmp_path):
    path, link = tmp_path / "in.csv", tmp_path / "link.csv"
    pd.DataFrame({"x": X}).to_csv(path)
    link.symlink_to(path)
    before = path.read_bytes()
    for target in (path, link):
        with pytest.raises(DataError, match="never overwrites"):
            write_labels(*labelled(path), target)
    write_labels(*labelled(path), tmp_path / "out.csv")
    assert path.read_bytes() == before
    assert sorted(file.name for file in tmp_path.iterdir()) == ["in.csv", "link.csv", "out.csv"]


def test_nor_is_a_write_protected_file(tmp_path):
    target = tmp_path / "out.csv"
    target.write_text("mine")
    target.chmod(0o444)
    with pytest.raises(DataError, match="write-protected"):
        write_labels(*labelled(pd.DataFrame({"x": X})), target)
    assert target.read_text() == "mine"
